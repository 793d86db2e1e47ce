"""Lists the subcommands."""

from typing import Annotated

import typer

from ircheck.cli.cases import check, generate, promote, run
from ircheck.cli.fuzz import fuzz, report
from ircheck.cli.mutants import mutants
from ircheck.cli.proofs import prove, rules, verify
from ircheck.cli.transform import opt, reduce

app = typer.Typer(
    add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None
)
for command in (fuzz, check, run, generate, opt, prove, verify, rules, reduce, mutants, report, promote):
    app.command()(command)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"ircheck {version('ircheck')}")
        raise typer.Exit


@app.callback()
def _main(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    """Finds miscompilations in tensor-program compilers.

    Exit status: 0, all is well; 1, a finding, a failed case or a failed proof; 2, bad input or usage;
    3, too little was judged to say.
    """
