"""Where shipped files and the user's own data live."""

import os
from pathlib import Path

import platformdirs

PACKAGE = Path(__file__).resolve().parent
# A wheel holds the data folders inside the package; a checkout holds them beside it.
ROOT = PACKAGE if (PACKAGE / "assets").is_dir() else PACKAGE.parent
ASSETS = ROOT / "assets"
PRECOMPUTED = ROOT / "precomputed"


def home() -> Path:
    """The folder of the user's banks and of everything rebuildable under its `cache`."""
    return Path(os.environ.get("DISCERN_HOME") or platformdirs.user_data_dir("discern")).expanduser()


def cache() -> Path:
    """The folder of exported models and indexes. Deleting it costs only time."""
    return Path(os.environ.get("DISCERN_CACHE") or home() / "cache").expanduser()
