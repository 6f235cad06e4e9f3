"""The `discern` command. Each command imports what it needs only when it runs, so --help is instant."""

import argparse
import io
import logging
import os
import sys
from collections.abc import Sequence

from discern_core.cli import banks, checking, hosting, research
from discern_core.errors import DiscernError


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    parser = argparse.ArgumentParser("discern", description="Find, explain and teach Chinese semantic errors.")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in (hosting, checking, banks, research):
        module.add_commands(commands)
    arguments = parser.parse_args(argv)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    logging.basicConfig(format="%(message)s")
    logging.getLogger("discern_core").setLevel(logging.INFO)
    try:
        return arguments.run(arguments) or 0
    except BrokenPipeError:
        # The reader has had enough, as `head` does. Without this, Python complains again on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (DiscernError, OSError) as error:
        print(f"discern: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
