"""Asks for a proof at every size, and words what came of it."""

import itertools
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from ircheck.ir import nodes as n
from ircheck.ir.traverse import walk
from ircheck.oracles.indexed.paths import DIFFERS, MAY_TRAP
from ircheck.oracles.indexed.prover import EVERY_SIZE, Proof, Prover, operator_calls
from ircheck.oracles.probes import Probes
from ircheck.oracles.symbolic.limits import Steps, Undecided
from ircheck.oracles.verify.pair import Pair
from ircheck.oracles.verify.verification import Verification, worst

PROVED = Verification("proved", "for all inputs")
OVER_REALS = Verification(
    "proved-over-reals", "for all inputs, if floats were real numbers: the two may round differently"
)
REALS_WOULD_DO = "over the real numbers they are equal, which --reals proves"
_MOST_WITNESSES = 12


def prove(
    pair: Pair, probes: Probes, steps: Steps, *, reals: bool = False, largest: int = EVERY_SIZE
) -> Proof:
    """It holds only if the source also returns on some input, with no dynamic size of 0."""
    try:
        rearrange = pair.rearrange(lambda constant: constant)
    except Undecided as undecided:
        return Proof(obstacle=str(undecided))
    proof = Prover(pair.before, pair.after, probes, rearrange, reals, largest, steps).prove()
    if proof.holds and not (proof.surely_returns and proof.witnesses):
        inputs = itertools.islice(probes.following(proof.witnesses), _MOST_WITNESSES)
        if not any(map(pair.returns, inputs)):
            proof.obstacle = "no input was found on which the source returns"
    return proof


def places(after: n.Module, exact: Proof, real: Proof | None, *, reals: bool) -> dict[str, Verification]:
    """A verdict for each changed place. `real` is the same attempt over the real numbers."""
    names = _names(after)
    found = _by_name(exact, names)
    over_reals = _by_name(real, names) if real else {}
    for name, verdict in found.items() if real else ():
        # A place may also have become part of a later one.
        regrouped = over_reals.get(name, PROVED if real and real.holds else verdict)
        if verdict.verdict == "unknown" and reals:
            found[name] = OVER_REALS if regrouped is PROVED else regrouped
        elif verdict.verdict == "unknown" and regrouped is PROVED:
            found[name] = replace(verdict, reason=f"{verdict.reason}; {REALS_WOULD_DO}")
    return found


def blamed(pair: Pair, attempt: Proof, found: Verification) -> dict[str, Verification]:
    """The place that a counterexample points to, if it points to one."""
    assert found.args is not None
    made, trapped = pair.calls_made(found.args)
    open_places = [place for place in attempt.places if place.fault]
    if trapped:
        guilty = [
            each for each in open_places if each.fault == MAY_TRAP and each.expr and each.expr not in made
        ]
    else:
        guilty = [each for each in open_places if each.fault == DIFFERS]
    if not guilty and len({each.expr for each in open_places}) == 1:
        guilty = open_places
    names = _names(pair.after)
    return {names[each.expr]: replace(found, reason=str(each.fault)) for each in guilty[:1]}


def _by_name(proof: Proof, names: Mapping[n.OpCall | None, str]) -> dict[str, Verification]:
    """A place on several paths gets the worst of its verdicts."""
    found: dict[str, Verification] = {}
    for place in sorted(proof.places, key=lambda each: each.empty):
        when = ", but only when a dynamic size is 0" if place.empty else ""
        verdict = Verification("unknown", place.fault + when) if place.fault else PROVED
        name = names[place.expr]
        found[name] = worst([found.get(name, verdict), verdict])
    return found


def _names(module: n.Module) -> dict[n.OpCall | None, str]:
    """Such as `%y = add`, or for a call that is not bound to a name, `add in %y`."""
    within: dict[n.Expr, str] = {}
    for name, function in module.functions.items():
        within |= {expr: f"{expr.op} in @{name}" for expr in walk(function) if isinstance(expr, n.OpCall)}
        for binding in (
            each for expr in walk(function) if isinstance(expr, n.Block) for each in expr.bindings
        ):
            for expr in walk(binding.value):
                if isinstance(expr, n.OpCall):
                    var = f"%{binding.var.name}"
                    within[expr] = f"{var} = {expr.op}" if expr is binding.value else f"{expr.op} in {var}"
    names: dict[n.OpCall | None, str] = {None: "the result as a whole"}
    seen: Counter[str] = Counter()
    for call in operator_calls(module):
        seen[within[call]] += 1
        names[call] = within[call] + (f" (number {seen[within[call]]})" if seen[within[call]] > 1 else "")
    return names
