import numpy as np
import pytest

from ircheck.ir.dtypes import array
from ircheck.ir.runs import DEFAULT_BUDGET
from ircheck.oracles.hazards import hazards_met
from ircheck.text import parse


@pytest.mark.parametrize(
    ("body", "dtype", "harmless", "hazardous", "hazards"),
    [
        ("%x + %x", "int32", [2**30 - 1], [2**30], "wide-overflow"),
        ("negative(%x)", "uint64", [0], [1], "wide-overflow"),
        ("sum(%x)", "int32", [2**30, -(2**30)], [2**30, -(2**30), 2**30], "wide-overflow"),
        ("prod(%x)", "int64", [2**31, 2**31], [2**32, 2**32, 0], "wide-overflow"),
        ("%x / bitwise_not(zeros_like(%x))", "int8", [-127], [-128], "division-overflow"),
        ("left_shift(%x, %x)", "int16", [15], [16], "shift-range"),
        ('cast(%x, dtype="uint8")', "float32", [255.5], [256], "cast-range"),
        ("log(%x)", "float32", [2], [-1], "non-finite"),
        ("maximum(%x, 1f)", "float32", [2], [np.nan], "nan-order non-finite"),
        ("%x != 1f", "float32", [2], [np.nan], "nan-not-equal non-finite"),
        ("1f / %x", "float32", [2], [0], "zero-sign non-finite"),
        ('%x + tensor([1, 2], dtype="int8")', "int8", [1, 2], [1], "hidden-broadcast"),
        ('qnn.quantize(%x, 1f, 0, out_dtype="int8")', "float32", [2.25], [2.5], "quantized-half"),
        ("sum(%x)", "int8", [1], [], "empty-reduction"),
        ("max(%x)", "int8", [1], [], "empty-extreme"),
        ("argmax(%x)", "uint8", [0, 1], [0, 0], "reduction-limit"),
        ('take(%x, 1, mode="fast")', "int8", [1, 2], [1], "unchecked-read"),
        ("reshape(%x, newshape=[2])", "int8", [1, 2], [1], "unchecked-shape"),
        ("if (any(%x > 0)) { abs(%x) } else { %x }", "int32", [0], [1], "dynamic-result"),
        (
            'if (any(%x > 0)) { let %h = cast(%x, dtype="bfloat16"); 1 } else { 2 }',
            "int32",
            [0],
            [1],
            "unrounded",
        ),
    ],
)
def test_a_hazard_is_named_only_on_a_run_that_meets_it(body, dtype, harmless, hazardous, hazards):
    module = parse(f"def @main(%x: Tensor[(?), {dtype}]) {{ {body} }}")
    assert hazards_met(module, [array(harmless, dtype)], DEFAULT_BUDGET) == set()
    assert hazards_met(module, [array(hazardous, dtype)], DEFAULT_BUDGET) == set(hazards.split())


def test_narrow_integers_wrap_and_zeros_pass_through_with_no_hazard():
    module = parse("def @main(%x: int8, %y: float32) { (%x + %x, negative(%y) * 2f) }")
    assert hazards_met(module, [array(100, "int8"), array(0, "float32")], DEFAULT_BUDGET) == set()
