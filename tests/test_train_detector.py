import random
import shutil

import corpus
import pytest
import torch
import treebank
from transformers import BertConfig, BertModel

from discern_core.corpora import trees
from discern_core.corpora.csed import Csed
from discern_core.detector.detector import Detector
from discern_core.encoder.hub import BERT, fetch_encoder
from discern_core.text import edits
from discern_core.text.variants import has_variant
from discern_core.training import detector as training
from discern_core.training import lessons, rebuild
from discern_core.training.corruption import Corrupter
from discern_core.training.lessons import Lesson
from discern_core.training.recipe import Recipe


@pytest.fixture
def corpora(tmp_path, monkeypatch):
    monkeypatch.setattr(lessons, "_written", list)
    return rebuild.Corpora(corpus.write(tmp_path / "csed"), treebank.write(tmp_path / "gsd"), None)


@pytest.fixture
def backbone(tmp_path):
    """A tiny random BERT with the real vocabulary."""
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}
    config = BertConfig(vocab_size=21128, initializer_range=0.2, hidden_dropout_prob=0, **sizes)
    BertModel(config).save_pretrained(tmp_path / "bert")
    shutil.copy(fetch_encoder(BERT) / "vocab.txt", tmp_path / "bert")
    return str(tmp_path / "bert")


def test_no_lesson_is_a_variant_of_an_evaluation_or_held_out_sentence(corpora):
    csed, texts = Csed(corpora.csed), [lesson.text for lesson in corpora.lessons()]
    held = lessons.held_out(csed)
    assert sorted(row.faulty for row in held) == [False, False, True, True]
    assert len(texts) == len(corpus.TRAIN_C) + len(corpus.TRAIN_R) - len(held)
    assert not has_variant([corpus.LEAK.wrong, *(row.text for row in held)], texts).any()


def test_a_trained_detector_loads_and_has_learned_its_edits(corpora, backbone, tmp_path):
    rebuild.detector(
        corpora, tmp_path / "out", Recipe(backbone, rank=8, epochs=120, rate=1e-2, made_per_epoch=2, dependency=True)
    )
    assert {path.name for path in (tmp_path / "out").iterdir()} == {"adapter.safetensors", "config.json"}
    detector = Detector.load(str(tmp_path / "out"), "cpu")
    assert detector.config.recipe["seed"] == 0 and detector.config.slope != 1
    pairs = [lesson for lesson in corpora.lessons() if lesson.corrections]
    best = [reading.candidates[0].edit for reading in detector.read([lesson.text for lesson in pairs])]
    mended = [edits.apply(lesson.text, [edit]) for lesson, edit in zip(pairs, best, strict=True)]
    assert sum(text in lesson.corrections for text, lesson in zip(mended, pairs, strict=True)) >= len(pairs) / 3


def test_training_continues_from_an_earlier_detector(corpora, backbone, tmp_path):
    found, held = corpora.lessons(), lessons.held_out(Csed(corpora.csed))
    training.train(Recipe(backbone, rank=2, epochs=2), found, {}, held, tmp_path / "first")
    found += [Lesson(f"{name}学习。", True, "written", (f"{name}学习的方法。",)) for name in ("改进", "介绍")]
    training.train(Recipe(backbone, rank=2, epochs=1, rate=0), found, {}, held, tmp_path / "next", tmp_path / "first")
    first, following = (Detector.load(str(tmp_path / name), "cpu") for name in ("first", "next"))
    assert following.config.recipe["after"] == first.config.recipe
    assert "的方法" in set(following.config.phrases) - set(first.config.phrases)
    assert following.read(["他来了。"])[0].logit == first.read(["他来了。"])[0].logit


def test_an_interrupted_run_goes_on_from_its_checkpoint(corpora, backbone, tmp_path, monkeypatch):
    monkeypatch.setattr(training, "_CHECKPOINT_EVERY", 2)
    learn, steps = training._learn, []

    def counted(*arguments):
        steps.append(None)
        if len(steps) == 4:
            raise KeyboardInterrupt
        learn(*arguments)

    monkeypatch.setattr(training, "_learn", counted)
    job = (Recipe(backbone, rank=2, epochs=5), corpora.lessons(), {}, lessons.held_out(Csed(corpora.csed)), tmp_path)
    with pytest.raises(KeyboardInterrupt):
        training.train(*job)
    training.train(*job)
    assert len(steps) == 4 + 3


def test_errors_are_made_by_pattern_and_by_replaying_corrections():
    seen = trees.from_line("1/我们/r/2/SBV 2/提高/v/0/HED 3/水平/n/2/VOB 4/。/wp/2/WP")
    new = trees.from_line(
        "1/只有/c/2/ADV 2/练习/v/0/HED 3/，/wp/2/WP 4/才/d/5/ADV 5/提高/v/2/COO 6/水平/n/5/VOB 7/。/wp/2/WP"
    )
    lesson = Lesson("我们加强水平。", True, "csed-c", ("我们提高水平。",), "B2")
    made = Corrupter([lesson], {"我们提高水平。": seen}).spoil(new, random.Random(0))
    assert {("B2", "只有练习，才加强水平。"), ("C6", "练习，才提高水平。")} <= {(m.code, m.text) for m in made}
    assert {m.corrections for m in made} == {("只有练习，才提高水平。",)}
