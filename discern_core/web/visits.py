"""What the server holds for each open page: its last report, its own bank, its jobs and its files."""

import atexit
import secrets
import shutil
import threading
import time
from collections.abc import Generator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import quote

from gradio.utils import get_upload_folder

from discern_core import files
from discern_core.bank.bank import Bank
from discern_core.errors import DiscernError
from discern_core.schema import Passage, Report

MAX_VISITS = 500
_IDLE_SECONDS = 4 * 3600
_FOLDER = "visit-"


def _uploads() -> Path:
    return Path(get_upload_folder()).resolve()


@dataclass
class Visit:
    """`jobs` holds the one run of each job that is still wanted. Only its page knows its `home`."""

    report: Report | None = None
    passage: Passage | None = None
    bank: Bank | None = None
    jobs: dict[str, Generator[Any, None, None]] = field(default_factory=dict)
    home: Path = field(default_factory=lambda: _uploads() / f"{_FOLDER}{secrets.token_hex(16)}")
    seen: float = 0.0

    def folder(self, purpose: str) -> Path:
        """A new, empty folder. Whatever was kept for the same purpose is deleted."""
        self.discard(purpose)
        folder = self.home / purpose / secrets.token_hex(4)
        folder.mkdir(parents=True)
        return folder

    def discard(self, purpose: str = "") -> None:
        """Delete the files kept for one purpose, or all."""
        shutil.rmtree(self.home / purpose, ignore_errors=True)


class Visits:
    """Visits by Gradio's session. One ends when its page closes, or is the longest idle of too many."""

    def __init__(self) -> None:
        self._open: dict[str, Visit] = {}
        self._lock = threading.RLock()
        atexit.register(self._end_all)
        for home in _uploads().glob(f"{_FOLDER}*"):  # Left by a server that was killed.
            if time.time() - home.stat().st_mtime > _IDLE_SECONDS:
                shutil.rmtree(home, ignore_errors=True)

    def of(self, session: str) -> Visit:
        """A session's visit, new if need be."""
        with self._lock:
            visit = self._open[session] = self._open.pop(session) if session in self._open else Visit()
            visit.seen = time.monotonic()
            for oldest, other in list(self._open.items()):
                if len(self._open) <= MAX_VISITS and visit.seen - other.seen < _IDLE_SECONDS:
                    break
                self.end(oldest)
            return visit

    def end(self, session: str) -> None:
        """Stop a visit's jobs, delete its files and forget it."""
        with self._lock:
            visit = self._open.pop(session, None)
        if visit:
            visit.jobs.clear()
            visit.discard()

    def _end_all(self) -> None:
        for session in list(self._open):
            self.end(session)


def claim(upload: dict[str, Any], folder: Path) -> Path:
    """Move a file just uploaded into `folder`, under its own name. Any other path is refused."""
    source = Path(str(upload.get("path"))).resolve()
    if source.parent.parent != _uploads() or source.parent.name.startswith(_FOLDER) or not source.is_file():
        raise DiscernError(f"没有传上来。每个文件不能超过 {files.MAX_BYTES // files.MB} MB；如果没有超过，请重新选择。")
    # Gradio drops brackets and the like from a name, so the page sends the name too.
    name = Path(files.legal(str(upload.get("name"))).translate(dict.fromkeys(map(ord, '\\/:*?"<>|'), " ")))
    folder.mkdir(exist_ok=True)
    return source.replace(folder / f"{name.stem[:55].strip('. ') or '文件'}{name.suffix[:8]}")


def url(path: Path) -> str:
    """Where the page downloads one of a visit's files."""
    return f"gradio_api/file={quote(path.as_posix())}"
