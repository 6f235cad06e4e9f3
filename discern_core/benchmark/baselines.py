"""The kernel as one would otherwise write it."""

from collections.abc import Sequence

import numba
import numpy as np

from discern_core.schema import Tree


def plain(one: Tree, other: Tree, decay: float) -> float:
    """Equations 1 and 2, as printed."""

    def k(a: int, b: int) -> float:
        if one.relations[a] != other.relations[b]:
            return 0.0
        product = decay
        for pair in zip(one.children[a], other.children[b], strict=False):
            product *= 1 + k(*pair)
        return product

    return sum(k(a, b) for a in range(len(one.words)) for b in range(len(other.words)))


class Moschitti:
    """Tree by tree, compiled, visiting only the node pairs of equal label, found in label-sorted lists."""

    def __init__(self, trees: Sequence[Tree]) -> None:
        self._ids = {name: index for index, name in enumerate({r for tree in trees for r in tree.relations})}
        self._trees = self._flat(trees)

    def scores(self, query: Tree, decay: float) -> np.ndarray:
        """K with each tree."""
        labels, _, children, child_offsets, *_ = self._flat([query])
        bottom_up = np.array(query.subtree(query.heads.index(0))[::-1])
        return _pair_by_pair(bottom_up, labels, children, child_offsets, *self._trees, decay)

    def _flat(self, trees: Sequence[Tree]) -> tuple[np.ndarray, ...]:
        labels = [np.array([self._ids[relation] for relation in tree.relations]) for tree in trees]
        families = [family for tree in trees for family in tree.children]
        return (
            np.concatenate(labels),
            np.cumsum([0, *map(len, labels)]),
            np.array([child for family in families for child in family], np.int64),
            np.cumsum([0, *map(len, families)]),
            np.concatenate([np.argsort(own, kind="stable") for own in labels]),
            np.stack([np.searchsorted(np.sort(own), np.arange(len(self._ids) + 1)) for own in labels]),
        )


@numba.njit(cache=True)
def _pair_by_pair(
    bottom_up: np.ndarray,
    own_labels: np.ndarray,
    own_children: np.ndarray,
    own_child_offsets: np.ndarray,
    labels: np.ndarray,
    offsets: np.ndarray,
    children: np.ndarray,
    child_offsets: np.ndarray,
    by_label: np.ndarray,
    label_offsets: np.ndarray,
    decay: float,
) -> np.ndarray:
    scores = np.zeros(len(offsets) - 1)
    k = np.empty((len(own_labels), np.diff(offsets).max()))
    for tree in range(len(scores)):
        base = offsets[tree]
        for a in bottom_up:
            mine, count = own_child_offsets[a], own_child_offsets[a + 1] - own_child_offsets[a]
            for place in range(label_offsets[tree, own_labels[a]], label_offsets[tree, own_labels[a] + 1]):
                b = by_label[base + place]
                product, theirs = decay, child_offsets[base + b]
                for step in range(min(count, child_offsets[base + b + 1] - theirs)):
                    x, y = own_children[mine + step], children[theirs + step]
                    if own_labels[x] == labels[base + y]:
                        product *= 1 + k[x, y]
                k[a, b] = product
                scores[tree] += product
    return scores
