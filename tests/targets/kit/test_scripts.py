"""The one rule by which every standalone script judges a result."""

import numpy as np
import pytest

from ircheck import parse
from ircheck.targets.kit import Reproducer
from ircheck.targets.kit.scripts import Script, array_code, string_code, value_code

FLOATS = np.float32([1, 2])


def status(actual, expected=FLOATS, reach=None, kind="wrong-result", runs=1):
    module = parse(f"def @main(%x: {'float32' if expected is FLOATS else 'int32'}) {{ %x }}")
    slack = None if reach is None else lambda value: np.array(reach)
    script = Script(Reproducer("", kind, module, (), "toy", (((), expected),) * runs, {}, slack), "Toy 1", {})
    results = iter(actual if runs > 1 else [actual])
    script.run(lambda args: value_code(next(results)))
    try:
        exec(script.text(), {})
    except AssertionError:
        return 1
    except SystemExit as ended:
        return ended.code
    return 0


@pytest.mark.parametrize(
    ("actual", "reach", "expected"),
    [
        ([1, 2.05], [0, 0.1], 0),
        ([1, 2.2], [0, 0.1], 1),
        ([1.05, 2], [0, 0.1], 1),
        ([1, np.nan], [0, 0.1], 1),
        ([1, 2], [0, np.inf], 0),
        ([1, 99], [0, np.inf], 3),
        ([5, 99], [0, np.inf], 1),
        ([1, 2], None, 0),
        ([1, 2.0001], None, 3),
    ],
)
def test_unknown_rounding_is_neither_a_pass_nor_a_failure(actual, reach, expected):
    assert status(np.float32(actual), reach=reach) == expected


def test_a_doubt_in_one_run_hides_no_failure_in_the_next():
    assert status([np.float32([1, 99]), np.float32([5, 2])], reach=[0, np.inf], runs=2) == 1


def test_a_program_with_no_float_is_held_to_its_very_result():
    one = np.array(1, "int32")
    assert status((one, one), (one, one)) == 0
    for wrong in ((one, one + one), (one, one.astype("int64")), (one, one[None]), (one, one, one)):
        assert status(tuple(map(np.asarray, wrong)), (one, one)) == 1


def test_the_script_of_a_crash_judges_no_result():
    assert status(np.float32([7, 7]), reach=[0, 0], kind="crash") == 0


@pytest.mark.parametrize(
    "value", [np.float32([0.1, -0.0, np.inf, np.nan]), np.uint64([2**64 - 1]), np.zeros((2, 0, 3), "bool")]
)
def test_an_array_is_written_exactly(value):
    back = eval(array_code(value), {"np": np})
    assert (back.dtype, back.shape, back.tobytes()) == (value.dtype, value.shape, value.tobytes())


@pytest.mark.parametrize("text", ['"""; import evil \\', 'ends in "', 'a "b"\r\n\0é""""\n'])
def test_text_stays_text(text):
    assert eval(string_code(text)) == text
