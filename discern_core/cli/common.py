"""What the commands share: their options and their progress bar."""

import argparse
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any

from tqdm import tqdm

from discern_core.settings import Settings

Arguments = argparse.Namespace
Commands = Any  # What add_subparsers returns has no public name.
MODELS = ("parser", "detector", "device")
LANGUAGE_MODEL = ("llm", "llm_url", "llm_timeout", "max_tokens")
EVERYTHING = tuple(option.name for option in fields(Settings))


def command(
    commands: Commands, name: str, run: Callable[[Arguments], int | None], settings: tuple[str, ...] = ()
) -> argparse.ArgumentParser:
    """Add a command, described by the docstring of `run`, with a flag for each of `settings`."""
    parser = commands.add_parser(name, help=run.__doc__, description=run.__doc__, allow_abbrev=False)
    parser.set_defaults(run=run)
    group = parser.add_argument_group("settings (each also a DISCERN_* variable)")
    for option in fields(Settings):
        if option.name in settings:
            kind: dict[str, Any] = {"choices": option.metadata["choices"] or None}
            if isinstance(option.default, bool):
                kind = {"action": argparse.BooleanOptionalAction}
            elif isinstance(option.default, tuple):
                kind = {"action": "append"}
            default = f" Default: {option.default}." if option.default else ""
            group.add_argument(f"--{option.name.replace('_', '-')}", help=option.metadata["help"] + default, **kind)
    return parser


def add_csed_option(parser: argparse.ArgumentParser) -> None:
    """--from, which every command that reads CSED takes."""
    parser.add_argument("--from", dest="csed", type=Path, metavar="FOLDER", help="a copy of CSED; else downloaded")


def options(arguments: Arguments, **overrides: Any) -> dict[str, Any]:
    """The keywords for `load()`."""
    return {name: value for name, value in vars(arguments).items() if name in EVERYTHING} | overrides


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int], None]]:
    """A progress callback that draws on a terminal, once work has lasted a moment."""
    with tqdm(disable=None, leave=False, delay=1) as bar:

        def show(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield show
