"""A sentence cut into the runs that are shown differently: marked places, sentence parts, a diff."""

from collections.abc import Iterable, Iterator

from discern_core import backbone
from discern_core.schema import Report, Span, Tree
from discern_core.text import edits
from discern_core.text.edits import Edit

# Some text, and how it is shown: mark, del, ins or a sentence part; "" for plain.
Run = tuple[str, str]


def marked(text: str, spans: Iterable[Span]) -> list[Run]:
    """`text` with its spans marked. They may overlap and come in any order."""
    runs, reached = [], 0
    for start, end in sorted(spans):
        start = max(start, reached)
        runs += [(text[reached:start], ""), (text[start:end], "mark")]
        reached = max(start, end)
    return [run for run in (*runs, (text[reached:], "")) if run[0]]


def found(report: Report) -> list[Run]:
    """A report's sentence with its findings marked."""
    return marked(report.text, ((finding.start, finding.end) for finding in report.findings))


def school(tree: Tree) -> list[Run]:
    """A tree's words, each run under the name of its sentence part."""
    runs, reached = [], 0
    for role, first, last in backbone.marks(tree):
        runs += [("".join(tree.words[reached:first]), ""), ("".join(tree.words[first : last + 1]), role)]
        reached = last + 1
    return [run for run in (*runs, ("".join(tree.words[reached:]), "")) if run[0]]


def diff(wrong: str, right: str) -> list[Run]:
    """Runs that read as `wrong` without the insertions and as `right` without the deletions."""
    runs, reached = [], 0
    for whole in edits.between(wrong, right):
        for edit in _replacements(wrong, whole):
            runs += [(wrong[reached : edit.start], ""), (wrong[edit.start : edit.end], "del"), (edit.text, "ins")]
            reached = edit.end
    return [run for run in (*runs, (wrong[reached:], "")) if run[0]]


def _replacements(text: str, edit: Edit) -> Iterator[Edit]:
    """A swap as two replacements, a move as a deletion and an insertion."""
    if not edit.middle:
        yield edit
    elif len(edit.places) == 2:
        first, second = edit.places
        yield from (Edit(*first, text[slice(*second)]), Edit(*second, text[slice(*first)]))
    elif (moved := edit.places[0])[0] == edit.start:
        yield from (Edit(*moved), Edit(edit.end, edit.end, text[slice(*moved)]))
    else:
        yield from (Edit(edit.start, edit.start, text[slice(*moved)]), Edit(*moved))
