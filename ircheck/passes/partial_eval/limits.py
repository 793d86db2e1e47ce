"""The counted limits. Fuel makes unfolding finite; these make it small."""

from dataclasses import dataclass

from ircheck.passes.partial_eval.fuel import FUEL

# Size is counted in residual bindings, and work in the nodes of the bodies that were unfolded.
BASE_SIZE = 4_000
BASE_WORK = 200_000
SIZE_PER_NODE = 4
WORK_PER_NODE = 20
# What one recursion may take, from its outermost call, before it is left as a loop.
RECURSION_SIZE = 1_500
RECURSION_WORK = 50_000
# How deep a recursion under static control may go while no argument shrinks.
PATIENCE = 128
# The summed depths of the bodies being evaluated. Python needs a few frames for each level.
DEPTH = 8_000
PYTHON_FRAMES = 16 * DEPTH
# Residual branches and functions around a call.
NESTING = 24
# Nodes in a call's type arguments, which polymorphic recursion can double at each level.
TYPE_SIZE = 64
SPECIALIZATIONS = 256
# Static nodes that a specialization is keyed on, and the parameters that it may have.
OUTLINE_SIZE = 256
PARAMETERS = 32
# An unfolding that left more bindings than this is not repeated: equal calls share a function.
SHARED_SIZE = 16
# An unfolding that took more work than this to give a constant is not repeated either.
REMEMBERED_WORK = 200
FOLDED_BYTES = 4_096


def allows(allowance: int, spent: int) -> bool:
    return bool(FUEL.remaining(allowance, spent)[1])


@dataclass(slots=True)
class Spending:
    """What the evaluation of one module has used."""

    source_size: int
    work: int = 0
    depth: int = 0

    def can_grow(self, size: int) -> bool:
        return allows(BASE_WORK + WORK_PER_NODE * self.source_size, self.work) and allows(
            BASE_SIZE + SIZE_PER_NODE * self.source_size, size
        )
