"""From the network's scores for one sentence to what the rest of the program uses."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from discern_core.detector.network import FIRST_HALF_END, LAST_HALF_START, MOVES, Scores
from discern_core.text.edits import KINDS, Edit, apply

_STARTS, _ENDS, _PHRASES = 6, 2, 2


@dataclass(frozen=True)
class Candidate:
    """A possible edit, and the probability of each pattern if it is the right one."""

    edit: Edit
    probability: float
    patterns: np.ndarray


@dataclass(frozen=True)
class Suspicion:
    """Where a sentence's error lies (a share per character), its vector there, and its likely patterns."""

    focus: np.ndarray
    vector: np.ndarray
    patterns: np.ndarray


@dataclass(frozen=True)
class Reading:
    """The detector's view of one plain sentence. The scores may cover a full stop added after `text`."""

    text: str
    logit: float
    probability: float
    scores: Scores
    phrases: Sequence[str]

    @cached_property
    def candidates(self) -> list[Candidate]:
        """The likeliest edits, best first. Edits with one outcome pool their probability."""
        found: dict[str, Candidate] = {}
        for candidate in sorted(self._edits(), key=lambda candidate: -candidate.probability):
            outcome = apply(self.text, [candidate.edit])
            if outcome in found:
                candidate = replace(found[outcome], probability=found[outcome].probability + candidate.probability)
            if outcome != self.text:
                found[outcome] = candidate
        return sorted(found.values(), key=lambda candidate: -candidate.probability)

    def suspicion(self, edits: Sequence[Edit] = ()) -> Suspicion:
        """At the given edits, or else where the detector believes the error to be."""
        size = len(self.text)
        if edits:
            focus = np.zeros(size, np.float32)
            for start, end in (place for edit in edits for place in edit.places):
                focus[start if start < end else max(start - 1, 0) : max(end, start + 1)] = 1
            move = MOVES.index(edits[0].kind if len(edits) == 1 else "rewrite")
            patterns = np.exp(self.scores.patterns[edits[0].start + 1, move])
        else:
            marks = self.scores.marks[1 : size + 1]
            focus = np.exp(marks - marks.max())
            patterns = np.exp(self.scores.starts[..., None] + self.scores.patterns).sum((0, 1))
        focus /= focus.sum()
        vector = focus @ self.scores.vectors[1 : size + 1]
        return Suspicion(focus, vector / np.linalg.norm(vector), patterns)

    def _edits(self) -> Iterator[Candidate]:
        size = len(self.text)
        starts = self.scores.starts[: size + 2, : len(KINDS)].copy()
        starts[size + 1, np.array(KINDS) != "insert"] = -np.inf
        for flat in _best(starts.ravel(), _STARTS):
            first, move = divmod(flat, len(KINDS))
            if first == 0:
                continue
            patterns = np.exp(self.scores.patterns[first, move])
            for edit, score in self._completions(first, move):
                yield Candidate(edit, float(np.exp(starts[first, move] + score)), patterns)

    def _completions(self, first: int, move: int) -> Iterator[tuple[Edit, float]]:
        kind, start, pointers = MOVES[move], first - 1, self.scores.pointers
        lasts = pointers[first, move, first : len(self.text) + 1]
        ends = [(start, 0.0)] if kind == "insert" else [(first + i, lasts[i]) for i in _best(lasts, _ENDS)]
        for end, score in ends:
            if kind in ("insert", "replace"):
                phrases = self.scores.phrases[first]
                for phrase in filter(None, _best(phrases, _PHRASES)):
                    yield Edit(start, end, self.phrases[phrase]), score + phrases[phrase]
            elif kind == "delete":
                yield Edit(start, end), score
            elif end > first:
                lefts = pointers[first, FIRST_HALF_END, first:end]
                rights = pointers[end, LAST_HALF_START, first + 1 : end + 1]
                both = lefts[:, None] + rights + np.tril(np.full((len(lefts),) * 2, -np.inf), -1)
                left, right = divmod(int(both.argmax()), len(lefts))
                yield Edit(start, end, middle=(first + left, first + right)), score + both[left, right]


def _best(scores: np.ndarray, count: int) -> list[int]:
    top = np.argpartition(-scores, min(count, len(scores)) - 1)[:count]
    return top[np.argsort(-scores[top])].tolist()
