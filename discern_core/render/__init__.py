"""Reports as HTML. The templates are in assets/page, and escape everything they are given."""

from collections.abc import Iterable, Sequence
from typing import Any
from urllib.parse import unquote

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from discern_core import backbone
from discern_core.paths import ASSETS
from discern_core.render import arcs, graph, marks, passage
from discern_core.schema import ORIGIN_NAMES, VERDICT_NAMES, Span, Tree, percent
from discern_core.taxonomy import TYPES

PAGE = ASSETS / "page"


def _tally(counts: Sequence[Any], field: str, names: Iterable[str]) -> list[tuple[str, tuple[int, int]]]:
    """A review's errors and doubts, summed by file or by type; `names` are listed even if they have none."""
    sums = dict.fromkeys(names, (0, 0))
    for count in counts:
        errors, doubts = sums.get(name := getattr(count, field), (0, 0))
        sums[name] = errors + count.errors, doubts + count.doubts
    return list(sums.items())


_templates = Environment(
    loader=FileSystemLoader(PAGE),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.globals.update(
    arcs=arcs,
    backbone=backbone,
    graph=graph,
    marks=marks,
    outline=passage.outline,
    tally=_tally,
    ORIGIN_NAMES=ORIGIN_NAMES,
    VERDICT_NAMES=VERDICT_NAMES,
    TYPES=TYPES,
)
_templates.filters["percent"] = percent
_templates.filters["grouped"] = "{:,}".format
_templates.filters["unquoted"] = unquote


def html(template: str, /, **values: Any) -> str:
    """Fill the template of this name."""
    return _templates.get_template(f"{template}.html").render(values)


def svg(tree: Tree, spans: Sequence[Span] = ()) -> str:
    """A tree's arc diagram as an SVG file, with the words in `spans` marked."""
    return str(vars(_templates.get_template("trees.html").module)["diagram"](tree, spans))


def notice(message: str, tone: str = "problem") -> str:
    """A message in the page; its tone is problem, done or plain."""
    return html("notice", message=message, tone=tone)
