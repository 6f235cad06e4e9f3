"""Whether there is a GPU for the language model, and borrowing one on ZeroGPU."""

import os
from collections.abc import Callable
from typing import TypeVar

try:
    import spaces  # It must be imported before anything touches CUDA.
except ImportError:
    spaces = None

import torch

Function = TypeVar("Function", bound=Callable)
# 11.6 GiB of weights, and a batch to work on.
_CHATGLM3_BYTES = 13 * 2**30


def is_lent() -> bool:
    """Whether this is a ZeroGPU Space, which has a GPU only inside `borrowing` functions."""
    return spaces is not None and os.environ.get("SPACES_ZERO_GPU", "").lower() in ("1", "t", "true")


def has_room_for_chatglm3() -> bool:
    """Whether the GPUs together have enough free memory for ChatGLM3-6B."""
    if is_lent():
        return True
    devices = range(torch.cuda.device_count() if torch.cuda.is_available() else 0)
    return sum(torch.cuda.mem_get_info(device)[0] for device in devices) >= _CHATGLM3_BYTES


def borrowing(function: Function) -> Function:
    """On ZeroGPU `function` runs in a fork: what it takes and yields is pickled, what it raises is lost."""
    return spaces.GPU(function) if spaces else function
