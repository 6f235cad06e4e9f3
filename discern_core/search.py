"""From a ranking to the examples shown: which to pass over, and what each shares with the sentence."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from os.path import commonprefix

from discern_core import dss, tfo
from discern_core.analysis import Analysis, with_answer
from discern_core.bank.bank import Bank
from discern_core.dss import Query
from discern_core.llm import ChatModel
from discern_core.schema import Example, Match, Report, Tree
from discern_core.settings import Settings
from discern_core.taxonomy import RELATIONS
from discern_core.text.plain import Plain
from discern_core.text.variants import are_variants

_EVERYWHERE = {"的", "了", "一", "个", "这"}


@dataclass(frozen=True)
class Choice:
    """A chosen example and where it is kept."""

    bank: Bank
    number: int
    match: Match


@dataclass(frozen=True)
class Search:
    """Where and how to look. Evaluation gives `skip`, which also stops a bank from answering for itself."""

    banks: Sequence[Bank]
    settings: Settings
    skip: Callable[[Example], bool] | None = None

    def recall(self, analysis: Analysis) -> tuple[Report, Choice | None]:
        """The report, with a bank's own answer and example if one holds this very sentence."""
        if (query := analysis.query) and not self.skip:
            for bank in self.banks:
                if (number := bank.find(query.text)) is not None and (example := bank.explained(number)):
                    score = float(dss.method(bank, self.settings).scores(query)[number])
                    first = _choice(query, bank, number, example, score, known=True)
                    return with_answer(analysis.report, query, example), first
        return analysis.report, None

    def choose(self, query: Query, first: Choice | None = None) -> list[Choice]:
        """`first`, then the best examples, enough for both `k` and `shots`; none if `k` is 0.

        The focused method passes over variants of those already chosen; the paper's methods do not.
        """
        settings = self.settings
        wanted = settings.k and max(settings.k, settings.shots)
        chosen = [first] if first and wanted else []
        for bank, number, score in dss.ranked(query, self.banks if len(chosen) < wanted else (), settings):
            stored = bank.examples[number]
            if (self.skip and self.skip(stored)) or any(_repeats(stored, c.match, settings) for c in chosen):
                continue
            if example := bank.explained(number):
                chosen.append(_choice(query, bank, number, example, score))
            if len(chosen) == wanted:
                break
        return chosen

    def complete(self, analysis: Analysis) -> tuple[Report, list[Choice]]:
        """The report with its examples and its prompt."""
        report, first = self.recall(analysis)
        if analysis.query is None:
            return report, []
        chosen = self.choose(analysis.query, first)
        matches = tuple(choice.match for choice in chosen)
        prompt = tfo.prompt(report.text, matches[: self.settings.shots])
        return replace(report, examples=matches[: self.settings.k], prompt=prompt), chosen


def mine(model: ChatModel, chosen: Sequence[Choice]) -> bool:
    """Have a language model explain the chosen examples that lack a reason. Says whether any did."""
    wanted: dict[Bank, list[int]] = {}
    for choice in chosen:
        if choice.bank.mine.needs(choice.bank.examples[choice.number]):
            wanted.setdefault(choice.bank, []).append(choice.number)
    for bank, numbers in wanted.items():
        bank.mine_now(model, numbers)
    return bool(wanted)


def _repeats(example: Example, other: Match, settings: Settings) -> bool:
    if settings.method == "focused":
        return are_variants(Plain.of(example.text).text, Plain.of(other.text).text)
    return other.known and example.text == other.text


def _choice(query: Query, bank: Bank, number: int, example: Example, score: float, known: bool = False) -> Choice:
    plain = Plain.of(example.text)
    tree = bank.index.tree(number, plain.text)
    typed, words = plain.retype(tree), set(query.tree.words) - _EVERYWHERE
    shared = [typed.spans[i] for i, word in enumerate(tree.words) if word in words and tree.tags[i] != "wp"]
    match = Match(
        **vars(example),
        score=score,
        tree=typed,
        shared=tuple(shared),
        structure=_common_structure(query.tree, tree),
        known=known,
    )
    return Choice(bank, number, match)


def _common_structure(one: Tree, other: Tree) -> str:
    """The longest run of dependents that two words of one relation open with, such as 主谓 + 状中 + 动宾."""

    def rules(tree: Tree) -> set[tuple[str, ...]]:
        return {
            (tree.relations[head], *(tree.relations[c] for c in children if tree.relations[c] != "WP"))
            for head, children in enumerate(tree.children)
            if len(children) > 1
        }

    theirs = rules(other)
    common = (commonprefix([a, b]) for a in sorted(rules(one)) for b in sorted(theirs) if a[:2] == b[:2])
    longest = max(common, key=len, default=())[1:]
    return " + ".join(RELATIONS.get(relation, relation) for relation in longest) if len(longest) > 1 else ""
