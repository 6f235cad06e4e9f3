"""Lessons as tensors. A faulty sentence and its correction always share a batch."""

import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

import numpy as np
import torch

from discern_core.detector.network import MOVES
from discern_core.encoder.alphabet import Alphabet
from discern_core.encoder.runtime import padded
from discern_core.schema import Tree
from discern_core.taxonomy import PATTERNS, RELATIONS
from discern_core.text import edits
from discern_core.training.lessons import Lesson

NONE = -100
_RELATION_IDS = {relation: index for index, relation in enumerate(RELATIONS)}
_SORTED_TOGETHER = 4096
# A correction is less surely sound than a sentence written sound.
_CORRECTED_WEIGHT = 0.7


@dataclass
class Row:
    """One sentence's targets. `edit` is (move, first token, last token, inner ends of a swap, phrase)."""

    ids: list[int]
    faulty: bool
    weight: float
    marks: list[int] = field(default_factory=list)
    edit: tuple[int, ...] = (NONE,) * 6
    code: str = ""
    arcs: np.ndarray | None = None


class Batcher:
    """Encodes lessons. Each time a lesson with several corrections comes up, one is drawn."""

    def __init__(self, alphabet: Alphabet, phrases: Sequence[str], trees: Mapping[str, Tree]) -> None:
        self._encode = cache(alphabet.encode)
        self._between = cache(edits.between)
        self._arcs = cache(lambda text: _arcs(trees[text]) if text in trees else None)
        self._phrases = {phrase: index for index, phrase in enumerate(phrases)}

    def tensors(self, lessons: Sequence[Lesson], rng: random.Random) -> dict[str, torch.Tensor]:
        """A batch. In it, a row that has an edit is followed by its correction."""
        rows = [row for lesson in lessons for row in self._rows(lesson, rng)]
        ids, mask = padded([row.ids for row in rows], "cpu")
        marks = np.zeros(ids.shape, bool)
        arcs = np.full((*ids.shape, 2), NONE)
        for index, row in enumerate(rows):
            marks[index, row.marks] = True
            if row.arcs is not None:
                arcs[index, row.arcs[:, 0]] = row.arcs[:, 1:]
        return {
            "ids": ids,
            "mask": mask,
            "marks": torch.from_numpy(marks),
            "arcs": torch.from_numpy(arcs),
            "faulty": torch.tensor([float(row.faulty) for row in rows]),
            "weight": torch.tensor([row.weight for row in rows]),
            "edit": torch.tensor([row.edit for row in rows]),
            "patterns": torch.from_numpy(np.stack([_allowed(row.code) for row in rows])),
        }

    def _rows(self, lesson: Lesson, rng: random.Random) -> list[Row]:
        row = Row(self._encode(lesson.text), lesson.faulty, 1.0, arcs=self._arcs(lesson.text))
        if not lesson.corrections:
            return [row]
        right = rng.choice(lesson.corrections)
        found = self._between(lesson.text, right)
        for start, end in (place for edit in found for place in edit.places):
            row.marks += range(start + 1, end + 1) if start < end else range(max(start, 1), start + 2)
        edit = rng.choice(found)
        move = MOVES.index(edit.kind if len(found) == 1 else "rewrite")
        inner = (edit.middle[0], edit.middle[1] + 1) if edit.middle else (NONE, NONE)
        phrase = self._phrases.get(edit.text, 0) if edit.text and len(found) == 1 else NONE
        row.edit = (move, edit.start + 1, max(edit.end, edit.start + 1), *inner, phrase)
        row.code = lesson.code
        return [row, Row(self._encode(right), False, _CORRECTED_WEIGHT, arcs=self._arcs(right))]


def shuffled(lessons: Sequence[Lesson], size: int, rng: random.Random) -> list[list[Lesson]]:
    """One pass over `lessons`, in batches of like length."""

    def batches(pool: list[Lesson]) -> Iterator[list[Lesson]]:
        for first in range(0, len(pool), _SORTED_TOGETHER):
            run = sorted(pool[first : first + _SORTED_TOGETHER], key=lambda lesson: len(lesson.text))
            yield from (run[start : start + size] for start in range(0, len(run), size))

    found = list(batches(rng.sample(lessons, len(lessons))))
    rng.shuffle(found)
    return found


@cache
def _allowed(code: str) -> np.ndarray:
    """The patterns that a code admits: one, a type's, or all for no code."""
    return np.array([pattern.code.startswith(code) for pattern in PATTERNS])


def _arcs(tree: Tree) -> np.ndarray:
    """Each word's first token, its head's first token, and their relation."""
    tokens = [0, *(start + 1 for start, _ in tree.spans)]
    arcs = zip(tokens[1:], tree.heads, tree.relations, strict=True)
    return np.array([(token, tokens[head], _RELATION_IDS[relation]) for token, head, relation in arcs])
