"""Turning a module into an 8-bit ONNX file."""

import logging
import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path

import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from torch import nn

from discern_core.storage import atomic


def export(module: nn.Module, sample: Sequence[int], path: Path) -> None:
    """Write `module`, which this changes, to `path`. `sample` is the ids of some ordinary text."""
    ids = torch.tensor([sample])
    _smooth(module, ids)
    with tempfile.TemporaryDirectory() as folder, atomic(path) as scratch, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        full = Path(folder) / "full.onnx"
        torch.onnx.export(module, (ids,), full, input_names=["ids"], dynamic_axes={"ids": {1: "n"}}, dynamo=False)
        logging.disable(logging.WARNING)  # The quantiser advises the root logger on steps that we skip.
        try:
            # Without VNNI a CPU adds products in 16 bits; 7-bit weights keep that sum from saturating.
            quantize_dynamic(
                full, scratch, ["MatMul"], per_channel=True, reduce_range=True, weight_type=QuantType.QInt8
            )
        finally:
            logging.disable(logging.NOTSET)


@torch.no_grad()
def _smooth(module: nn.Module, ids: torch.Tensor) -> None:
    """Shrink the few input channels that dwarf the rest, and grow their weights to match (SmoothQuant).

    The function stays the same, but one 8-bit scale for a whole input loses less.
    """
    peaks: dict[nn.Linear, torch.Tensor] = {}

    def record(layer: nn.Linear, inputs: tuple[torch.Tensor]) -> None:
        peaks[layer] = inputs[0].abs().flatten(0, -2).amax(0)

    hooks = [layer.register_forward_pre_hook(record) for layer in module.modules() if isinstance(layer, nn.Linear)]
    module(ids)
    for hook in hooks:
        hook.remove()
    for layer, peak in peaks.items():
        scale = (peak / peak.quantile(0.9).clamp(min=1e-3)).clamp(min=1).sqrt()
        if scale.max() > 1.5:
            layer.weight *= scale
            layer.register_forward_pre_hook(lambda _, inputs, by=1 / scale: inputs[0] * by)
