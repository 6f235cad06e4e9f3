import shutil
import zipfile
from pathlib import Path

import docx
import openpyxl
import pytest
from test_office_marking import appearance, commented

from discern_core import DiscernError
from discern_core.bank import store
from discern_core.office import results
from discern_core.office.review import review
from discern_core.schema import Finding, Report

INPUTS = Path(__file__).parent / "inputs"
ESSAYS = [INPUTS / name for name in ("essay-gbk.txt", "essay-utf16.txt", "essay.docx")]


def findings(file):
    return [(report.text, report.verdict, report.findings) for report in file.reports]


def test_the_essays_give_the_same_findings_on_the_exact_words(discern, tmp_path):
    gbk, utf16, word = review(discern, ESSAYS, tmp_path).files
    assert findings(gbk) == findings(utf16) == findings(word)[:-1]
    assert gbk.reports[0].verdict == "skipped" and word.sentences == 5
    assert all(word.reports[index].findings for index in (2, 3, 5))
    for file in (gbk, word):
        words = [report.text[f.start : f.end] for report in file.reports for f in report.findings]
        assert sorted(words) == sorted(marked for _, marked in commented(file.marked))
    assert appearance(docx.Document(word.marked)) == appearance(docx.Document(ESSAYS[2]))


def test_a_class_with_bad_and_same_named_files(discern, tmp_path):
    example = store.read(store.STARTER)[0]
    paths = [tmp_path / name for name in ("a/作文.txt", "旧.doc", "b/作文.txt", "作文-批注.docx", "=表.csv")]
    for path in paths:
        path.parent.mkdir(exist_ok=True)
        path.write_text(example.text, encoding="utf-8")
    shutil.copy(ESSAYS[2], paths[3])
    before = [path.read_bytes() for path in paths]
    steps = []
    done = review(discern, paths, tmp_path, lambda *step: steps.append(step))

    assert [path.read_bytes() for path in paths] == before
    assert steps == sorted(steps) and steps[-1] == (500, 500)
    assert [file.name for file in done.files] == ["作文.txt", "旧.doc", "作文 (2).txt", "作文-批注.docx", "=表.csv"]
    assert [bool(file.problem) for file in done.files] == [False, True, False, False, False]
    assert len(set(done.downloads)) == 6 and all(path.is_file() for path in done.downloads)
    assert zipfile.ZipFile(done.archive).namelist() == [path.name for path in done.downloads[1:]]
    assert done.counts[0] == results.Count("作文.txt", example.type, 1, 0)
    assert example.reason in openpyxl.load_workbook(done.files[4].marked).active["A1"].comment.text
    summary = openpyxl.load_workbook(done.summary)
    assert summary["明细"].max_row - 1 == sum(count.errors + count.doubts for count in done.counts)
    assert summary["未能检查"]["A2"].value == "旧.doc" and ".docx" in summary["未能检查"]["B2"].value
    assert all(cell.data_type != "f" for sheet in summary for row in sheet for cell in row)


def test_a_question_in_a_document_is_answered_on_its_stem(discern, tmp_path):
    stem = "下列句子没有语病的一项是（  ）"
    options = ["通过这次旅行，使我增长了见识。", "这间教室大约能坐五十人左右。", "他的建议得到了大家的支持。"]
    document = docx.Document()
    for text in ("单元练习", stem, *map("{}．{}".format, "ABCD", [*options, "我们要防止事故不再发生。"])):
        document.add_paragraph(text)
    document.save(tmp_path / "练习.docx")
    done = review(discern, [tmp_path / "练习.docx"], tmp_path)
    [file] = done.files
    assert [report.label for report in file.reports if report.verdict != "skipped"] == list("ABCD")
    note, words = commented(file.marked)[0]
    assert note.startswith("参考答案：C") and words == stem and done.archive is None


def test_every_question_of_a_long_paper_is_answered(discern, tmp_path):
    options = [
        f"{letter}．{example.correction}" for letter, example in zip("ABCD", store.read(store.STARTER), strict=False)
    ]
    (tmp_path / "试卷.txt").write_text("\n".join(["下列句子有语病的一项是（ ）", *options] * 10), encoding="utf-8")
    [file] = review(discern, [tmp_path / "试卷.txt"], tmp_path).files
    assert len(file.answers) == 10 and file.sentences == 40


@pytest.mark.parametrize("after", [0, 3, 6])
def test_cancelling_leaves_nothing(discern, tmp_path, after):
    calls = []

    def progress(done, total):
        calls.append(done)
        if len(calls) > after:
            raise DiscernError("已取消")

    with pytest.raises(DiscernError, match="已取消"):
        review(discern, ESSAYS, tmp_path, progress)
    assert len(calls) == after + 1 and not list(tmp_path.iterdir())


@pytest.mark.parametrize(("count", "message"), [(0, "请先选择"), (101, "最多检查 100 个")])
def test_the_number_of_files_is_limited(discern, tmp_path, count, message):
    with pytest.raises(DiscernError, match=message):
        review(discern, ESSAYS[:1] * count, tmp_path)


def test_the_summary_counts_a_linked_finding_once_and_doubts_apart(tmp_path):
    halves = (Finding(0, 1, "语序不当", "", "理由"), Finding(3, 4, "语序不当", "", "理由", linked=True))
    reports = (
        Report("甲乙丙丁。", verdict="error", probability=0.9, findings=halves),
        Report("=戊己。", verdict="unsure", probability=0.5, findings=(Finding(1, 2, "自定", "", "理由"),)),
    )
    file = results.Checked("a.txt", reports=reports, places=("第 1 行", "第 2 行"))
    results.write_summary([file], path := tmp_path / "汇总.xlsx")
    assert results.Review((file,), path, None).counts == [
        results.Count("a.txt", "语序不当", 1, 0),
        results.Count("a.txt", "自定", 0, 1),
    ]
    book = openpyxl.load_workbook(path)
    assert list(book["按文件"].values)[1] == ("a.txt", 2, 1, 1, 1, *[0] * 7)
    assert [(row[2], row[5], row[6]) for row in list(book["明细"].values)[1:]] == [
        ("有语病", "甲乙丙丁。", "甲……丁"),
        ("拿不准", "=戊己。", "戊"),
    ]
    assert sum(name.startswith("xl/charts/") for name in zipfile.ZipFile(path).namelist()) == 2
