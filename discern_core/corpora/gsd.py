"""UD Chinese GSD, converted to plain text and LTP's scheme."""

from pathlib import Path

import conllu

from discern_core import paths
from discern_core.corpora import ud_arcs, ud_words
from discern_core.corpora.download import download
from discern_core.errors import DiscernError
from discern_core.schema import Tree

COMMIT = "9eab5182234b0429e5dd738cfe2a5626fef96e58"
URL = f"https://raw.githubusercontent.com/UniversalDependencies/UD_Chinese-GSD/{COMMIT}"


def read(folder: Path | None, split: str) -> list[Tree]:
    """The train, dev or test split, from `folder` or else from the publisher."""
    name = f"zh-ud-{split}.conllu"
    path = Path(folder) / name if folder else download(f"{URL}/{name}", paths.cache() / "gsd" / name)
    try:
        if not (sentences := conllu.parse(path.read_text(encoding="utf-8"))):
            raise ValueError("no sentences")
        return [convert(sentence) for sentence in sentences]
    except (OSError, ValueError, LookupError, conllu.exceptions.ParseException) as error:
        raise DiscernError(f"无法读取 {path}。请指定 UD Chinese GSD（提交 {COMMIT[:7]}）所在的文件夹。") from error


def convert(sentence: conllu.TokenList) -> Tree:
    """One UD v1 sentence in LTP's scheme."""
    return ud_arcs.convert(ud_words.words(sentence))


def sentences(folder: Path | None, split: str) -> list[str]:
    """A split's plain text."""
    return ["".join(tree.words) for tree in read(folder, split)]
