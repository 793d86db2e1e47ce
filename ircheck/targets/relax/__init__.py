"""Today's TVM: programs go to Relax, through its passes, and then to its builds or back to our interpreter.

This package imports without TVM; most of its modules do not.
"""

import os
from collections.abc import Callable
from typing import Any

from ircheck.ir.errors import InputError
from ircheck.targets.compiler import Compiler, OutsidePass, load_compiler


def load() -> Compiler[Any]:
    # Workers are forked and share the cores, so TVM must start no threads. Nor may it download anything.
    os.environ.update(TVM_NUM_THREADS="1", TOPHUB_LOCATION="NONE")
    try:
        from ircheck.targets.relax.compiler import Relax
    except ImportError as error:
        if (error.name or "").partition(".")[0] not in ("tvm", "tvm_ffi"):
            raise
        raise InputError(
            f"Relax needs TVM 0.27 ({error}): install it with pip install 'ircheck[tvm]'"
        ) from None
    return Relax()


def relax_pass(
    rewrite: Callable[[Any], Any], name: str | None = None, reorders_floats: bool = False
) -> OutsidePass:
    """Makes a pass of a TVM pass, or of any function from `IRModule` to `IRModule`."""
    compiler = load_compiler("relax")
    from ircheck.targets.relax.passes import users_pass

    called = name or getattr(rewrite, "__name__", None) or type(rewrite).__name__
    return users_pass(compiler, called, rewrite, reorders_floats)
