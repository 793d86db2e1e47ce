"""How many programs of the profile `relay` TVM 0.19 parses and type-checks.

IRCHECK_RELAY_PYTHON=tvm19/bin/python python benchmarks/relay.py [PROGRAMS]
"""

import sys
from collections import Counter

from ircheck.generators import PROFILES, program_at
from ircheck.targets.interface import Unsupported
from ircheck.targets.kit.interfaces import Fault
from ircheck.targets.kit.registry import load_format


def main(programs: int = 3000) -> None:
    relay = load_format("relay")
    refusals: Counter[str] = Counter()
    for index in range(programs):
        try:
            relay.export(program_at(0, index, PROFILES["relay"]).module)
        except (Fault, Unsupported) as error:
            print(f"program {index}: {error}", file=sys.stderr)
            refusals[error.cause if isinstance(error, Fault) else str(error)] += 1
    print(f"TVM accepts {programs - refusals.total()} of {programs} programs")
    for cause, count in refusals.most_common():
        print(f"{count:6} {cause}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
