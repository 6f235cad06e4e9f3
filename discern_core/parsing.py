"""Plain text to dependency trees, through the `ltp` package."""

import json
import logging
import pickle
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import torch

from discern_core import paths
from discern_core.corpora.trees import build
from discern_core.encoder import adapter
from discern_core.encoder.alphabet import Alphabet
from discern_core.encoder.hub import fetch
from discern_core.encoder.runtime import Runner, padded, runner
from discern_core.errors import DiscernError
from discern_core.schema import Tree

log = logging.getLogger(__name__)

DEFAULT = "LTP/small"
BUILTIN = "builtin"
MAX_CHARACTERS = 500
CONFIG, WEIGHTS = "config.json", "pytorch_model.bin"
_FILES = ("*.json", "vocab.txt", WEIGHTS)
_TASKS = ["cws", "pos", "dep"]


class Parser:
    """An LTP model. `name` is for the page; `key` names its weights in caches."""

    def __init__(self, ltp: Any, name: str, key: str) -> None:
        self.name = name
        self.key = key
        self._ltp = ltp
        self._lock = threading.Lock()

    @classmethod
    def load(cls, name: str, device: str) -> "Parser":
        """The parser that `name` names; for "", LTP/small or else the built-in one."""
        try:
            folder = paths.PRECOMPUTED / "parser" if name == BUILTIN else fetch(name or DEFAULT, _FILES)
        except DiscernError:
            if name:
                raise
            log.warning("无法从 Hugging Face 取得 %s，改用内置句法分析器。", DEFAULT)
            return cls.load(BUILTIN, device)
        key = f"parser-{adapter.digest(folder)}"
        try:
            ltp = _open(folder, key, device)
        except (OSError, ValueError, KeyError, RuntimeError, EOFError, pickle.UnpicklingError) as error:
            raise DiscernError(
                f"{folder} 不是完整的 LTP 神经网络模型（{type(error).__name__}: {error}）。"
                "请重新下载，或改用 --parser builtin。"
            ) from error
        shown = {"": DEFAULT, BUILTIN: "内置句法分析器"}.get(name) or (
            folder.name if Path(name).expanduser().is_dir() else name
        )
        return cls(ltp, shown, key)

    def parse(self, texts: Sequence[str]) -> list[Tree]:
        """A tree for each plain text, whatever the others are."""
        for text in texts:
            if not 0 < len(text) <= MAX_CHARACTERS:
                raise DiscernError(
                    f"句法分析一次只能处理 1 至 {MAX_CHARACTERS} 个字，这句有 {len(text)} 个字。请先分句。"
                )
        trees = []
        for text in texts:
            # A published model's tokenizer is not safe to share between threads.
            with self._lock:
                trees += decode(self._ltp, [text])
        return trees


def decode(ltp: Any, texts: Sequence[str]) -> list[Tree]:
    """Run LTP's pipeline on one batch."""
    output = ltp.pipeline(list(texts), tasks=_TASKS)
    trees = []
    for text, words, tags, arcs in zip(texts, output.cws, output.pos, output.dep, strict=True):
        # A published tokenizer drops leading characters that it cannot read.
        words[0] = text[: len(text) - sum(map(len, words[1:]))]
        # LTP labels each arc apart from choosing it, so only the tree knows which word is the root.
        relations = [
            "HED" if not head else "COO" if label == "HED" else label
            for head, label in zip(arcs["head"], arcs["label"], strict=True)
        ]
        trees.append(build(words, tags, arcs["head"], relations))
    return trees


class Encoder(torch.nn.Module):
    """A BERT's last states, in the form that `runner` exports."""

    def __init__(self, bert: torch.nn.Module) -> None:
        super().__init__()
        self.bert = bert

    def forward(self, ids: torch.Tensor, mask: torch.Tensor | None = None) -> tuple[torch.Tensor]:
        return (self.bert(input_ids=ids, attention_mask=mask).last_hidden_state,)


def assemble(config: dict[str, Any], backbone: torch.nn.Module) -> Any:
    """LTP's model for one of our own configs: new heads on `backbone`, a token for each character."""
    from ltp.nerual import LTP

    model = config["model"] | {"backbone": backbone}
    return LTP(config | {"model": model}, _Characters(Alphabet(config["encoder"]["name"])))


class _Tokens(dict):
    encodings: list[SimpleNamespace]


class _Characters:
    """An alphabet, as the tokenizer that LTP calls."""

    def __init__(self, alphabet: Alphabet) -> None:
        self.alphabet = alphabet

    def batch_encode_plus(self, texts: Sequence[str], **_: Any) -> _Tokens:
        ids, mask = padded([self.alphabet.encode(text) for text in texts], "cpu")
        tokens = _Tokens(input_ids=ids, attention_mask=mask)
        offsets = ([(0, 0), *((i, i + 1) for i in range(len(text))), (0, 0)] for text in texts)
        tokens.encodings = [SimpleNamespace(offsets=row) for row in offsets]
        return tokens


class _RunnerBackbone(torch.nn.Module):
    """A runner, as the backbone that LTP calls with one sentence."""

    def __init__(self, run: Runner) -> None:
        super().__init__()
        self.run = run

    def forward(self, input_ids: torch.Tensor, **_: Any) -> SimpleNamespace:
        [(states,)] = self.run(input_ids.tolist())
        return SimpleNamespace(last_hidden_state=torch.from_numpy(states)[None])


def _adapted(folder: Path, name: str, layers: int, rank: int) -> Callable[[], torch.nn.Module]:
    def build_encoder() -> torch.nn.Module:
        bert = adapter.pretrained(name, layers)
        adapter.attach(bert, rank)
        adapter.restore(bert, folder)
        adapter.merge(bert)
        return Encoder(bert).eval()

    return build_encoder


def _open(folder: Path, key: str, device: str) -> Any:
    """What `ltp.LTP(folder)` does, without its printing and its silence about missing weights."""
    from ltp.nerual import LTP
    from transformers import AutoTokenizer

    config = json.loads((folder / CONFIG).read_text(encoding="utf-8"))
    if "encoder" in config:
        ltp = assemble(config, _RunnerBackbone(runner(_adapted(folder, **config["encoder"]), key, device)))
    else:
        ltp = LTP(config).to(device)
        tokenizer = AutoTokenizer.from_pretrained(folder, config=ltp.model.backbone.config)
        ltp.tokenizer = SimpleNamespace(batch_encode_plus=tokenizer)
    state = torch.load(folder / WEIGHTS, map_location="cpu", weights_only=True)
    needed = ("backbone.e", *(f"task_heads.{task}." for task in _TASKS))
    missing = ltp.model.load_state_dict(state, strict=False).missing_keys
    if lacking := [name for name in missing if name.startswith(needed)]:
        raise KeyError(lacking[0])
    if not ltp.supported_tasks.issuperset(_TASKS):
        raise KeyError("vocabs")
    return ltp.eval()
