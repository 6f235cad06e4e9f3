import os
import tempfile
from pathlib import Path

import pytest

import discern_core

# Exported models are kept between runs; banks never are.
os.environ.setdefault("DISCERN_CACHE", str(Path(__file__).parent.parent / ".pytest_cache" / "discern"))
_HOME = tempfile.TemporaryDirectory()
os.environ["DISCERN_HOME"] = _HOME.name


@pytest.fixture(scope="session")
def discern():
    """The shipped parser, detector and starter bank."""
    return discern_core.load(parser="builtin", llm="none", bank=["starter"])


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A user with no banks."""
    monkeypatch.setenv("DISCERN_HOME", str(tmp_path / "home"))
    return tmp_path / "home"
