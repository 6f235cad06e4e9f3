"""Putting anyone's text into a prompt so that it stays text."""

import re

# <|user|>, <｜User｜>, </s>, <think>, <start_of_turn>; [INST], [gMASK].
_MARKER = re.compile(r"<(?=[|｜]|/?[A-Za-z][\w:|▁-]{0,40}>)|\[(?=/?g?[A-Z_]{3,40}\])")
_LOOK_ALIKES = {"<": "‹", "[": "〔"}
_BREAKS = re.compile("[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]+")
_UNPRINTABLE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\ud800-\udfff]")
_LABEL = re.compile(r"(input|output)[\s:：]*[:：]", re.IGNORECASE)


def defused(text: str) -> str:
    """`text` with the first bracket of anything shaped like a role marker swapped for a look-alike."""
    return _MARKER.sub(lambda bracket: _LOOK_ALIKES[bracket[0]], text)


def slot(text: str) -> str:
    """`text` as one line of a template, with no role marker and no Input: or Output: label."""

    def joint(breaks: re.Match[str]) -> str:
        around = breaks.string[breaks.start() - 1] + breaks.string[breaks.end()]
        return " " if any(character.isascii() for character in around) else ""

    line = _UNPRINTABLE.sub("", _BREAKS.sub(joint, text.strip()))
    return defused(_LABEL.sub(r"\1 ", line)).strip()
