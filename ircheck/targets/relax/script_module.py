"""Python that makes a Relax module, as readable as TVM's own printer and parser allow."""

import re
from typing import Any, TypeVar

import numpy as np
import tvm
import tvm_ffi
from tvm.script import ir, relax, tirx

from ircheck.ir.dtypes import FLOATS, Array, dtype_of

_NAMES = {"np": np, "I": ir, "R": relax, "T": tirx, "TypeVar": TypeVar}
_REFERENCE = re.compile(r'metadata\["[\w.]+"\]\[(\d+)\]')


def elements_source(value: Array) -> str:
    """A nested list that NumPy reads back exactly, if it is not empty."""
    if dtype_of(value) in FLOATS:
        exact = value.astype("float64")
        # Fewer digits will often do.
        short = np.array([float(str(each)) for each in value.ravel()]).reshape(value.shape)
        value = short if short.astype(value.dtype).tobytes() == value.tobytes() else exact
    return re.sub(r"\b(nan|inf)\b", r"np.\1", repr(value.tolist()))


def module_source(mod: Any) -> str:
    """Statements that set `mod`."""
    for typed in (False, True):
        text = _tvmscript(mod, typed)
        if _reads_back(text, mod):
            return text.replace("\n@I.", "\n\n\n@I.") + "\n\n\nmod = Module"
    shown = "\n".join(f"# {line}".rstrip() for line in _tvmscript(mod, False).splitlines())
    saved = re.sub(r"\n\s*", "", tvm.ir.save_json(mod))
    why = "# TVM cannot parse its own text of this module, so it is saved as JSON."
    return f"{why}\n{shown}\nmod = tvm.ir.load_json({saved!r})"


def _tvmscript(mod: Any, typed: bool) -> str:
    constants = _printed_apart(mod)
    text = _REFERENCE.sub(lambda use: _constant(constants[int(use[1])]), mod.script(show_all_ty=typed))
    return "\n".join(line for line in text.splitlines() if line.strip() and not line.lstrip().startswith("#"))


def _printed_apart(mod: Any) -> list[Any]:
    """The constants that the printer refers to by number. Its own table of them does not always load."""
    found: list[Any] = []

    def note(expr: Any) -> None:
        if (
            isinstance(expr, tvm.ir.GenericConst)
            and _REFERENCE.search(expr.script())
            and not any(map(expr.same_as, found))
        ):
            found.append(expr)

    for _, function in sorted(
        mod.functions_items(), key=lambda item: (item[0].name_hint == "main", item[0].name_hint)
    ):
        tvm.relax.analysis.post_order_visit(function, note)
    return found


def _constant(constant: Any) -> str:
    value = constant.value.numpy()
    elements = elements_source(value) if value.size else f"np.zeros({value.shape})"
    return f'R.const({elements}, "{dtype_of(value)}")'


def _reads_back(text: str, mod: Any) -> bool:
    try:
        return bool(tvm_ffi.structural_equal(tvm.script.from_source(text, _NAMES), mod))
    except Exception:
        return False
