"""Decides what becomes of a call: it is unfolded, goes to a specialization, or stays as it is.

Unfolding is speculative. When a recursion turns out not to end statically, the call that began it is taken
back and a loop is left in its place, so that no peeled copy of the body stays in front of the loop.
"""

import itertools
from collections.abc import Callable, Collection, Sequence

import numpy as np

from ircheck.ir import Block, Call, Constructor, Expr, Function, FuncType, If, Match, Type
from ircheck.ir.types import instantiate, walk_type
from ircheck.passes.partial_eval import limits
from ircheck.passes.partial_eval.activations import descends, offer, subject_of
from ircheck.passes.partial_eval.casts import Casts, can_bind_dimensions
from ircheck.passes.partial_eval.effects import Effects
from ircheck.passes.partial_eval.fuel import FUEL, TOP, Fuel
from ircheck.passes.partial_eval.let_list import LetList
from ircheck.passes.partial_eval.specialization import (
    CallOutline,
    Specializations,
    outline_call,
    whole_outline,
)
from ircheck.passes.partial_eval.store import Store
from ircheck.passes.partial_eval.trace import Trace, Unfolding
from ircheck.passes.partial_eval.values import (
    Activation,
    Active,
    Application,
    Closure,
    Compound,
    Frame,
    Partial,
)


class _TakeBack(Exception):
    """Unwinds to `activation`. What its call has in common with `later` is what stays static in the loop."""

    def __init__(self, activation: Activation, later: Application) -> None:
        self.activation = activation
        self.later = later


class Calls:
    def __init__(
        self,
        evaluate: Callable[[Expr, Frame], Partial],
        lets: LetList,
        casts: Casts,
        effects: Effects,
        globals_: Collection[str],
        trace: Trace,
    ) -> None:
        self._evaluate = evaluate
        self._lets = lets
        self._casts = casts
        self._effects = effects
        self._trace = trace
        self.spending = limits.Spending(effects.source_size)
        self.specializations = Specializations(globals_)
        self.store = Store(lets, effects)
        # Calls not worth unfolding again: each with its constant result, or None if it left much code.
        self._seen: dict[Function, dict[CallOutline, Partial | None]] = {}

    def call(
        self, callee: Partial, args: list[Partial], type_args: tuple[Type, ...], active: Active
    ) -> Partial:
        static = callee.static
        if isinstance(static, Constructor):
            return self._lets.compound(static, args, _result_type(callee, args, type_args))
        if not isinstance(static, Closure) or static.function.opaque:
            return self._leave(callee, args, type_args)
        call = Application(callee, static, args, type_args)
        if not can_bind_dimensions(call) or _too_large(type_args):
            return self._leave(callee, args, type_args)
        return self._repeat(call) or self._unfold_if_it_ends(call, active)

    def residual_body(self, call: Application, names: dict[object, object], active: Active) -> Partial:
        """Evaluates a residual function's body. It may run at any time, so no cell's content is known."""
        subject = subject_of(call)
        previous = active.get(subject)
        if previous:
            fuel, index, round_ = previous.fuel, previous.index, previous.round
        else:
            fuel, round_ = offer(call, None, self._lets.tick()), 0
            index = self._record(call, None, fuel, fuel)
        activation = Activation(call, fuel, index, round_, self._lets.checkpoint(), self.spending.work, None)
        outer, self.store = self.store, Store(self._lets, self._effects)
        result = self._body(call, names, {**active, subject: activation})
        self.store = outer
        return result

    def _unfold_if_it_ends(self, call: Application, active: Active) -> Partial:
        lets = self._lets
        subject = subject_of(call)
        previous = active.get(subject)
        offered = offer(call, previous, lets.tick())
        fuel, progress = FUEL.meet(previous.fuel if previous else TOP, offered)
        first = (previous.first or previous) if previous and previous.store is self.store else None
        if previous:
            # Past a dynamic branch, a counter says nothing of how long the recursion goes on.
            if self._past_branch(previous) and not descends(previous, offered):
                return self._stop(call, previous)
            if not progress:
                return self._stop(call, first or previous)
        if not self._affordable(first):
            self._trace.out_of_budget = True
            return self._stop(call, first) if first else self._leave(call.callee, call.args, call.type_args)

        index = self._record(call, previous, offered, fuel)
        round_ = previous.round + 1 if previous else 0
        activation = Activation(
            call, fuel, index, round_, lets.checkpoint(), self.spending.work, self.store, first
        )
        mark = self.store.mark()
        try:
            result = self._unfold(activation, {**active, subject: activation})
        except _TakeBack as signal:
            if signal.activation is not activation:
                raise
            later = signal.later
        else:
            self._remember(activation, result)
            return result
        lets.roll_back(activation.start)
        self.store.rewind(mark)
        if previous and not first and not descends(previous, offered):
            # Keep no more than the residual function around it does, or a value that grows at each round
            # would get a specialization for each size.
            later = previous.call
        return self._specialize(call, outline_call(call, self._casts, later))

    def _unfold(self, activation: Activation, active: Active) -> Partial:
        call = activation.call
        names = call.names()
        self.spending.work += self._effects.summary(call.closure.function).size
        if not call.closure.function.dim_params:
            return self._body(call, names, active)
        result = self._body(self._casts.bind_dimensions(call, names), names, active)
        wanted = _result_type(call.callee, call.args, call.type_args)
        if result.type != wanted and _ends_in_call(result.code):
            # Under the cast it would be no tail call, and a loop through it would fill the stack.
            raise _TakeBack(activation, call)
        return self._casts.cast(result, wanted)

    def _body(self, call: Application, names: dict[object, object], active: Active) -> Partial:
        function = call.closure.function
        depth = self._effects.summary(function).depth
        self.spending.depth += depth
        try:
            return self._evaluate(function.body, call.frame(names, active))
        finally:
            self.spending.depth -= depth

    def _affordable(self, first: Activation | None) -> bool:
        lets, spending = self._lets, self.spending
        if first and not (
            limits.allows(limits.RECURSION_SIZE, lets.size - first.start.size)
            and limits.allows(limits.RECURSION_WORK, spending.work - first.work_before)
        ):
            return False
        return (
            spending.can_grow(lets.size)
            and limits.allows(limits.DEPTH, spending.depth)
            and limits.allows(limits.NESTING, lets.scope.nesting)
        )

    def _past_branch(self, previous: Activation) -> bool:
        return previous.start.scope is not self._lets.scope

    def _record(self, call: Application, previous: Activation | None, offered: Fuel, left: Fuel) -> int:
        within, held = (previous.index, previous.fuel) if previous else (None, TOP)
        past_branch = previous is not None and self._past_branch(previous)
        self._trace.unfoldings.append(Unfolding(call.closure.name, within, held, offered, left, past_branch))
        return len(self._trace.unfoldings) - 1

    def _stop(self, call: Application, earlier: Activation) -> Partial:
        """Ends a recursion: at the earlier call if that can still be taken back, or else here."""
        if earlier.store is self.store:
            raise _TakeBack(earlier, call)
        return self._specialize(call, outline_call(call, self._casts, earlier.call))

    def _remember(self, activation: Activation, result: Partial) -> None:
        size = self._lets.size - activation.start.size
        # Sharing a function would hide a static result from the caller.
        large = size > limits.SHARED_SIZE and _is_dynamic(result)
        constant = size == 0 and isinstance(result.static, np.ndarray) and result.code is None
        if not (large or (constant and self.spending.work - activation.work_before > limits.REMEMBERED_WORK)):
            return
        outline = whole_outline(activation.call, self._casts)
        if outline and (large or not outline.holes):
            seen = self._seen.setdefault(activation.call.closure.function, {})
            seen[outline] = None if large else result

    def _repeat(self, call: Application) -> Partial | None:
        """The result of a call that is like one unfolded before, if it should not be unfolded again."""
        seen = self._seen.get(call.closure.function)
        outline = whole_outline(call, self._casts) if seen else None
        if not seen or not outline or outline not in seen:
            return None
        # A static value in a hole, above all a cell, is worth more than the code that sharing saves.
        if any(hole.static is not None and not hole.assumed for hole in outline.holes):
            return None
        return seen[outline] or self._specialize(call, outline)

    def _specialize(self, call: Application, outline: CallOutline | None) -> Partial:
        target = self.specializations.find(outline) if outline else None
        if outline and not target and not outline.tells_nothing:
            if self.specializations.has_room() and self.spending.can_grow(self._lets.size):
                target = self.specializations.add(outline, call)
            else:
                self._trace.out_of_budget = True
        if not outline or not target:
            return self._leave(call.callee, call.args, call.type_args)
        code = Call(target, self._lets.use_all(outline.holes))
        return self._emit(code, call.callee, call.args, call.type_args)

    def _leave(self, callee: Partial, args: list[Partial], type_args: tuple[Type, ...]) -> Partial:
        code = Call(self._lets.use(callee), self._lets.use_all(args), type_args)
        return self._emit(code, callee, args, type_args)

    def _emit(self, code: Call, callee: Partial, args: list[Partial], type_args: tuple[Type, ...]) -> Partial:
        holds_function = self._effects.holds_function
        harmless = callee.harmless and all(arg.harmless or not holds_function(arg.type) for arg in args)
        if not harmless and not (isinstance(callee.static, Closure) and callee.static.function.pure):
            self.store.forget_escaped()
        type_ = _result_type(callee, args, type_args)
        return self._lets.emit(code, type_, harmless or not holds_function(type_))


def _result_type(callee: Partial, args: Sequence[Partial], type_args: tuple[Type, ...]) -> Type:
    assert isinstance(callee.type, FuncType)
    return instantiate(callee.type, type_args, [arg.type for arg in args]).result


def _too_large(types: tuple[Type, ...]) -> bool:
    return any(next(itertools.islice(walk_type(each), limits.TYPE_SIZE, None), None) for each in types)


def _is_dynamic(value: Partial) -> bool:
    static = value.static
    if isinstance(static, Compound) and static.constructor is None:
        return all(_is_dynamic(field) for field in static.fields)
    return static is None


def _ends_in_call(code: object) -> bool:
    if isinstance(code, Block):
        return _ends_in_call(code.result)
    if isinstance(code, If):
        return _ends_in_call(code.then) or _ends_in_call(code.otherwise)
    if isinstance(code, Match):
        return any(_ends_in_call(clause.body) for clause in code.clauses)
    return isinstance(code, Call)
