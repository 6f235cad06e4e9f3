"""How much faster batched verdicts are than generating each reply in turn."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import torch

from discern_core import tfo
from discern_core.llm import ChatModel
from discern_core.llm.local import LocalModel


@dataclass(frozen=True)
class VerdictSpeed:
    """Seconds each way, the share of prompts given the same verdict, and the share given one at all."""

    fast_seconds: float
    generate_seconds: float
    agreement: float
    readable: float


def llm_speed(model: ChatModel, prompts: Sequence[str]) -> VerdictSpeed:
    """Time `tfo.verdicts` and sentence-by-sentence generation on the same prompts, after a warm-up."""
    list(model.complete(prompts[:1], bool))
    start = time.perf_counter()
    fast = dict(tfo.verdicts(model, prompts))
    middle = time.perf_counter()
    slow = [tfo.read_verdict(generate(model, prompt), prompt) for prompt in prompts]
    end = time.perf_counter()
    agreed = sum(fast[index] == verdict for index, verdict in enumerate(slow))
    readable = sum(verdict is not None for verdict in slow)
    return VerdictSpeed(middle - start, end - middle, agreed / len(prompts), readable / len(prompts))


def generate(model: ChatModel, prompt: str) -> str:
    """The baseline: a whole greedy reply from transformers' own `generate`, or from one request."""
    if not isinstance(model, LocalModel):
        return "".join(model.stream(prompt))
    ids = torch.tensor([model.dialect.encode(prompt)], device=model.network.device)
    stops = sorted(model.dialect.stops)
    output = model.network.generate(
        ids,
        attention_mask=torch.ones_like(ids),
        do_sample=False,
        repetition_penalty=1.0,
        max_new_tokens=model.max_tokens,
        eos_token_id=stops,
        pad_token_id=stops[0],
    )
    reply = [token for token in output[0, ids.shape[1] :].tolist() if token not in stops]
    return model.dialect.decode(reply)[0]
