import numpy as np
import pytest

import ircheck
from ircheck.ir.runs import DEFAULT_BUDGET, Returned, Run
from ircheck.oracles.hazards import hazards_met
from ircheck.oracles.intervals import bound_run

X = np.float32([[1, 2, 3], [4, 5, 6]])


def scatter(reduction):
    return ircheck.parse(
        "def @main(%x: Tensor[(2, 3), float32], %at: Tensor[(1, ?), int64], %new: Tensor[(1, ?), float32]) {"
        f'scatter_elements(%x, %at, %new, axis=-1, reduction="{reduction}") }}'
    )


@pytest.mark.parametrize("engine", ["interp", "llvm"])
@pytest.mark.parametrize(
    ("reduction", "row"),
    [
        ("update", [7, 2, -2]),
        ("add", [8, 2, 6]),
        ("mul", [7, 2, -30]),
        ("min", [1, 2, -2]),
        ("max", [7, 2, 5]),
    ],
)
def test_updates_meet_what_is_there(engine, reduction, row):
    args = [X, np.int64([[2, 0, 2]]), np.float32([[5, 7, -2]])]
    assert ircheck.run(scatter(reduction), args, engine=engine).tolist() == [row, [4, 5, 6]]


@pytest.mark.parametrize("engine", ["interp", "llvm"])
@pytest.mark.parametrize("index", [-1, 3])
def test_an_index_out_of_range_traps(engine, index):
    with pytest.raises(ircheck.Trap, match="index-out-of-range"):
        ircheck.run(scatter("update"), [X, np.int64([[index]]), np.float32([[0]])], engine=engine)


def test_only_a_second_plain_write_is_a_hazard():
    def met(reduction, places):
        return hazards_met(scatter(reduction), [X, np.int64([places]), np.float32([[1, 2]])], DEFAULT_BUDGET)

    assert met("update", [1, 1]) == {"repeated-index"}
    assert not met("update", [0, 1]) | met("add", [1, 1])


def test_the_intervals_allow_for_rounding_only_where_something_is_added():
    bounds = bound_run(scatter("add"), [X, np.int64([[0, 0]]), np.float32([[1e8, -1e8]])], DEFAULT_BUDGET)
    assert bounds.outside(Run(Returned(X))) is None
    assert bounds.outside(Run(Returned(X + np.float32([0, 1, 0])))) is not None
