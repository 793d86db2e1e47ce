"""The words for what a program does beside calling operators. A finer word implies coarser ones."""

from collections.abc import Iterator

from ircheck import ir
from ircheck.ir.dtypes import INTEGERS
from ircheck.ir.traverse import reachable_globals, written_types
from ircheck.ir.types import walk_type
from ircheck.ops import OPERATORS

IMPLIES: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("if", "match", "branch_on_input"), ("branch",)),
    **dict.fromkeys(("call", "global", "closure", "polymorphism", "higher_order"), ("function",)),
    **dict.fromkeys(("ref_read", "ref_in_ref", "returned_ref"), ("ref",)),
    **dict.fromkeys(("debug", "effect_in_operand"), ("effect",)),
    "recursion": ("function",),
    "returned_function": ("function",),
    "computed_callee": ("call",),
    "call_in_branch": ("call", "branch"),
    "ref_write": ("ref", "effect"),
    "ref_argument": ("ref", "function"),
    "captured_ref": ("ref", "closure"),
    "function_in_ref": ("ref", "function"),
    "effect_in_branch": ("effect", "branch"),
    "effect_in_function": ("effect", "function"),
}
_NODES: dict[type, str] = {
    ir.If: "if",
    ir.Match: "match",
    ir.Construct: "data",
    ir.ConstructorRef: "data",
    ir.Projection: "tuple",
    ir.Call: "call",
    ir.RefNew: "ref",
    ir.RefRead: "ref_read",
    ir.RefWrite: "ref_write",
    ir.Cast: "match_cast",
}


def constructs_of(module: ir.Module) -> set[str]:
    found: set[str] = set()
    for name, function in module.functions.items():
        if name == "main":
            found.update(_holding(function.type.result, "returned_ref", "returned_function"))
        for node in ir.walk(function):
            found.update(_sizes(node), _of_node(module, name, node))
    if found & {"if", "match"} and "main" in module.functions and module.main.params:
        found.add("branch_on_input")
    return found


def details_of(module: ir.Module) -> set[str]:
    """No signature prints these, but an entry may ask for them."""
    found: set[str] = set()
    for node in (node for function in module.functions.values() for node in ir.walk(function)):
        # Signatures used to say so.
        if isinstance(node, ir.Cast):
            found.add("cast")
        if isinstance(node, ir.Block):
            found.update(_of_bindings(node))
        if isinstance(node, ir.OpCall):
            attributes = OPERATORS[node.op].attributes
            found.update(f"{node.op}.{x.name}" for x in attributes if node.attrs[x.name] != x.default)
            for part in (part for each in (node, *node.args) for part in walk_type(ir.type_of(each))):
                if isinstance(part, ir.TensorType):
                    found.add(part.dtype)
                    found.update(["integer"] * (part.dtype in INTEGERS), ["empty"] * (0 in part.shape))
    return found


def _of_bindings(block: ir.Block) -> Iterator[str]:
    if any(isinstance(each.value, ir.Constant) for each in block.bindings):
        yield "bound_constant"
    functions = {each.var: each.value for each in block.bindings if isinstance(each.var.type, ir.FuncType)}
    for inner in ir.walk(block) if functions else ():
        captured = ir.free_vars(inner) if isinstance(inner, ir.Function) else ()
        if any(functions.get(var, inner) is not inner for var in captured):
            yield "captured_function"


def _sizes(node: ir.Expr) -> Iterator[str]:
    for part in (part for type_ in written_types(node) for part in walk_type(type_)):
        for size in part.shape if isinstance(part, ir.TensorType) else ():
            if not isinstance(size, int):
                yield "dynamic_shape" if isinstance(size, ir.AnyDim) else "named_dim"


def _of_node(module: ir.Module, owner: str, node: ir.Expr) -> Iterator[str]:
    if type(node) in _NODES:
        yield _NODES[type(node)]
    if isinstance(node, ir.Call | ir.OpCall | ir.RefNew | ir.RefWrite) and any(
        _has_effect(each) for each in ir.children(node) if not isinstance(each, ir.Function)
    ):
        yield "effect_in_operand"
    match node:
        case ir.Tuple(fields) if fields:
            yield "tuple"
        case ir.OpCall("debug"):
            yield "debug"
        case ir.Global(name):
            yield "global"
            if name in module.functions and owner in reachable_globals(module, [name]):
                yield "recursion"
        case ir.Call(callee) if not isinstance(callee, ir.Var | ir.Global | ir.Function | ir.ConstructorRef):
            yield "computed_callee"
        case ir.RefNew(value):
            yield from _holding(ir.type_of(value), "ref_in_ref", "function_in_ref")
        case ir.Function() if node is not module.functions.get("main"):
            yield from _of_function(node)
        case ir.If() | ir.Match():
            arms = list(ir.children(node))[1:]
            if any(map(_has_effect, arms)):
                yield "effect_in_branch"
            if any(isinstance(inner, ir.Call) for arm in arms for inner in ir.walk(arm)):
                yield "call_in_branch"
        case ir.Block():
            for each in node.bindings:
                if each.flow is not ir.Flow.PLAIN:
                    yield "dataflow"
                if isinstance(each.value, ir.Function) and each.var in ir.free_vars(each.value):
                    yield "recursion"


def _of_function(function: ir.Function) -> Iterator[str]:
    yield "function"
    for param in function.params:
        yield from _holding(param.type, "ref_argument", "higher_order")
    for var in ir.free_vars(function):
        yield "closure"
        yield from _holding(var.type, "captured_ref", "closure")
    if function.type_params:
        yield "polymorphism"
    if _has_effect(function):
        yield "effect_in_function"


def _holding(type_: ir.Type, for_ref: str, for_function: str) -> Iterator[str]:
    if isinstance(type_, ir.RefType):
        yield for_ref
    elif isinstance(type_, ir.FuncType):
        yield for_function
    elif isinstance(type_, ir.TupleType):
        yield from (word for field in type_.fields for word in _holding(field, for_ref, for_function))


def _has_effect(expr: ir.Expr) -> bool:
    return any(
        isinstance(node, ir.RefWrite) or (isinstance(node, ir.OpCall) and node.op == "debug")
        for node in ir.walk(expr)
    )
