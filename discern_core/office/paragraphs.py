"""The text that a reader of a Word document sees, tied to the elements that hold it."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from docx.document import Document
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml.ns import qn

from discern_core.office.source import Block

PARAGRAPH, RUN, TEXT, TEXT_BOX = map(qn, ("w:p", "w:r", "w:t", "w:txbxContent"))
_CELL, _CONTROL, _RUBY, _EQUATION, _VALUE = map(qn, ("w:tc", "w:sdt", "w:ruby", "m:oMath", "w:val"))
# Deleted text, and the second copy of a text box that Word keeps for older versions.
_UNSEEN = {
    *map(qn, ("w:del", "w:moveFrom", "w:pPr", "w:rPr")),
    "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback",
}
_SIGNS = {qn("w:tab"): "\t", qn("w:br"): "\n", qn("w:cr"): "\n", qn("w:noBreakHyphen"): "-"}
_HEADING_STYLE = re.compile(r"heading|(sub)?title|toc|caption|副?标题|目录|题注", re.IGNORECASE)
# Anything longer is prose, whatever its style.
_LONGEST_HEADING = 80


@dataclass(frozen=True)
class Piece:
    """Some text and the child of a run, or the equation, that holds it."""

    text: str
    element: Any


def read(document: Document) -> Iterator[tuple[Block, list[Piece]]]:
    """Each paragraph in order. Its pieces end its text, which may begin with an option's automatic letter."""
    headings, lettered = _heading_styles(document), _lettered_lists(document)
    items: Counter[tuple[str | None, str]] = Counter()
    counts: Counter[str] = Counter()
    for paragraph, area in _paragraphs(document.element.body, "正文"):
        pieces = list(_pieces(paragraph))
        text = "".join(piece.text for piece in pieces)
        level = (_value(paragraph, "pPr/numPr/numId"), _value(paragraph, "pPr/numPr/ilvl") or "0")
        if level in lettered:
            text = f"{'ABCD'[items[level] % 4]}. {text}"
            items[level] += 1
        counts[area] += bool(text.strip())
        is_heading = _value(paragraph, "pPr/pStyle") in headings and len(text) <= _LONGEST_HEADING
        yield Block(text, f"{area}第 {counts[area]} 段", is_heading), pieces


def _paragraphs(parent: Any, area: str) -> Iterator[tuple[Any, str]]:
    for child in filter(_is_seen, parent):
        if child.tag == PARAGRAPH:
            yield child, area
        if len(child):
            yield from _paragraphs(child, {_CELL: "表格", TEXT_BOX: "文本框"}.get(child.tag, area))


def _pieces(parent: Any) -> Iterator[Piece]:
    for child in filter(_is_seen, parent):
        if child.tag == _EQUATION:
            yield Piece("".join(part.text or "" for part in child.iter(qn("m:t"))), child)
        elif parent.tag != RUN:
            yield from _pieces(child)
        elif child.tag == _RUBY:
            base = (piece.text for part in child.findall(qn("w:rubyBase")) for piece in _pieces(part))
            yield Piece("".join(base), child)
        elif text := child.text if child.tag == TEXT else _SIGNS.get(child.tag):
            yield Piece(text, child)


def _is_seen(element: Any) -> bool:
    if element.tag == RUN:
        return _value(element, "rPr/vanish") not in ("", "1", "true", "on")
    if element.tag == _CELL:
        return _value(element, "tcPr/vMerge") not in ("", "continue")
    if element.tag == _CONTROL:
        return _value(element, "sdtPr/showingPlcHdr") is None
    return element.tag not in _UNSEEN


def _value(element: Any, path: str) -> str | None:
    """The value of the descendant at `path`: empty if it states none, None if there is no such element."""
    for name in path.split("/"):
        if (element := next(element.iterchildren(qn(f"w:{name}")), None)) is None:
            return None
    return element.get(_VALUE, "")


def _heading_styles(document: Document) -> set[str]:
    return {
        style.get(qn("w:styleId"))
        for style in document.styles.element.iterchildren(qn("w:style"))
        if _HEADING_STYLE.match(_value(style, "name") or "") or _value(style, "pPr/outlineLvl") not in (None, "9")
    }


def _lettered_lists(document: Document) -> set[tuple[str, str]]:
    """The lists, and their levels, that Word numbers A, B, C by itself."""
    found: set[tuple[str, str]] = set()
    for link in document.part.rels.values():
        if link.reltype == RELATIONSHIP_TYPE.NUMBERING:
            numbering = link.target_part.element
            levels = {
                scheme.get(qn("w:abstractNumId")): [
                    level.get(qn("w:ilvl"))
                    for level in scheme.iterchildren(qn("w:lvl"))
                    if _value(level, "numFmt") == "upperLetter"
                ]
                for scheme in numbering.iterchildren(qn("w:abstractNum"))
            }
            found |= {
                (used.get(qn("w:numId")), level)
                for used in numbering.iterchildren(qn("w:num"))
                for level in levels.get(_value(used, "abstractNumId"), ())
            }
    return found
