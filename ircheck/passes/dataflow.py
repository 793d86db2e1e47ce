"""Conversion to dataflow blocks."""

import itertools

from ircheck.ir import nodes as n
from ircheck.ir.stack import tree_work
from ircheck.ir.traverse import free_vars
from ircheck.ops import OPERATORS
from ircheck.passes.anf import normalize
from ircheck.passes.editing import bind, descend, is_pure_callee, map_bodies, with_body


@tree_work()
def convert_to_dataflow(module: n.Module, *, min_size: int = 2) -> n.Module:
    """Makes a dataflow block of each run of `min_size` or more steps with no effect and no branch.

    Its outputs are the variables used after it or in a closure. A global in which it finds a run comes
    back in A-normal form.
    """

    def convert(body: n.Expr) -> n.Expr:
        converter = _Converter(module, min_size)
        converted = converter.visit(normalize(body))
        return converted if converter.changed else body

    return map_bodies(module, convert)


class _Converter:
    def __init__(self, module: n.Module, min_size: int) -> None:
        self.module = module
        self.min_size = min_size
        self.changed = False
        self.pure_vars: set[n.Var] = set()
        # The variables of the run that is being visited, and all that are used outside their own run.
        self.run: set[n.Var] = set()
        self.outputs: set[n.Var] = set()

    def visit(self, expr: n.Expr) -> n.Expr:
        match expr:
            case n.Var():
                if expr not in self.run:
                    self.outputs.add(expr)
                return expr
            case n.Block():
                return self.block(expr)
            case n.Function():
                around, self.run = self.run, set()
                if expr.opaque:
                    self.outputs.update(free_vars(expr))
                function = with_body(expr, self.visit)
                self.run = around
                return function
        return descend(expr, self.visit)

    def block(self, block: n.Block) -> n.Expr:
        steps, result = list(block.bindings), block.result
        # A last operator call joins the run before it. A last function call stays a tail call.
        joins = isinstance(result, n.OpCall) and self.fits(result)
        if joins:
            result = bind(steps, result)
        for step in steps:
            if is_pure_callee(step.value, self.module, self.pure_vars):
                self.pure_vars.add(step.var)

        visited = []
        for fits, group in itertools.groupby(steps, lambda step: self.fits(step.value)):
            run = list(group)
            converts = fits and len(run) >= self.min_size
            self.run = {step.var for step in run} if converts else set()
            visited += [(step, self.visit(step.value), converts) for step in run]
        self.run = set()
        result = self.visit(result)

        bindings = []
        for step, value, converts in visited:
            flow = step.flow
            if converts and flow is n.Flow.PLAIN:
                self.changed = True
                flow = n.Flow.OUTPUT if step.var in self.outputs else n.Flow.LOCAL
            bindings.append(n.Binding(step.var, value, flow))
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
