"""Checking a class's files: a marked copy of each, and a summary of all."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

from discern_core import files as user_files
from discern_core.bank.index import Progress
from discern_core.errors import DiscernError
from discern_core.office import results, word
from discern_core.office.excel import ExcelFile
from discern_core.office.results import Checked, Review
from discern_core.office.source import Markable, Note
from discern_core.pipeline import Discern
from discern_core.schema import VERDICT_NAMES, Answer, Report, percent
from discern_core.text.questions import Question
from discern_core.text.sentences import Segment

SUFFIXES = (".docx", ".txt", ".xlsx", ".csv", ".tsv")
MAX_FILES = 100
# Progress is counted in this many steps a file.
STEPS = 100
# Characters checked between two chances to cancel.
_STRETCH = 500
_UNFIT_IN_NAME = re.compile(r'[\\/:*?"<>|\s]+')


def review(discern: Discern, files: Sequence[Path], out: Path, progress: Progress | None = None) -> Review:
    """Check files and write the results into the folder `out`, replacing nothing there.

    If `progress` raises, nothing is left behind.
    """
    if not files:
        raise DiscernError("请先选择要检查的文件。")
    if len(files) > MAX_FILES:
        raise DiscernError(f"一次最多检查 {MAX_FILES} 个文件，这次有 {len(files)} 个，请分批检查。")

    def tell(finished: int, share: float) -> None:
        if progress:
            progress(finished * STEPS + int(share * STEPS), len(files) * STEPS)

    with user_files.writing(out):
        out.mkdir(parents=True, exist_ok=True)
        taken = {path.name.casefold() for path in out.iterdir()}
        scratch = TemporaryDirectory(prefix=".", dir=out)
    with scratch as folder:

        def free(stem: str, suffix: str) -> Path:
            return Path(folder, _unused(_UNFIT_IN_NAME.sub(" ", stem).lstrip(". "), suffix, taken))

        names: set[str] = set()
        checked = []
        for index, path in enumerate(files):
            tell(index, 0)
            name = _unused(user_files.legal(path.stem), user_files.legal(path.suffix), names)
            checked.append(_checked(discern, path, name, free, partial(tell, index)))
        results.write_summary(checked, summary := free("汇总", ".xlsx"))
        written = [summary, *(file.marked for file in checked if file.marked)]
        archive = free("检查结果", ".zip") if len(files) > 1 else None
        tell(len(files), 0)
        with user_files.writing(out):
            if archive:
                with ZipFile(archive, "w") as zipped:
                    for path in written:
                        zipped.write(path, path.name)
            for path in list(Path(folder).iterdir()):
                path.rename(out / path.name)
    moved = (replace(file, marked=file.marked and out / file.marked.name) for file in checked)
    return Review(tuple(moved), out / summary.name, archive and out / archive.name)


def _unused(stem: str, suffix: str, taken: set[str]) -> str:
    names = (f"{stem}{f' ({number})' if number > 1 else ''}{suffix}" for number in count(1))
    name = next(name for name in names if name.casefold() not in taken)
    taken.add(name.casefold())
    return name


def _checked(
    discern: Discern, path: Path, name: str, free: Callable[[str, str], Path], tell: Callable[[float], None]
) -> Checked:
    """One file's result. `tell` is called outside every `try`, so that whatever it raises cancels."""
    try:
        opened = open_file(path)
    except DiscernError as error:
        return Checked(name, str(error))
    source = opened.source
    tell(0)
    reports: list[Report] = []
    answers: list[Answer] = []
    notes: list[Note] = []
    for segments, questions in _stretches(*source.read()):
        passage = discern.check_text(source.text, k=0, llm=False, segments=segments, questions=questions)
        reports += passage.reports
        answers += passage.answers
        notes += (note for report in passage.reports for note in _notes(report))
        notes += _answer_notes(questions, passage.answers)
        tell(0.95 * segments[-1].end / len(source.text))
    # 50 characters are at most 200 bytes, which leaves a legal file name.
    marked = free(f"{Path(name).stem[:50]}-批注", opened.suffix)
    steps = opened.mark(sorted(notes, key=lambda note: note.start), marked)
    while True:
        try:
            next(steps)
        except StopIteration:
            places = tuple(source.blocks[source.index(report.start)].place for report in reports)
            return Checked(name, None, tuple(reports), places, tuple(answers), marked)
        except DiscernError as error:
            return Checked(name, str(error))
        tell(0.95)


def open_file(path: Path) -> Markable:
    """A file's text, and the means to mark it."""
    data, suffix = user_files.read(path, SUFFIXES), path.suffix.lower()
    if suffix == ".docx":
        return word.from_docx(data)
    return word.from_text(data) if suffix == ".txt" else ExcelFile(data, suffix)


def _stretches(
    segments: Sequence[Segment], questions: Sequence[Question]
) -> Iterator[tuple[Sequence[Segment], Sequence[Question]]]:
    """Runs of segments that are quick to check, each with the questions that lie in it, whole."""
    starts = [question.start for question in questions]
    first = asked = 0
    for index, segment in enumerate(segments, 1):
        begun = bisect_left(starts, segment.end)
        is_between = begun == asked or questions[begun - 1].end <= segment.end
        if index == len(segments) or (is_between and segment.end - segments[first].start >= _STRETCH):
            yield segments[first:index], questions[asked:begun]
            first, asked = index, begun


def _answer_notes(questions: Sequence[Question], answers: Sequence[Answer]) -> Iterator[Note]:
    for question, answer in zip(questions, answers, strict=True):
        if question.stem and question.asks_for_error is not None:
            letter, chance = answer.ranking[0]
            yield Note(*question.stem, f"参考答案：{letter}（把握 {percent(chance)}）")


def _notes(report: Report) -> Iterator[Note]:
    for finding, marks in results.errors(report):
        kind = " · ".join(filter(None, (finding.type, finding.pattern)))
        said = [f"【{VERDICT_NAMES[report.verdict]}】{kind}", finding.reason]
        said += [f"参考修改：{' '.join(report.correction.split())}"] if report.correction else []
        words = report.text[finding.start : finding.end]
        for mark in marks:
            text = "\n".join(said) if mark is finding else f"{said[0]}\n与“{words}”处是同一个问题。"
            yield Note(report.start + mark.start, report.start + mark.end, text, report.verdict == "error")
