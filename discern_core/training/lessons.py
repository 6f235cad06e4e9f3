"""What the detector learns from, with every variant of an evaluation sentence left out."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

from discern_core.corpora import written
from discern_core.corpora.csed import Csed, Labelled
from discern_core.text import edits
from discern_core.text.plain import Plain
from discern_core.text.variants import has_variant

HELD_OUT = 1200
_LONGEST = 160


@dataclass(frozen=True)
class Lesson:
    """A plain sentence and, if it is faulty, whatever is known of its corrections and its pattern."""

    text: str
    faulty: bool
    source: str
    corrections: tuple[str, ...] = ()
    code: str = ""


def _plain(text: str) -> str:
    return Plain.of(text).text


def held_out(csed: Csed) -> list[Labelled]:
    """A balanced slice of CSED-R's training rows, for choosing settings and for calibration.

    A file of faulty sentences alone is no fair sample, and the development set is too lopsided.
    """
    rows = csed.recognition("train")
    mixed_files = {row.origin for row in rows if not row.faulty}
    rows = list({_plain(row.text): row for row in rows if row.origin in mixed_files}.values())
    random.Random(0).shuffle(rows)
    size = min(HELD_OUT, len(rows) // 10)
    return [row for label in (False, True) for row in [r for r in rows if r.faulty == label][:size]]


def gather(csed: Csed, prose: Sequence[str], excluded: Sequence[str]) -> list[Lesson]:
    """CSED's training sentences, our model-written ones and sound `prose`, each sentence once."""
    lessons: dict[str, Lesson] = {}
    for lesson in (*_from_csed(csed), *_written(), *(Lesson(_plain(text), False, "prose") for text in prose)):
        if 2 <= len(lesson.text) <= _LONGEST and lesson.text not in lesson.corrections:
            lessons.setdefault(lesson.text, lesson)
    evaluation = [
        *csed.evaluation_sentences(),
        *(row.text for row in held_out(csed)),
        *(text for pair in written.pairs("heldout/textbook*.tsv") for text in (pair.wrong, pair.right)),
        *written.sentences("heldout/sound*.tsv"),
        *excluded,
    ]
    texts = [text for lesson in lessons.values() for text in (lesson.text, *lesson.corrections)]
    is_leak = has_variant(texts, [_plain(text) for text in evaluation])
    leaks = {text for text, leak in zip(texts, is_leak, strict=True) if leak}
    return [lesson for lesson in lessons.values() if leaks.isdisjoint((lesson.text, *lesson.corrections))]


def _from_csed(csed: Csed) -> list[Lesson]:
    codes, mended = written.csed_patterns(), written.csed_edits()
    lessons = [
        Lesson(_plain(row.text), True, "csed-c", tuple(map(_plain, row.corrections)), codes.get(row.origin, ""))
        for row in csed.correction("train")
    ]
    for row in csed.recognition("train"):
        text = _plain(row.text)
        code, fix = mended.get(written.fingerprint(text), ("", [])) if row.faulty else ("", [])
        lessons.append(Lesson(text, row.faulty, "csed-r", (edits.apply(text, fix),) if fix else (), code))
    return lessons


def _written() -> list[Lesson]:
    pairs = written.pairs("starter/*.tsv") + written.pairs("corpus/pairs-*.tsv")
    return [
        *(Lesson(_plain(pair.wrong), True, "written", (_plain(pair.right),), pair.code) for pair in pairs),
        *(Lesson(_plain(text), False, "written") for text in written.sentences("corpus/sound-*.txt")),
    ]
