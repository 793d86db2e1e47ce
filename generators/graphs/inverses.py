"""Calls that take a result back to its operand's type, which is what rewrites like to cancel."""

from typing import Any

from ircheck.generators.graphs.builder import Builder, shared_attributes
from ircheck.generators.graphs.graph import call_behind, operands_of, tensor_type
from ircheck.ir import nodes as n
from ircheck.ir.types import TupleType
from ircheck.ops import OPERATORS

_OPPOSITES = {"exp": "log", "add": "subtract", "multiply": "divide", "left_shift": "right_shift"}
_OPPOSITES |= {"qnn.quantize": "qnn.dequantize"}
_OPPOSITES |= {second: first for first, second in _OPPOSITES.items()}
_GROWING = ("nn.pad", "concatenate", "tile")


def undo(builder: Builder, value: n.Expr, result: n.Expr) -> n.Expr | None:
    """Does to `value` what would undo the call behind `result`, or else that call again."""
    call = call_behind(result)
    if call is None or not call.args:
        return None
    source, *others = operands_of(call)
    before, after = tensor_type(source), tensor_type(result)
    rank = len(before.shape)
    name, operands = call.op, [value]
    attrs: dict[str, Any] = dict(call.attrs)
    if name == "transpose" and attrs["axes"]:
        order = [axis % rank for axis in attrs["axes"]]
        attrs = {"axes": tuple([order.index(axis) for axis in range(rank)])}
    elif name in _OPPOSITES:
        name, operands = _OPPOSITES[name], [value, *others]
        attrs |= {"out_dtype": before.dtype} if attrs else {}
    elif name == "expand_dims":
        first = attrs["axis"] % (rank + 1)
        name, attrs = "squeeze", {"axis": tuple(range(first, first + attrs["num_newaxis"]))}
    elif name == "squeeze" and len(attrs["axis"]) == 1:
        name, attrs = "expand_dims", {"axis": attrs["axis"][0]}
    elif name == "concatenate" and builder.choose.chance(0.6):
        sizes = [tensor_type(each).shape[attrs["axis"]] for each in operands_of(call)]
        cuts = tuple([sum(sizes[:count]) for count in range(1, len(sizes))])
        even = len(set(sizes)) == 1 and builder.choose.chance(0.5)
        name, attrs = "split", attrs | {"indices_or_sections": len(sizes) if even else cuts}
    elif name in _GROWING and len(after.shape) == rank:
        begin = tuple([pair[0] for pair in attrs.get("pad_width", [(0, 0)] * rank)])
        end = tuple([first + size for first, size in zip(begin, before.shape, strict=True)])
        name, attrs = "strided_slice", {"begin": begin, "end": end, "strides": (1,) * rank}
    elif name == "stack":
        return _as_field(builder, builder.fit("take", [value], shared_attributes(OPERATORS["take"], attrs)))
    elif before.dtype != after.dtype:
        name, attrs = "cast", {"dtype": before.dtype}
    elif before.shape != after.shape and name != "transpose" and not isinstance(call.type, TupleType):
        for name, key in (("reshape", "newshape"), ("broadcast_to", "shape")):
            if made := builder.call(name, operands, {key: before.shape}):
                return made
        return _as_field(builder, builder.repeat(call, operands))
    else:
        operands += others
    return _as_field(builder, builder.call(name, operands, attrs))


def _as_field(builder: Builder, call: n.OpCall | None) -> n.Expr | None:
    return call and builder.field(call)
