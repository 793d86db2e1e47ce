"""Projections and operator calls whose operands' types are not known yet. Each waits for one hole."""

from collections.abc import Callable
from dataclasses import dataclass

from ircheck.inference.unify import Solution
from ircheck.ir.errors import CheckError
from ircheck.ir.nodes import Expr
from ircheck.ir.types import Hole, Type


@dataclass(frozen=True, slots=True)
class Blocked:
    by: Hole


Attempt = Callable[[], Type | Blocked]


class Postponed:
    def __init__(self, solution: Solution) -> None:
        self._solution = solution
        self._waiting: dict[Hole, list[tuple[Expr, Attempt, Hole]]] = {}

    def when_known(self, expr: Expr, attempt: Attempt) -> Type:
        """The type of `expr`, or a hole that a later `retry` fills."""
        found = attempt()
        if not isinstance(found, Blocked):
            return found
        result = Hole()
        self._waiting.setdefault(found.by, []).append((expr, attempt, result))
        return result

    def retry(self) -> None:
        solved = self._solution.newly_solved
        while solved:
            for expr, attempt, result in self._waiting.pop(solved.popleft(), ()):
                try:
                    if isinstance(found := attempt(), Blocked):
                        self._waiting.setdefault(found.by, []).append((expr, attempt, result))
                    else:
                        self._solution.flow(found, result, "this")
                except CheckError as error:
                    error.trail.append(expr)
                    raise

    def require_none(self) -> None:
        if self._waiting:
            expr, _, _ = next(iter(self._waiting.values()))[0]
            hint = "annotate the parameters of the function around it"
            raise CheckError("cannot tell the type of an operand here", expr, hint=hint)
