"""Operators that work element by element."""

import math

from ircheck.ir import nodes as n
from ircheck.ir.dtypes import INTEGER_RANGE
from ircheck.targets.kit.spelling import Spelling, on_floats, tensor_of
from ircheck.targets.torch.spellings.code import (
    Picker,
    along,
    dtype_code,
    is_static,
    number_as,
    number_code,
    rank_of,
    template,
)

INFIX = {
    "add": "+",
    "subtract": "-",
    "multiply": "*",
    "bitwise_and": "&",
    "bitwise_or": "|",
    "bitwise_xor": "^",
    "logical_and": "&",
    "logical_or": "|",
    "logical_xor": "^",
    "left_shift": "<<",
    "right_shift": ">>",
    "equal": "==",
    "not_equal": "!=",
    "less": "<",
    "less_equal": "<=",
    "greater": ">",
    "greater_equal": ">=",
}
# PyTorch's names, where they are not ours.
METHODS = {
    "subtract": "sub",
    "multiply": "mul",
    "negative": "neg",
    "left_shift": "bitwise_left_shift",
    "right_shift": "bitwise_right_shift",
    "equal": "eq",
    "not_equal": "ne",
    "less": "lt",
    "less_equal": "le",
    "greater": "gt",
    "greater_equal": "ge",
    "mod": "fmod",
    "power": "pow",
    "nn.relu": "relu",
}
_PREFIX = {"negative": "-", "bitwise_not": "~", "logical_not": "~"}
_UNARY = "abs cos erf exp log log2 rsqrt sigmoid sin sqrt tan tanh nn.relu"
_LIBRARY = "expm1 log1p sinh cosh asin acos atan asinh acosh atanh"
_TESTS = ("isfinite", "isinf", "isnan")
_FOREACH = "abs neg cos erf exp log rsqrt sigmoid sin sqrt tanh add sub mul maximum minimum"
# Further ways, for operands that are tensors of the result's type, which is not bool.
_SYNONYMS = {
    "subtract": ("torch.rsub({1}, {0})", "torch.add({0}, {1}, alpha=-1)"),
    "add": ("torch.addcmul({0}, {1}, torch.ones_like({1}))", "torch.sub({0}, {1}, alpha=-1)"),
    "multiply": (
        "torch.stack([{0}, {1}]).prod(0, dtype={0}.dtype)",
        "torch.einsum('...,...->...', {0}, {1})",
    ),
    "negative": ("({0} * -1)",),
    "maximum": ("{0}.clamp(min={1})", "torch.max({0}, {1})", "torch.stack([{0}, {1}]).amax(0)"),
    "minimum": ("{0}.clamp(max={1})", "torch.min({0}, {1})", "torch.stack([{0}, {1}], -1).amin(-1)"),
    "nn.relu": ("{0}.clamp_min(0)", "F.threshold({0}, 0, 0)", "{0}.masked_fill({0} < 0, 0)"),
    "sqrt": ("({0} ** 0.5)",),
    "rsqrt": ("({0} ** -0.5)",),
}
# Further ways, for operands that are bool.
_ON_MASKS = {
    "logical_and": ("({0} * {1})", "torch.minimum({0}, {1})", "torch.where({0}, {1}, False)"),
    "logical_or": ("({0} + {1})", "torch.maximum({0}, {1})", "torch.where({0}, True, {1})"),
    "logical_xor": ("({0} != {1})",),
    "logical_not": ("({0} == 0)", "({0} ^ True)"),
}
# What an operator that works in place is given.
_COPIES = ("{}.clone()", "{}.clone()", "row_holding({})", "column_holding({})")


def _function(name: str, operands: int, in_place: bool = True) -> Spelling:
    """As an operator of Python's, a function, a method, or a method that writes into a copy."""
    theirs = METHODS.get(name, name)

    def write(picker: Picker, call: n.OpCall, x: str, *rest: str) -> str:
        ways = [f"torch.{theirs}({', '.join((x, *rest))})", f"{x}.{theirs}({', '.join(rest)})"]
        if name in INFIX or name in _PREFIX:
            ways[:0] = [f"({x} {INFIX[name]} {rest[0]})" if rest else f"({_PREFIX[name]}{x})"] * 2
        keeps_type = tensor_of(call) == tensor_of(call.args[0]) and (operands == 1 or is_static(call))
        if in_place and keeps_type and picker.pick("in place", False, False, False, True):
            return f"{picker.pick('copy', *_COPIES).format(x)}.{theirs}_({', '.join(rest)})"
        alike = keeps_type and all(tensor_of(each) == tensor_of(call) for each in call.args)
        if alike and rank_of(call) and tensor_of(call).dtype == "bool":
            ways += [each.format(x, *rest) for each in _ON_MASKS.get(name, ())]
        elif alike and rank_of(call):
            ways += [each.format(x, *rest) for each in _SYNONYMS.get(name, ())]
            if theirs in _FOREACH.split():
                ways.append(f"torch._foreach_{theirs}({', '.join(f'[{each}]' for each in (x, *rest))})[0]")
                ways.append(f"torch.{theirs}({', '.join((x, *rest))}, out={x}.new_empty({x}.shape))")
        return picker.pick(name, *ways)

    return Spelling(write, theirs=theirs)


def _by_kind(floats: tuple[str, ...], others: tuple[str, ...], theirs: str = "") -> Spelling:
    def write(picker: Picker, call: n.OpCall, *operands: str) -> str:
        return picker.pick(call.op, *(floats if on_floats(call) else others)).format(*operands)

    return Spelling(write, theirs=theirs)


def _rounding(name: str, floats: str) -> Spelling:
    def write(picker: Picker, call: n.OpCall, x: str) -> str:
        if tensor_of(call).dtype == "bool":
            return f"{x}.clone()"
        return f"{floats if on_floats(call) else f'torch.{name}'}({x})"

    return Spelling(write)


def _clip(picker: Picker, call: n.OpCall, x: str) -> str:
    low, high = [number_as(call.attrs[key], tensor_of(call).dtype) for key in ("a_min", "a_max")]
    low_code, high_code = number_code(low), number_code(high)
    # Where the bounds cross, our lower one wins, and PyTorch's upper one.
    apart = f"{x}.clamp(max={high_code}).clamp(min={low_code})"
    ways = [f"{way}({x}, {low_code}, {high_code})" for way in ("torch.clamp", "F.hardtanh")]
    return apart if low > high else picker.pick("clip", *ways, apart)


def _where(picker: Picker, call: n.OpCall, condition: str, x: str, y: str) -> str:
    mask = condition if tensor_of(call.args[0]).dtype == "bool" else f"({condition} != 0)"
    ways = [f"torch.where({mask}, {x}, {y})", f"{x}.where({mask}, {y})"]
    if is_static(call) and tensor_of(call.args[0]).shape == tensor_of(call).shape:
        for kept, filler, whole, one, where in ((x, y, 1, 2, f"~{mask}"), (y, x, 2, 1, mask)):
            if (
                tensor_of(call.args[whole]) == tensor_of(call)
                and rank_of(call) > rank_of(call.args[one]) == 0
            ):
                ways += [f"{kept}.masked_fill({where}, {filler})", f"assigned({kept}, {where}, {filler})"]
    return picker.pick("where", *ways)


def _cast(picker: Picker, call: n.OpCall, x: str) -> str:
    given, made, dtype = tensor_of(call.args[0]).dtype, tensor_of(call).dtype, dtype_code(call)
    ways = [f"{x}.to({dtype})", f"{x}.type({dtype})", f"torch.empty_like({x}, dtype={dtype}).copy_({x})"]
    ways.append(f"{x}[None].prod(0, dtype={dtype})")
    if made == "bool":
        ways.append(f"({x} != 0)")
    elif given == "bool":
        ways += [f"torch.where({x}, 1, 0).to({dtype})", f"{x}.view(torch.uint8).to({dtype})"]
    elif {given, made} == {"int8", "uint8"}:
        ways.append(f"{x}.view({dtype})")
    return picker.pick("cast", *ways)


def _leaky_relu(picker: Picker, call: n.OpCall, x: str) -> str:
    return f"F.leaky_relu({x}, {number_code(number_as(call.attrs['alpha'], tensor_of(call).dtype))})"


def _aligned(call: n.OpCall, *parameters: str) -> list[str]:
    return [
        along(code, call.attrs["axis"], rank_of(call)) if rank_of(arg) else code
        for code, arg in zip(parameters, call.args[1:], strict=True)
    ]


def _quantize(picker: Picker, call: n.OpCall, x: str, *parameters: str) -> str:
    scale, zero_point = _aligned(call, *parameters)
    low, high = INTEGER_RANGE[call.attrs["out_dtype"]]
    steps = f"(round_away({x} / {scale}) + {zero_point}.float())"
    return f"{steps}.nan_to_num(0.0).clamp({low}, {high}).to({dtype_code(call)})"


def _dequantize(picker: Picker, call: n.OpCall, x: str, *parameters: str) -> str:
    scale, zero_point = _aligned(call, *parameters)
    value = f"(({x}.long() - {zero_point}.long()).float() * {scale})"
    return value if call.attrs["out_dtype"] == "float32" else f"{value}.clamp(-65504, 65504).half()"


ARITHMETIC: dict[str, Spelling] = {
    **{name: _function(name, 1) for name in (*_UNARY.split(), *_LIBRARY.split(), *_PREFIX)},
    **{name: _function(name, 1, in_place=False) for name in _TESTS},
    **{name: _function(name, 2) for name in (*INFIX, "mod", "power")},
    **{name: _function(name, 2, in_place=False) for name in ("maximum", "minimum")},
    **{name: _rounding(name, f"torch.{name}") for name in ("ceil", "floor", "trunc")},
    "round": _rounding("round", "round_away"),
    # PyTorch's sign of a NaN is 0.
    "sign": _by_kind(("torch.where({0}.isnan(), {0}, {0}.sign())",), ("torch.sign({0})",)),
    "divide": _by_kind(
        ("({0} / {1})", "torch.div({0}, {1})"), ("torch.div({0}, {1}, rounding_mode='trunc')",), "div truediv"
    ),
    # On floats, PyTorch's own two go by the exact quotient, and ours by the rounded one.
    "floor_divide": _by_kind(
        ("torch.floor({0} / {1})",),
        ("({0} // {1})", "torch.div({0}, {1}, rounding_mode='floor')"),
        "floor_divide floordiv",
    ),
    "floor_mod": _by_kind(
        ("({0} - torch.floor({0} / {1}) * {1})",), ("({0} % {1})", "torch.remainder({0}, {1})"), "remainder"
    ),
    "clip": Spelling(
        _clip, lambda c: not any(map(math.isnan, (c.attrs["a_min"], c.attrs["a_max"]))), "clamp"
    ),
    "where": Spelling(_where),
    "cast": Spelling(_cast, theirs="to type _to_copy convert_element_type"),
    "cast_like": template("{0}.type_as({1})", "{0}.to({1}.dtype)", theirs="type_as"),
    "copy": template("{0}.clone()", "{0}.contiguous()", "{0}.detach()", theirs="clone contiguous detach"),
    "nn.leaky_relu": Spelling(_leaky_relu, theirs="leaky_relu"),
    "nn.bias_add": Spelling(lambda picker, c, x, bias: f"({x} + {_aligned(c, bias)[0]})", theirs="add"),
    "qnn.quantize": Spelling(_quantize, lambda c: c.attrs["out_dtype"] in ("int8", "uint8", "int16")),
    "qnn.dequantize": Spelling(_dequantize),
    "debug": template("debug({0})"),
    "on_device": template("{0}"),
}
