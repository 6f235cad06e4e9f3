"""NaCGEC (Ma et al. 2022), or any faulty sentences with types and corrections. For measuring only."""

import json
from pathlib import Path

from discern_core import files
from discern_core.corpora.csed import Labelled
from discern_core.errors import DiscernError
from discern_core.taxonomy import type_named_in


def read(path: Path) -> list[Labelled]:
    """JSON Lines of {"text", "type", "corrections": [...]}."""
    rows = []
    for number, line in enumerate(files.text(files.read(path, (".jsonl",))).split("\n"), 1):
        try:
            if line.strip():
                row = json.loads(line)
                rows.append(Labelled(row["text"], True, tuple(row["corrections"]), type_named_in(row["type"]) or ""))
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise DiscernError(f"{path} 第 {number} 行须是含有 text、type 和 corrections 的 JSON 对象。") from error
    return rows
