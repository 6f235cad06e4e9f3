"""The paper's experiments, with the shipped models and a scripted server. Sentences are model-written."""

import copy
import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.image import imread
from servers import SMOL, stand_in_server
from sklearn.metrics import precision_recall_fscore_support

from discern_core import dss, llm, semm, tfo
from discern_core.analysis import Analyst
from discern_core.corpora.csed import Labelled
from discern_core.errors import DiscernError
from discern_core.evaluation import charts, demonstrations, paper
from discern_core.evaluation.experiments import balanced, run
from discern_core.evaluation.methods import METHODS
from discern_core.evaluation.metrics import classification, share
from discern_core.evaluation.results import table
from discern_core.schema import Example

ROWS = [
    Labelled("通过这次比赛，使我懂得了坚持的意义。", True, ("我从赛场上学到了永不放弃。",)),
    Labelled("他大约十岁左右。", True),
    Labelled("图书馆每天早上八点开门。", False),
    Labelled("我们在河边种下了二十棵柳树。", False),
]
LEAKS = [
    Example("通过这次比赛，使他懂得了坚持的意义！"),
    Example("圖書館每天早上八點開門。"),
    Example("那孩子的岁数约莫十来岁上下。", correction="他大约十岁。"),
    Example("我从赛场上学到了永不放弃的。"),
]
EXAMPLES = [
    Example("经过老师的讲解，让大家明白了道理。"),
    Example("这条路大概有五公里上下。"),
    Example("春天的杭州是美丽的季节。"),
    Example("我们要防止事故不再发生。"),
    Example("能否努力是成功的关键。"),
    Example("博物馆展出了两千年前新出土的文物。"),
    Example("他的写作水平明显改进了。"),
]
MINED = "语义错误类型：搭配不当\n原因：主语和宾语不能搭配。"


def sentences_in(prompt):
    return [line.removeprefix("Input: ") for line in prompt.split("\n") if line.startswith("Input: ")]


def is_mining(prompt):
    return prompt.startswith(semm.INSTRUCTION)


def oracle(prompt):
    if is_mining(prompt):
        return [MINED]
    return ["是。" if any(row.faulty and row.text == sentences_in(prompt)[-1] for row in ROWS) else "否。"]


def predictions(out):
    return [json.loads(line) for line in (out / "predictions.jsonl").read_text("utf-8").splitlines()]


def record(out):
    return json.loads((out / "results.json").read_text("utf-8"))


def with_model(discern, **options):
    changed = replace(discern.settings, **options)
    return replace(discern, settings=changed, llm=llm.load(changed))


def with_bank(discern, examples):
    library = copy.copy(discern.library)
    library.banks = {"small": library.private(examples)}
    return replace(discern, library=library)


@pytest.fixture(scope="module")
def small(discern):
    return with_bank(discern, LEAKS + EXAMPLES)


@pytest.fixture
def server():
    with stand_in_server(oracle) as running:
        yield running


@pytest.fixture
def served(small, server):
    return with_model(small, llm="stand-in", llm_url=server.url.replace("//", "//user:secret@"))


@pytest.fixture
def no_charts(monkeypatch):
    """Drawing takes longer than all else in a small run."""
    monkeypatch.setattr(charts, "draw", lambda *_: None)


def test_wilson_interval_matches_newcombes_worked_example():
    found = share([True] * 81 + [False] * 182)
    assert (found.low, found.high, found.count) == pytest.approx((0.2553, 0.3662, 263), abs=1e-4)


def test_an_unreadable_reply_is_never_right_and_never_an_alarm():
    scores = classification([True, True, False, False], [True, None, None, False])
    values = {name: score.value for name, score in scores.items()}
    assert values == pytest.approx(
        {"precision": 1, "recall": 0.5, "f1": 2 / 3, "accuracy": 0.5, "false_alarms": 0, "unreadable": 0.5}
    )


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.lists(st.tuples(st.booleans(), st.sampled_from([True, False, None])), min_size=1, max_size=40))
def test_scores_agree_with_scikit_learn_and_lie_in_their_intervals(pairs):
    truth, said = zip(*pairs, strict=True)
    scores = classification(truth, said)
    expected = precision_recall_fscore_support(truth, list(map(bool, said)), average="binary", zero_division=0)
    assert [scores[name].value for name in ("precision", "recall", "f1")] == pytest.approx(expected[:3])
    assert all(score.low - 1e-9 <= score.value <= score.high + 1e-9 for score in scores.values())
    assert scores == classification(truth, said)


def test_table_1_is_copied_consistently():
    for row in paper.TABLE_1:
        harmonic = 2 * row.precision * row.recall / (row.precision + row.recall)
        # The paper's own RoBERTa+DP+ row is 0.3 off.
        assert row.f1 == pytest.approx(harmonic, abs=0.35 if row.name == "RoBERTa+DP+" else 0.11)
        assert row.method in METHODS


def test_samples_are_balanced_and_nested():
    rows = [Labelled(str(number), number % 4 == 0) for number in range(100)]
    assert [row.faulty for row in balanced(rows, 20)].count(True) == 10
    assert len(balanced(rows, 7)) == 7
    assert set(balanced(rows, 7)) < set(balanced(rows, 20))
    for size in (-4, 1, 52):
        with pytest.raises(DiscernError, match="--sample"):
            balanced(rows, size)


def test_every_method_runs_and_is_written_out(served, server, tmp_path, monkeypatch):
    rankings, steps, ranked = [], [], dss.ranked
    monkeypatch.setattr(dss, "ranked", lambda *given: rankings.append(given) or ranked(*given))
    results = run(served, ROWS, tmp_path, progress=lambda *step: steps.append(step))

    accuracy = {result.method: result.scores["accuracy"].value for result in results}
    assert list(accuracy) == list(METHODS)
    assert accuracy["always"] == 0.5
    assert all(accuracy[result.method] == 1 for result in results if result.shots is not None)
    assert len(rankings) == 3 * len(ROWS)
    assert len(set(server.prompts)) == len(server.prompts)

    asked = [prompt for prompt in server.prompts if not is_mining(prompt)]
    assert steps[-1] == (len(asked), len(asked))
    shapes = {(each.split("\n")[0], each.count("Output: 是"), each.count("原因: 主语和宾语")) for each in asked}
    assert shapes == {
        *((tfo.INSTRUCTION, k, reasons) for k in range(5) for reasons in (0, k)),
        (tfo.TEMPLATE_A, 1, 1),
        (tfo.TEMPLATE_B, 1, 1),
    }
    assert {text for each in asked for text in sentences_in(each)[:-1]} <= {each.text for each in EXAMPLES}

    written = record(tmp_path)
    assert (written["model"], written["parser"]["key"]) == ("stand-in", served.analyst.parser.key)
    assert list(written["banks"].values()) == [{"examples": 11, "variants_left_out": 4}]
    assert written["semm"]["explained"] == len(server.prompts) - len(asked)
    assert (tmp_path / "results.txt").read_text("utf-8") == table(results) + "\n"
    assert all(np.ptp(imread(tmp_path / name)) for name in ("methods.png", "k.png"))
    assert not any(b"secret" in file.read_bytes() for file in tmp_path.rglob("*.*"))
    assert all(served.library.banks["small"].mine.needs(example) for example in EXAMPLES)

    reports = [analysis.report for analysis in served.analyst.analyse([row.text for row in ROWS])]
    for line, report in zip(predictions(tmp_path), reports, strict=True):
        assert (line["text"], line["probability"]) == (report.text, report.probability)
        assert line["predictions"]["detector"] == (report.probability >= 0.5)
        assert line["predictions"]["detector-sure"] == (report.verdict == "error")


def test_the_chart_tells_the_papers_figures_from_ours(served, tmp_path, no_charts):
    axes = charts.methods(run(served, ROWS[:1], tmp_path, methods=["no-examples"])).axes[0]
    drawn = dict(zip(*reversed(axes.get_legend_handles_labels()), strict=True))
    assert drawn.pop("Measured, with 95% interval")[0].get_xdata().tolist() == [100]
    assert [points.get_offsets()[0, 0] for points in drawn.values()] == [52.4, 52.1]
    assert all("paper" in label for label in drawn)


def test_variants_of_rows_outside_the_sample_are_left_out_too(served, tmp_path, no_charts):
    run(served, ROWS, tmp_path, methods=["jaccard"], sample=2)
    assert record(tmp_path)["data"]["scored"] == len(predictions(tmp_path)) == 2
    assert [bank["variants_left_out"] for bank in record(tmp_path)["banks"].values()] == [len(LEAKS)]


def test_an_example_judged_sound_is_replaced_only_under_semm(served, server, tmp_path, no_charts):
    run(served, ROWS[:1], tmp_path, methods=["no-semm-k4"])
    before = predictions(tmp_path)[0]["examples"]["kernel"]
    assert not any(map(is_mining, server.prompts))

    replies = {before[0]: "没有语义错误。", before[1]: "这句话没有语病。", before[2]: "Hmm."}
    server.script = lambda prompt: [replies.get(sentences_in(prompt)[-1], "是。")]
    for _ in range(2):
        run(served, ROWS[:1], tmp_path, methods=["no-semm-k4", "discern"])
        assert predictions(tmp_path)[0]["examples"] == {"kernel": before, "kernel+semm": [before[2]]}
        assert record(tmp_path)["semm"] == {"explained": 0, "dropped": 2, "unchanged": 1}
    # What the model did not explain, the detector does not explain for it.
    assert server.prompts[-1] == tfo.prompt(ROWS[0].text, [Example(before[2])])


def test_a_model_that_drops_every_example_stops_the_run(served, server, tmp_path, monkeypatch):
    monkeypatch.setattr(demonstrations, "_ROUNDS", 3)
    server.script = ["没有语义错误。"]
    with pytest.raises(DiscernError, match="--only"):
        run(served, ROWS[:1], tmp_path, methods=["discern"])


def test_an_interrupted_run_asks_only_what_is_missing(served, server, tmp_path, no_charts):
    server.script = lambda prompt: [400] if ROWS[0].text in prompt else oracle(prompt)
    with pytest.raises(DiscernError, match="HTTP 400"):
        run(served, ROWS, tmp_path, methods=["discern"])
    [journal] = tmp_path.glob("journal/verdicts-*.jsonl")
    journal.write_bytes(journal.read_bytes() + b'{"key": "torn')

    server.script = oracle
    server.bodies.clear()
    [result] = run(served, ROWS, tmp_path, methods=["discern"])
    assert [sentences_in(prompt)[-1] for prompt in server.prompts] == [ROWS[0].text]
    assert result.scores["accuracy"].value == 1


def test_a_rare_refusal_counts_as_unreadable(served, server, tmp_path, no_charts):
    server.script = lambda prompt: [400] if "第7个" in prompt else ["是。"]
    rows = [Labelled(f"这是第{number}个句子。", True) for number in range(25)]
    [result] = run(served, rows, tmp_path, methods=["no-examples"])
    assert result.scores["unreadable"].value == 1 / 25
    assert record(tmp_path)["prompts"] == {"distinct": 25, "refused": 1}


def test_another_model_or_bank_reuses_nothing(served, server, tmp_path, no_charts):
    others = [with_model(served, llm="other"), with_model(served, max_tokens=99)]
    for discern in (served, *others, with_bank(served, [Example("他把作业不交给老师。")])):
        server.bodies.clear()
        run(discern, ROWS[:1], tmp_path, methods=["discern"])
        assert list(map(is_mining, server.prompts)) == [True, False]


def test_a_recalibrated_detector_reuses_nothing(small, tmp_path, no_charts):
    detector = copy.copy(small.analyst.detector)
    detector.config = replace(detector.config, intercept=-100.0)
    run(small, ROWS[:2], tmp_path)
    run(replace(small, analyst=Analyst(small.analyst.parser, detector)), ROWS[:2], tmp_path)
    assert all(line["probability"] < 1e-9 for line in predictions(tmp_path))


def test_without_a_language_model_the_rest_still_runs(small, tmp_path):
    (tmp_path / "k.png").write_text("From an earlier run.")
    results = run(small, [ROWS[1], Labelled("Not Chinese.", False)], tmp_path)
    unreadable = {result.method: result.scores["unreadable"].value for result in results}
    assert unreadable == {"always": 0, "detector": 0.5, "detector-sure": 0.5}
    assert [file.name for file in tmp_path.glob("*.png")] == ["methods.png"]


def test_what_cannot_be_run_is_refused(small, served, tmp_path):
    (tmp_path / "file").touch()
    for discern, rows, out, methods, message in (
        (small, ROWS, tmp_path, ["bert"], "bert.*no-semm"),
        (small, ROWS, tmp_path, ["table1"], "--llm"),
        (replace(small, llm_problem="未能加载"), ROWS, tmp_path, [], "未能加载"),
        (small, [], tmp_path, [], "没有可评测"),
        (small, ROWS, tmp_path / "file", [], "--out"),
        (with_bank(served, LEAKS[:1]), ROWS, tmp_path, ["jaccard"], "--bank"),
    ):
        with pytest.raises(DiscernError, match=message):
            run(discern, rows, out, methods=methods)


def test_a_real_local_model_is_asked_once(small, tmp_path, no_charts):
    discern = with_model(small, llm=SMOL, max_tokens=2)
    passes = []
    discern.llm.network.register_forward_hook(lambda *_: passes.append(1))
    first = run(discern, ROWS[1:2], tmp_path, methods=["no-examples"])
    assert passes
    passes.clear()
    assert run(discern, ROWS[1:2], tmp_path, methods=["no-examples"]) == first
    assert not passes
    assert record(tmp_path)["model"] == SMOL
