"""The seven error types, their 42 patterns, and LTP's relations in Chinese."""

import json
from dataclasses import dataclass

import numpy as np

from discern_core.paths import ASSETS


@dataclass(frozen=True)
class Pattern:
    """A commonly taught kind of error. `code` is its type's letter and a number."""

    code: str
    name: str
    type: str
    hint: str


_TYPES = json.loads((ASSETS / "taxonomy.json").read_text(encoding="utf-8"))
TYPES: tuple[str, ...] = tuple(entry["name"] for entry in _TYPES)
PATTERNS = tuple(
    Pattern(f"{entry['letter']}{number}", name, entry["name"], hint)
    for entry in _TYPES
    for number, (name, hint) in enumerate(entry["patterns"].items(), 1)
)
PATTERN_NAMED = {pattern.name: pattern for pattern in PATTERNS}
PATTERN_CODED = {pattern.code: pattern for pattern in PATTERNS}
_NAMES = {name: entry["name"] for entry in _TYPES for name in (entry["name"], *entry["synonyms"])}
_NAMES |= {pattern.name: pattern.type for pattern in PATTERNS}
# OF_TYPE[p, t] is 1 where pattern p is of type t.
OF_TYPE = np.array([[pattern.type == type_ for type_ in TYPES] for pattern in PATTERNS], np.float32)

RELATIONS = {
    "HED": "核心",
    "SBV": "主谓",
    "VOB": "动宾",
    "IOB": "间宾",
    "FOB": "前置宾语",
    "DBL": "兼语",
    "ATT": "定中",
    "ADV": "状中",
    "CMP": "动补",
    "COO": "并列",
    "POB": "介宾",
    "LAD": "左附加",
    "RAD": "右附加",
    "WP": "标点",
}


def likeliest(probabilities: np.ndarray) -> Pattern:
    """The likeliest pattern of the likeliest type, given a probability for each pattern."""
    return PATTERNS[int((probabilities * OF_TYPE[:, (probabilities @ OF_TYPE).argmax()]).argmax())]


def type_named_in(text: str) -> str | None:
    """The first of the seven types that `text` names, by its own name, a synonym or a pattern."""
    lowered = text.lower()
    found = [(lowered.find(name), -len(name), type_) for name, type_ in _NAMES.items() if name in lowered]
    return min(found)[2] if found else None
