"""Which inputs a symbolic run covers, and how much it may do. All of it is counted, so verdicts repeat."""

from dataclasses import asdict, dataclass

from ircheck.ir.errors import InputError

SOLVER_STEPS = 10_000_000
SYMBOLIC_STEPS = 500_000


@dataclass(frozen=True, slots=True)
class Bounds:
    """The inputs that a `bounded` verdict covers.

    Calls of one function nest at most `recursion` times inside the first, tail calls included. In an input,
    a data type nests at most `data` times inside itself. No dynamic dimension is above `size`.
    """

    recursion: int = 8
    data: int = 4
    size: int = 4

    def __post_init__(self) -> None:
        for name, bound in asdict(self).items():
            if not isinstance(bound, int) or bound < 0:
                raise InputError(f"the bound on {name} must be an integer of at least 0, got {bound!r}")

    def at_most(self, limit: int) -> "Bounds":
        return Bounds(min(self.recursion, limit), min(self.data, limit), min(self.size, limit))


DEFAULT_BOUNDS = Bounds()


@dataclass(frozen=True, slots=True)
class Steps:
    """The two budgets: z3's, and the evaluator's."""

    solver: int = SOLVER_STEPS
    symbolic: int = SYMBOLIC_STEPS

    def share(self, parts: int) -> "Steps":
        return Steps(self.solver // parts, self.symbolic // parts)


class Undecided(Exception):
    """The message says why the question has no answer."""


class Work:
    """A step is an expression evaluated, or an operation on one scalar or one guard."""

    def __init__(self, steps: int) -> None:
        self.left = steps

    def spend(self, steps: int = 1) -> None:
        self.left -= steps
        if self.left < 0:
            raise Undecided("symbolic evaluation ran out of steps")
