"""A checked text as it is shown: its exam questions, and its sentences in place."""

from collections import Counter
from dataclasses import dataclass

from discern_core.schema import Answer, Passage, Report


@dataclass(frozen=True)
class Sentence:
    """`index` is its place among the passage's reports; `before` is the text since the last one."""

    index: int
    report: Report
    before: str
    name: str


@dataclass(frozen=True)
class Question:
    """An answer, its stem, and each option with its chance, the likeliest first."""

    answer: Answer
    stem: str
    options: list[tuple[Sentence, float]]


@dataclass(frozen=True)
class Outline:
    """`prose` is all that belongs to no question."""

    questions: list[Question]
    prose: list[Sentence]

    @property
    def verdicts(self) -> Counter[str]:
        """How many sentences of the prose have each verdict."""
        return Counter(sentence.report.verdict for sentence in self.prose)


def outline(passage: Passage) -> Outline:
    """Part the questions from the prose, and name each sentence by its own number or else by counting."""
    answers = sorted(passage.answers, key=lambda answer: -answer.start)
    questions: list[Question] = []
    prose: list[Sentence] = []
    stem, options, reached, count = "", {}, 0, 0
    for index, report in enumerate(passage.reports):
        before, reached = passage.text[reached : report.start], report.start + len(report.text)
        if not answers or report.start < answers[-1].start:
            count += report.verdict != "skipped"
            name = report.label or f"第 {count} 句"
            prose.append(Sentence(index, report, before if prose else before.lstrip("\r\n"), name))
        elif report.label is None:
            stem = report.text
        else:
            options[report.label] = Sentence(index, report, "", report.label)
            if len(options) == len(answers[-1].ranking):
                answer = answers.pop()
                questions.append(Question(answer, stem, [(options[k], p) for k, p in answer.ranking]))
                stem, options = "", {}
    return Outline(questions, prose)
