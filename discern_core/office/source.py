"""A file's text as the checker reads it, and a finding as a note on that text."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

from discern_core import files
from discern_core.errors import DiscernError
from discern_core.parsing import MAX_CHARACTERS
from discern_core.pipeline import MAX_DOCUMENT
from discern_core.text import lines, passage, sentences
from discern_core.text.plain import han_count
from discern_core.text.questions import Question
from discern_core.text.sentences import Segment

AUTHOR = "DISCERN"
# Ends a line that nothing joins to the next.
HARD_BREAK = "\u2029"
# A Word or Excel file that is to be marked is held in memory whole, tag by tag.
MAX_TAGS = 1_000_000
_TITLE = "标题或不成句的短行，未检查。"
_SHORTEST = 6


@dataclass(frozen=True)
class Block:
    """A paragraph, a line or a cell. `place` says where a reader finds it."""

    text: str
    place: str
    is_heading: bool = False


@dataclass(frozen=True)
class Note:
    """What to say about a stretch of a source's text. A `faulty` one is more than a doubt or a remark."""

    start: int
    end: int
    text: str
    faulty: bool = False


class Source:
    """Blocks joined into one text, each by a single character."""

    def __init__(self, blocks: Iterable[Block], joiner: str = HARD_BREAK) -> None:
        self.blocks: list[Block] = []
        self.starts: list[int] = []
        start = 0
        for block in blocks:
            require_length(start + len(block.text))
            self.blocks.append(block)
            self.starts.append(start)
            start += len(block.text) + 1
        self.text = joiner.join(block.text for block in self.blocks)
        if not han_count(self.text):
            raise DiscernError("文件里没有中文文字。如果内容是照片或扫描件，请先提取文字，再存为 .docx 或 .txt。")

    def index(self, offset: int) -> int:
        """The number of the block in which an offset lies."""
        return bisect_right(self.starts, offset) - 1

    def read(self) -> tuple[list[Segment], list[Question]]:
        """The segments, none of which crosses a hard break or is long to check, and the exam questions."""
        segments, questions = passage.read(self.text)
        return [piece for segment in segments for piece in self._pieces(segment)], questions

    def _pieces(self, segment: Segment) -> Iterator[Segment]:
        start = segment.start
        for part in self.text[start : segment.end].split(HARD_BREAK):
            first, last = lines.trimmed(self.text, start, start + len(part))
            start += len(part) + 1
            part = self.text[first:last]
            is_label = not segment.label and han_count(part) < _SHORTEST and not lines.is_finished(part)
            skip = segment.skip or (_TITLE if is_label or self.blocks[self.index(first)].is_heading else None)
            for left, right in sentences.clauses(part, MAX_CHARACTERS) if part else ():
                yield replace(segment, start=first + left, end=first + right, skip=skip)


class Markable(Protocol):
    """An opened file. `suffix` is that of its marked copy."""

    source: Source
    suffix: str

    def mark(self, notes: Sequence[Note], path: Path) -> Iterator[None]:
        """Write the marked copy, yielding wherever the work may be abandoned."""


def require_length(characters: int) -> None:
    """Refuse a file with too much text."""
    if characters > MAX_DOCUMENT:
        raise DiscernError(f"文件超过了 {MAX_DOCUMENT:,} 字（含空格和换行）的上限，请分成几个文件。")


def require_tags(data: bytes) -> None:
    """Refuse a docx or xlsx with too much markup."""
    if sum(piece.count(b"<") for piece in files.unpacked(data)) > MAX_TAGS:
        raise DiscernError("文件里的格式或单元格太多。请分成几个文件，或把文字复制出来存为 .txt。")
