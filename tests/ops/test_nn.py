from math import inf, nan

import numpy as np
import pytest
from support.one_operator import (
    assert_same,
    counting,
    f32,
    hazards_of,
    i32,
    passes_for_rounding,
    refusal_of,
    result_of,
    shape_of,
    trap_of,
)

from ircheck.ir.dims import DimVar
from ircheck.ir.dtypes import FLOATS, array
from ircheck.ops.accuracy import FORMATS


def test_relu_keeps_nan_and_drops_the_sign_of_zero():
    assert_same(result_of("nn.relu", f32([nan, -0.0, -inf, 2])), f32([nan, 0.0, 0.0, 2]))


def test_a_bias_does_not_broadcast():
    assert "the length of bias and the size of axis 1" in refusal_of("nn.bias_add", counting(2, 3), f32([1]))
    assert trap_of("nn.bias_add", counting(2, 3), f32([1])) == "shape-mismatch"


def test_dropout_gives_x_and_a_mask_of_ones():
    assert_same(result_of("nn.dropout", f32([2, 3])), (f32([2, 3]), f32([1, 1])))


def test_softmax_of_infinities():
    x = f32([[-inf, 1e30], [inf, 0], [-inf, -inf]])
    assert_same(result_of("nn.softmax", x), f32([[0, 1], [nan, nan], [nan, nan]]))
    assert_same(result_of("nn.log_softmax", x), f32([[-inf, 0], [nan, nan], [nan, nan]]))


def layer_args(name, x):
    return (x, x[0], x[-1]) if name == "nn.layer_norm" else (x,)


@pytest.mark.parametrize("name", ["nn.softmax", "nn.log_softmax", "nn.layer_norm"])
@pytest.mark.parametrize("dtype", FLOATS)
def test_rounding_explains_the_engines_at_every_scale_and_offset(name, dtype):
    rng, form = np.random.default_rng(0), FORMATS[dtype]
    scales = np.exp(rng.uniform(np.log(form.least), np.log(form.largest) - 3, (300, 1)))
    scales[::2] = np.exp(rng.uniform(-5, 5, (150, 1)))
    offsets = rng.choice([0, 1, 100, 1 / form.epsilon], (300, 1))
    with np.errstate(over="ignore"):
        x = array(scales * (rng.normal(size=(300, 7)) + offsets), dtype)
    assert np.isfinite(result_of(name, *layer_args(name, x))).any()


@pytest.mark.parametrize("name", ["nn.softmax", "nn.log_softmax", "nn.layer_norm"])
def test_a_small_relative_error_is_not_rounding(name):
    args = layer_args(name, counting(2, 3))
    assert not passes_for_rounding(result_of(name, *args) * f32(1.00003), name, *args)


def test_batch_norm_may_be_folded_into_a_factor_and_a_shift():
    x, gamma, beta, mean, var = args = f32([[1000.1]]), f32([3]), f32([0]), f32([1000]), f32([7])
    result = result_of("nn.batch_norm", *args)[0]
    factor = gamma / np.sqrt(var + f32(1e-5))
    folded = x * factor + (beta - mean * factor)
    assert folded != result
    assert passes_for_rounding((folded, mean, var), "nn.batch_norm", *args)
    assert not passes_for_rounding((result + f32(0.01), mean, var), "nn.batch_norm", *args)


@pytest.mark.parametrize("mode", ["edge", "reflect"])
@pytest.mark.parametrize("size", [1, 2, 4])
def test_padding_of_any_width_is_as_in_numpy(mode, size):
    x = counting(size)
    assert_same(result_of("nn.pad", x, f32(0), pad_width=((9, 5),), pad_mode=mode), np.pad(x, (9, 5), mode))


def test_a_crop_comes_after_the_padding():
    result = result_of("nn.pad", counting(4), i32(0), pad_width=((-2, 3),), pad_mode="reflect")
    assert_same(result, f32([3, 4, 3, 2, 1]))


def test_padding_that_has_nothing_to_read_or_crops_too_much_traps():
    assert trap_of("nn.pad", f32([]), f32(0), pad_width=((1, 0),), pad_mode="edge") == "shape-mismatch"
    assert trap_of("nn.pad", f32([1]), f32(0), pad_width=((-2, 0),)) == "shape-mismatch"


def test_reflecting_twice_is_a_hazard():
    assert "unchecked-read" in hazards_of(
        "nn.pad", counting(2), f32(0), pad_width=((2, 0),), pad_mode="reflect"
    )
    assert not hazards_of("nn.pad", counting(2), f32(0), pad_width=((1, 0),), pad_mode="reflect")


def test_padding_adds_to_a_named_size():
    n = DimVar("n")
    assert shape_of("nn.pad", (n,), (), pad_width=((1, 2),)) == (n + 3,)
