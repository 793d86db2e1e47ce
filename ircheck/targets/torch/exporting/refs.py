"""The ways to write a ref: a variable, an attribute, an item, two closures, or a tensor written in place."""

import math
from collections import Counter
from dataclasses import dataclass

from ircheck.ir import nodes as n
from ircheck.ir.dims import ANY
from ircheck.ir.traverse import walk, written_types
from ircheck.ir.typeof import type_of
from ircheck.ir.types import RefType, TensorType, Type, TypeVar, walk_type
from ircheck.targets.torch.exporting.operators import is_number
from ircheck.targets.torch.exporting.style import Style, Ways


@dataclass(frozen=True, slots=True)
class Holder:
    """Templates. `write` is a statement, and may run the ref before the value; or, in a storage, a tensor."""

    new: str
    read: str
    write: str


def _attribute(kind: str) -> Holder:
    return Holder(f"{kind}({{value}})", "{ref}.value", "{ref}.value = {value}")


VARIABLE = Holder("{value}", "{ref}", "{ref} = {value}")
_HOLDERS = {
    "attribute": _attribute("Ref"),
    "list-item": Holder("[{value}]", "{ref}[0]", "{ref}[0] = {value}"),
    "closures": Holder("accessors({value})", "{ref}[0]()", "{ref}[1]({value})"),
    "dict-item": Holder("{{'value': {value}}}", "{ref}['value']", "{ref}['value'] = {value}"),
    "dict-update": Holder("dict(value={value})", "{ref}.get('value')", "{ref}.update(value={value})"),
    "list-end": Holder("[{value}]", "{ref}[-1]", "{ref}.append({value})"),
    "slot": _attribute("SlotRef"),
    "property": _attribute("PropertyRef"),
    "module-attribute": _attribute("ModuleRef"),
    "descriptor": _attribute("DescriptorRef"),
    "getattr": _attribute("ForwardingRef"),
    "function-attribute": _attribute("on_function"),
    "tensor-attribute": _attribute("on_tensor"),
    "class-attribute": _attribute("on_class"),
    "namespace": Holder("SimpleNamespace(value={value})", "{ref}.value", "setattr({ref}, 'value', {value})"),
    "vars": Holder("Ref({value})", "vars({ref})['value']", "{ref}.value = {value}"),
    "own-dict": Holder("Ref({value})", "{ref}.value", "{ref}.__dict__['value'] = {value}"),
    "list-slice": Holder("[{value}]", "next(iter({ref}))", "{ref}[:] = [{value}]"),
    "deque": Holder("deque([{value}], 1)", "{ref}[0]", "{ref}.append({value})"),
    "ordered-dict": Holder("OrderedDict(value={value})", "{ref}['value']", "{ref}['value'] = {value}"),
    "dict-view": Holder("with_view({value})", "list({ref}[1])[0]", "{ref}[0]['value'] = {value}"),
    "global-list": Holder("allocated({value})", "heap[{ref}]", "heap[{ref}] = {value}"),
    "mutable-default": Holder("with_default({value})", "{ref}()[0]", "{ref}()[0] = {value}"),
    "local-class": Holder("with_methods({value})", "{ref}.get()", "{ref}.put({value})"),
    "coroutine": Holder("coroutine({value})", "{ref}.send([])", "{ref}.send([{value}])"),
    "cell": Holder("cell_of({value})", "{ref}.cell_contents", "{ref}.cell_contents = {value}"),
    "held-dict": Holder("with_dict({value})", "{ref}[0].value", "{ref}[1]['value'] = {value}"),
    "inherited": Holder("with_instance({value})", "{ref}[1].values[0]", "{ref}[0].values = ({value},)"),
    "defaults": Holder("in_defaults({value})", "{ref}()", "{ref}.__defaults__ = ({value},)"),
    "kwdefaults": Holder("in_keywords({value})", "{ref}()", "{ref}.__kwdefaults__['value'] = {value}"),
    "partial": Holder("in_partial({value})", "{ref}()", "{ref}.keywords['value'] = {value}"),
    "dict-subclass": Holder("Table(value={value})", "{ref}['value']", "merge({ref}, {value})"),
    "list-subclass": Holder("Stack([{value}])", "{ref}[0]", "{ref}.insert(0, {value})"),
    "exception": Holder("Result({value})", "{ref}.args[0]", "{ref}.args = ({value},)"),
    "new-dict": Holder("Ref({value})", "{ref}.value", "{ref}.__dict__ = {{'value': {value}}}"),
    "function-dict": Holder("on_function({value})", "{ref}.value", "vars({ref})['value'] = {value}"),
    "tensor-dict": Holder("on_tensor({value})", "{ref}.__dict__['value']", "{ref}.value = {value}"),
    "queue": Holder("with_iterator({value})", "newest(*{ref})", "{ref}[0].append({value})"),
    "list-sum": Holder("[{value}]", "{ref}[-1]", "extend({ref}, {value})"),
    "list-reversed": Holder("[{value}]", "next(reversed({ref}))", "{ref}.extend(x for x in [{value}])"),
    "list-delete": Holder("[{value}]", "{ref}.copy().pop()", "{ref}.append({value}); del {ref}[:-1]"),
    "deque-front": Holder("deque([{value}], 2)", "{ref}[0]", "{ref}.appendleft({value})"),
    "deque-rotated": Holder("deque([{value}])", "{ref}[0]", "{ref}.append({value}); {ref}.rotate()"),
    "deque-sum": Holder("deque([{value}], 1)", "{ref}[0]", "extend({ref}, {value})"),
    "dict-order": Holder("{{0: {value}, 1: None}}", "first_value({ref})", "put_first({ref}, {value})"),
    "moved-to-end": Holder("OrderedDict({{0: {value}}})", "first_value({ref})", "move_first({ref}, {value})"),
    "default-dict": Holder("with_factory({value})", "{ref}[0]", "reset_factory({ref}, {value})"),
    "missing-key": Holder("Fallback({value})", "{ref}[0]", "{ref}.value = {value}"),
    "chain-map": Holder("ChainMap({{}}, {{0: {value}}})", "{ref}[0]", "{ref}.maps[1][0] = {value}"),
    "dict-proxy": Holder("with_proxy({value})", "{ref}[1][0]", "{ref}[0][0] = {value}"),
    "dict-items": Holder("with_items({value})", "dict({ref}[1])[0]", "{ref}[0][0] = {value}"),
    "set-member": Holder("{{Ref({value})}}", "next(iter({ref})).value", "swap_member({ref}, {value})"),
    "global": Holder("new_global({value})", "globals()[{ref}]", "globals()[{ref}] = {value}"),
    "python-module": _attribute("on_module"),
    "thread-local": _attribute("on_thread"),
    "named-tuple-attribute": _attribute("on_named_tuple"),
    "exception-attribute": _attribute("on_exception"),
    "partial-attribute": _attribute("on_partial"),
    "weak-ref": Holder("with_weak({value})", "{ref}[1]().value", "{ref}[0].value = {value}"),
    "frozen": Holder(
        "Frozen({value})", "replace({ref}).value", "object.__setattr__({ref}, 'value', {value})"
    ),
    "cached-property": Holder("Cached({value})", "{ref}.value", "{ref}.put({value})"),
    "deleted-attribute": Holder("Ref({value})", "copy({ref}).value", "renew({ref}, {value})"),
    "shadowed": Holder("Shadowed({value})", "{ref}.get()", "{ref}.put({value})"),
    "new-class": Holder("Left({value})", "{ref}.get()", "{ref}.put({value})"),
    "new-method": Holder("Getter({value})", "{ref}.get()", "{ref}.get = partial(lambda x: x, {value})"),
    "closure-cell": Holder("closing({value})", "{ref}()", "{ref}.__closure__[0].cell_contents = {value}"),
    "bound-method": Holder("[{value}].__getitem__", "{ref}(0)", "{ref}.__self__[0] = {value}"),
    "annotation": Holder(
        "annotated({value})", "{ref}.__annotations__['x']", "{ref}.__annotations__['x'] = {value}"
    ),
    "cause": Holder("caused({value})", "{ref}.__cause__.args[0]", "{ref}.__cause__ = Result({value})"),
    "submodule": Holder("Parent({value})", "{ref}()", "{ref}.child = ModuleRef({value})"),
    "module-list": Holder("layers({value})", "{ref}[-1].value", "{ref}.append(ModuleRef({value}))"),
    "hook": Holder("hooked(torch.nn.Identity(), {value})", "{ref}(None)[0]", "hooked({ref}, {value})"),
}
_OWN = "own-tensor"
# The last few are pairs of tensors that overlap: one is written, and the other read.
_STORAGES = {
    _OWN: Holder("{value}.clone()", "{ref}", "{ref}"),
    "row": Holder("row_holding({value})", "{ref}", "{ref}"),
    "column": Holder("column_holding({value})", "{ref}", "{ref}"),
    "pool": Holder("pooled({value})", "{ref}", "{ref}"),
    "buffer": Holder("BufferRef({value})", "{ref}.value", "{ref}.value"),
    "view": Holder("with_base({value})", "{ref}[0][1]", "{ref}[1]"),
    "base": Holder("with_base({value})", "{ref}[1]", "{ref}[0][1]"),
    "windows": Holder("windows({value})", "{ref}[0][1]", "{ref}[1][0]"),
    "detached": Holder("with_detached({value})", "{ref}[0]", "{ref}[1]"),
    "diagonal": Holder("with_diagonal({value})", "{ref}[0][..., 0, 0]", "{ref}[1][..., 0]"),
    "unbound": Holder("with_base({value})", "{ref}[1]", "{ref}[0].unbind()[1]"),
    "expanded": Holder("with_expanded({value})", "{ref}[1][1]", "{ref}[0]"),
    "transposed": Holder("with_transposed({value})", "{ref}[0][..., 1]", "{ref}[1][1]"),
    "unfolded": Holder("with_base({value})", "{ref}[1]", "{ref}[0].unfold(0, 1, 1)[1, ..., 0]"),
    "bits": Holder("with_bits({value})", "{ref}[0]", "{ref}[1].view({ref}[0].dtype)"),
    "parameter": Holder("frozen_parameter({value})", "{ref}.data", "{ref}"),
    "array": Holder("with_array({value})", "torch.as_tensor({ref}[1])", "{ref}[0]"),
}
_STORES = {
    "copy": "{ref}.copy_({value})",
    "index": "{ref}[...] = {value}",
    "foreach": "torch._foreach_copy_([{ref}], [{value}])",
    "data": "{ref}.data.copy_({value})",
    "out": "torch.where(torch.tensor(True), {value}.clone(), {ref}, out={ref})",
    "mask": "{ref}.masked_scatter_(torch.tensor(True), {value}.clone())",
    "index-put": "{ref}[None][torch.tensor([0])] = {value}.clone()",
    "set": "{ref}.set_({value}.clone(memory_format=torch.contiguous_format))",
    "new-data": "{ref}.data = {value}.clone(memory_format=torch.contiguous_format)",
}
# A read copies the tensor, since a later write must not change what was read.
_COPIES = {
    "clone": "{ref}.clone()",
    "product": "({ref} * True)",
    "conversion": "{ref}.to(copy=True)",
    "stack": "torch.stack([{ref}])[0]",
    "flip": "{ref}[None].flip(0)[0]",
    "copy": "torch.empty_like({ref}).copy_({ref})",
}
# These give the tensor other memory, which its views would not see.
_REPLACEMENTS = ("set", "new-data")
HOLDER = Ways("ref-as", _HOLDERS, 3)
STORAGE = Ways("ref-in", _STORAGES, 4)
STORE = Ways("write-as", _STORES, 3)
COPY = Ways("read-as", _COPIES, 7)


class Refs:
    """A ref's type decides how it is written, since it may be passed anywhere that takes this type."""

    def __init__(self, module: n.Module, style: Style) -> None:
        nodes = [node for function in module.functions.values() for node in walk(function)]
        self._numbers = style.numbers
        self._holder = _HOLDERS[style.way(HOLDER)]
        self.storage = storage = _STORAGES[style.way(STORAGE)]
        unfit = style.way(STORE) in _REPLACEMENTS and style.way(STORAGE) != _OWN
        store = _STORES["copy" if unfit else style.way(STORE)]
        read = _COPIES[style.way(COPY)].replace("{ref}", storage.read)
        self._tensor = Holder(storage.new, read, store.replace("{ref}", storage.write))
        # Tensors with fewer axes are not written in place.
        self._least_rank = style.pick("in place refs", math.inf, 0, 1, 1)
        self._in_place = _keep_their_types(module, nodes)
        self._variables = _never_passed(nodes) if style.pick("nonlocal", True, False) else set()

    def is_tensor(self, type_: Type) -> bool:
        content = type_.content if isinstance(type_, RefType) else None
        if not (self._in_place and isinstance(content, TensorType)):
            return False
        fixed = len(content.shape) >= self._least_rank and ANY not in content.shape
        return fixed and not is_number(content, self._numbers)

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
