"""Whether an answer says that the sentence has an error."""

import re

from discern_core.llm.replies import after_thinking
from discern_core.taxonomy import TYPES, type_named_in

_DRESSING = r"[\s*#>`\"“「【\[]{0,16}"
_LABEL = r"(?:Output|Answer|输出|答案|回答|答|结论|判断|结果)"
# 是 and 否 are verdicts only as whole words: not in 是否, 是一个, 否定, 否则 or 是/否.
_WORD = r"(是|否|yes|no(?! ))"
_WORD_END = r"[\s。，,.！!：:；;（(—*`\"”」】\]]"
_OPENING = re.compile(rf"{_DRESSING}(?:{_LABEL}\**[:：]{_DRESSING})?{_WORD}{_WORD_END}", re.I)
_STATED = re.compile(
    rf"(?:(?:{_LABEL}|错误|语病)\**(?:[:：？?]|应?该?[是为][:：]?)|^(?={_DRESSING}[是否][*。 ]*$))"
    rf"{_DRESSING}{_WORD}(?={_WORD_END})(?![”\"」]? ?[或和还/、])",
    re.I | re.MULTILINE,
)
_NOD = re.compile(rf"{_DRESSING}(?:{_LABEL}[:：] ?)?(?:(是的|有|存在)|不是的?|没有|不存在|无){_WORD_END}", re.I)
_TYPE_LINE = re.compile(r"错误(?:类型\**[:：是为]|\**[:：])(.*)")

_QUOTED = re.compile(r"“[^“”\n]*”|\"[^\"\n]*\"|「[^「」\n]*」|‘[^‘’\n]*’")
_SENTENCE = re.compile(r"[^。！？!?\n]+[？?]?")
_CLAUSE = re.compile(r"[^，,；;：:]+")
# From these words to the end of their sentence nothing is claimed of the sentence as given.
_HYPOTHETICAL = re.compile(r"如果|假如|若(?!干)|否则|改为|改成|改后|改正后|删去|删除|去掉|这样(?:就|才|一来)")
_UNCOMMITTED = re.compile(r"是否|是不是|有没有|有无|与否|无法|不确定|不能(?:确定|判断)|难以|很难|其他|别的|[吗？?]")
_CONCLUDES = re.compile(r"综上|总之|总的来|因此|所以|结论|但|不过|然而")
_NOT = r"没有?|不存在|不包?含|并非|并?不是|不属于|不算|不构成|看不出|找不到|不认为|未|无"
_FILLER = r"发现|检测[到出]|找到|看到|出现|存在|包?含|有|见|任何|明显|什么|严重|一[个句]|的|[ *]"
_PAIRED = r"(?:语法|逻辑)上?的?(?:错误|问题)?(?:或者?|和|与|、)"
_LEAD_IN = re.compile(f"(?:{_NOT}|{_FILLER}|{_PAIRED}|该句子?|这个?句[子话]?)*$")
_AFFIRMS = re.compile(r"存在|在于|有|含|属于|是|出现|犯|发现")
_SEMANTIC_ERROR = re.compile(r"(?:语[义意](?:上|方面)?的?(?:错误|问题)|语病|病句)(?!的?类型|检测|的?原因|分析)")
_ANY_ERROR = re.compile(r"(?<!语法)(?:错误|问题|毛病)(?!的?类型|检测|的?原因|分析)")
_FAULT = re.compile("|".join((*TYPES, "句式杂糅", "歧义")))
_LACKS = re.compile(r"(?<!不)缺[少乏]?了?[主谓宾]语")
_SOUND = re.compile(r"(?:句子?|句话|语[义意]上?|表达)[是在很都也完全基本本身语法和义上]{0,8}(不太?)?(?:正确|通顺|无误)")
_NO_TYPE = re.compile(r"(?:错误|语病|类型)[ *]*[:：][ *]*(?:无|没有|不存在)(?:[。\s*]|$)")
_ENGLISH = re.compile(
    r"\b(?:(no|not (?:contain|have)(?: any| a)?)|contains?(?: a)?|has(?: a)?|is a) semantic errors?", re.I
)


def opening_verdict(reply: str) -> bool | None:
    """A verdict that opens the answer and is closed by a mark. No later word of the answer overrules it."""
    opening = _OPENING.match(after_thinking(reply))
    return _means_error(opening[1]) if opening else None


def verdict_in(answer: str) -> bool | None:
    """Whether a finished answer finds an error, by the plainest sign that it gives; None if it gives none."""
    answer += "\n"
    if stated := _OPENING.match(answer) or _STATED.search(answer):
        return _means_error(stated[1])
    if (claimed := _claim(answer)) is not None:
        return claimed
    if (line := _TYPE_LINE.search(answer)) and type_named_in(line[1]):
        return True
    # These come last because 是的 also opens "是的，这句话没有语病".
    nod = _NOD.match(answer)
    return bool(nod[1]) if nod else None


def _means_error(word: str) -> bool:
    return word.lower() in ("是", "yes")


def _claim(answer: str) -> bool | None:
    """Whether the prose says that the sentence has an error. Words on semantic errors outrank the rest."""
    specific: list[tuple[bool, bool]] = []
    general: list[tuple[bool, bool]] = []
    for sentence in _SENTENCE.findall(_QUOTED.sub("", answer)):
        concluding = False
        for clause in _CLAUSE.findall(_HYPOTHETICAL.split(sentence, maxsplit=1)[0]):
            concluding = concluding or bool(_CONCLUDES.search(clause))
            if _UNCOMMITTED.search(clause):
                continue
            if (said := _said_of(_SEMANTIC_ERROR, clause)) is not None:
                specific.append((said, concluding))
            elif english := _ENGLISH.search(clause):
                specific.append((not english[1], concluding))
            elif _said_of(_FAULT, clause) or _LACKS.search(clause):
                general.append((True, concluding))
            elif (said := _said_of(_ANY_ERROR, clause)) is not None:
                general.append((said, concluding))
            elif sound := _SOUND.search(clause):
                general.append((bool(sound[1]), concluding))
    if not specific and _NO_TYPE.search(answer):
        return False
    if claims := specific or general:
        # Praise for one part of a sentence does not clear a fault found in another.
        leading = specific[0][0] if specific else any(said for said, _ in general)
        return next((said for said, concluding in reversed(claims) if concluding), leading)
    return None


def _said_of(term: re.Pattern[str], clause: str) -> bool | None:
    if not (found := term.search(clause)):
        return None
    before = clause[: found.start()]
    lead_in = _LEAD_IN.search(before[-24:])
    if negations := len(re.findall(_NOT, lead_in[0] if lead_in else "")):
        return negations % 2 == 0
    return True if _AFFIRMS.search(before) or _AFFIRMS.match(clause, found.end()) else None
