"""ONNX's operators on quantized integers."""

from ircheck.ir import nodes as n
from ircheck.ir.dtypes import INTEGER_RANGE
from ircheck.targets.kit.importing.arithmetic import product, round_to_even
from ircheck.targets.kit.importing.expressions import as_dtype, op, size_of, tensor_type
from ircheck.targets.kit.importing.formulas import add, clamp, divide, multiply, subtract
from ircheck.targets.kit.importing.shaping import expand
from ircheck.targets.kit.importing.sized import SizedBlock, along
from ircheck.targets.matmul import rank_of
from ircheck.targets.onnx.importing.images import convolution, with_bias
from ircheck.targets.onnx.importing.site import Converter, Site, scalar
from ircheck.targets.onnx.importing.tensors import read_dtype


def _spread(site: Site, index: int) -> n.Expr | None:
    """A scale or a zero point, in a shape that broadcasts against the first input."""
    value = site.get(index)
    if value is None or tensor_type(value).shape in ((), (1,)):
        return value and scalar(value)
    if not (length := site.attrs.get("block_size")):
        return along(value, site.axis, site.rank)
    blocks = divide(site.block.count_up(size_of(site[0], site.axis)), length)
    return op("take", value, blocks, axis=site.axis, mode="fast")


def centred(x: n.Expr, zero_point: n.Expr | None) -> n.Expr:
    x = as_dtype(x, "int32")
    return subtract(x, as_dtype(zero_point, "int32")) if zero_point else x


def _saturated(block: SizedBlock, steps: n.Expr, zero_point: n.Expr | None, dtype: str) -> n.Expr:
    steps = round_to_even(block, as_dtype(steps, "float32"))
    steps = add(steps, as_dtype(zero_point, "float32")) if zero_point else steps
    return as_dtype(clamp(steps, *INTEGER_RANGE[dtype]), dtype)


def _dtype_set(site: Site, name: str, otherwise: str) -> str:
    return read_dtype(site.attrs[name]) if site.attrs.get(name) else otherwise


def _quantize(site: Site) -> n.Expr:
    scale, zero_point = _spread(site, 1) or site[1], _spread(site, 2)
    dtype = _dtype_set(site, "output_dtype", tensor_type(zero_point).dtype if zero_point else "uint8")
    precision = _dtype_set(site, "precision", tensor_type(scale).dtype)
    steps = divide(as_dtype(site[0], precision), as_dtype(scale, precision))
    return _saturated(site.block, steps, zero_point, dtype)


def _dequantize(site: Site) -> n.Expr:
    scale, steps = _spread(site, 1) or site[1], centred(site[0], _spread(site, 2))
    result = multiply(as_dtype(steps, "float32"), as_dtype(scale, "float32"))
    return as_dtype(result, _dtype_set(site, "output_dtype", tensor_type(scale).dtype))


def _by_row(value: n.Expr | None, rank: int = 2) -> n.Expr | None:
    """A vector has an entry for each row of a left operand, or each output channel of a kernel."""
    if value is None or rank_of(value) != 1:
        return value
    return scalar(value) if tensor_type(value).shape == (1,) else expand(value, 1, rank - 1)


def _matmul_integer(site: Site, x: int, y: int, x_zero: int, y_zero: int) -> n.Expr:
    return product(
        site.block, centred(site[x], _by_row(site.get(x_zero))), centred(site[y], site.get(y_zero))
    )


def _conv_integer(site: Site, x: int, w: int, x_zero: int, w_zero: int) -> n.Expr:
    weights = centred(site[w], _by_row(site.get(w_zero), site.rank))
    return convolution(site, centred(site[x], site.get(x_zero)), weights)


def _requantized(site: Site, total: n.Expr, left: n.Expr | None, right: n.Expr | None) -> n.Expr:
    x_scale, w_scale, y_scale = (as_dtype(each, "float32") for each in (left, right, site[6]) if each)
    steps = multiply(as_dtype(total, "float32"), divide(multiply(x_scale, w_scale), y_scale))
    return _saturated(site.block, steps, site[7], tensor_type(site[7]).dtype)


def _qlinear_conv(site: Site) -> n.Expr:
    total = with_bias(_conv_integer(site, 0, 3, 2, 5), site.get(8))
    return _requantized(site, total, site[1], _by_row(site[4], site.rank - 1))


def _matmul_integer_to_float(site: Site) -> n.Expr:
    total = as_dtype(_matmul_integer(site, 0, 1, 4, 5), tensor_type(site[2]).dtype)
    result = multiply(total, multiply(site[2], site[3]))
    return add(result, site[6]) if site.get(6) else result


QUANTIZATION: dict[str, Converter] = {
    "ConvInteger": lambda site: _conv_integer(site, 0, 1, 2, 3),
    "DequantizeLinear": _dequantize,
    "MatMulInteger": lambda site: _matmul_integer(site, 0, 1, 2, 3),
    "QLinearConv": _qlinear_conv,
    "QLinearMatMul": lambda site: _requantized(
        site, _matmul_integer(site, 0, 3, 2, 5), _by_row(site[1]), site[4]
    ),
    "QuantizeLinear": _quantize,
    "com.microsoft.MatMulIntegerToFloat": _matmul_integer_to_float,
}
