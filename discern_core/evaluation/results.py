"""A method's scores, and the plain-text table of them."""

from collections.abc import Sequence
from dataclasses import dataclass

from discern_core.evaluation.metrics import Share

SCORE_NAMES = {
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "accuracy": "Accuracy",
    "false_alarms": "False alarms",
    "unreadable": "Unreadable",
}


@dataclass(frozen=True)
class Result:
    """`scores` are those of `metrics.classification`; `shots` is None without a language model."""

    method: str
    title: str
    shots: int | None
    scores: dict[str, Share]


def table(results: Sequence[Result]) -> str:
    """A line for each result, in aligned columns."""
    rows = [["Method", "K", *SCORE_NAMES.values()]]
    for result in results:
        shots = "" if result.shots is None else str(result.shots)
        rows.append([result.method, shots, *(str(result.scores[name]) for name in SCORE_NAMES)])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    count = results[0].scores["accuracy"].count
    return "\n".join([*lines, "", f"Percent (95% interval), on {count:,} sentences."])
