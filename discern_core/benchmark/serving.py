"""A real server on loopback: its start, its memory, the page in Chromium, and many visitors at once."""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from importlib.util import find_spec
from statistics import mean, median

import psutil
import requests
from gradio_client import Client

from discern_core.benchmark.bench import Bench, seconds, seconds_each
from discern_core.errors import DiscernError
from discern_core.text import passage
from discern_core.text.plain import NUMERAL

_CHECKS, _WARM_UP = 2000, 200
_VISITORS, _LOAD_SECONDS = 30, 120
_START_SECONDS = 300
# Milliseconds from the click to the first frame that shows a new verdict.
_CLICK_TO_VERDICT = """() => new Promise(done => {
    const shown = () => document.querySelector("#verdict .sentence")?.textContent;
    const before = shown(), start = performance.now();
    const look = () => shown() && shown() !== before ? done(performance.now() - start) : requestAnimationFrame(look);
    setTimeout(() => done(NaN), 30000);
    document.querySelector("#go").click();
    look();
})"""


def start_and_memory(bench: Bench) -> Iterator[str]:
    """With every cache already built."""
    bench.discern.check(bench.sentences[0])
    with _server(bench) as (url, process, ready):
        yield f"Warm start: the page answers after {ready:.1f} s (target 15 s)"
        client, sizes = Client(url, verbose=False, analytics_enabled=False), []
        for texts in (bench.sentences[:_WARM_UP], bench.sentences[-_CHECKS:]):
            each = seconds_each(lambda text: client.predict(text, api_name="/check"), texts)
            sizes.append(process.memory_info().rss / 2**20)
        yield (
            f"Memory: {sizes[0]:,.0f} MiB after {_WARM_UP} checks and {sizes[1]:,.0f} MiB after {_CHECKS:,} more "
            f"(target 2,048), at {each * 1e3:.0f} ms each over HTTP"
        )


def browser(bench: Bench) -> Iterator[str]:
    """From the click to the verdict on screen, against `check` on the same sentences."""
    if find_spec("playwright") is None:
        yield "Browser: not measured, since playwright is not installed"
        return
    from playwright.sync_api import sync_playwright

    texts = [text for text in bench.fifties if len(passage.read(text)[0]) == 1 and not NUMERAL.search(text)][:30]
    python = seconds_each(bench.discern.check, texts) * 1e3
    with _server(bench) as (url, _, _), sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(url)
        waits = []
        for text in texts:
            page.fill("#text textarea", text)
            page.wait_for_timeout(1000)
            waits.append(page.evaluate(_CLICK_TO_VERDICT))
    wait, target = mean(waits[1:]), 2 * python + 150
    yield f"Verdict in the browser: {wait:.0f} ms against {python:.0f} ms from Python (target {target:.0f} ms)"


def load(bench: Bench) -> Iterator[str]:
    """Each visitor sends its own sentences without pause, and must get exactly those back."""
    with _server(bench) as (url, _, _):
        clients = [Client(url, verbose=False, analytics_enabled=False) for _ in range(_VISITORS)]
        end, faults = time.monotonic() + _LOAD_SECONDS, []

        def check(client: Client, text: str) -> None:
            try:
                reports = client.predict(text, api_name="/check")
                if not all(text.startswith(report["text"], report["start"]) for report in reports):
                    faults.append("another's text")
            except Exception as error:
                faults.append(type(error).__name__)

        def visit(number: int) -> list[float]:
            texts = bench.sentences[number::_VISITORS] * 10
            return [seconds(check, clients[number], text) for text in texts if time.monotonic() < end]

        with ThreadPoolExecutor(_VISITORS) as pool:
            waits = [wait for some in pool.map(visit, range(_VISITORS)) for wait in some]
    yield (
        f"{_VISITORS} visitors for {_LOAD_SECONDS} s: {len(waits):,} checks, {len(faults)} faults {set(faults) or ''}, "
        f"median wait {median(waits):.1f} s, longest {max(waits):.1f} s"
    )


@contextmanager
def _server(bench: Bench) -> Iterator[tuple[str, psutil.Process, float]]:
    """Its address, its process, and the seconds it took to answer."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    models = {f"DISCERN_{name.upper()}": getattr(bench.settings, name) for name in ("parser", "detector", "device")}
    command = [sys.executable, "-m", "discern_core", "serve", "--llm", "none", "--bank", "starter"]
    command += ["--host", "127.0.0.1", "--port", str(port)]
    url, start = f"http://127.0.0.1:{port}", time.perf_counter()
    with psutil.Popen(command, env=os.environ | models, stdout=subprocess.DEVNULL) as process:
        try:
            while not _answers(url):
                if process.poll() is not None or time.perf_counter() - start > _START_SECONDS:
                    raise DiscernError("网页服务没有启动，请先试试 `discern serve`。")
                time.sleep(0.1)
            yield url, process, time.perf_counter() - start
        finally:
            process.terminate()


def _answers(url: str) -> bool:
    try:
        return requests.get(url, timeout=_START_SECONDS).ok
    except requests.ConnectionError:
        return False
