"""Demonstration Sample Selection (§3.3): the examples most like a sentence, by one of four methods."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
from scipy import sparse

from discern_core.bank.bank import Bank
from discern_core.bank.index import Index, code, suspicion_arrays, tree_arrays
from discern_core.detector.reading import Suspicion
from discern_core.kernel import Forest, Trees
from discern_core.schema import Tree
from discern_core.settings import Settings
from discern_core.taxonomy import OF_TYPE

_SHORTLIST = 64


@dataclass(frozen=True)
class Query:
    """A plain sentence's tree and the detector's view of its error."""

    tree: Tree
    suspicion: Suspicion

    @cached_property
    def text(self) -> str:
        """The plain sentence."""
        return "".join(self.tree.words)

    @cached_property
    def index(self) -> Index:
        """The sentence as a bank of one, so that both sides are labelled and weighed by the same code."""
        return Index(**tree_arrays([self.tree]), **suspicion_arrays([self.suspicion]))


class Method(Protocol):
    """Scores every example of the bank it was built for."""

    def scores(self, query: Query) -> np.ndarray: ...


class Kernel:
    """The paper's: equations 1 and 2 as printed."""

    def __init__(self, bank: Bank, settings: Settings) -> None:
        self._settings = settings
        self._forest = self._plant(bank.index)

    def scores(self, query: Query) -> np.ndarray:
        compare = self._forest.similarities if self._settings.normalize else self._forest.scores
        return compare(self._plant(query.index))

    def _plant(self, index: Index) -> Forest:
        column = {"relation": index.relations, "word": index.words, "tag": index.tags}[self._settings.label]
        labels = column.view(np.uint32)
        return Forest(Trees(labels, index.heads, index.offsets, np.ones(len(labels))), self._settings.decay)


class Focused:
    """The same kernel, weighted towards the error and rare labels, blended with the detector's view."""

    DECAY = 0.25
    # The shares of the kernel, the vector at the error, the type and the pattern.
    BLEND = (0.4, 0.3, 0.2, 0.1)
    # Words of these classes (prepositions, conjunctions, adverbs...) are their own labels wherever they are.
    TELLING = np.array(["p", "c", "d", "u", "nd"], "S4")

    def __init__(self, bank: Bank, _: Settings) -> None:
        self._labels, self._counts = np.unique(self._label(bank.index), return_counts=True)
        self._forest = self._plant(bank.index)
        self._views = self._view(bank.index.vectors, bank.patterns)

    def scores(self, query: Query) -> np.ndarray:
        view = self._view(query.suspicion.vector[None], query.suspicion.patterns[None])[0]
        # einsum stays on one thread; BLAS would wake a pool that then spins against the models'.
        alike = np.einsum("ij,j->i", self._views, view)
        return self.BLEND[0] * self._forest.similarities(self._plant(query.index)) + alike

    def _view(self, vectors: np.ndarray, patterns: np.ndarray) -> np.ndarray:
        parts = zip(self.BLEND[1:], (vectors, patterns @ OF_TYPE, patterns), strict=True)
        return np.hstack([share**0.5 * part.astype(np.float32) for share, part in parts])

    def _label(self, index: Index) -> np.ndarray:
        kind = np.where(np.isin(index.tags, self.TELLING), index.words, index.tags.view(np.uint32))
        return kind.astype(np.uint64) << np.uint64(32) | index.relations.view(np.uint32)

    def _plant(self, index: Index) -> Forest:
        labels = self._label(index)
        place = np.minimum(np.searchsorted(self._labels, labels), len(self._labels) - 1)
        counts = np.where(self._labels[place] == labels, self._counts[place], 0)
        rarity = np.log((self._counts.sum() + 2) / (counts + 1))
        return Forest(Trees(labels, index.heads, index.offsets, rarity * nearness(index)), self.DECAY)


class Jaccard:
    """The paper's baseline: shared words over all words."""

    def __init__(self, bank: Bank, _: Settings) -> None:
        self._words, columns = np.unique(bank.index.words, return_inverse=True)
        holds = sparse.csr_array((np.ones(len(columns), bool), columns, bank.index.offsets.copy()))
        holds.sum_duplicates()
        self._holds, self._sizes = holds.tocsc(), np.diff(holds.indptr)

    def scores(self, query: Query) -> np.ndarray:
        words = np.unique(query.index.words)
        shared = self._holds[:, np.flatnonzero(np.isin(self._words, words))].sum(axis=1)
        return shared / (self._sizes + len(words) - shared)


class Random:
    """A control. The same sentence draws the same examples."""

    def __init__(self, bank: Bank, _: Settings) -> None:
        self._size, self._seed = len(bank.examples), code(bank.name)

    def scores(self, query: Query) -> np.ndarray:
        return np.random.default_rng([self._seed, code(query.text)]).random(self._size)


_METHODS = {"focused": Focused, "kernel": Kernel, "jaccard": Jaccard, "random": Random}


def nearness(index: Index) -> np.ndarray:
    """How near each word is to its sentence's error: in it, beside it, or joined to it by an arc."""
    own = np.add.reduceat(index.focus.astype(np.float32), index.starts[:-1])
    attached = np.flatnonzero(index.heads)
    heads = (np.repeat(index.offsets[:-1], index.sizes) + index.heads - 1)[attached]
    near = own + 0.5 * np.bincount(heads, own[attached], len(own))
    near[attached] += 0.25 * own[heads]
    return np.where((near > 0.02) & (index.relations != b"WP"), near, 0)


def method(bank: Bank, settings: Settings) -> Method:
    """The method that `settings` names, built once for each bank."""
    key = (settings.method, settings.label, settings.decay, settings.normalize)
    if key not in bank.derived:
        bank.derived[key] = _METHODS[settings.method](bank, settings)
    return bank.derived[key]


def ranked(query: Query, banks: Sequence[Bank], settings: Settings) -> Iterator[tuple[Bank, int, float]]:
    """Every example's bank, number and score, best first; of equal scores, the earlier first."""
    if not banks:
        return
    scores = np.concatenate([method(bank, settings).scores(query) for bank in banks])
    firsts = np.cumsum([0, *(len(bank.examples) for bank in banks)])
    cut = np.partition(scores, -_SHORTLIST)[-_SHORTLIST] if len(scores) > _SHORTLIST else -np.inf
    # The rest is sorted only if the shortlist runs out.
    for compare in (np.greater_equal, np.less):
        places = np.flatnonzero(compare(scores, cut))
        for place in places[np.argsort(-scores[places], kind="stable")]:
            which = np.searchsorted(firsts, place, "right") - 1
            yield banks[which], int(place - firsts[which]), float(scores[place])
