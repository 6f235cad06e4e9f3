"""Recognising pasted A–D exam questions."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

from discern_core.schema import Span
from discern_core.text import lines
from discern_core.text.plain import HAN, Plain, is_chinese
from discern_core.text.sentences import Segment

_LETTER = "[A-Da-dＡ-Ｄａ-ｄ]"
_OPTION = re.compile(
    rf"[(（\[【]\s?(?P<bracketed>{_LETTER})\s?[)）\]】][.．、]?"
    rf"|(?<![A-Za-z])(?P<marked>{_LETTER})[ \u3000]?[.．、:：,，)）。](?![A-Da-d][、，,])"
    rf"|(?:^|(?<=[\s。！？)）]))(?P<bare>{_LETTER})(?=[ \t\u3000]|[{HAN}“《])"
    r"|(?P<circled>[Ⓐ-Ⓓⓐ-ⓓ])"
)
_ASKS_FOR_SOUND = re.compile(
    "(没有?|无|不含有?|不存在|不是|不属于)(明显)?(语病|毛病|病句|错误|歧义)|(?<!不)(正确|恰当|通顺|明确)|无误"
)
_ASKS_FOR_ERROR = re.compile("语病|毛病|病句|错误|歧义|有误|不(正确|恰当|通顺|明确)")
_STEM = re.compile(r"下列|下面|以下|一项|一句|选出|哪|的是|[（(]\s*[）)]")
# Questions on these cannot be answered by finding the faulty option.
_OTHER_SUBJECT = re.compile("注音|读音|字形|别字|书写|标点|成语|加点|加粗|修改|修辞|理解|分析|常识|排序|填入|翻译")
_LONGEST_OPTION = 400


@dataclass(frozen=True)
class Question:
    """A stem, if there is one, and the options. `asks_for_error` is None unless the stem says."""

    start: int
    end: int
    stem: Span | None
    options: tuple[Segment, ...]
    asks_for_error: bool | None


def find(text: str) -> list[Question]:
    """Every question in `text`, in order."""
    questions: list[Question] = []
    runs = list(_runs(text))
    for index, marks in enumerate(runs):
        limit = runs[index + 1][0].start() if index + 1 < len(runs) else len(text)
        limit = min(limit, marks[-1].end() + _LONGEST_OPTION)
        last = next(lines.paragraphs(text, marks[-1].end(), limit), (limit, limit))
        ends = [*(mark.start() for mark in marks[1:]), last[1]]
        options = tuple(
            Segment(*lines.trimmed(text, mark.end(), end), label=_letter(mark))
            for mark, end in zip(marks, ends, strict=True)
        )
        stem = _stem(text, questions[-1].end if questions else 0, marks[0].start())
        bodies = [text[option.start : option.end] for option in options]
        # Letters in running prose (维生素A、B、C和D) have no sentence each, or no stem and no lines.
        if all(len(body) > 3 and is_chinese(body) for body in bodies) and (stem or all(map(_opens, marks))):
            asked = Plain.of(text[slice(*stem)]).text if stem else ""
            if not _OTHER_SUBJECT.search(asked.rpartition("下列")[2]):
                start = stem[0] if stem else marks[0].start()
                questions.append(Question(start, last[1], stem, options, _asks_for_error(asked)))
    return questions


def _letter(mark: re.Match[str]) -> str:
    return unicodedata.normalize("NFKC", mark[mark.lastgroup or 0]).upper()


def _opens(mark: re.Match[str]) -> bool:
    before = mark.string[mark.start() - 1 : mark.start()] if mark.start() else " "
    return before.isspace() or before in "。！？；.)）：:\ufeff"


def _runs(text: str) -> Iterator[list[re.Match[str]]]:
    """Marks A, B, C and maybe D, in order and near each other."""
    run: list[re.Match[str]] = []
    for mark in _OPTION.finditer(text):
        letter, opens = _letter(mark), _opens(mark)
        near = bool(run) and mark.start() - run[-1].end() <= _LONGEST_OPTION
        if near and letter == "ABCD-"[len(run)]:
            run.append(mark)
        elif near and opens and not _opens(run[-1]) and letter == _letter(run[-1]):
            run[-1] = mark  # The earlier letter was part of a sentence.
        elif letter == "A" and (opens or not near):
            if len(run) >= 3:
                yield run
            run = [mark]
    if len(run) >= 3:
        yield run


def _stem(text: str, start: int, end: int) -> Span | None:
    """The last line before the options, or the last two, if they put a question."""
    before = lines.lines(text, max(start, end - _LONGEST_OPTION), end)
    for count in (1, 2):
        if len(before) >= count:
            span = (before[-count][0], before[-1][1])
            stem = Plain.of(text[slice(*span)]).text
            if _asks_for_error(stem) is not None and (_STEM.search(stem) or "语病" in stem):
                return span
    return before[-1] if before and _STEM.search(text, *before[-1]) else None


def _asks_for_error(stem: str) -> bool | None:
    if _ASKS_FOR_SOUND.search(stem):
        return False
    return True if _ASKS_FOR_ERROR.search(stem) else None
