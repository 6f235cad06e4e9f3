import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from discern_core.text import edits
from discern_core.text.edits import Edit
from discern_core.text.plain import Plain, in_script_of, is_chinese
from discern_core.text.variants import are_variants, has_variant

AWKWARD = st.text(st.sampled_from([*"他們著裡说话，。,.!?\"'“”…① \u3000\n\u200b\ufeffＡa1😀𠮷\ud800"]), max_size=30)
seeded = settings(derandomize=True, deadline=None, max_examples=300)


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        ("這部著作效果顯著,大家看著他.", "这部著作效果显著，大家看着他。"),
        ("效果显著，他著有三本书。", "效果显著，他著有三本书。"),
        ("长 3.5 米，共１,000人，9:30到", "长3.5米，共1,000人，9:30到"),
        ('他说:"好!"', "他说：“好！”"),
        ("他說：「好。」", "他说：“好。”"),
        ("①先读，②再写", "先读，再写"),
        ("\u2f24\u2f08", "大人"),
    ],
)
def test_differences_of_typing_fold_away(typed, plain):
    assert Plain.of(typed).text == plain


@seeded
@given(AWKWARD)
def test_every_plain_character_has_one_typed_origin(typed):
    plain = Plain.of(typed)
    assert len(plain.origins) == len(plain.text)
    assert list(plain.origins) == sorted(set(plain.origins))
    assert not any(typed[origin].isspace() for origin in plain.origins)
    assert all(plain.text[i] == "𠮷" for i, origin in enumerate(plain.origins) if typed[origin] == "𠮷")


def test_added_words_follow_the_writers_script():
    assert in_script_of("這個學校", "的问题") == "的問題"
    assert in_script_of("这个学校的乾隆石碑", "的问题") == "的问题"


@pytest.mark.parametrize(
    ("text", "expected"),
    [("NASA的工程师来了。", True), ("I went to 北京 last year.", False), ("これは私の本です。", False), ("1+1", False)],
)
def test_telling_chinese_from_other_text(text, expected):
    assert is_chinese(text) is expected


@seeded
@given(st.text("甲乙丙丁", max_size=12), st.text("甲乙丙丁", max_size=12))
def test_the_edits_between_two_sentences_turn_one_into_the_other(wrong, right):
    found = edits.between(wrong, right)
    assert edits.apply(wrong, found) == right
    assert not found or edits.apply(wrong, [edits.merged(wrong, found)]) == right


@pytest.mark.parametrize(
    ("wrong", "right", "edit"),
    [
        ("大约十人左右。", "大约十人。", Edit(4, 6)),
        ("推广节水。", "推广节水技术。", Edit(4, 4, "技术")),
        ("通过并讨论了", "讨论并通过了", Edit(0, 5, middle=(2, 3))),
        ("宋代的许多瓷器", "许多宋代的瓷器", Edit(0, 5, middle=(3, 3))),
    ],
)
def test_one_edit_where_one_will_do(wrong, right, edit):
    assert edits.between(wrong, right) == [edit]


def test_variants_ignore_punctuation_and_small_edits():
    sentence = "这座石桥大约有三百年左右的历史。"
    assert are_variants(sentence, "这座石桥，大约有三百年的历史！")
    assert has_variant([sentence, "窗外下起了小雨。"], ["这座石桥有三百年左右的历史"]).tolist() == [True, False]
