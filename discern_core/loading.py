"""The only wiring: settings in, a working Discern out."""

import logging
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from discern_core import dss, llm
from discern_core.analysis import Analyst
from discern_core.bank import csed, store
from discern_core.bank.index import Indexer, Progress
from discern_core.bank.library import Library
from discern_core.corpora.csed import Csed
from discern_core.detector.detector import Detector
from discern_core.encoder.runtime import choose_device
from discern_core.errors import DiscernError
from discern_core.parsing import Parser
from discern_core.pipeline import Discern
from discern_core.settings import Settings

log = logging.getLogger(__name__)
LANGUAGE_MODEL = "语言模型"


def load(*, wait: bool = True, **options: Any) -> Discern:
    """Load the models and banks that `options` name. Unless told to `wait`, slow parts follow later."""
    settings = Settings.read(**options)
    names = list(settings.bank or store.names())
    if not settings.bank and os.environ.get("SPACE_ID") and csed.NAME not in names:
        names.append(csed.NAME)
    else:
        for name in names:
            store.require(name)
    discern = bare(settings)
    # ZeroGPU must be given its model before the app starts serving.
    _run(partial(_load_llm, discern), wait or bool(os.environ.get("SPACES_ZERO_GPU")))
    for name in names:
        _run(partial(_open_bank, discern, name, wait), wait or name == store.STARTER)
    return discern


def bare(settings: Settings) -> Discern:
    """The parser and the detector, with no bank open and no language model."""
    device = choose_device(settings.device)
    parser, detector = Parser.load(settings.parser, device), Detector.load(settings.detector, device)
    log.info("Parser: %s, on %s", parser.name, device)
    return Discern(Analyst(parser, detector), Library(Indexer(parser, detector)), settings)


def _run(step: Callable[[], None], now: bool) -> None:
    if now:
        step()
    else:
        threading.Thread(target=step, daemon=True).start()


def _load_llm(discern: Discern) -> None:
    try:
        with _announced(discern, LANGUAGE_MODEL):
            discern.llm = llm.load(discern.settings)
    except DiscernError as error:
        discern.llm_problem = str(error)


def _open_bank(discern: Discern, name: str, must_succeed: bool) -> None:
    try:
        with _announced(discern, f"例句库 {name}") as progress:
            if name in store.names():
                bank = discern.library.open(name, progress)
            else:
                bank = discern.library.add(name, csed.examples(Csed()), progress)
            dss.method(bank, discern.settings)
    except DiscernError:
        if must_succeed:
            raise


@contextmanager
def _announced(discern: Discern, part: str) -> Iterator[Progress]:
    """Keep `discern.status` true while a part loads, and after it fails."""

    def progress(done: int, total: int) -> None:
        discern.status[part] = f"正在准备（{done:,} / {total:,}）"

    discern.status[part] = "正在加载"
    try:
        yield progress
    except DiscernError as error:
        discern.status[part] = f"未能加载：{error}"
        log.warning("%s%s", part, discern.status[part])
        raise
    del discern.status[part]
