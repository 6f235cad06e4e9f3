from dataclasses import replace
from itertools import combinations

import docx
import pytest

from discern_core import DiscernError
from discern_core.bank import store
from discern_core.office.worksheet import distractors, from_banks, worksheet
from discern_core.text.variants import are_variants

STARTER = store.read(store.STARTER)
POOL, OTHERS = STARTER[::20], STARTER[7::20]


@pytest.fixture
def make(tmp_path):
    def make(examples, corrections, choices, seed=1, **options):
        out = tmp_path / "练习.docx"
        return worksheet(examples, out, corrections=corrections, choices=choices, seed=seed, **options)

    return make


def pages(sheet):
    """The paragraphs of the questions, and of the key."""
    paragraphs = docx.Document(sheet.path).paragraphs
    [key] = [index for index, p in enumerate(paragraphs) if p.paragraph_format.page_break_before]
    return [p.text for p in paragraphs[:key]], [p.text for p in paragraphs[key:]]


def test_the_key_answers_the_questions_on_a_page_of_its_own(make):
    sheet = make(POOL, 3, 4, seed=42, title="期中\x00复习")
    questions, key = pages(sheet)
    assert sheet.note is None and questions[0] == "期中 复习"
    assert "随机种子 42" in docx.Document(sheet.path).sections[0].footer.paragraphs[0].text
    for number, example in enumerate(sheet.corrections, 1):
        assert f"{number}.\t{example.text}" in questions and f"{number}.\t{example.correction}" in key
        assert example.reason in "".join(key) and example.reason not in "".join(questions)
    assert "模型编写" in key[2]
    wrong, right = {e.text for e in POOL}, {e.correction for e in POOL}
    stems = [index for index, text in enumerate(questions) if "下列句子" in text]
    assert sorted("没有语病" in questions[index] for index in stems) == [False, False, True, True]
    for number, index in enumerate(stems, 4):
        options = dict(text.split(".\t") for text in questions[index + 1 : index + 5])
        odd, rest = (right, wrong) if "没有语病" in questions[index] else (wrong, right)
        [letter] = [letter for letter, text in options.items() if text in odd]
        assert f"{number}.\t{letter}" in key and sum(text in rest for text in options.values()) == 3


def test_the_seed_decides_the_content(make):
    first, again, other = (pages(make(POOL, 3, 3, seed)) for seed in (5, 5, 6))
    assert first == again != other


@pytest.mark.parametrize("seed", range(4))
def test_no_sentence_or_variant_comes_twice(make, seed):
    twins = [replace(e, text=f"据说{e.text}", correction=f"据说{e.correction}") for e in POOL[:12]]
    sheet = make(POOL[:12] + twins, 20, 20, seed, others=POOL[:16])
    used = [*sheet.corrections, *(option for choice in sheet.choices for option in choice.options)]
    assert 12 <= len(used) <= 16 and "不够" in sheet.note
    for first, second in combinations(used, 2):
        assert not any(
            are_variants(a, b) for a in (first.text, first.correction) for b in (second.text, second.correction)
        )


def test_three_retrieved_examples_borrow_their_options(make):
    sheet = make(POOL[:3], 1, 2, others=OTHERS)
    assert (len(sheet.corrections), len(sheet.choices), sheet.note) == (1, 2, None)
    for choice in sheet.choices:
        assert any(option in POOL[:3] for i, option in enumerate(choice.options) if choice.is_faulty(i))
    alone = make(POOL[:3], 3, 2)
    assert (len(alone.corrections), len(alone.choices)) == (3, 0) and "不够" in alone.outcome


def test_an_example_without_a_correction_is_never_shown_as_sound(make):
    bare = [replace(example, correction=None) for example in OTHERS[:8]]
    sheet = make([POOL[0], *bare], 0, 2)
    [choice] = sheet.choices
    assert not choice.asks_for_error and choice.shown(choice.answer) == POOL[0].correction
    assert make([POOL[0], *bare], 1, 0).corrections == (POOL[0],)
    sheet = make(bare, 2, 0)
    assert "2 道改错题的例句没有填修改" in sheet.note and "请老师补充" in pages(sheet)[1][1]


@pytest.mark.parametrize(
    ("examples", "counts", "message"),
    [
        ([], (1, 1), "没有符合条件"),
        (POOL[:3], (0, 1), "4 个不同的例句"),
        *((POOL, counts, "0 到 50") for counts in ((0, 0), (-1, 2), (51, 0), (1.5, 1))),
    ],
)
def test_what_cannot_be_made_is_explained(make, examples, counts, message):
    with pytest.raises(DiscernError, match=message):
        make(examples, *counts)


def test_a_sheet_from_banks_keeps_to_the_chosen_topics(discern, tmp_path):
    banks = discern.library.banks.values()
    chosen = (["成分赘余", "语序不当"], ["约数重复"], tmp_path / "练习.docx")
    sheet = from_banks(banks, *chosen, corrections=8, choices=6, seed=3)
    assert sheet.note is None and sheet == from_banks(banks, *chosen, corrections=8, choices=6, seed=3)
    faulty = [e for choice in sheet.choices for i, e in enumerate(choice.options) if choice.is_faulty(i)]
    topics = {e.pattern if e.type == "成分赘余" else e.type for e in (*sheet.corrections, *faulty)}
    assert topics == {"约数重复", "语序不当"}


def test_a_sheet_from_retrieved_examples(discern, make):
    examples = discern.check("这条隧道全长约五公里左右。", k=3).examples
    sheet = make(examples, 2, 1, others=distractors(discern.library.banks.values(), 1, 1))
    assert (len(sheet.corrections), len(sheet.choices)) == (2, 1)
