import numpy as np
import pytest
from support.any_attributes import DRAW
from support.one_operator import result_of

from ircheck.choices import SeededChoices
from ircheck.generators.tensors import draw_tensor
from ircheck.ir.errors import CheckError
from ircheck.ir.runs import Trap
from ircheck.ops import OPERATORS

CALLS = 30


@pytest.mark.parametrize("name", DRAW)
def test_the_engines_agree_on_attributes_that_no_pick_makes(name):
    choose, returned = SeededChoices(name), 0
    for _ in range(CALLS):
        (shapes, attrs), dtype = DRAW[name](choose), choose.one_of(OPERATORS[name].dtypes)
        style = choose.one_of(("plain", "edges"))
        args = [np.asarray(draw_tensor(choose, shape, dtype, style)) for shape in shapes]
        try:
            result_of(name, *args, **attrs)
        except (CheckError, Trap):
            continue
        returned += 1
    assert returned >= CALLS // 6
