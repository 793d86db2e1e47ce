"""Where a ref is a tensor, a person copies it only when they must, and writes only the part that changes."""

from collections.abc import Callable

from ircheck.ir import nodes as n
from ircheck.ir.traverse import walk
from ircheck.ir.typeof import type_of
from ircheck.ir.types import TensorType
from ircheck.targets.kit.spelling import tensor_of
from ircheck.targets.torch.exporting.refs import Refs
from ircheck.targets.torch.exporting.writer import Writer
from ircheck.targets.torch.spellings.code import at_axis, is_static

# For `r := r + x` and its like.
_UPDATES = {"add": "add", "subtract": "sub", "multiply": "mul", "maximum": "clamp_min"}
# However they are spelled, their result is no view of an operand.
_FRESH = (*_UPDATES, "minimum", "where", "reverse", "cumsum", "sum", "concatenate", "scatter_elements")
_SCATTERS = {"update": ("scatter_", "index_copy_"), "add": ("scatter_add_", "index_add_")}


class InPlace:
    """`expression` writes any expression, and gives its code."""

    def __init__(self, writer: Writer, refs: Refs, expression: Callable[[n.Expr], str]) -> None:
        self._writer = writer
        self._refs = refs
        self._expression = expression
        # The reads that need no copy, since what they give is used up before anything is written.
        self.uncopied: set[n.Expr] = set()

    def without_copies(self, call: n.OpCall, write: Callable[[n.OpCall], str]) -> str:
        reads = self._reads_in(call) if call.op in _FRESH or _is_tensor(call) else set()
        if reads <= self.uncopied:
            return write(call)
        self.uncopied |= reads
        return write(call) + ".clone()" * (call.op not in _FRESH)

    def _reads_in(self, expr: n.Expr) -> set[n.Expr]:
        reads = [x for x in walk(expr) if isinstance(x, n.RefRead)] if _is_quiet(expr) else []
        return {each for each in reads if self._refs.is_tensor(type_of(each.ref))}

    def updates(self, write: n.RefWrite) -> bool:
        """Writes a statement that changes the tensor, if the new value is made of the old one."""
        ref, value = write.ref, write.value
        if not (isinstance(ref, n.Var) and self._refs.is_tensor(ref.type) and _is_quiet(value)):
            return False
        if isinstance(value, n.RefRead):
            self.uncopied |= self._reads_in(value)
        if not (isinstance(value, n.OpCall) and value.args and _is_tensor(value)):
            return False
        tensor, line = self._refs.storage.write.format(ref=self._expression(ref)), None
        if value.op == "concatenate":
            line = self._into_slice(ref, tensor, value)
        elif _is_read_of(value.args[0], ref) and tensor_of(value).dtype != "bool":
            if value.op in _UPDATES:
                line = self._by_method(tensor, value)
            elif value.op == "scatter_elements" and value.attrs["reduction"] in _SCATTERS:
                line = self._by_scatter(tensor, value)
        self._writer.lines += [line] if line else []
        return line is not None

    def _by_method(self, tensor: str, call: n.OpCall) -> str:
        name, change = _UPDATES[call.op], self._expression(call.args[1])
        if type_of(call.args[1]) == call.type and self._writer.style.sometimes("foreach", 4):
            return f"torch._foreach_{name}_([{tensor}], [{change}])"
        return f"{tensor}.{name}_({change})"

    def _by_scatter(self, tensor: str, call: n.OpCall) -> str:
        axis, (_, indices, updates) = call.attrs["axis"] % len(tensor_of(call).shape), call.args
        scatter, by_index = _SCATTERS[call.attrs["reduction"]]
        places, values = self._expression(indices), self._expression(updates)
        places = f"({places}.long() % {tensor}.shape[{axis}])"
        ways = [f"{tensor}.{scatter}({axis}, {places}, {values})"]
        if _takes_whole_slices(call, axis):
            places += f"[{', '.join(':' if at == axis else '0' for at in range(len(tensor_of(call).shape)))}]"
            ways.append(f"{tensor}.{by_index}({axis}, {places}, {values})")
            ways += [f"{tensor}{at_axis(axis, places)} = {values}"] * (call.attrs["reduction"] == "update")
        return self._writer.style.pick("scatter in place", *ways)

    def _into_slice(self, ref: n.Var, tensor: str, call: n.OpCall) -> str | None:
        """For two parts, of which one is what the tensor has in that place already."""
        [parts], axis = call.args, call.attrs["axis"] % len(tensor_of(call).shape)
        if not (isinstance(parts, n.Tuple) and len(parts.fields) == 2 and is_static(parts)):
            return None
        cut, size = tensor_of(parts.fields[0]).shape[axis], tensor_of(call).shape[axis]
        for old, new, begin, end, rest in (
            (parts.fields[0], parts.fields[1], 0, cut, f"{cut}:"),
            (parts.fields[1], parts.fields[0], cut, size, f":{cut}"),
        ):
            same = {"begin": (begin,), "end": (end,), "strides": (1,), "axes": (axis,), "slice_mode": "end"}
            if not (isinstance(old, n.OpCall) and old.op == "strided_slice"):
                continue
            if _is_read_of(old.args[0], ref) and all(old.attrs[key] == x for key, x in same.items()):
                return f"{tensor}{at_axis(axis, rest)} = {self._expression(new)}"
        return None


def _is_tensor(call: n.OpCall) -> bool:
    """A scalar may be a Python number."""
    return isinstance(call.type, TensorType) and bool(call.type.shape)


def _is_quiet(expr: n.Expr) -> bool:
    return all(
        isinstance(x, n.Var | n.Constant | n.RefRead | n.Tuple)
        or (isinstance(x, n.OpCall) and x.op != "debug")
        for x in walk(expr)
    )


def _is_read_of(expr: n.Expr, ref: n.Var) -> bool:
    return isinstance(expr, n.RefRead) and expr.ref is ref


def _takes_whole_slices(scatter: n.OpCall, axis: int) -> bool:
    """Whether the indices vary along the axis alone, and span the other axes."""
    indices, shape = scatter.args[1], tensor_of(scatter).shape
    if not (isinstance(indices, n.OpCall) and indices.op == "broadcast_to" and is_static(scatter)):
        return False
    column, spread = tensor_of(indices.args[0]).shape, tensor_of(indices).shape
    others = [at for at in range(len(shape)) if at != axis]
    return len(column) == len(shape) and all(
        column[at] == 1 and spread[at] == shape[at] != 0 for at in others
    )
