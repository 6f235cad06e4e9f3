"""Shares and classification scores, each with its 95% interval."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import binomtest

_RESAMPLES = 10_000


@dataclass(frozen=True)
class Share:
    """A value from 0 to 1, its 95% interval and how many cases it is of. Of no cases it is 0, in 0 to 1."""

    value: float
    low: float
    high: float
    count: int

    def __str__(self) -> str:
        return f"{100 * self.value:.1f} ({100 * self.low:.1f}-{100 * self.high:.1f})" if self.count else "-"


_OF_NOTHING = Share(0.0, 0.0, 1.0, 0)


def share(hits: Sequence[bool]) -> Share:
    """The share of `hits` that are true, with Wilson's interval."""
    if not len(hits):
        return _OF_NOTHING
    test = binomtest(sum(map(bool, hits)), len(hits))
    low, high = test.proportion_ci(method="wilson")
    return Share(float(test.statistic), float(low), float(high), len(hits))


def classification(truth: Sequence[bool], predicted: Sequence[bool | None]) -> dict[str, Share]:
    """precision, recall, f1, accuracy, false_alarms and unreadable; True means faulty.

    An unreadable reply (None) flags nothing and is never right: it lowers accuracy, and recall if the
    sentence is faulty, but not precision, and it is no false alarm.
    """
    pairs = list(zip(truth, predicted, strict=True))
    return {
        "precision": share([faulty for faulty, said in pairs if said]),
        "recall": share([bool(said) for faulty, said in pairs if faulty]),
        "f1": _f1(pairs),
        "accuracy": share([said == faulty for faulty, said in pairs]),
        "false_alarms": share([bool(said) for faulty, said in pairs if not faulty]),
        "unreadable": share([said is None for _, said in pairs]),
    }


def _f1(pairs: Sequence[tuple[bool, bool | None]]) -> Share:
    """With a seeded percentile bootstrap: resampling sentences is drawing these counts from a multinomial."""
    found = sum(bool(faulty and said) for faulty, said in pairs)
    wrong = sum(bool(faulty) != bool(said) for faulty, said in pairs)
    if not found + wrong:
        return _OF_NOTHING
    counts = np.array([found, wrong, len(pairs) - found - wrong])
    draws = np.random.default_rng(0).multinomial(len(pairs), counts / len(pairs), _RESAMPLES)
    low, high = np.percentile(2 * draws[:, 0] / np.maximum(2 * draws[:, 0] + draws[:, 1], 1), [2.5, 97.5])
    return Share(2 * found / (2 * found + wrong), float(low), float(high), len(pairs))
