"""The layers of neural networks."""

from ircheck.ir import nodes as n
from ircheck.ir.dtypes import FLOATS, INTEGER_RANGE
from ircheck.ops.windows import relaid, slides
from ircheck.targets.kit.spelling import Spelling, on_floats, tensor_of
from ircheck.targets.torch.spellings.code import (
    Picker,
    along,
    converted,
    number_as,
    number_code,
    rank_of,
    template,
)


def _matmul(picker: Picker, call: n.OpCall, *operands: str) -> str:
    x, y = [converted(code, arg, call) for code, arg in zip(operands, call.args, strict=True)]
    if call.op == "nn.dense":
        return picker.pick("dense", f"F.linear({x}, {y})", f"({x} @ {y}.t())", f"torch.inner({x}, {y})")
    x, y = x + ".mT" * call.attrs["transpose_a"], y + ".mT" * call.attrs["transpose_b"]
    ways = [f"({x} @ {y})", f"torch.matmul({x}, {y})", f"torch.einsum('...ij,...jk->...ik', {x}, {y})"]
    if all(rank_of(each) == 2 for each in call.args):
        ways.append(f"torch.addmm({x}.new_ones(()), {x}, {y}, beta=0)")
    return picker.pick("matmul", *ways)


def _relaid(x: str, source: str, target: str) -> str:
    return x if source == target else f"{x}.permute({relaid(range(len(source)), source, target)})"


def _margins(call: n.OpCall, ceil_mode: bool = False) -> tuple[int, ...]:
    """For `F.pad`. One stride less one more makes room for the window that overhangs."""
    pairs = [(each.before, each.after + (each.stride - 1) * ceil_mode) for each in slides(call.attrs)]
    return tuple([width for pair in reversed(pairs) for width in pair])


def _even_padding(call: n.OpCall) -> tuple[int, ...] | None:
    even = all(each.before == each.after for each in slides(call.attrs))
    return tuple([each.before for each in slides(call.attrs)]) if even else None


def _is_never_empty(call: n.OpCall) -> bool:
    return all(0 not in tensor_of(each).shape for each in (call, *call.args))


def _convolution(picker: Picker, call: n.OpCall, *operands: str) -> str:
    attrs, axes = call.attrs, "W" if call.op == "nn.conv1d" else "HW"
    x, weight = [converted(code, arg, call) for code, arg in zip(operands, call.args, strict=True)]
    x, weight = (
        _relaid(x, attrs["data_layout"], f"NC{axes}"),
        _relaid(weight, attrs["kernel_layout"], f"OI{axes}"),
    )
    if (padding := _even_padding(call)) is None:
        x = f"F.pad({x}, {_margins(call)})"
    options = f"None, {attrs['strides']}, {padding or 0}, {attrs['dilation']}, {attrs['groups']}"
    return _relaid(f"F.{call.op[3:]}({x}, {weight}, {options})", f"NC{axes}", attrs["data_layout"])


def _pools_alike(call: n.OpCall) -> bool:
    """Whether PyTorch takes this padding, and keeps the same windows."""
    attrs, padding = call.attrs, _even_padding(call)
    if padding is None or attrs["dilation"] != (1, 1):
        return False
    return all(
        2 * margin <= size and not (attrs["ceil_mode"] and stride + margin > size)
        for margin, size, stride in zip(padding, attrs["pool_size"], attrs["strides"], strict=True)
    )


def _pool(picker: Picker, call: n.OpCall, x: str) -> str:
    attrs, dtype = call.attrs, tensor_of(call).dtype
    x, window = _relaid(x, attrs["layout"], "NCHW"), f"{attrs['pool_size']}, {attrs['strides']}"
    if _pools_alike(call):
        counted = f", count_include_pad={attrs['count_include_pad']}" if call.op == "nn.avg_pool2d" else ""
        pooled = (
            f"F.{call.op[3:]}({x}, {window}, {_even_padding(call)}, ceil_mode={attrs['ceil_mode']}{counted})"
        )
    else:
        least = "-torch.inf" if dtype in FLOATS else INTEGER_RANGE[dtype][0]
        padded = f"F.pad({x}, {_margins(call, attrs['ceil_mode'])}, value={least})"
        pooled = f"F.max_pool2d({padded}, {window}, 0, {attrs['dilation']})"
    if call.op == "nn.max_pool2d" and picker.pick("pool", False, False, True):
        pooled = f"{pooled[:-1]}, return_indices=True)[0]"
    return _relaid(pooled, "NCHW", attrs["layout"])


def _affine(call: n.OpCall, gamma: str, beta: str) -> str:
    """The last arguments of both of PyTorch's functions."""
    epsilon = number_code(number_as(call.attrs["epsilon"], tensor_of(call).dtype))
    return (
        f"{gamma if call.attrs['scale'] else None}, {beta if call.attrs['center'] else None}, eps={epsilon}"
    )


def _layer_norm(picker: Picker, call: n.OpCall, x: str, gamma: str, beta: str) -> str:
    axis = call.attrs["axis"]
    last = axis % rank_of(call) == rank_of(call) - 1
    lanes = x if last else f"{x}.movedim({axis}, -1)"
    normal = f"F.layer_norm({lanes}, ({x}.shape[{axis}],), {_affine(call, gamma, beta)})"
    return normal if last else f"{normal}.movedim(-1, {axis})"


def _batch_norm(picker: Picker, call: n.OpCall, x: str, gamma: str, beta: str, mean: str, var: str) -> str:
    """PyTorch's own distributes the scale over `x - mean`, which our error intervals do not allow."""
    attrs, epsilon = call.attrs, number_code(number_as(call.attrs["epsilon"], tensor_of(call).dtype))
    scale, shift, centre, spread = [
        along(each, attrs["axis"], rank_of(call)) for each in (gamma, beta, mean, var)
    ]
    normal = f"({x} - {centre}) / torch.sqrt({spread} + {epsilon})"
    return f"({normal}{f' * {scale}' * attrs['scale']}{f' + {shift}' * attrs['center']}, {mean}, {var})"


NETWORKS: dict[str, Spelling] = {
    **dict.fromkeys(
        ("nn.dense", "nn.matmul", "nn.batch_matmul"),
        Spelling(_matmul, lambda c: tensor_of(c).dtype != "bool", "matmul linear mm bmm addmm"),
    ),
    **{
        f"nn.{name}": Spelling(
            _convolution, lambda c: tensor_of(c).dtype in FLOATS and _is_never_empty(c), f"{name} convolution"
        )
        for name in ("conv1d", "conv2d")
    },
    **{
        f"nn.{name}": template(
            f"F.{name}({{0}}, {{axis}})", f"{{0}}.{name}({{axis}})", theirs=f"{name} _{name}"
        )
        for name in ("softmax", "log_softmax")
    },
    "nn.max_pool2d": Spelling(_pool, _is_never_empty, "max_pool2d"),
    "nn.avg_pool2d": Spelling(
        _pool, lambda c: on_floats(c) and _is_never_empty(c) and _pools_alike(c), "avg_pool2d"
    ),
    "nn.layer_norm": Spelling(_layer_norm, theirs="layer_norm native_layer_norm"),
    "nn.batch_norm": Spelling(_batch_norm),
    "nn.dropout": template("(F.dropout({0}, training=False), torch.ones_like({0}))", theirs="dropout"),
}
