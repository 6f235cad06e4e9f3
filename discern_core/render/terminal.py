"""Reports as plain text."""

import re
from collections.abc import Iterator

from discern_core.backbone import backbones
from discern_core.schema import ORIGIN_NAMES, VERDICT_NAMES, Passage, Report, percent

# A terminal would obey these.
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def passage(checked: Passage, file: str | None, with_backbone: bool) -> str:
    """Every sentence's verdict, then each question's answer. A lone sentence also shows its examples."""
    lines = [f"== {file} =="] if file else []
    for report in checked.reports:
        lines += _report(report, with_backbone, with_examples=len(checked.reports) == 1)
    for answer in checked.answers:
        asked = {True: "有语病的一项", False: "没有语病的一项", None: "最可能没有语病的一项"}[answer.asks_for_error]
        ranking = "，".join(f"{letter} {percent(chance)}" for letter, chance in answer.ranking)
        lines.append(f"答案（{asked}）：{answer.ranking[0][0]}（{ranking}）")
    return "\n".join(_CONTROL.sub(" ", line) for line in lines)


def _report(report: Report, with_backbone: bool, with_examples: bool) -> Iterator[str]:
    text = report.text
    for finding in sorted(report.findings, key=lambda finding: -finding.start):
        text = f"{text[: finding.start]}【{text[finding.start : finding.end]}】{text[finding.end :]}"
    chance = "" if report.probability is None else f"，语病概率 {percent(report.probability)}"
    yield f"[{VERDICT_NAMES[report.verdict]}{chance}] {report.label + ' ' if report.label else ''}{text}"
    if report.note:
        yield f"  {report.note}"
    for finding in report.findings:
        if not finding.linked:
            yield f"  {' · '.join(filter(None, (finding.label, finding.type, finding.pattern)))}：{finding.reason}"
    if report.correction:
        yield f"  修改：{report.correction}"
    for clause in backbones(report.tree) if with_backbone and report.tree else ():
        yield f"  主干：{clause.subject} ‖ {clause.predicate} {clause.object}".rstrip()
    for number, example in enumerate(report.examples if with_examples else (), 1):
        yield f"  例{number}（{example.type}，{example.source}，得分 {example.score:.3g}）：{example.text}"
        yield f"      {example.reason}（{ORIGIN_NAMES.get(example.reason_origin or '', '')}）"
    if report.llm:
        said = {True: "有语病", False: "没有语病", None: "未给出结论"}[report.llm.has_error]
        yield f"  语言模型（{said}）：{report.llm.reply.strip()} {report.llm.problem or ''}".rstrip()
