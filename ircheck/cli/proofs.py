"""The subcommands that ask z3."""

import dataclasses
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Any

import typer

from ircheck.cli import options
from ircheck.cli.options import option

SolverSteps = Annotated[int | None, option("z3's budget, in its own steps. Default: 10,000,000.", "N", 0)]


def prove(json: options.Json = False) -> None:
    """Proves the laws of fuel that make the partial evaluator end."""
    from ircheck.oracles.fuel_proofs import prove as prove_all

    obligations = prove_all()
    statuses = [each.status for each in obligations]
    if json:
        options.print_json({"obligations": [dataclasses.asdict(each) for each in obligations]})
    else:
        for each in obligations:
            refutation = f"; not for {each.counterexample}" if each.counterexample else ""
            print(f"{each.status:<9}{each.name}: {each.statement}{refutation}")
        print(f"{statuses.count('proved')} of {len(statuses)} proved")
    sys.exit(1 if "refuted" in statuses else 3 if "unknown" in statuses else 0)


def verify(
    before: Annotated[Path, typer.Argument(metavar="BEFORE", help="The source: a .rly file, or TVMScript.")],
    after: Annotated[Path | None, typer.Argument(metavar="[AFTER]", help="What it became.")] = None,
    passes: options.Passes = None,
    recursion: Annotated[
        int | None, option("Calls of a function inside its first. Default: 8.", "N", 0)
    ] = None,
    data: Annotated[
        int | None, option("How deep an input's type nests in itself. Default: 4.", "N", 0)
    ] = None,
    size: Annotated[int | None, option("The largest dynamic dimension. Default: 4.", "N", 0)] = None,
    solver_steps: SolverSteps = None,
    symbolic_steps: Annotated[int | None, option("The evaluator's budget. Default: 500,000.", "N", 1)] = None,
    out: Annotated[Path, option("Where a counterexample is saved. Default: reports.", "DIR")] = Path(
        "reports"
    ),
    json: options.Json = False,
) -> None:
    """Checks with z3 that AFTER, or what some passes make of BEFORE, is right for all inputs."""
    from ircheck.campaign.transformation import Transformation
    from ircheck.oracles.verify import Bounds
    from ircheck.text import format_value, value_to_json

    if bool(after) == bool(options.names(passes)):
        raise typer.BadParameter("give either a second file or --passes", param_hint="AFTER")
    catalog, chosen, _ = options.choose(passes, None)
    # What a user's pass prints must not end up in the JSON.
    with redirect_stdout(sys.stderr):
        subject = (
            Transformation.between(before, after) if after else Transformation.by(before, chosen, catalog)
        )
        result = subject.verify(
            bounds=Bounds(**_given(recursion=recursion, data=data, size=size)),
            **_given(solver_steps=solver_steps, symbolic_steps=symbolic_steps),
        )
    report: dict[str, Any] = {"verdict": result.verdict, "reason": result.reason}
    lines = [f"{result.verdict}: {result.reason}"]
    if result.bounds:
        report["bounds"] = dataclasses.asdict(result.bounds)
    if result.args is not None:
        path = subject.save(result.args, result.reason, out)
        report |= {"args": list(map(value_to_json, result.args)), "path": str(path)}
        given = zip(subject.before.main.params, result.args, strict=True)
        lines += [*[f"  %{param.name} = {format_value(arg)}" for param, arg in given], f"saved as {path}"]
    if json:
        options.print_json(report)
    else:
        print(*lines, sep="\n")
    sys.exit(_status([result.verdict]))


def rules(
    source: Annotated[
        str | None,
        typer.Argument(
            metavar="[FILE.py:NAME]", help="A Rule, or a list of them. Default: the simplifier's."
        ),
    ] = None,
    solver_steps: SolverSteps = None,
    json: options.Json = False,
) -> None:
    """Verifies rewrite rules with z3, for each of their dtypes."""
    from ircheck.campaign.catalog import load_object
    from ircheck.ir.errors import InputError
    from ircheck.oracles.rules import verify_rule
    from ircheck.passes.rules import Rule, algebraic_rules
    from ircheck.text import format_value, value_to_json

    with redirect_stdout(sys.stderr):
        loaded = load_object(source) if source else algebraic_rules()
        chosen = loaded if isinstance(loaded, list | tuple) else [loaded]
        if not chosen or not all(isinstance(each, Rule) for each in chosen):
            raise InputError(f"{source} must be an ircheck.passes.Rule, or a list of them")
        results = [(rule.name, verify_rule(rule, **_given(solver_steps=solver_steps))) for rule in chosen]
    rows: list[dict[str, Any]] = []
    for name, verdicts in results:
        lines: dict[str, list[str]] = {}
        for dtype, each in verdicts.items():
            args = {} if each.args is None else {"args": list(map(value_to_json, each.args))}
            rows.append({"name": name, "dtype": dtype, "verdict": each.verdict, "reason": each.reason} | args)
            on = "" if each.args is None else f" on {', '.join(map(format_value, each.args))}"
            line = each.verdict if each.verdict == "proved" else f"{each.verdict}{on}: {each.reason}"
            lines.setdefault(line, []).append(dtype)
        for line, dtypes in () if json else lines.items():
            print(f"{name} ({', '.join(dtypes)}): {line}")
    if json:
        options.print_json({"rules": rows})
    sys.exit(_status([row["verdict"] for row in rows]))


def _given(**values: int | None) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _status(verdicts: list[str]) -> int:
    return 1 if "counterexample" in verdicts else 3 if "unknown" in verdicts else 0
