"""What dataflow blocks and pure functions claim: finds the claims that are false, or withdraws them."""

from dataclasses import dataclass, replace
from typing import TypeAlias

from ircheck.ir import nodes as n
from ircheck.ir.errors import CheckError
from ircheck.ir.stack import deep_stack
from ircheck.ir.traverse import children, map_children
from ircheck.ops import OPERATORS

_Callee: TypeAlias = n.Function | n.ConstructorRef


@dataclass(frozen=True, slots=True)
class _FalseClaim:
    claimant: n.Binding | n.Function
    # What the binding can still claim.
    fallback: n.Flow
    error: CheckError


def check_claims(module: n.Module) -> None:
    false_claims = _Audit(module).false_claims
    if false_claims:
        raise false_claims[0].error


@deep_stack()
def settle_claims(module: n.Module) -> n.Module:
    """Weakens each dataflow or purity claim that no longer holds, as it may not once code has moved."""
    while (audit := _Audit(module)).false_claims:
        fallbacks = {claim.claimant: claim.fallback for claim in reversed(audit.false_claims)}
        # Callers lose their purity in the same round, or a chain of them would take a round for each.
        impure = [claimant for claimant in fallbacks if isinstance(claimant, n.Function)]
        while impure:
            for caller in audit.pure_callers.pop(impure.pop(), ()):
                fallbacks[caller] = n.Flow.PLAIN
                impure.append(caller)
        module = _withdraw(module, fallbacks)
    return module


def _withdraw(module: n.Module, fallbacks: dict[n.Binding | n.Function, n.Flow]) -> n.Module:
    def function(old: n.Function) -> n.Function:
        return replace(old, body=visit(old.body), pure=old.pure and old not in fallbacks)

    def visit(expr: n.Expr) -> n.Expr:
        if isinstance(expr, n.Function):
            return function(expr)
        if not isinstance(expr, n.Block):
            return map_children(expr, visit)
        bindings = [n.Binding(b.var, visit(b.value), fallbacks.get(b, b.flow)) for b in expr.bindings]
        return n.Block(tuple(bindings), visit(expr.result))

    return replace(module, functions={name: function(each) for name, each in module.functions.items()})


def _describe(node: n.Expr) -> str:
    if isinstance(node, n.OpCall):
        return f"a call of {node.op}"
    names = {n.If: "an if", n.Match: "a match", n.Call: "a call of a function that is not marked pure"}
    return names.get(type(node), "an operation on a reference")


class _Audit:
    def __init__(self, module: n.Module) -> None:
        self.module = module
        self.false_claims: list[_FalseClaim] = []
        self.pure_vars: dict[n.Var, _Callee] = {}
        self.pure_callers: dict[_Callee, list[n.Function]] = {}
        # Each LOCAL variable's binding, and the one function that may use it until its block ends.
        self.locals: dict[n.Var, tuple[n.Binding, n.Function | None]] = {}
        self.function: n.Function | None = None
        self.trail: list[object] = []
        # The effects and branches met so far in the current function.
        self.effects: list[n.Expr] = []
        self.branches: list[n.Expr] = []
        for function in module.functions.values():
            self.visit(function)

    def refute(self, claimant: n.Binding | n.Function, fallback: n.Flow, message: str, *at: object) -> None:
        self.false_claims.append(_FalseClaim(claimant, fallback, CheckError(message, *at, *self.trail[::-1])))

    def pure_callee(self, expr: n.Expr) -> _Callee | None:
        """What `expr` stands for, if that is known and claims to be pure."""
        if isinstance(expr, n.Var):
            return self.pure_vars.get(expr)
        if isinstance(expr, n.Global):
            expr = self.module.functions[expr.name]
        if isinstance(expr, n.Function):
            return expr if expr.pure else None
        return expr if isinstance(expr, n.ConstructorRef) else None

    def visit(self, expr: n.Expr) -> None:
        if isinstance(expr, n.Var):
            if expr in self.locals and self.locals[expr][1] is not self.function:
                binding, owner = self.locals[expr]
                use = "captured by a closure" if owner else "used outside it"
                message = f"%{expr.name} is local to its dataflow block, but is {use}: make it an output"
                self.refute(binding, n.Flow.OUTPUT, message)
            return
        self.trail.append(expr)
        if isinstance(expr, n.Function):
            self.visit_function(expr)
        elif isinstance(expr, n.Block):
            self.visit_block(expr)
        else:
            for child in children(expr):
                self.visit(child)
            if isinstance(expr, n.If | n.Match):
                self.branches.append(expr)
            elif isinstance(expr, n.Call) and (callee := self.pure_callee(expr.callee)):
                if self.function and self.function.pure:
                    self.pure_callers.setdefault(callee, []).append(self.function)
            elif self.may_have_effect(expr):
                self.effects.append(expr)
        self.trail.pop()

    def may_have_effect(self, expr: n.Expr) -> bool:
        if isinstance(expr, n.OpCall):
            return OPERATORS[expr.op].effectful
        return isinstance(expr, n.Call | n.RefNew | n.RefRead | n.RefWrite)

    def visit_function(self, function: n.Function) -> None:
        outer = self.function, self.effects, self.branches
        self.function, self.effects, self.branches = function, [], []
        self.visit(function.body)
        if function.pure and self.effects:
            effect = self.effects[0]
            self.refute(function, n.Flow.PLAIN, f"a pure function cannot hold {_describe(effect)}", effect)
        self.function, self.effects, self.branches = outer

    def visit_block(self, block: n.Block) -> None:
        open_locals: list[n.Binding] = []
        for binding in block.bindings:
            if binding.flow is n.Flow.PLAIN:
                self.close(open_locals)
            elif binding.flow is n.Flow.LOCAL:
                self.locals[binding.var] = binding, self.function
                open_locals.append(binding)
            if callee := self.pure_callee(binding.value):
                self.pure_vars[binding.var] = callee
            effects, branches = len(self.effects), len(self.branches)
            self.trail.append(binding)
            self.visit(binding.value)
            if binding.flow is not n.Flow.PLAIN:
                for node in (self.effects[effects:] + self.branches[branches:])[:1]:
                    self.refute(
                        binding, n.Flow.PLAIN, f"a dataflow block cannot hold {_describe(node)}", node
                    )
            self.trail.pop()
        self.close(open_locals)
        self.visit(block.result)

    def close(self, open_locals: list[n.Binding]) -> None:
        while open_locals:
            binding = open_locals.pop()
            self.locals[binding.var] = binding, None
