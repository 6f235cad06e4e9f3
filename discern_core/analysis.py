"""The first half of a report: a sentence's tree, verdict, findings and fix."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from discern_core.bank.index import identity
from discern_core.detector.detector import LONGEST, Detector, Fix
from discern_core.detector.findings import corrected, findings, suspected
from discern_core.detector.reading import Reading
from discern_core.dss import Query
from discern_core.parsing import MAX_CHARACTERS, Parser
from discern_core.schema import Example, Finding, Report, Span, Tree
from discern_core.taxonomy import likeliest
from discern_core.text import edits
from discern_core.text.plain import Plain, is_chinese
from discern_core.text.sentences import clauses

BATCH = 32
BLANK = "请输入一个中文句子。"
NOT_CHINESE = "这不是中文句子，未检查。"


@dataclass(frozen=True)
class _Piece:
    """A sentence, or as many clauses of a long one as the models read at once."""

    span: Span
    tree: Tree
    reading: Reading
    fix: Fix


@dataclass(frozen=True)
class Analysis:
    """A report without examples, and the query that finds them; None if the text was skipped."""

    report: Report
    query: Query | None = None


@dataclass(frozen=True)
class Analyst:
    """Runs the parser and the detector."""

    parser: Parser
    detector: Detector

    def each(self, texts: Sequence[str]) -> Iterator[Analysis]:
        """As `analyse`, holding only one batch's scores at a time."""
        for first in range(0, len(texts), BATCH):
            yield from self.analyse(texts[first : first + BATCH])

    def analyse(self, texts: Sequence[str]) -> list[Analysis]:
        """One analysis for each text, taken as one sentence however long."""
        plains = [Plain.of(text) for text in texts]
        spans = [clauses(plain.text, LONGEST) if is_chinese(plain.typed) else [] for plain in plains]
        parts = [plain.text[slice(*span)] for plain, own in zip(plains, spans, strict=True) for span in own]
        readings = self.detector.read(parts)
        results = zip(self.parser.parse(parts), readings, self.detector.mend(readings), strict=True)
        return [
            self._analysis(plain, [_Piece(span, *next(results)) for span in own])
            for plain, own in zip(plains, spans, strict=True)
        ]

    def _analysis(self, plain: Plain, pieces: list[_Piece]) -> Analysis:
        if not pieces:
            return Analysis(Report(plain.typed, note=NOT_CHINESE if plain.text else BLANK))
        tree = _joined(pieces)
        by_doubt = sorted(pieces, key=lambda piece: -piece.reading.probability)
        worst = by_doubt[0]
        verdict = self.detector.verdict(worst.reading.probability)
        shown = [p for p in by_doubt if verdict != "ok" and self.detector.verdict(p.reading.probability) == verdict]
        found = [finding for piece in shown for finding in _findings(plain, piece)]
        correction = corrected(plain.typed, found)
        report = Report(
            text=plain.typed,
            verdict=verdict,
            probability=worst.reading.probability,
            findings=tuple(found if correction else (replace(f, replacement=None) for f in found)),
            correction=correction,
            tree=plain.retype(tree),
            note=f"句子很长，分成 {len(pieces)} 段检查。" if len(pieces) > 1 else None,
        )
        suspicion = worst.reading.suspicion([candidate.edit for candidate in worst.fix[:1]])
        if len(plain.text) > MAX_CHARACTERS:
            return Analysis(report, Query(worst.tree, suspicion))
        focus = np.pad(suspicion.focus, (worst.span[0], len(plain.text) - worst.span[1]))
        return Analysis(report, Query(tree, replace(suspicion, focus=focus)))


def with_answer(report: Report, query: Query, example: Example) -> Report:
    """The report on a sentence that a bank holds: the bank's answer, and the detector's probability."""
    plain = Plain.of(report.text)
    pattern = likeliest(query.suspicion.patterns)
    fix = edits.between(identity(plain.text), identity(Plain.of(example.correction or example.text).text))
    found = [finding for edit in fix for finding in findings(plain, query.tree, edit, pattern)]
    if found and corrected(plain.typed, found) is None:
        found = findings(plain, query.tree, edits.merged(plain.text, fix), pattern)
    found = found or [suspected(plain, query.tree, query.suspicion.focus, pattern)]
    answer: dict[str, Any] = {"type": example.type, "pattern": example.pattern, "reason": example.reason}
    return replace(
        report,
        verdict="error",
        findings=tuple(replace(f, **answer, linked=index > 0) for index, f in enumerate(found)),
        correction=corrected(plain.typed, found),
        note=f"例句库里有这个句子（{example.source}），以下是库中的答案。",
    )


def _findings(plain: Plain, piece: _Piece) -> list[Finding]:
    part = plain.part(*piece.span)
    if not piece.fix:
        suspicion = piece.reading.suspicion()
        return [suspected(part, piece.tree, suspicion.focus, likeliest(suspicion.patterns))]
    return [finding for c in piece.fix for finding in findings(part, piece.tree, c.edit, likeliest(c.patterns))]


def _joined(pieces: Sequence[_Piece]) -> Tree:
    """One tree, in which each later piece is coordinated with the first, as LTP joins clauses."""
    root = pieces[0].tree.heads.index(0) + 1
    rows: list[tuple[str, str, int, str, Span]] = []
    for piece in pieces:
        tree, before, shift = piece.tree, len(rows), piece.span[0]
        for word, tag, head, relation, (start, end) in zip(
            tree.words, tree.tags, tree.heads, tree.relations, tree.spans, strict=True
        ):
            arc = (root, "COO") if before and not head else (head + before, relation)
            rows.append((word, tag, *arc, (start + shift, end + shift)))
    return Tree(*zip(*rows, strict=True))
