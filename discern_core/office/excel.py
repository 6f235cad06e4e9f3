"""A spreadsheet with its findings marked at their cells, and its content kept."""

import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from io import BytesIO
from itertools import groupby
from pathlib import Path
from typing import Any

from openpyxl import Workbook, load_workbook
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.comments import Comment
from openpyxl.styles import PatternFill
from openpyxl.utils import get_column_letter

from discern_core import files, tables
from discern_core.errors import DiscernError
from discern_core.office.source import AUTHOR, Block, Note, Source, require_length, require_tags

# By whether the note is of a fault.
_FILLS = {True: PatternFill("solid", fgColor="FDE3E0"), False: PatternFill("solid", fgColor="FFF4CC")}
_MAX_MERGED = 200_000
_MAX_COLUMNS = 16_384
_SHEET = "表格"


class ExcelFile:
    """An xlsx, or a csv or tsv that comes back as one."""

    suffix = ".xlsx"

    def __init__(self, data: bytes, suffix: str) -> None:
        is_workbook = suffix == ".xlsx"
        if is_workbook:
            require_tags(data)
        else:
            require_length(len(files.text(data).rstrip()))
        sheets = tables.sheets(data, suffix)
        self._addresses: list[tuple[str, int, int]] = []
        self.source = Source(self._blocks(sheets))
        self._book = _loaded(data, sheets) if is_workbook else _made(sheets[0])

    def mark(self, notes: Sequence[Note], path: Path) -> Iterator[None]:
        """Write the workbook with noted cells tinted and commented, and the notes on a new sheet."""
        by_block = defaultdict(list)
        for note in notes:
            by_block[self.source.index(note.start)].append(note)
        for index, own in by_block.items():
            name, row, column = self._addresses[index]
            cell = self._book[name].cell(row, column)
            # A formula, or a cell with formatting of its own inside, keeps its value as it is.
            if cell.value == self.source.blocks[index].text and cell.data_type == "s":
                cell.value = _underlined(cell, own, self.source.starts[index])
            earlier = [cell.comment.text] if cell.comment else []
            said = files.legal("\n\n".join([*earlier, *(note.text for note in own)]))
            author = cell.comment.author if cell.comment else AUTHOR
            cell.comment = Comment(said[: tables.LONGEST_CELL], author, min(160 * len(own), 600), 360)
            cell.fill = _FILLS[any(note.faulty for note in own)]
            yield
        rows = ((self.source.blocks[self.source.index(note.start)].place, note.text) for note in notes)
        tables.add_sheet(self._book, "检查结果", {"位置": 18, "批注": 100}, rows)
        with files.parsing():
            tables.save(self._book, path)

    def _blocks(self, sheets: Sequence[tables.Sheet]) -> Iterator[Block]:
        for sheet in sheets:
            size, _ = tables.header(sheet.rows)
            for count, (row, cells) in enumerate(sheet.rows, 1):
                for column, content in enumerate(cells, 1):
                    if any(map(str.isalpha, content)):
                        self._addresses.append((sheet.name or _SHEET, row, column))
                        place = f"{sheet.name} {get_column_letter(column)}{row}".strip()
                        yield Block(content, place, is_heading=count == size)


def _loaded(data: bytes, sheets: Sequence[tables.Sheet]) -> Workbook:
    ranges = (corners for sheet in sheets for corners in sheet.merged)
    if sum((bottom - top + 1) * (right - left + 1) for (top, left), (bottom, right) in ranges) > _MAX_MERGED:
        raise DiscernError("表格里合并的单元格太多（可能合并了整列），请取消合并后再试。")
    with files.parsing(), warnings.catch_warnings(action="ignore"):
        return load_workbook(BytesIO(data), rich_text=True)


def _made(source: tables.Sheet) -> Workbook:
    book = Workbook()
    sheet = book.active
    sheet.title = _SHEET
    longest: dict[int, int] = defaultdict(int)
    written = 0
    for number, cells in source.rows:
        if max(map(len, cells)) > tables.LONGEST_CELL or len(cells) > _MAX_COLUMNS:
            raise DiscernError(f"{source.place(number)}太长，Excel 放不下。请把文字存为 .txt 再检查。")
        for _ in range(number - written - 1):
            sheet.append([])
        sheet.append([tables.literal(sheet, content) for content in cells])
        written = number
        for column, content in enumerate(cells, 1):
            longest[column] = max(longest[column], len(content))
    for column, length in longest.items():
        sheet.column_dimensions[get_column_letter(column)].width = min(2 * length + 4, 60)
    return book


def _underlined(cell: Any, notes: Sequence[Note], start: int) -> CellRichText:
    """The cell's text in its own font, with the noted words red and underlined."""
    font = cell.font
    own = {"rFont": font.name, "sz": font.sz, "b": font.b, "i": font.i, "strike": font.strike}
    fonts = (InlineFont(**own, color=font.color, u=font.u), InlineFont(**own, color="FFC00000", u="single"))
    noted = {offset for note in notes for offset in range(note.start, note.end)}
    stretches = groupby(enumerate(cell.value, start), lambda pair: pair[0] in noted)
    return CellRichText(
        [TextBlock(fonts[is_noted], "".join(sign for _, sign in stretch)) for is_noted, stretch in stretches]
    )
