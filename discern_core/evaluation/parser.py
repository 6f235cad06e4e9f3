"""How well a parser reads raw text: words and arcs on a treebank, 主干 on school sentences."""

from collections.abc import Callable, Sequence
from dataclasses import astuple
from pathlib import Path

from discern_core.backbone import backbones
from discern_core.corpora import gsd
from discern_core.parsing import Parser
from discern_core.paths import ASSETS
from discern_core.schema import Span, Tree

Parse = Callable[[Sequence[str]], list[Tree]]
SCHOOL_BACKBONES = ASSETS / "heldout" / "school-backbones.tsv"
# Parsers cut words differently (老猫 or 猫, 冲垮 or 冲), and a 主干 keeps 被.
_SPARE_CHARACTERS = 2


def figures(parser: Parser, gsd_folder: Path | None) -> dict[str, float]:
    """Word F1, UAS and LAS on GSD's test split, and the share of school sentences whose 主干 is right."""
    return attachment(parser.parse, gsd.read(gsd_folder, "test")) | {"backbone": backbone_share(parser.parse)}


def backbone_share(parse: Parse) -> float:
    """The percentage of school sentences whose first clause has subject, predicate and object right."""
    rows = [line.split("\t") for line in SCHOOL_BACKBONES.read_text(encoding="utf-8").splitlines()]
    right = sum(
        all(map(names_head, astuple(found), heads))
        for (_, *heads), tree in zip(rows, parse([row[0] for row in rows]), strict=True)
        for found in backbones(tree)[:1]
    )
    return round(100 * right / len(rows), 2)


def names_head(found: str, head: str) -> bool:
    """Whether `found` is the head word with at most two more characters, or both are empty."""
    return head in found and len(found) - len(head) <= _SPARE_CHARACTERS * bool(head)


def attachment(parse: Parse, gold: Sequence[Tree]) -> dict[str, float]:
    """Word F1, UAS and LAS in percent, punctuation included. An arc needs both its words cut right."""
    predicted = parse(["".join(tree.words) for tree in gold])
    words = sum(len(tree.words) for tree in (*gold, *predicted))
    scores = {}
    for fields, name in enumerate(("word_f1", "uas", "las"), 1):
        pairs = zip(gold, predicted, strict=True)
        right = sum(len(_arcs(first, fields) & _arcs(second, fields)) for first, second in pairs)
        scores[name] = round(200 * right / words, 2)
    return scores


def _arcs(tree: Tree, fields: int) -> set[tuple[Span | str | None, ...]]:
    heads = [tree.spans[head - 1] if head else None for head in tree.heads]
    return {arc[:fields] for arc in zip(tree.spans, heads, tree.relations, strict=True)}
