"""The steps of a verification, in order: samples, a proof for every size, its leads, then bounds."""

import itertools
import math
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from ircheck.choices import SeededChoices
from ircheck.generators import generate_inputs
from ircheck.ir.dtypes import FLOATS
from ircheck.ir.errors import InputError
from ircheck.ir.nodes import Module
from ircheck.ir.traverse import written_types
from ircheck.ir.types import (
    DataType,
    FuncType,
    RefType,
    TensorType,
    Type,
    exposed_tensors,
    walk_type,
)
from ircheck.oracles.indexed.prover import Proof
from ircheck.oracles.invariants import ill_formed, incomparable
from ircheck.oracles.probes import Args, Probes, constants_of, expressions_of
from ircheck.oracles.symbolic.limits import DEFAULT_BOUNDS, SOLVER_STEPS, SYMBOLIC_STEPS, Bounds, Steps
from ircheck.oracles.verify.bounded import verify_within
from ircheck.oracles.verify.pair import PROBE_BUDGET, SAMPLE_BUDGET, MapArgs, Pair
from ircheck.oracles.verify.unbounded import OVER_REALS, PROVED, REALS_WOULD_DO, blamed, places, prove
from ircheck.oracles.verify.verification import Verification
from ircheck.passes.interface import hazard_set
from ircheck.targets.kit.registry import adopt_module, format_for_object

_SAMPLES = 6
# A program with a tensor of more elements is slow to run, so it is run less, and not before a proof is tried.
_LARGE, _RUNS_OF_A_LARGE_PROGRAM = 1 << 14, 4
# One sample beyond the bounds counts for so many steps of the symbolic budget.
_STEPS_IN_A_PROBE = 2_500
# Samples that overflow a dtype are long, so there is one for so many of the others.
_OVERFLOWING_SHARE = 8
# Front ends write this for "to the end", and hold sizes in an int32.
_INT32_MAX = 2**31 - 1


def verify(
    before: object,
    after: object,
    *,
    map_args: MapArgs | None = None,
    reorders_floats: bool = False,
    assumes: Collection[str] = (),
    reals: bool = False,
    bounds: Bounds = DEFAULT_BOUNDS,
    solver_steps: int = SOLVER_STEPS,
    symbolic_steps: int = SYMBOLIC_STEPS,
) -> Verification:
    """Whether `after` gives the same value and `debug` calls as `before`, wherever that gives a value.

    Each is a `Module`, or a module of a compiler that can be imported. `map_args`, `reorders_floats` and
    `assumes` are as on a `Pass`. With `reals`, a proof over the real numbers will do.

    Raises InputError for modules that do not compare.
    """
    source = _checked(before, "source")
    if type(before) is type(after) and (format_ := format_for_object(before)):
        after, assumes = format_.lined_up(after, before), format_.unsaid.union(assumes)
    result = _checked(after, "result")
    if not map_args and (message := incomparable(source, result)):
        raise InputError(message)
    samples: Sequence[Args] = ()
    with suppress(InputError):
        large = _is_large(source, result)
        samples = generate_inputs(SeededChoices("verify"), source, 1 if large else _SAMPLES)
    pair = Pair(source, result, map_args, reorders_floats, reals, samples, hazard_set(assumes))
    found = _Inquiry(pair, bounds, Steps(solver_steps, symbolic_steps)).verdict()
    if pair.excused and found.verdict not in ("counterexample", "proved-over-reals"):
        why = f"the results differ on an input that meets the hazard {min(pair.excused)}, which is left open"
        return Verification("unknown", why)
    return found


class _Inquiry:
    def __init__(self, pair: Pair, bounds: Bounds, steps: Steps) -> None:
        self._pair, self._bounds, self._steps = pair, bounds, steps
        self._probes = Probes(pair.before)
        self._large = _is_large(pair.before, pair.after)
        self._tensors = _tensor_types(pair.before, pair.after)

    def verdict(self) -> Verification:
        pair = self._pair
        # Over the reals, a sample must not speak first: it may hold an infinity.
        sampled = None if self._large or pair.reals else pair.refuted(pair.samples, SAMPLE_BUDGET)
        if _holds_code(pair.before.main.result_type, pair.before):
            return sampled or Verification(
                "unknown", "@main returns a function or a ref, and those cannot be compared"
            )
        # Scalars alone leave the symbolic evaluator nothing to bound.
        indexed = any(each.shape for each in self._tensors)
        exact = prove(pair, self._probes, self._steps) if indexed else Proof(obstacle="")
        if exact.holds and not sampled:
            return replace(PROVED, parts=self._parts(exact, None))
        real = self._over_reals(exact) if pair.reals else None
        if real and real.holds:
            exactly = self._within_bounds(()) if not indexed else None
            found = exactly if exactly and exactly.verdict == "proved" else OVER_REALS
            return replace(found, parts=self._parts(exact, real))
        found = sampled or self._without_a_proof(exact)
        if found.verdict not in ("unknown", "counterexample"):
            return found
        real = real or self._over_reals(exact)
        if real and real.holds:
            found = replace(found, reason=f"{found.reason}; {REALS_WOULD_DO}")
        parts = self._parts(exact, real)
        return replace(
            found, parts=parts | blamed(pair, exact, found) if parts and found.args is not None else parts
        )

    def _over_reals(self, exact: Proof) -> Proof | None:
        if exact.obstacle or not any(each.dtype in FLOATS for each in self._tensors):
            return None
        return prove(self._pair, self._probes, self._steps, reals=True)

    def _parts(self, exact: Proof, real: Proof | None) -> dict[str, Verification]:
        return places(self._pair.after, exact, real, reals=self._pair.reals) if exact.by_place else {}

    def _without_a_proof(self, attempt: Proof) -> Verification:
        pair, probes = self._pair, self._probes
        led = probes.following([*attempt.leads, *attempt.witnesses[:1]])
        if self._large:
            led = itertools.islice(led, _RUNS_OF_A_LARGE_PROGRAM)
        if found := self._refuted(itertools.chain(led, pair.samples if self._large or pair.reals else ())):
            return found
        reachable = [lead for lead in attempt.leads if math.prod(lead.sizes.values()) <= _INT32_MAX]
        if len(reachable) < len(attempt.leads) and prove(pair, probes, self._steps, largest=_INT32_MAX).holds:
            reason = f"for all inputs with dynamic sizes up to {_INT32_MAX}"
            return Verification("bounded", reason, bounds=replace(self._bounds, size=_INT32_MAX))
        constants = constants_of(pair.before, pair.after)
        found = self._within_bounds(constants)
        if found.verdict in ("bounded", "unknown") and not (self._large and found.verdict == "unknown"):
            count = self._steps.symbolic // _STEPS_IN_A_PROBE
            beyond = itertools.islice(probes.beyond(constants), count)
            overflowing = probes.overflowing(each.dtype for each in self._tensors)
            overflowing = itertools.islice(overflowing, count // _OVERFLOWING_SHARE)
            found = self._refuted(itertools.chain(beyond, overflowing)) or found
        # A lead is within twice the least size that it could have, so these all lie past the bounds.
        needed = max([size for lead in reachable for size in lead.sizes.values()], default=0)
        if found.bounds and needed > max(2 * found.bounds.size, DEFAULT_BOUNDS.size):
            return Verification("unknown", f"they may differ at a size of {needed}, far past the bounds")
        if found.verdict == "unknown" and (self._large or attempt.by_place):
            count = len({place.expr for place in attempt.places if place.fault})
            where = f"at {count} changed place(s)" if attempt.by_place else "for an arbitrary index"
            why = attempt.obstacle or f"no proof was found {where}"
            return Verification("unknown", f"{why}; element by element, {found.reason}")
        return found

    def _refuted(self, inputs: Iterable[Args]) -> Verification | None:
        return self._pair.refuted(inputs, PROBE_BUDGET)

    def _within_bounds(self, constants: Sequence[int]) -> Verification:
        return verify_within(self._pair, self._bounds, constants, self._steps)


def _checked(given: object, side: str) -> Module:
    module = given if isinstance(given, Module) else adopt_module(given)
    if module is None:
        raise InputError(f"the {side} must be a module, got a {type(given).__name__}")
    if message := ill_formed(module):
        raise InputError(f"the {side} is ill-formed: {message}")
    return module


def _holds_code(type_: Type, module: Module) -> bool:
    pending, unseen = [type_], dict(module.types)
    while pending:
        for part in walk_type(pending.pop()):
            if isinstance(part, FuncType | RefType):
                return True
            if isinstance(part, DataType) and (typedef := unseen.pop(part.name, None)):
                pending += [field for each in typedef.constructors for field in each.fields]
    return False


def _tensor_types(*modules: Module) -> list[TensorType]:
    types = dict.fromkeys(each for expr in expressions_of(*modules) for each in written_types(expr))
    return [tensor for each in types for tensor in exposed_tensors(each)]


def _is_large(*modules: Module) -> bool:
    static = ([size for size in each.shape if isinstance(size, int)] for each in _tensor_types(*modules))
    return any(math.prod(sizes) > _LARGE for sizes in static)
