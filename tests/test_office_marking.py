"""Reading Word and Excel files and marking given places in them, which needs no model."""

import io
from pathlib import Path

import docx
import openpyxl
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree
from openpyxl.comments import Comment
from openpyxl.styles import Font

from discern_core import DiscernError
from discern_core.office import word
from discern_core.office.excel import ExcelFile
from discern_core.office.source import Note

INPUTS = Path(__file__).parent / "inputs"
WRONG = "园里的植物大约有两千种左右。"
SPACES = (
    f'{nsdecls("w", "m")} xmlns:v="urn:schemas-microsoft-com:vml" '
    'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'
)


def run(text, form=""):
    return f'<w:r><w:rPr>{form}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(text, form=""):
    return f"<w:p><w:pPr>{form}</w:pPr>{run(text)}</w:p>"


def saved(document):
    document.save(buffer := io.BytesIO())
    return buffer.getvalue()


def document_of(body):
    document = docx.Document()
    for element in parse_xml(f"<w:body {SPACES}>{body}</w:body>"):
        document.element.body[-1].addprevious(element)
    return document


def checked(opened):
    segments, _ = opened.source.read()
    return [opened.source.text[segment.start : segment.end] for segment in segments if not segment.skip]


def notes_on(opened, *words):
    return [Note(start := opened.source.text.index(word), start + len(word), word, True) for word in words]


def marked(opened, notes, folder):
    list(opened.mark(notes, path := folder / f"marked{opened.suffix}"))
    return path


def commented(path):
    """Each comment's text and the words in its range."""
    document = docx.Document(path)
    words, open_ = {}, set()
    for element in document.element.body.iter():
        if element.tag == qn("w:commentRangeStart"):
            open_.add(number := int(element.get(qn("w:id"))))
            words[number] = ""
        elif element.tag == qn("w:commentRangeEnd"):
            open_.remove(int(element.get(qn("w:id"))))
        elif element.tag == qn("w:t"):
            words |= {number: words[number] + element.text for number in open_}
    references = sorted(map(int, document.element.body.xpath(".//w:commentReference/@w:id")))
    assert not open_ and references == sorted(comment.comment_id for comment in document.comments)
    return [(comment.text, words[comment.comment_id]) for comment in document.comments]


def appearance(document):
    """Each character, tab and picture with its run's formatting and what the run lies in."""
    return [
        (sign, [etree.tostring(form) for form in run.findall(qn("w:rPr"))], run.getparent().tag)
        for run in document.element.body.iter(qn("w:r"))
        for child in run
        if child.tag not in (qn("w:rPr"), qn("w:commentReference"))
        for sign in (child.text if child.tag == qn("w:t") else [child.tag])
    ]


def test_the_essay_reads_the_same_in_every_format():
    gbk, utf16 = (word.from_text((INPUTS / f"essay-{name}.txt").read_bytes()) for name in ("gbk", "utf16"))
    assert checked(gbk) == checked(utf16) and len(checked(gbk)) == 4
    opened = word.from_docx((INPUTS / "essay.docx").read_bytes())
    assert checked(opened) == [*checked(gbk), "我们要防止这样的树木不再被砍伐。"]
    assert [block.place for block in opened.source.blocks[-2:]] == ["正文第 3 段", "表格第 1 段"]


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.text("甲乙 𠮷\t", min_size=1, max_size=5), min_size=1, max_size=4), st.data())
def test_any_spans_are_commented_exactly_and_nothing_else_changes(tmp_path_factory, texts, data):
    document = docx.Document()
    line = document.add_paragraph("句")
    for index, text in enumerate(texts):
        line.add_run(text).bold = index % 2 == 0
    ends = st.lists(st.integers(0, len(line.text)), min_size=2, max_size=2, unique=True).map(sorted)
    spans = data.draw(st.lists(ends, min_size=1, max_size=4))
    notes = [Note(*span, "批注") for span in spans]
    path = marked(word.from_docx(saved(document)), notes, tmp_path_factory.getbasetemp())
    assert [words for _, words in commented(path)] == [line.text[a:b].replace("\t", "") for a, b in spans]
    assert appearance(docx.Document(path)) == appearance(document)


def test_links_insertions_controls_and_pinyin_are_read_and_commented(tmp_path):
    document = document_of(
        f'<w:p>{run("园里")}<w:hyperlink w:anchor="a">{run("的植物", "<w:u/>")}</w:hyperlink>'
        f'<w:ins w:id="7" w:author="甲">{run("大约有")}</w:ins>{run("藏起", "<w:vanish/>")}'
        '<w:del w:id="8" w:author="甲"><w:r><w:delText>删掉</w:delText></w:r></w:del>'
        f"<w:r><w:ruby><w:rt>{run('liǎng')}</w:rt><w:rubyBase>{run('两')}</w:rubyBase></w:ruby></w:r>"
        f"<w:sdt><w:sdtContent>{run('千种左右。')}</w:sdtContent></w:sdt></w:p>"
        f"<w:sdt><w:sdtPr><w:showingPlcHdr/></w:sdtPr><w:sdtContent>{paragraph('单击此处输入文字。')}"
        "</w:sdtContent></w:sdt>"
        f"<w:p>{run('这里的')}<m:oMath><m:r><m:t>x</m:t></m:r></m:oMath>{run('是未知数。')}</w:p>"
    )
    document.add_comment(document.paragraphs[0].runs[0], "老师的批注", "王老师")
    opened = word.from_docx(saved(document))
    assert checked(opened) == [WRONG, "这里的x是未知数。"]
    path = marked(opened, notes_on(opened, "里的植", "大约", "左右", "两", "x是"), tmp_path)
    assert commented(path) == [
        ("老师的批注", "园里"),
        *((words, words) for words in ("里的植", "大约", "左右")),
        ("两", "liǎng两"),
        ("x是", "是"),
    ]
    assert appearance(docx.Document(path)) == appearance(document)


def test_nested_and_merged_cells_are_read_once(tmp_path):
    document = docx.Document()
    table = document.add_table(3, 2)
    table.cell(0, 0).merge(table.cell(1, 1)).text = WRONG
    table.cell(2, 0).add_table(1, 1).cell(0, 0).text = "他的建议得到了支持。"
    opened = word.from_docx(saved(document))
    assert checked(opened) == [WRONG, "他的建议得到了支持。"]
    assert commented(marked(opened, notes_on(opened, "得到"), tmp_path)) == [("得到", "得到")]


def test_a_text_box_is_read_once_and_commented_where_it_hangs(tmp_path):
    content = f"<w:txbxContent>{paragraph(WRONG)}</w:txbxContent>"
    box = f"<w:pict><v:shape><v:textbox>{content}</v:textbox></v:shape></w:pict>"
    document = document_of(
        f'<w:p>{run("请看旁边的")}<w:r><mc:AlternateContent><mc:Choice Requires="v">{box}</mc:Choice>'
        f"<mc:Fallback>{box}</mc:Fallback></mc:AlternateContent></w:r>{run('这个方框。')}</w:p>"
    )
    opened = word.from_docx(saved(document))
    assert checked(opened) == ["请看旁边的这个方框。", WRONG]
    path = marked(opened, notes_on(opened, "左右"), tmp_path)
    assert commented(path) == [("【文本框】左右", WRONG * 2)]
    assert appearance(docx.Document(path)) == appearance(document)


def test_headings_are_skipped_and_paragraphs_never_join():
    document = docx.Document()
    document.add_paragraph(WRONG)
    document.add_heading("为什么我们一定要多读书呢？", 2)
    halves = ["为了避免类似的事故不再", "发生，学校加强了安全教育。"]
    for text in (*halves, "\n".join(halves)):
        document.add_paragraph(text)
    assert checked(word.from_docx(saved(document))) == [WRONG, *halves, "\n".join(halves)]


@pytest.mark.parametrize("automatic", [False, True])
def test_exam_questions_are_found(automatic):
    options = [f"这是第{number}个选项的句子。" for number in "一二三四"]
    listed = '<w:numPr><w:ilvl w:val="0"/><w:numId w:val="90"/></w:numPr>'
    body = [
        paragraph(option, listed) if automatic else paragraph(f"{letter}．{option}")
        for letter, option in zip("ABCD", options, strict=True)
    ]
    document = document_of(paragraph("1. 下列句子没有语病的一项是（ ）") + "".join(body))
    document.part.numbering_part.element.extend(
        parse_xml(
            f'<w:numbering {SPACES}><w:abstractNum w:abstractNumId="90"><w:lvl w:ilvl="0">'
            '<w:numFmt w:val="upperLetter"/></w:lvl></w:abstractNum>'
            '<w:num w:numId="90"><w:abstractNumId w:val="90"/></w:num></w:numbering>'
        )
    )
    opened = word.from_docx(saved(document))
    [question] = opened.source.read()[1]
    assert checked(opened) == options and question.asks_for_error is False


def test_a_text_file_comes_back_as_a_document(tmp_path):
    opened = word.from_text("标题\r\n\r\n为了避免类似的事故不再\r\n发生，学校\x0c加强了教育。".encode())
    path = marked(opened, notes_on(opened, "不再\n发生"), tmp_path)
    lines = [line.text for line in docx.Document(path).paragraphs]
    assert lines == ["标题", "", "为了避免类似的事故不再", "发生，学校 加强了教育。"]
    assert commented(path) == [("不再\n发生", "不再发生")]


def test_a_run_on_sentence_is_covered_in_short_segments(tmp_path):
    text = "我们沿着河边一直往前走，" * 100
    opened = word.from_text(text.encode())
    path = marked(opened, [Note(995, 1005, "批注")], tmp_path)
    assert commented(path) == [("批注", text[995:1005])] and docx.Document(path).paragraphs[0].text == text
    segments = checked(opened)
    assert "".join(segments) == text and max(map(len, segments)) <= 500


def test_limits_on_a_files_text():
    assert len(word.from_text("好。".encode() * 100_000).source.text) == 200_000
    for open_ in (word.from_text, lambda data: ExcelFile(data, ".csv")):
        with pytest.raises(DiscernError, match="200,000"):
            open_("好。".encode() * 100_001)
    with pytest.raises(DiscernError, match="200,000"):
        word.from_docx(saved(document_of(paragraph("好。" * 1000) * 101)))
    with pytest.raises(DiscernError, match="没有中文"):
        word.from_docx(saved(docx.Document()))
    with pytest.raises(DiscernError, match="Excel 放不下"):
        ExcelFile("好。".encode() * 20_000, ".csv")


def test_a_workbook_keeps_its_content_and_is_marked_at_the_cell(tmp_path):
    book = openpyxl.Workbook()
    sheet = book.active
    for row in (("姓名", "作文里的句子", "分数"), ("张三", WRONG, 90), ("合计", "=不是公式", "=SUM(C2:C2)")):
        sheet.append(row)
    sheet["B3"].data_type, sheet["B2"].font = "s", Font(name="楷体", b=True)
    sheet["B2"].comment = Comment("老师的批注", "王老师")
    opened = ExcelFile(saved(book), ".xlsx")
    assert checked(opened) == [WRONG]
    path = marked(opened, notes_on(opened, "大约", "左右"), tmp_path)
    after = openpyxl.load_workbook(path)
    assert [[(c.value, c.data_type) for c in row] for row in after.active] == [
        [(c.value, c.data_type) for c in row] for row in sheet
    ]
    assert after.active["B2"].comment.text == "老师的批注\n\n大约\n\n左右"
    assert list(after["检查结果"].values)[1:] == [("Sheet B2", "大约"), ("Sheet B2", "左右")]
    stretches = openpyxl.load_workbook(path, rich_text=True).active["B2"].value
    assert [part.text for part in stretches if part.font.u] == ["大约", "左右"]
    assert all(part.font.rFont == "楷体" and part.font.b for part in stretches)


def test_a_csv_comes_back_as_a_workbook_of_text(tmp_path):
    opened = ExcelFile(f'007,=1+1\n\n甲\x01,"=1，{WRONG}"\n'.encode(), ".csv")
    sheet = openpyxl.load_workbook(marked(opened, notes_on(opened, "左右"), tmp_path)).active
    assert list(sheet.values) == [("007", "=1+1"), (None, None), ("甲 ", f"=1，{WRONG}")]
    assert sheet["B3"].comment.text == "左右" and sheet["B1"].data_type == sheet["B3"].data_type == "s"
