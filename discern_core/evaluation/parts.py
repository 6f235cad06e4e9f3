"""The figures of each of our own parts, by the name that `discern evaluate` gives it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from discern_core.corpora import gsd, nacgec, table, written
from discern_core.corpora.csed import Csed, Labelled
from discern_core.errors import DiscernError
from discern_core.evaluation import detector, parser, retrieval
from discern_core.evaluation.metrics import Share
from discern_core.pipeline import Discern

Groups = Mapping[str, Mapping[str, Share | float]]


@dataclass(frozen=True)
class Data:
    """The corpora's folders (None: download), and a file that takes the place of CSED."""

    csed: Path | None
    gsd: Path | None
    file: Path | None

    def labelled(self) -> list[Labelled]:
        """Sentences that are faulty or sound."""
        return table.labelled(self.file) if self.file else Csed(self.csed).recognition("test")

    def typed(self) -> list[Labelled]:
        """Faulty sentences with types and corrections."""
        if self.file is None:
            raise DiscernError("请用 --file 给出带类型和改法的句子（JSON Lines：text、type、corrections）。")
        return nacgec.read(self.file)


def _detector(discern: Discern, data: Data) -> Groups:
    rows, prose, analyst = data.labelled(), gsd.sentences(data.gsd, "test"), discern.analyst
    return {
        "exam sentences": detector.recognition(analyst, rows),
        "A-D questions": detector.questions(discern, rows),
        "textbook errors": detector.diagnosis(analyst, detector.textbook()),
        "everyday sound sentences": detector.false_alarms(analyst, written.sentences("heldout/sound-test.tsv")),
        "GSD test sentences": detector.false_alarms(analyst, prose),
    }


PARTS: dict[str, Callable[[Discern, Data], Groups]] = {
    "detector": _detector,
    "diagnosis": lambda discern, data: {"diagnosis": detector.diagnosis(discern.analyst, data.typed())},
    "retrieval": lambda discern, data: retrieval.figures(discern, data.typed()),
    "parser": lambda discern, data: {"parser": parser.figures(discern.analyst.parser, data.gsd)},
}
