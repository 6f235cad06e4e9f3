"""Writing files so that a kill leaves either the old content or the new."""

import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` once the block has written it without error."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


class Journal:
    """Keyed results appended to a JSON Lines file as they come, so that long work can resume.

    With no path they are kept in memory only.
    """

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self.entries: dict[str, Any] = {}
        for line in path.read_bytes().splitlines() if path and path.exists() else ():
            try:
                entry = json.loads(line)
                self.entries[entry["key"]] = entry["value"]
            except (ValueError, KeyError, TypeError):
                continue  # A line torn by a kill: its work is done again.

    def add(self, key: str, value: Any) -> None:
        """Record one result."""
        self.entries[key] = value
        if self.path is None:
            return
        self.path.parent.mkdir(parents=True, exist_ok=True)
        line = json.dumps({"key": key, "value": value}, ensure_ascii=False).encode() + b"\n"
        with FileLock(f"{self.path}.lock"), self.path.open("ab+") as file:
            file.seek(max(file.tell() - 1, 0))
            after_torn_line = file.read(1) not in (b"", b"\n")
            file.write(b"\n" * after_torn_line + line)
