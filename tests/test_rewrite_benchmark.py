"""Each witness of benchmarks/rewrites tells its wrong pass from the source, and not the twin."""

import functools
import runpy
from pathlib import Path

import numpy as np
import pytest

from ircheck import Trap
from ircheck.inference import check
from ircheck.interpreter import interpret

SUPPORT = runpy.run_path(str(Path(__file__).parents[1] / "benchmarks/rewrites/rewrite_support.py"))
SIZES = {"tuning": 30, "opened": 90, "held_out": 30, "relax": 10}


@functools.cache
def entries(folder):
    if folder == "relax":
        pytest.importorskip("tvm")
    return SUPPORT["entries"](folder)


def same(a, b, rounding):
    if isinstance(a, tuple):
        return len(a) == len(b) and all(same(x, y, rounding) for x, y in zip(a, b, strict=True))
    if (a.dtype, a.shape) != (b.dtype, b.shape):
        return False
    return np.allclose(a, b) if rounding and a.dtype.kind == "f" else a.tobytes() == b.tobytes()


def agrees(transform, module, args):
    after = transform(module)
    check(after)
    source, made = interpret(module, args), interpret(after, args)
    expected = (source.result(), source.debug)
    try:
        return same(expected, (made.result(), made.debug), transform.reorders_floats)
    except Trap:
        return False


def complaint(entry):
    module, args = entry.witness.load()
    if agrees(entry.wrong, module, args):
        return "the wrong pass agrees with the source"
    if not agrees(entry.twin, module, args):
        return "the twin differs from the source"
    return None if entry.fired[True] and entry.fired[False] else "one of the two does not fire"


@pytest.mark.parametrize("folder", SIZES)
def test_set_has_its_size(folder):
    count = len({entry.name for entry in entries(folder)})
    assert count == SIZES[folder]


@pytest.mark.parametrize(
    ("folder", "row"), [(f, row + 1) for f, size in SIZES.items() for row in range(size)]
)
def test_witness_shows_the_bug_and_the_twin_agrees(folder, row):
    entry = entries(folder)[row - 1]
    try:
        found = complaint(entry)
    except Exception as error:
        if folder != "held_out":
            raise
        # A traceback would show the pass to someone who must not see it.
        found = type(error).__name__
    if found:
        pytest.fail(found, pytrace=False)
