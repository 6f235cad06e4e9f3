"""An edit of the plain text as findings on the text as typed: whole words, a reason, a replacement."""

import re

import numpy as np

from discern_core.schema import Finding, Span, Tree
from discern_core.taxonomy import Pattern
from discern_core.text.edits import Edit, apply
from discern_core.text.plain import Plain, in_script_of

LONGEST_SPAN = 12
# A character is marked only if it adds this much to the chance of covering the error.
_COST_OF_A_CHARACTER = 0.015
# The other half of a pattern, worth naming when it stands in the same sentence.
_PARTNERS = {
    "滥用介词致主语残缺": "通过|经过|由于|随着|使得|使|让|导致",
    "两面对一面": "能否|是否|能不能|有没有|与否|好坏|高低|成败|优劣|强弱",
    "关联词不配": "只有|只要|无论|不管|不论|尽管|即使|虽然|不仅|不但|不是",
    "递进颠倒": "不仅|不但",
    "约数重复": "大约|大概|将近|超过|至少|左右|上下|以上|多达|约",
    "因果句式杂糅": "原因|由于|因为|造成的|引起的|所致|目的|旨在",
    "否定失当": "防止|避免|杜绝|切忌|禁止|阻止|劝阻|否认|难道|无时无刻|以免|以防",
}


def suspected(plain: Plain, tree: Tree, focus: np.ndarray, pattern: Pattern) -> Finding:
    """Where to look when there is no fix: the short run of words that best covers `focus`."""
    worth = np.concatenate([[0], np.cumsum(focus - _COST_OF_A_CHARACTER)]).tolist()
    runs = (
        (start, end)
        for first, (start, _) in enumerate(tree.spans)
        for last, (_, end) in enumerate(tree.spans[first : first + LONGEST_SPAN])
        if end - start <= LONGEST_SPAN or not last
    )
    place = max(runs, key=lambda run: worth[run[1]] - worth[run[0]])
    return Finding(*plain.span(*place), pattern.type, pattern.name, f"{_hint(plain, tree, place, pattern)}。")


def findings(plain: Plain, tree: Tree, edit: Edit, pattern: Pattern) -> list[Finding]:
    """A fix as findings: replacing each one's span gives the mended sentence. `tree` is of the plain text."""
    hint = pattern.hint if edit.middle else _hint(plain, tree, _words(tree, edit.places[0]), pattern)
    reason = f"{hint}，可{_action(plain, tree, edit)}。"
    whole = _words(tree, (edit.start, edit.end))
    spans, parts = [plain.span(*whole)], [_typed(plain, edit, whole)]
    if edit.middle and whole[1] - whole[0] > LONGEST_SPAN:
        halves = _halves(plain, tree, edit)
        (first, _), (last, _) = sorted(halves)
        if first[1] <= last[0]:
            spans, parts = [span for span, _ in halves], [part for _, part in halves]
    found: list[Finding] = []
    for (start, end), part in zip(spans, parts, strict=True):
        replacement = apply(plain.typed[start:end], [part.shifted(-start)])
        found.append(Finding(start, end, pattern.type, pattern.name, reason, replacement, linked=bool(found)))
    return found


def corrected(text: str, found: list[Finding]) -> str | None:
    """`text` with every finding's replacement, or None if there is none or two overlap."""
    result, reached = "", 0
    for finding in sorted(found, key=lambda finding: finding.start):
        if finding.replacement is not None:
            if finding.start < reached:
                return None
            result += text[reached : finding.start] + finding.replacement
            reached = finding.end
    return result + text[reached:] if reached else None


def _words(tree: Tree, span: Span) -> Span:
    """The whole words that a span touches; for a gap, the word before it unless that is a mark."""
    start, end = span
    if start == end:
        before = next((i for i, (a, b) in enumerate(tree.spans) if a < start <= b), None)
        leans_back = before is not None and (tree.tags[before] != "wp" or start == tree.spans[-1][1])
        start, end = (start - 1, start) if leans_back else (start, start + 1)
    touched = [(a, b) for a, b in tree.spans if a < end and start < b]
    return touched[0][0], touched[-1][1]


def _typed(plain: Plain, edit: Edit, words: Span) -> Edit:
    """The same edit within `words` as typed, in the writer's script, keeping the spaces inside it."""
    if edit.start == edit.end:
        place = plain.origins[edit.start] if edit.start == words[0] else plain.origins[edit.start - 1] + 1
        return Edit(place, place, in_script_of(plain.typed, edit.text))
    start, end = plain.span(edit.start, edit.end)
    if edit.middle:
        return Edit(start, end, middle=(plain.origins[edit.middle[0] - 1] + 1, plain.origins[edit.middle[1]]))
    spaces = "".join(character for character in plain.typed[start:end] if character.isspace())
    return Edit(start, end, in_script_of(plain.typed, edit.text) + spaces)


def _halves(plain: Plain, tree: Tree, edit: Edit) -> list[tuple[Span, Edit]]:
    """A long swap as two typed edits, or a long move as leaving and landing, each with its typed span."""
    spans = [plain.span(*place) for place in edit.places]
    texts = [plain.typed[slice(*span)] for span in spans]
    marked = [plain.span(*_words(tree, place)) for place in edit.places]
    if len(spans) == 2:
        return [(marked[0], Edit(*spans[0], texts[1])), (marked[1], Edit(*spans[1], texts[0]))]
    forward, beside = _landing(edit)
    landing = plain.span(*beside)[forward]
    return [(marked[0], Edit(*spans[0])), (plain.span(*_words(tree, beside)), Edit(landing, landing, texts[0]))]


def _quoted(plain: Plain, span: Span) -> str:
    words = "".join(plain.typed[slice(*plain.span(*span))].split())
    return f"“{words}”" if len(words) <= 16 else f"“{words[:6]}……{words[-6:]}”"


def _hint(plain: Plain, tree: Tree, place: Span, pattern: Pattern) -> str:
    partner = _partner(plain.text, tree, place, pattern)
    named = "与".join(_quoted(plain, span) for span in sorted(filter(None, (place, partner))))
    return f"{named}{'' if partner else '处'}：{pattern.hint}"


def _action(plain: Plain, tree: Tree, edit: Edit) -> str:
    (start, end), *other = (_words(tree, place) for place in edit.places)
    here = _quoted(plain, (start, end))
    if edit.kind == "delete":
        return f"删去{_quoted(plain, (edit.start, edit.end))}"
    if edit.kind == "insert":
        side = {start: "前面", end: "后面"}.get(edit.start, "中间")
        return f"在{here}{side}补上“{in_script_of(plain.typed, edit.text)}”"
    if edit.kind == "replace":
        return f"把{here}改为“{in_script_of(plain.typed, apply(plain.text[start:end], [edit.shifted(-start)]))}”"
    if other:
        return f"把{here}和{_quoted(plain, other[0])}对调"
    forward, beside = _landing(edit)
    return f"把{here}移到{_quoted(plain, _words(tree, beside))}{'之后' if forward else '之前'}"


def _landing(move: Edit) -> tuple[bool, Span]:
    """Whether a move goes towards the end, and the character it lands beside."""
    forward = move.places[0][0] == move.start
    return forward, (move.end - 1, move.end) if forward else (move.start, move.start + 1)


def _partner(text: str, tree: Tree, place: Span, pattern: Pattern) -> Span | None:
    """The nearest other word that makes the pattern, by its cue or by the tree."""
    near = [cue.span() for cue in re.finditer(_PARTNERS.get(pattern.name, "(?!)"), text)]
    near = [span for span in near if _words(tree, span) == span]
    relation = {"主谓不搭": "SBV", "动宾不搭": "VOB"}.get(pattern.name)
    for index, span in enumerate(tree.spans):
        if tree.relations[index] == relation and place in (span, head := tree.spans[tree.heads[index] - 1]):
            near.append(head if place == span else span)
    others = (span for span in near if span[1] <= place[0] or place[1] <= span[0])
    return min(others, key=lambda span: abs(span[0] - place[0]), default=None)
