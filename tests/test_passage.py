from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from discern_core.text import passage
from discern_core.text.sentences import clauses

OPTIONS = ["通过这次旅行，使我增长了见识。", "维生素C对身体有好处。", "他的建议得到了支持。", "我们要发扬和继承传统。"]
seeded = settings(derandomize=True, deadline=None, max_examples=300)


def checked(text):
    return [text[s.start : s.end] for s in passage.read(text)[0] if not s.skip]


@pytest.mark.parametrize(
    "sentences",
    [
        ["下雨了。", "你带伞了吗？", "快走！"],
        ["他说：“走吧。天要黑了。”", "我们就出发了。"],
        ["“快看！”她指着天空喊。"],
        ["“你去吗？”", "“我不去。”"],
        ["他喊着“加油！”冲过了终点。"],
        ["我读了《谁是最可爱的人？》这篇文章。"],
        ["这块板长3.5米，网址是www.example.com，别记错了。"],
        ["下雨了.", "你带伞了吗?", "快走!"],
        ["他说：“引号忘了关上。", "后面还有一句。"],
        ["他想了想……还是答应了。"],
        ["为了避免类似的事故不再\n发生，学校加强了安全教育。"],
        ["上个星期六的早晨我们全班同学一起坐车去了郊\r\n外的植物园，看到了许多从来没有见过的珍稀树\r\n木。"],
    ],
)
def test_sentences_end_where_a_reader_would_end_them(sentences):
    assert checked("".join(sentences)) == sentences


def test_a_list_without_full_stops_is_a_sentence_a_line():
    lines = ["通过这次活动，使我明白了道理", "他大约二十岁左右", "我们要发扬和继承传统"]
    assert checked("\n".join(lines)) == lines


@pytest.mark.parametrize(
    "title", ["难忘的一天", "读书，让我成长", "记一次难忘的社会实践活动\n七年级二班 小林", "尊敬的老师："]
)
def test_titles_are_skipped_not_joined(title):
    body = "上周六，我们全班同学在老师的带领下去植物园参观。"
    assert checked(f"{title}\n{body}") == [body]


def test_a_short_last_sentence_without_a_full_stop_is_checked_but_a_signature_is_not():
    assert checked("下雨了。\n他大约十岁左右\n教务处") == ["下雨了。", "他大约十岁左右"]


def test_numbers_are_labels_not_text():
    text = "1. 他来了；（2）雨停了。\n3、2026年到了。④天晴了。"
    segments, _ = passage.read(text)
    assert [(s.label, text[s.start : s.end]) for s in segments] == [
        ("1.", "他来了；"),
        ("（2）", "雨停了。"),
        ("3、", "2026年到了。"),
        ("④", "天晴了。"),
    ]


@pytest.mark.parametrize("gap", ["\n", "\r\n\r\n", "  ", ""])
@pytest.mark.parametrize("mark", ["{}.", "{}．", "{}、", "（{}）", "({}) ", "{}：", "{} ", "【{}】"])
@pytest.mark.parametrize("letters", ["ABCD", "ＡＢＣＤ", "abcd"])
def test_a_question_in_any_usual_spelling(gap, mark, letters):
    options = [mark.format(letter) + option for letter, option in zip(letters, OPTIONS, strict=True)]
    text = gap.join(["3．下列句子中，没有语病的一项是（  ）", *options])
    assert checked(text) == OPTIONS
    [question] = passage.read(text)[1]
    assert [option.label for option in question.options] == list("ABCD")
    assert question.asks_for_error is False


@pytest.mark.parametrize(
    ("stem", "asks_for_error"),
    [
        ("下列句子有语病的一项是", True),
        ("下列各句中，沒有語病的一句是", False),
        ("下面无语病、句意明确的一句是", False),
        ("选出下列句子中的病句", True),
        ("下列不是病句的一项是", False),
        ("下列表达不正确的一项是", True),
        ("", None),
    ],
)
def test_the_stem_says_what_is_asked(stem, asks_for_error):
    text = "\n".join([stem, *(f"{letter}.{option}" for letter, option in zip("ABCD", OPTIONS, strict=True))])
    assert [question.asks_for_error for question in passage.read(text)[1]] == [asks_for_error]


def test_several_questions_among_prose():
    options = "\n".join(f"{letter}.{option}" for letter, option in zip("ABCD", OPTIONS, strict=True))
    text = f"请认真作答。\n1.有语病的一项是（）\n{options}\n2.没有语病的一项是（）\n{options}\n做完请检查。"
    assert [question.asks_for_error for question in passage.read(text)[1]] == [True, False]
    assert checked(text) == ["请认真作答。", *OPTIONS, *OPTIONS, "做完请检查。"]


@pytest.mark.parametrize(
    "text", ["蔬菜富含维生素A、B、C和D，应该多吃。", "他先从A、地点出发，再去B、地点休息，最后到了C、地点吃饭。"]
)
def test_letters_in_prose_are_no_question(text):
    assert passage.read(text)[1] == []


@pytest.mark.parametrize("stem", ["下列句子中标点使用正确的一项是", "下列对病句的修改不正确的一项是"])
def test_a_question_on_another_subject_gets_no_answer(stem):
    text = "\n".join([stem, *(f"{letter}.{option}" for letter, option in zip("ABCD", OPTIONS, strict=True))])
    assert passage.read(text)[1] == []


@seeded
@given(
    st.lists(st.sampled_from(["他来了", "下列有语病的是", *"。！，“”（）\n ①.ABCD", "1.", "\n\n", "x"]), max_size=40)
)
def test_segments_are_in_order_and_lose_no_chinese(parts):
    text = "".join(parts)
    segments, _ = passage.read(text)
    assert all(segment.start < segment.end for segment in segments)
    assert all(before.end <= after.start for before, after in pairwise(segments))
    assert sum(text.count("来", s.start, s.end) for s in segments) == text.count("来")


@seeded
@given(st.text("字字字字，；。", min_size=1, max_size=200), st.integers(8, 40))
def test_clauses_cover_a_sentence_within_the_limit(text, longest):
    pieces = clauses(text, longest)
    assert "".join(text[start:end] for start, end in pieces) == text
    assert all(0 < end - start <= longest for start, end in pieces)
