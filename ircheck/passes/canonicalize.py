"""Binding canonicalization: removes the bindings and tuples that only pass a value along."""

from ircheck.ir import nodes as n
from ircheck.ir.stack import tree_work
from ircheck.ir.traverse import free_vars, map_children
from ircheck.ir.typeof import cast_to
from ircheck.ir.types import TupleType
from ircheck.passes.editing import ATOMS, map_bodies, rename, settled, splice


@tree_work()
def canonicalize_bindings(module: n.Module) -> n.Module:
    """Folds aliases, fields of known tuples, repacked tuples, casts there and back, and `let %x = e; %x`.

    A block that is a binding's value joins the block around it.
    """

    def canonicalize(body: n.Expr) -> n.Expr:
        folder = _Folder()
        folded = folder.visit(body)
        return folded if folder.changed else body

    return settled(module, map_bodies(module, canonicalize))


class _Folder:
    def __init__(self) -> None:
        self.changed = False
        self.aliases: dict[n.Var, n.Expr] = {}
        self.values: dict[n.Var, n.Expr] = {}

    def visit(self, expr: n.Expr) -> n.Expr:
        match expr:
            case n.Var():
                return self.aliases.get(expr, expr)
            case n.Block():
                return self.block(expr)
            case n.Function() if expr.opaque:
                return rename(expr, self.aliases)
        expr = map_children(expr, self.visit)
        if isinstance(expr, n.Projection | n.Tuple | n.Cast) and (simpler := self.simplify(expr)):
            self.changed = True
            return simpler
        return expr

    def block(self, block: n.Block) -> n.Expr:
        bindings: list[n.Binding] = []
        for binding in block.bindings:
            visited = self.visit(binding.value)
            value = splice(bindings, visited, binding.flow)
            self.changed |= value is not visited
            if isinstance(value, n.Var | n.Global):
                self.aliases[binding.var] = value
                self.changed = True
            else:
                self.values[binding.var] = value
                bindings.append(n.Binding(binding.var, value, binding.flow))
        result = self.visit(block.result)
        if bindings and result is bindings[-1].var and _needs_no_name(bindings[-1]):
            self.changed = True
            result = bindings.pop().value
        return n.block(bindings, result)

    def simplify(self, expr: n.Projection | n.Tuple | n.Cast) -> n.Expr | None:
        if isinstance(expr, n.Tuple):
            return self.unpacked_from(expr)
        source = self.definition(expr.value)
        if isinstance(expr, n.Projection):
            if not isinstance(source, n.Tuple):
                return None
            # The fields of a named tuple have run already. Those of a literal still have to.
            affected = source.fields if source is expr.value else (source.fields[expr.index],)
            return source.fields[expr.index] if all(isinstance(each, ATOMS) for each in affected) else None
        if expr.binds:
            return None
        if isinstance(source, n.Cast) and isinstance(source.value, n.Var) and source.value.type == expr.type:
            return source.value
        return expr.value if cast_to(expr.value, expr.type) is expr.value else None

    def unpacked_from(self, packed: n.Tuple) -> n.Var | None:
        """`%t`, for `(%t.0, %t.1)`."""
        whole = None
        for index, field in enumerate(packed.fields):
            part = self.definition(field)
            if not (isinstance(part, n.Projection) and part.index == index and isinstance(part.value, n.Var)):
                return None
            if whole not in (None, part.value):
                return None
            whole = part.value
        if whole and isinstance(whole.type, TupleType) and len(whole.type.fields) == len(packed.fields):
            return whole
        return None

    def definition(self, expr: n.Expr) -> n.Expr:
        return self.values.get(expr, expr) if isinstance(expr, n.Var) else expr


def _needs_no_name(binding: n.Binding) -> bool:
    value = binding.value
    if binding.flow is not n.Flow.PLAIN or (isinstance(value, n.Cast) and value.binds):
        return False
    return not (isinstance(value, n.Function) and binding.var in free_vars(value))
