"""Operators that make tensors, or move their elements."""

import itertools
import math

from ircheck.ir import nodes as n
from ircheck.ir.types import exposed_tensors
from ircheck.targets.kit.spelling import Spelling, constant_in, tensor_of
from ircheck.targets.torch.spellings.code import (
    Picker,
    at_axis,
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
    if is_static(call) and picker.pick("as_strided", *[False] * 5, True):
        shape = [size for size in tensor_of(call).shape if isinstance(size, int)]
        strides = [math.prod(shape[at + 1 :]) for at in range(len(shape))]
        return f"{x}.contiguous().as_strided({shape}, {strides})"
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


def _slice(picker: Picker, call: n.OpCall, x: str) -> str:
    attrs, rank = call.attrs, rank_of(call)
    axes = range(len(attrs["begin"])) if attrs["axes"] is None else attrs["axes"]
    steps = itertools.chain(attrs["strides"], itertools.repeat(1))
    for axis, begin, end, step in zip(axes, attrs["begin"], attrs["end"], steps, strict=False):
        if attrs["slice_mode"] == "size":
            x += at_axis(axis % rank, f"{begin}:") + at_axis(axis % rank, f":{end}") * (end >= 0)
            continue
        size = tensor_of(call.args[0]).shape[axis]
        places = range(size)[begin:end:step] if isinstance(size, int) else None
        if places and picker.pick("slice", False, False, False, True):
            x += at_axis(axis % rank, f"torch.arange({places.start}, {places.stop}, {step})")
            continue
        if places and step > 0 and picker.pick("window", False, False, True):
            first, count = places.start, len(places)
            spanned = f"{x}.narrow({axis}, {first}, {places[-1] + 1 - first})"
            x = picker.pick(
                "kind of window",
                f"{spanned}.unfold({axis}, 1, {step}).squeeze(-1)",
                f"torch.slice_copy({x}, {axis}, {first}, {places.stop}, {step})",
                f"{x}.roll({-first}, {axis}){at_axis(axis % rank, f':{count * step}:{step}')}",
            )
            continue
        if step < 0:
            x, begin, end, step = f"{x}.flip({axis})", ~begin, ~end, -step
        x += at_axis(axis % rank, f"{begin or ''}:{end if end < _FAR else ''}:{step if step > 1 else ''}")
    return x


def _can_slice(call: n.OpCall) -> bool:
    return len(call.attrs["strides"]) <= len(call.attrs["begin"]) == len(call.attrs["end"])


def _take(picker: Picker, call: n.OpCall, x: str, indices: str) -> str:
    axis, rank = call.attrs["axis"], rank_of(call.args[1])
    x, axis = (f"{x}.flatten()", 0) if axis is None else (x, axis % rank_of(call.args[0]))
    size, indices = f"{x}.shape[{axis}]", f"{indices}.long()"
    modes = {"clip": f"{indices}.clamp(0, {size} - 1)", "wrap": f"({indices} % {size})", "fast": indices}
    indices = modes[call.attrs["mode"]]
    if rank and call.attrs["mode"] == "wrap" and picker.pick("from the end", False, True):
        return x + at_axis(axis, f"{indices} - {size}")
    if rank == 0:
        return f"{x}.index_select({axis}, {indices}[None]).squeeze({axis})"
    indexed = x + at_axis(axis, indices)
    ways = [indexed, *[f"{x}.index_select({axis}, {indices})"] * (rank == 1)]
    ways += [f"torch.take({x}, {indices})"] * (rank_of(call) == rank)
    ways += [f"F.embedding({indices}, {x})"] * (rank_of(call) == rank + 1 and axis == 0)
    return picker.pick("take", *ways)


def _expand_dims(picker: Picker, call: n.OpCall, x: str) -> str:
    axis, count = call.attrs["axis"] % (rank_of(call.args[0]) + 1), call.attrs["num_newaxis"]
    indexed = x + at_axis(axis, ", ".join(["None"] * count)) if count else x
    ways = [x + f".unsqueeze({call.attrs['axis']})" * count, f"{x}.clone()" + f".unsqueeze_({axis})" * count]
    return picker.pick("expand_dims", *ways, indexed)


def _squeeze(picker: Picker, call: n.OpCall, x: str) -> str:
    axes, shape = call.attrs["axis"], tensor_of(call.args[0]).shape
    axes = tuple([at for at, size in enumerate(shape) if size == 1]) if axes is None else axes
    selected = "".join(f".select({each}, 0)" for each in sorted({x % len(shape) for x in axes}, reverse=True))
    ways = (f".squeeze({axes})", f".clone().squeeze_({axes})", selected)
    return x + picker.pick("squeeze", *ways) if axes else x


def _transpose(picker: Picker, call: n.OpCall, x: str) -> str:
    rank = rank_of(call)
    axes = call.attrs["axes"] or tuple(reversed(range(rank)))
    moved = [at for at, axis in enumerate(axes) if axis % rank != at]
    permuted = f"{x}.permute({axes})"
    if len(moved) == 2:
        ways = [f"{x}.{way}({moved[0]}, {moved[1]})" for way in ("transpose", "clone().transpose_")]
        return picker.pick("transpose", *ways, permuted)
    return permuted


def _split(picker: Picker, call: n.OpCall, x: str) -> str:
    axis = call.attrs["axis"]
    sizes = [size for each in exposed_tensors(call.type) if isinstance(size := each.shape[axis], int)]
    ways = [f"torch.tensor_split({x}, {call.attrs['indices_or_sections']}, {axis})"]
    if is_static(call) and sum(sizes) == tensor_of(call.args[0]).shape[axis]:
        ways += [
            f"{x}.split({sizes}, {axis})",
            *[f"{x}.chunk({len(sizes)}, {axis})"] * (len(set(sizes)) == 1),
        ]
    return picker.pick("split", *ways)


def _scatter(picker: Picker, call: n.OpCall, x: str, indices: str, updates: str) -> str:
    axis, how = call.attrs["axis"], _SCATTERS[call.attrs["reduction"]]
    method, last = ("scatter_reduce", f", {how!r}") if how else ("scatter", "")
    args = f"({axis}, {indices}.long() % {x}.shape[{axis}], {updates}{last})"
    if how == "sum" and picker.pick("scatter_add", False, True):
        method, args = "scatter_add", args.replace(f"{last})", ")")
    if how in ("", "sum") and picker.pick("index_put", False, False, True):
        return f"put_along({x}, {axis}, {indices}.long(), {updates}, {bool(how)})"
    return picker.pick("scatter", f"{x}.{method}{args}", f"{x}.clone().{method}_{args}")


def _joining(*ways: str) -> Spelling:
    def write(picker: Picker, call: n.OpCall, *parts: str) -> str:
        return f"{picker.pick(call.op, *ways)}([{', '.join(parts)}], {call.attrs['axis']})"

    return Spelling(write, theirs=ways[0].removeprefix("torch."))


def _pad(picker: Picker, call: n.OpCall, x: str, value: str) -> str:
    widths, mode = call.attrs["pad_width"], call.attrs["pad_mode"]
    flat = tuple([width for pair in reversed(widths) for width in pair])
    if mode != "constant" and _pads_natively(call) and picker.pick("pad", False, True, True):
        return f"pad_lanes({x}, {widths}, {'replicate' if mode == 'edge' else mode!r})"
    if mode != "constant":
        return f"pad_{mode}({x}, {widths})"
    if not widths:
        return x
    if min(flat) >= 0 and picker.pick("pad by writes", False, False, False, True):
        return f"pad_by_writes({x}, {widths}, {converted(value, call.args[1], call)})"
    if number := _filler(call, 1):
        return f"F.pad({x}, {flat}, value={number})"
    return f"torch.where(F.pad(torch.ones_like({x}, dtype=torch.bool), {flat}), F.pad({x}, {flat}), " + (
        f"{converted(value, call.args[1], call)})"
    )


def _pads_natively(call: n.OpCall) -> bool:
    pairs = zip(tensor_of(call.args[0]).shape, call.attrs["pad_width"], strict=True)
    fits = all(isinstance(size, int) and 0 <= min(pair) <= max(pair) < size for size, pair in pairs)
    return fits and tensor_of(call).dtype != "bool"


def _repeat(picker: Picker, call: n.OpCall, x: str) -> str:
    axis, count = call.attrs["axis"] % rank_of(call), call.attrs["repeats"]
    indexed = x + at_axis(axis, f"torch.arange({x}.shape[{axis}] * {count}) // {count}")
    size = f"{x}.shape[{axis}]"
    counted = f"{x}.repeat_interleave(torch.full(({size},), {count}), {axis}, output_size={size} * {count})"
    return picker.pick("repeat", *[f"{x}.repeat_interleave({count}, {axis})"] * 2, indexed, counted)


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
        "{0}.expand({shape})",
        "{0}.broadcast_to({shape})",
        "{0}.new_empty({shape}).copy_({0})",
        "torch.expand_copy({0}, {shape})",
        theirs="expand broadcast_to",
    ),
    "concatenate": _joining("torch.cat", "torch.cat", "cat_by_writes", "cat_by_scatter", "cat_by_index"),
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
    "repeat": Spelling(_repeat, theirs="repeat_interleave"),
    "reverse": template(
        "{0}.flip({axis})",
        "torch.flip({0}, [{axis}])",
        "{0}.index_select({axis}, torch.arange({0}.shape[{axis}] - 1, -1, -1))",
        theirs="flip",
    ),
    "scatter_elements": Spelling(_scatter, theirs="scatter scatter_reduce"),
    "shape_of": template("torch.tensor({0}.shape, dtype=torch.int64).to({T})", theirs="size"),
    "split": Spelling(_split, theirs="tensor_split"),
    "squeeze": Spelling(_squeeze),
    "stack": _joining("torch.stack", "torch.stack", "stack_by_writes", "stack_by_scatter"),
    "strided_slice": Spelling(_slice, _can_slice, "slice getitem"),
    "take": Spelling(_take, lambda c: c.attrs["batch_dims"] == 0, "index index_select"),
    "tile": template("{0}.tile({reps})", theirs="tile repeat"),
    "transpose": Spelling(_transpose, theirs="transpose permute"),
}
