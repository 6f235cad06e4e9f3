from hypothesis import assume, given, settings
from hypothesis import strategies as st

from discern_core.corpora.trees import build
from discern_core.detector.findings import corrected, findings
from discern_core.taxonomy import PATTERN_NAMED
from discern_core.text import edits
from discern_core.text.edits import Edit
from discern_core.text.plain import Plain

PATTERN = PATTERN_NAMED["约数重复"]


def flat(words):
    """Every word hangs from the first."""
    tags = ["wp" if word in "，。" else "n" for word in words]
    return build(words, tags, [0] + [1] * (len(words) - 1), ["HED"] + ["ATT"] * (len(words) - 1))


def found(typed, words, right, pattern=PATTERN):
    plain = Plain.of(typed)
    [edit] = edits.between(plain.text, right)
    return findings(plain, flat(words.split()), edit, pattern)


def test_a_finding_is_on_whole_words_and_names_its_partner():
    [finding] = found("他 大約 十歲 左右。", "他 大约 十 岁 左右 。", "他大约十岁。")
    assert (finding.start, finding.end, finding.replacement) == (8, 10, "")
    assert "“大約”与“左右”" in finding.reason


def test_part_of_a_word_changes_in_the_writers_script():
    [finding] = found("我們要加強認識。", "我们 要 加强 认识 。", "我们要加紧认识。", PATTERN_NAMED["动宾不搭"])
    assert (finding.start, finding.end, finding.replacement) == (3, 5, "加緊")
    assert "把“加強”改为“加緊”" in finding.reason


def test_a_long_move_is_marked_where_it_leaves_and_where_it_lands():
    typed = "馆里陈列着两千多年前秦朝工匠烧制的许多陶器。"
    right = "馆里陈列着许多两千多年前秦朝工匠烧制的陶器。"
    leaving, landing = found(typed, "馆里 陈列 着 两千多 年 前 秦朝 工匠 烧制 的 许多 陶器 。", right)
    assert (typed[leaving.start : leaving.end], leaving.linked, landing.linked) == ("许多", False, True)
    assert corrected(typed, [leaving, landing]) == right


@st.composite
def cases(draw):
    words = draw(st.lists(st.text("甲乙丙丁", min_size=1, max_size=4) | st.just("，"), min_size=1, max_size=12))
    text = "".join(words)
    typed = "".join(draw(st.sampled_from(["", "", " ", "\n", "\u200b"])) + character for character in text)
    start, left, right, end = sorted(draw(st.lists(st.integers(0, len(text)), min_size=4, max_size=4)))
    if draw(st.booleans()) and start < left and right < end:
        return typed, words, Edit(start, end, middle=(left, right))
    return typed, words, Edit(start, left, draw(st.text("戊己", min_size=start == left, max_size=2)))


@settings(derandomize=True, deadline=None, max_examples=500)
@given(cases())
def test_replacing_the_findings_gives_the_edit_and_keeps_the_spaces(case):
    typed, words, edit = case
    plain, tree = Plain.of(typed), flat(words)
    assume(plain.text == "".join(words))
    marks = findings(plain, tree, edit, PATTERN)
    correction = corrected(typed, marks)
    assert Plain.of(correction).text == edits.apply(plain.text, [edit])
    assert [correction.count(space) for space in " \n"] == [typed.count(space) for space in " \n"]
    starts, ends = zip(*plain.retype(tree).spans, strict=True)
    assert all(mark.start in starts and mark.end in ends for mark in marks)
