"""Lambda lifting: function literals become globals that take what they captured as parameters."""

import itertools
from dataclasses import dataclass, replace

from ircheck.ir import nodes as n
from ircheck.ir.dims import DimVar
from ircheck.ir.stack import tree_work
from ircheck.ir.traverse import free_vars, map_children, walk
from ircheck.ir.types import FuncType, Type
from ircheck.passes.closing import Captures, Closed, captures_of, free_type_names, witnesses
from ircheck.passes.editing import settled, with_body
from ircheck.passes.eta import wrapper

# A function passes on the captures of those that it calls. Past this many it takes one closure in their
# place, or a chain of functions would grow quadratically.
_MAX_PASSED_ON = 16


@tree_work()
def lift_lambdas(module: n.Module) -> n.Module:
    """Calls go straight to the new global; a use as a value becomes a closure that only forwards to it.

    Left in place are such closures, opaque functions, the functions that those capture, and any function
    that captures a generic one which was left.
    """
    lifter = _Lifter(module)
    functions = {name: lifter.lift_from(name, each) for name, each in module.functions.items()}
    if not lifter.globals:
        return module
    return settled(module, replace(module, functions=functions | lifter.globals))


@dataclass(frozen=True, slots=True, eq=False)
class _Lifted:
    target: n.Global
    captures: Captures
    signature: FuncType
    pure: bool

    def call(self, args: tuple[n.Expr, ...], type_args: tuple[Type, ...]) -> n.Expr:
        return n.Call(self.target, (*self.captures.variables, *args), (*self.captures.type_vars, *type_args))

    def value(self) -> n.Expr:
        if self.captures.variables or self.captures.type_vars:
            return wrapper(self.signature, self.call, pure=self.pure)
        return self.target


class _Lifter:
    def __init__(self, module: n.Module) -> None:
        self.module = module
        self.globals: dict[str, n.Function] = {}
        self.names = set(module.functions)
        self.serials = itertools.count(1)
        self.owner = ""
        self.lifted: dict[n.Var, _Lifted] = {}
        self.witness: dict[DimVar, n.Var] = {}
        self.pinned: set[n.Var] = set()

    def lift_from(self, name: str, function: n.Function) -> n.Function:
        literals = [node for node in walk(function.body) if isinstance(node, n.Function)]
        if not literals:
            return function
        self.owner = name
        self.pinned = {var for literal in literals if literal.opaque for var in free_vars(literal)}
        return self.inside(function)

    def inside(self, function: n.Function) -> n.Function:
        self.witness.update(witnesses(function.dim_params, function.params))
        return with_body(function, self.visit)

    def visit(self, expr: n.Expr) -> n.Expr:
        match expr:
            case n.Var():
                return self.lifted[expr].value() if expr in self.lifted else expr
            case n.Block():
                bindings = [kept for binding in expr.bindings if (kept := self.binding(binding))]
                return n.block(bindings, self.visit(expr.result))
            case n.Function():
                lifted = self.lift(expr, None)
                return lifted.value() if lifted else self.inside(expr)
            case n.Call(callee=n.Var() | n.Function() as callee):
                lifted = self.lifted.get(callee) if isinstance(callee, n.Var) else self.lift(callee, None)
                if lifted:
                    return lifted.call(tuple([self.visit(arg) for arg in expr.args]), expr.type_args)
        return map_children(expr, self.visit)

    def binding(self, binding: n.Binding) -> n.Binding | None:
        var, value = binding.var, binding.value
        if isinstance(value, n.Cast):
            self.witness.update(dict.fromkeys(value.binds, var))
        if var in self.pinned:
            value = self.inside(value) if isinstance(value, n.Function) else self.visit(value)
        elif isinstance(value, n.Function) and (lifted := self.lift(value, var)):
            if len(lifted.captures.variables) <= _MAX_PASSED_ON or lifted.signature.generic:
                return None
            value = self.lifted.pop(var).value()
        elif isinstance(value, n.Var) and value in self.lifted:
            self.lifted[var] = self.lifted[value]
            return None
        elif isinstance(value, n.Global) and isinstance(value.type, FuncType) and value.type.generic:
            pure = self.module.functions[value.name].pure
            self.lifted[var] = _Lifted(value, Captures((), (), ()), value.type, pure)
            return None
        else:
            value = self.visit(value)
        return n.Binding(var, value, binding.flow)

    def lift(self, function: n.Function, var: n.Var | None) -> _Lifted | None:
        if function.opaque or _only_forwards(function):
            return None
        variables: list[n.Var] = []
        names = free_type_names(function)
        for free in free_vars(function):
            if free in self.lifted:
                variables += self.lifted[free].captures.variables
                names += self.lifted[free].captures.type_vars
            elif free is not var:
                variables.append(free)
        captures = captures_of(variables, names, self.witness)
        if captures is None:
            return None
        closed = Closed(function, captures)
        name = self.unused_name(f"{self.owner}_{var.name if var else 'lambda'}")
        lifted = _Lifted(n.Global(name, closed.type), captures, function.type, function.pure)
        if var:
            self.lifted[var] = lifted
        self.globals[name] = replace(closed.with_body(self.inside(function).body), private=True)
        return lifted

    def unused_name(self, hint: str) -> str:
        # A variable's name is any text, but a global's has to be printable as it is.
        name = stem = "".join(each if each.isascii() and each.isalnum() else "_" for each in hint)
        while name in self.names:
            name = f"{stem}{next(self.serials)}"
        self.names.add(name)
        return name


def _only_forwards(function: n.Function) -> bool:
    """Whether lifting it would leave the same kind of closure behind."""
    body = function.body
    if not (isinstance(body, n.Call) and isinstance(body.callee, n.Global)) or function.type.generic:
        return False
    split = len(body.args) - len(function.params)
    return body.args[split:] == function.params and all(isinstance(arg, n.Var) for arg in body.args)
