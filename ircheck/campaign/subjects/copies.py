"""Calls a user's pass or target on copies, so that what it changes in place cannot reach the reference."""

import pickle
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress
from typing import TypeVar

from ircheck.campaign.subjects.commands import CannotRun
from ircheck.inference import infer
from ircheck.ir.errors import CheckError
from ircheck.ir.fit import as_value
from ircheck.ir.nodes import Module
from ircheck.ir.stack import deep_stack
from ircheck.ir.values import Value
from ircheck.oracles.invariants import ill_formed
from ircheck.passes import Pass
from ircheck.targets.interface import Executable, Target, Unsupported
from ircheck.targets.kit import OURS, Fault, FormatPass
from ircheck.targets.kit.registry import misuse_hint, silent_misuse_hint

Copied = TypeVar("Copied")


def private_copy(original: Copied) -> Copied:
    with deep_stack():
        copy: Copied = pickle.loads(pickle.dumps(original))
    return copy


def apply_to_copy(pass_: Pass, module: Module, around: Callable[[], AbstractContextManager[None]]) -> Module:
    """`module` itself if nothing changed. Types that the pass left out are inferred, if they can be."""
    copy = private_copy(module)
    try:
        with around():
            made = pass_(copy)
    except Exception as error:
        if not isinstance(pass_, FormatPass) and (hint := misuse_hint(error)):
            raise CannotRun(f"{pass_.name} {hint}") from None
        raise
    if not isinstance(made, Module):
        raise Fault("ill-formed", "", f"it returned {type(made).__name__}, not a Module")
    if ill_formed(made):
        with suppress(CheckError):
            made = infer(made)
        # Equality up to renaming would not notice a variable that is bound twice.
        if ill_formed(made):
            return made
    if not OURS.same(module, made):
        return made
    if not isinstance(pass_, FormatPass) and (hint := silent_misuse_hint(pass_.transform)):
        raise Unsupported(f"{pass_.name} changed nothing, and perhaps {hint}")
    return module


def mapped_args(pass_: Pass, module: Module, args: Sequence[Value]) -> tuple[Value, ...]:
    """The arguments for after the pass."""
    return tuple(map(as_value, pass_.map_args(*private_copy((module, args)))) if pass_.map_args else args)


def compile_copy(target: Target, module: Module) -> Executable:
    executable = target.compile(private_copy(module))
    return lambda args, *rest, **options: executable(private_copy(args), *rest, **options)
