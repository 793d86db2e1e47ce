"""Reduces a failure, its route and its program, while it goes wrong in the same way."""

import itertools
import math
import warnings
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import Any

from ircheck.campaign.examine.controls import compilers_own
from ircheck.campaign.examine.failure import Failure, Inputs
from ircheck.campaign.examine.lab import Lab
from ircheck.campaign.examine.limits import Limits
from ircheck.campaign.examine.routes import Route, split_route
from ircheck.campaign.findings.ingredients import needed_by
from ircheck.campaign.reducer import reduce_program
from ircheck.campaign.reducer.removal import with_one_result, without_operators
from ircheck.campaign.sandbox.process import OutOfTime
from ircheck.campaign.sandbox.worker import Inside
from ircheck.interpreter import interpret
from ircheck.ir.errors import InputError
from ircheck.ir.fit import require_fit
from ircheck.ir.nodes import Module
from ircheck.ir.types import TupleType
from ircheck.ir.values import Value
from ircheck.oracles.compare import field_named_in, run_difference
from ircheck.text import Case

_TESTS = 3_000
# Each test that still fails costs a process, or a wait.
_COSTLY_TESTS = {"hang": 400, "abort": 1_000}
_OUTSIDE_TESTS = 400
# For a back end whose builds are so dear that programs share them.
_DEAR_TESTS = 30
_QUICK_TIMEOUT = 0.25
_QUICK_OUTSIDE_TIMEOUT = 1.5
_REPEATS = 200
# The reducer needs a checked program.
_IRREDUCIBLE = ("generator",)


class _Enough(Exception):
    pass


class Minimizer:
    """`failure` is the smallest so far, also once a method has raised OutOfTime."""

    def __init__(self, lab: Lab, failure: Failure, limits: Limits) -> None:
        self.failure = failure
        # The CPU-seconds after which reducing raises OutOfTime.
        self.patience = math.inf
        self._original = failure
        self._lab = lab
        self._limits = limits

    @property
    def _outside(self) -> str | None:
        suspect = self._original.suspect
        return None if suspect.name in _IRREDUCIBLE else self._lab.format_of(suspect.route)

    @property
    def _dear(self) -> bool:
        return any(self._lab.card("target", name).together > 1 for name in self._route.targets)

    @property
    def _quick(self) -> Limits:
        """Candidates that hang get less patience, so the result is tried once more with the real limits."""
        if self.failure.kind != "hang":
            return self._limits
        patience = _QUICK_OUTSIDE_TIMEOUT if self._outside else _QUICK_TIMEOUT
        return replace(self._limits, timeout=min(self._limits.timeout, patience))

    def run(self) -> Failure:
        self.narrow()
        self.reduce()
        return self.confirm()

    def narrow(self) -> None:
        """Drops the compiler's passes that the failure does not need, and so finds its culprit."""
        if not self._outside:
            return
        passes, target = self._lab.chosen
        # A pass that compiles or runs kernels meets the bugs of the build that the campaign is about.
        if target and not (passes or self._route.targets or self._lab.card("target", target).contained):
            self._takes(passes=(), targets=(target,))
        # With no target, the last pass itself fails.
        if not (self._route.targets and self._takes(passes=())):
            for position in reversed(range(len(self._route.passes) - (not self._route.targets))):
                if len(passes := self._route.passes) > 1:
                    self._takes(passes=passes[:position] + passes[position + 1 :])
        plainer, switches, _ = self._lab.load(self._outside, _about, self._route, self.failure.suspect.name)
        # What the plain build gets wrong too is not a special build's fault.
        if any(self._takes(targets=(each,)) for each in plainer):
            switches = self._lab.load(self._outside, _about, self._route, self.failure.suspect.name)[1]
        guilty = self._guilty(switches)
        # A failure that comes and goes, as one from reading freed memory does, seems to need any part.
        steady = guilty and self._attempt() and not self._attempt(switched_off=frozenset({guilty}))
        self.failure = replace(self.failure, switch=guilty if steady else "")

    def _guilty(self, switches: Sequence[str]) -> str:
        """One without which it does not fail. A later part is tried first, as an earlier may only feed it."""
        if not switches or self._attempt(switched_off=frozenset(switches)):
            return ""
        half = len(switches) // 2
        return self._guilty(switches[half:]) or self._guilty(switches[:half]) if half else switches[0]

    def take_out(self, operators: Collection[str]) -> bool | None:
        """Whether it still fails with their calls replaced by their values. None if that cannot be done."""
        module, inputs = self.failure.suspect.module, self.failure.suspect.inputs[-1:]
        if not (inputs and operators and (rest := without_operators(module, inputs[0], operators))):
            return None
        if found := self._attempt(rest, inputs):
            switch = self.failure.switch
            kept = switch and not self._attempt(rest, inputs, switched_off=frozenset({switch}))
            self.failure = self._original = replace(found, switch=switch if kept else "")
            return True
        before, after = (interpret(each, inputs[0], self._limits.budget) for each in (module, rest))
        # In a loop, the first value is not the right one.
        return None if run_difference(before, after) or not self._attempt(module, inputs) else False

    def reduce(self, until: Callable[[Failure], object] = lambda failure: False) -> None:
        if self.failure.suspect.name in _IRREDUCIBLE:
            return
        start = self.failure
        if self._dear:
            self._keep_one_result()
        self._reduce(until, lambda found: True)
        # It may have drifted into a bug of the compiler that the user's pass stands on.
        if compilers_own(self._lab, self.failure, self._quick):
            self.failure = start
            self._reduce(until, lambda found: not compilers_own(self._lab, found, self._quick))
        if self.failure is not start:
            self.narrow()

    def _keep_one_result(self) -> None:
        """A test that often does the work of twenty. A crash names no result, so each is tried."""
        module, named = self.failure.suspect.module, field_named_in(self.failure.message)
        whole = module.main.result_type
        count = len(whole.fields) if isinstance(whole, TupleType) and self.failure.kind != "hang" else 0
        for field in range(count) if named is None else [named]:
            if (rest := with_one_result(module, field)) and (found := self._attempt(rest)):
                self.failure = replace(found, switch=self.failure.switch)
                return

    def _reduce(self, until: Callable[[Failure], object], wanted: Callable[[Failure], bool]) -> None:
        suspect, switch = self.failure.suspect, self.failure.switch
        tests = min(_COSTLY_TESTS.get(self.failure.kind, _TESTS), _OUTSIDE_TESTS if self._outside else _TESTS)
        tests = _DEAR_TESTS if self._dear else tests
        end = self._lab.cpu_seconds + self.patience

        def fails(module: Module, inputs: Inputs) -> bool:
            if self._lab.cpu_seconds > end:
                raise OutOfTime
            found = self._attempt(module, inputs)
            if not found or found.suspect.name != suspect.name or not wanted(found):
                return False
            if switch and not self._dear and self._attempt(module, inputs, switched_off=frozenset({switch})):
                return False
            self.failure = replace(found, switch=switch)
            if until(self.failure):
                raise _Enough
            return True

        def still_fails(module: Module, args: tuple[Value, ...] | None) -> bool:
            if args is None or not inputs:
                return fails(module, ())
            earlier = [args if x is inputs[-1] else _carried(x, suspect.module, module) for x in inputs[:-1]]
            return None not in earlier and fails(module, (*[x for x in earlier if x is not None], args))

        # A target that keeps something from one run to the next may need two runs to fail.
        starts = [(args,) * runs for runs in (1, 2) for args in reversed(suspect.inputs)] or [()]
        # Or it may need a run on another input first, and then reuses what it made for that one.
        starts += [(args, suspect.inputs[-1]) for args in suspect.inputs[:-1]]
        starts += [suspect.inputs] * (len(suspect.inputs) > 2)
        try:
            if (inputs := next((each for each in starts if fails(suspect.module, each)), None)) is not None:
                reduce_program(suspect.module, inputs[-1] if inputs else None, still_fails, tests)
        except _Enough:
            pass
        except (OutOfTime, InputError):
            raise
        except Exception as error:
            # The reducer interprets too, and the interpreter may be the culprit. The finding is kept.
            warnings.warn(f"reducing {self.failure.symptom} stopped early: {error!r}", stacklevel=1)

    def ingredients(self) -> list[str]:
        if self._dear:
            return needed_by(self.failure.suspect.module)
        return needed_by(self.failure.suspect.module, lambda module: self._attempt(module) is not None)

    def confirm(self) -> Failure:
        """A finding has to fail in a new worker, with the real limits. Some need earlier calls."""
        smallest = self.failure
        if smallest.suspect.name in _IRREDUCIBLE:
            return smallest
        if smallest.kind == "hang":
            # In case time runs out: the smallest was given less of it, so it may be no hang.
            self.failure = self._original
        for repeat, failure in itertools.product((1, _REPEATS), dict.fromkeys((smallest, self._original))):
            self._lab.sandbox.close()
            route = replace(failure.suspect.route, repeat=max(repeat, failure.suspect.route.repeat))
            cases = [Case(args) for args in failure.suspect.inputs]
            found = self._lab.examine(failure.suspect.module, cases, [route], self._limits).failure
            if found and failure.is_like(found):
                self.failure = replace(found, switch=failure.switch)
                if self._outside and not failure.switch:
                    finer = self._lab.load(self._outside, _about, self._route, found.suspect.name)[2]
                    self.failure = replace(found, finer_switch=self._guilty(finer))
                return self.failure
        note = "It does not fail alone, so it needs the programs before it: run the campaign again."
        self.failure = replace(self._original, message=f"{self._original.message}\n{note}")
        return self.failure

    @property
    def _route(self) -> Route:
        return self.failure.suspect.route

    def _takes(self, **changes: Any) -> bool:
        found = self._attempt(**changes) if replace(self._route, **changes) != self._route else None
        self.failure = found or self.failure
        return found is not None

    def _attempt(
        self, module: Module | None = None, inputs: Inputs | None = None, **changes: Any
    ) -> Failure | None:
        suspect = self.failure.suspect
        cases = [Case(args) for args in (suspect.inputs if inputs is None else inputs)]
        route = replace(suspect.route, **changes)
        found = self._lab.examine(module or suspect.module, cases, [route], self._quick).failure
        return found if self.failure.is_like(found) else None


def _carried(args: tuple[Value, ...], source: Module, reduced: Module) -> tuple[Value, ...] | None:
    """Arguments of the source that fit the reduced program, whose parameters may have gone or changed."""
    given = {param.name: value for param, value in zip(source.main.params, args, strict=True)}
    names = [param.name for param in reduced.main.params]
    kept = tuple([given[name] for name in names if name in given])
    try:
        require_fit(kept, reduced.main.type.params, reduced, "@main")
    except InputError:
        return None
    return kept


def _about(inside: Inside, route: Route, culprit: str) -> tuple[Sequence[str], ...]:
    """The back ends that are plainer than the route's, and what the culprit can switch off."""
    format_ = split_route(route, inside.context)[2]
    assert format_
    plainer = format_.plainer(route.targets[0]) if route.targets else ()
    switches = [each for each in format_.switches(culprit) if format_.is_in_play(each, route.spelling)]
    return tuple(plainer), tuple(switches), tuple(format_.finer_switches(culprit))
