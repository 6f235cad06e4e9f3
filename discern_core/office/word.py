"""Word comments on the exact words, with the text and its formatting left as they were."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from copy import deepcopy
from io import BytesIO
from itertools import chain
from pathlib import Path
from typing import Any

import docx
from docx.document import Document
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import OxmlElement
from docx.oxml.ns import qn

from discern_core import files
from discern_core.office import paper, paragraphs
from discern_core.office.paragraphs import RUN, TEXT, TEXT_BOX, Piece
from discern_core.office.source import AUTHOR, Block, Note, Source, require_length, require_tags

_PROPERTIES = qn("w:rPr")
_LONGEST_PIECE = 1000


class WordFile:
    """A docx, or a txt that comes back as one."""

    suffix = ".docx"

    def __init__(self, document: Document, source: Source, pieces: Sequence[Sequence[Piece]]) -> None:
        self.source, self._document = source, document
        self._pieces: list[Piece] = []
        self._starts: list[int] = []
        for start, block, own in zip(source.starts, source.blocks, pieces, strict=True):
            start += len(block.text) - sum(len(piece.text) for piece in own)
            for piece in chain.from_iterable(map(_shortened, own)):
                self._pieces.append(piece)
                self._starts.append(start)
                start += len(piece.text)

    def mark(self, notes: Sequence[Note], path: Path) -> Iterator[None]:
        """Write the document with a comment for each note."""
        comments = self._document.comments
        store: Any = self._document.part.part_related_by(RELATIONSHIP_TYPE.COMMENTS).element  # type: ignore[attr-defined]
        # The library reads every comment to number a new one, so they wait outside until the end.
        kept = list(store)
        first_id = max((comment.comment_id for comment in comments), default=-1) + 1
        marks = []
        for number, note in enumerate(notes, first_id):
            store[:] = []
            first, last = self._piece_at(note.start), self._piece_at(note.end - 1)
            boxed = any(_box_holder(self._pieces[index].element) is not None for index in (first, last))
            comments.add_comment(files.legal("【文本框】" * boxed + note.text), AUTHOR, AUTHOR[0])
            store[0].set(qn("w:id"), str(number))
            kept.append(store[0])
            marks += [(note.start, True, first, number), (note.end, False, last, number)]
            yield
        store[:] = kept
        # From the end, since a split leaves the left part in the element that a piece points to.
        for offset, opens, index, number in sorted(marks, reverse=True):
            _place(self._pieces[index], offset - self._starts[index], opens, number)
            yield
        paper.save(self._document, path)

    def _piece_at(self, offset: int) -> int:
        return max(bisect_right(self._starts, offset) - 1, 0)


def from_docx(data: bytes) -> WordFile:
    """Open a Word document."""
    require_tags(data)
    pieces: list[list[Piece]] = []

    def blocks() -> Iterator[Block]:
        for block, own in paragraphs.read(document):
            pieces.append(own)
            yield block

    with files.parsing():
        document = docx.Document(BytesIO(data))
        return WordFile(document, Source(blocks()), pieces)


def from_text(data: bytes) -> WordFile:
    """Make a Word document of a text file, a paragraph a line. A line break may fall inside a sentence."""
    text = files.text(data).rstrip()
    require_length(len(text))
    lines = files.legal(text).split("\n")
    source = Source((Block(line, f"第 {number} 行") for number, line in enumerate(lines, 1)), "\n")
    document = paper.blank()
    end = document.element.body[-1]
    pieces = []
    for line in lines:
        end.addprevious(paragraph := OxmlElement("w:p"))
        if line:
            paragraph.append(run := OxmlElement("w:r"))
            run.append(_filled(OxmlElement("w:t"), line))
        pieces.append([Piece(line, run[0])] if line else [])
    return WordFile(document, source, pieces)


def _shortened(piece: Piece) -> Iterator[Piece]:
    """A long text as several elements of the same run, since each comment rewrites the one it falls in."""
    if piece.element.tag != TEXT or len(piece.text) <= _LONGEST_PIECE:
        yield piece
        return
    run, before = piece.element.getparent(), piece.element
    for start in range(0, len(piece.text), _LONGEST_PIECE):
        text = piece.text[start : start + _LONGEST_PIECE]
        before.addnext(element := _filled(OxmlElement("w:t"), text))
        yield Piece(text, before := element)
    run.remove(piece.element)


def _place(piece: Piece, offset: int, opens: bool, number: int) -> None:
    """Put one end of a comment `offset` characters into a piece."""
    element = piece.element
    if (holder := _box_holder(element)) is not None:
        element, before = holder, opens
    elif element.tag == TEXT:
        before = offset <= 0
        if 0 < offset < len(element.text):
            element.addnext(_filled(OxmlElement("w:t"), element.text[offset:]))
            _filled(element, element.text[:offset])
    else:
        before = opens
    if (run := element.getparent()).tag == RUN:
        element = _split_before(run, element) if before else _split_after(run, element)
    names = ["w:commentRangeStart"] if opens else ["w:commentRangeEnd", "w:commentReference"]
    marks = [OxmlElement(name, {qn("w:id"): str(number)}) for name in names]
    if not opens:
        (reference := OxmlElement("w:r")).append(marks[1])
        marks[1] = reference
    for mark in marks if before else reversed(marks):
        (element.addprevious if before else element.addnext)(mark)


def _box_holder(element: Any) -> Any:
    """The child of the run on which an element's text box hangs, as a text box cannot show comments."""
    boxes = list(element.iterancestors(TEXT_BOX))
    outer = boxes[-1].iterancestors() if boxes else ()
    return next((ancestor for ancestor in outer if ancestor.getparent().tag == RUN), None)


def _split_before(run: Any, child: Any) -> Any:
    """The run that begins with `child`."""
    previous = child.getprevious()
    if previous is not None and previous.tag != _PROPERTIES:
        _split_after(run, previous)
    return child.getparent()


def _split_after(run: Any, child: Any) -> Any:
    """`run`, ending with `child`; what followed is in a new run of the same formatting."""
    if rest := list(child.itersiblings()):
        run.addnext(twin := OxmlElement("w:r", dict(run.attrib)))
        twin.extend([*map(deepcopy, run.findall(_PROPERTIES)), *rest])
    return run


def _filled(element: Any, text: str) -> Any:
    element.text = text
    element.set(qn("xml:space"), "preserve")
    return element
