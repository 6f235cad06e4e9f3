import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import corpus
import docx
import pytest
import treebank
from servers import stand_in_server

from discern_core import loading
from discern_core.bank.index import Indexer
from discern_core.bank.library import Library
from discern_core.cli import main
from discern_core.corpora import written
from discern_core.taxonomy import PATTERN_CODED

ROOT = Path(__file__).parent.parent
INPUTS = ROOT / "tests" / "inputs"
FAULTY = "通过这次活动，使我明白了合作的重要。"


@pytest.fixture
def run(discern, home, tmp_path, monkeypatch, capsys):
    """Run a command in this process, on the models that are already loaded."""

    def bare(settings):
        library = Library(Indexer(discern.analyst.parser, discern.analyst.detector))
        return replace(discern, settings=settings, library=library, status={})

    def command(*arguments, status=0):
        assert main([str(argument) for argument in arguments]) == status
        return capsys.readouterr()

    monkeypatch.setattr(loading, "bare", bare)
    monkeypatch.setenv("DISCERN_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("DISCERN_LLM", "none")
    monkeypatch.chdir(tmp_path)
    return command


def objects(output):
    return [json.loads(line) for line in output.splitlines()]


def program(*arguments, stdin=b"", **variables):
    command = [sys.executable, "-m", "discern_core", *arguments]
    return subprocess.run(command, input=stdin, capture_output=True, cwd=ROOT, env=os.environ | variables)


def test_the_program_prints_only_json_one_object_a_line(discern):
    text = f"{FAULTY}天晴了。\r\n\r\n  \r\nHello there\r\n"
    done = program("check", "--lines", "--json", "--parser", "builtin", "--llm", "none", stdin=text.encode("gbk"))
    assert done.returncode == 0, done.stderr
    reports = objects(done.stdout)
    assert [(r["text"], r["verdict"]) for r in reports] == [(f"{FAULTY}天晴了。", "error"), ("Hello there", "skipped")]


def test_a_first_start_with_no_network_gives_a_message(tmp_path):
    done = program("check", FAULTY, HF_HUB_OFFLINE="1", HF_HOME=str(tmp_path), HF_HUB_CACHE=str(tmp_path))
    assert done.returncode == 1
    assert "HF_ENDPOINT" in done.stderr.decode() and b"Traceback" not in done.stderr


def test_a_sentence_in_words(run):
    out = run("check", f"\x1b[2J{FAULTY}", "--backbone", "--svg", "trees").out
    assert all(part in out for part in ("[有语病", "成分残缺", "修改：", "主干：", "例3"))
    assert "\x1b" not in out
    assert "明白" in "".join(ElementTree.parse("trees/1.svg").getroot().itertext())


def test_options_come_from_flags_before_variables(run, monkeypatch):
    monkeypatch.setenv("DISCERN_K", "5")
    assert len(objects(run("check", FAULTY, "--json").out)[0]["examples"]) == 5
    assert len(objects(run("check", FAULTY, "--json", "--k", "1").out)[0]["examples"]) == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["check", " "], "请输入"),
        (["check", FAULTY, "--k", "many"], "'many'"),
        (["check", FAULTY, "--decay", "2"], "decay"),
        (["check", FAULTY, "--bank", "nothing"], "nothing"),
        (["check", "--file", "absent.txt"], "absent.txt"),
        (["bank", "remove", "starter"], "不能删除"),
        (["bank", "mine"], "语言模型"),
        (["bank", "add", "csed", "--from", "."], "CSED-C"),
        (["worksheet", "--type", "没有这类"], "没有符合"),
        (["evaluate", "retrieval"], "--file"),
        (["deploy", "no-owner"], "OWNER/NAME"),
    ],
)
def test_bad_input_names_its_cause(run, arguments, cause):
    assert cause in run(*arguments, status=1).err


def test_files_are_checked_past_a_bad_one_and_marked_on_request(run):
    Path("scan.pdf").write_bytes(b"%PDF-1.7")
    printed = run("check", "--json", "--file", "scan.pdf", INPUTS / "essay-gbk.txt", INPUTS / "essay.docx", status=1)
    mended = [Path(r["file"]).name for r in objects(printed.out) if r["correction"]]
    assert (mended.count("essay-gbk.txt"), mended.count("essay.docx")) == (2, 3)
    assert "PDF" in printed.err
    run("check", "--file", INPUTS / "essay.docx", "--out", "marked")
    assert len(docx.Document("marked/essay-批注.docx").comments) >= 3


def test_a_bank_is_added_used_mined_exported_and_removed(run):
    Path("own.jsonl").write_text('{"text": "这口古井大约有八米左右深。"}\nnot json\n', encoding="utf-8")
    assert "2" in run("bank", "add", "own.jsonl", "--name", "own").err
    assert run("bank", "list").out.splitlines()[1] == "own\t1"
    with stand_in_server(["语义错误类型：重复\n原因：两个约数词连用。"]) as server:
        assert "新分析 1 句" in run("bank", "mine", "own", "--llm", "stand-in", "--llm-url", server.url).out
    run("bank", "export", "own", "copy.xlsx")
    assert "已经存在" in run("bank", "template", "copy.xlsx", status=1).err
    run("bank", "remove", "own")
    run("bank", "add", "copy.xlsx")
    [example] = objects(run("check", FAULTY, "--json", "--bank", "copy").out)[0]["examples"]
    assert (example["reason"], example["reason_origin"]) == ("两个约数词连用。", "mined")


def test_worksheets_by_type_and_by_likeness(run):
    assert "4 道改错题、2 道选择题" in run("worksheet", "--type", "句式杂糅", "--corrections", 4, "--choices", 2).out
    assert "3 道改错题" in run("worksheet", "--like", FAULTY, "--out", "like.docx").out
    assert "成分残缺" in "".join(paragraph.text for paragraph in docx.Document("like.docx").paragraphs)


def test_evaluation_writes_each_parts_figures(run, tmp_path, monkeypatch):
    folders = ["--from", corpus.write(tmp_path / "csed"), "--gsd", treebank.write(tmp_path / "gsd")]
    pairs = written.pairs("heldout/textbook-dev.tsv")[::7]
    rows = ({"text": p.wrong, "type": PATTERN_CODED[p.code].type, "corrections": [p.right]} for p in pairs)
    Path("typed.jsonl").write_text("\n".join(map(json.dumps, rows)))
    # The shipped test sets are for published figures only.
    monkeypatch.setattr(written, "pairs", lambda glob, read=written.pairs: pairs if "heldout" in glob else read(glob))
    monkeypatch.setattr(written, "sentences", lambda glob: ["窗外下起了小雨。", FAULTY])

    def figures(part, *arguments):
        run("evaluate", part, *arguments)
        return json.loads(Path(f"evaluation/{part}.json").read_text())

    detector = figures("detector", *folders)
    assert detector["exam sentences"]["accuracy"]["count"] == 8
    assert detector["A-D questions"]["right"]["count"] == 2
    assert detector["everyday sound sentences"]["flagged"]["value"] == 0.5
    assert figures("diagnosis", "--file", "typed.jsonl")["diagnosis"] == detector["textbook errors"]
    assert detector["textbook errors"]["place"]["value"] > 0.7
    retrieval = figures("retrieval", "--file", "typed.jsonl")
    assert retrieval["focused"]["same_type"]["value"] > retrieval["random"]["same_type"]["value"]
    assert "50.0" in run("evaluate", *folders, "--only", "always").out
