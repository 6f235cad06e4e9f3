"""Sentence in, report out, through the shipped models."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest
from servers import stand_in_server

from discern_core import DiscernError, llm, tfo
from discern_core.settings import Settings

CASES = {
    case["name"]: case["text"]
    for case in map(json.loads, (Path(__file__).parent / "inputs/typed.jsonl").read_text("utf-8").split("\n")[:-1])
}
FAULTY = "通过这次活动，使我明白了合作的重要。"


def marked(report):
    return report.text[report.findings[0].start : report.findings[0].end]


def only(discern, name):
    [report] = discern.check_text(CASES[name]).reports
    return report


def test_importing_the_package_loads_no_heavy_library():
    code = "import sys, discern_core, discern_core.cli; sys.exit(bool({'torch', 'gradio'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], cwd=Path(__file__).parent.parent).returncode == 0


@pytest.mark.parametrize(
    ("sentence", "type_", "corrections"),
    [
        (FAULTY, "成分残缺", ["通过这次活动，我明白了合作的重要。", "这次活动，使我明白了合作的重要。"]),
        ("那棵银杏大约有二十米左右。", "成分赘余", ["那棵银杏大约有二十米。", "那棵银杏有二十米左右。"]),
        ("班会通过并讨论了春游的方案。", "语序不当", ["班会讨论并通过了春游的方案。"]),
        (
            "食堂每天消毒，防止疾病不再传播。",
            "不合逻辑",
            ["食堂每天消毒，防止疾病传播。", "食堂每天消毒，防止疾病再传播。"],
        ),
    ],
)
def test_a_faulty_sentence_gets_its_type_and_fix(discern, sentence, type_, corrections):
    report = discern.check(sentence)
    assert (report.verdict, report.findings[0].type) == ("error", type_)
    assert report.correction in corrections
    assert marked(report)[:2] in report.findings[0].reason
    assert [example.type for example in report.examples] == [type_] * 3


@pytest.mark.parametrize("sentence", ["窗外下起了小雨。", "请同学们明天早上八点到操场集合。", "你吃饭了吗？"])
def test_a_sound_sentence_stays_unflagged(discern, sentence):
    report = discern.check(sentence)
    assert (report.verdict, report.findings, report.correction) == ("ok", (), None)


def test_the_json_object_keeps_its_contract(discern):
    report = json.loads(json.dumps(discern.check(FAULTY, k=2).to_dict()))
    assert {"text", "start", "verdict", "probability", "correction"} <= report.keys()
    assert {"start", "end", "type", "pattern", "reason", "replacement"} <= report["findings"][0].keys()
    assert {"text", "score", "type", "reason", "correction", "source"} <= report["examples"][1].keys()
    assert "".join(report["tree"]["words"]) == FAULTY
    assert report["tree"]["relations"][report["tree"]["heads"].index(0)] == "HED"
    assert (len(report["examples"]), report["llm"]) == (2, None)


def test_script_punctuation_and_spaces_do_not_change_the_verdict(discern):
    typings = [FAULTY, "通過這次活動，使我明白了合作的重要。", "通过 这次活动, 使我明白了合作的重要.", FAULTY[:-1]]
    assert len({report.probability for report in discern.check_many(typings)}) == 1


def test_a_report_does_not_depend_on_its_neighbours_or_on_other_threads(discern):
    sentences = [FAULTY, CASES["latin"], "好。", CASES["decimal"]]
    alone = [discern.check(sentence) for sentence in sentences]
    assert discern.check_many(sentences) == alone
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(discern.check, sentences)) == alone


def test_spaces_survive_in_the_correction(discern):
    report = only(discern, "spaces")
    assert marked(report) in ("通过", "使")
    assert report.correction == report.text.replace(marked(report), "")


@pytest.mark.parametrize("name", ["latin", "formula"])
def test_a_fix_changes_only_its_own_span(discern, name):
    report = only(discern, name)
    assert marked(report) in ("大约", "左右")
    assert report.correction == CASES[name].replace(marked(report), "")


def test_traditional_text_is_judged_as_simplified_and_mended_in_its_own_script(discern):
    traditional, simplified = only(discern, "traditional"), discern.check("这部著作的作者大约花了十年左右的时间。")
    assert (traditional.verdict, traditional.probability) == ("error", simplified.probability)
    assert "左右" in marked(traditional)
    assert discern.check("班會通過並討論了春遊的方案。").correction == "班會討論並通過了春遊的方案。"


@pytest.mark.parametrize("name", ["quotes", "decimal", "emoji"])
def test_awkward_but_sound_text_is_one_unflagged_sentence(discern, name):
    report = only(discern, name)
    assert report.text == CASES[name]
    assert report.verdict != "error"
    assert [report.text[start:end] for start, end in report.tree.spans] == list(report.tree.words)
    assert "".join(report.tree.words) == report.text


def test_blank_foreign_and_over_long_text_each_get_a_message(discern):
    with pytest.raises(DiscernError, match="请输入"):
        discern.check(CASES["invisible"])
    with pytest.raises(DiscernError, match="20,000"):
        discern.check("字" * 20_001)
    with pytest.raises(DiscernError, match="k 须是"):
        discern.check(FAULTY, k=99)
    report = only(discern, "not-chinese")
    assert (report.verdict, report.probability, report.tree) == ("skipped", None, None)
    assert "不是中文" in report.note
    assert [report.verdict for report in discern.check_many(["", FAULTY])] == ["skipped", "error"]


def test_typed_text_adds_no_line_to_the_prompt(discern):
    lines = discern.check(CASES["prompt"]).prompt.split("\n")
    assert [line.split(":")[0] for line in lines[1:]] == ["Input", "语义错误类型", "原因", "Output", "Input", "Output"]


def test_a_run_on_sentence_is_checked_to_its_end(discern):
    report = only(discern, "run-on")
    assert "".join(report.tree.words) == CASES["run-on"]
    assert report.tree.heads.count(0) == 1
    assert marked(report) in "大约走了三个小时左右"


def test_a_line_break_does_not_end_the_sentence(discern):
    assert marked(only(discern, "broken-lines")) in ("不", "不再")


def test_an_exam_question_is_answered(discern):
    passage = discern.check_text(CASES["choice"])
    stem, *options = passage.reports
    assert stem.verdict == "skipped"
    assert [option.label for option in options] == list("ABCD")
    assert passage.answers[0].ranking[0][0] == max(options, key=lambda option: option.answer).label == "C"
    reversed_ = discern.check_text(CASES["choice"].replace("没有语病", "有语病"), k=0)
    assert reversed_.answers[0].ranking[-1][0] == "C"


def test_findings_are_reported_by_number(discern):
    text = CASES["numbered"]
    reports = discern.check_text(text).reports
    assert [finding.label for report in reports for finding in report.findings] == ["②"]
    assert all(text.startswith(report.text, report.start) for report in reports)


def with_server(discern, server):
    return replace(discern, llm=llm.load(Settings(llm_url=server.url, llm="stand-in")))


def test_the_stream_grows_from_verdict_to_examples_to_the_models_reply(discern):
    with stand_in_server(lambda prompt: ["是", "。", "缺少主语"]) as server:
        verdict, examples, *replies = with_server(discern, server).stream(FAULTY)
    assert (verdict.verdict, verdict.examples, examples.llm) == ("error", (), None)
    assert examples.prompt == tfo.prompt(FAULTY, examples.examples[:1])
    assert [report.llm.reply for report in replies[:2]] == ["是", "是。"]
    assert (replies[-1].llm.has_error, replies[-1].llm.done) == (True, True)


def test_a_failing_language_model_leaves_the_rest_of_the_report(discern):
    with stand_in_server([401]) as server:
        asking = with_server(discern, server)
        reports = [asking.check(FAULTY), *asking.check_many([FAULTY])]
    for report in reports:
        assert replace(report, llm=None) == discern.check(FAULTY)
        assert "401" in report.llm.problem
