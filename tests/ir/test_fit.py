import numpy as np
import pytest
from support.texts import LIST, main

import ircheck
from ircheck.ir import Data


def test_a_value_that_is_no_array_is_called_what_it_is():
    with pytest.raises(ircheck.InputError, match="a Python int, not a NumPy array, where int32"):
        ircheck.run(ircheck.parse(main("%x")), [1])
    module = ircheck.parse(LIST + main("%l", "%l: List[int32]"))
    with pytest.raises(ircheck.InputError, match="a NumPy scalar, not an array of rank 0, where int32"):
        ircheck.run(module, [Data("Cons", (np.int32(1), Data("Nil", ())))])


def test_a_budget_that_is_no_integer_is_refused():
    with pytest.raises(ircheck.InputError, match="counts in integers"):
        ircheck.Budget(steps=1e6)
