"""Text and files as what `Discern.check_text` takes, for callers that want reports, not marked copies."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from discern_core import files
from discern_core.errors import DiscernError
from discern_core.office.review import SUFFIXES, open_file
from discern_core.office.source import HARD_BREAK
from discern_core.pipeline import MAX_DOCUMENT, require_text
from discern_core.text.questions import Question
from discern_core.text.sentences import Segment


@dataclass(frozen=True)
class Input:
    """Without `segments`, the text is still to be split."""

    text: str
    segments: Sequence[Segment] | None = None
    questions: Sequence[Question] = ()
    name: str = ""


def from_text(text: str, by_line: bool, name: str = "") -> Input:
    """A text to be split as usual or, `by_line`, taken a non-blank line at a time."""
    require_text(text, MAX_DOCUMENT)
    lines = [Segment(*line.span()) for line in re.finditer(r"[^\r\n]+", text) if line[0].strip()]
    return Input(text, lines if by_line else None, name=name)


def from_files(paths: Sequence[Path], by_line: bool) -> tuple[list[Input], list[str]]:
    """The files that can be read, and a message for each that cannot."""
    inputs, problems = [], []
    for path in paths:
        try:
            inputs.append(_from_file(path, by_line))
        except DiscernError as error:
            problems.append(f"{path}：{error}")
    return inputs, problems


def _from_file(path: Path, by_line: bool) -> Input:
    if path.suffix.lower() in (".txt", ".md", ""):
        return from_text(files.text(files.read(path, (*SUFFIXES, ".md", ""))), by_line, str(path))
    source = open_file(path).source
    if by_line:
        return from_text(source.text.replace(HARD_BREAK, "\n"), True, str(path))
    return Input(source.text, *source.read(), str(path))
