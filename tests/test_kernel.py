import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from discern_core.kernel import Forest, Trees


@st.composite
def trees(draw):
    """Labels, heads and weights of any rooted tree, projective or not."""
    size = draw(st.integers(1, 12))
    order = draw(st.permutations(range(size)))
    heads = [0] * size
    for rank in range(1, size):
        heads[order[rank]] = order[draw(st.integers(0, rank - 1))] + 1
    labels = draw(st.lists(st.integers(0, 3), min_size=size, max_size=size))
    return labels, heads, draw(st.lists(st.sampled_from([0, 0.5, 1]), min_size=size, max_size=size))


def forest(some, decay):
    columns = [np.concatenate(column) for column in zip(*some, strict=True)]
    offsets = np.cumsum([0, *(len(labels) for labels, _, _ in some)])
    return Forest(Trees(columns[0], columns[1], offsets, columns[2]), decay)


def by_the_paper(one, other, decay):
    def children(tree, node):
        return [child for child, head in enumerate(tree[1]) if head == node + 1]

    def k(a, b):
        if one[0][a] != other[0][b]:
            return 0
        pairs = zip(children(one, a), children(other, b), strict=False)
        return decay * np.prod([1 + k(*pair) for pair in pairs])

    return sum(wa * wb * k(a, b) for a, wa in enumerate(one[2]) for b, wb in enumerate(other[2]))


@settings(derandomize=True, deadline=None, max_examples=150)
@given(trees(), st.lists(trees(), min_size=1, max_size=5), st.sampled_from([0.1, 0.5, 0.9]))
def test_equals_the_plain_recursion(query, bank, decay):
    compiled = forest(bank, decay)
    expected = [by_the_paper(query, tree, decay) for tree in bank]
    assert compiled.scores(forest([query], decay)) == pytest.approx(expected, rel=1e-12)
    assert compiled.norms**2 == pytest.approx([by_the_paper(tree, tree, decay) for tree in bank], rel=1e-12)


def test_a_worked_example():
    # HED(SBV, VOB) with itself: two leaves give λ each and the root λ(1 + λ)².
    tree = forest([([1, 0, 2], [2, 0, 2], [1, 1, 1])], 0.5)
    assert tree.scores(tree).tolist() == [0.5 + 0.5 + 0.5 * 1.5**2]


@pytest.mark.parametrize("heads", [[0] + [1] * 499, list(range(500))], ids=["flat", "chain"])
def test_five_hundred_words_do_not_overflow(heads):
    tree = forest([([7] * 500, heads, [1] * 500)], 0.99)
    assert np.isfinite(tree.scores(tree)).all()
    assert tree.similarities(tree) == pytest.approx([1])
