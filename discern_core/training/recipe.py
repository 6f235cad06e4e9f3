"""The detector's training settings."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    """Everything that decides the weights; the defaults made the shipped ones. `layers` 0 keeps them all."""

    backbone: str = "google-bert/bert-base-chinese"
    layers: int = 0
    rank: int = 48
    epochs: int = 4
    batch: int = 64
    rate: float = 5e-4
    made_per_epoch: int = 15000
    dependency: bool = True
    adversarial: float = 0.0
    seed: int = 0
