"""Calls a user's pass or target on copies, so that what it changes in place cannot reach the reference."""

import pickle
from contextlib import suppress
from typing import TypeVar

from ircheck.campaign.failure import CannotRun
from ircheck.inference import infer
from ircheck.ir.errors import CheckError
from ircheck.ir.nodes import Module
from ircheck.ir.stack import deep_stack
from ircheck.oracles.invariants import ill_formed
from ircheck.passes import Pass
from ircheck.targets.interface import Executable, Target
from ircheck.targets.kit.interfaces import FormatPass

Copied = TypeVar("Copied")


class NotAModule(TypeError):
    pass


def private_copy(original: Copied) -> Copied:
    with deep_stack():
        copy: Copied = pickle.loads(pickle.dumps(original))
    return copy


def apply_foreign(pass_: Pass, module: Module) -> Module:
    """Types and casts that the pass left out are inferred. The result may still be ill-formed."""
    try:
        made = pass_(private_copy(module))
    except TypeError as error:
        # That is how TVM names an object that is not its own.
        if "OpaquePyObject" in str(error) and not isinstance(pass_, FormatPass):
            advice = "wrap a function on IRModules with ircheck.targets.relax.relax_pass"
            raise CannotRun(f"{pass_.name} gave one of ircheck's modules to TVM: {advice}") from None
        raise
    if not isinstance(made, Module):
        raise NotAModule(f"it returned {type(made).__name__}, not a Module")
    if ill_formed(made):
        with suppress(CheckError):
            return infer(made)
    return made


def compile_foreign(target: Target, module: Module) -> Executable:
    executable = target.compile(private_copy(module))
    return lambda args, *rest, **options: executable(private_copy(args), *rest, **options)
