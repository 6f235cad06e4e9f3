"""Tables as people keep them: their rows, header and columns. And sheets whose text stays text."""

import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import Any

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.utils import column_index_from_string, get_column_letter
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from discern_core import files
from discern_core.errors import DiscernError
from discern_core.storage import atomic
from discern_core.text import lines
from discern_core.text.plain import han_count, is_chinese, simplified

SUFFIXES = (".xlsx", ".csv", ".tsv", ".txt")
LONGEST_CELL = 32_767
MAX_AREA = 10_000_000
# What people call each column, the least doubtful name first.
NAMES = {
    "text": "句子 病句 原句 错句 例句 病句原文 错误句子 病句示例 句子内容 语句 "
    "text sentence sentences wrong incorrect original 原文 文本 题干 题目 内容 example input src",
    "type": "类型 病因类型 病句类型 语病类型 错误类型 错因类型 类别 分类 种类 type errortype category",
    "pattern": "细类 小类 子类 子类型 具体类型 细分类型 句式 模式 pattern subtype",
    "reason": "解析 原因 理由 分析 错因分析 病因分析 错误原因 答案解析 解释 讲解 点评 "
    "reason explanation analysis 病因 错因 说明",
    "correction": "修改 改句 改正 订正 修改后 改后 修改后的句子 正确句子 正确的句子 正确说法 正确表达 "
    "修改句 改法 修改建议 修改意见 参考修改 参考答案 correction corrected fix target tgt 答案 answer",
    "source": "来源 出处 题源 source",
    "type_origin": "类型来源 typeorigin",
    "reason_origin": "解析来源 reasonorigin",
    "label": "标签 label 是否有语病 有无语病 是否病句 是否为病句 是否是病句 有语病 haserror faulty 标注 gold 语病",
}
_FIELDS = {name: (rank, field) for field, names in NAMES.items() for rank, name in enumerate(names.split())}
_DECORATION = re.compile(r"[(\[].*[)\]]|[\W_]")
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^<>]*?r="([A-Z]{1,3})(\d{1,9})"[^<>/]*>')
_WRAPPED = Alignment(wrap_text=True, horizontal="left", vertical="top")
SAMPLE = 50

Row = tuple[int, list[str]]


@dataclass(frozen=True)
class Sheet:
    """The rows that hold something, by the numbers a spreadsheet shows. A text file's sheet has no name.

    `merged` holds each merged range's first and last (row, column), counted from 0.
    """

    name: str
    rows: list[Row]
    merged: Sequence[tuple[tuple[int, int], tuple[int, int]]] = ()

    def place(self, number: int) -> str:
        """Where a row is, as a person would look for it."""
        return f"工作表“{self.name}”第 {number} 行" if self.name else f"第 {number} 行"


def sheets(data: bytes, suffix: str) -> list[Sheet]:
    """The visible sheets of a file with one of SUFFIXES. A txt has one column unless tabs divide it."""
    if suffix.lower() == ".xlsx":
        return _workbook(data)
    physical = files.text(data).split("\n")
    delimiter = _delimiter(physical, suffix.lower())
    if declared := re.fullmatch("sep=(.)", physical[0]):
        physical, delimiter = physical[1:], declared[1]
    return [Sheet("", _numbered(_records(physical, delimiter) if delimiter else ([line] for line in physical)))]


def cell(cells: Sequence[str], column: int | None) -> str:
    """A cell without the spaces round it; empty if the row has no such column."""
    content = cells[column] if column is not None and column < len(cells) else ""
    return content[slice(*lines.trimmed(content, 0, len(content)))]


def named(headings: Sequence[str]) -> dict[str, int]:
    """The column of each field of NAMES that a row of headings names."""
    keys = (_DECORATION.sub("", unicodedata.normalize("NFKC", name[:40])).lower() for name in headings)
    found = [(*_FIELDS[key], column) for column, key in enumerate(map(simplified, keys)) if key in _FIELDS]
    return {field: column for _, field, column in sorted(found, reverse=True)}


def header(rows: Sequence[Row]) -> tuple[int, dict[str, int]]:
    """How many rows the titles and the header take, and the columns that it names; 0 without one."""
    size = 0
    columns: dict[str, int] = {}
    for count, (_, cells) in enumerate(rows[:SAMPLE], 1):
        found = named(cells)
        only_headings = not any(lines.is_finished(heading) or han_count(heading) > 10 for heading in cells)
        if len(found) > len(columns) and (len(found) > 1 or ("text" in found and only_headings)):
            size, columns = count, found
    return size, columns


def column_of(rows: Sequence[Row], taken: Collection[int], fits: Callable[[str], object]) -> int | None:
    """The leftmost free column whose cells mostly fit, passing over one that is nearly empty."""
    filled: Counter[int] = Counter()
    fitting: Counter[int] = Counter()
    for _, cells in rows[:SAMPLE]:
        for column in range(len(cells)):
            if column not in taken and (content := cell(cells, column)):
                filled[column] += 1
                fitting[column] += bool(fits(content))
    likely = (column for column in sorted(filled) if 2 * fitting[column] >= filled[column])
    return next((column for column in likely if 2 * fitting[column] >= max(fitting.values())), None)


def is_sentence(content: str) -> bool:
    """Whether a cell reads as a Chinese sentence and not as a name, a type or a heading."""
    return is_chinese(content) and (lines.is_finished(content) or han_count(content) > 6)


def add_sheet(book: Workbook, title: str, widths: dict[str, int], rows: Iterable[Sequence[Any]]) -> Any:
    """Add a sheet under the headings of `widths`. Nothing in it is a formula."""
    sheet = book.create_sheet(title)
    sheet.freeze_panes = "A2"
    sheet.page_setup.orientation = "landscape"
    sheet.sheet_properties.pageSetUpPr.fitToPage, sheet.page_setup.fitToHeight = True, 0
    for column, width in enumerate(widths.values(), 1):
        sheet.column_dimensions[get_column_letter(column)].width = width
    headings = [literal(sheet, heading) for heading in widths]
    for heading in headings:
        heading.font, heading.fill = Font(bold=True), PatternFill("solid", fgColor="E4EBF5")
    sheet.append(headings)
    for number, row in enumerate(rows, 2):
        # Not every spreadsheet program fits a row to its wrapped text.
        if (count := max(map(_lines, row, widths.values()))) > 1:
            sheet.row_dimensions[number].height = min(17 * count, 400)
        sheet.append([literal(sheet, value) for value in row])
    return sheet


def literal(sheet: Any, value: Any) -> Any:
    """A wrapping cell in which text stays text, even if it begins with =; None for nothing."""
    if value is None or value == "":
        return None
    made = WriteOnlyCell(sheet, files.legal(value) if isinstance(value, str) else value)
    made.alignment = _WRAPPED
    if isinstance(value, str):
        made.data_type = "s"
        # So that it stays text when it is edited, too.
        if value[0] in "=+-@":
            made.quotePrefix = True
    return made


def save(book: Workbook, path: Path) -> None:
    """Write a workbook whole, or not at all."""
    with files.writing(path), atomic(path) as scratch:
        book.save(scratch)


def _lines(value: object, width: int) -> int:
    """How many lines Chinese text takes in a column so wide."""
    return sum(2 * len(line) // width + 1 for line in value.split("\n")) if isinstance(value, str) else 1


def _numbered(records: Iterable[list[str]]) -> list[Row]:
    return [(number, cells) for number, cells in enumerate(records, 1) if "".join(cells).strip()]


def _workbook(data: bytes) -> list[Sheet]:
    _require_area(data)
    found = []
    with files.parsing():
        book = CalamineWorkbook.from_filelike(BytesIO(data))
        for about in book.sheets_metadata:
            if about.visible == SheetVisibleEnum.Visible and about.typ == SheetTypeEnum.WorkSheet:
                sheet = book.get_sheet_by_name(about.name, load_merged_cells=True)
                rows = _numbered(list(map(_shown, row)) for row in sheet.to_python(skip_empty_area=False))
                found.append(Sheet(about.name, rows, sheet.merged_cell_ranges))
    return found


def _require_area(data: bytes) -> None:
    """A sheet is read as a full rectangle, so one stray cell far away could take gigabytes."""
    rows = columns = 0
    for piece in files.unpacked(data):
        if cells := _FILLED_CELL.findall(piece):
            letters, numbers = map(set, zip(*cells, strict=True))
            rows = max(rows, *map(int, numbers))
            columns = max(columns, *(column_index_from_string(letter.decode()) for letter in letters))
        if rows * columns > MAX_AREA:
            raise DiscernError(
                f"表格的内容延伸到第 {rows:,} 行、{get_column_letter(columns)} 列，超过了 {MAX_AREA:,} 格。"
                "请把要用的部分复制到一个新文件里。"
            )


def _shown(value: object) -> str:
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _delimiter(physical: list[str], suffix: str) -> str | None:
    """The mark that divides most of the first lines, or the suffix's own."""
    sample = [re.sub('"[^"]*"', "", line) for line in islice(filter(str.strip, physical), SAMPLE)]
    marks = "\t,;|" if suffix != ".txt" else "\t"
    counts = {mark: sum(mark in line.lstrip() for line in sample) for mark in marks}
    best = max(counts, key=counts.__getitem__)
    return best if 2 * counts[best] > len(sample) else {".csv": ",", ".tsv": "\t"}.get(suffix)


def _records(physical: list[str], delimiter: str) -> Iterator[list[str]]:
    """Rows as a spreadsheet quotes them. Quotes that were merely typed are kept and swallow no line."""
    done = 0
    while done < len(physical):
        remaining = (physical[index] + "\n" for index in range(done, len(physical)))
        reader = csv.reader(remaining, delimiter=delimiter, strict=True, skipinitialspace=True)
        try:
            cells = next(reader)
            is_quoted = reader.line_num == 1 or not any("\t" in content for content in cells)
        except csv.Error:
            is_quoted = False
        # The line on which a stray quote came to grief may begin a sound row.
        taken = reader.line_num if is_quoted else max(1, reader.line_num - 1)
        yield from [cells] if is_quoted else (line.split(delimiter) for line in physical[done : done + taken])
        done += taken
