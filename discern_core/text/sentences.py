"""Splitting text into the units that are checked."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from discern_core.schema import Span
from discern_core.text import lines
from discern_core.text.plain import HAN

# A full stop, unless it is a dot in a number, an address, an abbreviation or an ellipsis.
_STOP = re.compile(
    rf"(?:[。！？]|[；;](?=\s*(?:[(（]\d+[)）]|\d+[.．、]\D))"
    rf"|[!?](?![A-Za-z]+=)|(?<=[{HAN}%”）)])[.．](?![.．A-Za-z])|(?<=[a-z\d]{{2}})\.(?=\s+[A-Z{HAN}]))[。！？!?…]*"
)
_BRACKETED = re.compile(r'“[^“”]{1,150}”|「[^「」]{1,150}」|"[^"]{1,150}"|《[^《》]{1,60}》|[（(][^（()）]{1,100}[）)]')
_CUTS = [re.compile(f"[{marks}][”’）]*") for marks in ("。！？", "；", "，：", "、")]
_REPORTED = re.compile(r"[：:，,]\s*$")


@dataclass(frozen=True)
class Segment:
    """A sentence's place, its number or letter, and why it is not checked if it is not."""

    start: int
    end: int
    label: str | None = None
    skip: str | None = None


def split(text: str, paragraphs: Sequence[Span]) -> list[Segment]:
    """The sentences of the given paragraphs. Headings are told apart only where some text has full stops."""
    has_stops = any(_STOP.search(text, *span) for span in paragraphs)
    segments = []
    for index, (start, end) in enumerate(paragraphs):
        if has_stops and lines.is_heading(text[start:end], first=index == 0):
            segments.append(Segment(start, end, skip="标题或不成句的短行，未检查。"))
        else:
            segments += (_numbered(text, *span) for span in _sentences(text, start, end))
    return segments


def _sentences(text: str, start: int, end: int) -> Iterator[Span]:
    brackets = [found.span() for found in _BRACKETED.finditer(text, start, end)]
    first = start
    for stop in _STOP.finditer(text, start, end):
        cut = stop.end()
        opened, closed = brackets[index - 1] if (index := bisect_right(brackets, (stop.start(), end))) else (0, 0)
        if stop.start() < closed:
            # A quotation ends its sentence if it was introduced (他说：“…。”) or another follows at once.
            introduced = text[opened] in '“「"' and _REPORTED.search(text[max(opened - 3, first) : opened])
            stands_alone = opened == first and text[closed : closed + 1] in "“「"
            if text[cut:closed].strip(lines.CLOSERS) or not (introduced or stands_alone):
                continue
            cut = closed
        while cut < end and text[cut] in "”’」』）)":
            cut += 1
        if text[cut : cut + 1] not in ("，", "。", "、") and (span := lines.trimmed(text, first, cut))[0] < span[1]:
            yield span
            first = lines.trimmed(text, cut, end)[0]
    if first < end:
        yield first, end


def _numbered(text: str, start: int, end: int) -> Segment:
    number = lines.NUMBER.match(text, start, end)
    if number is None or (body := lines.trimmed(text, number.end(), end))[0] == body[1]:
        return Segment(start, end)
    return Segment(*body, label=number["label"])


def clauses(plain: str, longest: int) -> list[Span]:
    """Cover a plain sentence with pieces of at most `longest`, cut at the strongest marks there are."""
    pieces = []
    start = 0
    while len(plain) - start > longest:
        # Aim at two even pieces near the end, so that the last is no stub.
        limit = start + min(longest, (len(plain) - start) * 2 // 3)
        cuts = ([mark.end() for mark in cut.finditer(plain, start + longest // 4, limit)] for cut in _CUTS)
        end = next((found[-1] for found in cuts if found), limit)
        pieces.append((start, end))
        start = end
    return [*pieces, (start, len(plain))]
