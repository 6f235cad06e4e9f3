"""Trees as text: one a line, each word as `index/word/tag/head/relation`."""

from collections.abc import Iterable
from itertools import accumulate, pairwise
from pathlib import Path

from discern_core.errors import DiscernError
from discern_core.schema import Tree
from discern_core.storage import atomic


def build(words: Iterable[str], tags: Iterable[str], heads: Iterable[int], relations: Iterable[str]) -> Tree:
    """The tree of the text that `words` spell."""
    words = tuple(words)
    spans = tuple(pairwise(accumulate(map(len, words), initial=0)))
    return Tree(words, tuple(tags), tuple(heads), tuple(relations), spans)


def from_line(line: str) -> Tree:
    """The tree that `to_line` wrote. Raises ValueError unless the line is one whole tree."""
    rows = [token.split("/", 1)[-1].rsplit("/", 3) for token in line.split()]
    words, tags, heads, relations = zip(*rows, strict=True)
    tree = build(words, tags, map(int, heads), relations)
    in_range = all(0 <= head <= len(words) for head in tree.heads)
    if not in_range or len(tree.subtree(tree.heads.index(0))) != len(words):
        raise ValueError("not a tree")
    return tree


def to_line(tree: Tree) -> str:
    """A tree of plain text as one line."""
    rows = zip(tree.words, tree.tags, tree.heads, tree.relations, strict=True)
    return " ".join("/".join(map(str, (index, *row))) for index, row in enumerate(rows, 1))


def read(path: Path) -> list[Tree]:
    """The trees in a file."""
    trees = []
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        try:
            trees += [from_line(line)] if line.strip() else []
        except ValueError as error:
            raise DiscernError(f"{path} 第 {number} 行不是一棵完整的句法树，请改正或删去这一行。") from error
    return trees


def write(path: Path, trees: Iterable[Tree]) -> None:
    """Save trees for `read`."""
    with atomic(path) as scratch:
        scratch.write_text("".join(f"{to_line(tree)}\n" for tree in trees), encoding="utf-8")
