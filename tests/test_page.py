"""The page as a teacher uses it, in Chromium."""

import json
import shutil
import threading
import time
from contextlib import closing
from dataclasses import replace
from xml.etree import ElementTree

import corpus
import docx
import pytest
from playwright.sync_api import expect, sync_playwright
from servers import SMOL, stand_in_server

from discern_core import llm, web
from discern_core.bank import store, table
from discern_core.settings import Settings
from discern_core.web import own_bank, server

SENTENCE = "通过整理爷爷的照片，使我了解了家乡的历史。"
OWN = "我们班的图书角大约有三百本左右的书。"
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def served(discern):
    return replace(discern, status={})


@pytest.fixture(scope="module")
def uploads(tmp_path_factory):
    return tmp_path_factory.mktemp("uploads")


@pytest.fixture(scope="module")
def visit(served, uploads, tmp_path_factory):
    """Opens the page in a new tab. No tab may call another host or raise an error."""
    results = tmp_path_factory.mktemp("results") / "results.json"
    figures = {"title": "示例表", "origin": "paper", "note": "", "columns": ["方法"], "rows": [["示例行"]]}
    results.write_text(json.dumps({"notes": [], "tables": [figures]}))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GRADIO_TEMP_DIR", str(uploads))
        patch.setattr(server, "RESULTS", results)
        with closing(web.start(served)) as site, sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            context = browser.new_context(locale="zh-CN", viewport={"width": 390, "height": 800})
            context.set_default_timeout(60_000)
            faults, own = [], (site.local_url, "blob:", "data:")
            context.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
            context.on("weberror", lambda error: faults.append(error.error))

            def open_():
                page = context.new_page()
                page.goto(site.local_url)
                expect(page.locator("#footer")).to_contain_text("内置句法分析器")
                return page

            yield open_
            browser.close()
    assert not faults


@pytest.fixture(scope="module")
def page(visit):
    return visit()


@pytest.fixture
def endless(served):
    """A model that talks until it is hung up on, which sets the event."""
    hung_up = threading.Event()

    def script(_):
        try:
            yield "是。![](/picture) <b>"
            for number in range(10_000):
                yield from (f"第{number}点，", lambda: time.sleep(0.05))
        finally:
            hung_up.set()

    with stand_in_server(script) as stand_in:
        served.llm = llm.load(Settings(llm_url=stand_in.url))
        yield hung_up
        served.llm = None


def go_to(page, *tabs):
    for name in tabs:
        page.get_by_role("tab", name=name, exact=True).click()


def check(page, text):
    go_to(page, "检查")
    page.fill("#text textarea", text)
    page.click("#go")


def choose(page, label, option):
    page.get_by_label(label, exact=True).click()
    page.get_by_role("option", name=option, exact=True).click()


def download(page, selector, folder):
    with page.expect_download() as started:
        page.click(selector)
    started.value.save_as(path := folder / started.value.suggested_filename)
    return path


def upload(page, slot, files):
    sent = [{"name": name, "mimeType": "text/plain", "buffer": text.encode()} for name, text in files.items()]
    page.set_input_files(f"#{slot} input", sent)


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


def test_a_typed_sentence_gets_every_part_from_real_models(page, served, monkeypatch, tmp_path):
    monkeypatch.setattr(served, "llm", llm.load(Settings(llm=SMOL, max_tokens=6)))
    page.locator("#text textarea").press_sequentially(SENTENCE)
    page.click("#go")
    report = served.check(SENTENCE)
    expect(page.locator("#verdict h2")).to_contain_text("有语病")
    expect(page.locator("#verdict mark")).to_have_text([SENTENCE[f.start : f.end] for f in report.findings])
    expect(page.locator("#structure .trunks")).to_contain_text("了解")
    expect(page.locator("#cards article > .written")).to_have_text([e.text for e in report.examples])
    expect(page.locator("#opinion .reply.done")).to_have_text(report.llm.reply)
    assert page.locator("#prompt pre").text_content() == report.prompt
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    assert "动宾" in "".join(ElementTree.parse(download(page, "#structure [data-save]", tmp_path)).getroot().itertext())
    page.click("[data-act=graph]")
    expect(page.frame_locator("#graph iframe").locator("canvas")).to_be_visible()
    page.locator("#cards summary").first.click()
    expect(page.locator("#cards svg").first).to_be_visible()
    page.click("#practise")
    sheet = docx.Document(download(page, "#sheet a", tmp_path))
    assert any(e.text in paragraph.text for e in report.examples for paragraph in sheet.paragraphs)


def test_the_examples_follow_k_and_the_method(page, served):
    page.click("#sample-sentence")
    expect(page.locator("#opinion")).to_contain_text("--llm")
    choose(page, "例句数", "2")
    expect(page.locator("#cards article")).to_have_count(2)
    choose(page, "怎样找例句", "用词相近")
    expected = served.check(page.input_value("#text textarea"), 2, method="jaccard").examples
    expect(page.locator("#cards article > .written")).to_have_text([e.text for e in expected])


def test_bad_input_is_explained_and_markup_stays_text(page):
    for text, said in (
        ("\u200b　", "请输入一个中文句子"),
        ("The quick brown fox jumps.", "不是中文"),
        ("好" * 20_001, "20,000"),
        ("<img src=x onerror=alert(1)>他说${1+1}和</script>都是很常见的网页代码。",) * 2,
    ):
        check(page, text)
        expect(page.locator("#verdict")).to_contain_text(said)
    assert page.locator(".slot img").count() == 0


def test_a_refused_request_is_explained(page):
    refusal = {"status": 503, "json": {"detail": "Queue is full."}}
    page.route("**/queue/join*", lambda route: route.fulfill(**refusal), times=1)
    check(page, SENTENCE)
    expect(page.locator("#verdict")).to_contain_text("排队已满")


def test_a_passage_is_marked_in_place_and_opens_a_sentence(page):
    check(page, f"我的周末\n①今天天气很好。②{SENTENCE}")
    expect(page.locator(".passage .text .skipped")).to_contain_text("未检查")
    expect(page.locator(".remark.error b").first).to_have_text("②")
    page.click(".passage .text .error")
    expect(page.locator("#verdict .sentence")).to_have_text(SENTENCE)


def test_a_long_passage_shows_progress_and_can_be_cancelled(page):
    check(page, SENTENCE * 900)
    page.click("#passage [data-act=cancel]")
    expect(page.locator("#passage")).to_contain_text("已取消")
    check(page, "今天天气很好。" + " " * 600 + SENTENCE)
    expect(page.locator(".passage h2")).to_have_text("检查了 2 句")


def test_an_exam_question_is_answered(page):
    page.click("#sample-question")
    expect(page.locator(".question h2")).to_contain_text("参考答案 B")
    expect(page.locator(".option")).to_have_count(4)


def test_stop_frees_the_model_and_keeps_its_words_as_text(page, endless):
    check(page, SENTENCE)
    expect(page.locator(".reply")).to_contain_text("![](/picture) <b>第0点")
    page.click("[data-act=stop]")
    expect(page.locator("#opinion")).to_contain_text("已停止")
    assert endless.wait(60)
    expect(page.locator(".reply.done")).to_contain_text("是。")


def test_closing_the_tab_frees_the_model_and_deletes_the_files(visit, served, endless, uploads, tmp_path):
    served.status["例句库 csed"] = "正在加载"
    page = visit()
    expect(page.locator("#status")).to_contain_text("例句库 csed：正在加载")
    served.status.clear()
    go_to(page, "文档")
    upload(page, "upload", {"张三（初二）.txt": SENTENCE, "李四.pdf": "%PDF-"})
    expect(page.locator(".file.failed")).to_contain_text("PDF")
    expect(page.locator(".chart i.error").nth(1)).to_have_text("1")
    marked = download(page, ".file a", tmp_path)
    assert marked.name == "张三（初二）-批注.docx"
    assert "有语病" in next(iter(docx.Document(marked).comments)).text
    assert [path.name for path in uploads.rglob("[张李]*")] == [marked.name]

    check(page, SENTENCE)
    expect(page.locator(".reply")).to_contain_text("第0点")
    expect(page.locator("#status")).to_be_hidden()
    page.close()
    assert endless.wait(60)
    assert eventually(lambda: not list(uploads.rglob("张三*")))


def test_a_review_can_be_cancelled(page, uploads):
    go_to(page, "文档")
    upload(page, "upload", {"长文.txt": SENTENCE * 5000})
    expect(page.locator("#review")).to_contain_text("正在检查 1 个文件")
    page.click("#review [data-act=cancel]")
    expect(page.locator("#review")).to_contain_text("已取消")
    assert eventually(lambda: not list(uploads.rglob("长文*")))


def test_browsing_and_a_worksheet(page, served, tmp_path):
    starter = served.library.banks["starter"]
    go_to(page, "例句库")
    choose(page, "类型", "成分赘余")
    numbers = starter.search(type_="成分赘余")
    expect(page.locator("#browse")).to_contain_text(f"找到 {len(numbers)} 条")
    page.get_by_role("button", name="下一页").click()
    expect(page.locator("#browse article").first).to_contain_text(starter.examples[numbers[10]].text)
    page.locator("#words input").press_sequentially("大约")
    expect(page.locator("#browse")).to_contain_text(f"找到 {len(starter.search('大约', '成分赘余'))} 条")

    go_to(page, "出练习卷")
    page.get_by_role("checkbox", name="不合逻辑").check()
    page.click("#make")
    expect(page.locator("#worksheet")).to_contain_text("8 道改错题、4 道选择题")
    sheet = docx.Document(download(page, "#worksheet a", tmp_path))
    assert any("不合逻辑" in paragraph.text for paragraph in sheet.paragraphs)
    go_to(page, "评测")
    expect(page.locator("#results .paper")).to_contain_text("示例行")


def test_an_own_bank_is_private_until_the_operator_shares_it(page, visit, home, tmp_path, monkeypatch):
    monkeypatch.setattr(own_bank, "MAX_ROWS", 1)
    go_to(page, "例句库", "我的例句")
    upload(page, "own-upload", {"多.csv": f"句子\n{OWN}\n{SENTENCE}\n"})
    expect(page.locator("#own-said")).to_contain_text("最多导入 1 句")
    upload(page, "own-upload", {"周记.csv": f"句子,解析\n{OWN},王老师的讲解\nhello,无\n"})
    expect(page.locator("#own")).to_contain_text("第 3 行")
    page.click("[data-act=export]")
    assert [e.text for e in table.read(download(page, "#own-said a", tmp_path)).examples] == [OWN]
    check(page, OWN)
    expect(page.locator("#verdict")).to_contain_text("王老师的讲解")

    with closing(visit()) as other:
        check(other, OWN)
        expect(other.locator("#cards article")).to_have_count(3)
        assert "王老师的讲解" not in other.content()
        go_to(page, "例句库", "管理")
        page.fill("#bank-name input", "教研组")
        page.click("#save")
        expect(page.locator("#shared")).to_contain_text("教研组")
        check(other, OWN)
        expect(other.locator("#verdict")).to_contain_text("王老师的讲解")
    page.once("dialog", lambda dialog: dialog.accept())
    page.click("[data-act=remove]")
    expect(page.locator("#shared-said")).to_contain_text("已删除")
    assert store.names() == ["starter"]


def test_the_operator_adds_csed_with_a_button(page, served, home, tmp_path, monkeypatch):
    monkeypatch.setenv("DISCERN_CACHE", str(tmp_path / "cache"))
    go_to(page, "例句库", "管理")
    with corpus.published(corpus.write(tmp_path / "publisher")) as address:
        monkeypatch.setenv("DISCERN_CSED_URL", address)
        page.click("[data-act=csed]")
        expect(page.locator("#shared-said")).to_contain_text("已添加 csed，共 22 条")
    served.library.remove("csed")
