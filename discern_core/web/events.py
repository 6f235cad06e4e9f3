"""How the page's events run: in which group, with what said on failure, and how a slow one is stopped."""

import logging
import re
import secrets
import threading
import traceback
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import gradio as gr

from discern_core import render
from discern_core.bank.index import Progress
from discern_core.errors import DiscernError
from discern_core.web import access
from discern_core.web.visits import Visit, Visits

log = logging.getLogger(__name__)
Result = TypeVar("Result")
# Each step gives some components their new values.
Updates = Generator[dict[Any, Any], None, None]
# How many events of each group run at once. No group waits for another.
GROUPS = {"page": 8, "check": 4, "passage": 2, "model": 4, "documents": 2, "bank": 2, "operator": 1, "api": 8}
_SLOT_SCRIPT = (render.PAGE / "slot.js").read_text(encoding="utf-8")
_SURROGATE = re.compile("[\ud800-\udfff]")
_UNANSWERED = "服务器没有接受这次请求：排队已满、连接中断，或者文字太长。请稍后再试。"


def slot(name: str, value: str = "") -> gr.HTML:
    """A place for rendered HTML. Gradio's default template inserts the value without evaluating it."""
    return gr.HTML(value, elem_id=name, elem_classes="slot", js_on_load=_SLOT_SCRIPT, apply_default_css=False)


def encodable(value: Any) -> Any:
    """Text with U+FFFD for each half of a surrogate pair, which no reply could carry."""
    return _SURROGATE.sub("\ufffd", value) if isinstance(value, str) else value


@contextmanager
def explained() -> Iterator[None]:
    """Let only a DiscernError out. Any other is logged without its message, which may quote a user."""
    try:
        yield
    except DiscernError:
        raise
    except Exception as error:
        log.error("%s\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
        raise DiscernError(f"出了意外的错误（{type(error).__name__}）。请刷新页面后再试一次。") from None


@dataclass(frozen=True)
class Call:
    """One event: whose it is, and the data attributes of the control that was used."""

    visit: Visit
    data: dict[str, Any]
    is_operator: bool


class Events:
    """Connects handlers to one page. A handler takes a Call and its inputs' unchecked values."""

    def __init__(self, page: gr.Blocks) -> None:
        self.page, self._visits = page, Visits()

        def leave(request: gr.Request) -> None:
            self._visits.end(request.session_hash)

        page.unload(leave)

    def on(
        self,
        triggers: Sequence[Any],
        handler: Callable[..., Updates],
        inputs: Sequence[Any],
        outputs: Sequence[Any],
        group: str = "page",
        last_only: bool = False,
    ) -> None:
        """Run `handler` on any of `triggers`. A failure is shown in the first of `outputs`.

        With `last_only`, of the triggers that come while it runs only the last is answered.
        """

        def run(request: gr.Request, event: gr.EventData, *values: Any) -> Iterator[Any]:
            data = event._data if isinstance(event._data, dict) else {}
            call = Call(self._visits.of(request.session_hash), data, access.is_operator(self.page, request))
            try:
                with explained():
                    yield from handler(call, *map(encodable, values))
            except DiscernError as error:
                yield {outputs[0]: render.notice(encodable(str(error)))}
            # Gradio sends the last step again when an event ends, over whatever has replaced it since.
            yield gr.skip()

        gr.on(
            triggers,
            run,
            list(inputs),
            list(outputs),
            preprocess=False,
            concurrency_id=group,
            concurrency_limit=GROUPS[group],
            trigger_mode="always_last" if last_only else "multiple",
            show_progress="minimal" if group == "check" else "hidden",
            show_progress_on=outputs[0],
            api_visibility="private",
        ).failure(None, outputs=outputs[0], js=f"() => {render.notice(_UNANSWERED)!r}")


class Job:
    """Slow work, handed on by a quick event to an event of its own group. A visit has one run at a time."""

    def __init__(self, events: Events, name: str, outputs: Sequence[Any], group: str) -> None:
        self.name, self.ticket = name, gr.State("")
        self._queued: WeakKeyDictionary[Updates, bool] = WeakKeyDictionary()
        events.on([self.ticket.change], self._run, [], outputs, group)

    def start(self, visit: Visit, steps: Updates) -> dict[Any, Any]:
        """The update that queues `steps`, in place of any earlier run. `ticket` must be among the outputs."""
        self._queued[steps], visit.jobs[self.name] = True, steps
        return {self.ticket: secrets.token_hex(8)}

    def stop(self, visit: Visit) -> bool:
        """End the visit's run at its next step. Says whether there was one."""
        return visit.jobs.pop(self.name, None) is not None

    def _run(self, call: Call) -> Updates:
        jobs = call.visit.jobs
        steps = jobs.get(self.name)
        if steps is None or not self._queued.pop(steps, False):
            return  # It was stopped while it waited, or an earlier event has taken it.

        def is_wanted() -> bool:
            return jobs.get(self.name) is steps

        try:
            while is_wanted() and (update := next(steps, None)) and is_wanted():
                yield update
        except DiscernError:
            if is_wanted():
                raise
        finally:
            steps.close()
            if is_wanted():
                del jobs[self.name]


def waiting() -> str:
    """A progress bar for a job that has not begun."""
    return render.html("progress", title="正在排队", done=0, total=0)


def with_progress(
    place: gr.HTML, title: str, work: Callable[[Progress], Result]
) -> Generator[dict[Any, Any], None, Result]:
    """Run `work` in a thread, showing its progress in `place`. Closing this makes `progress` raise."""
    reached, abandoned = {"done": 0, "total": 0}, threading.Event()

    def progress(done: int, total: int) -> None:
        if abandoned.is_set():
            raise DiscernError("已取消。")
        reached.update(done=done, total=total)

    pool = ThreadPoolExecutor(1)
    future = pool.submit(work, progress)
    pool.shutdown(wait=False)
    try:
        while wait([future], timeout=0.25).not_done:
            yield {place: render.html("progress", title=title, **reached)}
        # A run that is no longer wanted ends at this step, before it can keep the result.
        yield {place: render.html("progress", title=title, done=1, total=1)}
        return future.result()
    finally:
        abandoned.set()
