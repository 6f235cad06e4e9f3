"""The banks that every visitor shares, and making a bank from examples."""

from collections.abc import Sequence

from discern_core.bank import store
from discern_core.bank.bank import Bank
from discern_core.bank.index import Indexer, Progress
from discern_core.errors import DiscernError
from discern_core.schema import Example
from discern_core.semm import Mine


class Library:
    """`banks` holds the open ones by name. It is replaced, never changed, so readers need no lock."""

    def __init__(self, indexer: Indexer) -> None:
        self.banks: dict[str, Bank] = {}
        self._indexer = indexer

    def open(self, name: str, progress: Progress | None = None) -> Bank:
        """Put a stored bank to use."""
        return self._share(self._indexed(name, store.read(name), progress))

    def add(
        self, name: str, examples: Sequence[Example], progress: Progress | None = None, replace: bool = False
    ) -> Bank:
        """Index a new bank, then store it and put it to use. An interrupted call resumes its indexing."""
        store.require_free(name, replace)
        bank = self._indexed(name, examples, progress)
        store.write(name, examples)
        return self._share(bank)

    def remove(self, name: str) -> None:
        """Delete a stored bank and stop using it."""
        store.remove(name)
        self.banks = {other: bank for other, bank in self.banks.items() if other != name}

    def private(self, examples: Sequence[Example], progress: Progress | None = None) -> Bank:
        """A bank for one visitor, of which nothing is written to disk."""
        return Bank("我的例句", _some(examples), self._indexer.index(examples, None, progress), Mine(None))

    def _indexed(self, name: str, examples: Sequence[Example], progress: Progress | None) -> Bank:
        index = self._indexer.index(_some(examples), store.index_folder(name), progress)
        return Bank(name, examples, index, Mine(store.mined_path(name)))

    def _share(self, bank: Bank) -> Bank:
        self.banks = self.banks | {bank.name: bank}
        return bank


def _some(examples: Sequence[Example]) -> Sequence[Example]:
    if not examples:
        raise DiscernError("没有可用的例句，例句库未建立。")
    return examples
