"""How far the detector can be trusted: its verdicts, places, types, fixes and exam answers.

No bank takes part, so nothing is answered from memory.
"""

import random
from collections.abc import Sequence
from difflib import SequenceMatcher

import numpy as np

from discern_core.analysis import Analyst
from discern_core.corpora import written
from discern_core.corpora.csed import Labelled
from discern_core.detector.findings import LONGEST_SPAN
from discern_core.evaluation.metrics import Share, classification, share
from discern_core.pipeline import Discern
from discern_core.schema import Report
from discern_core.taxonomy import PATTERN_CODED
from discern_core.text.plain import Plain

Figures = dict[str, Share]
_STEMS = {True: "下列句子中，有语病的一项是（ ）", False: "下列句子中，没有语病的一项是（ ）"}


def recognition(analyst: Analyst, rows: Sequence[Labelled]) -> Figures:
    """The verdict on a balanced exam set."""
    reports = _reports(analyst, [row.text for row in rows])
    truth = np.array([row.faulty for row in rows])
    chances = np.array([report.probability or 0 for report in reports])
    verdicts = np.array([report.verdict for report in reports])
    decided = verdicts != "unsure"
    return classification(truth.tolist(), (chances >= 0.5).tolist()) | {
        "recall_at_10": share(chances[truth] > np.quantile(chances[~truth], 0.9)),
        "faulty_flagged": share(verdicts[truth] == "error"),
        "sound_flagged": share(verdicts[~truth] == "error"),
        "unsure": share(~decided),
        "right_when_sure": share(((verdicts == "error") == truth)[decided]),
    }


def diagnosis(analyst: Analyst, rows: Sequence[Labelled]) -> Figures:
    """Places, types and fixes of faulty sentences that have reference corrections."""
    pairs = list(zip(rows, _reports(analyst, [row.text for row in rows]), strict=True))
    flagged = [(row, report) for row, report in pairs if report.verdict == "error"]
    fixed = [(row, report.correction) for row, report in flagged if report.correction]
    return {
        "flagged": share([report.verdict == "error" for _, report in pairs]),
        "flagged_in_place": share([r.verdict == "error" and _touches(r, row) for row, r in pairs]),
        "shown_in_place": share([r.verdict != "ok" and _touches(r, row) for row, r in pairs]),
        "place": share([_touches(report, row) for row, report in flagged]),
        "type": share([report.findings[0].type == row.type for row, report in flagged if row.type]),
        "fix_offered": share([report.correction is not None for _, report in flagged]),
        "fix_exact": share([_plain(fix) in map(_plain, row.corrections) for row, fix in fixed]),
    }


def false_alarms(analyst: Analyst, sound: Sequence[str]) -> Figures:
    """What is said of sound sentences."""
    verdicts = np.array([report.verdict for report in _reports(analyst, sound)])
    return {"flagged": share(verdicts == "error"), "unsure": share(verdicts == "unsure")}


def questions(discern: Discern, rows: Sequence[Labelled]) -> Figures:
    """A–D questions assembled from `rows`, each sentence used once, pasted as a teacher would."""
    rng = random.Random(0)
    pools = {label: [row.text for row in rows if row.faulty == label] for label in (False, True)}
    for pool in pools.values():
        rng.shuffle(pool)
    right: list[bool] = []
    while len(pools[not (asked := len(right) % 2 == 0)]) >= 3 and pools[asked]:
        options = [pools[not asked].pop() for _ in range(3)]
        options.insert(place := rng.randrange(4), pools[asked].pop())
        lines = [_STEMS[asked], *(f"{letter}．{option}" for letter, option in zip("ABCD", options, strict=True))]
        answers = discern.check_text("\n".join(lines), k=0, llm=False).answers
        right.append([answer.ranking[0][0] for answer in answers] == ["ABCD"[place]])
    return {"right": share(right)}


def textbook(split: str = "test") -> list[Labelled]:
    """Our model-written textbook errors, which nothing is trained on."""
    pairs = written.pairs(f"heldout/textbook-{split}.tsv")
    return [Labelled(pair.wrong, True, (pair.right,), PATTERN_CODED[pair.code].type) for pair in pairs]


def _reports(analyst: Analyst, texts: Sequence[str]) -> list[Report]:
    return [analysis.report for analysis in analyst.each(texts)]


def _plain(text: str) -> str:
    return Plain.of(text).text


def _touches(report: Report, row: Labelled) -> bool:
    """Whether the first finding is short, and overlaps a reference's change or abuts its insertion."""
    if not report.findings or (first := report.findings[0]).end - first.start > LONGEST_SPAN:
        return False
    changes = (op for fix in row.corrections for op in SequenceMatcher(None, row.text, fix, False).get_opcodes())
    return any(
        first.start <= start <= first.end if start == end else start < first.end and first.start < end
        for tag, start, end, _, _ in changes
        if tag != "equal"
    )
