"""Operators that make tensors, or move their elements."""

import itertools

from ircheck.ir import nodes as n
from ircheck.targets.kit.spelling import Spelling, constant_in, tensor_of
from ircheck.targets.torch.spellings.code import (
    Picker,
    converted,
    dtype_code,
    is_static,
    number_code,
    rank_of,
    template,
)

# An end this far out is the end of the axis.
_FAR = 2**31 - 1
_SCATTERS = {"update": "", "add": "sum", "mul": "prod", "max": "amax", "min": "amin"}


def _listed(call: n.OpCall, position: int, code: str) -> str:
    known = constant_in(call.args[position])
    return f"{code}.tolist()" if known is None else str(known)


def _filler(call: n.OpCall, position: int) -> str | None:
    """A number for an operand, if it is a constant that PyTorch takes exactly."""
    value = constant_in(call.args[position])
    if value is None or dtype_code(call.args[position]) != dtype_code(call):
        return None
    return number_code(value) if isinstance(value, float) or abs(value) < 2**53 else None


def _full(picker: Picker, call: n.OpCall, value: str) -> str:
    if number := _filler(call, 0):
        return f"torch.full({call.attrs['shape']}, {number}, dtype={dtype_code(call)})"
    return f"{converted(value, call.args[0], call)}.expand({call.attrs['shape']})"


def _full_like(picker: Picker, call: n.OpCall, x: str, value: str) -> str:
    if number := _filler(call, 1):
        return f"torch.full_like({x}, {number})"
    value = converted(value, call.args[1], call)
    return picker.pick("full_like", f"{value}.expand_as({x})", f"torch.empty_like({x}).fill_({value})")


def _arange(picker: Picker, call: n.OpCall, *bounds: str) -> str:
    codes = [
        f"{code}.item()" if (value := constant_in(arg)) is None else number_code(value)
        for arg, code in zip(call.args, bounds, strict=True)
    ]
    return f"torch.arange({', '.join(codes)}, dtype={dtype_code(call)})"


def _reshape(picker: Picker, call: n.OpCall, x: str, vector: str = "") -> str:
    method = picker.pick("reshape", "reshape", "reshape", "contiguous().view")
    if is_static(call):
        return f"{x}.{method}({tensor_of(call).shape})"
    codes = _listed(call, 1, vector) if vector else list(call.attrs["newshape"])
    if vector or (0 in call.attrs["newshape"] and not call.attrs["allowzero"]):
        return f"reshape({x}, {codes})"
    return f"{x}.{method}({codes})"


def _can_reshape(call: n.OpCall) -> bool:
    if call.op == "dyn.reshape":
        return is_static(call) or not call.attrs["allowzero"]
    return is_static(call) or min(call.attrs["newshape"], default=0) >= -1


def _at(axis: int, index: str) -> str:
    return f"[{':, ' * axis}{index}]"


def _slice(picker: Picker, call: n.OpCall, x: str) -> str:
    attrs, rank = call.attrs, rank_of(call)
    axes = range(len(attrs["begin"])) if attrs["axes"] is None else attrs["axes"]
    steps = itertools.chain(attrs["strides"], itertools.repeat(1))
    for axis, begin, end, step in zip(axes, attrs["begin"], attrs["end"], steps, strict=False):
        if attrs["slice_mode"] == "size":
            x += _at(axis % rank, f"{begin}:") + _at(axis % rank, f":{end}") * (end >= 0)
            continue
        if step < 0:
            x, begin, end, step = f"{x}.flip({axis})", ~begin, ~end, -step
        x += _at(axis % rank, f"{begin or ''}:{end if end < _FAR else ''}:{step if step > 1 else ''}")
    return x


def _can_slice(call: n.OpCall) -> bool:
    return len(call.attrs["strides"]) <= len(call.attrs["begin"]) == len(call.attrs["end"])


def _take(picker: Picker, call: n.OpCall, x: str, indices: str) -> str:
    axis, rank = call.attrs["axis"], rank_of(call.args[1])
    x, axis = (f"{x}.flatten()", 0) if axis is None else (x, axis % rank_of(call.args[0]))
    size, indices = f"{x}.shape[{axis}]", f"{indices}.long()"
    modes = {"clip": f"{indices}.clamp(0, {size} - 1)", "wrap": f"({indices} % {size})", "fast": indices}
    indices = modes[call.attrs["mode"]]
    if rank == 0:
        return f"{x}.index_select({axis}, {indices}[None]).squeeze({axis})"
    indexed = x + _at(axis, indices)
    return picker.pick("take", indexed, f"{x}.index_select({axis}, {indices})") if rank == 1 else indexed


def _expand_dims(picker: Picker, call: n.OpCall, x: str) -> str:
    axis, count = call.attrs["axis"] % (rank_of(call.args[0]) + 1), call.attrs["num_newaxis"]
    indexed = x + _at(axis, ", ".join(["None"] * count)) if count else x
    return picker.pick("expand_dims", x + f".unsqueeze({call.attrs['axis']})" * count, indexed)


def _squeeze(picker: Picker, call: n.OpCall, x: str) -> str:
    axes, shape = call.attrs["axis"], tensor_of(call.args[0]).shape
    axes = tuple([at for at, size in enumerate(shape) if size == 1]) if axes is None else axes
    return f"{x}.squeeze({axes})" if axes else x


def _transpose(picker: Picker, call: n.OpCall, x: str) -> str:
    rank = rank_of(call)
    axes = call.attrs["axes"] or tuple(reversed(range(rank)))
    moved = [at for at, axis in enumerate(axes) if axis % rank != at]
    permuted = f"{x}.permute({axes})"
    if len(moved) == 2:
        return picker.pick("transpose", f"{x}.transpose({moved[0]}, {moved[1]})", permuted)
    return permuted


def _split(picker: Picker, call: n.OpCall, x: str) -> str:
    return f"torch.tensor_split({x}, {call.attrs['indices_or_sections']}, {call.attrs['axis']})"


def _scatter(picker: Picker, call: n.OpCall, x: str, indices: str, updates: str) -> str:
    axis, how = call.attrs["axis"], _SCATTERS[call.attrs["reduction"]]
    method, last = ("scatter_reduce", f", {how!r}") if how else ("scatter", "")
    args = f"({axis}, {indices}.long() % {x}.shape[{axis}], {updates}{last})"
    return picker.pick("scatter", f"{x}.{method}{args}", f"{x}.clone().{method}_{args}")


def _joining(*ways: str) -> Spelling:
    def write(picker: Picker, call: n.OpCall, *parts: str) -> str:
        return f"{picker.pick(call.op, *ways)}([{', '.join(parts)}], {call.attrs['axis']})"

    return Spelling(write, theirs=ways[0].removeprefix("torch."))


def _pad(picker: Picker, call: n.OpCall, x: str, value: str) -> str:
    widths, mode = call.attrs["pad_width"], call.attrs["pad_mode"]
    flat = tuple([width for pair in reversed(widths) for width in pair])
    if mode != "constant":
        return f"pad_{mode}({x}, {widths})"
    if not widths:
        return x
    if number := _filler(call, 1):
        return f"F.pad({x}, {flat}, value={number})"
    return f"torch.where(F.pad(torch.ones_like({x}, dtype=torch.bool), {flat}), F.pad({x}, {flat}), " + (
        f"{converted(value, call.args[1], call)})"
    )


def _can_pad(call: n.OpCall) -> bool:
    """PyTorch crops before it pads, so it cannot crop the padding."""
    sizes = [size if isinstance(size, int) else 0 for size in tensor_of(call.args[0]).shape]
    pairs = zip(sizes, call.attrs["pad_width"], strict=True)
    return all(size + min(before, 0) + min(after, 0) >= 0 for size, (before, after) in pairs)


SHAPING: dict[str, Spelling] = {
    **{name: template(f"torch.{name}({{shape}}, dtype={{T}})") for name in ("zeros", "ones")},
    **{name: template(f"torch.{name}({{0}})") for name in ("zeros_like", "ones_like")},
    **dict.fromkeys(("reshape", "dyn.reshape"), Spelling(_reshape, _can_reshape, "reshape view")),
    "arange": Spelling(_arange),
    "broadcast_to": template(
        "{0}.expand({shape})", "{0}.broadcast_to({shape})", theirs="expand broadcast_to"
    ),
    "concatenate": _joining("torch.cat", "torch.cat", "cat_by_writes"),
    "dyn.tile": Spelling(lambda picker, c, x, reps: f"{x}.tile({_listed(c, 1, reps)})", theirs="tile"),
    "dyn.zeros": Spelling(
        lambda picker, c, sizes: f"torch.zeros({_listed(c, 0, sizes)}, dtype={dtype_code(c)})"
    ),
    "expand_dims": Spelling(_expand_dims, theirs="unsqueeze"),
    "full": Spelling(_full),
    "full_like": Spelling(_full_like),
    "gather": template("torch.gather({0}, {axis}, {1}.long())"),
    "ndarray_size": template("torch.tensor({0}.numel()).to({T})", theirs="numel"),
    "nn.pad": Spelling(_pad, _can_pad, "pad constant_pad_nd"),
    "repeat": template("{0}.repeat_interleave({repeats}, {axis})", theirs="repeat_interleave"),
    "reverse": template("{0}.flip({axis})", "torch.flip({0}, [{axis}])", theirs="flip"),
    "scatter_elements": Spelling(_scatter, theirs="scatter scatter_reduce"),
    "shape_of": template("torch.tensor({0}.shape, dtype=torch.int64).to({T})", theirs="size"),
    "split": Spelling(_split, theirs="tensor_split"),
    "squeeze": Spelling(_squeeze),
    "stack": _joining("torch.stack"),
    "strided_slice": Spelling(_slice, _can_slice, "slice getitem"),
    "take": Spelling(_take, lambda c: c.attrs["batch_dims"] == 0, "index index_select"),
    "tile": template("{0}.tile({reps})", theirs="tile repeat"),
    "transpose": Spelling(_transpose, theirs="transpose permute"),
}
