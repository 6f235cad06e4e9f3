"""The operator's banks on disk: JSON Lines under a version line, written atomically."""

import json
import re
import shutil
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from discern_core import paths
from discern_core.corpora import written
from discern_core.errors import DiscernError
from discern_core.schema import Example
from discern_core.storage import atomic
from discern_core.taxonomy import PATTERN_CODED

STARTER = "starter"
FORMAT, VERSION = "discern-bank", 1
_NAME = re.compile(r"\w[\w-]{0,39}")


def path(name: str) -> Path:
    """Where the bank of this name is, or would be."""
    if not _NAME.fullmatch(name):
        raise DiscernError(f"例句库的名字 {name!r} 不能用：请用不超过 40 个的汉字、字母、数字、“_”或“-”。")
    return paths.home() / "banks" / f"{name}.jsonl"


def mined_path(name: str) -> Path:
    """Where what a language model said of a bank's examples is kept."""
    return paths.home() / "mined" / path(name).name


def names() -> list[str]:
    """The starter bank, then the operator's."""
    stored = (file.stem for file in (paths.home() / "banks").glob("*.jsonl"))
    return [STARTER, *sorted(name for name in stored if _NAME.fullmatch(name) and name != STARTER)]


def require(name: str) -> None:
    """Refuse a name that no bank has."""
    if name not in names():
        raise DiscernError(f"没有名为 {name} 的例句库，现有：{'、'.join(names())}。可用 `discern bank add` 添加。")


def require_free(name: str, replace: bool) -> None:
    """Refuse a name whose bank would be lost unasked."""
    if name.lower() == STARTER:
        raise DiscernError(f"{STARTER} 是自带例句库的名字，请换一个。")
    if path(name).exists() and not replace:
        raise DiscernError(f"已有名为 {name} 的例句库。请换一个名字，或先删除它（命令行可加 --replace 覆盖）。")


def read(name: str) -> list[Example]:
    """A bank's examples."""
    require(name)
    if name == STARTER:
        return _starter()
    try:
        header, *rows = map(json.loads, path(name).read_bytes().splitlines())
        if header["version"] > VERSION:
            raise DiscernError(f"{path(name)} 是更新版本的 DISCERN 保存的（格式 {header['version']}），请先升级。")
        return [Example(**row) for row in rows]
    except (ValueError, KeyError, TypeError) as error:
        raise DiscernError(
            f"{path(name)} 已损坏或不是 DISCERN 保存的例句库。请把它移出该文件夹，再用 `discern bank add` 导入。"
        ) from error


def write(name: str, examples: Sequence[Example]) -> None:
    """Store a bank whole, or not at all."""
    rows = [{"format": FORMAT, "version": VERSION}, *map(asdict, examples)]
    with atomic(path(name)) as scratch, scratch.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def remove(name: str) -> None:
    """Delete a bank, what was mined for it, and its index."""
    require(name)
    if name == STARTER:
        raise DiscernError("自带的例句库不能删除。不想用它，可以用 --bank 只选别的库。")
    path(name).unlink()
    mined_path(name).unlink(missing_ok=True)
    shutil.rmtree(index_folder(name), ignore_errors=True)


def index_folder(name: str) -> Path:
    """Where a bank's index is cached."""
    return paths.cache() / "index" / path(name).stem


def _starter() -> list[Example]:
    return [
        Example(
            text=pair.wrong,
            type=PATTERN_CODED[pair.code].type,
            pattern=PATTERN_CODED[pair.code].name,
            reason=pair.reason,
            correction=pair.right,
            source="自带例句（模型编写）",
            type_origin="model-written",
            reason_origin="model-written",
        )
        for pair in written.pairs("starter/*.tsv")
    ]
