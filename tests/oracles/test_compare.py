import numpy as np
import pytest

from ircheck.ir import Cell, Data, array
from ircheck.ir.runs import Returned, Run, Trapped
from ircheck.oracles.compare import difference, run_difference


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "float64"])
def test_nans_are_equal_and_zeros_differ(dtype):
    assert difference(array([np.nan], dtype), -array([np.nan], dtype)) is None
    assert difference(array([1, 0.0], dtype), array([1, -0.0], dtype)).startswith("at value[1]: expected 0")


def test_tolerance_is_for_floats_alone():
    assert difference(array(1.0, "float32"), array(1.05, "float32"), rtol=0.1) is None
    assert difference(array(np.inf, "float32"), array(3e38, "float32"), rtol=0.1)
    assert difference(array(100, "int32"), array(101, "int32"), rtol=0.1) == "expected 100, got 101"


def test_dtype_shape_and_constructor_matter():
    assert "dtype" in difference(array(1, "int32"), array(1, "uint32"))
    assert "shape" in difference(array([1], "int32"), array(1, "int32"))
    assert difference((Data("A"),), (Data("B", ((),)),)) == "at value.0: expected A, got B(_)"


def test_long_lists_compare_without_recursion():
    def cells(last):
        value = Data("Last", (array(last, "int32"),))
        for _ in range(100_000):
            value = Data("Cons", ((), value))
        return value

    assert difference(cells(1), cells(2)).endswith("(100001 deep): expected 1, got 2")


def test_cyclic_refs_compare():
    left, right = Cell(()), Cell(())
    left.content, right.content = (left,), (right,)
    assert difference(left, right) is None


def test_runs_differ_by_trap_and_by_debug_calls():
    one, two = array(1, "int32"), array(2, "int32")
    assert (
        run_difference(Run(Returned(one)), Run(Trapped("no-match")))
        == "expected a value, got the trap no-match"
    )
    assert run_difference(Run(Trapped("no-match")), Run(Trapped("shape-mismatch")))
    assert run_difference(Run(Returned(()), (one, two)), Run(Returned(()), (two, one))).startswith(
        "debug call 1"
    )
    assert run_difference(Run(Returned(()), (one,)), Run(Returned(()))) == "expected 1 debug call(s), got 0"
