"""Assembling the page and starting its server."""

import json
import os

import gradio as gr
from starlette.middleware import Middleware

from discern_core import files, paths, render
from discern_core.errors import DiscernError
from discern_core.llm import gpu
from discern_core.pipeline import Discern
from discern_core.web import api, look
from discern_core.web.access import Guard
from discern_core.web.bank import BankTab
from discern_core.web.check import CheckTab
from discern_core.web.documents import DocumentsTab
from discern_core.web.events import GROUPS, Call, Events, Updates, slot
from discern_core.web.look import label
from discern_core.web.visits import MAX_VISITS

MAX_WAITING = 256
RESULTS = paths.PRECOMPUTED / "results.json"


def serve(discern: Discern, host: str | None = None, port: int | None = None, open_browser: bool = False) -> None:
    """Serve until interrupted: on localhost, unless `host` or GRADIO_SERVER_NAME says otherwise."""
    start(discern, host, port, open_browser).block_thread()


def start(discern: Discern, host: str | None = None, port: int | None = None, open_browser: bool = False) -> gr.Blocks:
    """Serve in the background. The result has `local_url` and `close()`."""
    # Otherwise Gradio tabulates all its past events with pandas after each one.
    os.environ.setdefault("GRADIO_ANALYTICS_CACHE_FREQUENCY", str(10**9))
    # ZeroGPU stops an app that starts with no GPU function, as one without a local language model would.
    gpu.borrowing(lambda: None)
    page = _page(discern).queue(max_size=MAX_WAITING, api_open=False)
    try:
        page.launch(
            server_name=host,
            server_port=port,
            inbrowser=open_browser,
            prevent_thread_lock=True,
            max_threads=sum(GROUPS.values()),
            max_file_size=files.MAX_BYTES,
            state_session_capacity=MAX_VISITS,
            app_kwargs={"middleware": [Middleware(Guard)]},
            theme=look.theme(),
            css_paths=sorted(render.PAGE.glob("*.css")),
            favicon_path=render.PAGE / "favicon.svg",
            i18n=label,
            footer_links=[],
            run_history=False,
            enable_monitoring=False,
            ssr_mode=False,
            mcp_server=False,
            pwa=False,
        )
    except OSError as error:
        raise DiscernError(
            "无法启动网页：端口已被占用，或地址不属于这台电脑。请用 --port 或 --host 换一个。"
        ) from error
    return page


def _page(discern: Discern) -> gr.Blocks:
    # Uploads are moved away at once; the cache's timer is for those that no event claims.
    with gr.Blocks(title="病句诊断 DISCERN", analytics_enabled=False, delete_cache=(300, 900)) as page:
        events = Events(page)
        slot("header", render.html("header"))
        status = slot("status")
        with gr.Tabs(elem_id="tabs"):
            with gr.Tab(label("check")):
                CheckTab(discern, events)
            with gr.Tab(label("documents")):
                DocumentsTab(discern, events)
            with gr.Tab(label("bank")) as bank:
                BankTab(discern, events, bank)
            with gr.Tab(label("results")):
                results = json.loads(RESULTS.read_bytes()) if RESULTS.exists() else {}
                slot("results", render.html("results", **{"notes": [], "tables": []} | results))
        footer, timer = slot("footer"), gr.Timer(3, active=False)

        def describe(_: Call) -> Updates:
            state, banks = dict(discern.status), discern.library.banks.values()
            yield {
                status: render.html("status", status=state),
                footer: render.html(
                    "footer",
                    parser=discern.analyst.parser.name,
                    examples=sum(len(bank.examples) for bank in banks),
                    model=discern.llm and discern.llm.name,
                ),
                timer: gr.Timer(active=any(said.startswith("正在") for said in state.values())),
            }

        events.on([page.load, timer.tick], describe, [], [status, footer, timer])
        api.add(discern)
    return page
