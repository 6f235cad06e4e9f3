"""Fetching and loading a chat model, never running code that comes with it."""

import json
import threading
from pathlib import Path
from typing import Any

import torch
import transformers

from discern_core.encoder.hub import fetch
from discern_core.errors import DiscernError
from discern_core.llm import chatglm3, gpu
from discern_core.llm.local import Dialect, explained

_SMALL_FILES = (
    "config.json",
    "generation_config.json",
    "tokenizer*",
    "special_tokens_map.json",
    "added_tokens.json",
    "vocab.*",
    "merges.txt",
    "chat_template.*",
)
# Half precision is slow on most CPUs, so weights up to this size are widened there.
_WIDENED_BYTES = 4 * 2**30


class TemplateDialect:
    """A model's own chat template and tokenizer."""

    def __init__(self, tokenizer: Any, stops: int | list[int] | None) -> None:
        listed = stops if isinstance(stops, list) else [stops]
        self.stops = frozenset(stop for stop in (*listed, tokenizer.eos_token_id) if stop is not None)
        self._tokenizer = tokenizer
        self._lock = threading.Lock()  # Encoding sets options on the shared tokenizer.
        # Some reasoning models' templates open the block that the reply closes.
        opened = tokenizer.decode(self.encode("你好")).rstrip().endswith("<think>")
        self._opening = "<think>" if opened else ""

    def encode(self, prompt: str) -> list[int]:
        """One user turn, with any control token in `prompt` spelled as text."""
        with self._lock:
            return self._tokenizer.apply_chat_template(
                [{"role": "user", "content": prompt}],
                add_generation_prompt=True,
                sanitize_control_tokens=True,
                return_dict=False,
            )

    def decode(self, ids: list[int]) -> tuple[str, bool]:
        """The reply so far; only a stop token ends it."""
        with self._lock:
            text = self._tokenizer.decode(ids, skip_special_tokens=True, clean_up_tokenization_spaces=False)
        return self._opening + text, False


def read(name: str) -> tuple[Any, Dialect]:
    """The network and dialect of a hub model or a folder, on the best devices that accelerate finds."""
    try:
        folder = fetch(name, _SMALL_FILES)
        config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
        if config.get("model_type") == "chatglm":
            dialect = chatglm3.dialect(name, folder, config)
            return _network(name, chatglm3.ChatGLM3ForCausalLM, config=chatglm3.native(config)), dialect
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        if not tokenizer.chat_template:
            raise DiscernError(f"{name} 没有对话模板，不是对话模型。请改用它的 Instruct 或 Chat 版本。")
        network = _network(name, transformers.AutoModelForCausalLM, trust_remote_code=False)
        return network, TemplateDialect(tokenizer, network.generation_config.eos_token_id)
    except DiscernError:
        raise
    except Exception as error:
        raise explained(error, f"无法加载语言模型 {name}") from error


def _weights(name: str) -> list[Path]:
    """The weight files, downloaded in one format only."""
    for pattern in ("model*.safetensors", "pytorch_model*.bin"):
        if files := list(fetch(name, (pattern, f"{pattern}.index.json")).glob(pattern)):
            return files
    raise DiscernError(f"{name} 中没有权重文件（safetensors 或 bin）。请重新下载，或用 --llm 换一个模型。")


def _network(name: str, loader: Any, **options: Any) -> Any:
    files = _weights(name)
    widen = not torch.cuda.is_available() and sum(file.stat().st_size for file in files) <= _WIDENED_BYTES
    network, report = loader.from_pretrained(
        files[0].parent,
        use_safetensors=files[0].suffix == ".safetensors",
        dtype=torch.float32 if widen else "auto",
        device_map="cpu" if gpu.is_lent() else "auto",
        output_loading_info=True,
        **options,
    )
    if missing := report["missing_keys"]:
        raise DiscernError(f"{name} 的权重不完整（缺少 {min(missing)} 等 {len(missing)} 项），请重新下载。")
    return network.to("cuda") if gpu.is_lent() else network
