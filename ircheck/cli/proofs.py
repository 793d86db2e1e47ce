"""The subcommands that ask z3."""

import dataclasses
import sys

from ircheck.cli import options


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
