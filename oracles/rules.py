"""Verifies a rewrite rule for each of its dtypes, ranks and attributes."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ircheck.builder import BuildError
from ircheck.interpreter.environment import Environment, check_shapes
from ircheck.ir.errors import InputError
from ircheck.ir.nodes import Module
from ircheck.oracles.symbolic.limits import SOLVER_STEPS
from ircheck.oracles.verify import Verification, verify
from ircheck.oracles.verify.verification import worst
from ircheck.passes import Rule


def verify_rule(
    rule: Rule, solver_steps: int = SOLVER_STEPS, *, reals: bool = False
) -> dict[str, Verification]:
    """For each dtype, the worst verdict of any rank. Its `parts` has each rank's, if the rule has ranks.

    Raises InputError if the rule does not build for one of the dtypes.
    """
    if isinstance(rule.dtypes, str) or not rule.dtypes:
        raise InputError(f"the rule {rule.name} needs a tuple of one or more dtypes, got {rule.dtypes!r}")
    verdicts = {}
    for dtype in rule.dtypes:
        by_rank: dict[int | None, list[Verification]] = {}
        for choice, before, after in _instances(rule, dtype):
            found = by_rank.setdefault(choice.get("rank"), [])
            if not found or found[-1].verdict != "counterexample":
                found.append(
                    _placed(verify(before, after, reals=reals, solver_steps=solver_steps), choice, before)
                )
        ranks = {rank: _summary(found, rule) for rank, found in by_rank.items()}
        parts = {f"rank {rank}": each for rank, each in ranks.items() if rank is not None}
        verdicts[dtype] = replace(worst(ranks.values()), parts=parts)
    return verdicts


def _instances(rule: Rule, dtype: str) -> Iterator[tuple[dict[str, Any], Module, Module]]:
    """Leaves out a choice for which `before` is ill-typed, since no program has that pattern."""
    refusal: Exception | str | None = "no rank and no choice of attributes suits it"
    choice: dict[str, Any] = {}
    try:
        for choice in rule.choices():
            try:
                before = rule.pattern(dtype, choice)
            except BuildError as error:
                refusal = refusal and error
                continue
            if before:
                refusal = None
                yield choice, before, rule.replacement(dtype, choice, before)
    except Exception as error:
        given = f" with {_spelled(choice)}" if choice else ""
        raise InputError(f"the rule {rule.name} does not build for {dtype}{given}: {error}") from error
    if refusal:
        raise InputError(f"the rule {rule.name} does not build for {dtype}: {refusal}")


def _placed(found: Verification, choice: dict[str, Any], before: Module) -> Verification:
    """Says for which attributes and sizes a verdict falls short."""
    if found.verdict in ("proved", "proved-over-reals"):
        return found
    sizes = Environment()
    if found.args is not None:
        check_shapes(found.args, before.main.type.params, before.main.dim_params, sizes)
    given = choice | {name.name: sizes[name] for name in before.main.dim_params if name in sizes}
    return replace(found, reason=f"with {_spelled(given)}: {found.reason}") if given else found


def _summary(found: list[Verification], rule: Rule) -> Verification:
    weakest = replace(worst(found), parts={})
    if rule.attributes and weakest.verdict in ("proved", "proved-over-reals"):
        return replace(weakest, reason=f"with each of {len(found)} choice(s) of attributes: {weakest.reason}")
    return weakest


def _spelled(values: dict[str, Any]) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in values.items())
