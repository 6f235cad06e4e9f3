"""The 检查 tab: one box for a sentence, a passage or an exam question."""

import json
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any

import gradio as gr

from discern_core import render
from discern_core.errors import DiscernError
from discern_core.loading import LANGUAGE_MODEL
from discern_core.pipeline import MAX_PASSAGE, Discern, require_text
from discern_core.schema import Opinion, Report
from discern_core.settings import MAX_K, METHODS
from discern_core.text import passage
from discern_core.text.plain import NUMERAL
from discern_core.web import worksheets
from discern_core.web.events import Call, Events, Job, Updates, slot, waiting, with_progress
from discern_core.web.look import label
from discern_core.web.visits import Visit

SAMPLES: dict[str, str] = json.loads((render.PAGE / "samples.json").read_bytes())
# A text of up to this many characters takes about a second, and does not queue behind long ones.
_SHORT = 600
_METHOD_NAMES = {"focused": "病因相近", "kernel": "句法树核（论文原法）", "jaccard": "用词相近", "random": "随机"}


class CheckTab:
    """The quick event shows the verdict, the tree and the examples; long texts and the model are jobs."""

    def __init__(self, discern: Discern, events: Events) -> None:
        self.discern = discern
        with gr.Column(elem_id="ask"):
            self.box = gr.Textbox(
                label=label("text"), placeholder=label("paste"), lines=3, max_lines=12, container=False, elem_id="text"
            )
            with gr.Row(elem_id="ask-actions"):
                samples = {gr.Button(label(key), size="sm", elem_id=key): text for key, text in SAMPLES.items()}
                go = gr.Button(label("go"), variant="primary", elem_id="go")
        self.passage = slot("passage", render.html("welcome"))
        self.verdict, self.structure, self.graph, self.cards = map(slot, ("verdict", "structure", "graph", "cards"))
        with gr.Row(elem_id="card-options", elem_classes="controls"):
            k = gr.Dropdown(
                list(range(MAX_K + 1)), value=discern.settings.k, label=label("k"), filterable=False, min_width=90
            )
            methods = [(_METHOD_NAMES[method], method) for method in METHODS]
            method = gr.Dropdown(
                methods, value=discern.settings.method, label=label("method"), filterable=False, scale=2
            )
            seed = gr.Number(1, label=label("seed"), precision=0, min_width=90)
            practise = gr.Button(label("practise"), scale=2, elem_id="practise")
        self.sheet, self.opinion, self.prompt = map(slot, ("sheet", "opinion", "prompt"))

        self.parts = [self.verdict, self.structure, self.graph, self.cards, self.sheet, self.opinion, self.prompt]
        self.consulting = Job(events, "opinion", [self.opinion, self.cards, self.prompt], "model")
        self.reading = Job(events, "passage", [self.passage], "passage")
        shown = [*self.parts, self.passage, self.consulting.ticket, self.reading.ticket]
        events.on([go.click, self.box.submit], self._check, [self.box, k, method], shown, "check")
        for button, text in samples.items():
            events.on([button.click], partial(self._sample, text), [k, method], [*shown, self.box], "check")
        events.on([self.passage.click], self._choose, [k, method], shown, "check")
        events.on([k.input, method.input], self._again, [k, method], shown, "check")
        events.on([self.structure.click], self._graph, [], [self.graph])
        events.on([self.opinion.click], self._stop, [], [self.opinion])
        events.on([practise.click], self._practise, [seed], [self.sheet])

    def _sample(self, text: str, call: Call, k: int, method: str) -> Updates:
        for update in self._check(call, text, k, method):
            yield update | {self.box: text}

    def _check(self, call: Call, text: str, k: int, method: str) -> Updates:
        visit = call.visit
        self.reading.stop(visit)
        self.consulting.stop(visit)
        visit.report = visit.passage = None
        cleared = dict.fromkeys([*self.parts, self.passage], "")
        try:
            require_text(text or "", MAX_PASSAGE)
        except DiscernError as error:
            yield cleared | {self.verdict: render.notice(str(error))}
            return
        if len(text) > _SHORT:
            yield cleared | {self.passage: waiting()} | self.reading.start(visit, self._read(visit, text))
        elif sentence := _lone_sentence(text):
            yield from self._report(visit, sentence, k, method, cleared)
        else:
            visit.passage = self.discern.check_text(text, 0, bank=visit.bank, llm=False)
            yield cleared | {self.passage: render.html("passage", passage=visit.passage)}

    def _read(self, visit: Visit, text: str) -> Updates:
        checked = yield from with_progress(
            self.passage,
            "正在逐句检查",
            lambda progress: self.discern.check_text(text, 0, bank=visit.bank, llm=False, progress=progress),
        )
        visit.passage = checked
        yield {self.passage: render.html("passage", passage=checked)}

    def _choose(self, call: Call, k: int, method: str) -> Updates:
        visit = call.visit
        if call.data["act"] == "cancel":
            if self.reading.stop(visit):
                yield {self.passage: render.notice("已取消。", "plain")}
            return
        text = _kept(visit.passage).reports[int(call.data["index"])].text
        yield from self._report(visit, text, k, method, dict.fromkeys(self.parts, ""))

    def _again(self, call: Call, k: int, method: str) -> Updates:
        yield from self._report(call.visit, _kept(call.visit.report).text, k, method, {self.sheet: ""})

    def _report(self, visit: Visit, text: str, k: int, method: str, cleared: dict[Any, str]) -> Updates:
        self.consulting.stop(visit)
        reports = self.discern.stream(text, k, method=method, bank=visit.bank, llm=False)
        visit.report = first = next(reports)
        if first.tree is None:
            yield cleared | {self.verdict: render.notice(f"{first.note}请输入中文句子。")}
            return
        yield cleared | {self.verdict: render.html("verdict", report=first)}
        structure = render.html("structure", parser=self.discern.analyst.parser.name, **_drawn(first))
        report = next(reports)
        if visit.report is not first:
            return  # A later check has overtaken this one.
        visit.report = report
        update = {self.structure: structure} | self._examples(report)
        if self.discern.llm or self.discern.llm_problem:
            consulting = self.consulting.start(visit, self._consult(visit, report, k, method))
            yield update | {self.opinion: self._opinion(Opinion())} | consulting
        else:
            yield update | {self.opinion: self._opinion(None)}

    def _consult(self, visit: Visit, shown: Report, k: int, method: str) -> Updates:
        with closing(self.discern.stream(shown.text, k, method=method, bank=visit.bank)) as reports:
            for report in reports:
                update = {self.opinion: self._opinion(report.llm or Opinion())}
                if report.llm and (report.examples, report.prompt) != (shown.examples, shown.prompt):
                    update |= self._examples(report)  # The model has explained some of them.
                yield update
                if report.llm:
                    visit.report = shown = report

    def _stop(self, call: Call) -> Updates:
        if self.consulting.stop(call.visit):
            so_far = _kept(call.visit.report).llm or Opinion()
            yield {self.opinion: self._opinion(replace(so_far, done=True, problem="已停止。"))}

    def _examples(self, report: Report) -> dict[Any, str]:
        return {
            self.cards: render.html("cards", report=report),
            self.prompt: render.html("prompt", prompt=report.prompt, is_open=self.discern.llm is None),
        }

    def _opinion(self, opinion: Opinion | None) -> str:
        model, is_loading = self.discern.llm, LANGUAGE_MODEL in self.discern.status
        return render.html("opinion", opinion=opinion, model=model and model.name, is_loading=is_loading)

    def _graph(self, call: Call) -> Updates:
        yield {self.graph: render.html("graph", **_drawn(_kept(call.visit.report)))}

    def _practise(self, call: Call, seed: Any) -> Updates:
        examples = _kept(call.visit.report).examples
        yield {self.sheet: worksheets.from_examples(self.discern, call.visit, examples, seed)}


def _lone_sentence(text: str) -> str | None:
    """The one unnumbered sentence that a text is, if it is that."""
    segments, _ = passage.read(text)
    if len(segments) != 1 or segments[0].skip or segments[0].label or NUMERAL.search(text):
        return None
    return text[segments[0].start : segments[0].end]


def _drawn(report: Report) -> dict[str, Any]:
    return {"tree": report.tree, "spans": [(finding.start, finding.end) for finding in report.findings]}


def _kept(value: Any) -> Any:
    if value is None:
        raise DiscernError("上次的检查结果已经过期，请再点一次“检查”。")
    return value
