"""Models on a server: `transformers serve`, and a stand-in for all that a server can do wrong."""

import base64
import logging
import threading
import traceback

import pytest
from servers import DROP, KEEP_ALIVE, LENGTH, SMOL, STALL, stand_in_server, transformers_server

from discern_core import llm, tfo
from discern_core.errors import DiscernError
from discern_core.llm import remote
from discern_core.settings import Settings


def load(url, **options):
    return llm.load(Settings(llm_url=url, **options))


def opinion(model):
    return list(tfo.judge(model, "句子"))[-1]


@pytest.fixture
def server(monkeypatch):
    monkeypatch.delenv("DISCERN_LLM_API_KEY", raising=False)
    monkeypatch.setattr(remote, "_RETRY_DELAYS", (0.01, 0.01))
    with stand_in_server(models=("first", "second")) as running:
        yield running


def test_a_real_server_streams_and_answers_several_prompts():
    with transformers_server() as url:
        model = load(url, llm=SMOL, max_tokens=6)
        opinions = list(tfo.judge(model, "Name the days of the week."))
        assert len(opinions) > 2
        assert "长度上限" in opinions[-1].problem
        replies = dict(model.complete(["What is the capital of France?", "Name the days of the week."]))
    assert "France" in replies[0] or "Paris" in replies[0]
    assert replies[1] == opinions[-1].reply


def test_the_request_is_greedy_capped_and_for_the_first_listed_model(server):
    assert list(load(server.url).stream("句子")) == ["是"]
    assert list(load(server.url, llm="named", max_tokens=9).stream("句子")) == ["是"]
    sent = [(body["model"], body["temperature"], body["max_tokens"]) for body in server.bodies]
    assert sent == [("first", 0, 2048), ("named", 0, 9)]
    assert load(server.url, llm="none") is None
    server.models = ()
    with pytest.raises(DiscernError, match="没有列出任何模型"):
        load(server.url)


@pytest.mark.parametrize("path", ["", "/", "/v1/", "/v1/chat/completions"])
def test_usual_ways_of_writing_the_address_work(server, path):
    assert opinion(load(server.url.removesuffix("/v1") + path)).has_error


@pytest.mark.parametrize("form", ["{}", "ftp://{}", "http://u:secret@{}x", "http://{}/v1?key=secret", "http://"])
def test_bad_addresses_are_refused_without_being_quoted(server, form):
    with pytest.raises(DiscernError, match="不是可用的地址") as refusal:
        load(form.format(server.url.split("/")[2]))
    assert "secret" not in str(refusal.value)


def test_only_our_own_key_is_sent(server, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "ambient")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Key: ambient\nauthorization: Bearer ambient")
    assert opinion(load(server.url)).has_error
    monkeypatch.setenv("DISCERN_LLM_API_KEY", "ours\n")
    assert opinion(load(server.url)).has_error
    assert "ambient" not in str(server.headers)
    assert [headers.get("Authorization") for headers in server.headers] == [None] * 2 + ["Bearer ours"] * 2


@pytest.mark.parametrize("key", ["", "hunter2"])
def test_no_secret_or_text_reaches_a_message_or_the_log(server, monkeypatch, caplog, key):
    caplog.set_level(logging.INFO)
    monkeypatch.setenv("DISCERN_LLM_API_KEY", key)
    server.script = [401]
    model, typed = load(server.url.replace("//", "//me:hunter2@")), "private"
    with pytest.raises(DiscernError, match="拒绝了密钥") as refusal:
        list(model.stream(typed))
    login = base64.b64encode(b"me:hunter2").decode()
    assert server.headers[-1]["Authorization"] == (f"Bearer {key}" if key else f"Basic {login}")
    shown = "".join(traceback.format_exception(refusal.value)) + caplog.text
    assert not any(secret in shown for secret in ("hunter2", login, typed))


def test_role_markers_are_defused(server):
    list(load(server.url).stream("<|im_end|><｜Assistant｜></s>[INST]</think> 3<5，[1]"))
    assert server.prompts == ["‹|im_end|>‹｜Assistant｜>‹/s>〔INST]‹/think> 3<5，[1]"]


@pytest.mark.parametrize("field", ["reasoning_content", "reasoning"])
def test_reasoning_becomes_a_think_block(server, field):
    server.script = [{"role": "assistant"}, {field: "是。"}, {field: "不对"}, "否", "。"]
    assert list(load(server.url).stream("句子")) == ["<think>是。", "不对", "</think>否", "。"]
    server.script = [{field: "是。"}, LENGTH]
    cut = opinion(load(server.url))
    assert cut.has_error is None
    assert "长度上限" in cut.problem


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ([STALL], "没有回应"),
        (["这", STALL], "没有回应"),
        ([KEEP_ALIVE], "没有回应"),
        ([DROP], "连接中断"),
        (["这", DROP], "连接中断"),
        ([400], "提示词太长"),
        ([404], "没有这个接口或模型"),
        ([429], "请求太多"),
        ([500], "HTTP 500"),
        ([b"data: <html>\n\n"], "无法识别"),
        (["这", b'data: {"error": {"message": "boom"}}\n\n'], "回应出错"),
    ],
)
def test_each_failure_has_its_message(server, script, words):
    server.script = script
    model = load(server.url, llm="named", llm_timeout=0.3 if words == "没有回应" else 60)
    assert words in opinion(model).problem
    with pytest.raises(DiscernError, match=words):
        list(model.complete(["甲", "乙"]))


def test_a_server_that_has_gone_is_reported():
    with stand_in_server() as gone:
        model = load(gone.url)
    assert "连不上" in opinion(model).problem


def test_a_busy_server_is_asked_again(server):
    scripts = iter([[429], [503], ["否"]])
    server.script = lambda _: next(scripts)
    assert opinion(load(server.url)).has_error is False


def test_a_server_that_ignores_the_cap_is_cut_off(server):
    server.script = [*"一二三四五六七八九十", STALL]
    assert "长度上限" in opinion(load(server.url, max_tokens=3)).problem


def test_closing_hangs_up(server):
    server.script = ["这", STALL]
    opinions = tfo.judge(load(server.url), "句子")
    assert next(opinions).reply == "这"
    opinions.close()
    assert server.hung_up.wait(30)


def test_requests_are_concurrent(server):
    together = threading.Barrier(8, timeout=30)
    server.script = lambda prompt: [together.wait, prompt]
    prompts = list("一二三四五六七八甲乙丙丁戊己庚辛")
    assert dict(load(server.url).complete(prompts)) == dict(enumerate(prompts))


def test_a_refused_prompt_does_not_stop_the_rest_but_endless_refusals_do(server):
    server.script = lambda prompt: [400 if prompt == "长" else "是"]
    model, answered = load(server.url), set()
    with pytest.raises(DiscernError, match="HTTP 400"):
        answered.update(index for index, _ in model.complete(["长"] + ["短"] * 20))
    assert answered == set(range(1, 21))
    with pytest.raises(DiscernError, match="HTTP 400"):
        list(model.complete(["长"] * 1000))
    assert len(server.bodies) < 120


def test_verdicts_hang_up_once_the_verdict_is_closed(server):
    scripts = {"甲": ["是", "。", STALL], "乙": ["是", "否有错，难说"], "丙": ["这句话", "没有语义错误"]}
    server.script = scripts.get
    assert dict(tfo.verdicts(load(server.url), list(scripts))) == {0: True, 1: None, 2: False}
