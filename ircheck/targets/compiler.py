"""Someone else's compiler, which has an IR, passes and builds of its own."""

import functools
import importlib
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, Literal, TypeAlias, TypeVar

from ircheck.choices import Choices
from ircheck.ir.dtypes import Array
from ircheck.ir.nodes import Module
from ircheck.ir.values import Value
from ircheck.passes import Pass
from ircheck.targets.interface import Executable, Support, Target, Unsupported

IR = TypeVar("IR")
# Each is a package beside this file with a `load()`, and a profile.
COMPILERS = ("relax", "relay")

Kind: TypeAlias = Literal["wrong-result", "ill-formed", "crash", "abort", "hang"]


class Fault(Exception):
    """A failure that an adapter has already made sense of.

    `cause` tells it from others: it is one short line, the same for every program that meets this bug.
    """

    def __init__(self, kind: Kind, cause: str, message: str) -> None:
        super().__init__(message)
        self.kind = kind
        self.cause = cause


@dataclass(frozen=True, slots=True)
class Plan:
    """The compiler's own passes to apply, and its targets to build the result for."""

    passes: tuple[str, ...]
    targets: tuple[str, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Reproducer:
    """What a standalone script has to do. With no `target`, the last pass itself fails.

    `runs` pairs arguments with the interpreter's result. `origins` says where the user's own passes live.
    `reach` says how far rounding may move each element of a float tensor in a result, where that is known.
    """

    title: str
    kind: str
    module: Module
    passes: tuple[str, ...]
    target: str | None
    runs: tuple[tuple[tuple[Value, ...], Value], ...]
    origins: Mapping[str, str]
    reach: Callable[[Array], Array] | None = None
    # The arguments of one run's `debug` calls.
    shown: tuple[Value, ...] = ()

    @property
    def culprit(self) -> str:
        return self.title.partition(": ")[0]


class Compiler(ABC, Generic[IR]):
    """Its targets are called `NAME` or `NAME-HOW`, and its passes `NAME.Pass`.

    Any method may raise `Unsupported`. No method changes the IR that it is given.
    """

    name: str
    # What the passes that a user chose are run on, unless they choose a target too.
    default_target: str
    targets: Mapping[str, "OutsideTarget"]
    passes: Mapping[str, "OutsidePass"]

    @abstractmethod
    def export(self, module: Module) -> IR: ...

    @abstractmethod
    def import_(self, ir: IR) -> Module:
        """A checked module with the same meaning."""

    @abstractmethod
    def problem(self, ir: IR) -> Fault | None:
        """What the compiler's own well-formedness check says."""

    @abstractmethod
    def same(self, before: IR, after: IR) -> bool: ...

    @abstractmethod
    def build(self, target: str, ir: IR, source: Module) -> Executable:
        """`source` gives the types of the arguments and the result."""

    @abstractmethod
    def explain(self, error: Exception) -> Exception:
        """Turns what the compiler raised into a `Fault` or `Unsupported`; other errors stay as they are."""

    @abstractmethod
    def draw_plans(self, choose: Choices, target: str, passes: tuple[str, ...]) -> tuple[Plan, ...]:
        """What `--target` does with one program, drawing only on these passes."""

    @abstractmethod
    def script(self, reproducer: Reproducer) -> str:
        """Python that needs only the compiler and NumPy, and fails for as long as the bug is there."""

    def read(self, path: Path) -> IR:
        """The module in a file of the compiler's own language."""
        raise Unsupported(f"{self.name} reads no files")

    def import_like(self, ir: IR, source: Module) -> Module:
        """As `import_`, with the type of `source`'s `@main`, for a compiler that says types another way."""
        return self.import_(ir)

    def new_target(self, name: str, supports: Support, undefined: frozenset[str]) -> "OutsideTarget":
        def compile_(module: Module) -> Executable:
            return self.build(name, self.export(module), module)

        return OutsideTarget(name, compile_, supports, undefined, compiler=self)

    def new_pass(
        self, name: str, rewrite: Callable[[IR], IR], description: str = "", reorders_floats: bool = False
    ) -> "OutsidePass":
        def transform(module: Module) -> Module:
            return self.import_(rewrite(self.export(module)))

        return OutsidePass(name, transform, description, reorders_floats, compiler=self, rewrite=rewrite)


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class OutsideTarget(Target):
    compiler: Compiler[Any]


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class OutsidePass(Pass):
    """`rewrite` works on the compiler's IR. `transform` exports before it, and imports after."""

    compiler: Compiler[Any]
    rewrite: Callable[[Any], Any]


def compiler_name(name: str) -> str | None:
    """Whose pass or target this is, by its name alone."""
    first = re.split("[-.]", name)[0]
    return first if first in COMPILERS else None


@functools.cache
def load_compiler(name: str) -> Compiler[Any]:
    """Raises InputError, which says how to install the compiler."""
    compiler: Compiler[Any] = importlib.import_module(f"ircheck.targets.{name}").load()
    return compiler
