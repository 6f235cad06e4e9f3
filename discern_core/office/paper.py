"""A new Word document, set up for Chinese on A4."""

from pathlib import Path
from typing import Any

import docx
from docx.document import Document
from docx.oxml.ns import qn
from docx.shared import Cm, Pt, RGBColor

from discern_core import files
from discern_core.storage import atomic

_MARGIN = Cm(2.3)
WIDTH = Cm(21) - 2 * _MARGIN


def blank() -> Document:
    """An empty document in 宋体, with titles and headings in 黑体."""
    document = docx.Document()
    page = document.sections[0]
    page.page_width, page.page_height = Cm(21), Cm(29.7)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = _MARGIN
    for name, face, size in (("Normal", "宋体", 12), ("Title", "黑体", 18), ("Heading 1", "黑体", 13)):
        _set_font(document.styles[name], face, size)
    spacing = document.styles["Normal"].paragraph_format
    spacing.line_spacing, spacing.space_after = 1.3, Pt(4)
    for language in document.styles.element.iter(qn("w:lang")):
        language.set(qn("w:eastAsia"), "zh-CN")
    for border in document.styles["Title"].element.xpath(".//w:pBdr"):
        border.getparent().remove(border)
    # Word opens the library's template in compatibility mode.
    for mode in document.settings.element.xpath(".//w:compatSetting[@w:name='compatibilityMode']"):
        mode.set(qn("w:val"), "15")
    document.core_properties.author, document.core_properties.comments = "DISCERN", ""
    return document


def save(document: Document, path: Path) -> None:
    """Write a document whole, or not at all."""
    with files.writing(path), atomic(path) as scratch:
        document.save(str(scratch))


def _set_font(style: Any, face: str, size: int) -> None:
    style.font.size, style.font.color.rgb = Pt(size), RGBColor(0, 0, 0)
    fonts = style.element.get_or_add_rPr().get_or_add_rFonts()
    fonts.attrib.clear()  # A theme's font would win over a named one.
    # Quotation marks and dashes take the hAnsi font.
    for script, name in (("ascii", "Times New Roman"), ("hAnsi", face), ("eastAsia", face)):
        fonts.set(qn(f"w:{script}"), name)
