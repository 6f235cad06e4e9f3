"""The detector's training settings."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    """The defaults are those of the shipped weights. `layers` 0 keeps the whole encoder."""

    backbone: str = "google-bert/bert-base-chinese"
    layers: int = 0
    rank: int = 48
    epochs: int = 2
    batch: int = 64
    rate: float = 5e-4
    made_per_epoch: int = 0
    dependency: bool = False
    seed: int = 0
