"""Verifies a rewrite rule for each of its dtypes."""

from ircheck.ir.errors import InputError
from ircheck.oracles.symbolic.limits import SOLVER_STEPS
from ircheck.oracles.verify import Verification, verify
from ircheck.passes import Rule


def verify_rule(rule: Rule, solver_steps: int = SOLVER_STEPS) -> dict[str, Verification]:
    """Raises InputError if a side does not build for one of the dtypes."""
    if isinstance(rule.dtypes, str) or not rule.dtypes:
        raise InputError(f"the rule {rule.name} needs a tuple of one or more dtypes, got {rule.dtypes!r}")
    verdicts = {}
    for dtype in rule.dtypes:
        try:
            sides = rule.sides(dtype)
        except Exception as error:
            raise InputError(f"the rule {rule.name} does not build for {dtype}: {error}") from error
        verdicts[dtype] = verify(*sides, solver_steps=solver_steps)
    return verdicts
