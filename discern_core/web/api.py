"""The HTTP endpoint /check: text in, one object for each sentence out."""

from typing import Any

import gradio as gr

from discern_core.errors import DiscernError
from discern_core.pipeline import MAX_PASSAGE, Discern, require_text
from discern_core.text import passage
from discern_core.web.events import GROUPS, encodable, explained

MAX_CONSULTED = 10


def add(discern: Discern) -> None:
    """Give the page being built its endpoint."""

    def check(text: str) -> list[dict[str, Any]]:
        """Check Chinese text. The language model, if any, is asked only about 10 sentences or fewer."""
        try:
            with explained():
                require_text(text := encodable(text), MAX_PASSAGE)
                sentences = sum(not segment.skip for segment in passage.read(text)[0])
                checked = discern.check_text(text, llm=sentences <= MAX_CONSULTED)
                return [report.to_dict() for report in checked.reports]
        except DiscernError as error:
            raise gr.Error(str(error), print_exception=False) from None

    gr.api(check, api_name="check", concurrency_id="api", concurrency_limit=GROUPS["api"])
