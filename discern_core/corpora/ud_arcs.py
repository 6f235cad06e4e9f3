"""UD's arcs as LTP's: function words and first predicates become heads."""

from discern_core.corpora.trees import build
from discern_core.corpora.ud_words import Word, lexicon
from discern_core.schema import Tree

_CAUSATIVES = lexicon(
    "使 让 令 叫 请 派 命 使得 命令 要求 帮助 协助 邀请 鼓励 允许 容许 促使 迫使 派遣 禁止 阻止 劝 说服 请求 "
    "吸引 委托 号召 呼吁 指示 逼 强迫 任命 带领 率领 率 安排 聘请 引导"
)
_POSTVERBAL = lexicon("在 于 到 至 自 给 向 往 以 由")
_ATTAINING = lexicon(
    "观察 观测 看 听 感受 感觉 意识 认识 注意 考虑 了解 体会 察觉 发现 找 买 学 收集 侦测 探测 接触 影响"
)
_PAIRS = dict(zip("“‘《〈（〔【", "”’》〉）〕】", strict=True))
_SUBJECTS = ("nsubj", "nsubjpass", "csubj", "csubjpass")
_CLAUSES = ("dep", "acl", "advcl", "ccomp", "xcomp")
_LABELS = {
    "nsubj": "SBV", "csubj": "SBV", "nsubjpass": "FOB", "csubjpass": "FOB", "iobj": "IOB", "conj": "COO",
    "cc": "LAD", "case:aspect": "RAD", "case:dec": "RAD", "discourse": "RAD", "aux": "ADV", "neg": "ADV",
}  # fmt: skip


def convert(words: list[Word]) -> Tree:
    """The projective LTP tree of words that have UD's arcs."""
    marks = [word for word in words if word.tag == "wp" and word.head]
    for mark in marks:
        for child in mark.having():
            child.attach(mark.head)
        mark.attach(None)
    content = [word for word in words if word not in marks]
    pauses = [mark.place for mark in marks if mark.text in "，；：（"]
    for word in sorted(content, key=lambda word: -len(word.lineage())):
        _restructure(word, pauses)
    _attach_particles(content)
    labels = [_label(word) for word in content]  # All are read before any is written.
    for word, label in zip(content, labels, strict=True):
        word.relation = label
    _flatten_chains(content, pauses)
    _lift_crossing(content)
    _attach_marks(words, content)
    _lift_crossing(words)
    heads = [words.index(word.head) + 1 if word.head else 0 for word in words]
    return build((w.text for w in words), (w.tag for w in words), heads, (w.relation for w in words))


def _restructure(word: Word, pauses: list[float]) -> None:
    """Rebuild one phrase, whose dependents are done. Each step returns the phrase's head."""
    _passive_and_disposal(word)
    _complements(word)
    word = _chain(_agent(_copula(word)))
    _preposition(_localiser(_apposition(word, pauses)))


def _is_predicate(word: Word) -> bool:
    return word.tag in ("v", "a") or bool(word.having(*_SUBJECTS))


def _paused(first: Word, second: Word, pauses: list[float]) -> bool:
    return any(first.place < pause < second.place for pause in pauses)


def _closes_clause(word: Word) -> bool:
    return word.tag == "nd" or (word.tag == "u" and word.relation in ("acl:relcl", "discourse"))


def _passive_and_disposal(verb: Word) -> None:
    """把 and 被 govern the noun that follows them."""
    for marker in verb.before("aux:caus", "auxpass"):
        marker.relation = "ADV"
        nouns = [word for word in verb.before("dobj", *_SUBJECTS) if word.place > marker.place]
        if nouns:
            nouns[0].attach(marker, "POB")
        for indirect in verb.after("iobj") if not verb.after("dobj") else ():
            indirect.relation = "dobj"


def _complements(verb: Word) -> None:
    """留/在/巴黎 has a prepositional complement, and 使/人/高兴 a pivot."""
    for marker in verb.after("mark"):
        if marker.tag in ("nd", "u"):
            continue
        marker.relation = "CMP"
        objects = [word for word in verb.after("dobj", "iobj", "nmod", "ccomp") if word.place > marker.place]
        if not objects or objects[0].tag == "p":
            continue
        if marker.text in ("为", "成", "作"):
            objects[0].attach(marker, "VOB")
        elif marker.text in _POSTVERBAL and not (marker.text == "到" and verb.text in _ATTAINING):
            marker.tag = "p"
            objects[0].attach(marker, "POB")
    for clause in verb.after("ccomp", "xcomp")[:1] if verb.text in _CAUSATIVES else ():
        objects = [word for word in verb.after("dobj") if word.place < clause.place]
        for pivot in (objects or clause.before(*_SUBJECTS))[:1]:
            pivot.attach(verb, "DBL")
            clause.relation = "VOB"
            for word in clause.before():
                if word.place < pivot.place:
                    word.attach(verb)


def _copula(word: Word) -> Word:
    """是 heads its clause, and so does the verb of 跑得快."""
    if not word.before("cop"):
        return word
    copula = word.before("cop")[-1]
    linking = copula.text[-1] in "是为即非似得到" or word.tag != "a"
    word.promote(copula, "VOB" if linking and not any(c.text == "得" for c in word.children) else "CMP")
    for child in word.having():
        is_clause = child.relation in (*_CLAUSES, "conj") and child.tag == "v" and word.tag != "v"
        if child.place < copula.place or (child.place > word.place and (is_clause or _closes_clause(child))):
            child.attach(copula)
    return copula


def _agent(word: Word) -> Word:
    """In 由他设计, GSD has 由 as the verb and LTP has 设计."""
    clauses = [clause for clause in word.after(*_CLAUSES) if clause.before("nsubj")]
    if word.text != "由" or not clauses:
        return word
    verb = clauses[0]
    verb.before("nsubj")[0].attach(word, "POB")
    word.promote(verb, "ADV")
    word.tag = "p"
    for child in word.having():
        if child.relation != "POB":
            child.attach(verb, "nsubjpass" if child.relation == "nsubj" else None)
    return verb


def _chain(last: Word) -> Word:
    """GSD heads a run of clauses by the last predicate, and LTP by the first."""
    if last.tag == "p" or not (_is_predicate(last) or last.before("dep")):
        return last
    relations = (*_CLAUSES, "csubj") if last.before("nsubj") else _CLAUSES
    members = [
        word
        for word in last.before(*relations)
        if word.tag not in ("p", "nd", "u")
        and (word.relation == "dep" or (_is_predicate(word) and (word.tag, word.relation) != ("a", "advcl")))
    ]
    if not members:
        return last
    first = members[0]
    for child in last.before():
        following = [member for member in members if member.place > child.place]
        if child not in members and following:
            child.attach(following[0])
    last.promote(first, "COO")
    for member in members[1:]:
        member.attach(first, "COO")
    for child in last.after():
        if _closes_clause(child) and child.relation != "discourse":
            child.attach(first)
    return first


def _apposition(word: Word, pauses: list[float]) -> Word:
    """In 李、邓等姓氏 the last noun is the head."""
    for noun in word.after("appos")[:1]:
        if not _paused(word, noun, pauses) or any(child.text == "等" for child in word.children):
            word.promote(noun, "ATT")
            for child in word.having():
                if child.place > noun.place or child.relation == "case":
                    child.attach(noun)
            return noun
    return word


def _localiser(word: Word) -> Word:
    """In 桌子上 and 毕业后 the localiser is the head."""
    for localiser in [child for child in word.after("acl", "mark") if child.tag == "nd"]:
        if localiser.head is not word:
            continue
        prepositions = [child for child in word.before("case") if child.tag == "p"][:1]
        word.promote(localiser, "POB" if word.tag == "p" and not word.having("POB", "dobj", "nmod") else "ATT")
        if word.tag == "p":
            # The preposition already heads the phrase: the localiser goes between it and its object.
            localiser.promote(word, "POB")
            for noun in word.after("POB", "dobj", "nmod"):
                if noun.place < localiser.place:
                    noun.attach(localiser, "ATT")
            return word
        for child in word.having():
            if child.place > localiser.place or any(child.place <= p.place for p in prepositions):
                child.attach(localiser)
        word = localiser
    return word


def _preposition(word: Word) -> None:
    """A preposition heads its phrase. 由于 before a whole clause is a conjunction."""
    for preposition in reversed(word.before("case")):
        if preposition.tag == "c" and _is_predicate(word):
            continue
        if preposition.text in ("由于", "因", "如") and word.having(*_SUBJECTS):
            preposition.tag = "c"
            continue
        preposition.tag = "p"
        word.promote(preposition, "POB")
        for child in word.before():
            if child.place < preposition.place:
                child.attach(preposition)
        word = preposition


def _attach_particles(words: list[Word]) -> None:
    """和 leans on the conjunct after it; 地, 得 and the 的 of 是……的 on the phrase before."""
    for word in words:
        if not (head := word.head):
            continue
        if word.relation == "cc" and head.place < word.place:
            conjuncts = [other for other in head.after("conj", "COO") if other.place > word.place]
            word.attach(conjuncts[0] if conjuncts else head)
        elif word.tag == "u" and word.text != "所" and word.place < head.place:
            earlier = [other for other in head.before() if other.place < word.place]
            word.attach(head.head if word.text == "得" and head.relation == "CMP" else [head, *earlier][-1])
        elif word.text == "的" and word.relation == "discourse" and head.text == "是":
            word.attach([head, *head.after("xcomp", "ccomp", "VOB")][-1])


def _label(word: Word) -> str:
    head, relation = word.head, word.relation
    if head is None:
        return "HED"
    if relation.isupper():
        return relation
    if word.tag == "u":
        return "LAD" if word.place < head.place else "RAD"
    if relation == "cc" and word.text in ("并", "而", "且", "又", "也", "并且", "而且", "但"):
        return "ADV"
    if relation in _LABELS:
        return _LABELS[relation]
    if word.place < head.place:
        if relation == "dobj":
            return "FOB"
        is_circumstance = word.tag in ("p", "nd") and head.tag == "v" and not word.after("case:dec", "acl:relcl")
        if is_circumstance or word.tag in ("d", "c") or relation in ("mark", "case"):
            return "ADV"
        if relation in ("det", "amod", "acl:relcl", "nummod", "appos", "case:suff", "case:pref"):
            return "ATT"
        subjects = head.before(*_SUBJECTS)
        opens_clause = bool(subjects) and word.place < subjects[-1].place
        return "ADV" if head.tag in ("v", "a", "p", "d") or opens_clause or relation == "advmod" else "ATT"
    if head.tag == "p":
        return "COO" if head.having("POB") else "POB"
    if head.tag not in ("v", "a") or relation in ("appos", "dislocated", "dep"):
        return "COO"
    if relation == "dobj":
        return "VOB"
    if word.tag == "p" or relation in ("advmod", "nummod", "mark") or (relation == "acl" and word.tag != "v"):
        return "CMP"
    has_object = any(other.place < word.place for other in head.after("dobj", "VOB", "ccomp"))
    is_purpose = any(marker.text in ("来", "以", "以便", "去") for marker in word.before("mark"))
    return "COO" if has_object or relation == "acl" or (is_purpose and head.text != "是") else "VOB"


def _flatten_chains(words: list[Word], pauses: list[float]) -> None:
    """Clauses set off by commas all hang on the first."""
    for word in words:
        head = word.head
        if head and word.relation == head.relation == "COO" and _paused(head, word, pauses):
            word.attach(head.head)


def _lift_crossing(words: list[Word]) -> None:
    """LTP decodes only projective trees, so an arc that spans a stranger moves up."""
    while crossing := [word for word in words if _crosses(word, words)]:
        word = min(crossing, key=lambda word: abs(word.place - word.lineage()[1].place))
        word.attach(word.lineage()[2])


def _crosses(word: Word, words: list[Word]) -> bool:
    if not word.head:
        return False
    start, end = sorted((word.place, word.head.place))
    return any(start < other.place < end and word.head not in other.lineage() for other in words)


def _attach_marks(words: list[Word], content: list[Word]) -> None:
    """Paired marks go to the phrase inside, 、 to the conjunct after, the rest to the phrase before."""
    opened: list[Word] = []
    for mark in [word for word in words if word not in content]:
        left = [word for word in content if word.place < mark.place]
        right = content[len(left) :]
        head = content[0].lineage()[-1]
        if left and right:
            before, after = left[-1].lineage(), right[0].lineage()
            common = next(word for word in before if word in after)
            if mark.text == "、" and common.place < mark.place:
                head = after[after.index(common) - 1]
            else:
                head = common if common.place < mark.place else before[before.index(common) - 1]
        mark.attach(head, "WP")
        if mark.text in _PAIRS:
            opened.append(mark)
        elif opened and mark.text == _PAIRS[opened[-1].text]:
            opening = opened.pop()
            if inside := [word for word in left if word.place > opening.place]:
                head = min(inside, key=lambda word: len(word.lineage()))
                opening.attach(head)
                mark.attach(head)
