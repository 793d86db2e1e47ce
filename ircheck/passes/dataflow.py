"""Conversion to dataflow blocks."""

import itertools

from ircheck.ir import nodes as n
from ircheck.ir.stack import deep_stack
from ircheck.ops import OPERATORS
from ircheck.passes.anf import normalize
from ircheck.passes.editing import bind, descend, is_pure_callee, map_bodies, settled


@deep_stack()
def convert_to_dataflow(module: n.Module, *, min_size: int = 2) -> n.Module:
    """Makes a dataflow block of each run of `min_size` or more steps with no effect and no branch.

    Its outputs are the variables used after it or in a closure. A global in which it finds a run comes
    back in A-normal form.
    """

    def convert(body: n.Expr) -> n.Expr:
        converter = _Converter(module, min_size)
        converted = converter.visit(normalize(body))
        return converted if converter.changed else body

    # Every new binding claims to be local. Settling the claims is what finds the outputs.
    return settled(module, map_bodies(module, convert))


class _Converter:
    def __init__(self, module: n.Module, min_size: int) -> None:
        self.module = module
        self.min_size = min_size
        self.changed = False
        self.pure_vars: set[n.Var] = set()

    def visit(self, expr: n.Expr) -> n.Expr:
        if isinstance(expr, n.Block):
            return self.block(expr)
        return descend(expr, self.visit) if isinstance(expr, n.Function | n.If | n.Match) else expr

    def block(self, block: n.Block) -> n.Expr:
        steps = []
        for binding in block.bindings:
            if is_pure_callee(binding.value, self.module, self.pure_vars):
                self.pure_vars.add(binding.var)
            steps.append(n.Binding(binding.var, self.visit(binding.value), binding.flow))
        result = self.visit(block.result)
        # A last operator call joins the run before it. A last function call stays a tail call.
        joins = isinstance(result, n.OpCall) and self.fits(result)
        if joins:
            result = bind(steps, result)

        bindings = []
        for fits, group in itertools.groupby(steps, lambda step: self.fits(step.value)):
            run = list(group)
            for step in run:
                if fits and len(run) >= self.min_size and step.flow is n.Flow.PLAIN:
                    self.changed = True
                    bindings.append(n.Binding(step.var, step.value, n.Flow.LOCAL))
                else:
                    bindings.append(step)
        if joins and bindings[-1].flow is n.Flow.PLAIN:
            result = bindings.pop().value
        return n.block(bindings, result)

    def fits(self, step: n.Expr) -> bool:
        match step:
            case n.OpCall():
                return not OPERATORS[step.op].effectful
            case n.Call():
                return is_pure_callee(step.callee, self.module, self.pure_vars)
        return not isinstance(step, n.If | n.Match | n.RefNew | n.RefRead | n.RefWrite)
