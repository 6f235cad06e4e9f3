"""Making faulty sentences from sound ones: by taught patterns, and by replaying people's corrections."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from discern_core.schema import Span, Tree
from discern_core.text import edits
from discern_core.text.edits import Edit
from discern_core.training.lessons import Lesson

Fault = tuple[str, list[Edit]]

_COMMON = 6
_CLAUSE = "[^，。；：！？“”]"
_AMOUNT = r"[\d.]+[万亿]?[%元人年米名岁个吨]"
_PREVENT = "(?:防止|避免|杜绝|以防|严禁|禁止)"
# A pattern's code, what a sound sentence holds, and the ways to spoil it.
_REWRITES = [
    (code, re.compile(sound), spoilt)
    for code, sound, *spoilt in [
        ("A6", f"(不仅|不但)({_CLAUSE}{{3,}})，(而且|还|更|甚至)({_CLAUSE}{{3,}})", r"\1\4，\3\2"),
        ("A7", f"(没有|不|没|不要)(把{_CLAUSE}{{2,8}}?)(?=[放当看做作写说送交带])", r"\2\1"),
        ("B5", f"(能否|是否|能不能)(?={_CLAUSE}*，?{_CLAUSE}*(能否|是否|成败|好坏|高低|与否))", ""),
        ("B5", "(关键在于|取决于|关键是)(?!.*(否|不))", r"\1能否", r"\1是否"),
        ("B5", f"^(?!.*否)(?={_CLAUSE}{{4,}}，?是.*的(关键|前提|基础|保证|条件))", "能否"),
        ("B6", f"(只有{_CLAUSE}+，{_CLAUSE}*?)才", r"\1就"),
        ("B6", f"(只要{_CLAUSE}+，{_CLAUSE}*?)就", r"\1才"),
        ("B6", f"((?:无论|不管|不论){_CLAUSE}+)还是", r"\1和"),
        ("B6", f"(不是{_CLAUSE}+，)而是", r"\1就是", r"\1而且是"),
        ("B6", "^尽管", "不管", "无论"),
        ("C1", f"^(?!通过|经过|由于|随着|在|因)({_CLAUSE}{{4,}}，)(?=使|让|导致)", r"通过\1", r"由于\1", r"随着\1"),
        ("C1", f"^((?:通过|经过|由于|随着){_CLAUSE}+，|在{_CLAUSE}+下，)(?=我|他|她|人们|学生|同学|大家)", r"\1使"),
        ("D3", f"((?:大约|将近|超过|至少|约){_CLAUSE}{{0,3}}{_AMOUNT})(?=[，。])", r"\1左右", r"\1以上"),
        ("D3", f"(?<=[为有达是了])(?={_AMOUNT}(左右|以上))", "大约", "近", "至少"),
        ("D3", r"((?:超过|近|约)\d+0)(?=[万亿元人年米名个])", r"\1多", r"\1余"),
        ("E1", f"(原因{_CLAUSE}{{0,2}}是{_CLAUSE}{{4,}}[^的，。])(?=。)", r"\1造成的", r"\1所致", r"\1引起的"),
        ("E1", f"(是由于?{_CLAUSE}{{3,}})(造成的|引起的)", r"的原因\1\2"),
        ("E1", f"((?:目的是|旨在){_CLAUSE}{{4,}})(?=[，。])", r"\1为目的"),
        ("E2", f"(?<![可所])以({_CLAUSE}{{2,14}}为(?:中心|主题|原则|宗旨|核心))", r"围绕\1", r"本着\1"),
        ("E2", f"(?<![根依数证])(根?据{_CLAUSE}{{0,10}}(?:调查|统计|数据|报告))，", r"\1显示，", r"\1表明，"),
        ("E2", f"(?<!据)({_CLAUSE}{{0,10}}(?:调查|统计|数据|报告|研究)(?:显示|表明))，", r"根据\1，"),
        ("E2", f"(由{_CLAUSE}{{3,}}(?:组成|构成))", r"包括\1"),
        ("E2", f"((?:包括|分为){_CLAUSE}{{4,}})(?=。)", r"\1组成", r"\1构成"),
        ("E3", f"(深受{_CLAUSE}{{2,10}})的(?=欢迎|喜爱|好评)", r"\1所"),
        ("G2", f"({_PREVENT}{_CLAUSE}{{0,10}}?)(再次)?(?=发生|出现|受到|进入)", r"\1不再", r"\1不"),
        ("G2", "(切忌|忌)(?=[^讳惮，。])", r"\1不要", r"\1不可"),
        ("G6", r"((?:减少|降低|下降|缩小|缩短)了)(?:[\d.]+%|一半)", r"\1一倍", r"\g<1>3倍"),
    ]
]  # fmt: skip
# The second halves of paired connectives, each wrong after another's first half.
_PAIRED = {
    "不仅|不但": "而且", "虽然|尽管": "但是|但|却", "因为": "所以", "即使|哪怕|宁可": "也", "如果|只要|既然": "就|那么",
    "只有": "才", "无论|不管|不论": "都", "与其": "不如",
}  # fmt: skip
_NEEDED_PREPOSITIONS = {"对", "以", "与", "为", "由", "向", "把", "被", "给", "同"}


class Corrupter:
    """Knows which words people really confuse, drop, add and misorder."""

    def __init__(self, lessons: Sequence[Lesson], trees: Mapping[str, Tree]) -> None:
        self._slips: dict[tuple[str, ...], list[tuple[str, str]]] = defaultdict(list)
        self._dropped_nouns: set[str] = set()
        self._orders: set[tuple[str, str]] = set()
        self._attested = {pair[1:] for tree in trees.values() for pair in _collocations(tree)}
        self._lookalikes: dict[tuple[str, str], list[str]] = defaultdict(list)
        for (code, word), count in Counter((code, word) for code, word, _ in self._attested).items():
            for character in word if count >= _COMMON else ():
                self._lookalikes[code, character].append(word)
        for lesson in lessons:
            right = lesson.corrections[0] if lesson.corrections else ""
            if right in trees and len(found := edits.between(right, lesson.text)) == 1:
                self._learn(right, trees[right], found[0], lesson.code)

    def _learn(self, right: str, tree: Tree, spoil: Edit, code: str) -> None:
        touched = [i for i, (a, b) in enumerate(tree.spans) if a < spoil.end and spoil.start < b]
        if spoil.kind == "reorder":
            self._orders.add((tree.words[touched[0]], tree.words[touched[-1]]))
        elif spoil.kind == "delete" and code == "C4":
            self._dropped_nouns.add(tree.words[touched[-1]])
        elif spoil.kind == "replace" and len(touched) == 1:
            start, end = tree.spans[touched[0]]
            slip = right[start : spoil.start] + spoil.text + right[spoil.end : end]
            for partner in _partners(tree, touched[0]):
                self._slips[tree.words[touched[0]], partner].append((code, slip))
        elif spoil.kind == "insert" and code[:1] == "D":
            for word, (start, end) in zip(tree.words, tree.spans, strict=True):
                if len(word) > 1 and spoil.start in (start, end) and set(word) & set(spoil.text):
                    slip = spoil.text + word if spoil.start == start else word + spoil.text
                    self._slips[word,].append((code, slip))

    def spoil(self, tree: Tree, rng: random.Random) -> list[Lesson]:
        """One faulty version of a sound sentence for each pattern that applies to it."""
        text = "".join(tree.words)
        faults = [*_rewritten(text, rng), *_unpaired(text, rng), *_restructured(tree)]
        faults += [*self._replayed(tree, rng), *self._mismatched(tree, rng)]
        rng.shuffle(faults)
        spoilt = ((code, edits.apply(text, fault)) for code, fault in dict(faults).items())
        return [Lesson(wrong, True, "made", (text,), code) for code, wrong in spoilt if wrong != text]

    def _mismatched(self, tree: Tree, rng: random.Random) -> Iterator[Fault]:
        """A word gives way to one that shares a character with it and is never seen with its partner."""
        for index, code, word, partner in _collocations(tree):
            others = sorted(self._lookalikes[code, rng.choice(word)])
            if others and (code, other := rng.choice(others), partner) not in self._attested:
                yield code, [Edit(*tree.spans[index], other)]

    def _replayed(self, tree: Tree, rng: random.Random) -> Iterator[Fault]:
        for index, word in enumerate(tree.words):
            for key in [(word,), *((word, partner) for partner in _partners(tree, index))]:
                if key in self._slips:
                    code, slip = rng.choice(self._slips[key])
                    yield code, [Edit(*tree.spans[index], slip)]
            head = tree.heads[index] - 1
            if tree.relations[index] == "COO" and head < index and (tree.words[head], word) in self._orders:
                yield "A5", [_swapped(tree.spans[head], tree.spans[index])]
            is_object = tree.relations[index] in ("VOB", "POB") and tree.words[head] != "是"
            if is_object and word in self._dropped_nouns and index - head > 3:
                first = index - (tree.words[index - 1] == "的")
                if tree.tags[first - 1] in ("v", "n", "a"):
                    yield "C4", [Edit(tree.spans[first][0], tree.spans[index][1])]


def _rewritten(text: str, rng: random.Random) -> Iterator[Fault]:
    for code, sound, spoilt in _REWRITES:
        if found := sound.search(text):
            yield code, [Edit(*found.span(), found.expand(rng.choice(spoilt)))]


def _unpaired(text: str, rng: random.Random) -> Iterator[Fault]:
    for first, second in _PAIRED.items():
        if found := re.search(f"({first}){_CLAUSE}+，{_CLAUSE}{{0,4}}?({second})", text):
            others = [other for other in ("而且", "但是", "所以", "才", "却") if other[0] not in second + found[0]]
            yield "B6", [Edit(*found.span(2), rng.choice(others or ["而是"]))]
            if found[1] in ("无论", "不管", "不论", "只有", "与其", "即使"):
                yield "C6", [Edit(*found.span(1))]


def _restructured(tree: Tree) -> Iterator[Fault]:
    subjects = [index for index, relation in enumerate(tree.relations) if relation == "SBV"]
    for index, word in enumerate(tree.words):
        span, relation = tree.spans[index], tree.relations[index]
        if word in _NEEDED_PREPOSITIONS and relation == "ADV" and len(tree.subtree(index)) > 3:
            yield "C5", [Edit(*span)]
        if word in ("是", "具有", "成为", "进行") and relation in ("HED", "COO") and index > 2:
            yield "C3", [Edit(*span)]
        if word in ("不仅", "不但") and len({tree.words[subject] for subject in subjects}) > 1:
            subject = _extent(tree, subjects[0])
            yield from [("A4", [_swapped(span, subject)])] if subject[0] == span[1] else ()
        if word == "的" and (tree.tags[index - 1], tree.relations[index - 1]) == ("v", "ATT") and index > 4:
            yield "E", [Edit(*span, "了")]
        modifiers = [child for child in tree.children[index] if tree.relations[child] == "ATT"]
        if len(modifiers) > 1 and tree.tags[modifiers[0]] in ("ns", "ni", "nh", "r"):
            first, second = (_extent(tree, child) for child in modifiers[:2])
            if first[1] == second[0] and tree.tags[modifiers[1]] in ("q", "a"):
                yield "A1", [_swapped(first, second)]
    for earlier, later in pairwise(subjects):
        start, end = _extent(tree, later)
        opens_clause = (start - 1, start) in tree.spans and "".join(tree.words)[start - 1] == "，"
        is_new = tree.words[earlier] != tree.words[later] and tree.tags[earlier] == "n"
        if opens_clause and is_new and end - start <= 5 and tree.tags[later] in ("r", "nh"):
            yield "E6", [Edit(start, end)]


def _collocations(tree: Tree) -> Iterator[tuple[int, str, str, str]]:
    """The place, pattern code, word and partner of each two-character verb or adjective that has one."""
    for index, relation in enumerate(tree.relations):
        head = tree.heads[index] - 1
        match relation, tree.tags[index], tree.tags[head]:
            case "VOB", "n", "v":
                place, code, partner = head, "B2", index
            case "SBV", "n", "a":
                place, code, partner = head, "B1", index
            case "ATT", "a", "n":
                place, code, partner = index, "B4", head
            case _:
                continue
        if len(tree.words[place]) == 2:
            yield place, code, tree.words[place], tree.words[partner]


def _partners(tree: Tree, index: int) -> list[str]:
    """The words that one must collocate with: its head, subject and object."""
    near = [child for child in tree.children[index] if tree.relations[child] in ("SBV", "VOB")]
    return [tree.words[other] for other in (*near, tree.heads[index] - 1) if other >= 0]


def _extent(tree: Tree, index: int) -> Span:
    words = tree.subtree(index)
    return tree.spans[min(words)][0], tree.spans[max(words)][1]


def _swapped(first: Span, second: Span) -> Edit:
    return Edit(first[0], second[1], middle=(first[1], second[0]))
