"""`evaluate`, `benchmark` and `train`."""

import argparse
import json
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import discern_core
from discern_core.cli.common import (
    EVERYTHING,
    LANGUAGE_MODEL,
    MODELS,
    Arguments,
    Commands,
    add_csed_option,
    command,
    options,
    progress_bar,
)
from discern_core.settings import Settings
from discern_core.training.recipe import Recipe


def add_commands(commands: Commands) -> None:
    """Register this file's commands."""
    parser = command(commands, "evaluate", evaluate, EVERYTHING)
    parser.add_argument(
        "part",
        nargs="?",
        default="paper",
        choices=("paper", "detector", "diagnosis", "retrieval", "parser"),
        help="default: paper, its Table 1, Figure 4 and Table 2",
    )
    _add_corpora(parser)
    parser.add_argument("--file", type=Path, help="a labelled table; for diagnosis and retrieval, typed JSON Lines")
    parser.add_argument("--only", action="append", default=[], metavar="METHOD", help="repeatable")
    parser.add_argument("--sample", type=int, default=0, metavar="N", help="a seeded balanced sample")
    parser.add_argument("--out", type=Path, default=Path("evaluation"), metavar="FOLDER")

    parser = command(commands, "benchmark", benchmark, MODELS + LANGUAGE_MODEL)
    add_csed_option(parser)
    parser.add_argument("--only", action="append", default=[], metavar="PART", help="repeatable")

    parts = commands.add_parser("train", help="Rebuild the shipped models.").add_subparsers(required=True)
    for name, run in (("detector", train_detector), ("parser", train_parser)):
        parser = command(parts, name, run)
        _add_corpora(parser)
        parser.add_argument("--out", type=Path, default=Path(name), metavar="FOLDER")
        parser.add_argument("--exclude", type=Path, metavar="FILE", help="typed JSON Lines to keep out of training")
        if name == "detector":
            parser.add_argument("--start", type=Path, metavar="FOLDER", help="continue from this detector")
        for option in fields(Recipe):
            flag, usual = f"--{option.name.replace('_', '-')}", option.default
            if name == "detector" or option.name == "seed":
                is_switch = isinstance(usual, bool)
                kind: Any = {"action": argparse.BooleanOptionalAction} if is_switch else {"type": type(usual)}
                parser.add_argument(flag, default=usual, help=f"default: {usual}", **kind)
    command(parts, "index", train_index)


def _add_corpora(parser: argparse.ArgumentParser) -> None:
    add_csed_option(parser)
    parser.add_argument("--gsd", type=Path, metavar="FOLDER", help="a copy of UD Chinese GSD; else downloaded")


def evaluate(arguments: Arguments) -> None:
    """Run the paper's experiments, or measure one of our own parts."""
    from discern_core import loading
    from discern_core.evaluation import experiments, parts, results

    data = parts.Data(arguments.csed, arguments.gsd, arguments.file)
    if arguments.part == "paper":
        rows = data.labelled()
        discern = discern_core.load(**options(arguments))
        with progress_bar() as progress:
            found = experiments.run(
                discern, rows, arguments.out, methods=arguments.only, sample=arguments.sample, progress=progress
            )
        print(results.table(found))
        return
    groups = parts.PARTS[arguments.part](loading.bare(Settings.read(**options(arguments))), data)
    arguments.out.mkdir(parents=True, exist_ok=True)
    (arguments.out / f"{arguments.part}.json").write_text(json.dumps(groups, default=asdict, indent=1))
    for group, figures in groups.items():
        print(group, *(f"  {name:<18}{figure}" for name, figure in figures.items()), sep="\n")


def benchmark(arguments: Arguments) -> None:
    """Time each part beside its baseline."""
    from discern_core.benchmark import run
    from discern_core.corpora.csed import Csed

    for line in run(Settings.read(**options(arguments)), Csed(arguments.csed), arguments.only):
        print(line, flush=True)


def train_detector(arguments: Arguments) -> None:
    """Train and calibrate a detector, resuming from its checkpoint."""
    from discern_core.training import rebuild

    recipe = Recipe(**{option.name: vars(arguments)[option.name] for option in fields(Recipe)})
    rebuild.detector(
        rebuild.Corpora(arguments.csed, arguments.gsd, arguments.exclude), arguments.out, recipe, arguments.start
    )


def train_parser(arguments: Arguments) -> None:
    """Train the built-in parser, resuming from its checkpoint."""
    from discern_core.training import rebuild

    rebuild.parser(rebuild.Corpora(arguments.csed, arguments.gsd, arguments.exclude), arguments.out, arguments.seed)


def train_index(_: Arguments) -> None:
    """Rebuild the starter bank's shipped index."""
    from discern_core.training import rebuild

    rebuild.index()
