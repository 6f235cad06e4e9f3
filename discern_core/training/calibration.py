"""Turning the detector's score into a probability and three verdicts."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from discern_core.corpora.csed import Labelled
from discern_core.detector.detector import LONGEST, Detector
from discern_core.text.plain import Plain

# The promises are 10% and 30%; the margin covers sampling error and exam sets unlike the training set.
SOUND_FLAGGED = 0.07
UNSURE = 0.2
_BATCH = 64


def calibrate(folder: Path, held: Sequence[Labelled], device: str) -> None:
    """Fit Platt scaling and both thresholds on a balanced held-out set, and save them in the folder."""
    detector = Detector.load(str(folder), device)
    rows = [(text, row.faulty) for row in held if 0 < len(text := Plain.of(row.text).text) <= LONGEST]
    batches = ([text for text, _ in rows[first : first + _BATCH]] for first in range(0, len(rows), _BATCH))
    scores = np.array([[reading.scores.marks[0]] for batch in batches for reading in detector.read(batch)], float)
    faulty = np.array([label for _, label in rows])
    fitted = LogisticRegression(C=1e4).fit(scores, faulty)
    chances = fitted.predict_proba(scores)[:, 1]
    error_from = max(float(np.quantile(chances[~faulty], 1 - SOUND_FLAGGED)), 0.5)
    ok_below = min(float(np.quantile(chances, max((chances < error_from).mean() - UNSURE, 0))), 0.5)
    slope, intercept = float(fitted.coef_[0, 0]), float(fitted.intercept_[0])
    replace(detector.config, slope=slope, intercept=intercept, ok_below=ok_below, error_from=error_from).write(folder)
