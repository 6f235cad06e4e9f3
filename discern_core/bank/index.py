"""A bank's trees and the detector's view of its errors, as flat arrays, cached in chunks.

Trees are keyed by the parser and suspicions by the detector, so a change of one leaves the other.
"""

import hashlib
import json
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np

from discern_core import paths
from discern_core.detector.detector import Detector
from discern_core.detector.reading import Suspicion
from discern_core.parsing import Parser
from discern_core.schema import Example, Tree
from discern_core.storage import atomic
from discern_core.text import edits
from discern_core.text.plain import Plain

Arrays = dict[str, np.ndarray]
# Told how much is done of how much; it may raise to cancel.
Progress = Callable[[int, int], object]
SHIPPED = paths.PRECOMPUTED / "index"
_VERSION = 2
_CHUNK = 256
# A visitor's bank is not cached, so it goes in steps small enough to show progress and to cancel.
_UNSAVED_CHUNK = 32


def code(word: str) -> int:
    """A word's or a label's number, the same in every process."""
    return zlib.crc32(word.encode(errors="replace"))


def identity(plain: str) -> str:
    """What two typings of one sentence have in common."""
    return plain.rstrip("。！？")


@dataclass(frozen=True)
class Index:
    """Per example: `sizes`, `identities`, `vectors`, `patterns`. Per character: `focus`.

    The rest are per word.
    """

    sizes: np.ndarray
    identities: np.ndarray
    lengths: np.ndarray
    words: np.ndarray
    tags: np.ndarray
    heads: np.ndarray
    relations: np.ndarray
    focus: np.ndarray
    vectors: np.ndarray
    patterns: np.ndarray

    @cached_property
    def offsets(self) -> np.ndarray:
        """Where each example's words begin, and where the last one's end."""
        return np.concatenate([[0], np.cumsum(self.sizes, dtype=np.int64)])

    @cached_property
    def starts(self) -> np.ndarray:
        """Where each word's characters begin in `focus`, and where the last one's end."""
        return np.concatenate([[0], np.cumsum(self.lengths, dtype=np.int64)])

    def focus_of(self, number: int) -> np.ndarray:
        """Each of an example's characters' share of its error."""
        return self.focus[slice(*self.starts[self.offsets[number : number + 2]])].astype(np.float32)

    def tree(self, number: int, plain: str) -> Tree:
        """The tree of an example, given its plain text."""
        words = slice(*self.offsets[number : number + 2])
        spans = tuple(pairwise(accumulate(self.lengths[words].tolist(), initial=0)))
        return Tree(
            words=tuple(plain[start:end] for start, end in spans),
            tags=tuple(self.tags[words].astype(str).tolist()),
            heads=tuple(self.heads[words].tolist()),
            relations=tuple(self.relations[words].astype(str).tolist()),
            spans=spans,
        )


def tree_arrays(trees: Sequence[Tree]) -> Arrays:
    """The parser's part of an index."""
    words = [word for tree in trees for word in tree.words]
    return {
        "sizes": np.array([len(tree.words) for tree in trees], np.int16),
        "identities": np.array([code(identity("".join(tree.words))) for tree in trees], np.uint32),
        "lengths": np.array([len(word) for word in words], np.int16),
        "words": np.array([code(word) for word in words], np.uint32),
        "tags": np.array([tag for tree in trees for tag in tree.tags], "S4"),
        "heads": np.array([head for tree in trees for head in tree.heads], np.int16),
        "relations": np.array([relation for tree in trees for relation in tree.relations], "S4"),
    }


def suspicion_arrays(suspicions: Sequence[Suspicion]) -> Arrays:
    """The detector's part of an index."""
    return {
        "focus": np.concatenate([suspicion.focus for suspicion in suspicions]).astype(np.float16),
        "vectors": np.stack([suspicion.vector for suspicion in suspicions]).astype(np.float16),
        "patterns": np.stack([suspicion.patterns for suspicion in suspicions]).astype(np.float16),
    }


@dataclass(frozen=True)
class Indexer:
    """Builds indexes with one parser and one detector."""

    parser: Parser
    detector: Detector

    def index(self, examples: Sequence[Example], folder: Path | None, progress: Progress | None = None) -> Index:
        """Index `examples`, keeping each chunk in `folder`; with None, nothing is written."""
        parts = {self.parser.key: self._parse, self.detector.key: self._suspect}
        return Index(**_chunked(examples, parts, folder, progress))

    def trees(self, examples: Sequence[Example], folder: Path) -> Arrays:
        """The parser's part alone."""
        return _chunked(examples, {self.parser.key: self._parse}, folder, None)

    def _parse(self, chunk: Sequence[Example]) -> Arrays:
        return tree_arrays(self.parser.parse([Plain.of(example.text).text for example in chunk]))

    def _suspect(self, chunk: Sequence[Example]) -> Arrays:
        readings = self.detector.read([Plain.of(example.text).text for example in chunk])
        corrections = (Plain.of(example.correction or example.text).text for example in chunk)
        pairs = zip(readings, corrections, strict=True)
        return suspicion_arrays([reading.suspicion(edits.between(reading.text, right)) for reading, right in pairs])


def _chunked(
    examples: Sequence[Example],
    parts: Mapping[str, Callable[[Sequence[Example]], Arrays]],
    folder: Path | None,
    progress: Progress | None,
) -> Arrays:
    pieces = defaultdict(list)
    size = _CHUNK if folder else _UNSAVED_CHUNK
    for first in range(0, len(examples), size):
        chunk = examples[first : first + size]
        content = json.dumps([_VERSION, [(example.text, example.correction) for example in chunk]])
        digest = hashlib.sha256(content.encode()).hexdigest()[:16]
        for key, compute in parts.items():
            for name, array in _cached(f"{key}-{digest}.npz", folder, partial(compute, chunk)).items():
                pieces[name].append(array)
        if progress:
            progress(first + len(chunk), len(examples))
    return {name: np.concatenate(arrays) for name, arrays in pieces.items()}


def _cached(name: str, folder: Path | None, compute: Callable[[], Arrays]) -> Arrays:
    for place in (SHIPPED, folder) if folder else ():
        try:
            with np.load(place / name) as saved:
                return dict(saved)
        except (OSError, ValueError, EOFError, zipfile.BadZipFile, zlib.error):
            continue  # Absent or damaged.
    arrays = compute()
    if folder:
        with atomic(folder / name) as scratch, scratch.open("wb") as file:
            np.savez_compressed(file, allow_pickle=False, **arrays)
    return arrays
