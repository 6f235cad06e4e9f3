"""Retrieval in 30,000 and 300,000 examples.

The trees are real parses of CSED's training sentences. The detector's vectors are random, since their
values cost no time, and the larger bank is the smaller one ten times over.
"""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from discern_core import dss, paths
from discern_core.bank.bank import Bank
from discern_core.bank.index import Index, Indexer
from discern_core.benchmark import baselines
from discern_core.benchmark.bench import Bench, ratio, seconds, seconds_each
from discern_core.detector.network import NECK
from discern_core.dss import Query
from discern_core.parsing import MAX_CHARACTERS
from discern_core.schema import Example
from discern_core.search import Search
from discern_core.semm import Mine
from discern_core.settings import Settings
from discern_core.taxonomy import PATTERNS
from discern_core.text.plain import Plain

_SIZE, _TOP, _SLOW_QUERIES = 30_000, 3, 3


def kernel(bench: Bench) -> Iterator[str]:
    """The paper's kernel against both baselines, which must give the same scores."""
    bank, queries, settings = _bank(bench), _queries(bench), Settings(method="kernel")
    trees = [bank.tree(number) for number in range(len(bank.examples))]
    compiled = baselines.Moschitti(trees)

    def ours(query: Query) -> list[float]:
        return [score for *_, score in islice(dss.ranked(Query(query.tree, query.suspicion), [bank], settings), _TOP)]

    def by_pairs(query: Query) -> list[float]:
        return _top(compiled.scores(query.tree, settings.decay))

    def by_recursion(query: Query) -> list[float]:
        return _top(np.array([baselines.plain(query.tree, tree, settings.decay) for tree in trees]))

    few = queries[:_SLOW_QUERIES]
    same = np.allclose([*map(ours, queries), ours(few[0])], [*map(by_pairs, queries), by_recursion(few[0])], 1e-12)
    yield f"Kernel over {len(trees):,} trees: top {_TOP} scores {'equal' if same else 'DIFFER FROM'} both baselines'"
    yield ratio("Kernel against Python", seconds_each(ours, few * 10), seconds_each(by_recursion, few), 1000)
    yield ratio("Kernel against Moschitti", seconds_each(ours, queries), seconds_each(by_pairs, queries), 5)


def default(bench: Bench) -> Iterator[str]:
    """Focused retrieval against the rest of the report, and in a bank ten times as large."""
    bank, queries, settings = _bank(bench), _queries(bench), Settings()
    large = Bank(
        "",
        [*bank.examples] * 10,
        Index(**{name: _tiled(bank.index, name) for name in Index.__annotations__}),
        Mine(None),
    )
    builds = [seconds(dss.method, each, settings) for each in (bank, large)]
    small, big = (seconds_each(Search([each], settings).choose, queries) for each in (bank, large))
    rest = seconds_each(lambda text: bench.discern.check(text, k=0), bench.fifties)
    yield ratio(f"Default retrieval in {len(bank.examples):,} against the rest of the report", small, rest, 2)
    yield (
        f"In {len(large.examples):,}: {big * 1e3:.1f} ms ({big / small:.1f} times); "
        f"built in {builds[1]:.1f} s against {builds[0]:.1f} s"
    )


def _tiled(index: Index, name: str) -> np.ndarray:
    return np.concatenate([getattr(index, name)] * 10)


def _top(scores: np.ndarray) -> list[float]:
    return sorted(np.partition(scores, -_TOP)[-_TOP:].tolist(), reverse=True)


def _queries(bench: Bench) -> list[Query]:
    return [analysis.query for analysis in bench.discern.analyst.each(bench.fifties) if analysis.query]


def _bank(bench: Bench) -> Bank:
    texts = dict.fromkeys(Plain.of(row.text).text for row in bench.csed.recognition("train"))
    examples = [Example(text) for text in texts if 0 < len(text) <= MAX_CHARACTERS][:_SIZE]
    analyst, rng = bench.discern.analyst, np.random.default_rng(0)
    trees = Indexer(analyst.parser, analyst.detector).trees(examples, paths.cache() / "benchmark")
    lengths = np.array([len(example.text) for example in examples])
    focus = np.zeros(lengths.sum(), np.float16)
    for shift in range(3):
        focus[np.cumsum(lengths) - 1 - (lengths // 2 + shift) % lengths] = 1 / 3
    index = Index(
        **trees,
        focus=focus,
        vectors=(rng.normal(size=(len(examples), NECK)) / NECK**0.5).astype(np.float16),
        patterns=rng.dirichlet(np.full(len(PATTERNS), 0.1), len(examples)).astype(np.float16),
    )
    return Bank("", examples, index, Mine(None))
