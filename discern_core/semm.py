"""Semantic Error Mechanism Mining (§3.2): the type and reason of each example, from a language model."""

import re
import threading
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from discern_core.llm import ChatModel
from discern_core.llm.claims import verdict_in
from discern_core.llm.prompts import slot
from discern_core.llm.replies import answers, repeats
from discern_core.schema import Example, Origin
from discern_core.storage import Journal
from discern_core.taxonomy import PATTERN_NAMED, type_named_in
from discern_core.text.plain import han_count

INSTRUCTION = "以下句子有语义错误，分析并列出具体的语义错误类型及原因。"
MAX_REASON = 200

_MARKUP = re.compile(r"[*`#]+|^[ \t]*(?:[-•>]|\d+[.、)）](?!\d)|Output[:：])", re.MULTILINE)
_TYPE_LABEL = re.compile(r"(?:类型(?:[及和与]原因)?(?:如下)?(?:[:：]|是|为)|属于)\s*([^。；\n]+)")
_REASON_LABEL = re.compile(r"(?:原因|理由|解释|分析)(?:分析|如下)?(?:[:：]|[是为][:：])|原因(?:是|在于)")
_REASON_END = re.compile(
    r"(?:^|(?<=[。\n]))[ \t]*(?:修改|改正|纠正|建议|正确的?(?:句子|表[达述]|说法)|(?:可以?|应该?)修?改为"
    r"|(?:语义)?(?:错误)?类型\d?[:：]|Output[:：])"
)
_DENIED = re.compile(r"(?:不是|并非|不属于|不存在|而非)[^，。；\n]*|[^，。；\n]{0,12}(?:没有问题|无误|得当)")
_QUOTED = re.compile(r"[“\"「‘]([^“”\"「」‘’\n]+)[”\"」’]")
_TURN = re.compile(r"但是?|不过|然而")
_SENTENCE = re.compile(r"[^。！？\n]+[。！？]?")
_PREAMBLE = re.compile(r"[:：]$|^是的?。?$|^(?:语义)?(?:错误)?类型[:：][^，]*$|^[^，：“]{0,12}(?:语义错误|语病)。?$")


@dataclass(frozen=True)
class Mechanism:
    """The paper's (C, T, R). `has_error` is None when the reply could not be read."""

    has_error: bool | None
    type: str = ""
    reason: str = ""


def prompt(sentence: str) -> str:
    """Figure 2."""
    return f"{INSTRUCTION}\nInput: {slot(sentence)}\nOutput:"


def read_mechanism(reply: str, sentence: str) -> Mechanism:
    """What a free-form reply says of `sentence`."""
    answer = _MARKUP.sub("", "\n".join(answers(reply, prompt(sentence))))
    claimed = verdict_in(answer)
    if claimed is False:
        # "没有语义错误，但成分残缺" names one of the paper's errors all the same.
        _, *objection = _TURN.split(answer, maxsplit=1)
        if not objection or not verdict_in(objection[0]):
            return Mechanism(False)
        answer = objection[0].lstrip("，")
    type_, reason = _type(answer, sentence), _reason(answer)
    if not (type_ or claimed or (reason and _REASON_LABEL.search(answer))):
        return Mechanism(None)
    return Mechanism(True, type_, "" if reason.rstrip("。") == type_ else reason)


def _type(answer: str, sentence: str) -> str:
    """A labelled type before one named in passing; never one denied, nor a word quoted from the sentence."""
    own_words = _DENIED.sub("", _QUOTED.sub(lambda quote: "" if quote[1] in sentence else quote[0], answer))
    return next(filter(None, map(type_named_in, (*_TYPE_LABEL.findall(own_words), own_words))), "")


def _reason(answer: str) -> str:
    """The first explanation, in whole sentences where they fit, without the correction that follows it."""
    _, *labelled = _REASON_LABEL.split(answer)
    for part in (*labelled, answer):
        kept = (line for line in part.splitlines() if not _PREAMBLE.search(line.strip()) or labelled)
        explanation = _REASON_END.split("\n".join(kept), maxsplit=1)[0]
        sentences = (each.strip() for each in _SENTENCE.findall(explanation))
        said = dict.fromkeys(each for each in sentences if han_count(each) and not _PREAMBLE.search(each))
        if reason := "".join(each if each[-1] in "。！？；，" else f"{each}。" for each in said):
            if len(reason) <= MAX_REASON:
                return reason
            return reason[: reason.rfind("。", 0, MAX_REASON) + 1] or f"{reason[: MAX_REASON - 1]}…"
    return ""


class Mine:
    """What has been mined, kept by sentence in a journal. One Mine serves any number of threads."""

    def __init__(self, journal_path: Path | None) -> None:
        self._journal = Journal(journal_path)
        self._asked: set[str] = set()
        self._changed = threading.Condition()

    def needs(self, example: Example) -> bool:
        """Whether mining could fill in something, and the sentence has not been mined yet."""
        has_gap = _is_open(example.type, example.type_origin) or _is_open(example.reason, example.reason_origin)
        return has_gap and slot(example.text) not in self._journal.entries

    def run(
        self, model: ChatModel, examples: Iterable[Example], progress: Callable[[int, int], object] | None = None
    ) -> None:
        """Mine the examples that need it, recording each reply as it comes and calling progress(done, total).

        A sentence that another thread is asking about is waited for, and asked only if that thread fails.
        """
        wanted = list(dict.fromkeys(slot(example.text) for example in examples if self.needs(example)))
        while sentences := self._take(wanted):
            done = sum(sentence in self._journal.entries for sentence in wanted)
            try:
                with closing(model.complete([prompt(each) for each in sentences], repeats)) as replies:
                    for index, reply in replies:
                        mechanism = read_mechanism(reply, sentences[index])
                        self._journal.add(sentences[index], asdict(mechanism) | {"model": model.name})
                        done += 1
                        if progress:
                            progress(done, len(wanted))
            finally:
                with self._changed:
                    self._asked.difference_update(sentences)
                    self._changed.notify_all()

    def apply(self, example: Example) -> Example | None:
        """The example with its gaps filled; None if the model found no error and no person explained one."""
        mined = self._journal.entries.get(slot(example.text))
        if mined is None:
            return example
        if mined["has_error"] is False:
            return example if "person" in (example.type_origin, example.reason_origin) else None
        if mined["type"] and _is_open(example.type, example.type_origin):
            pattern = PATTERN_NAMED.get(example.pattern)
            fits = pattern is not None and pattern.type == mined["type"]
            example = replace(example, type=mined["type"], type_origin="mined", pattern=example.pattern if fits else "")
        if mined["reason"] and _is_open(example.reason, example.reason_origin):
            example = replace(example, reason=mined["reason"], reason_origin="mined")
        return example

    def _take(self, wanted: list[str]) -> list[str]:
        """The unmined sentences that no one else is asking about; empty once all are mined."""
        with self._changed:
            while missing := [sentence for sentence in wanted if sentence not in self._journal.entries]:
                if free := [sentence for sentence in missing if sentence not in self._asked]:
                    self._asked.update(free)
                    return free
                self._changed.wait()
        return []


def _is_open(value: str, origin: Origin | None) -> bool:
    return not value or origin == "detector"
