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
from ircheck.ir.dtypes import array


def test_operands_are_widened_before_they_are_multiplied():
    x = array([[100, 100]], "int8")
    assert_same(result_of("nn.dense", x, x), array([[32]], "int8"))
    assert_same(result_of("nn.dense", x, x, out_dtype="int32"), i32([[20000]]))


@pytest.mark.parametrize("flip_x", [False, True])
@pytest.mark.parametrize("flip_y", [False, True])
def test_either_operand_may_be_transposed(flip_x, flip_y):
    x, y = counting(1, 2, 3), counting(2, 3, 4)
    args = [np.ascontiguousarray(each.mT) if flip else each for each, flip in ((x, flip_x), (y, flip_y))]
    assert_same(result_of("nn.batch_matmul", *args, transpose_a=flip_x, transpose_b=flip_y), x @ y)


def test_an_empty_sum_is_zero():
    assert_same(result_of("nn.matmul", counting(1, 0), counting(0, 2)), f32([[0, 0]]))


def test_named_sizes_reach_the_result():
    m, k, n = map(DimVar, "mkn")
    assert shape_of("nn.dense", (m, k), (n, k)) == (m, n)


def test_sizes_that_do_not_fit_are_refused_or_trap():
    x, w = counting(2, 3), counting(2, 4)
    assert "sums over to be equal, got 3 and 4" in refusal_of("nn.dense", x, w)
    assert trap_of("nn.dense", x, w) == "shape-mismatch"
    assert "units" in refusal_of("nn.dense", x, x, units=5)
    assert "x of rank 2" in refusal_of("nn.dense", counting(1, 2, 3), x)


def test_the_bound_allows_for_cancellation_and_no_more():
    ones = f32([[1, 1, 1]])
    assert passes_for_rounding(f32([[0]]), "nn.dense", f32([[1e8, 1, -1e8]]), ones)
    assert not passes_for_rounding(f32([[6.0001]]), "nn.dense", counting(1, 3), ones)


def test_wide_overflow_is_a_hazard():
    assert "wide-overflow" in hazards_of("nn.dense", i32([[2**16]]), i32([[2**15]]))
    assert not hazards_of("nn.dense", i32([[2**15]]), i32([[2**15]]))
