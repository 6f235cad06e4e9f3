"""The examples that go into an experiment's prompts: free of leaks, and mined by the model under test."""

import logging
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from discern_core.bank.bank import Bank
from discern_core.bank.index import Progress
from discern_core.corpora.csed import Labelled
from discern_core.dss import Query
from discern_core.errors import DiscernError
from discern_core.llm import ChatModel
from discern_core.llm.protocol import PromptRefusedError
from discern_core.schema import Example
from discern_core.search import Search
from discern_core.semm import Mine
from discern_core.settings import Settings
from discern_core.text.plain import Plain
from discern_core.text.variants import has_variant

log = logging.getLogger(__name__)
# A model that finds no error in any example would otherwise be led through the bank a few at a time.
_ROUNDS = 50

# Each sentence's examples, best first.
Chosen = list[list[Example]]


class Demonstrations:
    """Chooses for fixed queries, from the banks less `leaks`. Examples come as stored or as mined here."""

    def __init__(
        self, banks: Iterable[Bank], settings: Settings, evaluated: Sequence[Labelled], progress: Progress
    ) -> None:
        # What was mined in everyday use, perhaps by another model, has no say.
        self._banks = [replace(bank, mine=Mine(None)) for bank in banks]
        self._settings, self._progress = settings, progress
        examples = {example for bank in self._banks for example in bank.examples}
        self.leaks = _leaks(examples, evaluated)
        self.asked: set[Example] = set()
        if self.leaks == examples:
            raise DiscernError("例句库里的句子都与评测的句子相同或相近，没有例句可用。请用 --bank 换一个库。")

    def choose(self, queries: Sequence[Query | None], method: str, count: int) -> Chosen:
        """The best `count` examples for each query."""
        log.info("Choosing examples: %s", method)
        chosen = []
        for query in queries:
            chosen.append(self._best(query, method, count, self.leaks.__contains__))
            self._progress(len(chosen), len(queries))
        return chosen

    def mined(
        self, queries: Sequence[Query | None], method: str, chosen: Chosen, model: ChatModel, mine: Mine
    ) -> Chosen:
        """`chosen` with types and reasons; the next best replaces one that the model judges sound (§3.2)."""

        def is_dropped(example: Example) -> bool:
            if mine.apply(example) is None:
                self.asked.add(example)  # Perhaps by an earlier run.
                return True
            return example in self.leaks

        for _ in range(_ROUNDS):
            chosen = [
                self._best(query, method, len(some), is_dropped) if any(map(is_dropped, some)) else some
                for query, some in zip(queries, chosen, strict=True)
            ]
            new = dict.fromkeys(example for some in chosen for example in some if example not in self.asked)
            if not new:
                return [list(filter(None, map(mine.apply, some))) for some in chosen]
            log.info("Mining examples: %s", method)
            # A refused example stays as it is, like one whose reply cannot be read.
            with suppress(PromptRefusedError):
                mine.run(model, new, self._progress)
            self.asked.update(new)
        raise DiscernError(
            f"语言模型认为几乎所有例句都没有语病，换了 {_ROUNDS} 轮仍选不出例句。"
            "请用 --llm 换一个模型，或用 --only 只评测不用 SEMM 的方法。"
        )

    def _best(self, query: Query | None, method: str, count: int, skip: Callable[[Example], bool]) -> list[Example]:
        search = Search(self._banks, replace(self._settings, method=method, k=count, shots=count), skip)
        return [choice.bank.examples[choice.number] for choice in search.choose(query)] if query else []


def _leaks(examples: Iterable[Example], evaluated: Sequence[Labelled]) -> set[Example]:
    """The examples whose sentence or correction is a variant of an evaluated sentence or correction."""
    forms = [(example, text) for example in examples for text in (example.text, example.correction) if text]
    found = has_variant(
        [Plain.of(text).text for _, text in forms],
        [Plain.of(text).text for row in evaluated for text in (row.text, *row.corrections)],
    )
    return {example for (example, _), leak in zip(forms, found, strict=True) if leak}
