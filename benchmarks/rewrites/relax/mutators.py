"""Wrong Relax passes, written as `PyExprMutator`s."""

import sys
from pathlib import Path

from tvm import relax

sys.path.insert(0, str(Path(__file__).parents[1]))
from relax_support import dtype, floating, integer, is_call, mutator
from rewrite_support import Witness


def bits(expr):
    return int("".join(filter(str.isdigit, dtype(expr))) or 1)


@mutator(
    Witness(
        "x: float32[2]",
        '(cast(cast(%x, dtype="int32"), dtype="float32"), cast(cast(%x, dtype="float64"), dtype="float32"))',
        x=[1.5, 2],
    )
)
def astype_round_trip(call, producer, bug):
    """Drops a conversion there and back. Bug: as many bits need not hold the same numbers."""
    if not (is_call(call, "astype") and (inner := producer(call.args[0], "astype")) is not None):
        return None
    x, middle = inner.args[0], call.args[0]
    if dtype(x) != str(call.attrs.dtype) or bits(middle) < bits(x):
        return None
    if (
        bug
        or (integer(x) and integer(middle))
        or (floating(x) and floating(middle) and bits(middle) > bits(x))
    ):
        return x


@mutator(
    Witness(
        "x: int32[2, 2, 2]", "(reverse(reverse(%x, axis=1), axis=0), reverse(reverse(%x, axis=1), axis=1))"
    )
)
def cancel_flips(call, producer, bug):
    """Cancels two flips. Bug: compares the sizes of their axes, not the axes."""
    if is_call(call, "flip") and (inner := producer(call.args[0], "flip")) is not None:
        shape = [int(size) for size in inner.args[0].ty.shape.values]
        a, b = (int(each.attrs.axis) % len(shape) for each in (inner, call))
        if shape[a] == shape[b] if bug else a == b:
            return inner.args[0]


@mutator(
    Witness(
        "u: uint8[2], v: uint8[2], x: float32[2], y: float32[2]",
        "(negative(%u) < negative(%v), negative(%x) < negative(%y))",
        u=[0, 1],
        v=[3, 2],
    )
)
def compare_negations(call, producer, bug):
    """-a < -b is b < a. Bug: integers wrap."""
    if is_call(call, "less", "less_equal", "greater", "greater_equal"):
        a, b = (producer(arg, "negative") for arg in call.args)
        if a is not None and b is not None and (bug or floating(a.args[0])):
            return relax.Call(call.op, [b.args[0], a.args[0]])


@mutator(
    Witness(
        "x: float32[2], y: float32[2]",
        "let %a = nn.leaky_relu(%x, alpha=0.5f); "
        "(concatenate((%a, nn.leaky_relu(%y, alpha=0.25f))), "
        "concatenate((%a, nn.leaky_relu(%y, alpha=0.5f))))",
        y=[-4, 1],
    )
)
def activation_after_concat(call, producer, bug):
    """Applies one activation to a join, not to each part. Bug: does not compare the slopes."""
    if not (is_call(call, "concat") and isinstance(call.args[0], relax.Tuple)):
        return None
    parts = [producer(field, "nn.relu", "nn.leakyrelu") for field in call.args[0].fields]
    if not parts or any(part is None or not part.op.same_as(parts[0].op) for part in parts):
        return None
    if bug or is_call(parts[0], "nn.relu") or len({repr(part.attrs.alpha) for part in parts}) == 1:
        whole = relax.op.concat([part.args[0] for part in parts], call.attrs.axis)
        return relax.Call(parts[0].op, [whole], parts[0].attrs)


@mutator(
    Witness(
        "x: int8[3], y: int64[3]",
        '(sum(cast(%x, dtype="int32")), sum(cast(%y, dtype="int32")))',
        x=[100, 100, 1],
    )
)
def astype_after_sum(call, producer, bug):
    """Converts an integer sum, not each term. Bug: a narrow sum wraps sooner."""
    if is_call(call, "sum") and (inner := producer(call.args[0], "astype")) is not None:
        x, terms = inner.args[0], call.args[0]
        if integer(x) and integer(terms) and (bug or bits(x) >= bits(terms)):
            return relax.op.astype(relax.Call(call.op, [x], call.attrs), dtype(terms))
