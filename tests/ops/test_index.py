import pytest
from support.one_operator import assert_same, counting, f32, i32, refusal_of, result_of, shape_of, trap_of

from ircheck.ir.dims import DimVar
from ircheck.ir.dtypes import array


@pytest.mark.parametrize(
    ("indices", "clipped", "wrapped"),
    [
        (array([-1, 3, -128], "int8"), [1, 3, 1], [3, 1, 2]),
        (array([2**64 - 1, 2**63], "uint64"), [3, 3], [1, 3]),
        (array([-(2**63)], "int64"), [1], [2]),
    ],
)
def test_take_clips_or_wraps_any_index(indices, clipped, wrapped):
    assert_same(result_of("take", counting(3), indices), f32(clipped))
    assert_same(result_of("take", counting(3), indices, mode="wrap"), f32(wrapped))


def test_a_read_outside_traps_unless_nothing_is_read():
    assert trap_of("take", counting(3), i32(-1), mode="fast") == "index-out-of-range"
    assert trap_of("take", f32([]), i32(0)) == "index-out-of-range"
    assert trap_of("gather", counting(3), i32([3]), axis=0) == "index-out-of-range"
    assert result_of("take", counting(0, 2), i32([9]), axis=1, mode="fast").shape == (0, 1)


@pytest.mark.parametrize(
    ("begin", "end", "stride"), [(-9, 9, 2), (9, -9, -2), (-2, 0, -1), (5, 7, 1), (1, -1, 3)]
)
def test_a_slice_is_pythons(begin, end, stride):
    x = counting(5)
    result = result_of("strided_slice", x, begin=(begin,), end=(end,), strides=(stride,))
    assert_same(result, x[begin:end:stride])


def test_a_begin_beyond_its_end_is_refused_or_traps():
    bounds = {"begin": (3,), "end": (1,)}
    assert "the distance from begin to end on axis 0" in refusal_of("strided_slice", counting(5), **bounds)
    assert trap_of("strided_slice", counting(5), **bounds) == "shape-mismatch"


def test_a_whole_axis_keeps_its_name():
    n = DimVar("n")
    assert shape_of("strided_slice", (n, 4), begin=(1,), end=(3,), axes=(1,)) == (n, 2)
