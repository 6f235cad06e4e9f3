import conllu
import corpus
import pytest
import treebank
from huggingface_hub import constants

from discern_core.corpora import gsd, trees
from discern_core.errors import DiscernError
from discern_core.training.parser import RELATIONS, SCHOOL_TREES, TAGS

EXPECTED = [trees.from_line(line) for _, line in treebank.SENTENCES.values()]


@pytest.fixture
def publisher(tmp_path, monkeypatch):
    """An empty folder that stands, on loopback, where the treebank is published."""
    folder = tmp_path / "published"
    folder.mkdir()
    with corpus.published(folder) as address:
        monkeypatch.setattr(gsd, "URL", address)
        monkeypatch.setenv("DISCERN_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        yield folder


@pytest.mark.parametrize(("sentence", "line"), treebank.SENTENCES.values(), ids=treebank.SENTENCES)
def test_conversion(sentence, line):
    [tokens] = conllu.parse(treebank.conllu(sentence))
    assert trees.to_line(gsd.convert(tokens)) == line


def test_a_split_is_downloaded_once_and_a_failure_leaves_nothing_in_the_way(publisher):
    with pytest.raises(DiscernError, match="无法下载"):
        gsd.read(None, "dev")
    treebank.write(publisher)
    assert gsd.read(None, "dev") == EXPECTED
    (publisher / "zh-ud-dev.conllu").unlink()
    assert gsd.read(None, "dev") == EXPECTED


@pytest.mark.parametrize(
    "content",
    [None, "", "<html>请先登录</html>", treebank.conllu("我/PRP/9/nsubj 來/VV/0/root")],
    ids=["missing", "empty", "a page", "a head out of range"],
)
def test_a_wrong_folder_is_explained(tmp_path, content):
    if content is not None:
        (tmp_path / "zh-ud-dev.conllu").write_text(content, encoding="utf-8")
    with pytest.raises(DiscernError, match="UD Chinese GSD"):
        gsd.read(tmp_path, "dev")


def test_the_school_trees_use_ltps_labels_and_read_back():
    for tree in trees.read(SCHOOL_TREES):
        assert set(tree.tags) <= set(TAGS) and set(tree.relations) <= set(RELATIONS)
        assert trees.from_line(trees.to_line(tree)) == tree


@pytest.mark.parametrize("line", ["1/我/r/2/SBV 2/来/v/1/HED", "1/我/r/3/SBV 2/来/v/0/HED", "我来"])
def test_a_line_that_is_no_tree_is_named(tmp_path, line):
    (tmp_path / "trees.txt").write_text(f"1/来/v/0/HED\n{line}\n", encoding="utf-8")
    with pytest.raises(DiscernError, match="第 2 行"):
        trees.read(tmp_path / "trees.txt")
