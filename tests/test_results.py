import json

from discern_core.evaluation.paper import TABLE_1
from discern_core.paths import PRECOMPUTED, ROOT

TABLES = json.loads((PRECOMPUTED / "results.json").read_bytes())["tables"]


def test_the_page_shows_the_measured_figures_of_the_docs():
    docs = "".join((ROOT / "docs" / name).read_text(encoding="utf-8") for name in ("results.md", "model-card.md"))
    figures = [row[1] for table in TABLES if table["origin"] == "measured" for row in table["rows"]]
    assert figures and [figure for figure in figures if figure not in docs] == []


def test_the_page_shows_the_papers_table_as_printed():
    [rows] = [table["rows"] for table in TABLES if table["origin"] == "paper"]
    assert [(name, *map(float, figures)) for name, *figures in rows] == [
        (row.name, row.precision, row.recall, row.f1, row.accuracy) for row in TABLE_1
    ]
