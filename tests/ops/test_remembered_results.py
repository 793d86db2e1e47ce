import numpy as np
import pytest

from ircheck.ir.attrs import NO_ATTRS
from ircheck.ir.runs import BudgetExhausted
from ircheck.ops import OPERATORS
from ircheck.ops.evaluate import evaluate, remembered_results


def negative(operand, memory=100):
    return evaluate(OPERATORS["negative"], [operand], NO_ATTRS, memory)


def test_only_operands_with_the_same_bits_type_and_shape_share_a_result():
    zeros = np.zeros(2, np.float32)
    with remembered_results():
        result = negative(zeros)
        assert negative(zeros.copy()) is result
        for other in (-zeros, zeros.view(np.int32), zeros.reshape(1, 2)):
            assert negative(other) is not result
    assert negative(zeros) is not result


def test_a_remembered_result_still_needs_its_memory():
    with remembered_results():
        negative(np.zeros(2, np.float32))
        with pytest.raises(BudgetExhausted):
            negative(np.zeros(2, np.float32), memory=7)
