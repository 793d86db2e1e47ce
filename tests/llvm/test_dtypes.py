import numpy as np
import pytest
from support.lockstep import assert_in_lockstep

from ircheck.ir import array
from ircheck.ir.dtypes import DTYPES, FLOATS, INTEGER_RANGE, INTEGERS, NUMPY_DTYPE
from ircheck.text import parse

HALVES = ("float16", "bfloat16")


def edges(dtype):
    if dtype == "bool":
        return array([False, True], dtype)
    if dtype in INTEGERS:
        low, high = INTEGER_RANGE[dtype]
        numbers = [low, low + 1, -7, -1, 0, 1, 2, 257, 2**24 + 1, 2**53 + 1, high - 1, high]
        return array([each for each in numbers if low <= each <= high], dtype)
    sizes = [0, 1e-320, 1e-45, 3e-8, 0.5, 1, 2.5, 255.5, 65520, 2**31, 2**63, 2**64, 1e39, np.inf, np.nan]
    with np.errstate(all="ignore"):
        return np.array([sign * size for size in sizes for sign in (1.0, -1.0)]).astype(NUMPY_DTYPE[dtype])


@pytest.mark.parametrize("source", DTYPES)
def test_edge_values_cast_to_every_dtype(source):
    casts = ", ".join(f'cast(%x, dtype="{dtype}")' for dtype in DTYPES)
    module = parse(f"def @main(%x: Tensor[(?), {source}]) {{ ({casts}) }}")
    assert_in_lockstep(module, [[edges(source)]])
    scalar_module = parse(f"def @main(%x: {source}) {{ ({casts}) }}")
    assert_in_lockstep(scalar_module, [[np.asarray(each)] for each in edges(source)], level=2)


@pytest.mark.parametrize("level", [0, 3])
@pytest.mark.parametrize("half", HALVES)
def test_every_half_widens_and_every_tie_rounds_to_even(half, level):
    module = parse(f"""
        def @main(%x: Tensor[(?), {half}], %y: Tensor[(?), float32]) {{
          (cast(%x, dtype="float32"), cast(%y, dtype="{half}"))
        }}""")
    halves = np.arange(1 << 16, dtype=np.uint16).view(NUMPY_DTYPE[half])
    with np.errstate(all="ignore"):
        wide = halves.astype(np.float64)
        ties = ((wide[:-1] + wide[1:]) / 2).astype(np.float32)
        near = np.concatenate([ties, np.nextafter(ties, np.inf), np.nextafter(ties, -np.inf)])
    assert_in_lockstep(module, [[halves, near]], level)


@pytest.mark.parametrize("dtype", INTEGERS + FLOATS)
def test_arithmetic_on_all_pairs_of_edge_values(dtype):
    names = ("add", "multiply", "divide", "mod", "floor_divide", "floor_mod", "minimum", "maximum", "less")
    calls = ", ".join(f"{name}(%x, %y)" for name in names)
    module = parse(f"def @main(%x: Tensor[(?, 1), {dtype}], %y: Tensor[(?), {dtype}]) {{ ({calls}) }}")
    values = edges(dtype)
    divisors = values if dtype in FLOATS else values[values != 0]
    (run,) = assert_in_lockstep(module, [[values[:, None], divisors]])
    assert len(run.result()) == len(names)
