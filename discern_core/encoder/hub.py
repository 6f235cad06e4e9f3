"""Finding a model on disk, or fetching it from the hub."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from huggingface_hub import get_cached_repo_tree, snapshot_download
from huggingface_hub.errors import CachedRepoTreeNotFoundError, LocalEntryNotFoundError

from discern_core.errors import DiscernError

BERT = "google-bert/bert-base-chinese"


def fetch(name: str, patterns: Sequence[str]) -> Path:
    """The folder of a model named by path or by hub name, with the files that match `patterns`."""
    if Path(name).expanduser().is_dir():
        return Path(name).expanduser().resolve()
    try:
        # The cache comes first, so that a start never waits for a network it does not need.
        # Only with the hub's listing cached can a whole copy be told from part of one.
        with suppress(LocalEntryNotFoundError, CachedRepoTreeNotFoundError):
            get_cached_repo_tree(name)
            return Path(snapshot_download(name, allow_patterns=list(patterns), local_files_only=True))
        return Path(snapshot_download(name, allow_patterns=list(patterns)))
    except Exception as error:
        raise DiscernError(
            f"找不到模型 {name}：它不是本机的文件夹，也无法从 Hugging Face 下载（{type(error).__name__}）。"
            "请检查名称和网络；在中国大陆可先设置 HF_ENDPOINT=https://hf-mirror.com 再启动。"
        ) from error


def fetch_encoder(name: str) -> Path:
    """The folder of a BERT-style encoder, with its weights in one format."""
    folder = fetch(name, ("config.json", "vocab.txt", "tokenizer*.json", "model.safetensors"))
    return folder if (folder / "model.safetensors").exists() else fetch(name, ("pytorch_model.bin",))
