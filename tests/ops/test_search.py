from math import inf, nan

import numpy as np
import pytest
from support.one_operator import assert_same, counting, f32, hazards_of, i32, refusal_of, result_of, trap_of

from ircheck.ir.dtypes import FLOATS, array


@pytest.mark.parametrize("dtype", FLOATS)
def test_nan_sorts_last_and_the_zeros_keep_their_order(dtype):
    x = array([nan, 0.0, inf, -0.0, -1], dtype)
    assert_same(result_of("sort", x), array([-1, 0.0, -0.0, inf, nan], dtype))
    assert_same(result_of("sort", x, is_ascend=False), array([nan, inf, 0.0, -0.0, -1], dtype))
    assert "nan-order" in hazards_of("sort", x)


def test_a_long_axis_is_sorted_stably_without_comparing_every_pair():
    keys = np.random.default_rng(0).integers(0, 50, 200_001).tolist()
    expected = sorted(range(len(keys)), key=keys.__getitem__, reverse=True)
    assert_same(result_of("argsort", i32(keys), is_ascend=False, dtype="int32"), i32(expected))


def test_topk_gives_ties_to_the_lower_index():
    values, indices = result_of("topk", i32([[1, 5], [7, 5], [7, 9]]), k=2, axis=0, dtype="int64")
    assert_same(values, i32([[7, 9], [7, 5]]))
    assert_same(indices, array([[1, 2], [2, 0]], "int64"))


def test_topk_cannot_take_more_than_there_is():
    assert "at least 3, got 2" in refusal_of("topk", counting(2), k=3, dtype="int32")
    assert trap_of("topk", counting(2), k=3, dtype="int32") == "shape-mismatch"


def test_argwhere_counts_nan_and_neither_zero():
    assert_same(result_of("argwhere", f32([[0, nan], [-0.0, 2]])), i32([[0, 1], [1, 1]]))
    assert result_of("argwhere", f32([[0, 0]])).shape == (0, 2)
    assert "rank 1 to 5" in refusal_of("argwhere", f32(1))
