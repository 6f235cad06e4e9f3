"""Running an encoder fast: in 8-bit ONNX on a CPU, in batches on a GPU."""

import logging
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch
from filelock import FileLock
from threadpoolctl import threadpool_limits

from discern_core import paths
from discern_core.encoder.alphabet import Alphabet
from discern_core.errors import DiscernError

log = logging.getLogger(__name__)

Outputs = tuple[np.ndarray, ...]
# Builds a module in eval mode whose forward(ids, mask=None) gives a tuple of (batch, token, ...) tensors.
Build = Callable[[], torch.nn.Module]
_EXPORT_VERSION = 2
_BATCH = 64
# One sentence is too little work to share among more.
_MOST_THREADS = 8
# Ordinary text, on which an export measures the range of each layer's input.
_SAMPLE = (
    "入冬以后，县里的图书馆延长了开放时间，每天大约接待300名读者。馆长说：“只要大家愿意来，我们就把灯一直亮着！”"
    "孩子们在窗边看《昆虫记》，老人们翻阅报纸、杂志和地方志；有人问，明年能不能再添几排书架？"
)


class Runner(Protocol):
    """Token ids in, per-token arrays out. A row's result never depends on the other rows."""

    def __call__(self, rows: Sequence[Sequence[int]]) -> list[Outputs]: ...


def choose_device(device: str) -> str:
    """Where the parser and the detector run. ZeroGPU lends its GPU only to the language model's calls."""
    if device == "cuda" and not torch.cuda.is_available():
        raise DiscernError("device 设成了 cuda，但这台机器没有可用的 GPU。请改用 auto 或 cpu。")
    if device != "auto":
        return device
    return "cuda" if not os.environ.get("SPACES_ZERO_GPU") and torch.cuda.is_available() else "cpu"


def runner(build: Build, alphabet: Alphabet, key: str, device: str) -> Runner:
    """The fastest way to run a module on `device`. `key` names its weights in the cache."""
    return OnnxRunner(build, alphabet, key) if device == "cpu" else TorchRunner(build().to(device))


def padded(rows: Sequence[Sequence[int]], device: torch.device | str) -> tuple[torch.Tensor, torch.Tensor]:
    """Rows of ids as one batch, and the mask of its real tokens."""
    lengths = np.array([len(row) for row in rows])
    mask = np.arange(lengths.max()) < lengths[:, None]
    ids = np.zeros(mask.shape, np.int64)
    ids[mask] = np.concatenate(rows)
    return torch.from_numpy(ids).to(device), torch.from_numpy(mask).to(device)


class TorchRunner:
    """The module itself, on batches of rows of like length."""

    def __init__(self, module: torch.nn.Module) -> None:
        self.module = module

    @torch.inference_mode()
    def __call__(self, rows: Sequence[Sequence[int]]) -> list[Outputs]:
        device = next(self.module.parameters()).device
        order = sorted(range(len(rows)), key=lambda index: len(rows[index]))
        results: list[Outputs] = [()] * len(rows)
        for first in range(0, len(order), _BATCH):
            batch = order[first : first + _BATCH]
            outputs = self.module(*padded([rows[index] for index in batch], device))
            arrays = [output.float().cpu().numpy() for output in outputs]
            for place, index in enumerate(batch):
                results[index] = tuple(array[place, : len(rows[index])] for array in arrays)
        return results


class OnnxRunner:
    """An 8-bit export, built once and cached.

    Rows are never batched, since dynamic quantisation takes its scales from the whole batch. A few rows
    each use every core; many run side by side, a core each, which wastes less.
    """

    def __init__(self, build: Build, alphabet: Alphabet, key: str) -> None:
        self._path = paths.cache() / "models" / f"{key}-{_EXPORT_VERSION}.onnx"
        self._path.parent.mkdir(parents=True, exist_ok=True)
        self._cores = min(torch.get_num_threads(), _MOST_THREADS)
        # NumPy's BLAS threads spin after each small product, which would double the time of the next pass.
        threadpool_limits(1, "blas")
        with FileLock(f"{self._path}.lock"):
            try:
                self._wide = _session(self._path, self._cores)
            except Exception:  # Absent or damaged; onnxruntime's errors share no narrower base.
                log.info("Preparing %s for this CPU; this happens once.", key)
                from discern_core.encoder.export import export

                export(build(), alphabet.encode(_SAMPLE), self._path)
                self._wide = _session(self._path, self._cores)
            self._narrow = _session(self._path, 1) if self._cores > 1 else self._wide

    def __call__(self, rows: Sequence[Sequence[int]]) -> list[Outputs]:
        if len(rows) < 2 * self._cores:
            return [_run(self._wide, row) for row in rows]
        # The longest first, so that the cores finish together.
        order = sorted(range(len(rows)), key=lambda index: -len(rows[index]))
        with ThreadPoolExecutor(self._cores) as pool:
            started = {index: pool.submit(_run, self._narrow, rows[index]) for index in order}
        return [started[index].result() for index in range(len(rows))]


def _session(path: Path, threads: int) -> Any:
    # ONNX Runtime reports to its publisher unless this is set before it is imported.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Idle threads of one model would otherwise spin on the cores that the next model needs.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(path, options)


def _run(session: Any, row: Sequence[int]) -> Outputs:
    return tuple(output[0] for output in session.run(None, {"ids": np.array([row], np.int64)}))
