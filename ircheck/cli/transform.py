"""The subcommands that print another program: `opt` and `reduce`."""

from pathlib import Path
from typing import Annotated

import typer

from ircheck.cli import options
from ircheck.cli.options import option

_COMMAND_TIMEOUT = 60.0


def opt(
    file: Annotated[Path | None, typer.Argument(metavar="FILE", help="A .rly file, or a model.")] = None,
    passes: options.Passes = None,
    pass_command: options.PassCommand = None,
    relay_python: options.RelayPython = None,
    timeout: options.Timeout = None,
    list_: Annotated[bool, typer.Option("--list", help="Describe the passes.")] = False,
    json: options.Json = False,
) -> None:
    """Applies passes to a program, and prints the result."""
    from ircheck.campaign.examine.lab import Lab
    from ircheck.campaign.examine.transformation import transform_file
    from ircheck.passes import PASSES
    from ircheck.text import to_text

    if list_:
        described = {name: each.description for name, each in PASSES.items()}
        if json:
            return options.print_json({"passes": described})
        return print(*[f"{name:<21}{description}" for name, description in described.items()], sep="\n")
    if file is None:
        raise typer.BadParameter("give a file, or --list", param_hint="FILE")
    catalog = options.catalog(
        passes=passes, pass_command=pass_command, relay_python=relay_python, timeout=timeout
    )
    with Lab(catalog) as lab:
        module = options.answer_or_exit(transform_file(lab, file, timeout), file, json)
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
    out: Annotated[Path | None, option("Save it here. A model is saved as its suffix says.", "PATH")] = None,
    json: options.Json = False,
) -> None:
    """Prints a smaller file that still fails in the same way."""
    from ircheck.campaign.examine.replay import Replayer
    from ircheck.campaign.findings.cut_file import cut_file, cut_with_command
    from ircheck.campaign.findings.reduce_file import reduce_file, reduce_with_command
    from ircheck.ir.errors import InputError

    subjects = {"passes": passes, "pass_command": pass_command, "target": target}
    with Replayer(
        options.catalog(**subjects, relay_python=relay_python, timeout=timeout), None, timeout
    ) as replayer:
        seconds = timeout or _COMMAND_TIMEOUT
        cut = cut_with_command(replayer, file, command, seconds) if command else cut_file(replayer, file)
        if cut:
            text = f"{cut.format.source(cut.ir)}\n"
        elif command:
            text = reduce_with_command(replayer.lab, file, command, seconds)
        else:
            text = reduce_file(replayer, file)
    try:
        if out and cut:
            cut.format.write(cut.ir, out)
        elif out:
            out.write_text(text, encoding="utf-8")
    except OSError as error:
        print(text, end="")
        raise InputError(f"{out}: {error.strerror}") from None
    if json:
        options.print_json({"file": text})
    elif not out:
        print(text, end="")
