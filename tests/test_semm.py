"""Figure 2's prompt, the reading of its replies, and the journal of what was mined."""

import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from servers import STALL, stand_in_server

from discern_core import llm, semm
from discern_core.errors import DiscernError
from discern_core.schema import Example
from discern_core.semm import Mechanism, Mine, read_mechanism
from discern_core.settings import Settings
from discern_core.taxonomy import TYPES

SENTENCE = "由于缺少练习，使他的水平大约下降了一半左右。"
REPLY = "语义错误类型：成分赘余\n原因：“大约”和“左右”重复。"
WHY = "“大约”和“左右”重复。"
EXAMPLES = [Example(f"第{number}句。") for number in range(20)]
DETECTED = Example(SENTENCE, "成分残缺", "谓语残缺", "可能缺少谓语", None, "", "detector", "detector")


@pytest.fixture
def server():
    with stand_in_server([REPLY]) as running:
        yield running


@pytest.fixture
def model(server):
    return llm.load(Settings(llm_url=server.url, llm="stand-in"))


@pytest.fixture
def journal(tmp_path):
    return tmp_path / "mined.jsonl"


def test_the_prompt_is_figure_2():
    assert semm.prompt("他来\n了。") == (
        "以下句子有语义错误，分析并列出具体的语义错误类型及原因。\nInput: 他来了。\nOutput:"
    )


@pytest.mark.parametrize(
    ("reply", "type_", "reason"),
    [
        (REPLY, "成分赘余", WHY),
        (f"<think>像是搭配不当，没有语病？</think>{REPLY}", "成分赘余", WHY),
        (f"{REPLY}\n修改建议：删去“左右”。", "成分赘余", WHY),
        (f"{REPLY}\nInput: 别的句子。\nOutput: 没有语义错误", "成分赘余", WHY),
        (f"{semm.prompt(SENTENCE)} {REPLY}", "成分赘余", WHY),
        (REPLY + WHY * 20, "成分赘余", WHY),
        (f"### 语义错误类型\n**语义冗余**\n\n### 原因分析：\n- {WHY}\n\n### 修改后\n略", "成分赘余", WHY),
        (f"1. **错误类型**：重复啰嗦\n   **原因**：{WHY}\n2. **错误类型**：缺主语\n   **原因**：略。", "成分赘余", WHY),
        (f"这个句子存在语义错误。具体如下：\n1. 语义重复：{WHY}", "成分赘余", f"语义重复：{WHY}"),
        (f"{SENTENCE}\n错误类型：句式杂糅，原因是两种说法混用。", "结构混乱", "两种说法混用。"),
        ("“缺少”用得对，不是搭配不当，而是语序不当。", "语序不当", "“缺少”用得对，不是搭配不当，而是语序不当。"),
        ("句子没有语义错误，但是缺少主语。", "成分残缺", "缺少主语。"),
        ("语义错误类型：修辞失误\n原因：比喻不贴切。", "", "比喻不贴切。"),
        (f"是。{WHY}", "成分赘余", WHY),
        ("语义错误类型：歧义", "表意不明", ""),
        ("It has a word order error.", "语序不当", ""),
    ],
)
def test_type_and_reason_are_read(reply, type_, reason):
    assert read_mechanism(reply, SENTENCE) == Mechanism(True, type_, reason)


@pytest.mark.parametrize(
    ("reply", "has_error"),
    [
        ("这个句子没有语义错误，搭配得当，逻辑清楚。", False),
        ("语义错误类型：无\n原因：句子通顺。", False),
        ("该句没有语病，但可以写得更生动。", False),
        ("句子没有语义错误。但是，如果改为“重要性”，更能避免歧义。", False),
        ("否", False),
        ("否。搭配合理。", False),
        ("", None),
        ("今天天气不错。", None),
        ("<think>可能是成分残缺", None),
        (semm.prompt(SENTENCE), None),
        (SENTENCE, None),
    ],
)
def test_no_error_and_unreadable_are_told_apart(reply, has_error):
    assert read_mechanism(reply, SENTENCE) == Mechanism(has_error)


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.lists(st.sampled_from([*"\n。：“”* 但", "原因", "类型", "重复", "修改", "没有", "语病", "长" * 150])))
def test_any_reply_gives_a_known_type_and_a_short_line(parts):
    mechanism = read_mechanism("".join(parts), SENTENCE)
    assert mechanism.type in ("", *TYPES)
    assert len(mechanism.reason) <= semm.MAX_REASON
    assert "\n" not in mechanism.reason


def test_mining_fills_gaps_and_never_overwrites_a_writer(model, journal):
    mine = Mine(journal)
    assert mine.apply(DETECTED) == DETECTED
    mine.run(model, [DETECTED])
    mined = Example(SENTENCE, "成分赘余", "", WHY, type_origin="mined", reason_origin="mined")
    assert mine.apply(DETECTED) == mine.apply(Example(SENTENCE)) == mined
    assert mine.apply(replace(DETECTED, type="成分赘余", pattern="约数重复")).pattern == "约数重复"
    for origin in ("person", "model-written"):
        typed = replace(DETECTED, type_origin=origin)
        assert mine.apply(typed) == replace(typed, reason=WHY, reason_origin="mined")
        explained = replace(typed, text="另一句。", reason_origin=origin)
        assert not mine.needs(explained)
        assert mine.apply(replace(explained, text=SENTENCE)) == replace(explained, text=SENTENCE)


def test_entries_with_no_error_are_left_out_unless_a_person_explained_them(server, model, journal):
    server.script = ["这个句子没有语义错误。"]
    mine = Mine(journal)
    mine.run(model, [DETECTED])
    assert mine.apply(replace(DETECTED, correction="改过的句子。")) is None
    for kept in (replace(DETECTED, type_origin="person"), replace(DETECTED, reason_origin="person")):
        assert mine.apply(kept) == kept


def test_an_unreadable_reply_is_recorded_but_a_failure_is_not(server, model, journal):
    server.script = [401]
    with pytest.raises(DiscernError):
        Mine(journal).run(model, [DETECTED])
    assert Mine(journal).needs(DETECTED)
    server.script = ["嗯。"]
    Mine(journal).run(model, [DETECTED])
    assert not Mine(journal).needs(DETECTED)
    assert Mine(journal).apply(DETECTED) == DETECTED


def test_a_killed_run_resumes_with_nothing_lost_or_repeated(server, model, journal):
    answered = {semm.prompt(example.text) for example in EXAMPLES[:6]}
    server.script = lambda prompt: [REPLY if prompt in answered else STALL]
    code = """if True:
        import sys, pathlib
        from discern_core import llm, schema, semm, settings
        model = llm.load(settings.Settings(llm_url=sys.argv[1]))
        examples = [schema.Example(f"第{number}句。") for number in range(20)]
        semm.Mine(pathlib.Path(sys.argv[2])).run(model, examples, lambda done, _: print(done, flush=True))
    """
    with subprocess.Popen([sys.executable, "-c", code, server.url, journal], stdout=subprocess.PIPE) as child:
        assert any(int(line) == 6 for line in child.stdout)
        child.kill()
    with journal.open("a") as file:
        file.write('{"key": "torn')
    server.script, steps = [REPLY], []
    mine = Mine(journal)
    mine.run(model, EXAMPLES * 2, lambda *step: steps.append(step))
    assert steps == [(done, 14) for done in range(1, 15)]
    assert all(server.prompts.count(prompt) == 1 for prompt in answered)
    assert all(Mine(journal).apply(example).reason == WHY for example in EXAMPLES)


@pytest.mark.parametrize("on_disk", [True, False])
def test_threads_share_one_request_per_sentence(server, model, journal, on_disk):
    mine, together = Mine(journal if on_disk else None), threading.Barrier(6, timeout=30)

    def visit(first):
        together.wait()
        wanted = EXAMPLES[first : first + 3]
        mine.run(model, wanted)
        return [mine.apply(example).reason for example in wanted]

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(visit, range(6))) == [[WHY] * 3] * 6
    assert len(server.prompts) == 8


def test_when_one_thread_fails_another_asks_again(server, model, journal):
    mine, asked, fail = Mine(journal), threading.Event(), threading.Event()
    scripts = iter([[asked.set, fail.wait, 401], [REPLY]])
    server.script = lambda _: next(scripts)
    with ThreadPoolExecutor(2) as pool:
        first = pool.submit(mine.run, model, [DETECTED])
        assert asked.wait(30)
        second = pool.submit(mine.run, model, [DETECTED])
        fail.set()
    assert isinstance(first.exception(), DiscernError)
    assert second.exception() is None
    assert mine.apply(DETECTED).reason == WHY
