"""`bank` and `worksheet`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import discern_core
from discern_core.cli.common import (
    LANGUAGE_MODEL,
    MODELS,
    Arguments,
    Commands,
    add_csed_option,
    command,
    options,
    progress_bar,
)
from discern_core.errors import DiscernError
from discern_core.settings import Settings

if TYPE_CHECKING:
    from discern_core.schema import Example


def add_commands(commands: Commands) -> None:
    """Register this file's commands."""
    bank = commands.add_parser("bank", help="Manage the banks of examples.")
    actions = bank.add_subparsers(metavar="ACTION", required=True)
    parser = command(actions, "add", add, MODELS)
    parser.add_argument("source", metavar="FILE|csed", help="xlsx, csv, txt or JSON Lines; or the word csed")
    parser.add_argument("--name", help="default: the file's name")
    parser.add_argument("--replace", action="store_true", help="overwrite a bank of that name")
    add_csed_option(parser)
    command(actions, "list", list_)
    command(actions, "remove", remove).add_argument("name")
    parser = command(actions, "mine", mine, MODELS + LANGUAGE_MODEL)
    parser.add_argument("names", nargs="*", metavar="NAME", help="default: every bank")
    parser = command(actions, "export", export, MODELS)
    parser.add_argument("name")
    parser.add_argument("out", type=Path, metavar="FILE.xlsx")
    command(actions, "template", template).add_argument("out", type=Path, metavar="FILE.xlsx")

    parser = command(commands, "worksheet", worksheet, (*MODELS, "bank", "k", "method"))
    parser.add_argument("--out", type=Path, default=Path("病句练习.docx"), metavar="FILE.docx")
    parser.add_argument("--type", action="append", default=[], help="such as 成分残缺; repeatable")
    parser.add_argument("--pattern", action="append", default=[], help="such as 约数重复; repeatable")
    parser.add_argument("--like", metavar="SENTENCE", help="use the examples retrieved for this sentence")
    parser.add_argument("--corrections", type=int, help="correct-the-sentence items; default 10, or K with --like")
    parser.add_argument("--choices", type=int, help="A–D items; default 5, or none with --like")
    parser.add_argument("--seed", type=int, default=1)


def add(arguments: Arguments) -> None:
    """Index a file of examples, or CSED's training set, and keep it as a bank."""
    from discern_core import loading
    from discern_core.bank import store

    name = arguments.name or "_".join(Path(arguments.source).stem.replace(".", " ").split())
    store.require_free(name, arguments.replace)
    examples = _examples(arguments)
    library = loading.bare(Settings.read(**options(arguments))).library
    with progress_bar() as progress:
        library.add(name, examples, progress, arguments.replace)
    print(f"已添加例句库 {name}，共 {len(examples):,} 句。")


def _examples(arguments: Arguments) -> list["Example"]:
    from discern_core.bank import csed, table
    from discern_core.corpora.csed import Csed

    if arguments.source == csed.NAME:
        return csed.examples(Csed(arguments.csed))
    imported = table.read(Path(arguments.source), max_bytes=None)
    for problem in imported.problems:
        print(problem, file=sys.stderr)
    return imported.examples


def list_(_: Arguments) -> None:
    """List the banks and their sizes."""
    from discern_core.bank import store

    for name in store.names():
        try:
            print(f"{name}\t{len(store.read(name))}")
        except DiscernError as error:
            print(f"{name}\t{error}")


def remove(arguments: Arguments) -> None:
    """Delete a bank."""
    from discern_core.bank import store

    store.remove(arguments.name)
    print(f"已删除例句库 {arguments.name}。")


def mine(arguments: Arguments) -> None:
    """Have a language model explain the examples that lack a type or a reason (SEMM). It resumes."""
    discern = discern_core.load(**options(arguments, bank=arguments.names))
    model = discern.require_llm()
    for bank in discern.library.banks.values():
        wanted = sum(map(bank.mine.needs, bank.examples))
        with progress_bar() as progress:
            bank.mine_now(model, range(len(bank.examples)), progress)
        dropped = len(bank.examples) - len(bank.search())
        print(f"{bank.name}：新分析 {wanted:,} 句；模型认为没有语病而不再使用的共 {dropped:,} 句。")


def export(arguments: Arguments) -> None:
    """Write a bank to xlsx, with its types and reasons and where each came from."""
    from discern_core.bank import table

    _require_new(arguments.out, ".xlsx")
    [bank] = discern_core.load(**options(arguments, bank=[arguments.name], llm="none")).library.banks.values()
    table.write(bank.everything(), arguments.out)
    print(arguments.out)


def template(arguments: Arguments) -> None:
    """Write an xlsx to fill with your own examples."""
    from discern_core.bank import table

    _require_new(arguments.out, ".xlsx")
    table.template(arguments.out)
    print(arguments.out)


def worksheet(arguments: Arguments) -> None:
    """Write a worksheet and its key as docx."""
    from discern_core.office import worksheet as sheets
    from discern_core.taxonomy import type_named_in

    _require_new(arguments.out, ".docx")
    discern = discern_core.load(**options(arguments, llm="none"))
    banks = discern.library.banks.values()
    examples = discern.check(arguments.like).examples if arguments.like else ()
    usual = {"corrections": len(examples), "choices": 0} if arguments.like else {"corrections": 10, "choices": 5}
    counts: dict[str, Any] = usual | {name: n for name in usual if (n := vars(arguments)[name]) is not None}
    if arguments.like:
        others = sheets.distractors(banks, counts["choices"], arguments.seed)
        sheet = sheets.worksheet(examples, arguments.out, seed=arguments.seed, others=others, **counts)
    else:
        types = [type_named_in(name) or name for name in arguments.type]
        sheet = sheets.from_banks(banks, types, arguments.pattern, arguments.out, seed=arguments.seed, **counts)
    print(sheet.outcome, sheet.path, sep="\n")


def _require_new(path: Path, suffix: str) -> None:
    if path.suffix.lower() != suffix:
        raise DiscernError(f"{path} 的扩展名须是 {suffix}。")
    if path.exists():
        raise DiscernError(f"{path} 已经存在。为免覆盖，请换一个文件名，或先删除它。")
