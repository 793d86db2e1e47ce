"""The subcommands that ask z3."""

import dataclasses
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ircheck.campaign.verdict import exit_status
from ircheck.cli import options
from ircheck.cli.options import option

if TYPE_CHECKING:
    from ircheck.oracles.verify import Verification

SolverSteps = Annotated[int | None, option("z3's budget, in its own steps. Default: 10,000,000.", "N", 0)]
Reals = Annotated[bool, typer.Option("--reals", help="Accept a proof that takes floats for real numbers.")]
_PROVED = ("proved", "proved-over-reals")


def prove(json: options.Json = False) -> None:
    """Proves with z3 that ircheck's partial evaluator always ends."""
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
    sys.exit(exit_status("refuted" in statuses, "unknown" in statuses))


def verify(
    before: Annotated[Path, typer.Argument(metavar="BEFORE", help="The source: a .rly file, or a model.")],
    after: Annotated[Path | None, typer.Argument(metavar="AFTER", help="What it became.")] = None,
    passes: options.Passes = None,
    pass_command: options.PassCommand = None,
    relay_python: options.RelayPython = None,
    timeout: options.Timeout = None,
    recursion: Annotated[
        int | None, option("Calls of a function inside its first. Default: 8.", "N", 0)
    ] = None,
    data: Annotated[
        int | None, option("How deep an input's type nests in itself. Default: 4.", "N", 0)
    ] = None,
    size: Annotated[int | None, option("The largest dynamic dimension. Default: 4.", "N", 0)] = None,
    reals: Reals = False,
    solver_steps: SolverSteps = None,
    symbolic_steps: Annotated[int | None, option("The evaluator's budget. Default: 500,000.", "N", 1)] = None,
    out: Annotated[Path, option("Where a counterexample is saved. Default: reports.", "DIR")] = Path(
        "reports"
    ),
    json: options.Json = False,
) -> None:
    """Proves that two programs agree on all inputs, or refutes it.

    It compares BEFORE with AFTER, or with what your --passes make of BEFORE.
    """
    from ircheck.campaign.examine.replay import Replayer
    from ircheck.campaign.examine.transformation import verify_files
    from ircheck.campaign.findings.counterexample import save_counterexample
    from ircheck.oracles.symbolic.limits import Bounds
    from ircheck.text import format_value, value_to_json

    if bool(after) == bool(options.names(passes) or pass_command):
        raise typer.BadParameter("give either a second file or --passes", param_hint="AFTER")
    limits = _given(reals=reals, solver_steps=solver_steps, symbolic_steps=symbolic_steps)
    limits["bounds"] = Bounds(**_given(recursion=recursion, data=data, size=size))
    catalog = options.catalog(
        passes=passes, pass_command=pass_command, relay_python=relay_python, timeout=timeout
    )
    with Replayer(catalog, timeout=timeout) as replayer:
        verified = options.answer_or_exit(
            verify_files(replayer.lab, before, after, timeout, limits), before, json
        )
        result = verified.verification
        saved = None if result.args is None else save_counterexample(replayer, verified, out)
    report = _fields(result)
    lines = [f"{result.verdict}: {result.reason}"]
    if verified.changed_nothing:
        report["changed_nothing"] = True
        lines.append("the passes changed nothing, so this says nothing of their rewrites")
    if result.bounds:
        report["bounds"] = dataclasses.asdict(result.bounds)
    if result.parts:
        report["places"] = [{"place": name} | _fields(each) for name, each in result.parts.items()]
        lines.append(f"{len(result.parts)} changed place(s):")
        lines += [f"  {name}: {_line(each)}" for name, each in result.parts.items()]
    if saved:
        report |= {"args": list(map(value_to_json, result.args)), "path": str(saved[0]), "command": saved[1]}
        given = zip(verified.before.main.params, result.args, strict=True)
        lines += ["on the input:"] if result.parts else []
        lines += [f"  %{param.name} = {format_value(arg)}" for param, arg in given]
        lines += [f"saved as {saved[0]}", f"replay: {saved[1]}"]
    if json:
        options.print_json(report)
    else:
        print(*lines, sep="\n")
    sys.exit(_status([result.verdict]))


def rules(
    source: Annotated[
        str | None,
        typer.Argument(metavar="FILE.py:NAME", help="A Rule, or a list of them. Default: the simplifier's."),
    ] = None,
    reals: Reals = False,
    solver_steps: SolverSteps = None,
    json: options.Json = False,
) -> None:
    """Proves or refutes rewrite rules, for each dtype and rank."""
    from ircheck.campaign.examine.lab import Lab
    from ircheck.campaign.examine.transformation import verify_rules
    from ircheck.text import format_value, value_to_json

    with Lab(options.catalog()) as lab:
        results = lab.load(
            source or "the rules", verify_rules, source, _given(reals=reals, solver_steps=solver_steps)
        )
    rows: list[dict[str, Any]] = []
    for name, verdicts in results:
        # For each line, the ranks at which each dtype has it.
        lines: dict[str, dict[str, list[str]]] = {}
        for dtype, whole in verdicts.items():
            for part, each in (whole.parts or {"": whole}).items():
                rank = part.removeprefix("rank ")
                row = {"name": name, "dtype": dtype} | ({"rank": int(rank)} if rank else {}) | _fields(each)
                rows.append(row if each.args is None else row | {"args": list(map(value_to_json, each.args))})
                on = "" if each.args is None else f", on {', '.join(map(format_value, each.args))}"
                lines.setdefault(_line(each, on), {}).setdefault(dtype, []).append(rank)
        for line, ranks in () if json else lines.items():
            for alike in dict.fromkeys(map(tuple, ranks.values())):
                dtypes = ", ".join(dtype for dtype, each in ranks.items() if tuple(each) == alike)
                print(f"{name} ({dtypes}{'; rank ' if any(alike) else ''}{', '.join(alike)}): {line}")
    if json:
        options.print_json({"rules": rows})
    sys.exit(_status([row["verdict"] for row in rows]))


def _fields(found: "Verification") -> dict[str, Any]:
    return {"verdict": found.verdict, "reason": found.reason}


def _line(found: "Verification", on: str = "") -> str:
    return found.verdict if found.verdict in _PROVED else f"{found.verdict}: {found.reason}{on}"


def _given(**values: int | None) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _status(verdicts: list[str]) -> int:
    return exit_status("counterexample" in verdicts, "unknown" in verdicts or not verdicts)
