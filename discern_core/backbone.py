"""A dependency tree as a school teacher marks it: 主谓宾定状补 and each clause's 主干."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby

from discern_core.corpora.ud_words import CONJUNCTIONS, lexicon
from discern_core.schema import Tree
from discern_core.text.plain import Plain

SUBJECT, PREDICATE, OBJECT, ATTRIBUTE, ADVERBIAL, COMPLEMENT = "主语", "谓语", "宾语", "定语", "状语", "补语"
# The object of 他说：……, which is marked as the clauses that follow.
FOLLOWING = "……"

_PAUSES = lexicon("， ； ： 。 ！ ？")
_CONNECTIVES = lexicon("、 并 而 和 与 或 及 以及 或者")
_ASPECTS = lexicon("了 着 著 过")
_PARTICLES = lexicon("吗 呢 吧 啊 呀 啦 嘛 哇 哪 哦 罢了 而已")
_MODALS = lexicon("能 能够 会 可 可以 可能 应 应该 应当 该 要 必须 敢 肯 愿 愿意")
_NEGATIONS = lexicon(
    "不 没 没有 未 别 莫 勿 甭 无法 未必 未能 未曾 不曾 不再 不必 不用 不要 不能 不会 不可 不得 不该 "
    "不肯 不愿 不宜 不许 不准 不够 不太 从不 从未 从没 并不 并未 并非 绝不 决不 毫不 永不 尚未 无不 不得不 "
    "不应 不敢 切勿 切忌 难以 能否 是否"
)
_VERBAL = ("v", "a", "i", "z")


@dataclass(frozen=True)
class Backbone:
    """One clause's head words as typed; a part that the clause lacks is empty."""

    subject: str
    predicate: str
    object: str


def marks(tree: Tree) -> list[tuple[str, int, int]]:
    """The runs to draw, in order: a role, and its first and last words' 0-based indexes."""
    reading = _Reading(tree)
    found = []
    for owner, run in groupby(range(len(tree.words)), reading.owners.get):
        words = [word for word in run if reading.words[word] not in (*_PAUSES, "、")]
        if owner and any(tree.tags[word] != "wp" for word in words):
            found.append((owner[0], words[0], words[-1]))
    return found


def roles(tree: Tree) -> tuple[str, ...]:
    """Each word's role, or "". Punctuation has none, even inside a run."""
    found = {word: role for role, first, last in marks(tree) for word in range(first, last + 1)}
    return tuple("" if tag == "wp" else found.get(word, "") for word, tag in enumerate(tree.tags))


def backbones(tree: Tree) -> list[Backbone]:
    """The 主干 of each clause in order. Each verb of a 连动 or 兼语 clause has its own."""
    return [backbone for _, backbone in sorted(_Reading(tree).backbones.items())]


class _Reading:
    """One pass over a tree. Neighbours with the same owner, a role and a head word, make one run."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.words = [Plain.of(word).text for word in tree.words]
        self.owners: dict[int, tuple[str, int]] = {}
        self.backbones: dict[int, Backbone] = {}
        # Predicates still to read, each with the subject that it shares with the verb before.
        self.waiting = [(word, "") for word, head in enumerate(tree.heads) if not head]
        while self.waiting:
            self._clause(*self.waiting.pop())

    def _clause(self, head: int, subject: str) -> None:
        tree = self.tree
        if tree.tags[head] == "p" and not self._having(head, "SBV", "FOB", "COO"):
            self._phrase(head, ADVERBIAL)
            return
        if not self._is_predicate(head):
            if noun := self._nominal(head, SUBJECT):
                self.backbones[head] = Backbone(noun, "", "")
            return
        predicate: list[int] = []
        parts: list[tuple[int, int]] = []
        verbs = [head]
        for verb in verbs:
            main = self._governed(verb)
            self.owners[verb] = (PREDICATE if main is None else ADVERBIAL, verb)
            if main is None or self.words[verb] in _NEGATIONS or self._negations(verb):
                predicate += [verb, *self._kept_with(verb)]
            for child in tree.children[verb]:
                if child == main or self._shares_object(verb, child):
                    verbs.append(child)
                    predicate += self._connectives(child)
                else:
                    parts.append((child, verb))
        subject, objects = self._arguments(sorted(parts), subject)
        self.backbones[head] = Backbone(subject, self._text(predicate).replace("而是", "是"), objects)

    def _arguments(self, parts: list[tuple[int, int]], subject: str) -> tuple[str, str]:
        """Mark what depends on a clause's verbs, and return its subject and its objects."""
        tree, objects, pivot, own_subject = self.tree, "", "", False
        has_agent = any(tree.relations[word] == "SBV" for word, _ in parts)
        for word, verb in parts:
            relation = tree.relations[word]
            if relation == "SBV" or (relation == "FOB" and not has_agent):
                # The parser may hang each of 小明和我 on the verb; otherwise the nearest subject acts.
                first = min(tree.subtree(word))
                links = [at for at in (first - 1, first) if at > 0 and self.words[at] in _CONNECTIVES]
                earlier = subject + self._text(links) if links and own_subject else ""
                subject, own_subject = earlier + self._nominal(word, SUBJECT), True
            elif relation == "COO":
                self.waiting.append((word, "" if self._paused(verb, word) else subject))
            elif relation == "VOB" and pivot and tree.tags[word] in _VERBAL:
                self.waiting.append((word, pivot))
            elif relation in ("VOB", "ADV") and self._is_set_off(word, verb):
                self.waiting.append((word, ""))
                objects = objects or FOLLOWING * (relation == "VOB")
            elif relation in ("VOB", "IOB", "FOB", "POB", "DBL"):
                noun = self._nominal(word, OBJECT)
                objects, pivot = objects + noun, noun if relation == "DBL" else ""
            elif relation == "CMP":
                objects += self._complement(word, verb)
            elif relation == "RAD":
                self._particle(word, verb)
            elif relation in ("ADV", "ATT") and not self._is_conjunction(word):
                modifies_noun = relation == "ATT" and tree.tags[verb] not in _VERBAL
                self._phrase(word, ATTRIBUTE if modifies_noun else ADVERBIAL)
        return subject, objects

    def _nominal(self, head: int, role: str) -> str:
        """Mark a subject or an object, and return its head words. A verb phrase or a clause stays whole."""
        tree, kept = self.tree, []
        heads = [head]
        for word in heads:
            if self._is_verb_phrase(word):
                kept += self._phrase(word, role)
                continue
            if tree.tags[word] != "wp":
                self.owners[word] = (role, head)
                kept.append(word)
            for child in tree.children[word]:
                relation = tree.relations[child]
                if relation == "COO" and self._having(child, "SBV") and self._paused(word, child):
                    self.waiting.append((child, ""))
                elif relation == "COO":
                    heads.append(child)
                    kept += self._connectives(child)
                elif relation == "ATT" and self._completes(child, word):
                    heads.append(child)
                elif self.words[child] in ("《", "》") or (relation == "RAD" and self.words[child] not in _PARTICLES):
                    self.owners[child] = (role, head)
                    kept.append(child)
                elif relation not in ("WP", "LAD", "RAD") and not self._is_conjunction(child):
                    self._phrase(child, {"ADV": ADVERBIAL, "CMP": COMPLEMENT}.get(relation, ATTRIBUTE))
        return self._text(kept)

    def _phrase(self, head: int, role: str) -> list[int]:
        """Give a whole phrase one role, and return its words."""
        words = sorted(self.tree.subtree(head))
        while words and self.words[words[-1]] in (*_PAUSES, *_PARTICLES):
            words.pop()
        self.owners |= dict.fromkeys(words, (role, head))
        return words

    def _complement(self, word: int, verb: int) -> str:
        """Mark a complement. The noun after 评为 or 说不出 is the clause's object, and is returned."""
        words = self._phrase(word, COMPLEMENT)
        if words and words[0] and self.words[words[0] - 1] == "得":
            self.owners[words[0] - 1] = (COMPLEMENT, word)
        nouns = self._having(word, "VOB") if self._is_result(word, verb) else []
        for noun in nouns:
            for part in self.tree.subtree(noun):
                self.owners.pop(part, None)
        return "".join(self._nominal(noun, OBJECT) for noun in nouns)

    def _particle(self, word: int, verb: int) -> None:
        """了, 着 and 过 go with the predicate unless they close the sentence, as in 吃饭了."""
        if self.words[word] not in _ASPECTS or not (before := self.owners.get(word - 1)):
            return
        if self.words[word - 1] == "极" or word == verb + 1:
            self.owners[word] = before
        elif before[0] == COMPLEMENT and self._is_result(word - 1, verb):
            self.owners[word] = (PREDICATE, verb)

    def _kept_with(self, verb: int) -> list[int]:
        """What a verb means something else without: negation, 被 and a result such as 听不懂."""
        negations = self._negations(verb)
        kept = list(negations)
        for word in self._having(verb, "ADV"):
            if self.words[word] == "被" or (self.words[word] in _MODALS and negations):
                kept.append(word)
        for word in self._having(verb, "CMP"):
            if self._is_result(word, verb):
                kept += range(verb + 1, word + 1)
        return kept

    def _negations(self, verb: int) -> list[int]:
        adverbs = self._having(verb, "ADV")
        adverbs += [word for modal in adverbs if self.words[modal] in _MODALS for word in self._having(modal, "ADV")]
        return [word for word in adverbs if self.words[word] in _NEGATIONS]

    def _governed(self, word: int) -> int | None:
        """The real predicate, where the tree's is an adverbial: 笑着说, or a misread 没有看."""
        if self.words[word + 1 : word + 2] in (["着"], ["著"]):
            verbs = [verb for verb in self._having(word, "COO") if not self._having(verb, "SBV")]
            return next((verb for verb in verbs if min(self.tree.subtree(verb)) == word + 2), None)
        if self.words[word] not in _NEGATIONS | _MODALS or self._having(word, "DBL"):
            return None
        verbs = [verb for verb in self._having(word, "VOB") if self.tree.tags[verb] == "v"]
        return next((verb for verb in verbs if not self._having(verb, "SBV", "ATT")), None)

    def _shares_object(self, verb: int, other: int) -> bool:
        """Whether two verbs are one predicate, as in 讨论并通过 and 摸了摸."""
        return (
            self.tree.relations[other] == "COO"
            and (bool(self._connectives(other)) or self.words[verb] == self.words[other])
            and all(noun > other for noun in self._having(verb, "VOB", "DBL"))
            and not (self._having(other, "SBV") or self._paused(verb, other))
        )

    def _connectives(self, word: int) -> list[int]:
        links = [link for link in self._having(word, "LAD", "WP", "ADV") if self.words[link] in _CONNECTIVES]
        return [link for link in links if link < word and not self.tree.children[link]]

    def _completes(self, word: int, head: int) -> bool:
        """Whether an attribute is part of the head: 门外, 第一名, 城市之一, 王老师, 班长小王."""
        tags = self.tree.tags
        is_name = tags[head] == "nh" or (tags[word] == "nh" and len(self.words[word]) == 1)
        is_bound = tags[head] in ("nd", "q") or self.words[head] == "之一"
        return word + 1 == head and (is_bound or (is_name and tags[word] in ("n", "nh")))

    def _is_predicate(self, word: int) -> bool:
        if self.tree.tags[word] == "wp":
            return False
        is_noun = self.tree.tags[word][0] in "nrmqj" or self._having(word, "ATT")
        return not is_noun or bool(self._having(word, "SBV", "FOB", "VOB", "ADV"))

    def _is_verb_phrase(self, word: int) -> bool:
        if self._having(word, "ATT"):
            return False
        return bool(self._having(word, "SBV", "FOB", "VOB", "POB", "DBL")) or (
            self.tree.tags[word] in _VERBAL and bool(self._having(word, "ADV", "CMP"))
        )

    def _is_set_off(self, word: int, verb: int) -> bool:
        """Whether a dependent is a clause with a comma or a colon of its own."""
        if self.tree.tags[word] not in _VERBAL or not self._is_verb_phrase(word):
            return False
        if word < verb:
            return bool(self._having(word, "SBV")) and self._paused(word, verb)
        return self._paused(verb, min(self.tree.subtree(word)) + 1)

    def _is_result(self, word: int, verb: int) -> bool:
        is_adjacent = word > verb and self.words[verb + 1 : word] in ([], ["不"])
        return is_adjacent and self.tree.tags[word] in ("v", "a")

    def _is_conjunction(self, word: int) -> bool:
        is_bare = all(self.tree.tags[child] == "wp" for child in self.tree.children[word])
        return is_bare and (self.tree.tags[word] in ("c", "e") or self.words[word] in CONJUNCTIONS)

    def _having(self, word: int, *relations: str) -> list[int]:
        return [child for child in self.tree.children[word] if self.tree.relations[child] in relations]

    def _paused(self, first: int, last: int) -> bool:
        return not _PAUSES.isdisjoint(self.words[first:last])

    def _text(self, words: Iterable[int]) -> str:
        return "".join(self.tree.words[word] for word in sorted(set(words)))
