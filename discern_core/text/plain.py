"""The plain form of typed text, which every model reads, and the way back to the text as typed."""

import re
import unicodedata
from dataclasses import dataclass, replace
from functools import cache

import opencc

from discern_core.schema import Span, Tree

HAN = "\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
NUMERALS = "\u2460-\u249b\u2776-\u277f\u3220-\u3229"  # ①, ⑴, ⒈, ❶, ㈠
NUMERAL = re.compile(f"[{NUMERALS}]")
_HAN = re.compile(f"[{HAN}]")
_HAN_RUN = re.compile(f"[{HAN}]+")
_FOREIGN = re.compile("[A-Za-z\u00c0-\u052f]+|[\u3041-\u30fa\uac00-\ud7af]")
_TO_SIMPLIFIED = opencc.OpenCC("t2s")
_FROM_TAIWAN = opencc.OpenCC("tw2s")
_TO_TRADITIONAL = opencc.OpenCC("s2tw")
_MARKS = dict(zip("「」『』｡､﹐﹑﹔﹕﹖﹗∶•・‧", "“”‘’。、，、；：？！：···", strict=True))
_WIDE = dict(zip(",.;:?!()", "，。；：？！（）", strict=True))
# A half-width mark is punctuation unless it is part of a number or an address: 3.5, 1,000, a.com, 9:30.
_NARROW = re.compile(r"[;?!()]|(?<!\d),|,(?!\d)|(?<![A-Za-z\d])[.:]|[.:](?![A-Za-z\d/])")
_DOTS = re.compile(r"。{2,}")
_STRAIGHT_QUOTES = {'"': "“”", "'": "‘’"}


def is_visible(character: str) -> bool:
    """Whether a character is neither space, control, format mark nor variation selector."""
    return unicodedata.category(character)[0] not in "ZC" and not "\ufe00" <= character <= "\ufe0f"


def han_count(text: str) -> int:
    """How many Chinese characters `text` holds."""
    return len(_HAN.findall(text))


def is_chinese(text: str) -> bool:
    """Whether Chinese characters outnumber the foreign words in `text`."""
    return han_count(text) >= max(1, len(_FOREIGN.findall(text)))


def simplified(text: str) -> str:
    """`text` in simplified characters, one for one."""
    converted = _TO_SIMPLIFIED.convert(text)
    if converted != text:
        # Only text known to be traditional goes through Taiwan's variants, which would turn 显著 to 显着.
        converted = _TO_SIMPLIFIED.convert(_FROM_TAIWAN.convert(text)) if _is_traditional(text) else converted
    return converted if len(converted) == len(text) else text


def in_script_of(typed: str, addition: str) -> str:
    """Simplified `addition` in the script that the writer of `typed` uses."""
    return _TO_TRADITIONAL.convert(addition) if _is_traditional(typed) else addition


def _is_traditional(text: str) -> bool:
    han = "".join(_HAN_RUN.findall(text))

    def changed_by(converter: opencc.OpenCC) -> int:
        return sum(a != b for a, b in zip(han, converter.convert(han), strict=False))

    return changed_by(_TO_SIMPLIFIED) > changed_by(_TO_TRADITIONAL)


@cache
def _folded(character: str) -> str:
    if not is_visible(character) or NUMERAL.match(character):
        return ""
    # Full-width ASCII and the radical look-alikes that PDFs give for ordinary characters.
    if "！" <= character <= "～" or "\u2f00" <= character <= "\u2fdf" or "\uf900" <= character <= "\ufaff":
        return unicodedata.normalize("NFKC", character)
    return _MARKS.get(character, character)


@dataclass(frozen=True)
class Plain:
    """`text` is simplified, with Chinese punctuation, no spaces and no ①; `origins` index `typed`."""

    typed: str
    text: str
    origins: tuple[int, ...]

    @classmethod
    def of(cls, typed: str) -> "Plain":
        """Fold away the differences that never make a sentence right or wrong."""
        origins = tuple(index for index, character in enumerate(typed) if _folded(character))
        text = simplified("".join(map(_folded, typed)))
        text = _NARROW.sub(lambda mark: _WIDE[mark[0]], text)
        text = _DOTS.sub(lambda dots: "…" * len(dots[0]), text)
        for straight, curly in _STRAIGHT_QUOTES.items():
            first, *rest = text.split(straight)
            text = first + "".join(curly[count % 2] + part for count, part in enumerate(rest))
        return cls(typed, text, origins)

    def span(self, start: int, end: int) -> Span:
        """The typed span of a non-empty plain span."""
        return self.origins[start], self.origins[end - 1] + 1

    def part(self, start: int, end: int) -> "Plain":
        """A stretch of the plain text, still tied to the whole typed one."""
        return Plain(self.typed, self.text[start:end], self.origins[start:end])

    def retype(self, tree: Tree) -> Tree:
        """A tree of the plain text, with its words and spans as typed."""
        spans = tuple(self.span(*span) for span in tree.spans)
        return replace(tree, words=tuple(self.typed[start:end] for start, end in spans), spans=spans)
