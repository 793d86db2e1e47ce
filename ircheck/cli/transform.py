"""The subcommands that print another program: `opt` and `reduce`."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from ircheck.cli import options
from ircheck.cli.options import option

_COMMAND_TIMEOUT = 60.0


def opt(
    file: Annotated[Path | None, typer.Argument(metavar="FILE", help="A .rly file, or TVMScript.")] = None,
    passes: options.Passes = None,
    list_: Annotated[bool, typer.Option("--list", help="Describe the passes.")] = False,
    json: options.Json = False,
) -> None:
    """Prints a module after some passes."""
    from ircheck.campaign.foreign import apply_foreign
    from ircheck.campaign.sources import read_source
    from ircheck.inference import check
    from ircheck.passes import PASSES
    from ircheck.text import to_text

    if list_:
        described = {name: each.description for name, each in PASSES.items()}
        if json:
            return options.print_json({"passes": described})
        return print(*[f"{name:<21}{description}" for name, description in described.items()], sep="\n")
    if file is None:
        raise typer.BadParameter("give a file, or --list", param_hint="FILE")
    catalog, chosen, _ = options.choose(passes, None)
    module = read_source(file).module
    for name in chosen:
        try:
            with redirect_stdout(sys.stderr):
                module = apply_foreign(catalog.find_pass(name), module)
            check(module)
        except (Exception, SystemExit) as error:
            message = f"{file}: {name} failed: {type(error).__name__}: {error}"
            if json:
                options.print_json({"error": message})
            sys.exit(message)
    if json:
        return options.print_json({"module": to_text(module)})
    return print(to_text(module), end="")


def reduce(
    file: options.File,
    command: Annotated[str | None, option("Keep what makes `CMD PATH` exit 0, in a shell.", "CMD")] = None,
    passes: options.Passes = None,
    pass_command: options.PassCommand = None,
    target: options.TargetName = None,
    relay_python: options.RelayPython = None,
    timeout: Annotated[
        float | None, option("Seconds for each test. Default: 10, or 60 for CMD.", "S", 0.01)
    ] = None,
    json: options.Json = False,
) -> None:
    """Prints a smaller file that still fails in the same way."""
    from ircheck.campaign.external import reduce_with_command
    from ircheck.campaign.replay import Replayer, reduce_file
    from ircheck.campaign.routes import chosen_routes

    if command:
        text = reduce_with_command(file, command, timeout or _COMMAND_TIMEOUT)
    else:
        catalog, chosen_passes, chosen_target = options.choose(passes, target, pass_command, timeout)
        with Replayer(catalog, chosen_routes(chosen_passes, chosen_target), timeout=timeout) as replayer:
            text = reduce_file(replayer, file)
    if json:
        options.print_json({"file": text})
    else:
        print(text, end="")
