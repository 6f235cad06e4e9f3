"""The operator's options. Each is a keyword of `load()`, a CLI flag and a `DISCERN_*` variable."""

import os
from dataclasses import dataclass, field, fields
from typing import Any

from discern_core.errors import DiscernError

MAX_K = 10
METHODS = ("focused", "kernel", "jaccard", "random")


def _option(default: Any, help_: str, choices: tuple[str, ...] = ()) -> Any:
    return field(default=default, metadata={"help": help_, "choices": choices})


@dataclass(frozen=True)
class Settings:
    """Empty text means the default behaviour that the option's help describes."""

    parser: str = _option("", "builtin, a hub name or a folder. Default: LTP/small, else builtin.")
    detector: str = _option("", "A folder made by `discern train detector`. Default: the shipped one.")
    device: str = _option("auto", "Where the parser and the detector run.", ("auto", "cpu", "cuda"))
    llm: str = _option("", "A chat model's name or folder, or none. Default: ChatGLM3 if a GPU has room.")
    llm_url: str = _option("", "An OpenAI-compatible server; --llm then names its model.")
    llm_timeout: float = _option(60.0, "Seconds to wait for the language model's next word.")
    max_tokens: int = _option(0, "The longest reply, in tokens. Default: 256, or 2048 from a server.")
    bank: tuple[str, ...] = _option((), "Use only this bank; repeatable. Default: all.")
    k: int = _option(3, "Examples shown.")
    shots: int = _option(1, "Examples put into the prompt.")
    method: str = _option("focused", "How examples are chosen.", METHODS)
    label: str = _option("relation", "The kernel method's node label.", ("relation", "word", "tag"))
    decay: float = _option(0.5, "The kernel method's λ.")
    normalize: bool = _option(False, "Divide the kernel method's score by the trees' own.")

    def __post_init__(self) -> None:
        for option in fields(self):
            value, choices = getattr(self, option.name), option.metadata["choices"]
            if choices and value not in choices:
                raise DiscernError(f"{option.name} 不能是 {value!r}，可选：{'、'.join(choices)}。")
        for name in ("k", "shots"):
            value = getattr(self, name)
            if not isinstance(value, int) or not 0 <= value <= MAX_K:
                raise DiscernError(f"{name} 须是 0 到 {MAX_K} 的整数，不能是 {value!r}。")
        if not 0 < self.decay < 1:
            raise DiscernError(f"decay 须大于 0 且小于 1，不能是 {self.decay}。")
        if self.llm_timeout <= 0 or self.max_tokens < 0:
            raise DiscernError(f"llm_timeout（{self.llm_timeout}）和 max_tokens（{self.max_tokens}）须是正数。")

    @classmethod
    def read(cls, **options: Any) -> "Settings":
        """The given options, then the environment's, then the defaults. None means not given."""
        defaults = {option.name: option.default for option in fields(cls)}
        if unknown := options.keys() - defaults.keys():
            raise DiscernError(f"没有 {min(unknown)} 这个选项，可用的有：{'、'.join(defaults)}。")
        values = {}
        for name, default in defaults.items():
            value = options.get(name)
            if value is None:
                value = os.environ.get(f"DISCERN_{name.upper()}") or default
            values[name] = _converted(name, value, default)
        return cls(**values)


def _converted(name: str, value: Any, default: Any) -> Any:
    if isinstance(default, tuple):
        return tuple(part.strip() for part in (value.split(",") if isinstance(value, str) else value))
    if isinstance(default, str):
        return str(value)
    if not isinstance(value, str):
        return value
    try:
        if isinstance(default, bool):
            return {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}[value.lower()]
        return type(default)(value)
    except (KeyError, ValueError):
        raise DiscernError(f"{name} 不能是 {value!r}，它的默认值是 {default!r}。") from None
