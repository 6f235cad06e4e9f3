"""Drawing a worksheet's items so that none gives away another's answer."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from random import Random

from discern_core.schema import Example
from discern_core.text.plain import simplified
from discern_core.text.variants import are_variants

LETTERS = "ABCD"


@dataclass(frozen=True)
class Choice:
    """An A–D item. Its `answer` is the only faulty option if it `asks_for_error`, else the only sound one."""

    options: tuple[Example, ...]
    answer: int
    asks_for_error: bool

    def is_faulty(self, index: int) -> bool:
        """Whether an option shows its example as it is, not corrected."""
        return (index == self.answer) == self.asks_for_error

    def shown(self, index: int) -> str:
        """An option's sentence."""
        example = self.options[index]
        return example.text if self.is_faulty(index) else example.correction or ""


def has_correction(example: Example) -> bool:
    """Whether an example can supply a sound sentence."""
    return example.correction not in (None, "", example.text)


def draw(
    examples: Sequence[Example], others: Sequence[Example], corrections: int, choices: int, seed: int
) -> tuple[list[Example], list[Choice]]:
    """Up to so many items of each kind. Each practises one of `examples`; `others` only fill up options."""
    random = Random(seed)
    deck = _Deck(examples, others, random)
    to_correct: list[Example] = []
    to_choose: list[Choice] = []
    answers = _answers(random)
    # The two kinds take turns in proportion, so that a small pool serves both.
    turns = [
        (index / wanted, is_choice)
        for is_choice, wanted in enumerate((corrections, choices))
        for index in range(wanted)
    ]
    for _, is_choice in sorted(turns):
        if not is_choice:
            to_correct += deck.take(1, deck.mended, deck.bare)
            continue
        spare = len(deck.mended) + len(deck.bare) - (len(turns) - len(to_correct) - len(to_choose))
        preferred = (len(to_choose) + seed) % 2 == 0
        for asks_for_error in (preferred, not preferred):
            if drawn := deck.options(asks_for_error, has_spare=spare >= 2):
                odd, rest = drawn
                answer = next(answers)
                random.shuffle(rest)
                to_choose.append(Choice((*rest[:answer], odd, *rest[answer:]), answer, asks_for_error))
                break
    return to_correct, to_choose


def _answers(random: Random) -> Iterator[int]:
    """Places for the right option, even over a long sheet yet not to be told from the three before."""
    while True:
        yield from random.sample(range(len(LETTERS)), 2 * len(LETTERS), counts=[2] * len(LETTERS))


class _Deck:
    """Shuffled piles of examples, with and without a correction, from which no sentence is dealt twice."""

    def __init__(self, examples: Sequence[Example], others: Sequence[Example], random: Random) -> None:
        chosen = {example.text for example in examples}
        self.mended, self.bare = _piles(examples, random)
        self._other_mended, self._other_bare = _piles([o for o in others if o.text not in chosen], random)
        self._dealt: list[tuple[Example, deque[Example], set[str]]] = []

    def take(self, count: int, *piles: deque[Example]) -> list[Example]:
        """Up to `count` examples from the first piles that have any unlike those already dealt."""
        taken: list[Example] = []
        for pile in piles:
            while pile and len(taken) < count:
                example = pile.popleft()
                forms = {simplified(form) for form in (example.text, example.correction) if form}
                if not any(are_variants(*pair) for *_, dealt in self._dealt for pair in product(forms, dealt)):
                    self._dealt.append((example, pile, forms))
                    taken.append(example)
        return taken

    def options(self, asks_for_error: bool, has_spare: bool) -> tuple[Example, list[Example]] | None:
        """The odd one out and the other three; if there are too few, None, and nothing is dealt."""
        before = len(self._dealt)
        own, other = (self.mended, self.bare), (self._other_mended, self._other_bare)
        sound = self.take(3 if asks_for_error else 1, self._other_mended, self.mended)
        faulty = self.take(1, *own)
        if faulty and not asks_for_error:
            faulty += self.take(2, *(own + other if has_spare else other + own))
        if len(sound) + len(faulty) == len(LETTERS):
            return (faulty[0], sound) if asks_for_error else (sound[0], faulty)
        while len(self._dealt) > before:
            example, pile, _ = self._dealt.pop()
            pile.appendleft(example)
        return None


def _piles(examples: Sequence[Example], random: Random) -> tuple[deque[Example], deque[Example]]:
    shuffled = random.sample(examples, len(examples))
    return deque(filter(has_correction, shuffled)), deque(e for e in shuffled if not has_correction(e))
