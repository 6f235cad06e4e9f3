"""Training the detector, on a CPU or a GPU."""

import logging
import random
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path

import torch
from sklearn.metrics import roc_auc_score
from transformers import get_linear_schedule_with_warmup

from discern_core.corpora.csed import Labelled
from discern_core.detector.network import Config, Network
from discern_core.encoder import adapter
from discern_core.encoder.alphabet import Alphabet
from discern_core.encoder.runtime import choose_device, padded
from discern_core.errors import DiscernError
from discern_core.schema import Tree
from discern_core.storage import atomic
from discern_core.text import edits
from discern_core.text.plain import Plain
from discern_core.training import losses
from discern_core.training.batches import Batcher, shuffled
from discern_core.training.corruption import Corrupter
from discern_core.training.lessons import Lesson
from discern_core.training.recipe import Recipe

log = logging.getLogger(__name__)
_CHECKPOINT_EVERY = 500
_PHRASES = 2000
_DIAGNOSIS_WEIGHT, _DEPENDENCY_WEIGHT = 0.3, 0.2


def train(
    recipe: Recipe,
    lessons: Sequence[Lesson],
    trees: Mapping[str, Tree],
    held: Sequence[Labelled],
    out: Path,
    start: Path | None = None,
) -> None:
    """Write an uncalibrated detector to `out`, going on from a checkpoint of the same recipe there.

    With `start`, training continues from that detector's weights.
    """
    torch.manual_seed(recipe.seed)
    device = choose_device("auto")
    # cuDNN's attention plans anew for every shape, and few batches share one.
    torch.backends.cuda.enable_cudnn_sdp(False)
    record = asdict(recipe) | ({"after": Config.read(start).recipe} if start else {})
    config = Config(recipe.backbone, recipe.layers, recipe.rank, _phrases(lessons), record)
    alphabet = Alphabet(recipe.backbone)
    batcher = Batcher(alphabet, config.phrases, trees)
    batches = _schedule(recipe, lessons, trees)
    network = _continued(config, start) if start else Network(config)
    parts = torch.nn.ModuleDict({"network": network, "dependency": losses.DependencyLoss()}).to(device)
    weights = adapter.trained(parts)
    optimizer = torch.optim.AdamW(weights.values(), recipe.rate, weight_decay=0.01, fused=True)
    scheduler = get_linear_schedule_with_warmup(optimizer, len(batches) // 20, len(batches))

    checkpoint = out / "checkpoint.pt"
    saved = torch.load(checkpoint, map_location=device) if checkpoint.exists() else {}
    if saved.get("recipe") == config.recipe:
        parts.load_state_dict(saved["weights"], strict=False)
        optimizer.load_state_dict(saved["optimizer"])
        scheduler.load_state_dict(saved["scheduler"])

    for step in range(scheduler.last_epoch + 1, len(batches) + 1):
        tensors = batcher.tensors(batches[step - 1], random.Random(step))
        _learn(parts.train(), {name: tensor.to(device) for name, tensor in tensors.items()}, recipe)
        torch.nn.utils.clip_grad_norm_(weights.values(), 1.0)
        optimizer.step()
        scheduler.step()
        optimizer.zero_grad()
        if step % _CHECKPOINT_EVERY == 0 or step == len(batches):
            log.info("Step %d of %d: held-out AUC %.4f", step, len(batches), _auc(network, alphabet, held))
            state = {"optimizer": optimizer.state_dict(), "scheduler": scheduler.state_dict()}
            with atomic(checkpoint) as scratch:
                torch.save({"recipe": config.recipe, "weights": weights, **state}, scratch)
    adapter.save(network, out)
    config.write(out)
    checkpoint.unlink()


def _continued(config: Config, start: Path) -> Network:
    """The network in `start`, with its phrase head rearranged for the phrases of `config`."""
    earlier = Config.read(start)
    if (earlier.layers, earlier.rank) != (config.layers, config.rank):
        raise DiscernError(f"要接着 {start} 训练，须用它的 --layers {earlier.layers} 和 --rank {earlier.rank}。")
    network = Network(replace(config, phrases=earlier.phrases))
    adapter.restore(network, start)
    # A new phrase begins as a less likely copy of the row for all unlisted ones.
    known = {phrase: row for row, phrase in enumerate(earlier.phrases)}
    rows = [known.get(phrase, 0) for phrase in config.phrases]
    is_new = torch.tensor([phrase not in known for phrase in config.phrases])
    network.phrase.weight.data = network.phrase.weight.data[rows]
    network.phrase.bias.data = network.phrase.bias.data[rows] - 8 * is_new
    return network


def _learn(parts: torch.nn.ModuleDict, batch: losses.Batch, recipe: Recipe) -> None:
    """Add one batch's gradients."""
    device = batch["ids"].device.type
    with torch.autocast(device, torch.bfloat16, enabled=_has_fast_bf16(device)):
        scores = parts["network"](batch["ids"], batch["mask"])
        loss = losses.verdict_loss(scores, batch) + _DIAGNOSIS_WEIGHT * losses.diagnosis_loss(scores, batch)
        if recipe.dependency:
            loss = loss + _DEPENDENCY_WEIGHT * parts["dependency"](scores, batch)
    loss.backward()


def _has_fast_bf16(device: str) -> bool:
    return device == "cuda" or torch.cpu._is_avx512_bf16_supported()


def _schedule(recipe: Recipe, lessons: Sequence[Lesson], trees: Mapping[str, Tree]) -> list[list[Lesson]]:
    """Every batch of the run. Made errors are fresh in each pass and thin out to none in the last."""
    rng = random.Random(recipe.seed)
    corrupter = Corrupter(lessons, trees)
    sound = [text for lesson in lessons for text in (lesson.corrections[:1] if lesson.faulty else [lesson.text])]
    made = [new for text in sound if text in trees for new in corrupter.spoil(trees[text], rng)]
    # Rare patterns are drawn more often than their share.
    counts = Counter(lesson.code for lesson in made)
    odds = [counts[lesson.code] ** -0.5 for lesson in made]
    # Exam sentences that were sound as written are the scarce kind, so each pass holds them twice.
    real = [*lessons, *(lesson for lesson in lessons if lesson.source == "csed-r" and not lesson.faulty)]
    batches = []
    for later_passes in reversed(range(recipe.epochs)):
        count = 2 * recipe.made_per_epoch * later_passes // max(recipe.epochs - 1, 1)
        batches += shuffled(real + (rng.choices(made, odds, k=count) if made else []), recipe.batch, rng)
    return batches


def _phrases(lessons: Sequence[Lesson]) -> list[str]:
    """The words that corrections most often write."""
    fixes = (edits.between(lesson.text, right) for lesson in lessons for right in lesson.corrections)
    counts = Counter(fix[0].text for fix in fixes if len(fix) == 1 and fix[0].text)
    return ["", *(phrase for phrase, count in counts.most_common(_PHRASES) if count > 1)]


@torch.inference_mode()
def _auc(network: Network, alphabet: Alphabet, held: Sequence[Labelled]) -> float:
    device = next(network.eval().parameters()).device
    rows = sorted(held, key=lambda row: len(row.text))
    logits = []
    for first in range(0, len(rows), 128):
        ids = [alphabet.encode(Plain.of(row.text).text) for row in rows[first : first + 128]]
        with torch.autocast(device.type, torch.bfloat16, enabled=_has_fast_bf16(device.type)):
            logits += network(*padded(ids, device)).marks[:, 0].tolist()
    return float(roc_auc_score([row.faulty for row in rows], logits))
