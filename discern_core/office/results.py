"""What a review found: by file, by type, and as a workbook."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from openpyxl import Workbook
from openpyxl.chart import BarChart, Reference
from openpyxl.utils import get_column_letter

from discern_core import tables
from discern_core.schema import VERDICT_NAMES, Answer, Finding, Report
from discern_core.taxonomy import TYPES

ERROR, UNSURE = VERDICT_NAMES["error"], VERDICT_NAMES["unsure"]
_FINDING_WIDTHS = {"文件": 22, "位置": 16, "判断": 9, "类型": 11, "细类": 20, "句子": 48, "标出的词语": 16}
_FINDING_WIDTHS |= {"说明": 48, "参考修改": 48, "语病概率": 10}


@dataclass(frozen=True)
class Checked:
    """One file: its `problem`, or its reports, the place of each, and its marked copy."""

    name: str
    problem: str | None = None
    reports: tuple[Report, ...] = ()
    places: tuple[str, ...] = ()
    answers: tuple[Answer, ...] = ()
    marked: Path | None = None

    @property
    def sentences(self) -> int:
        """How many sentences were checked."""
        return sum(report.verdict != "skipped" for report in self.reports)

    @property
    def errors(self) -> Counter[str]:
        """How many errors there are of each type."""
        return self._counted("error")

    @property
    def doubts(self) -> Counter[str]:
        """How many doubtful places there are of each type."""
        return self._counted("unsure")

    @property
    def outcome(self) -> str:
        """The result in a line."""
        counts = f"{ERROR} {self.errors.total()} 处，{UNSURE} {self.doubts.total()} 处"
        return f"未能检查：{self.problem}" if self.problem else f"检查了 {self.sentences} 句，{counts}。"

    def _counted(self, verdict: str) -> Counter[str]:
        reports = (report for report in self.reports if report.verdict == verdict)
        return Counter(finding.type for report in reports for finding, _ in errors(report))


@dataclass(frozen=True)
class Count:
    """The errors and the doubtful places of one type in one file."""

    file: str
    type: str
    errors: int
    doubts: int


@dataclass(frozen=True)
class Review:
    """Each file's result in the order given, the summary workbook and, for several files, a zip of it all."""

    files: tuple[Checked, ...]
    summary: Path
    archive: Path | None

    @property
    def counts(self) -> list[Count]:
        """The counts that are not nil, by file and then by type."""
        types = _types(self.files)
        found = ((file.name, file.errors, file.doubts) for file in self.files)
        return [
            Count(name, type_, wrong[type_], doubted[type_])
            for name, wrong, doubted in found
            for type_ in types
            if wrong[type_] or doubted[type_]
        ]

    @property
    def downloads(self) -> list[Path]:
        """Every file written, the most inclusive first."""
        return [path for path in (self.archive, self.summary, *(file.marked for file in self.files)) if path]


def errors(report: Report) -> list[tuple[Finding, list[Finding]]]:
    """Each error once: its finding, and all that mark it, the linked ones included."""
    found: list[tuple[Finding, list[Finding]]] = []
    for finding in report.findings:
        if finding.linked and found:
            found[-1][1].append(finding)
        else:
            found.append((finding, [finding]))
    return found


def write_summary(checked: Sequence[Checked], path: Path) -> None:
    """Write the counts by file and by type, each with its chart, a row per error, and the failed files."""
    book = Workbook(write_only=True)
    types = _types(checked)
    counted = [(file, file.errors, file.doubts) for file in checked if not file.problem]
    total = sum(wrong.total() + doubted.total() for _, wrong, doubted in counted)
    widths = {"文件": 28, "句数": 8, ERROR: 8, UNSURE: 8} | dict.fromkeys(types, 11)
    by_file = (
        (file.name, file.sentences, wrong.total(), doubted.total(), *(wrong[type_] for type_ in types))
        for file, wrong, doubted in counted
    )
    sheet = tables.add_sheet(book, "按文件", widths, by_file)
    _chart(sheet, f"各文件的语病（不含{UNSURE}）", range(5, len(widths) + 1), len(counted), total)
    by_type = (
        (type_, sum(wrong[type_] for _, wrong, _ in counted), sum(doubted[type_] for *_, doubted in counted))
        for type_ in types
    )
    sheet = tables.add_sheet(book, "按类型", {"类型": 16, ERROR: 10, UNSURE: 10}, by_type)
    _chart(sheet, "各类语病", range(2, 4), len(types), total)
    rows = [row for file in checked for row in _rows(file)]
    sheet = tables.add_sheet(book, "明细", _FINDING_WIDTHS, rows)
    sheet.auto_filter.ref = f"A1:{get_column_letter(len(_FINDING_WIDTHS))}{len(rows) + 1}"
    if failed := [(file.name, file.problem) for file in checked if file.problem]:
        tables.add_sheet(book, "未能检查", {"文件": 28, "原因和办法": 100}, failed)
    tables.save(book, path)


def _types(checked: Sequence[Checked]) -> list[str]:
    """The seven types, then any of a teacher's own that a bank supplied."""
    own = {type_ for file in checked for type_ in file.errors + file.doubts}
    return [*TYPES, *sorted(own - set(TYPES))]


def _rows(file: Checked) -> Iterator[tuple[Any, ...]]:
    for report, place in zip(file.reports, file.places, strict=True):
        for finding, marks in errors(report):
            yield (
                file.name,
                f"{place} {finding.label or ''}".strip(),
                VERDICT_NAMES[report.verdict],
                finding.type,
                finding.pattern,
                report.text,
                "……".join(report.text[mark.start : mark.end] for mark in marks),
                finding.reason,
                report.correction,
                round(report.probability or 0, 2),
            )


def _chart(sheet: Any, title: str, columns: range, rows: int, total: int) -> None:
    """Stack the given columns for each row, in a chart under the table."""
    if not rows:
        return
    chart = BarChart(barDir="bar", grouping="stacked", overlap=100, gapWidth=60)
    chart.title, chart.width, chart.height = title, 22, 5 + 0.7 * rows
    chart.add_data(Reference(sheet, columns[0], 1, columns[-1], rows + 1), titles_from_data=True)
    chart.set_categories(Reference(sheet, 1, 2, 1, rows + 1))
    # Left unstated, Excel hides the axes and draws the title over the bars.
    chart.x_axis.delete = chart.y_axis.delete = chart.title.overlay = chart.legend.overlay = False
    chart.y_axis.majorUnit = total // 20 + 1  # Counts have no halves.
    chart.x_axis.scaling.orientation = "maxMin"
    sheet.add_chart(chart, f"A{rows + 3}")
