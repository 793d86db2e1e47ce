"""The passes: `Module -> Module` functions, one file or folder each. `PASSES` names them.

Each takes any checked module and gives a checked module that refines it.
"""

from ircheck.passes.dce import eliminate_dead_code
from ircheck.passes.interface import Pass

PASSES: dict[str, Pass] = {
    each.name: each
    for each in (Pass("dce", eliminate_dead_code, "Removes unused bindings, calls, refs and globals"),)
}

__all__ = ["PASSES", "Pass", "eliminate_dead_code"]
