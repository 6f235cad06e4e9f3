"""Finding the answer in a reply, among reasoning, echoes of the prompt and repetition."""

import re

from rapidfuzz import fuzz

_PROBE = 48
_LOOPS = 3
_SHORT = 6
_ALIKE = 90
_INPUT_LINE = re.compile(r"^[ \t*#>]*Input[ *]*[:：](.*)$", re.MULTILINE | re.IGNORECASE)


def repeats(reply: str) -> bool:
    """Whether the reply has ended in the same words three times over, for 96 characters or more."""
    earlier = reply.rfind(reply[-_PROBE:], 0, -1)
    period = len(reply) - _PROBE - earlier
    length = max(_LOOPS * period, 2 * _PROBE)
    return earlier >= 0 and length <= len(reply) and reply[-length:-period] == reply[period - length :]


def after_thinking(reply: str) -> str:
    """What follows a reasoning model's <think> block; nothing while the block is open."""
    return reply.rpartition("</think>")[2].partition("<think>")[0]


def answers(reply: str, prompt: str) -> list[str]:
    """The parts of a reply that speak of the prompt's own sentence, with that sentence left out.

    They are what precedes any Input: line, and what follows an Input: line that repeats that sentence.
    The rest echoes the prompt's examples or makes up new ones. With no prompt, only a lone Input: counts.
    """
    opening, *blocks = _INPUT_LINE.split(after_thinking(reply))
    inputs, bodies = [line.strip(" *\r") for line in blocks[::2]], blocks[1::2]
    if not (asked := _INPUT_LINE.findall(prompt)):
        return [opening, *bodies] if len(bodies) == 1 else [opening]
    instruction, sentence = prompt.partition("\n")[0], asked[-1].strip()
    own = [body for line, body in zip(inputs, bodies, strict=True) if line.rstrip("。") == sentence.rstrip("。")]
    if _retypes_an_example(opening, asked):
        opening = ""
    parts = [part.replace(instruction, "") for part in (opening, *own[-1:])]
    # A sentence of a few characters may also be the answer's own words.
    return [part.replace(sentence, "\n") if len(sentence) > _SHORT else part for part in parts]


def _retypes_an_example(opening: str, asked: list[str]) -> bool:
    """Whether the first line is, or nearly is, part of an example's sentence, whose Output: then follows."""
    line = opening.strip().partition("\n")[0]
    *examples, own = (fuzz.partial_ratio(line, text) * (_SHORT < len(line) <= len(text)) for text in asked)
    return any(score >= _ALIKE and score > own for score in examples)
