"""Each speed and size target, measured beside its baseline in one run."""

from collections.abc import Callable, Iterator, Sequence

from discern_core.benchmark import reports, retrieval, serving
from discern_core.benchmark.bench import Bench
from discern_core.corpora.csed import Csed
from discern_core.errors import DiscernError
from discern_core.settings import Settings

PARTS: dict[str, Callable[[Bench], Iterator[str]]] = {
    "report": reports.speed,
    "quantisation": reports.quantisation,
    "kernel": retrieval.kernel,
    "retrieval": retrieval.default,
    "length": reports.length,
    "llm": reports.verdicts,
    "server": serving.start_and_memory,
    "browser": serving.browser,
    "load": serving.load,
}


def run(settings: Settings, csed: Csed, only: Sequence[str]) -> Iterator[str]:
    """A line for each measurement of the named parts, or of all."""
    if unknown := set(only) - PARTS.keys():
        raise DiscernError(f"没有 {min(unknown)} 这一项，可选：{'、'.join(PARTS)}。")
    bench = Bench(settings, csed)
    for name in only or PARTS:
        yield from PARTS[name](bench)
