"""Our own model-written sentences and model-made labels, in assets/.

A faulty sentence carries its correction inline: 这座桥大约有三百年{左右|}的历史。
"""

import hashlib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

from discern_core.paths import ASSETS
from discern_core.text.edits import Edit

_MARKUP = re.compile(r"\{([^{}|]*)\|([^{}|]*)\}")


@dataclass(frozen=True)
class Pair:
    """A faulty sentence, its correction, its pattern's code (or only its type's letter), and why."""

    wrong: str
    right: str
    code: str
    reason: str = ""


def _rows(glob: str) -> Iterator[list[str]]:
    for path in sorted(ASSETS.glob(glob)):
        yield from (line.split("\t") for line in path.read_text(encoding="utf-8").splitlines() if line)


def pairs(glob: str) -> list[Pair]:
    """The rows `code, marked sentence[, reason]` of the files that match `glob`."""
    return [
        Pair(_MARKUP.sub(r"\1", marked), _MARKUP.sub(r"\2", marked), code, *reason)
        for code, marked, *reason in _rows(glob)
    ]


def sentences(glob: str) -> list[str]:
    """The last column of the files that match `glob`."""
    return [row[-1] for row in _rows(glob)]


def csed_patterns() -> dict[str, str]:
    """Pattern codes by the id of a CSED-C training pair."""
    return {row[0]: row[1] for row in _rows("corpus/csed-c-patterns.tsv")}


def fingerprint(plain: str) -> str:
    """Names a corpus sentence without quoting it."""
    return hashlib.sha256(plain.encode()).hexdigest()[:10]


def csed_edits() -> dict[str, tuple[str, list[Edit]]]:
    """A pattern code and the edits that mend a CSED-R training sentence, by its plain form's fingerprint."""
    return {
        name: (code, [Edit(*fields) for fields in json.loads(edits)])
        for name, code, edits in _rows("corpus/csed-r-edits.tsv")
    }
