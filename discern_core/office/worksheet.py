"""An editable practice sheet in Word, with its key on a page of its own."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any

from docx.document import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH, WD_TAB_ALIGNMENT, WD_TAB_LEADER
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Cm, Emu, Pt, RGBColor

from discern_core import files
from discern_core.bank.bank import Bank
from discern_core.errors import DiscernError
from discern_core.office import exercises, paper
from discern_core.office.exercises import LETTERS, Choice, has_correction
from discern_core.schema import ORIGIN_NAMES, Example
from discern_core.taxonomy import PATTERN_NAMED

TITLE = "病句专项练习"
MAX_ITEMS = 50
_HANDWRITTEN_LINE = 26


@dataclass(frozen=True)
class Worksheet:
    """What was written. `note` says how it falls short of what was asked, if it does."""

    path: Path
    corrections: tuple[Example, ...]
    choices: tuple[Choice, ...]
    seed: int
    note: str | None

    @property
    def outcome(self) -> str:
        """The result in a line."""
        made = f"{len(self.corrections)} 道改错题、{len(self.choices)} 道选择题"
        return f"已生成 {made}，随机种子 {self.seed}。{self.note or ''}"


def worksheet(
    examples: Sequence[Example],
    out: Path,
    *,
    corrections: int,
    choices: int,
    seed: int,
    title: str = TITLE,
    others: Sequence[Example] = (),
) -> Worksheet:
    """Write a sheet on `examples` to the file `out`. `others` supply the rest of each A–D item's options."""
    _require_counts(corrections, choices)
    if not examples:
        raise DiscernError("没有符合条件的例句，请多选几个类型，或先添加例句。")
    to_correct, to_choose = exercises.draw(examples, others, corrections, choices, seed)
    if not to_correct and not to_choose:
        raise DiscernError("出一道选择题要 4 个不同的例句，其中至少 1 个填有修改。请多选些例句，或改出改错题。")
    document = _styled()
    title = " ".join(title.split())[:60] or TITLE
    _questions(document, title, to_correct, to_choose)
    _key(document, to_correct, to_choose)
    _footer(document, f"{title}　·　随机种子 {seed}　·　")
    paper.save(document, out)
    note = ""
    if len(to_correct) < corrections or len(to_choose) < choices:
        note += f"互不重复的例句不够出 {corrections} 道改错题和 {choices} 道选择题；想要更多，请多选些例句。"
    if unanswered := sum(not has_correction(example) for example in to_correct):
        note += f"有 {unanswered} 道改错题的例句没有填修改，请在答案页补上。"
    return Worksheet(out, tuple(to_correct), tuple(to_choose), seed, note or None)


def from_banks(
    banks: Iterable[Bank],
    types: Sequence[str],
    patterns: Sequence[str],
    out: Path,
    *,
    corrections: int,
    choices: int,
    seed: int,
    title: str = TITLE,
) -> Worksheet:
    """A sheet on the chosen patterns, and on the chosen types that none of them narrows; on all, if none."""
    _require_counts(corrections, choices)
    banks = list(banks)
    narrowed = {PATTERN_NAMED[pattern].type for pattern in patterns if pattern in PATTERN_NAMED}
    topics = {(type_, "") for type_ in types if type_ not in narrowed} | {("", name) for name in patterns}
    # Twice what the items can use, since variants of each other are passed over.
    share = 2 * (corrections + len(LETTERS) * choices) // max(len(topics), 1) + 1
    examples = [e for topic in sorted(topics) or [("", "")] for e in _sample(banks, *topic, share, seed)]
    others = distractors(banks, choices, seed)
    return worksheet(examples, out, corrections=corrections, choices=choices, seed=seed, title=title, others=others)


def distractors(banks: Iterable[Bank], choices: int, seed: int) -> list[Example]:
    """`others` enough for so many A–D items, from anywhere in the banks."""
    return _sample(list(banks), "", "", 2 * len(LETTERS) * min(choices, MAX_ITEMS), seed + 1)


def _sample(banks: Sequence[Bank], type_: str, pattern: str, size: int, seed: int) -> list[Example]:
    """Some explained examples of a topic, those with a correction first. Only they are explained."""
    found = [(bank, number) for bank in banks for number in bank.search("", type_, pattern)]
    Random(f"{seed}{type_}{pattern}").shuffle(found)
    found.sort(key=lambda pair: not has_correction(pair[0].examples[pair[1]]))
    return [example for bank, number in found[:size] if (example := bank.explained(number))]


def _require_counts(corrections: int, choices: int) -> None:
    counts = (corrections, choices)
    if not all(isinstance(count, int) and 0 <= count <= MAX_ITEMS for count in counts) or not any(counts):
        raise DiscernError(f"两种题各可出 0 到 {MAX_ITEMS} 道，合计至少 1 道，不能是 {corrections} 和 {choices}。")


def _styled() -> Document:
    """A blank document with a style for each kind of line, so that a teacher can restyle them at once."""
    document = paper.blank()
    document.styles["Title"].paragraph_format.alignment = WD_ALIGN_PARAGRAPH.CENTER
    heading = document.styles["Heading 1"].paragraph_format
    heading.space_before, heading.space_after = Pt(14), Pt(4)
    # Each style's size, left indent, hanging indent and space above.
    for name, size, left, hanging, above in (
        ("题目", 12, 0.9, 0.9, 10),
        ("选项", 12, 1.7, 0.8, 0),
        ("答题线", 12, 0.9, 0, 10),
        ("答案", 10.5, 0.9, 0.9, 6),
        ("解析", 10.5, 0.9, 0, 0),
    ):
        style = document.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        style.base_style, style.font.size = document.styles["Normal"], Pt(size)
        form = style.paragraph_format
        form.left_indent, form.first_line_indent = Cm(left), Cm(-hanging)
        form.space_before, form.space_after, form.keep_together = Pt(above), Pt(2), True
    stops = document.styles["答题线"].paragraph_format.tab_stops
    stops.add_tab_stop(Emu(paper.WIDTH), WD_TAB_ALIGNMENT.RIGHT, WD_TAB_LEADER.LINES)
    return document


def _questions(document: Document, title: str, to_correct: list[Example], to_choose: list[Choice]) -> None:
    document.add_paragraph(files.legal(title), "Title")
    blanks = "　　".join(f"{field}：{'_' * 12}" for field in ("班级", "姓名", "得分"))
    document.add_paragraph(blanks).alignment = WD_ALIGN_PARAGRAPH.CENTER
    parts = iter("一二")
    if to_correct:
        document.add_heading(f"{next(parts)}、修改病句：找出语病，把改好的句子写在横线上")
    for number, example in enumerate(to_correct, 1):
        ruled = min(len(example.text) // _HANDWRITTEN_LINE + 1, 6)
        _item(document, [(f"{number}.\t{_line(example.text)}", "题目"), *[("\t", "答题线")] * ruled])
    if to_choose:
        document.add_heading(f"{next(parts)}、选择题：每题只有一个正确答案")
    for number, choice in enumerate(to_choose, len(to_correct) + 1):
        stem = f"{number}.\t下列句子中，{'有' if choice.asks_for_error else '没有'}语病的一项是（　　）"
        options = [(f"{letter}.\t{_line(choice.shown(i))}", "选项") for i, letter in enumerate(LETTERS)]
        _item(document, [(stem, "题目"), *options])


def _key(document: Document, to_correct: list[Example], to_choose: list[Choice]) -> None:
    document.add_paragraph("参考答案与解析", "Title").paragraph_format.page_break_before = True
    for number, example in enumerate(to_correct, 1):
        answer = example.correction if has_correction(example) else "（例句库里没有改句，请老师补充）"
        document.add_paragraph(f"{number}.\t{_line(answer or '')}", "答案").paragraph_format.keep_with_next = True
        _explain(document, example, "", "")
    for number, choice in enumerate(to_choose, len(to_correct) + 1):
        paragraph = document.add_paragraph(f"{number}.\t", "答案")
        paragraph.add_run(LETTERS[choice.answer]).bold = paragraph.paragraph_format.keep_with_next = True
        for index, example in enumerate(choice.options):
            if choice.is_faulty(index):
                mended = f"应改为：{example.correction}" if has_correction(example) else ""
                _explain(document, example, f"{LETTERS[index]} 项：", mended)


def _explain(document: Document, example: Example, lead: str, mended: str) -> None:
    kind = " · ".join(filter(None, (example.type, example.pattern)))
    said = f"{f'【{kind}】' if kind else ''}{example.reason}{mended}" or "（例句库里没有解析）"
    paragraph = document.add_paragraph(_line(lead + said), "解析")
    origins = (("类型", example.type_origin), ("解析", example.reason_origin))
    credits = [f"{part}：{ORIGIN_NAMES[origin]}" for part, origin in origins if origin]
    if example.type_origin and example.type_origin == example.reason_origin:
        credits = [f"类型和解析：{ORIGIN_NAMES[example.type_origin]}"]
    if credits := credits + [f"来源：{example.source}"] * bool(example.source):
        font = paragraph.add_run(_line(f"［{'；'.join(credits)}］")).font
        font.size, font.color.rgb = Pt(8), RGBColor(0x66, 0x66, 0x66)


def _item(document: Document, lines: Sequence[tuple[str, str]]) -> None:
    """Add paragraphs, each a text and a style, that stay on one page."""
    for index, (text, style) in enumerate(lines, 1):
        document.add_paragraph(text, style).paragraph_format.keep_with_next = index < len(lines)


def _footer(document: Document, text: str) -> None:
    paragraph: Any = document.sections[0].footer.paragraphs[0]
    paragraph.style.font.size, paragraph.alignment = Pt(9), WD_ALIGN_PARAGRAPH.CENTER
    paragraph.add_run(files.legal(f"{text}第 "))
    page = OxmlElement("w:fldSimple", {qn("w:instr"): "PAGE"})
    number = paragraph.add_run("1").element
    number.addprevious(page)
    page.append(number)
    paragraph.add_run(" 页")


def _line(text: str) -> str:
    return " ".join(files.legal(text).split())
