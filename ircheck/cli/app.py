"""Lists the subcommands, and gives them their defaults from `[tool.ircheck]`."""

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


@app.callback()
def _configure(context: typer.Context) -> None:
    """Finds miscompilations in tensor-program compilers.

    Exit status: 0, all is well; 1, a finding, a failed case or a failed proof; 2, bad input or usage;
    3, nothing was shown.
    """
    if context.invoked_subcommand == "fuzz":
        from ircheck.campaign.config import read_config

        context.default_map = {"fuzz": read_config()}
