"""Where an arc diagram's words and arcs go: words in a line, the shortest arcs lowest."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from unicodedata import east_asian_width

from discern_core.files import legal
from discern_core.schema import Span, Tree
from discern_core.taxonomy import RELATIONS

# The page draws no larger tree.
MAX_WORDS = 400
_CHARACTER, _GAP, _NARROWEST, _STOREY, _MARGIN = 20, 22, 68, 28, 14
_TAGS = {
    tag: name
    for name, tags in {
        "名词": "n nh ni nl ns nz j ws",
        "方位词": "nd",
        "时间词": "nt",
        "动词": "v",
        "形容词": "a b z",
        "副词": "d",
        "代词": "r",
        "数词": "m",
        "量词": "q",
        "介词": "p",
        "连词": "c",
        "助词": "u",
        "叹词": "e",
        "拟声词": "o",
        "成语": "i",
        "词缀": "h k",
    }.items()
    for tag in tags.split()
}
_CORE = {"HED", "SBV", "VOB", "IOB", "FOB", "DBL"}


@dataclass(frozen=True)
class Word:
    """`x` is its centre; it is `marked` if it touches one of the spans."""

    text: str
    tag: str
    x: int
    width: int
    marked: bool


@dataclass(frozen=True)
class Arc:
    """From its head at `start` up to `top` and down to its word at `end`. The root's has no `start`."""

    name: str
    start: int | None
    end: int
    top: int
    is_core: bool


@dataclass(frozen=True)
class Diagram:
    """Arcs stand on `floor`, and the words hang under it."""

    words: list[Word]
    arcs: list[Arc]
    width: int
    floor: int


def words(tree: Tree, spans: Sequence[Span]) -> list[Word]:
    """The words from left to right."""
    widths = [sum(_CHARACTER if east_asian_width(c) in "WFA" else 12 for c in word) for word in tree.words]
    slots = [
        width + 8 if tag == "wp" else max(width + _GAP, _NARROWEST)
        for width, tag in zip(widths, tree.tags, strict=True)
    ]
    return [
        Word(legal(word), _TAGS.get(tag, ""), _MARGIN + right - slot // 2, width, _touches(span, spans))
        for word, tag, span, width, slot, right in zip(
            tree.words, tree.tags, tree.spans, widths, slots, accumulate(slots), strict=True
        )
    ]


def diagram(tree: Tree, spans: Sequence[Span] = ()) -> Diagram:
    """The layout of a tree. Punctuation is given no arc."""
    placed = words(tree, spans)
    links = [(head - 1, word) for word, head in enumerate(tree.heads) if head and tree.relations[word] != "WP"]
    # The highest arc so far over the gap that follows each word.
    heights = [0] * len(placed)
    storeys = {}
    for link in sorted(links, key=lambda link: abs(link[0] - link[1])):
        left, right = sorted(link)
        storeys[link] = max(heights[left:right]) + 1
        heights[left:right] = [storeys[link]] * (right - left)
    floor = _MARGIN + (max(heights) + 1) * _STOREY
    arcs = [Arc(RELATIONS["HED"], None, placed[tree.heads.index(0)].x, _MARGIN, True)]
    for (head, word), storey in storeys.items():
        relation, start = tree.relations[word], placed[head].x + (9 if word > head else -9)
        top = floor - storey * _STOREY
        arcs.append(Arc(RELATIONS.get(relation, relation), start, placed[word].x, top, relation in _CORE))
    return Diagram(placed, arcs, placed[-1].x + max(placed[-1].width, _NARROWEST) // 2 + _MARGIN, floor)


def _touches(span: Span, spans: Sequence[Span]) -> bool:
    return any(start < span[1] and span[0] < end for start, end in spans)
