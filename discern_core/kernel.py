"""The paper's subtree kernel (§3.3.2, §3.3.3), compiled, with a weight on every node.

    K(T1, T2) = Σ Σ w(n1) w(n2) k(n1, n2)                                      (1), where w = 1
    k(n1, n2) = λ Π (1 + k(c1i, c2i)) if the labels are equal, else 0          (2)

Children are in word order and the product runs over the shorter list.
"""

from dataclasses import dataclass
from functools import cached_property

import numba
import numpy as np

_compiled = numba.njit(cache=True, nogil=True)
_POSITIONS = 1 << 16


@dataclass(frozen=True)
class Trees:
    """Trees end to end: tree t's nodes are offsets[t]..offsets[t + 1], with heads 1-based inside it."""

    labels: np.ndarray
    heads: np.ndarray
    offsets: np.ndarray
    weights: np.ndarray


class Forest:
    """Trees with each distinct subtree stored once, numbered so that a label's subtrees are adjacent.

    A query node is compared with all subtrees of its label at once: for each of its children, a posting
    list names the subtrees that have a child of that label in that position.
    """

    def __init__(self, trees: Trees, decay: float) -> None:
        self.decay = decay
        self.labels, node_labels = np.unique(trees.labels, return_inverse=True)
        offsets = trees.offsets.astype(np.int64)
        subtree_of, label_of, edges = _share(node_labels, trees.heads.astype(np.int64), offsets)
        order = np.argsort(label_of, kind="stable")
        renamed = np.empty(len(order), np.int64)
        renamed[order] = np.arange(len(order))
        self._label_of = label_of[order]
        self._first = np.searchsorted(self._label_of, np.arange(len(self.labels) + 1))
        self._rows = _merge_rows(renamed[subtree_of], trees.weights.astype(np.float64), offsets)

        parents, positions, children = renamed[edges[:, 0]], edges[:, 1], renamed[edges[:, 2]]
        by_parent = np.argsort(parents, kind="stable")
        self._children = children[by_parent]
        self._child_offsets = np.searchsorted(parents[by_parent], np.arange(len(order) + 1))
        self._built = renamed  # Children come before their parents.

        parent_labels, child_labels = self._label_of[parents], self._label_of[children]
        keys = (parent_labels * _POSITIONS + positions) * len(self.labels) + child_labels
        by_key = np.lexsort((parents, keys))
        self._keys = keys[by_key]
        self._parents = (parents - self._first[parent_labels])[by_key].astype(np.uint32)
        self._dependents = (children - self._first[child_labels])[by_key].astype(np.uint32)

    def scores(self, query: "Forest") -> np.ndarray:
        """K of a one-tree forest with each tree here."""
        place = np.minimum(np.searchsorted(self.labels, query.labels), len(self.labels) - 1)
        here = np.where(self.labels[place] == query.labels, place, -1)
        _, subtrees, weights = query._rows
        totals = _sweep(
            query._built,
            here[query._label_of],
            np.bincount(subtrees, weights, len(query._built)),
            query._children,
            query._child_offsets,
            self._first,
            self._keys,
            self._parents,
            self._dependents,
            self.decay,
        )
        return _sum_rows(*self._rows, totals)

    @cached_property
    def norms(self) -> np.ndarray:
        """The square root of each tree's K with itself."""
        return np.sqrt(_own_scores(*self._rows, self._label_of, self._children, self._child_offsets, self.decay))

    def similarities(self, query: "Forest") -> np.ndarray:
        """K normalised to lie between 0 and 1."""
        return self.scores(query) / np.maximum(self.norms * query.norms[0], 1e-30)


@_compiled
def _share(labels: np.ndarray, heads: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each node's subtree, each subtree's label, and rows of (subtree, position, child subtree)."""
    size = len(labels)
    eldest, sibling = np.full(size, -1), np.full(size, -1)
    order, count = np.empty(size, np.int64), 0
    for tree in range(len(offsets) - 1):
        for node in range(offsets[tree + 1] - 1, offsets[tree] - 1, -1):
            if heads[node]:
                head = offsets[tree] + heads[node] - 1
                sibling[node], eldest[head] = eldest[head], node
            else:
                order[count] = node
                count += 1
    for index in range(size):
        child = eldest[order[index]]
        while child >= 0:
            order[count] = child
            count += 1
            child = sibling[child]

    # A subtree is a path in a trie: its label, then one step for each child's subtree.
    steps = {np.int64(-1): np.int64(0)}
    subtree_at = np.full(2 * size + 1, -1)
    subtree_of, label_of = np.empty(size, np.int64), np.empty(size, np.int64)
    edges, subtrees, edge_count = np.empty((size, 3), np.int64), 0, 0
    for node in order[::-1]:
        state, child = labels[node], eldest[node]
        while child >= 0:
            state = steps.setdefault(state * size + subtree_of[child], np.int64(size + len(steps)))
            child = sibling[child]
        if subtree_at[state] < 0:
            subtree_at[state], label_of[subtrees] = subtrees, labels[node]
            position, child = 0, eldest[node]
            while child >= 0:
                edges[edge_count] = subtrees, position, subtree_of[child]
                edge_count, position, child = edge_count + 1, position + 1, sibling[child]
            subtrees += 1
        subtree_of[node] = subtree_at[state]
    return subtree_of, label_of[:subtrees], edges[:edge_count]


@_compiled
def _merge_rows(subtree_of: np.ndarray, weights: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, ...]:
    """Per tree, its distinct subtrees of some weight and their total weights, as compressed rows."""
    row_offsets = np.zeros(len(offsets), np.int64)
    subtrees, totals = np.empty(len(weights), np.uint32), np.zeros(len(weights))
    slot, count = np.full(len(weights), -1), 0
    for tree in range(len(offsets) - 1):
        for node in range(offsets[tree], offsets[tree + 1]):
            if weights[node]:
                subtree = subtree_of[node]
                if slot[subtree] < row_offsets[tree]:
                    slot[subtree], subtrees[count] = count, subtree
                    count += 1
                totals[slot[subtree]] += weights[node]
        row_offsets[tree + 1] = count
    return row_offsets, subtrees[:count].copy(), totals[:count].copy()


@_compiled
def _sweep(
    built: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    children: np.ndarray,
    child_offsets: np.ndarray,
    first: np.ndarray,
    keys: np.ndarray,
    parents: np.ndarray,
    dependents: np.ndarray,
    decay: float,
) -> np.ndarray:
    """For every stored subtree s, the sum over query subtrees q of w(q) k(q, s)."""
    totals = np.zeros(first[-1])
    k = [np.empty(0) for _ in built]  # Stays empty for a leaf, whose k is λ throughout.
    for node in built:
        label = labels[node]
        if label < 0:
            continue
        own = totals[first[label] : first[label + 1]]
        if child_offsets[node] == child_offsets[node + 1]:
            own += weights[node] * decay
            continue
        values = k[node] = np.full(len(own), decay)
        for position, child in enumerate(children[child_offsets[node] : child_offsets[node + 1]]):
            if labels[child] >= 0:
                key = (label * _POSITIONS + position) * (len(first) - 1) + labels[child]
                low, high = np.searchsorted(keys, key), np.searchsorted(keys, key + 1)
                _multiply(values, parents[low:high], dependents[low:high], k[child], decay)
        for index in range(len(own)):
            own[index] += weights[node] * values[index]
    return totals


@_compiled
def _multiply(values: np.ndarray, parents: np.ndarray, dependents: np.ndarray, below: np.ndarray, decay: float) -> None:
    for index in range(len(parents)):
        values[parents[index]] *= 1 + (below[dependents[index]] if len(below) else decay)


@_compiled
def _sum_rows(offsets: np.ndarray, subtrees: np.ndarray, weights: np.ndarray, totals: np.ndarray) -> np.ndarray:
    sums = np.empty(len(offsets) - 1)
    for tree in range(len(sums)):
        total = 0.0
        for entry in range(np.uint64(offsets[tree]), np.uint64(offsets[tree + 1])):
            total += weights[entry] * totals[subtrees[entry]]
        sums[tree] = total
    return sums


@_compiled
def _own_scores(
    offsets: np.ndarray,
    subtrees: np.ndarray,
    weights: np.ndarray,
    labels: np.ndarray,
    children: np.ndarray,
    child_offsets: np.ndarray,
    decay: float,
) -> np.ndarray:
    """Each tree against itself, pair by pair: a sweep per tree would be quadratic in the forest."""
    sums = np.zeros(len(offsets) - 1)
    for tree in range(len(sums)):
        for one in range(offsets[tree], offsets[tree + 1]):
            for other in range(offsets[tree], offsets[tree + 1]):
                if labels[subtrees[one]] != labels[subtrees[other]]:
                    continue
                # Aligned pairs of equal label, each after the pair above it, then multiplied back up.
                pairs = [(np.int64(subtrees[one]), np.int64(subtrees[other]), -1)]
                for above, (a, b, _) in enumerate(pairs):
                    for x, y in zip(  # noqa: B905 (numba has no strict=)
                        children[child_offsets[a] : child_offsets[a + 1]],
                        children[child_offsets[b] : child_offsets[b + 1]],
                    ):
                        if labels[x] == labels[y]:
                            pairs.append((x, y, above))
                k = np.full(len(pairs), decay)
                for index in range(len(pairs) - 1, 0, -1):
                    k[pairs[index][2]] *= 1 + k[index]
                sums[tree] += weights[one] * weights[other] * k[0]
    return sums
