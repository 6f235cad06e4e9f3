"""Uploading the app to a Hugging Face Space."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from huggingface_hub import HfApi
from huggingface_hub.errors import HfHubHTTPError

from discern_core import paths
from discern_core.errors import DiscernError

_FOLDERS = ("discern_core", "assets", "precomputed", "docs")
_FILES = ("app.py", "requirements.txt", "README.md", "LICENSE")


def stage(folder: Path) -> None:
    """Lay out the Space's files, and only those, from a checkout or an installed package."""
    for name in _FOLDERS:
        source = paths.PACKAGE if name == "discern_core" else paths.ROOT / name
        if source.is_dir():
            inside_a_wheel = (*_FOLDERS, *_FILES) if source == paths.PACKAGE else ()
            shutil.copytree(source, folder / name, ignore=shutil.ignore_patterns(".*", "__pycache__", *inside_a_wheel))
    for name in _FILES:
        shutil.copy(paths.ROOT / name, folder)


def deploy(space: str, public: bool = False) -> str:
    """Create the Space OWNER/NAME if need be, upload the app, and return its address."""
    if space.count("/") != 1:
        raise DiscernError(f"Space 的名字须是 OWNER/NAME 的形式，不能是 {space!r}。")
    hub = HfApi()
    with TemporaryDirectory() as folder:
        stage(Path(folder))
        try:
            address = hub.create_repo(space, repo_type="space", space_sdk="gradio", private=not public, exist_ok=True)
            hub.upload_folder(
                repo_id=space,
                repo_type="space",
                folder_path=folder,
                delete_patterns=[f"{name}/*" for name in _FOLDERS],
                commit_message="Deploy DISCERN",
            )
        except Exception as error:
            is_refused = isinstance(error, HfHubHTTPError) and error.response.status_code in (401, 403)
            advice = "请先用 `hf auth login` 登录有写权限的账号" if is_refused else "请检查名字和网络"
            raise DiscernError(f"未能上传到 {space}（{type(error).__name__}）。{advice}。") from error
    return str(address)
