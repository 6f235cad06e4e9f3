"""Each part of precomputed/, from the corpora to the finished folder."""

import random
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from discern_core.bank import store
from discern_core.bank.index import SHIPPED, Indexer
from discern_core.corpora import gsd, nacgec
from discern_core.corpora.csed import Csed
from discern_core.detector.detector import Detector
from discern_core.encoder.runtime import choose_device
from discern_core.parsing import BUILTIN, Parser
from discern_core.training import detector as detector_training
from discern_core.training import lessons
from discern_core.training import parser as parser_training
from discern_core.training.calibration import calibrate
from discern_core.training.lessons import Lesson
from discern_core.training.recipe import Recipe

_FAULTY_FOR_PARSER = 8000


@dataclass(frozen=True)
class Corpora:
    """Where the corpora are (None: at their publishers), and a file of more sentences to keep out."""

    csed: Path | None
    gsd: Path | None
    excluded: Path | None

    def lessons(self) -> list[Lesson]:
        """Everything that may be learnt from."""
        train, dev, test = (gsd.sentences(self.gsd, split) for split in ("train", "dev", "test"))
        excluded = [row.text for row in nacgec.read(self.excluded)] if self.excluded else []
        return lessons.gather(Csed(self.csed), train, [*dev, *test, *excluded])


def parser(corpora: Corpora, out: Path, seed: int) -> None:
    """Train the built-in parser, its teacher labelling the detector's sentences, sound and faulty."""
    found = [lesson for lesson in corpora.lessons() if lesson.source != "prose"]
    faulty = [lesson.text for lesson in found if lesson.corrections]
    some_faulty = random.Random(seed).sample(faulty, min(len(faulty), _FAULTY_FOR_PARSER))
    parser_training.train(out, corpora.gsd, [*_mended(found), *some_faulty], seed=seed)


def detector(corpora: Corpora, out: Path, recipe: Recipe, start: Path | None = None) -> None:
    """Train and calibrate a detector. The built-in parser supplies the trees."""
    found, held = corpora.lessons(), lessons.held_out(Csed(corpora.csed))
    texts = _mended(found) if recipe.dependency or recipe.made_per_epoch else []
    trees = dict(zip(texts, Parser.load(BUILTIN, choose_device("auto")).parse(texts), strict=True))
    detector_training.train(recipe, found, trees, held, out, start)
    calibrate(out, held, "cpu")


def index() -> None:
    """Index the starter bank with the shipped models, in place of the shipped index."""
    indexer = Indexer(Parser.load(BUILTIN, "cpu"), Detector.load("", "cpu"))
    shutil.rmtree(SHIPPED, ignore_errors=True)
    indexer.index(store.read(store.STARTER), SHIPPED)


def _mended(found: Sequence[Lesson]) -> list[str]:
    return list(dict.fromkeys(lesson.corrections[0] if lesson.corrections else lesson.text for lesson in found))
