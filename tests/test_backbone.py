from dataclasses import astuple

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from discern_core.backbone import backbones, marks, roles
from discern_core.corpora import trees, written
from discern_core.evaluation.parser import SCHOOL_BACKBONES
from discern_core.text.plain import Plain
from discern_core.text.variants import has_variant
from discern_core.training.parser import RELATIONS, SCHOOL_TREES, TAGS

SIGNS = {"主语": "主{}", "谓语": "谓{}", "宾语": "宾{}", "定语": "({})", "状语": "[{}]", "补语": "<{}>"}

# A tree as word/tag/head/relation, its runs, and each clause's subject|predicate|object.
CASES = {
    "modifiers stay whole and apart": (
        "工人/n/7/SBV 在/p/7/ADV 工地/n/4/ATT 上/nd/2/POB 紧张/a/7/ADV 地/u/5/RAD 修建/v/0/HED 着/u/7/RAD "
        "一/m/10/ATT 座/q/13/ATT 高大/a/13/ATT 的/u/11/RAD 桥/n/7/VOB 。/wp/7/WP",
        "主工人 [在工地上] [紧张地] 谓修建着 (一座) (高大的) 宾桥",
        "工人|修建|桥",
    ),
    "把": (
        "他/r/4/SBV 把/p/4/ADV 碗/n/2/POB 洗/v/0/HED 干净/a/4/CMP 了/u/4/RAD",
        "主他 [把碗] 谓洗 <干净> 谓了",
        "他|洗干净|",
    ),
    "被": ("鸟/n/4/FOB 被/p/4/ADV 猫/n/2/POB 发现/v/0/HED", "主鸟 [被猫] 谓发现", "鸟|被发现|"),
    "得": ("她/r/2/SBV 跑/v/0/HED 得/u/2/RAD 很/d/5/ADV 快/a/2/CMP", "主她 谓跑 <得很快>", "她|跑|"),
    "兼语 without a subject": (
        "通过/p/4/ADV 活动/n/1/POB ，/wp/1/WP 使/v/0/HED 我/r/4/DBL 懂得/v/4/VOB 合作/v/6/VOB",
        "[通过活动] 谓使 宾我 谓懂得 宾合作",
        "|使|我 我|懂得|合作",
    ),
    "连动": ("他/r/2/SBV 上/v/0/HED 街/n/2/VOB 买/v/2/COO 菜/n/4/VOB", "主他 谓上 宾街 谓买 宾菜", "他|上|街 他|买|菜"),
    "着 as manner": ("她/r/2/SBV 笑/v/0/HED 着/u/2/RAD 点头/v/2/COO", "主她 [笑着] 谓点头", "她|点头|"),
    "关联词 and particles": (
        "虽然/c/3/ADV 天/n/3/SBV 冷/a/0/HED ，/wp/3/WP 但是/c/7/ADV 你/r/7/SBV 吃/v/3/COO 冰/n/7/VOB "
        "了/u/7/RAD 吧/u/7/RAD",
        "主天 谓冷 主你 谓吃 宾冰",
        "天|冷| 你|吃|冰",
    ),
    "coordination": (
        "老师/n/4/SBV 和/c/3/LAD 家长/n/1/COO 讨论/v/0/HED 并/c/6/LAD 通过/v/4/COO 方案/n/6/VOB",
        "主老师 主家长 谓讨论 谓通过 宾方案",
        "老师和家长|讨论并通过|方案",
    ),
    "clauses as subject and object": (
        "他/r/2/SBV 迟到/v/3/SBV 说明/v/0/HED 路/n/6/SBV 很/d/6/ADV 堵/a/3/VOB",
        "主他迟到 谓说明 宾路很堵",
        "他迟到|说明|路很堵",
    ),
    "a reported clause": (
        "他/r/2/SBV 说/v/0/HED ，/wp/2/WP 我/r/5/SBV 去/v/2/VOB 上海/ns/5/VOB",
        "主他 谓说 主我 谓去 宾上海",
        "他|说|…… 我|去|上海",
    ),
    "negation": (
        "我/r/4/SBV 不/d/3/ADV 能/v/4/ADV 忘记/v/0/HED 你/r/4/VOB",
        "主我 [不能] 谓忘记 宾你",
        "我|不能忘记|你",
    ),
    "a negated result": (
        "他/r/2/SBV 听/v/0/HED 不/d/4/ADV 懂/v/2/CMP 话/n/2/VOB",
        "主他 谓听 <不懂> 宾话",
        "他|听不懂|话",
    ),
    "a fronted object": ("信/n/3/FOB 我/r/3/SBV 寄/v/0/HED", "宾信 主我 谓寄", "我|寄|信"),
    "titles": (
        "王/nh/2/ATT 老师/n/3/SBV 读/v/0/HED 《/wp/5/WP 社戏/n/8/ATT 》/wp/5/WP 等/u/5/RAD 小说/n/3/VOB",
        "主王老师 谓读 (《社戏》等) 宾小说",
        "王老师|读|小说",
    ),
    "no predicate": ("美丽/a/3/ATT 的/u/1/RAD 校园/n/0/HED", "(美丽的) 主校园", "校园||"),
    "没有 misread as the predicate, in traditional characters": (
        "我/r/2/SBV 沒有/v/0/HED 看/v/2/VOB 過/u/3/RAD 電影/n/3/VOB",
        "主我 [沒有] 谓看過 宾電影",
        "我|沒有看|電影",
    ),
    "coordinated subjects misread as two": (
        "他/r/4/SBV 和/c/3/LAD 我/r/4/SBV 同意/v/0/HED",
        "主他 主我 谓同意",
        "他和我|同意|",
    ),
}


def tree_of(text):
    return trees.from_line(" ".join(f"0/{word}" for word in text.split()))


@pytest.mark.parametrize(("text", "runs", "clauses"), CASES.values(), ids=CASES)
def test_marks_and_backbones(text, runs, clauses):
    tree = tree_of(text)
    drawn = [SIGNS[role].format("".join(tree.words[first : last + 1])) for role, first, last in marks(tree)]
    assert " ".join(drawn) == runs
    assert " ".join("|".join(astuple(backbone)) for backbone in backbones(tree)) == clauses


def test_punctuation_has_no_role_even_inside_a_run():
    assert roles(tree_of(CASES["titles"][0])) == ("主语", "主语", "谓语", "", "定语", "", "定语", "宾语")


@st.composite
def any_tree(draw):
    order = draw(st.permutations(range(draw(st.integers(1, 12)))))
    heads = {word: draw(st.sampled_from(order[:at])) + 1 if at else 0 for at, word in enumerate(order)}
    words = [*"我看不了着得的极被和吗，、《", "没有", "能"]

    def column(values):
        return [draw(st.sampled_from(values)) for _ in order]

    tags = column([*TAGS, *["v"] * 20])
    return trees.build(column(words), tags, [heads[word] for word in sorted(order)], column(RELATIONS))


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(any_tree())
def test_any_tree_gives_runs_in_order_that_never_overlap(tree):
    covered = [word for _, first, last in marks(tree) for word in range(first, last + 1)]
    assert covered == sorted(set(covered))
    assert {word for word, role in enumerate(roles(tree)) if role} <= set(covered)
    assert all(set("".join(astuple(found))) <= {*"".join(tree.words), "…"} for found in backbones(tree))


@pytest.mark.parametrize(("tag", "relation", "clauses"), [("v", "COO", 500), ("n", "COO", 1), ("v", "VOB", 1)])
def test_the_deepest_tree_is_read(tag, relation, clauses):
    words = map(str, range(500))
    tree = trees.build(words, [tag] * 500, range(500), ["HED", *[relation] * 499])
    assert all(roles(tree))
    assert len(backbones(tree)) == clauses


def test_every_school_tree_has_a_backbone():
    assert all(backbones(tree) for tree in trees.read(SCHOOL_TREES))


def test_the_held_out_sentences_are_plain_and_unseen():
    rows = [line.split("\t") for line in SCHOOL_BACKBONES.read_text(encoding="utf-8").splitlines()]
    assert len({row[0] for row in rows}) == 120
    assert all(Plain.of(text).text == text and len(heads) == 3 for text, *heads in rows)
    assert all(head in text for text, *heads in rows for head in heads)
    pairs = written.pairs("corpus/pairs-*.tsv") + written.pairs("starter/*.tsv")
    seen = [text for pair in pairs for text in (pair.wrong, pair.right)] + written.sentences("corpus/sound-*")
    seen += ["".join(tree.words) for tree in trees.read(SCHOOL_TREES)]
    texts = [row[0] for row in rows]
    assert [text for text, known in zip(texts, has_variant(texts, seen), strict=True) if known] == []
