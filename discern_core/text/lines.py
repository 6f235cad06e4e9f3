"""Telling the line breaks that end something from those that a PDF or an editor put mid-sentence."""

import re
from collections.abc import Iterator

from discern_core.schema import Span
from discern_core.text.plain import NUMERALS, is_chinese, is_visible

CLOSERS = "”’」』）)》】\"'"
# What numbers a sentence or a line: ①, (1), 1., 一、, a bullet.
NUMBER = re.compile(
    rf"(?P<label>[{NUMERALS}]|[(（]\s*(?:\d{{1,3}}|[一二三四五六七八九十]{{1,3}})\s*[)）]"
    r"|\d{1,3}(?:[)）]|[.．、](?!\d{1,3}(?!\d)))|[一二三四五六七八九十]{1,3}、(?![一二三四五六七八九十]))"
    r"|[•●■◆*#>-]+\s"
)
_LINE = re.compile(r"[^\n\r\x0b\x0c\x85\u2028\u2029]+")
_FINISHED = re.compile(rf"[。！？!?.．…][{CLOSERS}]*$")
_MID_SENTENCE = re.compile(r"[，,、；;（(“《]$|(?:[的地和与及或把被对在从是使让将而并]|不再|没有|已经)$")
_LEADS_IN = re.compile("为了|通过|经过|由于|因为|随着|虽然|尽管|如果|无论|不仅|不但")
_SAYS_SOMETHING = re.compile("[是了有很都也就在把被让使]|大约|左右")
_HEADING = 10
_FULL_LINE = 20


def trimmed(text: str, start: int, end: int) -> Span:
    """A span without the spaces and invisible marks at its ends."""
    while start < end and not is_visible(text[start]):
        start += 1
    while start < end and not is_visible(text[end - 1]) and text[end - 1] != "\ufe0f":
        end -= 1
    return start, end


def lines(text: str, start: int = 0, end: int | None = None) -> list[Span]:
    """The lines that hold something, trimmed."""
    found = _LINE.finditer(text, start, len(text) if end is None else end)
    return [span for line in found if (span := trimmed(text, *line.span()))[0] < span[1]]


def is_finished(line: str) -> bool:
    """Whether a line ends as a sentence does."""
    return bool(_FINISHED.search(line[-8:]))


def is_heading(line: str, first: bool) -> bool:
    """Whether a paragraph among finished sentences is a title, a name, a date or a salutation."""
    if is_finished(line) or re.search("[。；;]", line):
        return False
    if re.search("[，,]", line):
        return first and len(line) <= _FULL_LINE and not _LEADS_IN.match(line)
    if first or re.search(r"[：:》日]$|^[一二三四五六七八九十]+、", line):
        return len(line) <= 2 * _FULL_LINE
    return len(line) <= _HEADING and not _SAYS_SOMETHING.search(line)


def paragraphs(text: str, start: int, end: int) -> Iterator[Span]:
    """Runs of lines joined where the break falls inside a sentence."""
    spans = lines(text, start, end)
    # joined[i]: line i runs on into line i + 1. A run must reach a full stop, so go from the end.
    joined = [False] * len(spans)
    for index in reversed(range(len(spans) - 1)):
        line, following = text[slice(*spans[index])], text[slice(*spans[index + 1])]
        gap = text[spans[index][1] : spans[index + 1][0]].replace("\r\n", "\n").lstrip(" \t\u3000")
        reaches_stop = joined[index + 1] or is_finished(following) or "。" in following
        joined[index] = gap in ("\n", "\r", "\n ") and reaches_stop and _runs_on(line, following)
    first = 0
    for index, runs_on in enumerate(joined):
        if not runs_on:
            yield spans[first][0], spans[index][1]
            first = index + 1


def _runs_on(line: str, following: str) -> bool:
    if following[0] in "，。、；：！？”’）》":
        return True
    if is_finished(line) or line[-1] in "：:" or not is_chinese(line):
        return False
    if NUMBER.match(following):
        return line[-1] in "，,、" and not following[0].isdigit()
    if (_MID_SENTENCE.search(line[-2:]) and len(line) > _HEADING) or line[-1] in "，,、":
        return True
    if _LEADS_IN.match(line) or "。" in line or len(line) >= _FULL_LINE:
        return True
    # A wrapped line is about as long as the next; a title is shorter than the paragraph under it.
    return len(line) >= max(len(following) * 0.7, _HEADING if re.search("[，,]", line) else _HEADING + 2)
