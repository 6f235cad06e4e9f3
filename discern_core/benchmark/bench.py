"""What the benchmarks share: the models, the sentences and the clock."""

import random
import time
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from statistics import mean
from typing import Any

from discern_core import loading
from discern_core.bank import store
from discern_core.corpora.csed import Csed
from discern_core.pipeline import Discern
from discern_core.settings import Settings


@dataclass
class Bench:
    """Loads each thing when it is first needed."""

    settings: Settings
    csed: Csed

    @cached_property
    def discern(self) -> Discern:
        """The checker with the starter bank and no language model."""
        return loading.load(**asdict(replace(self.settings, bank=(store.STARTER,), llm="none")))

    @cached_property
    def sentences(self) -> list[str]:
        """CSED-R's development sentences, shuffled. Half are faulty, and none was trained on."""
        texts = [row.text for row in self.csed.recognition("dev")]
        return random.Random(0).sample(texts, len(texts))

    @cached_property
    def fifties(self) -> list[str]:
        """Sixty of them that are about 50 characters long."""
        return sorted(self.sentences, key=lambda text: abs(len(text) - 50))[:60]


def seconds(work: Callable[..., Any], *arguments: Any) -> float:
    """How long one call takes."""
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def seconds_each(work: Callable[[Any], Any], inputs: Iterable[Any]) -> float:
    """The mean time of a call on each input, after one warm-up call."""
    inputs = list(inputs)
    work(inputs[0])
    return mean(seconds(work, each) for each in inputs)


def ratio(what: str, ours: float, baseline: float, target: float) -> str:
    """A line on how many times as fast as its baseline something is."""
    times = baseline / ours
    outcome = "met" if times >= target else "missed"
    return (
        f"{what}: {ours * 1e3:,.2f} ms against {baseline * 1e3:,.1f} ms, {times:,.2f}x (target {target:,}x, {outcome})"
    )
