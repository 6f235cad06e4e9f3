"""The 例句库 tab: browsing, worksheets, a visitor's own bank and the operator's shared ones."""

from math import ceil

import gradio as gr

from discern_core import render
from discern_core.bank.store import STARTER
from discern_core.pipeline import Discern
from discern_core.taxonomy import PATTERNS, TYPES
from discern_core.web import worksheets
from discern_core.web.events import Call, Events, Updates, slot
from discern_core.web.look import label
from discern_core.web.own_bank import OwnBank
from discern_core.web.shared_banks import SharedBanks

PAGE_SIZE = 10
_ALL = ("全部", "")
_LONGEST_SEARCH = 100


class BankTab:
    """Searches every bank that the visitor can see, a page at a time."""

    def __init__(self, discern: Discern, events: Events, tab: gr.Tab) -> None:
        self.discern = discern
        with gr.Tabs(elem_id="bank-tabs"):
            with gr.Tab(label("browse")) as browse:
                with gr.Row(elem_id="filters", elem_classes="controls"):
                    words = gr.Textbox(
                        label=label("search"), placeholder=label("words"), max_lines=1, scale=2, elem_id="words"
                    )
                    type_ = gr.Dropdown([_ALL, *TYPES], value="", label=label("type"), filterable=False, min_width=110)
                    self.pattern = gr.Dropdown(
                        _patterns(""), value="", label=label("pattern"), filterable=False, min_width=110
                    )
                self.found = slot("browse")
            with gr.Tab(label("worksheet")):
                worksheets.form(discern, events)
            with gr.Tab(label("own")):
                OwnBank(discern, events)
            with gr.Tab(label("shared"), visible=False) as shared:
                SharedBanks(discern, events, shared)
        triggers = [tab.select, browse.select, words.change, self.pattern.input, self.found.click]
        events.on(triggers, self._search, [words, type_, self.pattern], [self.found], last_only=True)
        events.on([type_.input], self._narrow, [words, type_], [self.found, self.pattern], last_only=True)

    def _narrow(self, call: Call, words: str, type_: str) -> Updates:
        yield {self.pattern: gr.Dropdown(choices=_patterns(type_), value="")}
        yield from self._search(call, words, type_, "")

    def _search(self, call: Call, words: str, type_: str, pattern: str) -> Updates:
        # Shared banks' names have no spaces, so the visitor's own cannot be taken for one.
        found = {
            " " if bank is call.visit.bank else bank.name: (
                bank,
                bank.search((words or "")[:_LONGEST_SEARCH], type_ or "", pattern or ""),
            )
            for bank in worksheets.banks(self.discern, call.visit)
        }
        chosen = call.data.get("bank") if call.data.get("bank") in found else ""
        hits = [(bank, n) for key, (bank, numbers) in found.items() if chosen in ("", key) for n in numbers]
        pages = ceil(len(hits) / PAGE_SIZE)
        page = max(min(int(call.data.get("page", 1)), pages), 1)
        shown = (bank.explained(number) for bank, number in hits[(page - 1) * PAGE_SIZE : page * PAGE_SIZE])
        counts = [
            (key, "自带例句" if key == STARTER else bank.name, len(numbers)) for key, (bank, numbers) in found.items()
        ]
        yield {
            self.found: render.html(
                "browse",
                examples=list(filter(None, shown)),
                banks=counts,
                chosen=chosen,
                total=len(hits),
                page=page,
                pages=pages,
            )
        }


def _patterns(type_: str) -> list[tuple[str, str]]:
    return [_ALL, *((pattern.name,) * 2 for pattern in PATTERNS if type_ in ("", pattern.type))]
