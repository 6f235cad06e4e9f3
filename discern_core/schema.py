"""The values that pass between the pipeline and every interface.

Offsets count code points, end excluded.
"""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Literal

Span = tuple[int, int]
Verdict = Literal["error", "ok", "unsure", "skipped"]
VERDICT_NAMES = {"error": "有语病", "ok": "未发现语病", "unsure": "拿不准", "skipped": "未检查"}

# Who supplied an example's type or reason.
Origin = Literal["person", "model-written", "detector", "mined"]
ORIGIN_NAMES = {"person": "人工填写", "model-written": "模型编写", "detector": "检测模型推断", "mined": "语言模型分析"}


def percent(chance: float) -> str:
    """A model is never certain, so no chance is shown as 0% or 100%."""
    return f"{min(max(chance, 0.01), 0.99):.0%}"


@dataclass(frozen=True)
class Tree:
    """A dependency tree in LTP's scheme. Heads are 1-based, 0 for the root."""

    words: tuple[str, ...]
    tags: tuple[str, ...]
    heads: tuple[int, ...]
    relations: tuple[str, ...]
    spans: tuple[Span, ...]

    @cached_property
    def children(self) -> tuple[tuple[int, ...], ...]:
        """Each word's dependents, as 0-based indexes in word order."""
        found: list[list[int]] = [[] for _ in self.words]
        for index, head in enumerate(self.heads):
            if head:
                found[head - 1].append(index)
        return tuple(map(tuple, found))

    def subtree(self, index: int) -> list[int]:
        """The word and all that depend on it, each after its head."""
        found = [index]
        for word in found:
            found.extend(self.children[word])
        return found


@dataclass(frozen=True)
class Finding:
    """One marked place. `replacement` is what its span becomes in the correction, None without a fix.

    A long move is two findings, where the words leave and where they land; the second is `linked`.
    `label` is the number (②) of the clause it lies in.
    """

    start: int
    end: int
    type: str
    pattern: str
    reason: str
    replacement: str | None = None
    linked: bool = False
    label: str | None = None


@dataclass(frozen=True)
class Example:
    """An erroneous sentence in a bank: the paper's (X, T, R), with its correction and provenance."""

    text: str
    type: str = ""
    pattern: str = ""
    reason: str = ""
    correction: str | None = None
    source: str = ""
    type_origin: Origin | None = None
    reason_origin: Origin | None = None


@dataclass(frozen=True)
class Match(Example):
    """A retrieved example, with the words and the structure it shares with the query, or is, if `known`."""

    score: float = 0.0
    tree: Tree | None = None
    shared: tuple[Span, ...] = ()
    structure: str = ""
    known: bool = False


@dataclass(frozen=True)
class Opinion:
    """The language model's reply so far. `problem` says why it failed or was cut short."""

    has_error: bool | None = None
    reply: str = ""
    done: bool = False
    problem: str | None = None


@dataclass(frozen=True)
class Report:
    """All that is known of one sentence.

    `label` is its number or option letter in a passage; `answer` is an option's chance of being the answer.
    """

    text: str
    start: int = 0
    verdict: Verdict = "skipped"
    probability: float | None = None
    findings: tuple[Finding, ...] = ()
    correction: str | None = None
    tree: Tree | None = None
    examples: tuple[Match, ...] = ()
    llm: Opinion | None = None
    prompt: str | None = None
    label: str | None = None
    note: str | None = None
    answer: float | None = None

    def to_dict(self) -> dict[str, Any]:
        """The JSON object of the CLI and the HTTP endpoint."""
        return asdict(self)


@dataclass(frozen=True)
class Answer:
    """The answer to an exam question: every option's letter and probability, the likeliest first.

    `start` is where the question begins. Without a stem, `asks_for_error` is None and the soundest leads.
    """

    start: int
    asks_for_error: bool | None
    ranking: tuple[tuple[str, float], ...]


@dataclass(frozen=True)
class Passage:
    """A text and the report on each of its sentences, in order, with an answer per exam question."""

    text: str
    reports: tuple[Report, ...]
    answers: tuple[Answer, ...] = ()
