"""`check`: sentences, passages, exam questions and files."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import discern_core
from discern_core.cli.common import EVERYTHING, Arguments, Commands, command, options, progress_bar
from discern_core.errors import DiscernError

if TYPE_CHECKING:
    from discern_core.schema import Passage


def add_commands(commands: Commands) -> None:
    """Register this file's command."""
    parser = command(commands, "check", check, EVERYTHING)
    parser.add_argument("text", nargs="?", metavar="TEXT", help="default: standard input")
    parser.add_argument("--file", type=Path, nargs="+", action="extend", help="docx, txt, csv or xlsx")
    parser.add_argument("--lines", action="store_true", help="each non-blank line is one sentence, unsplit")
    parser.add_argument("--json", action="store_true", help="print one JSON object per sentence")
    parser.add_argument("--out", type=Path, metavar="FOLDER", help="write marked files and a summary here")
    parser.add_argument("--backbone", action="store_true", help="also print each clause's 主干")
    parser.add_argument("--svg", type=Path, metavar="FOLDER", help="write each sentence's tree here")


def check(arguments: Arguments) -> int:
    """Check text or files."""
    if arguments.text is not None and arguments.file:
        raise DiscernError("请只给文字或只给 --file，不要同时给。")
    if arguments.out and (not arguments.file or arguments.lines or arguments.json or arguments.svg):
        raise DiscernError("--out 须与 --file 一起用，且不能同时用 --lines、--json 或 --svg。")
    return _mark(arguments) if arguments.out else _print(arguments)


def _mark(arguments: Arguments) -> int:
    from discern_core.office.review import review

    discern = discern_core.load(**options(arguments, llm="none"))
    with progress_bar() as progress:
        result = review(discern, arguments.file, arguments.out, progress)
    print(*(f"{file.name}：{file.outcome}" for file in result.files), *result.downloads, sep="\n")
    return int(any(file.problem for file in result.files))


def _print(arguments: Arguments) -> int:
    from discern_core import files
    from discern_core.office import inputs

    if arguments.file:
        readable, problems = inputs.from_files(arguments.file, arguments.lines)
    else:
        text = arguments.text if arguments.text is not None else files.text(sys.stdin.buffer.read(files.MAX_BYTES))
        readable, problems = [inputs.from_text(text, arguments.lines)], []
    for problem in problems:
        print(f"discern: {problem}", file=sys.stderr)
    if readable:
        discern = discern_core.load(**options(arguments))
    for item in readable:
        with progress_bar() as progress:
            passage = discern.check_text(item.text, segments=item.segments, questions=item.questions, progress=progress)
        _show(passage, item.name if len(arguments.file or ()) > 1 else None, arguments)
    return int(bool(problems))


def _show(passage: "Passage", file: str | None, arguments: Arguments) -> None:
    from discern_core.render import svg, terminal

    if arguments.json:
        for report in passage.reports:
            print(json.dumps(report.to_dict() | ({"file": file} if file else {}), ensure_ascii=False))
    else:
        print(terminal.passage(passage, file, arguments.backbone))
    if arguments.svg:
        arguments.svg.mkdir(parents=True, exist_ok=True)
        for number, report in enumerate(passage.reports, 1):
            if report.tree:
                name = f"{Path(file).name}-{number}" if file else number
                (arguments.svg / f"{name}.svg").write_text(svg(report.tree), encoding="utf-8")
