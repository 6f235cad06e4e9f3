"""The detector's network: an encoder, and heads that score a whole edit piece by piece.

Token 0 is [CLS] and token i + 1 is character i. An edit is its first token and kind, then its last
token, then either the words to write or the two inner ends of a swap.
"""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import nn

from discern_core.encoder import adapter
from discern_core.errors import DiscernError
from discern_core.taxonomy import PATTERNS
from discern_core.text.edits import KINDS

# A place that needs more than one edit: it is pointed at, but no fix is proposed.
MOVES = (*KINDS, "rewrite")
# Pointers from an edit's first token to its last (one per move), then to a swap's inner ends.
FIRST_HALF_END, LAST_HALF_START = len(MOVES), len(MOVES) + 1
_POINTERS, _POINTER_SIZE, _REACH = len(MOVES) + 2, 32, 40
NECK = 384
_NEVER = -1e4


@dataclass(frozen=True)
class Config:
    """A detector folder's config.json. `phrases[0]` is empty and stands for all unlisted words."""

    backbone: str
    layers: int
    rank: int
    phrases: list[str]
    recipe: dict[str, Any]
    slope: float = 1.0
    intercept: float = 0.0
    ok_below: float = 0.5
    error_from: float = 0.5

    @classmethod
    def read(cls, folder: Path) -> "Config":
        """The config of the detector in `folder`."""
        try:
            return cls(**json.loads((folder / "config.json").read_text(encoding="utf-8")))
        except (OSError, ValueError, TypeError) as error:
            raise DiscernError(f"{folder} 不是 `discern train detector` 生成的检测模型文件夹（{error}）。") from error

    def write(self, folder: Path) -> None:
        """Save beside the weights."""
        text = json.dumps(asdict(self), ensure_ascii=False, indent=0)
        (folder / "config.json").write_text(text + "\n", encoding="utf-8")


class Scores(NamedTuple):
    """Per token: tensors of a batch in training, arrays of one sentence in use."""

    marks: Any  # Error logit. [CLS] holds the whole sentence's.
    starts: Any  # (move): log-probability, over the sentence, that the edit starts here.
    pointers: Any  # (pointer, token): log-probabilities.
    phrases: Any  # (phrase): log-probabilities.
    patterns: Any  # (move, pattern): log-probabilities, given the edit's start.
    vectors: Any


class Network(nn.Module):
    """Scores for every token. Only the heads and the adapter are trained."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.encoder = adapter.pretrained(config.backbone, config.layers)
        adapter.attach(self.encoder, config.rank)
        hidden = self.encoder.config.hidden_size
        self.neck = nn.Sequential(nn.Dropout(0.1), nn.Linear(hidden, NECK), nn.GELU())
        self.mark = nn.Linear(NECK, 1)
        self.start = nn.Linear(NECK, len(MOVES))
        self.pointer = nn.Linear(hidden, 2 * _POINTERS * _POINTER_SIZE)
        self.distance = nn.Embedding(_REACH + 1, _POINTERS)
        self.phrase = nn.Linear(NECK, len(config.phrases))
        self.pattern = nn.Linear(NECK, len(PATTERNS))
        self.pattern_of_sentence = nn.Linear(NECK, len(PATTERNS))
        self.pattern_of_move = nn.Parameter(torch.zeros(len(MOVES), len(PATTERNS)))
        nn.init.constant_(self.mark.bias, -2.0)
        self.distance.weight.data = -torch.arange(_REACH + 1.0).log1p()[:, None].repeat(1, _POINTERS)

    def forward(self, ids: torch.Tensor, mask: torch.Tensor | None = None) -> Scores:
        hidden = self.encoder(ids, attention_mask=mask).last_hidden_state
        vectors = self.neck(hidden)
        place = torch.arange(hidden.shape[1], device=hidden.device)
        barred = (place == 0)[None] if mask is None else (place == 0) | ~mask

        marks = self.mark(vectors)[..., 0].float()
        characters = marks.masked_fill(barred, _NEVER)
        sentence = characters.logsumexp(1, keepdim=True) + marks[:, :1]
        starts = self.start(vectors).float() + characters[..., None]
        patterns = self.pattern(vectors) + self.pattern_of_sentence(vectors[:, :1])
        return Scores(
            marks=torch.cat([sentence, characters[:, 1:]], 1),
            starts=starts.flatten(1).log_softmax(1).view_as(starts),
            pointers=self._point(hidden, place, barred),
            phrases=self.phrase(vectors).log_softmax(-1),
            patterns=(patterns[:, :, None].float() + self.pattern_of_move).log_softmax(-1),
            vectors=vectors,
        )

    def _point(self, hidden: torch.Tensor, place: torch.Tensor, barred: torch.Tensor) -> torch.Tensor:
        ends = self.pointer(hidden).reshape(*hidden.shape[:2], 2 * _POINTERS, _POINTER_SIZE).transpose(1, 2)
        scores = (ends[:, :_POINTERS] @ ends[:, _POINTERS:].transpose(2, 3)).float() / _POINTER_SIZE**0.5
        offset = place[None] - place[:, None]
        scores = scores + self.distance(offset.abs().clamp(max=_REACH)).permute(2, 0, 1)
        # Every pointer looks forward but the last, which looks back from a swap's last token.
        direction = torch.tensor([1] * LAST_HALF_START + [-1], device=hidden.device)[:, None, None]
        scores = scores.masked_fill((offset * direction < 0) | barred[:, None, None], _NEVER)
        return scores.log_softmax(-1).transpose(1, 2)


def load(folder: Path) -> Network:
    """A trained network, with its adapter folded in."""
    network = Network(Config.read(folder))
    adapter.restore(network, folder)
    adapter.merge(network.encoder)
    return network.eval()
