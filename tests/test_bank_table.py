import json
from dataclasses import replace
from pathlib import Path

import openpyxl
import pytest

from discern_core import DiscernError
from discern_core.bank import table
from discern_core.schema import Example

INPUTS = Path(__file__).parent / "inputs"
FIRST, SECOND, THIRD = (
    "通过这次实验，使我们明白了浮力的原理。",
    "这条隧道全长约五公里左右。",
    "我们要认真改正并找出作业里的错误。",
)
MENDED, REASON = "这条隧道全长约五公里。", "“约”和“左右”重复。"


@pytest.fixture
def read(tmp_path):
    def read(name, content):
        (tmp_path / name).write_text(content, encoding="utf-8")
        return table.read(tmp_path / name)

    return read


def texts(imported):
    return [example.text for example in imported.examples]


def places(imported):
    return [problem.partition("：")[0] for problem in imported.problems]


@pytest.mark.parametrize("name", ["bank.xlsx", "bank-excel-gbk.csv"])
def test_a_teachers_table(name):
    imported = table.read(INPUTS / name)
    assert texts(imported) == [FIRST, SECOND, THIRD] and not imported.problems
    assert imported.examples[1] == Example(SECOND, "成分赘余", "", REASON, MENDED, name, "person", "person")


@pytest.mark.parametrize(
    "header",
    [
        "病句（必填）,错误类型,错因分析,修改后的句子\n",
        " Sentence ,Error Type,Explanation,CORRECTION\n",
        "原句*,類型,理由,改正：\n",
        "学生写的话,类型,解析,修改\n",
        "",
    ],
)
def test_headers_in_other_words_or_none(read, header):
    imported = read("a.csv", f"{header}{SECOND},赘余,{REASON},{MENDED}\n")
    assert imported.examples == [Example(SECOND, "成分赘余", "", REASON, MENDED, "a.csv", "person", "person")]
    assert not imported.problems


def test_a_text_file_is_a_sentence_a_line(read):
    imported = read("a.txt", f"病句积累\n\n1. {FIRST}\n（2）{SECOND}\n他说,大约三天左右。\n")
    assert texts(imported) == [FIRST, SECOND, "他说,大约三天左右。"]
    assert places(imported) == ["第 1 行"]


@pytest.mark.parametrize("header", ["句子\n", "\n"])
def test_a_sentence_cut_by_a_typed_comma_is_reported(read, header):
    imported = read("a.csv", f"{header}{SECOND}\n{FIRST.replace('，', ',')}\n{THIRD}\n")
    assert texts(imported) == [SECOND, THIRD] and places(imported) == ["第 3 行"]


def test_types_patterns_and_advice(read):
    rows = f"句子,类型,修改\n{FIRST},我的叫法,删去“使”\n{SECOND},约数重复,无\n{THIRD},,{THIRD}\n"
    first, second, third = read("a.csv", rows).examples
    assert (first.type, first.reason, first.correction) == ("我的叫法", "删去“使”", None)
    assert (second.type, second.pattern, second.correction) == ("成分赘余", "约数重复", None)
    assert third == Example(THIRD, source="a.csv")


def test_bad_rows_are_reported_by_the_number_a_spreadsheet_shows(read):
    rows = [
        "句子,解析",
        f'{FIRST},"两行\n解析"',
        "",
        "hello,x",
        f"{'长' * 501},",
        f" {FIRST[:-1]},又来",
        ",忘了",
        SECOND,
    ]
    imported = read("a.csv", "\n".join(rows))
    assert texts(imported) == [FIRST, SECOND]
    assert places(imported) == [f"第 {number} 行" for number in (4, 5, 6, 7)]
    assert "501" in imported.problems[1] and "与第 2 行" in imported.problems[2]


def test_json_lines(read):
    lines = [
        json.dumps({"text": FIRST, "type": "missing", "reason": None, "source": "周记", "extra": {"a": 1}}),
        "",
        '{"text": "没写完',
        '{"text": "残缺的字\\ud83d在这里。"}',
        '["句子"]',
        '{"text": ["句子"]}',
        "[" * 100_000,
        json.dumps({"句子": f"{SECOND[:4]}\u2028{SECOND[4:]}", "correction": [MENDED]}, ensure_ascii=False),
    ]
    imported = read("a.jsonl", "\n".join(lines))
    assert imported.examples[0] == Example(FIRST, "成分残缺", source="周记", type_origin="person")
    assert imported.examples[1].correction == MENDED
    assert places(imported) == [f"第 {number} 行" for number in range(3, 8)]


@pytest.mark.parametrize(("name", "content"), [("a.json", '[\n {"text": "句子"}]'), ("a.csv", "句子,类型\n")])
def test_a_file_with_no_rows_is_refused(read, name, content):
    with pytest.raises(DiscernError, match="一行"):
        read(name, content)


def test_several_sheets_and_a_type_merged_down(tmp_path):
    book = openpyxl.Workbook()
    book.active.title = "说明"
    book.active.append(["本表由初二语文组整理。"])
    first, second, hidden = (book.create_sheet(name) for name in ("一班", "二班", "旧"))
    for row in (("类型", "句子"), ("成分赘余", SECOND), (None, "他大约十岁左右。"), (None, FIRST)):
        first.append(row)
    first.merge_cells("A2:A3")
    second["B3"], second["C3"], second["C4"] = 1, THIRD, SECOND
    hidden["A1"], hidden.sheet_state = "这是藏起来的句子。", "hidden"
    book.save(tmp_path / "a.xlsx")
    imported = table.read(tmp_path / "a.xlsx")
    assert [example.type for example in imported.examples] == ["成分赘余", "成分赘余", "", ""]
    assert imported.problems == ["工作表“二班”第 4 行：与工作表“一班”第 2 行的句子重复，只保留前一个。"]


def test_an_export_is_read_back_whole(tmp_path):
    examples = [
        Example(SECOND, "成分赘余", "约数重复", REASON, MENDED, "自带", "model-written", "mined"),
        Example("=1+1，这个式子大约等于二左右。", "自定", source="@周记", type_origin="detector"),
        Example("①他\n大约十岁左右😀", source="甲"),
    ]
    table.write(examples, tmp_path / "a.xlsx")
    assert table.read(tmp_path / "a.xlsx") == table.Imported(examples, [])
    table.write([replace(examples[0], reason="甲\x0b乙")], tmp_path / "a.xlsx")
    assert table.read(tmp_path / "a.xlsx").examples[0].reason == "甲 乙"


def test_the_template_gives_only_what_is_filled_in(tmp_path):
    table.template(path := tmp_path / "a.xlsx")
    book = openpyxl.load_workbook(path)
    book.active["A2"] = FIRST
    book.save(path)
    assert table.read(path) == table.Imported([Example(FIRST, source="a.xlsx")], [])


def test_the_size_limit_can_be_lifted():
    with pytest.raises(DiscernError, match="太大"):
        table.read(INPUTS / "bank.xlsx", max_bytes=1000)
    assert len(table.read(INPUTS / "bank.xlsx", max_bytes=None).examples) == 3
