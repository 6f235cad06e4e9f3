"""What a pasted text holds: sentences, headings and exam questions."""

from discern_core.text import lines, questions, sentences
from discern_core.text.questions import Question
from discern_core.text.sentences import Segment


def read(text: str) -> tuple[list[Segment], list[Question]]:
    """Every segment in order, stems and options included, and the questions among them."""
    found = questions.find(text)
    starts = [0, *(question.end for question in found)]
    ends = [*(question.start for question in found), len(text)]
    prose = [span for gap in zip(starts, ends, strict=True) for span in lines.paragraphs(text, *gap)]
    segments = sentences.split(text, prose)
    for question in found:
        segments += [Segment(*question.stem, skip="题干，未检查。")] if question.stem else []
        segments += question.options
    return sorted(segments, key=lambda segment: segment.start), found
