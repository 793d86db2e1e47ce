"""What a program is made of. In a reduced program that is a fair guess at the cause of the failure."""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress

from ircheck import ir, ops
from ircheck.ir.errors import InputError
from ircheck.ir.traverse import reachable_globals, written_types
from ircheck.ir.types import walk_type
from ircheck.ops import OPERATORS

# For a program that has no other ingredient.
PLAIN = "plain"
_CONSTRUCTS: dict[type, str] = {
    ir.If: "if",
    ir.Match: "match",
    ir.Construct: "data",
    ir.ConstructorRef: "data",
    ir.Tuple: "tuple",
    ir.Projection: "tuple",
    ir.Function: "function",
    ir.Global: "function",
    ir.RefNew: "ref",
    ir.RefWrite: "ref_write",
    ir.Cast: "cast",
}
_SIBLINGS_TRIED, _SIBLINGS_NEEDED = 6, 2


def held_by(module: ir.Module) -> set[str]:
    """All that an entry or a group may ask for: constructs, operators and their families."""
    return with_families(_constructs(module) | _operators(module)) or {PLAIN}


def needed_by(module: ir.Module, still_fails: Callable[[ir.Module], bool]) -> set[str]:
    """Of a reduced program. An operator stands as its family if others of the family fail in its place."""
    needed = _constructs(module)
    for name in sorted(_operators(module)):
        failing = (each for each in _with_siblings(module, name) if still_fails(each))
        replaceable = all(next(failing, None) for _ in range(_SIBLINGS_NEEDED))
        needed.add(OPERATORS[name].family if replaceable else name)
    return needed or {PLAIN}


def with_families(ingredients: Collection[str]) -> set[str]:
    return {*ingredients, *[OPERATORS[name].family for name in operators_in(ingredients)]}


def operators_in(ingredients: Iterable[str]) -> set[str]:
    return {name for name in ingredients if name in OPERATORS and name not in _CONSTRUCTS.values()}


def same_cause(left: Collection[str], right: Collection[str]) -> bool:
    """Whether two reduced programs need the same operators, and one needs all that the other does."""
    one, other = set(left), set(right)
    return operators_in(one) == operators_in(other) and (one <= other or other <= one)


def _operators(module: ir.Module) -> set[str]:
    return {
        node.op for each in module.functions.values() for node in ir.walk(each) if isinstance(node, ir.OpCall)
    }


def _constructs(module: ir.Module) -> set[str]:
    found: set[str] = set()
    for name, function in module.functions.items():
        for node in ir.walk(function):
            found.update(_finer_constructs(module, name, node))
            if type(node) in _CONSTRUCTS and node is not function:
                found.add(_CONSTRUCTS[type(node)])
    return found


def _finer_constructs(module: ir.Module, owner: str, node: ir.Expr) -> Iterator[str]:
    for part in (part for type_ in written_types(node) for part in walk_type(type_)):
        for size in part.shape if isinstance(part, ir.TensorType) else ():
            if not isinstance(size, int):
                yield "dynamic_shape" if isinstance(size, ir.AnyDim) else "named_dim"
    match node:
        case ir.Global(name):
            yield "global"
            if name in module.functions and owner in reachable_globals(module, [name]):
                yield "recursion"
        case ir.Function():
            if node is not module.functions[owner] and ir.free_vars(node):
                yield "closure"
            if node.type_params:
                yield "polymorphism"
        case ir.Block():
            for each in node.bindings:
                if each.flow is not ir.Flow.PLAIN:
                    yield "dataflow"
                if isinstance(each.value, ir.Function) and each.var in ir.free_vars(each.value):
                    yield "recursion"


def _with_siblings(module: ir.Module, name: str) -> list[ir.Module]:
    """The program with each call of one operator given to another of its family, where the types allow."""
    found: list[ir.Module] = []
    for sibling in (x for x in OPERATORS.values() if x.family == OPERATORS[name].family and x.name != name):
        if len(found) < _SIBLINGS_TRIED:
            with suppress(InputError):
                found.append(ir.rewrite(module, lambda expr: _swapped(expr, name, sibling)))  # noqa: B023
    return found


def _swapped(expr: ir.Expr, name: str, sibling: ops.Operator) -> ir.Expr:
    if not isinstance(expr, ir.OpCall) or expr.op != name:
        return expr
    shared = {each.name: expr.attrs[each.name] for each in sibling.attributes if each.name in expr.attrs}
    call = ops.call(sibling.name, *expr.args, **shared)
    if call.type != expr.type:
        raise InputError(f"{sibling.name} gives another type")
    return call
