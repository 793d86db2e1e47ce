"""Where two values, or two runs, first differ."""

import functools
import re
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from ircheck.ir.dtypes import DTYPE_NAME, FLOATS, Array
from ircheck.ir.runs import Exhausted, Returned, Run, Trapped
from ircheck.ir.values import Cell, Data, FunctionValue, Value

# The way down to a value, as a linked list, so that a long list value costs no more than its cells.
_Path = tuple["_Path", int] | None
_SHOWN_STEPS = 8
# Gives the index of the first element that differs between two tensors of one type, and how it differs.
Judge = Callable[[Array, Array], tuple[tuple[int, ...], str] | None]


def difference(expected: Value, actual: Value, rtol: float = 0, atol: float = 0) -> str | None:
    """Names the first differing element. All NaNs are equal, and with no tolerance the two zeros differ.

    Any two functions are equal here: `closures.py` calls them.
    """
    return _judged_difference(expected, actual, functools.partial(_element_difference, rtol=rtol, atol=atol))


def paired_parts(expected: Value, actual: Value) -> Iterator[tuple[Value, Value, _Path]]:
    """The parts that stand at one place in both values, in order. Stop at a pair whose outlines differ."""
    pending: list[tuple[Value, Value, _Path]] = [(expected, actual, None)]
    # Values can share parts, and refs can form cycles.
    seen = set()
    while pending:
        left, right, path = pending.pop()
        if (id(left), id(right)) not in seen:
            seen.add((id(left), id(right)))
            yield left, right, path
            if parts := parts_of(left):
                pairs = list(enumerate(zip(parts, parts_of(right), strict=True)))
                pending += [(one, other, (path, at)) for at, (one, other) in reversed(pairs)]


def _judged_difference(expected: Value, actual: Value, judge: Judge) -> str | None:
    refs: tuple[set[int], set[int]] = set(), set()
    for left, right, path in paired_parts(expected, actual):
        if isinstance(left, np.ndarray) and isinstance(right, np.ndarray):
            if left is not right and (found := _tensor_difference(left, right, judge)):
                return _placed(path, *found)
        elif _outline(left) != _outline(right):
            return _placed(path, "", f"expected {_outline(left)}, got {_outline(right)}")
        elif isinstance(left, Cell):
            # No pair comes twice, so a ref that was seen before had another partner.
            if id(left) in refs[0]:
                return _placed(path, "", "expected the same ref as earlier in the value, got another")
            if id(right) in refs[1]:
                return _placed(path, "", "expected a ref of its own, got one from earlier in the value")
            refs[0].add(id(left))
            refs[1].add(id(right))
    return None


def run_difference(expected: Run, actual: Run, judge: Judge | None = None) -> str | None:
    """Compares how two runs ended, and what they gave to `debug`: exactly, unless there is a judge."""
    judge = judge or _element_difference
    wanted, got = expected.outcome, actual.outcome
    if isinstance(wanted, Returned) and isinstance(got, Returned):
        if found := _judged_difference(wanted.value, got.value, judge):
            return found
    elif wanted != got:
        return f"expected {ending(expected)}, got {ending(actual)}"
    for number, pair in enumerate(zip(expected.debug, actual.debug, strict=False), 1):
        if found := _judged_difference(*pair, judge):
            return f"debug call {number}: {found}"
    if len(expected.debug) != len(actual.debug):
        return f"expected {len(expected.debug)} debug call(s), got {len(actual.debug)}"
    return None


def ending(run: Run) -> str:
    if isinstance(run.outcome, Trapped):
        return f"the trap {run.outcome.kind}"
    if isinstance(run.outcome, Exhausted):
        return f"budget exhausted: out of {run.outcome.resource}"
    return "a value"


def _outline(value: object) -> str:
    if isinstance(value, tuple):
        return f"a tuple of {len(value)}"
    if isinstance(value, Data):
        return f"{value.constructor}({', '.join('_' * len(value.fields))})".removesuffix("()")
    for kind, name in ((np.ndarray, "a tensor"), (Cell, "a ref"), (FunctionValue, "a function")):
        if isinstance(value, kind):
            return name
    return f"a Python {type(value).__name__}"


def parts_of(value: Value) -> tuple[Value, ...]:
    if isinstance(value, Data):
        return value.fields
    if isinstance(value, Cell):
        return (value.content,)
    return value if isinstance(value, tuple) else ()


def all_parts(values: Iterable[Value]) -> Iterator[Value]:
    """The values and all that they hold, once each."""
    pending, seen = list(values), set()
    while pending:
        if id(value := pending.pop()) not in seen:
            seen.add(id(value))
            pending += parts_of(value)
            yield value


def field_named_in(message: str) -> int | None:
    """The field of the result that one of these differences lies in."""
    found = re.match(r"at value\.(\d+)", message)
    return int(found[1]) if found else None


def _placed(path: _Path, element: str, what: str) -> str:
    steps = []
    while path:
        path, position = path
        steps.append(f".{position}")
    deeper = f"... ({len(steps)} deep)" if len(steps) > _SHOWN_STEPS else ""
    place = "".join(steps[::-1][:_SHOWN_STEPS]) + deeper + element
    return f"at value{place}: {what}" if place else what


def _tensor_difference(expected: Array, actual: Array, judge: Judge) -> tuple[str, str] | None:
    if expected.dtype != actual.dtype:
        return "", f"expected dtype {expected.dtype}, got {actual.dtype}"
    if expected.shape != actual.shape:
        return "", f"expected shape {expected.shape}, got {actual.shape}"
    if expected.tobytes() == actual.tobytes() or not (found := judge(expected, actual)):
        return None
    return str(list(found[0])) if found[0] else "", found[1]


def _element_difference(
    expected: Array, actual: Array, rtol: float = 0, atol: float = 0
) -> tuple[tuple[int, ...], str] | None:
    if DTYPE_NAME[expected.dtype] in FLOATS:
        same = _floats_agree(expected, actual, rtol, atol)
    else:
        same = np.asarray(expected == actual)
    if same.all():
        return None
    index = tuple(int(at) for at in np.unravel_index(np.argmin(same), same.shape))
    return index, f"expected {expected[index]!s}, got {actual[index]!s}"


@np.errstate(all="ignore")
def _floats_agree(expected: Array, actual: Array, rtol: float, atol: float) -> Array:
    wanted, got = expected.astype(np.float64), actual.astype(np.float64)
    if rtol or atol:
        return np.asarray(np.isclose(got, wanted, rtol, atol, equal_nan=True))
    identical = (wanted == got) & (np.signbit(wanted) == np.signbit(got))
    return np.asarray(identical | (np.isnan(wanted) & np.isnan(got)))
