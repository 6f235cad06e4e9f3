"""Plain text to dependency trees, through the `ltp` package."""

import json
import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from ltp_extension.algorithms import eisner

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
_FILES = ("*.json", "vocab.txt", "adapter*.safetensors", WEIGHTS)
_BATCH = 256
_TASKS = ["cws", "pos", "dep"]

Read = Callable[[Sequence[str]], list[Tree]]


class Parser:
    """An LTP model. `name` is for the page; `key` names its weights in caches."""

    def __init__(self, read: Read, name: str, key: str) -> None:
        self.name = name
        self.key = key
        self._read = read

    @classmethod
    def load(cls, name: str, device: str) -> "Parser":
        """The parser that `name` names; for "", LTP/small or else the built-in one."""
        if not name:
            try:
                return cls.load(DEFAULT, device)
            except DiscernError as error:
                log.warning("无法使用 %s（%s），改用内置句法分析器。", DEFAULT, type(error.__cause__).__name__)
                return cls.load(BUILTIN, device)
        folder = paths.PRECOMPUTED / "parser" if name == BUILTIN else fetch(name, _FILES)
        key = f"parser-{adapter.digest(folder)}"
        try:
            read = _open(folder, key, device)
        except DiscernError:
            raise
        except Exception as error:  # A config names any callable, so it can raise anything.
            raise DiscernError(
                f"{folder} 不是完整的 LTP 神经网络模型（{type(error).__name__}: {error}）。"
                "请重新下载，或改用 --parser builtin。"
            ) from error
        if name == BUILTIN:
            return cls(read, "内置句法分析器", key)
        return cls(read, folder.name if Path(name).expanduser().is_dir() else name, key)

    def parse(self, texts: Sequence[str]) -> list[Tree]:
        """A tree for each plain text, whatever the others are."""
        for text in texts:
            if not 0 < len(text) <= MAX_CHARACTERS:
                raise DiscernError(
                    f"句法分析一次只能处理 1 至 {MAX_CHARACTERS} 个字，这句有 {len(text)} 个字。请先分句。"
                )
        return [tree for first in range(0, len(texts), _BATCH) for tree in self._read(texts[first : first + _BATCH])]


def decode(ltp: Any, texts: Sequence[str]) -> list[Tree]:
    """Run LTP's pipeline on one batch."""
    output = ltp.pipeline(list(texts), tasks=_TASKS)
    rows = zip(output.cws, output.pos, output.dep, strict=True)
    return [_tree(words, tags, arcs["head"], arcs["label"]) for words, tags, arcs in rows]


def _tree(words: list[str], tags: list[str], heads: list[int], labels: list[str]) -> Tree:
    # LTP labels each arc apart from choosing it, so only the tree knows which word is the root.
    arcs = zip(heads, labels, strict=True)
    relations = ["HED" if not head else "COO" if label == "HED" else label for head, label in arcs]
    return build(words, tags, heads, relations)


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
    """A batch as LTP reads it, from encodings that have `ids` and `offsets`."""

    def __init__(self, encodings: Sequence[Any]) -> None:
        ids, mask = padded([encoding.ids for encoding in encodings], "cpu")
        super().__init__(input_ids=ids, attention_mask=mask)
        self.encodings = encodings


class _Characters:
    """An alphabet, as the tokenizer that LTP calls."""

    def __init__(self, alphabet: Alphabet) -> None:
        self.alphabet = alphabet

    def batch_encode_plus(self, texts: Sequence[str], **_: Any) -> _Tokens:
        offsets = {text: [(0, 0), *pairwise(range(len(text) + 1)), (0, 0)] for text in texts}
        return _Tokens([SimpleNamespace(ids=self.alphabet.encode(text), offsets=offsets[text]) for text in texts])


class _Own:
    """One of our own models. It answers as LTP's pipeline does, but labels only the arcs it chose."""

    def __init__(self, ltp: Any, run: Runner) -> None:
        self.run, self.alphabet = run, ltp.tokenizer.alphabet
        self.tags, self.labels = ltp.pos_vocab, ltp.dep_vocab
        state = {name: weight.numpy() for name, weight in ltp.model.task_heads.state_dict().items()}
        self.cws = state["cws.classifier.0.weight"].T.copy(), state["cws.classifier.0.bias"]
        layers = ("pos.classifier", "dep.mlp_arc", "dep.mlp_rel")
        self.weight = np.concatenate([state[f"{layer}.0.weight"] for layer in layers]).T.copy()
        self.bias = np.concatenate([state[f"{layer}.0.bias"] for layer in layers])
        self.arc, self.relation = state["dep.arc_atten.weight"][0], state["dep.rel_atten.weight"]

    def __call__(self, texts: Sequence[str]) -> list[Tree]:
        outputs = self.run([self.alphabet.encode(text) for text in texts])
        return [self._decode(text, states) for text, (states,) in zip(texts, outputs, strict=True)]

    def _decode(self, text: str, states: np.ndarray) -> Tree:
        begins = (states[1:-1] @ self.cws[0] + self.cws[1]).argmax(1)
        begins[0] = 1
        starts = begins.nonzero()[0]
        # Row 0 is the root. The columns are tags, then heads and dependents for arcs, then for labels.
        hidden = states[np.append(0, starts + 1)] @ self.weight + self.bias
        tags, size = hidden[1:, : len(self.tags)].argmax(1), self.arc.shape[1]
        hidden = np.maximum(hidden[:, len(self.tags) :], 0)
        scores = (hidden[:, size : 2 * size] @ self.arc[:-1] + self.arc[-1]) @ hidden[:, :size].T
        scores[0] = -np.inf
        np.fill_diagonal(scores, -np.inf)
        [heads] = eisner(scores.ravel().tolist(), [len(scores)], True)
        sides = np.ones((len(hidden), 2, self.relation.shape[1]), np.float32)
        sides[..., :-1] = hidden[:, 2 * size :].reshape(len(hidden), 2, -1)
        labels = np.einsum("lwi,wi->wl", sides[1:, 1] @ self.relation, sides[heads, 0]).argmax(1)
        words = [text[start:end] for start, end in pairwise([*starts.tolist(), len(text)])]
        return _tree(words, [self.tags[tag] for tag in tags], heads, [self.labels[label] for label in labels])


class _Published:
    """A model with a tokenizer of its own, such as LTP/small."""

    def __init__(self, ltp: Any, folder: Path) -> None:
        from transformers import AutoTokenizer

        self.ltp = ltp
        self.tokenizer = AutoTokenizer.from_pretrained(folder, config=ltp.model.backbone.config).backend_tokenizer
        if self.tokenizer.token_to_id("的") is None:
            raise FileNotFoundError("tokenizer.json")
        # Set once: a tokenizer whose options change with each call is not safe to share between threads.
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()
        ltp.tokenizer = self

    def __call__(self, texts: Sequence[str]) -> list[Tree]:
        return [self._parse(text) for text in texts]

    def _parse(self, text: str) -> Tree:
        # A character that the tokenizer would drop or split (U+FFFD, a bare accent, 한) is read as a box.
        fold = self.tokenizer.normalizer.normalize_str
        [tree] = decode(self.ltp, ["".join(one if len(fold(one).strip()) == 1 else "□" for one in text)])
        return replace(tree, words=tuple(text[start:end] for start, end in tree.spans))

    def batch_encode_plus(self, texts: Sequence[str], **_: Any) -> _Tokens:
        return _Tokens([self.tokenizer.encode(text) for text in texts])


def _adapted(folder: Path, name: str, layers: int, rank: int) -> Callable[[], torch.nn.Module]:
    def build_encoder() -> torch.nn.Module:
        bert = adapter.pretrained(name, layers)
        adapter.attach(bert, rank)
        adapter.restore(bert, folder)
        adapter.merge(bert)
        return Encoder(bert).eval()

    return build_encoder


def _open(folder: Path, key: str, device: str) -> Read:
    """What `ltp.LTP(folder)` does, without its printing and its silence about missing weights."""
    from ltp.nerual import LTP

    config = json.loads((folder / CONFIG).read_text(encoding="utf-8"))
    ltp = assemble(config, torch.nn.Identity()) if "encoder" in config else LTP(config)
    state = torch.load(folder / WEIGHTS, map_location="cpu", weights_only=True)
    needed = ("backbone.e", *(f"task_heads.{task}." for task in _TASKS))
    missing = ltp.model.load_state_dict(state, strict=False).missing_keys
    if lacking := [name for name in missing if name.startswith(needed)]:
        raise KeyError(lacking[0])
    if not ltp.supported_tasks.issuperset(_TASKS):
        raise KeyError("vocabs")
    if "encoder" in config:
        return _Own(ltp, runner(_adapted(folder, **config["encoder"]), ltp.tokenizer.alphabet, key, device))
    return _Published(ltp.to(device).eval(), folder)
