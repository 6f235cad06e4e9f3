"""A teacher's own examples, from a table or JSON Lines, and back to xlsx."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any

from openpyxl import Workbook
from openpyxl.worksheet.datavalidation import DataValidation

from discern_core import files, tables
from discern_core.bank import store
from discern_core.bank.index import identity
from discern_core.errors import DiscernError
from discern_core.parsing import MAX_CHARACTERS
from discern_core.schema import ORIGIN_NAMES, Example, Origin
from discern_core.taxonomy import PATTERN_NAMED, TYPES, type_named_in
from discern_core.text import lines
from discern_core.text.plain import Plain, han_count, is_chinese, simplified
from discern_core.text.variants import are_variants

JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
SUFFIXES = (*tables.SUFFIXES, *JSON_SUFFIXES)
LONGEST_FIELD = 2_000

_FIELDS = ("text", "type", "pattern", "reason", "correction", "source", "type_origin", "reason_origin")
_WIDTHS = {"句子": 50, "类型": 12, "细类": 20, "解析": 50, "修改": 50, "来源": 20}
_ORIGINS: dict[str, Any] = {name: origin for origin, shown in ORIGIN_NAMES.items() for name in (origin, shown)}
_ABOUT = re.compile(r"说明|须知|备注|封面|目录|^(notes?|read ?me|about|info|instructions|cover)$", re.IGNORECASE)
_NOTHING = re.compile(r"[\W_]*|无|略|暂无|#?n/?a|null|none|nan", re.IGNORECASE)
_INSTRUCTION = re.compile("删|去掉|改为|改成|换成|加上|添加|补上|移到|移至|放到|对调|调换|互换|[前后]加")
_SURROGATE = re.compile("[\ud800-\udfff]")
_GUIDE = (
    ("句子", "必填。一行一个病句，不超过 500 字。", "这条隧道全长约五公里左右。"),
    ("类型", "可不填。从下拉列表里选，也可以写自己的叫法。", "成分赘余"),
    ("细类", "可不填。更具体的病因。", "约数重复"),
    ("解析", "可不填。错在哪里。", "“约”和“左右”都表示约数，保留一个即可。"),
    ("修改", "可不填。改正后的整句；填了才能用作练习卷里的正确选项。", "这条隧道全长约五公里。"),
    ("来源", "可不填，默认是文件名。", "初二（3）班周记"),
)

# A row's place, and its fields or what is wrong with it.
_Entry = tuple[str, dict[str, str] | str]


@dataclass(frozen=True)
class Imported:
    """The good rows, and a line about each bad one that begins with its place."""

    examples: list[Example]
    problems: list[str]


def read(path: Path, *, max_bytes: int | None = files.MAX_BYTES) -> Imported:
    """The examples in a file with one of SUFFIXES. A `max_bytes` of None lifts the size limits."""
    data, suffix = files.read(path, SUFFIXES, max_bytes), path.suffix.lower()
    entries = _json_entries(files.text(data)) if suffix in JSON_SUFFIXES else _table_entries(data, suffix)
    imported = Imported([], [])
    seen: dict[str, str] = {}
    source = files.legal(path.name)
    for place, fields in entries:
        if isinstance(fields, str):
            imported.problems.append(f"{place}：{fields}")
        elif fault := _fault(fields):
            imported.problems.append(f"{place}：{fault}")
        elif (key := identity(Plain.of(fields["text"]).text)) in seen:
            imported.problems.append(f"{place}：与{seen[key]}的句子重复，只保留前一个。")
        else:
            seen[key] = place
            imported.examples.append(_example(fields, source))
    if not imported.examples and not imported.problems:
        raise DiscernError("文件里没有找到例句。请一行写一个病句，并把那一列的表头写成“句子”。")
    return imported


def write(examples: Iterable[Example], path: Path) -> None:
    """Export to an xlsx that `read` reads back."""
    rows = (
        (
            *(example.text, example.type, example.pattern, example.reason, example.correction, example.source),
            *(ORIGIN_NAMES.get(origin or "") for origin in (example.type_origin, example.reason_origin)),
        )
        for example in examples
    )
    book = Workbook(write_only=True)
    tables.add_sheet(book, "例句", _WIDTHS | {"类型来源": 14, "解析来源": 14}, rows)
    tables.save(book, path)


def template(path: Path) -> None:
    """Write an empty table to fill in, with a sheet that says how."""
    book = Workbook(write_only=True)
    types = DataValidation(type="list", formula1=f'"{",".join(TYPES)}"', allow_blank=True, sqref="B2:B5000")
    tables.add_sheet(book, "例句", _WIDTHS, ()).data_validations.append(types)
    tables.add_sheet(book, "填写说明", {"列": 8, "怎么填": 56, "示例": 44}, _GUIDE)
    tables.save(book, path)


def _json_entries(content: str) -> Iterator[_Entry]:
    if re.match(r"\s*(\[\s*\{|\{\s*\n\s*\")", content):
        raise DiscernError('这是整块的 JSON，不是 JSON Lines。请改成一行一个 {"text": "…"}，或存为 .xlsx。')
    for number, line in enumerate(content.split("\n"), 1):
        if line := tables.cell([line], 0):
            try:
                entry = json.loads(line, strict=False)
            except (ValueError, RecursionError):
                entry = None
            if not isinstance(entry, dict):
                yield f"第 {number} 行", '不是有效的 JSON 对象，请写成 {"text": "…"} 的形式。'
            elif entry.get("format") != store.FORMAT:
                yield f"第 {number} 行", _json_fields(entry)


def _json_fields(entry: dict[str, Any]) -> dict[str, str] | str:
    fields = {}
    for field, key in _keys(tuple(entry)).items():
        value = entry[key]
        if isinstance(value, list) and all(isinstance(part, str) for part in value) and field != "text":
            value = "、".join(value[:1] if field == "correction" else value)
        if isinstance(value, dict | list):
            return f"{field} 须是一段文字，请改正。"
        fields[field] = "" if value is None else tables.cell([str(value)], 0)
    return fields


@lru_cache(maxsize=64)
def _keys(keys: tuple[str, ...]) -> dict[str, str]:
    return {field: keys[column] for field, column in tables.named(keys).items() if field in _FIELDS}


def _table_entries(data: bytes, suffix: str) -> Iterator[_Entry]:
    sheets = tables.sheets(data, suffix)
    for sheet in sheets:
        size, columns = tables.header(sheet.rows)
        if not sheet.rows or (len(sheets) > 1 and _ABOUT.search(sheet.name) and len(columns) < 2):
            continue
        columns = _completed(sheet.rows[size:], columns)
        if "text" in columns:
            yield from _sheet_entries(sheet, size, columns, suffix)
        else:
            yield sheet.place(sheet.rows[0][0]), "没有找到句子所在的列，请把那一列的表头写成“句子”。"


def _completed(rows: Sequence[tables.Row], named: dict[str, int]) -> dict[str, int]:
    """The named columns and the sentence's; with no header, whichever others their cells give away."""
    columns = dict(named)

    def infer(field: str, fits: Any) -> None:
        if field not in columns and (column := tables.column_of(rows, columns.values(), fits)) is not None:
            columns[field] = column

    if not named:
        infer("type", lambda content: len(content) <= 9 and not lines.is_finished(content) and _type(content))
    infer("text", tables.is_sentence)
    if not named and "text" in columns:
        sentences = [tables.cell(cells, columns["text"]) for _, cells in rows[: tables.SAMPLE]]
        infer("correction", lambda content: any(are_variants(content[:LONGEST_FIELD], s) for s in sentences))
        infer("reason", tables.is_sentence)
    if not columns and all(len(cells) == 1 for _, cells in rows):
        return {"text": 0}
    return columns


def _sheet_entries(sheet: tables.Sheet, size: int, columns: dict[str, int], suffix: str) -> Iterator[_Entry]:
    headings = sheet.rows[size - 1][1] if size else None
    for number, cells in sheet.rows[: max(size - 1, 0)]:
        if lines.is_finished(tables.cell(cells, columns["text"])):
            yield sheet.place(number), "在表头上方，未导入。如果是例句，请移到表头下面。"
    rows = sheet.rows[size:]
    finished = sum(lines.is_finished(tables.cell(cells, columns["text"])) for _, cells in rows)
    shared = _merged_down(sheet, [columns[field] for field in ("type", "pattern", "source") if field in columns])
    for number, cells in rows:
        fields = {
            field: shared.get((number, column)) or tables.cell(cells, column)
            for field, column in columns.items()
            if field in _FIELDS
        }
        text = fields["text"]
        if cells == headings or not any(tables.cell(cells, column) for column in columns.values()):
            continue
        is_alone = not any(fields[field] for field in fields if field != "text")
        is_first = not size and number == rows[0][0]
        if is_alone and 2 * finished >= len(rows) and is_chinese(text) and lines.is_heading(text, is_first):
            yield sheet.place(number), f"“{text}”像是标题或附注，未导入。如果是例句，请加上句号。"
        elif suffix == ".csv" and _is_split(cells, headings, columns["text"]):
            yield (sheet.place(number), "句子可能被英文逗号分成了几列。请改用中文逗号，或加上表头后存为 .xlsx。")
        else:
            label = lines.NUMBER.match(text) if suffix == ".txt" else None
            yield sheet.place(number), fields | {"text": text[label.end() :].strip()} if label else fields


def _is_split(cells: list[str], headings: list[str] | None, column: int) -> bool:
    """Whether a comma typed in a sentence seems to have been taken for the end of its cell."""
    if headings:
        return any(map(str.strip, cells[len(headings) :]))
    return any(
        han_count(left) > 3 and not lines.is_finished(left.strip()) and not _type(left) and han_count(right)
        for left, right in pairwise(cells[max(column - 1, 0) : column + 2])
    )


def _merged_down(sheet: tables.Sheet, columns: Sequence[int]) -> dict[tuple[int, int], str]:
    """What a cell merged down one of these columns says of each row, by row number and column."""
    cells = dict(sheet.rows)
    tops = {(top + 1, left): bottom + 1 for (top, left), (bottom, _) in sheet.merged}
    shared = {}
    for column in columns:
        content, last = "", 0
        for number in cells if tops else ():
            if (number, column) in tops:
                content, last = tables.cell(cells[number], column), tops[number, column]
            elif number <= last:
                shared[number, column] = content
    return shared


def _fault(fields: dict[str, str]) -> str | None:
    text = fields.get("text", "")
    if any(map(_SURROGATE.search, fields.values())):
        return "含有残缺的字符，请重新输入这一行。"
    if len(text) > MAX_CHARACTERS:
        return f"句子有 {len(text):,} 字，超过了 {MAX_CHARACTERS} 字，请只留下有语病的那一句。"
    if not is_chinese(text) or han_count(text) < 3:
        return "没有中文句子，请补上或删去这一行。"
    if max(map(len, fields.values())) > LONGEST_FIELD:
        return f"有一栏超过了 {LONGEST_FIELD:,} 字，请缩短。"
    return None


def _example(fields: dict[str, str], source: str) -> Example:
    text = fields["text"]
    stated, pattern, reason, correction = (
        "" if _NOTHING.fullmatch(fields.get(field, "")) else fields[field]
        for field in ("type", "pattern", "reason", "correction")
    )
    if len(reason) <= 9 and not stated and reason in (*TYPES, *PATTERN_NAMED):
        stated, reason = reason, ""  # A column headed 病因 holds either.
    if _is_advice(correction, text):
        reason, correction = f"{reason} {correction}".strip(), ""
    type_ = _type(stated) or stated or _type(pattern) or ""

    def origin(field: str, value: str) -> Origin | None:
        return _ORIGINS.get(fields.get(field, ""), "person") if value else None

    return Example(
        text=text,
        type=type_,
        pattern=pattern or (stated if stated in PATTERN_NAMED else ""),
        reason=reason,
        correction=correction if correction not in ("", text) else None,
        source=fields.get("source") or source,
        type_origin=origin("type_origin", type_),
        reason_origin=origin("reason_origin", reason),
    )


def _is_advice(correction: str, text: str) -> bool:
    """Whether a correction says what to do (删去“使”) instead of giving the mended sentence."""
    return any(word not in text for word in _INSTRUCTION.findall(correction)) and not are_variants(correction, text)


@lru_cache(maxsize=1024)
def _type(stated: str) -> str | None:
    return type_named_in(simplified(stated))
