"""How well a parser reads raw text: words and arcs on a treebank, 主干 on school sentences."""

from collections.abc import Callable, Sequence

from discern_core.schema import Span, Tree

Parse = Callable[[Sequence[str]], list[Tree]]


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
