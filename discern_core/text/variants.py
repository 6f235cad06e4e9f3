"""Telling whether two sentences are variants of each other."""

import re
from collections.abc import Sequence

import numpy as np
from rapidfuzz import fuzz, process

THRESHOLD = 70
_PUNCTUATION = re.compile(r"[\W_]+")
_CHUNK = 2000


def bare(text: str) -> str:
    """`text` without punctuation or spaces."""
    return _PUNCTUATION.sub("", text)


def are_variants(first: str, second: str) -> bool:
    """Whether two sentences, punctuation removed, have a rapidfuzz ratio of 70 or more."""
    return fuzz.ratio(bare(first), bare(second)) >= THRESHOLD


def has_variant(texts: Sequence[str], others: Sequence[str]) -> np.ndarray:
    """For each of `texts`, whether it has a variant among `others`."""
    choices = [bare(other) for other in others]
    found = np.zeros(len(texts), bool)
    for first in range(0, len(texts), _CHUNK):
        chunk = [bare(text) for text in texts[first : first + _CHUNK]]
        scores = process.cdist(chunk, choices, scorer=fuzz.ratio, score_cutoff=THRESHOLD, dtype=np.uint8, workers=-1)
        found[first : first + _CHUNK] = scores.any(axis=1)
    return found
