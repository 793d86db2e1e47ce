"""Python that makes a Relax module, as readable as TVM's own printer and parser allow."""

import math
import re
from typing import Any, TypeVar

import numpy as np
import tvm
import tvm_ffi
from tvm.script import ir, relax, tirx

from ircheck.ir.dtypes import Array, dtype_of
from ircheck.targets.kit.scripts import elements_code

_NAMES = {"np": np, "I": ir, "R": relax, "T": tirx, "TypeVar": TypeVar}
_REFERENCE = re.compile(r'metadata\["[\w.]+"\]\[(\d+)\]')


def module_source(mod: Any) -> str:
    """Statements that set `mod`."""
    for typed in (False, True):
        text = tvmscript(mod, typed)
        if _reads_back(text, mod):
            return text.replace("\n@I.", "\n\n\n@I.") + "\n\n\nmod = Module"
    shown = "\n".join(f"# {line}".rstrip() for line in tvmscript(mod).splitlines())
    saved = re.sub(r"\n\s*", "", tvm.ir.save_json(mod))
    why = "# TVM cannot parse its own text of this module, so it is saved as JSON."
    return f"{why}\n{shown}\nmod = tvm.ir.load_json({saved!r})"


def tvmscript(mod: Any, typed: bool = False, longest: float = math.inf) -> str:
    """A constant of more than `longest` elements stays a reference."""
    constants = _printed_apart(mod)

    def spelled(use: re.Match[str]) -> str:
        value = constants[int(use[1])].value
        return _constant(value.numpy()) if math.prod(value.shape) <= longest else use[0]

    try:
        text = _REFERENCE.sub(spelled, mod.script(show_all_ty=typed))
    except (TypeError, ValueError, RuntimeError) as error:
        # Its printer has bugs too, which are neither a pass's nor ours.
        return f"# TVM cannot print this module: {str(error).splitlines()[0]}"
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
        if isinstance(function, tvm.relax.Function):
            tvm.relax.analysis.post_order_visit(function, note)
    return found


def _constant(value: Array) -> str:
    elements = elements_code(value) if value.size else f"np.zeros({value.shape})"
    return f'R.const({elements}, "{dtype_of(value)}")'


def _reads_back(text: str, mod: Any) -> bool:
    try:
        return bool(tvm_ffi.structural_equal(tvm.script.from_source(text, _NAMES), mod))
    except Exception:
        return False
