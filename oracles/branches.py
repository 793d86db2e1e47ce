"""Asks z3 for inputs that reach the branches which other inputs missed."""

from collections.abc import Sequence
from contextlib import suppress

from ircheck.ir.nodes import If, Match, Module
from ircheck.ir.traverse import reachable_globals, walk
from ircheck.ir.values import Value
from ircheck.oracles.symbolic.evaluator import Arm, run_symbolically
from ircheck.oracles.symbolic.inputs import Inputs
from ircheck.oracles.symbolic.limits import Bounds, Undecided
from ircheck.oracles.symbolic.model import Model
from ircheck.oracles.symbolic.search import Search
from ircheck.oracles.symbolic.session import evaluating
from ircheck.oracles.symbolic.values import lift

_BOUNDS = Bounds(recursion=2, data=2, size=2)
_SYMBOLIC_STEPS = 50_000
_SOLVER_STEPS_FOR_EACH = 100_000
_MOST_QUESTIONS = 8


def inputs_for_missed_branches(module: Module, tried: Sequence[Sequence[Value]]) -> list[tuple[Value, ...]]:
    """Each takes an arm of an `if` or a `match` that none before it took, and makes the module return."""
    found: list[tuple[Value, ...]] = []
    with suppress(Undecided), evaluating(_SYMBOLIC_STEPS, _BOUNDS.size) as operators:
        guards = operators.guards
        missed = _arms(module)
        for args in tried if missed else ():
            constants = [lift(arg, operators.terms) for arg in args]
            taken = run_symbolically(module, constants, guards.true, operators, _BOUNDS.recursion).arms
            missed = [arm for arm in missed if arm not in taken]
        if not missed or (inputs := Inputs(module, _BOUNDS, guards)).valid is guards.false:
            return found
        run = run_symbolically(module, inputs.args, inputs.valid, operators, _BOUNDS.recursion)
        goals = [guards.both(guards.any_of(run.arms.get(arm, ())), run.returns) for arm in missed]
        models: list[Model] = []
        for goal in [goal for goal in goals if goal is not guards.false][:_MOST_QUESTIONS]:
            if not any(model.number(goal) for model in models):
                with suppress(Undecided):
                    if model := Search(_SOLVER_STEPS_FOR_EACH).find(goal, likely=True):
                        models.append(model)
                        found.append(tuple([model.value(arg) for arg in inputs.args]))
    return found


def _arms(module: Module) -> list[Arm]:
    return [
        (node, arm)
        for name in reachable_globals(module, ["main"])
        for node in walk(module.functions[name])
        if isinstance(node, If | Match)
        for arm in range(2 if isinstance(node, If) else len(node.clauses))
    ]
