"""The detector in use: a calibrated verdict, and a fix that it has checked."""

from collections.abc import Generator, Sequence
from dataclasses import replace
from pathlib import Path

from scipy.special import expit

from discern_core.detector import network
from discern_core.detector.network import Config, Scores
from discern_core.detector.reading import Candidate, Reading
from discern_core.encoder import adapter
from discern_core.encoder.alphabet import Alphabet
from discern_core.encoder.runtime import Runner, runner
from discern_core.paths import PRECOMPUTED
from discern_core.schema import Verdict
from discern_core.taxonomy import likeliest
from discern_core.text.edits import apply

# The longest sentence that it was trained on; longer ones are read in clauses.
LONGEST = 160
_WORTH_TRYING = 0.05
_SURE_OF_SECOND = 0.6
_TRIES = 2

Fix = tuple[Candidate, ...]


class Detector:
    """Reads plain sentences. `key` names its weights in caches."""

    def __init__(self, run: Runner, alphabet: Alphabet, config: Config, key: str) -> None:
        self.config = config
        self.key = key
        self._run = run
        self._alphabet = alphabet

    @classmethod
    def load(cls, name: str, device: str) -> "Detector":
        """The detector in the folder `name`; for "", the shipped one."""
        folder = detector_folder(name)
        config = Config.read(folder)
        key = f"detector-{adapter.digest(folder)}"
        alphabet = Alphabet(config.backbone)
        return cls(runner(lambda: network.load(folder), alphabet, key, device), alphabet, config, key)

    def read(self, texts: Sequence[str]) -> list[Reading]:
        """A reading of each text, whatever the others are."""
        outputs = self._run([self._alphabet.encode(_closed(text)) for text in texts])
        readings = []
        for text, output in zip(texts, outputs, strict=True):
            scores = Scores(*output)
            logit = self.config.slope * float(scores.marks[0]) + self.config.intercept
            readings.append(Reading(text, logit, float(expit(logit)), scores, self.config.phrases))
        return readings

    def verdict(self, probability: float) -> Verdict:
        """有语病, 未发现语病 or 拿不准."""
        if probability >= self.config.error_from:
            return "error"
        return "ok" if probability < self.config.ok_below else "unsure"

    def mend(self, readings: Sequence[Reading]) -> list[Fix]:
        """For each flagged sentence, one edit or two after which it reads as sound; else none."""
        fixes: list[Fix] = [()] * len(readings)
        searches = {
            index: self._search(reading)
            for index, reading in enumerate(readings)
            if self.verdict(reading.probability) == "error"
        }
        trials = {index: trial for index, search in searches.items() if (trial := next(search, None))}
        while trials:
            texts = [apply(readings[index].text, [c.edit for c in trial]) for index, trial in trials.items()]
            for (index, trial), outcome in zip(list(trials.items()), self.read(texts), strict=True):
                del trials[index]
                if self.verdict(outcome.probability) == "ok":
                    fixes[index] = trial
                elif following := searches[index].send(outcome):
                    trials[index] = following
        return fixes

    def _search(self, reading: Reading) -> Generator[Fix, Reading, None]:
        """Yields each fix to try, is sent how the sentence then reads, and ends by yielding none."""
        worth_trying = [c for c in reading.candidates if c.probability >= _WORTH_TRYING]
        for first in worth_trying[:_TRIES]:
            outcome = yield (first,)
            if self.verdict(outcome.probability) == "error" and (second := _second(reading, first, outcome)):
                yield (first, second)
        yield ()


def detector_folder(name: str) -> Path:
    """The folder that the `detector` setting names."""
    return Path(name).expanduser() if name else PRECOMPUTED / "detector"


def _second(reading: Reading, first: Candidate, outcome: Reading) -> Candidate | None:
    """A clear further error in the once-mended sentence, placed in the original one."""
    second = next(iter(outcome.candidates), None)
    if second is None or second.probability < _SURE_OF_SECOND:
        return None
    # Both halves of one redundancy are not two errors.
    if likeliest(second.patterns) == likeliest(first.patterns):
        return None
    edit, grown = second.edit, len(outcome.text) - len(reading.text)
    if edit.end < first.edit.start:
        return second
    return replace(second, edit=edit.shifted(-grown)) if edit.start > first.edit.end + grown else None


def _closed(text: str) -> str:
    """With a full stop, so that neither leaving it out nor cutting at a comma changes the verdict."""
    if text.rstrip("”’）").endswith(tuple("。！？…")):
        return text
    return text[:-1] + "。" if text[-1] in "，；：、" else text + "。"
