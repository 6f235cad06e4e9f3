"""An experiment's charts. Labels are English, so that no Chinese font is needed."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from discern_core.evaluation import paper
from discern_core.evaluation.methods import FIGURE_4
from discern_core.evaluation.results import SCORE_NAMES, Result
from discern_core.storage import atomic

_SHOWN = ("accuracy", "f1")
_PAPER_MARKS = {paper.CHATGLM3: ("s", "#d55e00"), paper.DEEPSEEK: ("^", "#009e73"), paper.FINE_TUNED: ("D", "#777777")}


def draw(results: Sequence[Result], model: str | None, out: Path) -> None:
    """Write methods.png and k.png; one that these results have nothing for is removed as stale."""
    swept = [result for result in results if result.method in FIGURE_4]
    others = [result for result in results if result.method not in FIGURE_4]
    for name, plot, shown in (("methods.png", methods, others), ("k.png", sweep, swept)):
        if not shown:
            (out / name).unlink(missing_ok=True)
            continue
        figure = plot(shown)
        title = f"{shown[0].scores['accuracy'].count:,} sentences" + (f"; language model: {model}" if model else "")
        figure.suptitle(title.encode("ascii", "replace").decode(), parse_math=False)
        figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
        with atomic(out / name) as scratch:
            figure.savefig(scratch, format="png", dpi=150)


def methods(results: Sequence[Result]) -> Figure:
    """Each method's score and interval, with the paper's printed figures hollow beneath it."""
    figure = Figure((10, 2.2 + 0.45 * len(results)), layout="constrained")
    places = {result.method: place for place, result in enumerate(results)}
    for axes, score in zip(figure.subplots(1, len(_SHOWN), sharey=True), _SHOWN, strict=True):
        values, errors = _percent(results, score)
        axes.errorbar(values, range(len(results)), xerr=errors, **_measured("Measured, with 95% interval"))
        for family, (marker, colour) in _PAPER_MARKS.items():
            if rows := [row for row in paper.TABLE_1 if row.family == family and row.method in places]:
                axes.scatter(
                    [getattr(row, score) for row in rows],
                    [places[row.method] + 0.28 for row in rows],
                    marker=marker,
                    facecolors="none",
                    edgecolors=colour,
                    label=f"Printed in the paper (CSED-R test): {family}",
                )
        axes.set_yticks(range(len(results)), [result.title for result in results])
        axes.set(xlabel=f"{SCORE_NAMES[score]} (%)", ylim=(len(results) - 0.4, -0.6))
        axes.grid(axis="x", alpha=0.3)
    return figure


def sweep(results: Sequence[Result]) -> Figure:
    """Figure 4: scores against K, with and without SEMM."""
    figure = Figure((10, 4.2), layout="constrained")
    for axes, score in zip(figure.subplots(1, len(_SHOWN)), _SHOWN, strict=True):
        for place, title in enumerate(dict.fromkeys(result.title for result in results)):
            line = [result for result in results if result.title == title]
            values, errors = _percent(line, score)
            # The two lines are set a little apart, so that their intervals do not hide each other.
            shots = [(result.shots or 0) + 0.06 * place - 0.03 for result in line]
            axes.errorbar(shots, values, yerr=errors, linestyle="-", **_measured(f"{title}, with 95% interval"))
        axes.set(xlabel="Examples in the prompt (K)", ylabel=f"{SCORE_NAMES[score]} (%)", xticks=range(1, 5))
        axes.grid(axis="y", alpha=0.3)
    return figure


def _measured(label: str) -> dict[str, Any]:
    return {"fmt": "o", "capsize": 3, "label": label}


def _percent(results: Sequence[Result], score: str) -> tuple[list[float], list[list[float]]]:
    """The values, and how far each interval reaches below and above."""
    shares = [result.scores[score] for result in results]
    below = [100 * max(share.value - share.low, 0) for share in shares]
    above = [100 * max(share.high - share.value, 0) for share in shares]
    return [100 * share.value for share in shares], [below, above]
