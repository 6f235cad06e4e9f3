"""What the detector's training minimises."""

import torch
from torch import nn
from torch.nn import functional

from discern_core.detector.network import FIRST_HALF_END, LAST_HALF_START, NECK, Scores
from discern_core.taxonomy import RELATIONS
from discern_core.training.batches import NONE

Batch = dict[str, torch.Tensor]


def verdict_loss(scores: Scores, batch: Batch) -> torch.Tensor:
    """The sentence's label, each character's, and ranking a sentence above its correction."""
    sentence, characters = scores.marks[:, 0], scores.marks[:, 1:]
    paired = batch["edit"][:, 0] != NONE
    label = functional.binary_cross_entropy_with_logits(sentence, batch["faulty"], batch["weight"])
    ranking = _mean(functional.softplus(sentence.roll(-1) - sentence), paired)
    each = functional.binary_cross_entropy_with_logits(characters, batch["marks"][:, 1:].float(), reduction="none")
    known = batch["mask"][:, 1:] & (paired | (batch["faulty"] == 0))[:, None]
    return label + 0.5 * ranking + 2 * _mean(each, known)


def diagnosis_loss(scores: Scores, batch: Batch) -> torch.Tensor:
    """Pointing at the error, then each piece of its edit, then its pattern."""
    known = batch["edit"] != NONE
    move, first, last, first_half_end, last_half_start, phrase = batch["edit"].clamp(min=0).unbind(1)
    row = torch.arange(len(move), device=move.device)
    place = scores.marks[:, 1:].log_softmax(1).masked_fill(~batch["marks"][:, 1:], -1e4).logsumexp(1)
    pattern = scores.patterns[row, first, move].masked_fill(~batch["patterns"], -1e4).logsumexp(1)
    inner = scores.pointers[row, first, FIRST_HALF_END, first_half_end]
    inner = inner + scores.pointers[row, last, LAST_HALF_START, last_half_start]
    words = scores.phrases[row, first, phrase]
    rest = scores.pointers[row, first, move, last] + inner * known[:, 3] + words * known[:, 5]
    return -_mean(0.5 * place + scores.starts[row, first, move] + 0.5 * rest + pattern, known[:, 0])


class DependencyLoss(nn.Module):
    """The second objective of the paper's +DP rows: each word's head and relation. Not shipped."""

    def __init__(self) -> None:
        super().__init__()
        self.ends = nn.Linear(NECK, 2 * 64)
        self.relation = nn.Linear(NECK, len(RELATIONS))

    def forward(self, scores: Scores, batch: Batch) -> torch.Tensor:
        dependents, heads = self.ends(scores.vectors).chunk(2, -1)
        arcs = (dependents @ heads.transpose(1, 2) / 8).float().masked_fill(~batch["mask"][:, None], -1e4)
        losses = [
            functional.cross_entropy(logits.flatten(0, 1), target.flatten(), reduction="none")
            for logits, target in zip((arcs, self.relation(scores.vectors)), batch["arcs"].unbind(-1), strict=True)
        ]
        return _mean(losses[0] + losses[1], batch["arcs"][..., 0].flatten() != NONE)


def _mean(values: torch.Tensor, where: torch.Tensor) -> torch.Tensor:
    return (values * where).sum() / where.sum().clamp(min=1)
