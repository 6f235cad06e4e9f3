"""A user's own labelled sentences, to measure on."""

from collections.abc import Iterator
from pathlib import Path
from statistics import mode

from discern_core import files, tables
from discern_core.corpora.csed import Labelled
from discern_core.errors import DiscernError
from discern_core.text import lines
from discern_core.text.plain import Plain

_FAULTY = dict.fromkeys(("1", "是", "有", "有语病", "病句", "true", "yes", "y", "error"), True)
_FAULTY |= dict.fromkeys(("0", "否", "无", "没有", "无语病", "没有语病", "false", "no", "n", "ok"), False)
_FORM = "请把两列的表头写成“句子”和“是否有语病”；有语病填 1 或“是”，没有填 0 或“否”。"


def labelled(path: Path) -> list[Labelled]:
    """Every row of a table of sentences and labels. A bad row is an error: dropping it biases a score."""
    sheets = tables.sheets(files.read(path, tables.SUFFIXES, max_bytes=None), path.suffix)
    found = [row for sheet in sheets for row in _rows(sheet, path)]
    if not found:
        raise DiscernError(f"{path.name} 里没有找到句子和标签这两列。{_FORM}")
    return found


def _rows(sheet: tables.Sheet, path: Path) -> Iterator[Labelled]:
    origin = files.legal(path.name)
    size, columns = tables.header(sheet.rows)
    rows = sheet.rows[size:]
    text = columns.get("text", tables.column_of(rows, columns.values(), tables.is_sentence))
    label = columns.get("label")
    if label is None and not size:
        label = tables.column_of(rows, (), lambda content: _label(content) is not None)
    if text is None or label is None:
        if size:
            raise DiscernError(f"{origin} {sheet.place(sheet.rows[size - 1][0])}的表头不全。{_FORM}")
        return
    begun = bool(size)
    is_last = text + 1 == mode(len(cells) for _, cells in sheet.rows)
    for number, cells in rows:
        if is_last:  # Then a delimiter after it was typed in the sentence.
            delimiter = "," if path.suffix.lower() == ".csv" else "\t"
            cells = [*cells[:text], delimiter.join(cells[text:]).rstrip(delimiter)]
        sentence, mark = tables.cell(cells, text), tables.cell(cells, label)
        if not (sentence or mark) or (size and cells == sheet.rows[size - 1][1]):
            continue
        faulty = _label(mark)
        begun = begun or faulty is not None or lines.is_finished(sentence)
        if not begun or not (mark or tables.is_sentence(sentence)):
            continue  # A title or a total.
        if faulty is None or not sentence:
            cause = f"的标签“{mark[:20]}”无法识别" if mark and sentence else "缺少句子" if mark else "缺少标签"
            raise DiscernError(f"{origin} {sheet.place(number)}{cause}。{_FORM}")
        correction, type_ = (tables.cell(cells, columns.get(field)) for field in ("correction", "type"))
        yield Labelled(sentence, faulty, (correction,) if correction and faulty else (), type_, origin)


def _label(content: str) -> bool | None:
    return _FAULTY.get(Plain.of(content[:20]).text.lower().removesuffix(".0"))
