import pytest
from support.one_operator import assert_same, counting, f32, i32, refusal_of, result_of, shape_of, trap_of

from ircheck.ir.dims import DimVar
from ircheck.ir.dtypes import array

N, M = DimVar("n"), DimVar("m")


@pytest.mark.parametrize(
    ("newshape", "expected"),
    [
        ((0, -1), (N, 24)),
        ((-1, 2), (N * 12, 2)),
        ((-3, -2), (N * 4, 6)),
        ((0, -4, -1, 2, 0), (N, 2, 2, 6)),
        ((-2, 1), (N, 4, 6, 1)),
    ],
)
def test_reshape_works_out_its_codes_on_named_sizes(newshape, expected):
    assert shape_of("reshape", (N, 4, 6), newshape=newshape) == expected


def test_joining_and_tiling_do_arithmetic_on_named_sizes():
    assert shape_of("concatenate", (N, 2), (M, 2)) == (N + M, 2)
    assert shape_of("tile", (N,), reps=(2, 4)) == (2, N * 4)


@pytest.mark.parametrize(
    ("name", "shapes", "attrs", "cause"),
    [
        ("reshape", [(5,)], {"newshape": (2, -1)}, "the number of elements"),
        ("squeeze", [(2,)], {"axis": (0,)}, "a squeezed dimension"),
        ("concatenate", [(1, 2), (1, 3)], {}, "the sizes of axis 1"),
        ("stack", [(2,), (3,)], {}, "the sizes of axis 0"),
        ("split", [(5,)], {"indices_or_sections": 2}, "its 2 sections"),
        ("split", [(2,)], {"indices_or_sections": (2,)}, "the size of the axis"),
        ("broadcast_to", [(2,)], {"shape": (1,)}, "its target"),
    ],
)
def test_sizes_that_do_not_fit_are_refused_or_trap(name, shapes, attrs, cause):
    args = [counting(*shape) for shape in shapes]
    assert cause in refusal_of(name, *args, **attrs)
    assert trap_of(name, *args, **attrs) == "shape-mismatch"


@pytest.mark.parametrize("sizes", [[-1, -1], [4, -1], [-2, 3], [2, 3, 0], [2**63 - 1, 2**63 - 1, 6]])
def test_a_run_time_shape_that_does_not_fit_traps(sizes):
    assert trap_of("dyn.reshape", counting(2, 3), array(sizes, "int64")) == "shape-mismatch"


def test_run_time_counts_tile_from_one_up():
    assert_same(result_of("dyn.tile", f32([1, 2]), i32([1, 2])), f32([[1, 2, 1, 2]]))
    assert trap_of("dyn.tile", f32([1]), i32([0])) == "shape-mismatch"
