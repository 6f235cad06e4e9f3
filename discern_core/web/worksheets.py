"""Making a worksheet: from the bank tab's form, or from the examples just retrieved."""

from collections.abc import Sequence
from typing import Any

import gradio as gr

from discern_core import render
from discern_core.bank.bank import Bank
from discern_core.errors import DiscernError
from discern_core.office import worksheet
from discern_core.office.worksheet import MAX_ITEMS, TITLE, Worksheet
from discern_core.pipeline import Discern
from discern_core.schema import Example
from discern_core.taxonomy import PATTERN_NAMED, TYPES
from discern_core.web.events import Call, Events, Updates, slot
from discern_core.web.look import label
from discern_core.web.visits import Visit, url

_FILE = "病句练习.docx"


def banks(discern: Discern, visit: Visit) -> list[Bank]:
    """The visitor's own bank, if any, then the shared ones."""
    return [*([visit.bank] if visit.bank else []), *discern.library.banks.values()]


def form(discern: Discern, events: Events) -> None:
    """Build the form for a sheet on chosen types and patterns."""
    with gr.Column(elem_id="worksheet-form", elem_classes="controls"):
        types = gr.CheckboxGroup(list(TYPES), label=label("types"))
        patterns = gr.Dropdown(list(PATTERN_NAMED), multiselect=True, label=label("patterns"))
        with gr.Row():
            title = gr.Textbox(TITLE, label=label("title"), max_length=60, max_lines=1, scale=3)
            numbers = [
                gr.Number(value, label=label(key), precision=0, min_width=90)
                for key, value in (("corrections", 8), ("choices", 4), ("seed", 1))
            ]
        go = gr.Button(label("make"), variant="primary", elem_id="make")
    made = slot("worksheet")

    def make(call: Call, types: list[str], patterns: list[str], title: str, *numbers: Any) -> Updates:
        corrections, choices, seed = numbers
        sheet = worksheet.from_banks(
            banks(discern, call.visit),
            [type_ for type_ in TYPES if type_ in (types or ())],
            [pattern for pattern in PATTERN_NAMED if pattern in (patterns or ())],
            call.visit.folder("worksheet") / _FILE,
            corrections=_whole(corrections or 0, "改错题的数目", MAX_ITEMS),
            choices=_whole(choices or 0, "选择题的数目", MAX_ITEMS),
            seed=_seed(seed),
            title=title or TITLE,
        )
        yield {made: _offer(sheet)}

    events.on([go.click], make, [types, patterns, title, *numbers], [made])


def from_examples(discern: Discern, visit: Visit, examples: Sequence[Example], seed: Any) -> str:
    """A sheet on these examples, a third of them as A–D items, and the link to it."""
    choices, seed = len(examples) // 3, _seed(seed)
    sheet = worksheet.worksheet(
        examples,
        visit.folder("practice") / _FILE,
        corrections=max(len(examples) - choices, 1),
        choices=choices,
        seed=seed,
        others=worksheet.distractors(banks(discern, visit), choices, seed),
    )
    return _offer(sheet)


def _offer(sheet: Worksheet) -> str:
    return render.html("download", message=sheet.outcome, url=url(sheet.path), name="下载练习卷（Word）")


def _seed(value: Any) -> int:
    return _whole(value, "随机种子", 999_999_999)


def _whole(value: Any, name: str, most: int) -> int:
    if not isinstance(value, int) or not 0 <= value <= most:
        raise DiscernError(f"{name}须是 0 到 {most:,} 的整数。")
    return value
