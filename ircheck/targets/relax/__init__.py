"""Today's TVM: programs go to Relax, through its passes, and then to its builds or back to our interpreter.

This package imports without TVM; most of its modules do not.
"""

from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any

from ircheck.ir.errors import InputError
from ircheck.passes.interface import hazard_set
from ircheck.targets.kit import FormatPass, Registration, load_format
from ircheck.targets.relax.dialect import DIALECT

REGISTRATION = Registration(
    "relax",
    DIALECT,
    "ircheck.targets.relax.format:Relax",
    install="Relax needs TVM 0.27. If you have your own, run ircheck in its environment: no extra is needed. "
    "If not, pip install '.[tvm]' in ircheck's checkout brings one.",
    suffixes=(".py", ".json"),
    packages=("tvm", "tvm_ffi"),
    # That is how TVM names an object that is not its own.
    misuses={
        "OpaquePyObject": "gave one of ircheck's modules to TVM: "
        "wrap a function on IRModules with ircheck.targets.relax.relax_pass"
    },
    # TVM may not download anything.
    environment={"TOPHUB_LOCATION": "NONE"},
)


def relax_pass(
    rewrite: Callable[[Any], Any],
    name: str | None = None,
    reorders_floats: bool = False,
    assumes: Collection[str] = (),
    tidies: bool = False,
) -> FormatPass:
    """Makes a pass of a TVM pass, or of any function from `IRModule` to `IRModule`."""
    own_name = getattr(rewrite, "__name__", None) or getattr(getattr(rewrite, "info", None), "name", None)
    called = name or str(own_name or type(rewrite).__name__)
    made = load_format("relax").adopt_pass(rewrite, called)
    if made is None:
        raise InputError(f"{called} is not a pass: it must be a function from IRModule to IRModule")
    return replace(
        made,
        reorders_floats=made.reorders_floats or reorders_floats,
        assumes=made.assumes | hazard_set(assumes),
        tidies=made.tidies or tidies,
    )
