"""The quick ways in which references treat large operands give what the plain ways do."""

import math

import numpy as np
import pytest

from ircheck.interpreter import interpret
from ircheck.ir.attrs import NO_ATTRS
from ircheck.ops import OPERATORS
from ircheck.ops.contraction import matrix_product
from ircheck.ops.error_function import erf
from ircheck.ops.evaluate import evaluate, remembered_results
from ircheck.ops.families.statistical import sum_rows
from ircheck.text import parse

RANDOM = np.random.default_rng(0)


def test_erf_of_a_long_array_is_the_librarys():
    x = np.concatenate([RANDOM.normal(0, 2, 5000), [0.0, -0.0, 1e-300, 2.4e-4, 7, np.inf, -np.inf, np.nan]])
    with np.errstate(all="ignore"):
        np.testing.assert_allclose(erf(x), [math.erf(each) for each in x], rtol=1e-15)


def test_many_rows_are_summed_as_one_is():
    rows = np.float32(RANDOM.normal(size=(40, 300)))
    rows[0] = -0.0
    assert sum_rows(rows).tobytes() == np.array([sum_rows(each) for each in rows]).tobytes()


@pytest.mark.parametrize(
    ("rows", "terms", "columns"), [(3, 50, 4), (1, 700, 700), (70, 70, 70), (200, 200, 200)]
)
def test_a_product_does_not_depend_on_how_its_operands_lie(rows, terms, columns):
    x, y = RANDOM.normal(size=(rows, terms)), RANDOM.normal(size=(terms, columns))
    assert np.array_equal(matrix_product(x, y), matrix_product(np.asfortranarray(x), np.asfortranarray(y)))


def test_a_small_product_adds_from_left_to_right():
    assert matrix_product(np.array([[1e20, 1, -1e20, 1] * 8]), np.ones((32, 2))).tolist() == [[1, 1]]


def test_a_convolution_may_take_its_taps_in_pieces(monkeypatch):
    monkeypatch.setattr("ircheck.ops.families.convolution._MOST_SEEN", 16)
    module = parse(
        "def @main(%x: Tensor[(1, 1, 12), int32], %w: Tensor[(1, 1, 5), int32]) { nn.conv1d(%x, %w) }"
    )
    x, w = np.arange(12, dtype="int32") ** 2, np.int32([1, -2, 3, 5, 7])
    assert (
        interpret(module, [x[None, None], w[None, None]]).result()[0, 0].tolist()
        == np.correlate(x, w).tolist()
    )


def test_a_large_operand_is_remembered_by_where_it_lies():
    x = RANDOM.normal(size=(50, 50))
    with remembered_results():
        first, again, *others = [
            evaluate(OPERATORS["negative"], [each], NO_ATTRS, 1 << 20) for each in (x, x.view(), x.T, x + 1)
        ]
    assert again is first
    assert np.array_equal(others, [-x.T, -(x + 1)])
