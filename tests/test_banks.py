import json
from collections import Counter
from dataclasses import replace
from itertools import combinations

import corpus
import numpy as np
import pytest
from servers import stand_in_server

from discern_core import DiscernError, llm, loading
from discern_core.bank import csed, index, store
from discern_core.bank.index import Indexer
from discern_core.bank.library import Library
from discern_core.benchmark import baselines
from discern_core.corpora.csed import Csed
from discern_core.schema import Example
from discern_core.settings import Settings
from discern_core.taxonomy import PATTERNS
from discern_core.text.variants import are_variants

QUERY = "这条隧道大约有两千米左右。"
BARE = Example("这口古井大约有八米左右深。", source="我的")
ANSWERED = Example(
    "小院里的桂花真香。", "我的分类", "", "老师写的理由", "小院里的桂花很香。", "我的", "person", "person"
)


@pytest.fixture
def empty(discern, home, tmp_path, monkeypatch):
    """A checker with no bank open, a home of its own and no cached index."""
    monkeypatch.setenv("DISCERN_CACHE", str(tmp_path / "cache"))
    return replace(discern, library=Library(Indexer(discern.analyst.parser, discern.analyst.detector)))


def test_the_starter_bank_covers_every_pattern():
    examples = store.read("starter")
    counts = Counter(example.pattern for example in examples)
    assert len({example.text for example in examples}) == len(examples) >= 1000
    assert min(counts[pattern.name] for pattern in PATTERNS) >= 20
    for example in examples:
        assert 15 <= len(example.text) <= 80 and example.text != example.correction and "“" in example.reason
        assert not set("{|}") & set(example.text + example.correction)


def test_the_shipped_index_is_current(empty, monkeypatch):
    """If this fails, run `discern train index`."""
    for part in ("_parse", "_suspect"):
        monkeypatch.setattr(Indexer, part, lambda *_: pytest.fail("the shipped index lacks a chunk"))
    bank = empty.library.open("starter")
    assert len(list(index.SHIPPED.iterdir())) == 2 * -(-len(bank.examples) // 256)
    monkeypatch.undo()
    fresh = empty.library.private(bank.examples[:8])
    assert np.einsum("ij,ij->i", fresh.index.vectors, bank.index.vectors[:8], dtype=float).min() > 0.95


def test_the_kernel_method_gives_the_papers_top_k(discern):
    report, bank = discern.check(QUERY, k=5, method="kernel"), discern.library.banks["starter"]
    trees = [bank.tree(number) for number in range(len(bank.examples))]
    scores = [baselines.plain(report.tree, tree, 0.5) for tree in trees]
    assert [example.score for example in report.examples] == pytest.approx(sorted(scores, reverse=True)[:5])
    assert baselines.Moschitti(trees).scores(report.tree, 0.5) == pytest.approx(scores)


def test_jaccard_is_shared_words_over_all_words(discern):
    report = discern.check(QUERY, method="jaccard")
    for example in report.examples:
        ours, theirs = set(report.tree.words), set(example.tree.words)
        assert example.score == pytest.approx(len(ours & theirs) / len(ours | theirs))


def test_random_is_repeatable_and_differs_by_sentence(discern):
    first, again, other = discern.check_many([QUERY, QUERY, "窗外下起了小雨。"], method="random")
    assert first.examples == again.examples
    assert first.examples[0].text != other.examples[0].text


def test_focused_examples_are_no_variants_and_mark_shared_words(discern):
    twins = [Example(f"这口古井大约有{number}米左右深。") for number in "五六七"]
    report = discern.check(QUERY, k=5, bank=discern.library.private(twins))
    assert not any(are_variants(a.text, b.text) for a, b in combinations(report.examples, 2))
    [twin] = [example for example in report.examples if "古井大约有" in example.text]
    assert {"大约", "左右"} <= {twin.text[start:end] for start, end in twin.shared}


def test_a_bare_sentence_is_explained_by_the_detector_and_says_so(empty):
    [example] = empty.check(QUERY, bank=empty.library.private([BARE])).examples
    assert (example.type, example.type_origin, example.reason_origin) == ("成分赘余", "detector", "detector")
    assert "左右" in example.reason


def test_a_bank_answers_for_its_own_sentence_to_its_owner_only(empty, tmp_path):
    typed = "小院裡的 桂花真香"
    mine = empty.check(typed, bank=empty.library.private([BARE, ANSWERED]))
    assert (mine.verdict, mine.correction, mine.findings[0].reason) == ("error", "小院裡的 桂花很香", "老师写的理由")
    assert [example.known for example in mine.examples] == [True, False]
    others = empty.check(typed)
    assert (others.verdict, others.probability, others.examples) == ("ok", mine.probability, ())
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_a_stored_bank_opens_whole_and_is_never_overwritten_unasked(empty):
    empty.library.add("初二", [BARE, ANSWERED])
    assert (store.names(), store.read("初二")) == (["starter", "初二"], [BARE, ANSWERED])
    with pytest.raises(DiscernError, match="已有"):
        empty.library.add("初二", [BARE])
    empty.library.remove("初二")
    assert (store.names(), empty.library.banks) == (["starter"], {})


def test_format_1_opens_and_a_later_format_is_refused(home):
    row = '{"text": "句子。", "type": "", "pattern": "", "reason": "", "correction": null, "source": "甲", '
    row += '"type_origin": null, "reason_origin": null}'
    store.path("old").parent.mkdir(parents=True)
    store.path("old").write_text('{"format": "discern-bank", "version": 1}\n' + row, encoding="utf-8")
    assert store.read("old") == [Example("句子。", source="甲")]
    store.path("old").write_text('{"format": "discern-bank", "version": 2}\n' + row, encoding="utf-8")
    with pytest.raises(DiscernError, match="升级"):
        store.read("old")


@pytest.mark.parametrize("name", ["../up", "a/b", "", ".hidden", "starter", "a,b"])
def test_a_name_cannot_leave_the_folder_or_shadow_the_starter(empty, name):
    with pytest.raises(DiscernError):
        empty.library.add(name, [BARE])


def test_a_failure_while_writing_keeps_the_old_bank(empty, monkeypatch):
    empty.library.add("mine", [ANSWERED])
    dumps = json.dumps
    monkeypatch.setattr(json, "dumps", lambda row, **k: 1 / 0 if "text" in row else dumps(row, **k))
    with pytest.raises(ZeroDivisionError):
        empty.library.add("mine", [BARE], replace=True)
    assert store.read("mine") == [ANSWERED]


def test_an_interrupted_add_leaves_no_bank_and_a_damaged_index_is_rebuilt(empty):
    with pytest.raises(ZeroDivisionError):
        empty.library.add("mine", [BARE], lambda *_: 1 / 0)
    assert store.names() == ["starter"]
    before = empty.library.add("mine", [BARE])
    for path in store.index_folder("mine").iterdir():
        path.write_bytes(path.read_bytes()[:100])
    assert empty.library.open("mine").tree(0) == before.tree(0)


def test_search_filters_by_words_type_and_pattern(discern):
    bank = discern.library.banks["starter"]
    found = [bank.examples[number] for number in bank.search("大約", "成分赘余", "约数重复")]
    assert found and all("大约" in e.text + e.reason and e.pattern == "约数重复" for e in found)
    assert bank.search("", "语序不当", "约数重复") == []


def test_a_retrieved_example_is_mined_once_and_what_a_person_wrote_stays(empty):
    def script(prompt):
        return ["语义错误类型：语义重复\n原因：“大约”与“左右”重复。" if prompt.startswith("以下") else "是。"]

    empty.library.add("mine", [BARE, ANSWERED])
    with stand_in_server(script) as server:
        asking = replace(empty, llm=llm.load(Settings(llm_url=server.url, llm="stand-in")))
        report = asking.check(QUERY)
        asking.library.open("mine")
        assert asking.check_many([QUERY]) == [report]
    assert [(e.reason, e.reason_origin) for e in report.examples] == [
        ("“大约”与“左右”重复。", "mined"),
        ("老师写的理由", "person"),
    ]
    assert "原因: “大约”与“左右”重复。" in report.prompt
    assert sum(prompt.startswith("以下") for prompt in server.prompts) == 1


def test_a_space_downloads_csed_at_start_without_evaluation_sentences(empty, tmp_path, monkeypatch):
    monkeypatch.setattr(loading, "bare", lambda settings: empty)
    monkeypatch.setenv("SPACE_ID", "someone/discern")
    with corpus.published(corpus.write(tmp_path / "publisher")) as address:
        monkeypatch.setenv("DISCERN_CSED_URL", f"{address}/missing")
        with pytest.raises(DiscernError, match="--from"):
            loading.load(llm="none")
        assert store.names() == ["starter"] and "未能加载" in empty.status["例句库 csed"]
        monkeypatch.setenv("DISCERN_CSED_URL", address)
        examples = loading.load(llm="none").library.banks["csed"].examples
    assert [e.text for e in examples] == [pair.wrong for pair in corpus.TRAIN_C + corpus.TRAIN_R[1::2]]
    assert [e.correction for e in examples[:12]] == [pair.right for pair in corpus.TRAIN_C]
    assert (examples, empty.status) == (csed.examples(Csed(tmp_path / "publisher")), {})
