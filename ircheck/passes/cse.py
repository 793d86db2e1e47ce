"""Common-subexpression elimination, by numbering the values of the A-normal form."""

from collections.abc import Hashable

from ircheck.ir import nodes as n
from ircheck.ir.stack import tree_work
from ircheck.ir.traverse import map_children
from ircheck.ops import OPERATORS
from ircheck.passes.anf import normalize
from ircheck.passes.editing import is_pure_callee, map_bodies, rename, settled


@tree_work()
def eliminate_common_subexpressions(module: n.Module, *, calls_only: bool = False) -> n.Module:
    """Reuses a value that has surely been computed already. Nothing is moved, and no effect is merged.

    `calls_only` limits it to calls of operators and pure functions. A global in which it finds
    something comes back in A-normal form.
    """
    numbering = _Numbering(module, calls_only)
    shared = map_bodies(module, numbering.body)
    return settled(module, shared) if numbering.saw_local else shared


class _Numbering:
    def __init__(self, module: n.Module, calls_only: bool) -> None:
        self.module = module
        self.calls_only = calls_only
        self.changed = False
        self.saw_local = False
        self.available: dict[Hashable, n.Var] = {}
        self.replaced: dict[n.Var, n.Expr] = {}
        self.aliases: dict[n.Var, Hashable] = {}
        self.pure_vars: set[n.Var] = set()

    def body(self, body: n.Expr) -> n.Expr:
        self.changed = False
        shared = self.scope(normalize(body))
        return shared if self.changed else body

    def scope(self, expr: n.Expr) -> n.Expr:
        outer = len(self.available)
        kept = []
        for binding in expr.bindings if isinstance(expr, n.Block) else ():
            var = binding.var
            self.saw_local |= binding.flow is n.Flow.LOCAL
            if is_pure_callee(binding.value, self.module, self.pure_vars):
                self.pure_vars.add(var)
            value = self.step(binding.value)
            key = self.key(value)
            if earlier := self.reuse(key):
                self.replaced[var] = earlier
                continue
            if isinstance(value, n.Var | n.Global | n.Constant):
                self.aliases[var] = self.number(value)
            if key is not None:
                self.available[key] = var
            kept.append(n.Binding(var, value, binding.flow))
        result = self.step(expr.result if isinstance(expr, n.Block) else expr)
        if not isinstance(result, n.Constant):
            result = self.reuse(self.key(result)) or result
        while len(self.available) > outer:
            self.available.popitem()
        return n.block(kept, result)

    def step(self, expr: n.Expr) -> n.Expr:
        match expr:
            case n.Var():
                return self.replaced.get(expr, expr)
            case n.Constant():
                return expr
            case n.Function() if expr.opaque:
                return rename(expr, self.replaced)
            case n.Function() | n.If() | n.Match():
                return map_children(expr, self.scope)
        return map_children(expr, self.step)

    def reuse(self, key: Hashable) -> n.Var | None:
        earlier = self.available.get(key)
        self.changed |= earlier is not None
        return earlier

    def key(self, expr: n.Expr) -> Hashable:
        """Equal for steps that give the same value, and None for one that must not be merged."""
        match expr:
            case n.OpCall() if not OPERATORS[expr.op].effectful:
                return n.OpCall, expr.op, expr.attrs, self.numbers(expr.args)
            case n.Call() if is_pure_callee(expr.callee, self.module, self.pure_vars):
                return n.Call, self.number(expr.callee), expr.type_args, self.numbers(expr.args)
            case _ if self.calls_only:
                return None
            case n.Constant() | n.Tuple():
                return self.number(expr)
            case n.Projection():
                return n.Projection, expr.index, self.number(expr.value)
            case n.Construct():
                return n.Construct, expr.constructor.name, expr.type_args, self.numbers(expr.args)
            case n.Cast() if not expr.binds:
                return n.Cast, expr.type, self.number(expr.value)
        return None

    def number(self, operand: n.Expr) -> Hashable:
        match operand:
            case n.Var():
                return self.aliases.get(operand, operand)
            case n.Constant():
                # By bits, since 0.0 and -0.0 are different values.
                return n.Constant, operand.value.dtype, operand.value.shape, operand.value.tobytes()
            case n.Global():
                return operand.name
            case n.Tuple():
                return n.Tuple, self.numbers(operand.fields)
        return operand

    def numbers(self, operands: tuple[n.Expr, ...]) -> Hashable:
        return tuple([self.number(operand) for operand in operands])
