"""A bank in use: its examples, their index, and the explanation of each."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from discern_core.bank.index import Index, Progress, code, identity
from discern_core.detector.findings import findings, suspected
from discern_core.llm import ChatModel
from discern_core.schema import Example, Tree
from discern_core.semm import Mine
from discern_core.taxonomy import OF_TYPE, PATTERN_NAMED, PATTERNS, TYPES, likeliest
from discern_core.text import edits
from discern_core.text.plain import Plain, simplified


@dataclass(frozen=True, eq=False)
class Bank:
    """`examples` are as stored; `derived` keeps what a selection method builds from the index."""

    name: str
    examples: Sequence[Example]
    index: Index
    mine: Mine
    derived: dict[Any, Any] = field(default_factory=dict)

    @cached_property
    def patterns(self) -> np.ndarray:
        """Each example's pattern probabilities: the detector's, within whatever the example states."""
        found = self.index.patterns.astype(np.float32) + 1e-6
        for row, example in zip(found, self.examples, strict=True):
            if example.pattern in PATTERN_NAMED:
                row *= _ONLY[example.pattern]
            elif example.type in TYPES:
                row *= OF_TYPE[:, TYPES.index(example.type)]
        return found / found.sum(1, keepdims=True)

    def tree(self, number: int) -> Tree:
        """The tree of an example's plain text."""
        return self.index.tree(number, Plain.of(self.examples[number].text).text)

    def typed(self, number: int) -> Example | None:
        """An example with its type and pattern filled in; None if mining found no error in it (§3.2)."""
        example = self.mine.apply(self.examples[number])
        if example is None or (example.type and example.pattern):
            return example
        guess = likeliest(self.patterns[number])
        if not example.type:
            example = replace(example, type=guess.type, type_origin="detector")
        is_guessed = example.type_origin == "detector"
        return replace(example, pattern=guess.name) if is_guessed and not example.pattern else example

    def explained(self, number: int) -> Example | None:
        """As `typed`, and with a reason: if there is none, from its correction and the detector."""
        example = self.typed(number)
        if example is None or example.reason:
            return example
        plain = Plain.of(example.text)
        fix = edits.between(plain.text, Plain.of(example.correction or example.text).text)
        tree, pattern = self.index.tree(number, plain.text), likeliest(self.patterns[number])
        if len(fix) == 1:
            finding = findings(plain, tree, fix[0], pattern)[0]
        else:
            finding = suspected(plain, tree, self.index.focus_of(number), pattern)
        return replace(example, reason=finding.reason, reason_origin="detector")

    def everything(self) -> list[Example]:
        """Every example, explained; those that mining set aside are as stored."""
        return [self.explained(number) or example for number, example in enumerate(self.examples)]

    def find(self, plain: str) -> int | None:
        """The number of the example that is this very sentence."""
        wanted = identity(plain)
        alike = np.flatnonzero(self.index.identities == code(wanted)).tolist()
        return next((n for n in alike if identity(Plain.of(self.examples[n].text).text) == wanted), None)

    def search(self, words: str = "", type_: str = "", pattern: str = "") -> list[int]:
        """The numbers of the examples of this type and pattern whose text or reason holds every word."""
        wanted = simplified(words).split()
        return [
            number
            for number, (example, content) in enumerate(self._catalogue)
            if example
            and type_ in ("", example.type)
            and pattern in ("", example.pattern)
            and all(word in content for word in wanted)
        ]

    @cached_property
    def _catalogue(self) -> list[tuple[Example | None, str]]:
        """Every typed example and its searchable text."""
        return [self._entry(number) for number in range(len(self.examples))]

    def _entry(self, number: int) -> tuple[Example | None, str]:
        example = self.typed(number)
        return example, simplified(f"{example.text}\n{example.reason}") if example else ""

    def mine_now(self, model: ChatModel, numbers: Sequence[int], progress: Progress | None = None) -> None:
        """Have a language model explain those of these examples that lack a type or a reason."""
        self.mine.run(model, [self.examples[number] for number in numbers], progress)
        for number in numbers if "_catalogue" in vars(self) else ():
            self._catalogue[number] = self._entry(number)


_ONLY = dict(zip(PATTERN_NAMED, np.eye(len(PATTERNS), dtype=np.float32), strict=True))
