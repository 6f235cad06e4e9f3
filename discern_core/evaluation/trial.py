"""Getting each method's verdict on each sentence, resumably."""

import hashlib
import json
import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Any

from discern_core import semm, tfo
from discern_core.bank.index import Progress
from discern_core.corpora.csed import Labelled
from discern_core.dss import Query
from discern_core.evaluation.demonstrations import Chosen, Demonstrations
from discern_core.evaluation.methods import Direct, Prompted
from discern_core.llm.local import LocalModel
from discern_core.llm.protocol import PromptRefusedError
from discern_core.pipeline import Discern
from discern_core.schema import Verdict
from discern_core.storage import Journal

log = logging.getLogger(__name__)
_BATCH = 32
_MOST_REFUSED = 0.05

Predictions = list[bool | None]


class Trial:
    """The work on one list of sentences. Whatever a model answers goes into a journal at once.

    A journal is named after the model. A verdict is keyed by its whole prompt, which is all that the
    template, the parser, the banks and the detector can change.
    """

    def __init__(self, discern: Discern, texts: Sequence[str], folder: Path, progress: Progress) -> None:
        self.facts: dict[str, Any] = {}
        self._discern, self._texts, self._folder, self._progress = discern, texts, folder, progress
        self._chosen: dict[str, Chosen] = {}
        detector = discern.analyst.detector
        # One reading tells apart the ways of running the same weights, such as int8 and a GPU's.
        key = _digest(detector.key, asdict(detector.config), detector.read(["今天天气很好。"])[0].logit)
        self._readings = Journal(folder / f"detector-{key}.jsonl")

    def retrieve(self, methods: Sequence[Prompted], evaluated: Sequence[Labelled]) -> None:
        """Choose once for each kind of retrieval, enough for the largest K, and mine what SEMM needs."""
        discern, banks = self._discern, self._discern.library.banks.values()
        pool = Demonstrations(banks, discern.settings, evaluated, self._progress)
        queries = self._analyse(self._texts)
        mine = semm.Mine(self._folder / f"mined-{_digest(self._model_key(), semm.prompt(''))}.jsonl")
        for retrieval in dict.fromkeys(method.retrieval for method in methods):
            counts: dict[Prompted, int] = {
                method: method.shots(discern.settings.shots) for method in methods if method.retrieval == retrieval
            }
            best = pool.choose(queries, retrieval, max(counts.values()))
            for method in sorted(counts, key=counts.__getitem__, reverse=True):
                if method.source not in self._chosen:
                    chosen = [some[: counts[method]] for some in best]
                    if method.semm:
                        chosen = pool.mined(queries, retrieval, chosen, discern.require_llm(), mine)
                    self._chosen[method.source] = chosen
        self.facts["banks"] = {
            bank.name: {
                "examples": len(bank.examples),
                "variants_left_out": sum(example in pool.leaks for example in bank.examples),
            }
            for bank in banks
        }
        outcomes = Counter(
            "dropped" if (mined := mine.apply(example)) is None else "unchanged" if mined == example else "explained"
            for example in pool.asked
        )
        self.facts["semm"] = {name: outcomes[name] for name in ("explained", "dropped", "unchanged")}

    def decide(self, method: Direct) -> Predictions:
        """Each sentence's verdict without a language model; None where the detector skips it."""
        if method.decide is None:
            return [True] * len(self._texts)
        self._analyse([text for text in self._texts if _digest(text) not in self._readings.entries])
        readings = map(self._reading, self._texts)
        return [None if chance is None else method.decide(chance, verdict) for chance, verdict in readings]

    def ask(self, methods: Mapping[str, Prompted]) -> dict[str, Predictions]:
        """Each method's verdicts. A few refused prompts count as unreadable, until a later run."""
        prompts = {name: self._prompts(method) for name, method in methods.items()}
        keys = {prompt: _digest(prompt) for some in prompts.values() for prompt in some}
        journal = Journal(self._folder / f"verdicts-{self._model_key()}.jsonl")
        new = [prompt for prompt, key in keys.items() if key not in journal.entries]
        left = len(new)
        if new:
            log.info("Asking the language model: %d of %d prompts are new", left, len(keys))
            try:
                with closing(tfo.verdicts(self._discern.require_llm(), new)) as verdicts:
                    for index, verdict in verdicts:
                        journal.add(keys[new[index]], verdict)
                        left -= 1
                        self._progress(len(keys) - left, len(keys))
            except PromptRefusedError as error:
                if left > _MOST_REFUSED * len(keys):
                    raise
                log.warning("有 %d 个提示词被拒绝，按无法识别的回答计。%s", left, error)
        self.facts["prompts"] = {"distinct": len(keys), "refused": left}
        return {name: [journal.entries.get(keys[each]) for each in some] for name, some in prompts.items()}

    def evidence(self, number: int) -> dict[str, Any]:
        """A sentence's probability, if the detector has read it, and its examples."""
        examples = {source: [each.text for each in chosen[number]] for source, chosen in self._chosen.items()}
        return {"probability": self._reading(self._texts[number])[0], "examples": examples}

    def _reading(self, text: str) -> tuple[float | None, Verdict]:
        return self._readings.entries.get(_digest(text), (None, "skipped"))

    def _analyse(self, texts: Sequence[str]) -> list[Query | None]:
        queries: list[Query | None] = []
        if texts:
            log.info("Parsing and detecting")
        for first in range(0, len(texts), _BATCH):
            for analysis in self._discern.analyst.analyse(texts[first : first + _BATCH]):
                queries.append(analysis.query)
                if (key := _digest(analysis.report.text)) not in self._readings.entries:
                    self._readings.add(key, (analysis.report.probability, analysis.report.verdict))
            self._progress(len(queries), len(texts))
        return queries

    def _prompts(self, method: Prompted) -> list[str]:
        shots = method.shots(self._discern.settings.shots)
        chosen = self._chosen[method.source] if shots else [[] for _ in self._texts]
        return [
            tfo.prompt(text, examples[:shots], mined=method.semm, instruction=method.instruction)
            for text, examples in zip(self._texts, chosen, strict=True)
        ]

    def _model_key(self) -> str:
        """Tells models apart by name, server and reply length, and local ones by their files too."""
        model, settings = self._discern.require_llm(), self._discern.settings
        files = sorted(Path(model.network.name_or_path).glob("*.*")) if isinstance(model, LocalModel) else []
        stamps = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
        return _digest(model.name, settings.llm_url, settings.max_tokens, stamps)


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:24]
