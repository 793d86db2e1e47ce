"""Verifies a pair on all the inputs within some bounds, which it widens step by step."""

from collections.abc import Sequence
from dataclasses import asdict, replace

from ircheck.ir.runs import Budget
from ircheck.ops.hazards import NON_FINITE
from ircheck.oracles.probes import Probes
from ircheck.oracles.symbolic.limits import DEFAULT_BOUNDS, Bounds, Steps, Undecided
from ircheck.oracles.symbolic.refinement import Refines, Suspicious, decide
from ircheck.oracles.symbolic.search import Search
from ircheck.oracles.symbolic.session import evaluating
from ircheck.oracles.symbolic.values import lift
from ircheck.oracles.verify.pair import Pair
from ircheck.oracles.verify.verification import Verification

# Narrow bounds go first: they give small counterexamples, and a verdict to fall back on.
_NARROWER = (2, 4)
# Below these, a bound leaves hardly any input. A size of 1 may still leave the other axes.
_LEAST = {"recursion": 2, "data": 2, "size": 1}
# The default bounds grow past the constants, up to here, on this share of the budgets.
_WIDER, _WIDER_SHARE = (9, 17, 33), 4
_WORDS = {
    "recursion": "calls of a function nested up to {0.recursion} deep inside the first",
    "data": "a data type nested up to {0.data} deep inside itself",
    "size": "dynamic sizes up to {0.size}",
}
_NO_INPUT = "no input within the bounds makes the source return, or hardly any"
_NO_REPLAY = "the solver's counterexample does not replay on the interpreter"
_ROUNDING = "the results are not the same bit for bit, which this pass is allowed"
_UNFINISHED = "the result goes beyond the bounds on an input where the source does not"
_DOUBTS = (_NO_REPLAY, _ROUNDING)


def verify_within(pair: Pair, bounds: Bounds, constants: Sequence[int], steps: Steps) -> Verification:
    found, stopped = _widen(pair, [*map(bounds.at_most, _NARROWER), bounds], steps)
    if stopped and found.verdict == "unknown" and bounds.size > 1 and Probes(pair.before).names:
        narrow = replace(bounds.at_most(min(_NARROWER)), size=1)
        fallback, _ = _widen(pair, [narrow], steps.share(_WIDER_SHARE))
        if fallback.verdict == "bounded":
            return replace(fallback, reason=f"{fallback.reason}; with wider bounds, {found.reason}")
        return fallback if fallback.verdict == "counterexample" else found
    wider = _past(bounds, constants)
    if wider and not stopped and (found.verdict == "bounded" or found.reason == _NO_INPUT):
        further, _ = _widen(pair, wider, steps.share(_WIDER_SHARE))
        # A difference that the solver found, but that did not replay, leaves no room for `bounded`.
        return found if further.verdict == "unknown" and further.reason not in _DOUBTS else further
    return found


def _past(bounds: Bounds, constants: Sequence[int]) -> list[Bounds]:
    """Wider bounds. Those that the user chose stay as they are."""
    furthest = max([each + 1 for each in constants if each < max(_WIDER)], default=0)
    free = [name for name, bound in asdict(bounds).items() if bound == getattr(DEFAULT_BOUNDS, name)]
    ladder = [
        replace(bounds, **{name: max(getattr(bounds, name), min(limit, furthest)) for name in free})
        for limit in _WIDER
    ]
    return [each for each in ladder if each != bounds]


def _widen(pair: Pair, ladder: Sequence[Bounds], steps: Steps) -> tuple[Verification, bool]:
    """The best verdict, and whether something stopped it short of the last bounds."""
    best, search = Verification("unknown", _NO_INPUT), Search(steps.solver)
    # The bounds that the last attempt reached. Widening only the others would change nothing.
    reached: dict[str, int] = {}
    try:
        with evaluating(steps.symbolic, ladder[-1].size) as operators:
            rearrange = pair.rearrange(lambda constant: lift(constant, operators.terms))
            for bounds in dict.fromkeys(ladder):
                if not reached or any(getattr(bounds, name) > bound for name, bound in reached.items()):
                    outcome = decide(pair.before, pair.after, rearrange, bounds, operators, search)
                if isinstance(outcome, Suspicious):
                    if found := pair.refuted([outcome.args], Budget(steps.symbolic)):
                        return found, False
                    if NON_FINITE in pair.excused:
                        tame = decide(
                            pair.before, pair.after, rearrange, bounds, operators, search, finite=True
                        )
                        tried = [tame.args] if isinstance(tame, Suspicious) else []
                        if found := pair.refuted(tried, Budget(steps.symbolic)):
                            return found, False
                    if not outcome.unfinished:
                        return Verification("unknown", _ROUNDING if pair.may_round else _NO_REPLAY), False
                    if bounds == ladder[-1]:
                        raise Undecided(_UNFINISHED)
                    reached = {}
                    continue
                if not outcome.cut:
                    if isinstance(outcome, Refines):
                        return Verification("proved", "for all inputs"), False
                    return Verification("unknown", "the source returns on no input"), False
                reached = {name: getattr(bounds, name) for name in _WORDS if name in outcome.cut}
                if isinstance(outcome, Refines) and all(
                    bound >= _LEAST[name] for name, bound in reached.items()
                ):
                    limits = ", and ".join(_WORDS[name].format(bounds) for name in reached)
                    best = Verification("bounded", f"for all inputs with {limits}", bounds=bounds)
    except Undecided as undecided:
        if best.verdict == "unknown":
            return Verification("unknown", str(undecided)), True
        return replace(best, reason=f"{best.reason}; with wider bounds, {undecided}"), True
    return best, False
