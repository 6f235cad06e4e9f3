"""The paper's training set as a bank."""

from discern_core.corpora.csed import Csed
from discern_core.parsing import MAX_CHARACTERS
from discern_core.schema import Example
from discern_core.text.plain import Plain, is_chinese
from discern_core.text.variants import has_variant

NAME = "csed"


def examples(csed: Csed) -> list[Example]:
    """The erroneous training sentences, with CSED-C's corrections, less variants of evaluation sentences."""
    found: dict[str, Example] = {}
    for row in (*csed.correction("train"), *csed.recognition("train")):
        plain = Plain.of(row.text).text
        if row.faulty and is_chinese(plain) and len(plain) <= MAX_CHARACTERS:
            correction = next(iter(row.corrections), None)
            source = "CSED-C（改法由标注者提供）" if correction else "CSED-R"
            found.setdefault(plain, Example(row.text, correction=correction, source=source))
    leaks = has_variant(list(found), [Plain.of(text).text for text in csed.evaluation_sentences()])
    return [example for example, leak in zip(found.values(), leaks, strict=True) if not leak]
