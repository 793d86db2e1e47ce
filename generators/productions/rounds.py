"""The two halves of a recursive function's body: where it stops, and where it goes on."""

from collections.abc import Sequence
from dataclasses import dataclass

from ircheck.generators.building import glue
from ircheck.generators.building.context import Context
from ircheck.generators.building.values import conclude, follow, prologue, use_of
from ircheck.generators.productions.branches import condition
from ircheck.ir import nodes as n
from ircheck.ir.types import RefType, TensorType, Type


@dataclass(frozen=True, slots=True)
class Round:
    """One function of a recursive group, while its body is made."""

    context: Context
    callee: n.Var | n.Global
    # The parameters that the driver leaves free.
    state: Sequence[n.Var]
    result: Type
    depth: int

    def stop(self, bound: Sequence[n.Var] = ()) -> n.Expr:
        context = self.context
        with context.block() as bindings:
            start = prologue(context, -1, [*self.state, *bound])
            result = conclude(context, self.result, 0, start)
        return n.block(bindings, result)

    def go_on(
        self, steps: Sequence[Sequence[n.Expr]], bound: Sequence[n.Var] = (), before: n.Expr | None = None
    ) -> n.Expr:
        """Recurses with the driver's arguments from `steps`: the first always, the rest in some forms."""
        context = self.context
        form = context.choose.one_of(("tail", "inner", "tail", "inner", "unused", "either", "both", "unused"))
        with context.block() as bindings:
            if before:
                context.discard(before)
            start = prologue(context, self.depth - 1, [*self.state, *bound])
            if context.palette.dialect.loops_only or (form == "tail" and self.state):
                result = self._call(steps[0], start)
            elif form == "either" and self.state and "if" in context.features:
                test = condition(context, 0)
                result = n.If(test, self._call(steps[0], start), self._call(steps[-1], start))
            else:
                result = self._use_calls(steps if form == "both" or bound else steps[:1], form, start)
        return n.block(bindings, result)

    def _use_calls(self, steps: Sequence[Sequence[n.Expr]], form: str, start: int) -> n.Expr:
        context = self.context
        if form == "unused" and any(isinstance(each.type, RefType) for each in context.visible()):
            context.discard(self._call(steps[0], None))
        elif isinstance(self.result, TensorType) and len(steps) == 1 and context.choose.chance(0.5):
            made = self._call(steps[0], None)
            return glue.mix(context, made, conclude(context, self.result, 0, start))
        else:
            made = [context.bind(self._call(step, None)) for step in steps][-1].root
            if isinstance(self.result, TensorType) and context.choose.chance(0.7):
                context.scope[-1].pending = False
                return glue.mix(context, made, conclude(context, self.result, 0, start))
        prologue(context, -1, ())
        return conclude(context, self.result, self.depth, start)

    def _call(self, step: Sequence[n.Expr], start: int | None) -> n.Expr:
        """With `start`, the first free argument takes in all that the round has left unused."""
        context = self.context
        args = list(step)
        for index, param in enumerate(self.state):
            source = next(each for each in reversed(context.scope) if each.root is param and not each.steps)
            if isinstance(param.type, TensorType) and start is not None and index == 0:
                source.pending = False
                with context.restricted(lambda each: True):
                    change = conclude(context, TensorType((), param.type.dtype), 0, start)
                args.append(glue.mix(context, param, change))
            elif context.choose.chance(0.5):
                args.append(context.expr(param.type, self.depth))
            else:
                args.append(follow(context, source, 0))
        context.fuel -= 3
        made = n.Call(use_of(self.callee), tuple(args))
        wraps = "closure" in context.features and not context.pure and not context.palette.dialect.loops_only
        if wraps and context.choose.chance(0.12):
            # The recursion goes through a closure, which has to capture the function around it.
            return n.Call(n.Function((), made, self.result), ())
        return made
