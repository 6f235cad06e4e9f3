import csv
import io
import zipfile
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from discern_core import DiscernError, files, tables
from discern_core.corpora.table import labelled

INPUTS = Path(__file__).parent / "inputs"
WRONG, RIGHT = "这条隧道全长约五公里左右。", "他的建议得到了大家的支持。"
ANY = (".docx", ".xlsx", ".txt", ".csv")


def written(folder, name, content):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def rows_of(text, suffix=".csv"):
    return tables.sheets(text.encode(), suffix)[0].rows


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk", "big5"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_text_is_read_however_it_was_saved(encoding, newline):
    text = "上周六，我們全班去植物園參觀。\n園裡的植物大約有兩千種左右。\n"
    assert files.text(text.replace("\n", newline).encode(encoding)) == text


def test_bytes_that_are_no_text_are_refused():
    with pytest.raises(DiscernError, match="UTF-8"):
        files.text(bytes(range(256)))


@pytest.mark.parametrize(
    ("name", "content", "advice"),
    [
        ("a.doc", b"x", "另存为 .docx"),
        ("a.WPS", b"x", "另存为 .docx"),
        ("a.xls", b"x", "另存为 .xlsx"),
        ("a.pdf", b"x", "转成 .docx"),
        ("a.jpg", b"x", "提取文字"),
        ("a", b"x", "没有扩展名"),
        ("a.docx", b"", "空的"),
        ("a.docx", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "去掉密码"),
        ("a.docx", b"%PDF-1.7", "其实是 PDF"),
        ("a.txt", b"\xff\xd8\xff\xe0", "其实是图片"),
        ("a.xlsx", WRONG.encode(), "不是真正的 .xlsx"),
        ("a.csv", (INPUTS / "bank.xlsx").read_bytes(), "改为 .xlsx"),
        ("a.xlsx", (INPUTS / "essay.docx").read_bytes(), "改为 .docx"),
        ("a.docx", (INPUTS / "essay.docx").read_bytes()[:9000], "已损坏"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_of_the_wrong_kind_gets_advice(tmp_path, name, content, advice):
    with pytest.raises(DiscernError, match=advice):
        files.read(written(tmp_path, name, content), ANY)


def test_a_missing_file_and_a_folder_get_advice(tmp_path):
    with pytest.raises(DiscernError, match="找不到"):
        files.read(tmp_path / "a.txt", ANY)
    with pytest.raises(DiscernError, match="文件夹"):
        files.read(tmp_path, ANY)


def test_size_is_limited_packed_and_unpacked(tmp_path):
    path = tmp_path / "a.docx"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", b" " * 11 * files.MB)
    with pytest.raises(DiscernError, match="太大"):
        files.read(path, ANY, max_bytes=100)
    with pytest.raises(DiscernError, match="解压后超过 10 MB"):
        files.read(path, ANY, max_bytes=files.MB)
    assert files.read(path, ANY, max_bytes=None) == path.read_bytes()


def test_a_stray_cell_far_away_is_refused_before_it_is_read(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["BZ1000000"] = WRONG, "x"
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(DiscernError, match="1,000,000 行、BZ 列"):
        tables.sheets((tmp_path / "a.xlsx").read_bytes(), ".xlsx")


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.lists(st.tuples(st.text('句子，。"\n,;a'), st.text('好"\n,')).map(list), max_size=5),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_what_a_spreadsheet_quotes_is_read_back(rows, quoting):
    rows = [["句子", "解析"], *rows]
    csv.writer(buffer := io.StringIO(), quoting=quoting).writerows(rows)
    assert rows_of(buffer.getvalue()) == [(n, row) for n, row in enumerate(rows, 1) if "".join(row).strip()]


@pytest.mark.parametrize("mark", [",", ";", "\t"])
def test_the_delimiter_is_found(mark):
    assert rows_of(f"标题\n\n句子{mark}类型\n{WRONG}{mark}赘余\n")[-1] == (4, [WRONG, "赘余"])


def test_typed_quotes_are_kept_and_swallow_no_row():
    text = '1\t"别急，他说。\n0\t他说：别急。"\n1\t"好"是他说的。\n'
    assert [cells for _, cells in rows_of(text, ".tsv")] == [line.split("\t") for line in text.splitlines()]


def test_text_stays_text_in_a_sheet(tmp_path):
    book = openpyxl.Workbook(write_only=True)
    tables.add_sheet(book, "表", {"=列": 9}, [("=1+1",), ("#N/A",), ("甲\x00乙\ud800",), (3,)])
    tables.save(book, tmp_path / "a.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "a.xlsx").active["A"]
    assert [(cell.value, cell.data_type) for cell in cells] == [
        *((text, "s") for text in ("=列", "=1+1", "#N/A", "甲 乙 ")),
        (3, "n"),
    ]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.tsv", f"1\t{WRONG}\n0\t{RIGHT}\n"),
        ("a.tsv", f"期中测试\t\n1\t{WRONG}\n0\t{RIGHT}\n"),
        ("a.txt", f"1\t{WRONG}\n0\t{RIGHT}\n"),
        ("a.csv", f"text,label\n{WRONG},TRUE\n{RIGHT},false\n"),
        ("a.csv", f"期中测试,,\n\n序号,句子,是否有语病\n1,{WRONG},是\n2,{RIGHT},否\n,合计,\n"),
        ("a.csv", f"{WRONG},有语病\n{RIGHT},无语病\n"),
        ("a.csv", f"11,{WRONG},1\n12,{RIGHT},0\n"),
    ],
)
def test_labelled_tables(tmp_path, name, content):
    rows = labelled(written(tmp_path, name, content))
    assert [(row.text, row.faulty) for row in rows] == [(WRONG, True), (RIGHT, False)]


def test_a_tab_inside_a_labelled_sentence_is_kept(tmp_path):
    rows = labelled(written(tmp_path, "a.tsv", f"0\t{RIGHT}\n1\t他说，\t{WRONG}\n1\t{WRONG}\n"))
    assert rows[1].text == f"他说，\t{WRONG}"


def test_a_labelled_workbook_may_hold_numbers_and_booleans(tmp_path):
    book = openpyxl.Workbook()
    for row in (("标签", "句子", "类型"), (1, WRONG, "成分赘余"), (False, RIGHT, None)):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    assert [(row.faulty, row.type) for row in labelled(tmp_path / "a.xlsx")] == [(True, "成分赘余"), (False, "")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f"句子,标签\n{WRONG},1\n{RIGHT},也许\n", "第 3 行的标签“也许”"),
        (f"句子,标签\n{WRONG},\n", "第 2 行缺少标签"),
        (f"句子,是否正确\n{WRONG},否\n", "是否有语病"),
        (f"{WRONG}\n", "没有找到"),
    ],
)
def test_a_doubtful_label_is_never_guessed(tmp_path, content, message):
    with pytest.raises(DiscernError, match=message):
        labelled(written(tmp_path, "a.csv", content))
