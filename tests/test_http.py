"""The server as a program sees it: /check, the limits, and who may do what."""

import json
import logging
import os
import shutil
import socket
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

import httpx
import pytest
from gradio_client import Client
from gradio_client.exceptions import AppError
from servers import stand_in_server

from discern_core import DiscernError, llm, web
from discern_core.llm import gpu
from discern_core.settings import Settings
from discern_core.web import access, events, server, visits

SENTENCE = "通过整理爷爷的照片，使我了解了家乡的历史。"


class Visitor:
    """Makes the requests that the page makes."""

    def __init__(self, site, headers=None):
        self.site, self.session = site, uuid.uuid4().hex
        self.http = httpx.Client(base_url=f"{site.local_url}gradio_api/", headers=headers, timeout=60)

    def join(self, element, *values, **data):
        [block] = [b._id for b in self.site.blocks.values() if getattr(b, "elem_id", None) == element]
        [index] = [index for index, event in self.site.fns.items() if (block, "click") in event.targets]
        body = {"fn_index": index, "data": values, "event_data": data, "session_hash": self.session}
        return self.http.post("queue/join", json=body)

    def click(self, element, *values, **data):
        """Everything that the server sends in reply, as one text."""
        self.join(element, *values, **data).raise_for_status()
        lines = self.http.get("queue/data", params={"session_hash": self.session}).text.splitlines()
        return json.dumps([json.loads(line[5:]) for line in lines if line], ensure_ascii=False)


@pytest.fixture(scope="module")
def served(discern):
    return replace(discern)


@pytest.fixture(scope="module")
def site(served):
    with closing(web.start(served)) as page:
        yield page


@pytest.fixture(scope="module")
def client(site):
    with closing(Client(site.local_url, verbose=False, analytics_enabled=False)) as connected:
        yield connected


@contextmanager
def consulting(served, script):
    with stand_in_server(script) as stand_in:
        served.llm = llm.load(Settings(llm_url=stand_in.url))
        try:
            yield stand_in
        finally:
            served.llm = None


def test_it_listens_on_localhost_with_one_public_endpoint(site, client):
    assert urlsplit(site.local_url).hostname == "127.0.0.1"
    assert list(client.view_api(return_format="dict")["named_endpoints"]) == ["/check"]


def test_check_returns_the_pipelines_reports(client, discern):
    text = f"今天天气很好。{SENTENCE}\nThe quick brown fox jumps over the lazy dog."
    expected = json.dumps([report.to_dict() for report in discern.check_text(text).reports])
    reports = client.predict(text=text, api_name="/check")
    assert reports == json.loads(expected)
    assert [report["verdict"] for report in reports[1:]] == ["error", "skipped"]


def test_check_answers_plain_http_even_with_half_an_emoji(site):
    url = f"{site.local_url}gradio_api/call/check"
    body = json.dumps({"data": [f"\ud83d{SENTENCE}"]})
    event = httpx.post(url, content=body, headers={"content-type": "application/json"}).json()["event_id"]
    [[report]] = json.loads(httpx.get(f"{url}/{event}", timeout=60).text.rsplit("data: ", 1)[1])
    assert report["text"] == f"\ufffd{SENTENCE}"


@pytest.mark.parametrize(
    ("text", "said"), [("\u200b ", "请输入"), ("好" * 20_001, "20,000"), (7, "须是文字")], ids=range(3)
)
def test_check_explains_bad_input(client, text, said):
    with pytest.raises(AppError, match=said):
        client.predict(text, api_name="/check")


def test_the_model_is_consulted_for_at_most_ten_sentences(client, served):
    with consulting(served, ["是"]) as stand_in:
        assert {report["llm"] for report in client.predict("今天很热。" * 11, api_name="/check")} == {None}
        assert not stand_in.bodies
        assert all(r["llm"]["has_error"] for r in client.predict("今天很热。" * 10, api_name="/check"))


def test_a_slow_model_fills_the_queue_without_holding_up_the_page(site, served, monkeypatch):
    release, url = threading.Event(), f"{site.local_url}gradio_api/call/check"
    with consulting(served, [release.wait, "是"]) as stand_in, httpx.Client() as http:
        try:
            for _ in range(events.GROUPS["api"] + 1):
                http.post(url, json={"data": ["今天很热。"]}).raise_for_status()
            while len(stand_in.bodies) < events.GROUPS["api"]:
                time.sleep(0.05)
            assert "相似病句" in Visitor(site).click("go", SENTENCE, 3, "focused")
            monkeypatch.setattr(site._queue, "max_size", 1)
            refused = http.post(url, json={"data": [SENTENCE]})
            assert (refused.status_code, "full" in refused.text) == (503, True)
        finally:
            release.set()


def test_thirty_visitors_see_only_their_own_text(site):
    def seen(number):
        reply = Visitor(site).click("go", f"他的学号是{7700 + number}号。", 1, "focused")
        return [other for other in range(30) if f"{7700 + other}号" in reply]

    with ThreadPoolExecutor(30) as pool:
        assert list(pool.map(seen, range(30))) == [[number] for number in range(30)]


def test_limits_hold_on_the_server(site):
    visitor = Visitor(site)
    assert "20,000" in visitor.click("go", "好" * 20_001, 3, "focused")
    assert "0 到 10" in visitor.click("go", SENTENCE, 999, "focused")
    assert "可选" in visitor.click("go", SENTENCE, 3, "other")
    assert "0 到 50" in visitor.click("make", [], [], "", 10**6, 0, 1)
    assert visitor.join("go", "x" * access.MAX_BODY, 3, "focused").status_code == 413
    assert visitor.http.post("run/check", json={"data": [SENTENCE]}).status_code == 404


def test_a_visitor_cannot_name_a_path_or_a_url(site, tmp_path, monkeypatch):
    monkeypatch.setenv("GRADIO_TEMP_DIR", str(tmp_path / "uploads"))
    (own := tmp_path / "作文.txt").write_text(SENTENCE, encoding="utf-8")
    visitor = Visitor(site)
    anothers = Path(shutil.copy(own, visits.Visit().folder("documents")))
    for element in ("upload", "own-upload"):
        outside, inside = ([{"name": "a.txt", "path": str(path)}] for path in (own, anothers))
        assert '"success": false' in visitor.click(element, act="upload", files=outside)
        assert "没有传上来" in visitor.click(element, act="upload", files=inside)
    assert own.exists()
    assert anothers.exists()
    assert visitor.http.get(f"file={own}").status_code == 403
    assert "不提供" in visitor.http.get(f"file={site.local_url}").text
    as_file = {"path": site.local_url, "meta": {"_type": "gradio.FileData"}}
    assert visitor.join("go", as_file, 3, "focused").status_code == 400


def test_an_unexpected_error_is_logged_without_the_text(site, served, monkeypatch, caplog, capfd):
    def broken(text, *_, **__):
        raise ValueError(text)

    monkeypatch.setattr(served, "stream", broken)
    with caplog.at_level(logging.INFO):
        assert "意外的错误" in Visitor(site).click("go", SENTENCE, 3, "focused")
    assert "ValueError" in caplog.text
    assert SENTENCE not in caplog.text + "".join(capfd.readouterr())


@pytest.mark.parametrize(
    "headers", [{"x-forwarded-for": "203.0.113.9"}, {"via": "1.1 school"}, {"origin": "http://localhost:1"}], ids=str
)
def test_only_a_direct_local_request_may_change_shared_banks(site, headers):
    assert "不能删除" in Visitor(site).click("shared", act="remove", name="starter")
    assert "这台电脑" in Visitor(site, headers).click("shared", act="remove", name="starter")
    assert "这台电脑" in Visitor(site, headers).click("save", "mine")


def test_nobody_is_the_operator_of_a_public_server(monkeypatch):
    def is_operator(bound="127.0.0.1", share=False, client="::1", host="localhost:7860", version="1.1"):
        page = SimpleNamespace(server_name=bound, share=share, root_path="")
        raw = SimpleNamespace(scope={"http_version": version})
        request = SimpleNamespace(headers={"host": host}, client=SimpleNamespace(host=client), request=raw)
        return access.is_operator(page, request)

    assert is_operator()
    assert not is_operator(bound="0.0.0.0")
    assert not is_operator(share=True)
    assert not is_operator(client="192.0.2.1")
    assert not is_operator(host="localhost.example:7860")
    assert not is_operator(version="1.0")
    monkeypatch.setenv("SPACE_ID", "school/discern")
    assert not is_operator()


def test_abandoned_files_go_and_so_does_the_longest_idle_of_too_many_visits(monkeypatch, tmp_path):
    monkeypatch.setenv("GRADIO_TEMP_DIR", str(tmp_path))
    monkeypatch.setattr(visits, "MAX_VISITS", 2)
    (abandoned := visits.Visit().home).mkdir()
    os.utime(abandoned, (0, 0))
    open_ = visits.Visits()
    assert not abandoned.exists()
    folders = [open_.of(session).folder("worksheet") for session in ("a", "b")]
    open_.of("a"), open_.of("c")
    assert list(map(Path.exists, folders)) == [True, False]


def test_a_busy_port_is_explained_and_zerogpu_is_given_a_function_first(discern, monkeypatch):
    decorated = []
    monkeypatch.setattr(gpu, "spaces", SimpleNamespace(GPU=decorated.append))
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(DiscernError, match="--port"):
        server.start(discern, port=taken.getsockname()[1])
    assert len(decorated) == 1
