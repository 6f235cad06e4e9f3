"""Fetching a corpus file from its publisher."""

from pathlib import Path

from filelock import FileLock
from huggingface_hub.file_download import http_get

from discern_core.errors import DiscernError


def download(url: str, path: Path) -> Path:
    """Save `url` at `path` unless it is there, with progress, going on from where a last try stopped."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{path.name}.part")
    with FileLock(f"{path}.lock"):
        if not path.exists():
            try:
                with partial.open("ab") as file:
                    http_get(url, file, resume_size=file.tell(), displayed_filename=path.name)
            except Exception as error:
                raise DiscernError(
                    f"无法下载 {url}（{type(error).__name__}）。联网后再试一次会接着下载；"
                    "也可以自己下载整个数据集，再用 --from 指定它的文件夹。"
                ) from error
            partial.replace(path)
    return path
