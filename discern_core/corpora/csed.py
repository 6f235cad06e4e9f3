"""CSED (Sun et al. 2023): CSED-R's labelled sentences and CSED-C's corrections."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

from discern_core import paths
from discern_core.corpora.download import download
from discern_core.errors import DiscernError

COMMIT = "58ffd848a37de7c13dca57190961e5eb3ff403e1"
PUBLISHER = f"https://raw.githubusercontent.com/wyxstriker/CSED/{COMMIT}"


@dataclass(frozen=True)
class Labelled:
    """A sentence, whether it is faulty, and people's corrections and type where there are any."""

    text: str
    faulty: bool
    corrections: tuple[str, ...] = ()
    type: str = ""
    origin: str = ""  # CSED-R: the file. CSED-C: the id.


@dataclass(frozen=True)
class Csed:
    """A copy of the corpus: in `folder`, laid out as published, or downloaded as it is needed."""

    folder: Path | None = None

    def recognition(self, split: str) -> list[Labelled]:
        """CSED-R. A folder may hold a split in several files, such as train-1.tsv and train-2.tsv."""
        rows = []
        for path in self._files("CSED-R", split, ".tsv"):
            for number, line in enumerate(_read(path).split("\n"), 1):
                label, _, text = line.partition("\t")
                if label in ("0", "1") and text.strip():
                    rows.append(Labelled(text.strip(), label == "1", origin=path.name))
                elif label.strip() not in ("", "0", "1") and number > 1:
                    raise DiscernError(f"{path} 第 {number} 行不是“0 或 1、制表符、句子”的格式，请重新下载。")
        return rows

    def correction(self, split: str) -> list[Labelled]:
        """CSED-C."""
        rows: list[Labelled] = []
        for path in self._files("CSED-C", split, ".json"):
            try:
                entries = json.loads(_read(path))
                rows += (Labelled(e["source"], True, tuple(e["target"]), origin=str(e["id"])) for e in entries)
            except (ValueError, KeyError, TypeError) as error:
                raise DiscernError(f"{path} 不是 CSED-C 的格式（{error}），请重新下载。") from error
        return rows

    def evaluation_sentences(self) -> list[str]:
        """Every development and test sentence, whose variants nothing may learn from."""
        splits = ("dev", "test")
        return [row.text for split in splits for row in self.recognition(split) + self.correction(split)]

    def _files(self, part: str, split: str, suffix: str) -> list[Path]:
        name = f"{part}/{split}{suffix}"
        if self.folder is None:
            publisher = os.environ.get("DISCERN_CSED_URL") or PUBLISHER
            return [download(f"{publisher}/{name}", paths.cache() / "csed" / name)]
        if found := sorted((self.folder / part).glob(f"{split}*{suffix}")):
            return found
        raise DiscernError(f"{self.folder} 中没有 {name}。请指定含有 CSED-R 和 CSED-C 的那一层文件夹。")


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise DiscernError(f"{path} 不是 UTF-8 编码的原始文件，请重新下载。") from error
