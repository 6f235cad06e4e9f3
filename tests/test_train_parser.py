import json
import logging

import pytest
import torch
import treebank
from transformers import BertConfig, BertModel

from discern_core.corpora import gsd
from discern_core.evaluation.parser import figures
from discern_core.parsing import Parser
from discern_core.training import parser as training

SCHEDULE = training.Schedule(epochs=60, tokens=400, encoder_rate=1e-2, head_rate=1e-2)
TEXTS = ["我爱音乐。", "他在看书。"]


@pytest.fixture
def options(tmp_path, monkeypatch):
    """A tiny random BERT, and a treebank of a few sentences."""
    monkeypatch.setenv("DISCERN_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(training, "SCHOOL_TREES", tmp_path / "school.txt")
    training.SCHOOL_TREES.write_text("1/鸟/n/2/SBV 2/飞/v/0/HED\n", encoding="utf-8")
    folder, bert = treebank.write(tmp_path / "gsd"), tmp_path / "bert"
    characters = sorted({*"".join(word for tree in gsd.read(folder, "train") for word in tree.words)})
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *characters]
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 32}
    BertModel(BertConfig(vocab_size=len(vocabulary), **sizes)).save_pretrained(bert)
    (bert / "vocab.txt").write_text("\n".join(vocabulary), encoding="utf-8")
    return {"gsd": folder, "backbone": str(bert), "layers": 1, "rank": 8, "teacher": SCHEDULE, "student": SCHEDULE}


def test_training_writes_a_parser_that_loads_and_has_learned(options, tmp_path, caplog, capsys):
    with caplog.at_level(logging.INFO, training.__name__):
        scores = training.train(tmp_path / "mine", texts=TEXTS, **options)
    assert scores["las"] > 90
    assert "teacher dev" in caplog.text and not capsys.readouterr().out
    recipe = json.loads((tmp_path / "mine" / "recipe.json").read_text())
    assert (recipe["trees"], recipe["dev"]) == ({"gold": 8, "silver": 2}, scores)

    parser = Parser.load(str(tmp_path / "mine"), "cpu")
    found = figures(parser, options["gsd"])
    assert parser.name == "mine"
    assert list(found) == ["word_f1", "uas", "las", "backbone"]
    assert found["las"] > 90


def test_an_interrupted_run_goes_on_from_its_checkpoint(options, tmp_path, monkeypatch):
    options["student"] = training.Schedule(epochs=6, tokens=4_000, encoder_rate=1e-2, head_rate=1e-2)
    monkeypatch.setattr(training, "_CHECKPOINT_SECONDS", -1)
    loss, steps = training._loss, []

    def interrupted_once(*arguments):
        steps.append(len(steps))
        if len(steps) == 4:
            raise KeyboardInterrupt
        return loss(*arguments)

    monkeypatch.setattr(training, "_loss", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        training.train(tmp_path / "mine", **options)
    training.train(tmp_path / "mine", **options)
    assert len(steps) == 6 + 1
    assert not list((tmp_path / "cache" / "training").iterdir())
