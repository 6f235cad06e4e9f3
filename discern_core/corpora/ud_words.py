"""GSD's tokens as LTP's words: plain characters, affixes joined, adverbs split off, LTP's tags."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from discern_core.text.plain import Plain


def lexicon(words: str) -> frozenset[str]:
    """A set of words written with spaces between."""
    return frozenset(words.split())


LOCALISERS = lexicon(
    "中 上 下 内 外 里 前 后 时 间 旁 边 末 初 底 起 来 之间 之后 之前 之中 之上 之下 之内 之外 之时 "
    "之际 之初 以上 以下 以内 以外 以前 以后 以来 以东 以西 以南 以北 左右 期间 当中 前后 附近 在内 "
    "为止"
)
CONJUNCTIONS = lexicon(
    "而 并 但 且 但是 然而 不过 并且 而且 于是 所以 因此 因而 从而 可是 虽然 虽 尽管 如果 若 即使 即便 "
    "无论 不论 不管 只要 只有 既然 不但 不仅 因为 否则 然后 此外 另外 以便 以免 除非 假如 一旦 或 或者 "
    "故 那么 甚至 以致"
)
_COVERBS = lexicon("在 用 由 以 随 对 从 向 与 给 经 按 依 因 为 于 自 沿 往 替 据 通过 透过 根据 按照 经过 随着 作为")
_TIMES = lexicon("现在 目前 当时 今天 今日 现今 如今 后来 过去 未来 早期 初期 晚期 后期 古代 现代 最近 当年 同年 晚上")
_SURNAMES = frozenset(
    "王李张刘陈杨黄赵吴周徐孙马朱胡郭何高林罗郑梁谢宋唐许韩冯邓曹彭曾萧田董袁潘于蒋蔡余杜叶程苏魏吕丁任沈姚卢姜崔"
    "钟谭陆汪范金石廖贾夏韦傅方白邹孟熊秦邱江尹薛阎段雷侯龙史陶黎贺顾毛郝龚邵万钱严戴莫孔汤温康施洪翁庄柯桓"
)
_PLACE = re.compile(r"[国省市县区州镇村乡郡洲岛山河江湖海港湾城京路街]$|^日本$")
_FUSED = re.compile(r"(并不|[不也就都则亦而还只更才又仍乃便均即未很较最更太极])(是|为|会|能|能够|可|可以|要|想|应|需)")
_GRADED = re.compile(r"([很较最更太极越])(.)")
_NEGATED = re.compile(r"(不)([爱知受需愿敢想用到会能可要属含吃懂像让准在])")
_AMOUNTS = lexicon("一些 许多 不少 很多 大量 多数 众多")
_TAGS = {
    "JJ": "a", "IN": "p", "BB": "p", "RB": "d", "CC": "c", "MD": "v", "VV": "v", "VC": "v", "SFV": "v",
    "DT": "r", "PRD": "r", "PRP": "r", "WP": "r", "CD": "m", "NNB": "q", "PFA": "a", "FW": "ws", "ADD": "ws",
    "AS": "u", "DEC": "u", "DEV": "u", "UH": "u",
}  # fmt: skip


@dataclass(eq=False)
class Word:
    """A node being converted. `relation` is UD's, in lower case, until LTP's replaces it."""

    place: float
    text: str
    tag: str
    relation: str
    head: "Word | None" = field(default=None, repr=False)
    children: list["Word"] = field(default_factory=list, repr=False)

    def attach(self, head: "Word | None", relation: str | None = None) -> None:
        """Move under `head`, keeping its children in word order."""
        if self.head:
            self.head.children.remove(self)
        self.head, self.relation = head, relation or self.relation
        if head:
            head.children = sorted([*head.children, self], key=lambda word: word.place)

    def promote(self, child: "Word", relation: str) -> None:
        """Put `child` in this word's place, and this word under it."""
        child.attach(self.head, self.relation)
        self.attach(child, relation)

    def before(self, *relations: str) -> list["Word"]:
        """The children to the left that have one of `relations`, or all of them."""
        return [word for word in self.having(*relations) if word.place < self.place]

    def after(self, *relations: str) -> list["Word"]:
        """The children to the right that have one of `relations`, or all of them."""
        return [word for word in self.having(*relations) if word.place > self.place]

    def having(self, *relations: str) -> list["Word"]:
        """The children that have one of `relations`, or all of them."""
        return [word for word in self.children if not relations or word.relation in relations]

    def lineage(self) -> list["Word"]:
        """This word and its ancestors, up to the root."""
        return [self, *(self.head.lineage() if self.head else ())]


def words(tokens: Iterable[Mapping[str, Any]]) -> list[Word]:
    """A sentence's words in order, still with UD's arcs."""
    tokens = list(tokens)
    forms = [re.sub("''|``", '"', token["form"]) for token in tokens]
    owners = [index for index, form in enumerate(forms) for _ in form]
    plain = Plain.of("".join(forms))
    found = [
        Word(index, "", "wp" if token["deprel"] == "punct" else token["xpos"], token["deprel"])
        for index, token in enumerate(tokens)
    ]
    for character, origin in zip(plain.text, plain.origins, strict=True):
        found[owners[origin]].text += character
    for word, token in zip(found, tokens, strict=True):
        word.attach(found[token["head"] - 1] if token["head"] else None)
    found = [part for word in _joined(found) for part in _split(word)]
    for word in found:
        word.tag = _tag(word)
    return found


def _joined(found: list[Word]) -> list[Word]:
    joined: list[Word] = []
    for word in found:
        while joined and (tag := _joint_tag(joined[-1], word)):
            left = joined.pop()
            kept, lost = (left, word) if len(left.lineage()) < len(word.lineage()) else (word, left)
            kept.text, kept.tag = left.text + word.text, tag
            for child in lost.having():
                child.attach(kept)
            lost.attach(None)
            word = kept
        joined.append(word)
    return joined


def _joint_tag(left: Word, right: Word) -> str | None:
    """The tag of two neighbours that LTP writes as one word."""
    text = left.text + right.text
    if not left.text or not right.text:
        return left.tag if left.text else right.tag
    if text in ("因此", "之一", "除了", "随着", "为了", "得以") and len(left.text) == 1:
        return {"因此": "c", "之一": "r", "得以": "VV"}.get(text, "IN")
    if left.text.endswith("·") and left.tag == "nh" and right.tag in ("NNP", "FW"):
        return "nh"
    if right.text == "·" and left.tag in ("NNP", "nh"):
        return "nh"
    if left.tag == right.tag == "FW":
        return "FW"
    if left.head is right:
        if left.relation == "case:suff" or right.text in ("们", "主义"):
            return "NNP" if left.tag == "NNP" and _PLACE.search(text) else right.tag
        if left.relation == "case:pref":
            return right.tag
        if left.text in _SURNAMES and left.tag == right.tag == "NNP" and len(right.text) < 3:
            return None if _PLACE.search(text) and len(right.text) > 1 else "nh"
        if left.tag == "CD" and re.fullmatch(r"(\d{3,4}|[一二三四五六七八九〇零]{4})年|.{1,2}[月日]", text):
            return "nt"
    fused = right.head is left and right.relation == "mark" and right.text in "于为成自出起"
    return "VV" if fused and left.tag == "VV" and len(text) == 2 else None


def _split(word: Word) -> list[Word]:
    """也是, 不能 and 很大 are one token in GSD and two words in LTP."""
    pattern = {"VC": _FUSED, "MD": _FUSED, "JJ": _GRADED, "VV": _NEGATED}.get(word.tag)
    if not pattern or word.text in ("而是", *_AMOUNTS) or not (parts := pattern.fullmatch(word.text)):
        return [word]
    adverb = Word(word.place - 0.5, parts[1], "RB", "advmod")
    adverb.attach(word.head if word.relation == "aux" else word)
    word.text = parts[2]
    return [adverb, word]


def _tag(word: Word) -> str:
    follows_head = word.head is not None and word.head.place < word.place
    is_function_word = word.relation in ("acl", "mark") and word.tag != "VV" and not word.having("nummod")
    if word.text in LOCALISERS and follows_head and is_function_word:
        return "nd"
    if word.text in CONJUNCTIONS and word.tag in ("RB", "IN", "NN"):
        return "p" if word.tag == "IN" and word.children else "c"
    if word.text in ("等", "等等", "所") and is_function_word:
        return "u"
    if word.text in _COVERBS and word.relation in ("acl", "advcl") and not follows_head and word.after("dobj"):
        return "v" if word.before("nsubj") else "p"
    if word.text in _AMOUNTS:
        return "m"
    if word.tag == "NN" and (word.text in _TIMES or word.relation == "nmod:tmod"):
        return "c" if word.text == "同时" else "nt"
    if word.tag == "NNP":
        # GSD does not tell people from places; a name that acts is most often a person's.
        acts = word.relation in ("nsubj", "nsubjpass") or word.before("appos")
        return "nh" if acts and not _PLACE.search(word.text) else "ns"
    return word.tag if word.tag.islower() else _TAGS.get(word.tag, "n")
