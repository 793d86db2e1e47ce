"""Edge cases whose answers are written out, since the reference and a kernel could be wrong together."""

from math import inf, nan

import numpy as np
import pytest

from ircheck.interpreter import interpret
from ircheck.ir.dtypes import NUMPY_DTYPE, array
from ircheck.ir.runs import Trapped
from ircheck.llvm import compile_module
from ircheck.oracles.compare import difference
from ircheck.text import parse


def runs(body, dtype, *args):
    params = ", ".join(f"%{name}: Tensor[(?), {dtype}]" for name in "xy"[: len(args)])
    module, tensors = parse(f"def @main({params}) {{ {body} }}"), [array(each, dtype) for each in args]
    return interpret(module, tensors), compile_module(module)(tensors)


@pytest.mark.parametrize(
    ("body", "dtype", "args", "expected"),
    [
        ("negative(%x)", "uint8", [[1, 0]], [255, 0]),
        ("abs(%x)", "int16", [[-32768]], [-32768]),
        ("sign(%x)", "bfloat16", [[-0.0, nan, -inf]], [0.0, nan, -1]),
        ("round(%x)", "float32", [[0.49999997, -2.5, -0.2, 8388609]], [0.0, -3, -0.0, 8388609]),
        ("rsqrt(%x)", "float16", [[0.0, inf, -1]], [inf, 0.0, nan]),
        ("sigmoid(%x)", "float64", [[-inf, inf, 0]], [0.0, 1, 0.5]),
        ("clip(%x, a_min=3f, a_max=1f)", "float32", [[0, 2, nan]], [3, 3, nan]),
        ("clip(%x, a_min=-2.9f, a_max=2.9f)", "int8", [[-9, 9]], [-2, 2]),
        ("%x / %y", "int8", [[-7, -128], [2, -1]], [-3, -128]),
        ("floor_divide(%x, %y)", "int64", [[-7, -(2**63)], [2, -1]], [-4, -(2**63)]),
        ("floor_divide(%x, %y)", "float32", [[1], [0.1]], [10]),
        ("mod(%x, %y)", "float32", [[-7, 1, 1], [2, 0, inf]], [-1, nan, 1]),
        ("floor_mod(%x, %y)", "float32", [[-7, 1, 1], [2, 0.1, inf]], [1, 0.0, nan]),
        ("power(%x, %y)", "float32", [[0, nan, -8, -inf], [0, 0, 0.5, 0.5]], [1, 1, nan, inf]),
        ("maximum(%x, %y)", "float16", [[-0.0, 0.0, nan], [0.0, -0.0, 1]], [0.0, 0.0, nan]),
        ("left_shift(%x, %y)", "int8", [[-1, 1, 1], [7, 8, -1]], [-128, 0, 0]),
        ("right_shift(%x, %y)", "int32", [[-8, -8, 8], [1, 32, -1]], [-4, -1, 0]),
        ("where(%x, %y, %x)", "float32", [[nan, -0.0], [1, 1]], [1, -0.0]),
        ('cast_like(cast(%x, dtype="int8"), %x)', "float32", [[-1.9, 300, -inf, nan]], [-1, 127, -128, 0]),
        ("mean(%x)", "int8", [[100, 100]], -28),
        ("mean(%x)", "float32", [[]], nan),
        ("sum(%x)", "bfloat16", [[256, 1, 1, 1, 1]], 256),
        ("prod(%x)", "float16", [[300, 300, 0.001]], inf),
        ("max(%x)", "float32", [[]], -inf),
        ("min(%x)", "float64", [[0.0, -0.0, 0.0]], -0.0),
        ("variance(%x, %y, unbiased=True)", "float32", [[1, 3, 5], [1]], 10),
        ("argmax(%x, select_last_index=True)", "int32", [[2, 2, 1]], 1),
        ("cumsum(%x, exclusive=True)", "uint8", [[200, 100, 1]], [0, 200, 44]),
    ],
)
def test_both_engines_give_the_documented_value(body, dtype, args, expected):
    for run in runs(body, dtype, *args):
        assert difference(array(expected, dtype), run.result()) is None


@pytest.mark.parametrize(
    ("body", "args", "trap"),
    [
        ("mod(%x, %y)", [[1, 2], [1, 0]], "division-by-zero"),
        ("mean(%x)", [[]], "division-by-zero"),
        ('arange(0, 3, sum(%x), dtype="int32")', [[0]], "division-by-zero"),
        ("argmin(%x)", [[]], "shape-mismatch"),
        ("%x + %y", [[1, 2], [1, 2, 3]], "shape-mismatch"),
        ("collapse_sum_like(%x, %y)", [[1], [1, 2]], "shape-mismatch"),
    ],
)
def test_both_engines_give_the_documented_trap(body, args, trap):
    assert [run.outcome for run in runs(body, "int32", *args)] == [Trapped(trap)] * 2


@pytest.mark.parametrize("dtype", ["bfloat16", "float32", "float64"])
def test_power_treats_a_signalling_nan_like_any_other(dtype):
    bits = f"u{NUMPY_DTYPE[dtype].itemsize}"
    signalling = (array([inf], dtype).view(bits) + 1).view(NUMPY_DTYPE[dtype])
    for run in (
        *runs("power(%x, %y)", dtype, signalling, [0]),
        *runs("power(%x, %y)", dtype, [1], signalling),
    ):
        assert run.result() == np.ones(1)
