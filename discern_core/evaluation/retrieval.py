"""Whether the top example has the query's type of error."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from discern_core.bank.bank import Bank
from discern_core.corpora.csed import Labelled
from discern_core.dss import Query
from discern_core.evaluation.detector import Figures
from discern_core.evaluation.metrics import share
from discern_core.pipeline import Discern
from discern_core.schema import Example
from discern_core.search import Search
from discern_core.settings import METHODS
from discern_core.text.variants import are_variants


def figures(discern: Discern, rows: Sequence[Labelled]) -> dict[str, Figures]:
    """Every third row is a query and the rest are the bank, less each query's variants.

    "focused" sees the bank's types, as it does in use; "focused, types hidden" must infer them.
    """
    queries, kept = rows[::3], [row for number, row in enumerate(rows) if number % 3]
    examples = [Example(row.text, row.type, correction=next(iter(row.corrections), None)) for row in kept]
    bank = discern.library.private(examples)
    hidden = Bank(bank.name, [replace(example, type="") for example in examples], bank.index, bank.mine)
    analyses = discern.analyst.each([row.text for row in queries])
    asked = [(row, analysis.query) for row, analysis in zip(queries, analyses, strict=True) if analysis.query]

    def top(row: Labelled, query: Query, bank: Bank, method: str) -> int:
        settings = replace(discern.settings, method=method, k=1, shots=1)
        return Search([bank], settings, partial(_is_variant, row.text)).choose(query)[0].number

    found = {}
    trials = {**{method: (bank, method) for method in METHODS}, "focused, types hidden": (hidden, "focused")}
    for name, trial in trials.items():
        tops = [top(row, query, *trial) for row, query in asked]
        [(commonest, _)] = Counter(tops).most_common(1)
        found[name] = {
            "same_type": share([kept[n].type == row.type for n, (row, _) in zip(tops, asked, strict=True)]),
            "commonest_top": share([number == commonest for number in tops]),
        }
    return found


def _is_variant(text: str, example: Example) -> bool:
    return are_variants(text, example.text)
