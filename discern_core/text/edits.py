"""The smallest edits between a sentence and its correction."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from os.path import commonprefix

from discern_core.schema import Span

KINDS = ("delete", "insert", "replace", "reorder")
_SHORT = 4


@dataclass(frozen=True)
class Edit:
    """Put `text` in place of start..end or, with a `middle`, swap what lies on either side of it.

    A move is a swap round an empty middle.
    """

    start: int
    end: int
    text: str = ""
    middle: Span | None = None

    @property
    def kind(self) -> str:
        """One of KINDS."""
        if self.middle:
            return "reorder"
        return "insert" if self.start == self.end else "replace" if self.text else "delete"

    @property
    def places(self) -> tuple[Span, ...]:
        """What a reader would mark: both halves of a swap, the shorter half of a move, else the span."""
        if not self.middle:
            return ((self.start, self.end),)
        halves = ((self.start, self.middle[0]), (self.middle[1], self.end))
        is_move = self.middle[0] == self.middle[1]
        return (min(halves, key=lambda half: half[1] - half[0]),) if is_move else halves

    def shifted(self, by: int) -> "Edit":
        """The same edit, `by` characters further on."""
        middle = self.middle and (self.middle[0] + by, self.middle[1] + by)
        return Edit(self.start + by, self.end + by, self.text, middle)

    def replacement(self, sentence: str) -> str:
        """What start..end becomes."""
        if not self.middle:
            return self.text
        left, right = self.middle
        return sentence[right : self.end] + sentence[left:right] + sentence[self.start : left]


def apply(sentence: str, edits: Iterable[Edit]) -> str:
    """`sentence` after edits that do not overlap."""
    result = sentence
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end), reverse=True):
        result = result[: edit.start] + edit.replacement(sentence) + result[edit.end :]
    return result


def merged(sentence: str, edits: Sequence[Edit]) -> Edit:
    """One replacement that does what several edits, in order, do."""
    start, end = edits[0].start, edits[-1].end
    return Edit(start, end, apply(sentence[start:end], [edit.shifted(-start) for edit in edits]))


def between(wrong: str, right: str) -> list[Edit]:
    """Edits that turn `wrong` into `right`: one where one will do."""
    start = len(commonprefix([wrong, right]))
    tail = len(commonprefix([wrong[start:][::-1], right[start:][::-1]]))
    end = len(wrong) - tail
    old, new = wrong[start:end], right[start : len(right) - tail]
    if old == new:
        return []
    if middle := _swap(old, new):
        return [Edit(start, end, middle=(start + middle[0], start + middle[1]))]
    if not old or not new or max(len(old), len(new)) <= _SHORT:
        return [Edit(start, end, new)]
    return [
        Edit(start + old_start, start + old_end, new[new_start:new_end])
        for tag, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new, False).get_opcodes()
        if tag != "equal"
    ]


def _swap(old: str, new: str) -> Span | None:
    """The shortest middle M such that old is X M Y and new is Y M X."""
    if sorted(old) != sorted(new):
        return None
    lefts = [size for size in range(1, len(old)) if new.endswith(old[:size])]
    rights = [place for place in range(1, len(old)) if new.startswith(old[place:])]
    middles = [(left, right) for left in lefts for right in rights if left <= right]
    fitting = [middle for middle in middles if Edit(0, len(old), middle=middle).replacement(old) == new]
    return min(fitting, key=lambda middle: middle[1] - middle[0], default=None)
