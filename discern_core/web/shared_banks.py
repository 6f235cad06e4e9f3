"""The operator's changes to the banks that everyone uses."""

from collections.abc import Callable, Sequence

import gradio as gr

from discern_core import render
from discern_core.bank import csed, store
from discern_core.corpora.csed import Csed
from discern_core.errors import DiscernError
from discern_core.pipeline import Discern
from discern_core.schema import Example
from discern_core.web import own_bank
from discern_core.web.events import Call, Events, Job, Updates, slot, waiting, with_progress
from discern_core.web.look import label


class SharedBanks:
    """Its tab is shown only to the operator, and each change checks again who asks."""

    def __init__(self, discern: Discern, events: Events, tab: gr.Tab) -> None:
        self.discern, self.tab = discern, tab
        self.listing = slot("shared")
        with gr.Row(elem_id="share-form", elem_classes="controls"):
            name = gr.Textbox(label=label("name"), max_length=40, max_lines=1, scale=2, elem_id="bank-name")
            save = gr.Button(label("save"), elem_id="save")
        self.said = slot("shared-said")
        self.job = Job(events, "shared", [self.said, self.listing], "operator")
        outputs = [self.said, self.listing, self.job.ticket]
        events.on([events.page.load], self._reveal, [], [self.listing, tab])
        events.on([save.click], self._save, [name], outputs)
        events.on([self.listing.click, self.said.click], self._act, [], outputs)

    def _reveal(self, call: Call) -> Updates:
        if call.is_operator:
            yield {self.tab: gr.Tab(visible=True), self.listing: self._listing()}

    def _save(self, call: Call, name: str) -> Updates:
        _require_operator(call)
        examples = own_bank.required(call.visit).examples
        yield from self._start(call, (name or "").strip(), lambda: examples)

    def _act(self, call: Call) -> Updates:
        _require_operator(call)
        if call.data["act"] == "csed":
            yield from self._start(call, csed.NAME, lambda: csed.examples(Csed()))
        elif call.data["act"] == "remove":
            self.discern.library.remove(call.data["name"])
            yield {self.said: render.notice("已删除。", "done"), self.listing: self._listing()}
        elif self.job.stop(call.visit):
            yield {self.said: render.notice("已取消。再次添加时会接着做。", "plain")}

    def _start(self, call: Call, name: str, examples: Callable[[], Sequence[Example]]) -> Updates:
        store.require_free(name, replace=False)
        yield {self.said: waiting()} | self.job.start(call.visit, self._add(name, examples))

    def _add(self, name: str, examples: Callable[[], Sequence[Example]]) -> Updates:
        bank = yield from with_progress(
            self.said, f"正在添加 {name}", lambda progress: self.discern.library.add(name, examples(), progress)
        )
        said = f"已添加 {name}，共 {len(bank.examples):,} 条。"
        yield {self.said: render.notice(said, "done"), self.listing: self._listing()}

    def _listing(self) -> str:
        return render.html("shared", banks=self.discern.library.banks, starter=store.STARTER, csed=csed.NAME)


def _require_operator(call: Call) -> None:
    if not call.is_operator:
        raise DiscernError("只有在运行 DISCERN 的这台电脑上，才能改动共用的例句库。")
