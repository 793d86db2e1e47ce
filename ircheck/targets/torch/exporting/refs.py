"""The ways to write a ref: a variable, an attribute, an item, two closures, or a tensor written in place."""

from collections import Counter
from dataclasses import dataclass

from ircheck.ir import nodes as n
from ircheck.ir.dims import ANY
from ircheck.ir.traverse import walk, written_types
from ircheck.ir.typeof import type_of
from ircheck.ir.types import RefType, TensorType, Type, TypeVar, walk_type
from ircheck.targets.torch.exporting.operators import is_number
from ircheck.targets.torch.exporting.style import Style


@dataclass(frozen=True, slots=True)
class Holder:
    """Templates. `write` is a statement, and may run the ref before the value."""

    new: str
    read: str
    write: str


def _attribute(kind: str) -> Holder:
    return Holder(f"{kind}({{value}})", "{ref}.value", "{ref}.value = {value}")


VARIABLE = Holder("{value}", "{ref}", "{ref} = {value}")
_HOLDERS = (
    _attribute("Ref"),
    Holder("[{value}]", "{ref}[0]", "{ref}[0] = {value}"),
    Holder("accessors({value})", "{ref}[0]()", "{ref}[1]({value})"),
    Holder("{{'value': {value}}}", "{ref}['value']", "{ref}['value'] = {value}"),
    Holder("dict(value={value})", "{ref}.get('value')", "{ref}.update(value={value})"),
    Holder("[{value}]", "{ref}[-1]", "{ref}.append({value})"),
    _attribute("SlotRef"),
    _attribute("PropertyRef"),
    _attribute("ModuleRef"),
)
_STORAGES = ("{value}.clone()", "row_holding({value})", "column_holding({value})", "pooled({value})")
_STORES = ("{ref}.copy_({value})", "{ref}[...] = {value}", "torch._foreach_copy_([{ref}], [{value}])")
# The methods that update a tensor, for `r := r + x` and its like.
UPDATES = {"add": "add_", "subtract": "sub_", "multiply": "mul_", "bitwise_xor": "bitwise_xor_"}


class Refs:
    """A ref's type decides how it is written, since it may be passed anywhere that takes this type."""

    def __init__(self, module: n.Module, style: Style) -> None:
        nodes = [node for function in module.functions.values() for node in walk(function)]
        self._numbers = style.numbers
        self._holder = style.pick("holder", *_HOLDERS)
        self._tensor = Holder(
            style.pick("storage", *_STORAGES), "{ref}.clone()", style.pick("store", *_STORES)
        )
        self._in_place = style.pick("in place refs", False, True) and _keep_their_types(module, nodes)
        self._variables = _never_passed(nodes) if style.pick("nonlocal", True, False) else set()

    def is_tensor(self, type_: Type) -> bool:
        content = type_.content if isinstance(type_, RefType) else None
        if not (self._in_place and isinstance(content, TensorType)):
            return False
        return ANY not in content.shape and not is_number(content, self._numbers)

    def holder(self, ref: n.Expr) -> Holder:
        if self.is_tensor(type_of(ref)):
            return self._tensor
        return VARIABLE if ref in self._variables else self._holder


def _keep_their_types(module: n.Module, nodes: list[n.Expr]) -> bool:
    """Whether no generic code may see a ref as another kind than it was made as."""
    types = [each for node in nodes for each in written_types(node)]
    types += [type_of(node) for node in nodes if isinstance(node, n.RefNew)]
    types += [field for each in module.constructors().values() for field in each.fields]
    contents = [part.content for each in types for part in walk_type(each) if isinstance(part, RefType)]
    shapes = [each.shape for each in contents if isinstance(each, TensorType)]
    named = any(not isinstance(size, int) and size != ANY for shape in shapes for size in shape)
    generic = any(isinstance(each, TypeVar) for each in contents)
    return not generic and not (named and any(ANY in shape for shape in shapes))


def _never_passed(nodes: list[n.Expr]) -> set[n.Expr]:
    """The variables that are bound to a new ref, and are only ever read and written."""
    uses = Counter(node for node in nodes if isinstance(node, n.Var))
    direct = Counter(node.ref for node in nodes if isinstance(node, n.RefRead | n.RefWrite))
    bindings = [each for node in nodes if isinstance(node, n.Block) for each in node.bindings]
    return {x.var for x in bindings if isinstance(x.value, n.RefNew) and uses[x.var] == direct[x.var]}
