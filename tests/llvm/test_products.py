import numpy as np
import pytest

from ircheck.interpreter import interpret
from ircheck.ir import TensorType
from ircheck.ir.runs import Trapped
from ircheck.llvm import compile_module
from ircheck.text import parse


def module_of(call, x, y, dtype="float32"):
    return parse(f"def @main(%x: {TensorType(x, dtype)}, %y: {TensorType(y, dtype)}) {{ {call} }}")


@pytest.mark.parametrize(
    ("call", "x", "y", "dtype"),
    [
        ("nn.dense(%x, %y)", (131, 257), (129, 257), "float32"),
        ('nn.matmul(%x, %y, transpose_a=True, out_dtype="int32")', (257, 131), (257, 129), "int8"),
        ("nn.batch_matmul(%x, %y)", (1, 67, 257), (3, 257, 129), "float64"),
        (
            "nn.conv2d(%x, %y, strides=[2, 1], padding=[1, 0, 2, 1], groups=2)",
            (2, 32, 41, 37),
            (34, 16, 3, 3),
            "float32",
        ),
        (
            'nn.conv2d(%x, %y, dilation=[1, 2], data_layout="NHWC", kernel_layout="HWIO")',
            (1, 31, 29, 24),
            (3, 3, 24, 35),
            "float32",
        ),
    ],
)
def test_a_large_product_of_small_integers_equals_the_interpreters(call, x, y, dtype):
    module, random = module_of(call, x, y, dtype), np.random.default_rng(0)
    args = [random.integers(-3, 4, shape).astype(dtype) for shape in (x, y)]
    assert np.array_equal(compile_module(module)(args).result(), interpret(module, args).result())


def test_a_large_product_still_checks_the_sizes_that_its_types_leave_open():
    executable = compile_module(module_of("nn.matmul(%x, %y)", ("?", "?"), (300, 300)))
    y = np.ones((300, 300), "float32")
    assert executable([y[:2], y]).result().tolist() == [[300] * 300] * 2
    assert executable([y[:, :2].copy(), y]).outcome == Trapped("shape-mismatch")
