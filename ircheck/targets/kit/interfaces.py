"""Someone else's compiler: the format that it reads, its passes, and the back ends that run it."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import MappingProxyType
from typing import Any, Generic, Literal, TypeAlias, TypeVar

from ircheck.choices import Choices
from ircheck.ir.dtypes import Array
from ircheck.ir.errors import InputError
from ircheck.ir.nodes import Module
from ircheck.ir.values import Value
from ircheck.passes.interface import Pass, hazard_set
from ircheck.targets.dialect import Dialect
from ircheck.targets.interface import EVERYTHING, Executable, Support, Target, Unsupported
from ircheck.targets.kit.pipelines import Listing, Purpose, draw_passes

IR = TypeVar("IR")
Subject = TypeVar("Subject", "FormatPass", "Backend")
_LONGEST_PIPELINE = 4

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
    # For `export_spelled`.
    spelling: int = 0
    # Arguments to run first, whose results do not matter. What the target keeps from them does.
    earlier: tuple[tuple[Value, ...], ...] = ()

    @property
    def culprit(self) -> str:
        return self.title.partition(": ")[0]


@dataclass(frozen=True, slots=True, eq=False)
class Entry:
    """One way into a user's file: a function of it, with a `guess` at the types that it leaves open.

    With a `refusal`, it cannot be imported, and `module` has only its parameters.
    `refit` makes generated arguments keep to what the types cannot say; its number varies the sizes.
    A `flaw` says how the file breaks the compiler's own rules, so that only a pass that mends it can take it.
    """

    module: Module
    name: str = "main"
    guess: str = ""
    refusal: str = ""
    refit: Callable[[Sequence[Value], int], tuple[Value, ...]] | None = None
    flaw: str = ""
    note: str = ""


class Format(ABC, Generic[IR]):
    """A compiler's IR. Its passes are called `NAME.Pass`, and its own back ends `NAME` or `NAME-HOW`.

    Any method may raise `Unsupported`. No method changes the IR that it is given.
    """

    name: str
    dialect: Dialect
    # What the result of the passes that a user chose is run on, unless they choose a target too.
    default_target: str
    # The back end that is blamed for what it and a special one both get wrong. By default it is `NAME`.
    plain_target = ""
    # What runs a program that the default target cannot take, or that cannot be imported at all.
    fallback_target = ""
    # Whether what its back ends built can run in a forked process, where a crash on a hazard does no harm.
    forks_safely = False
    # The back ends that `check` tries beside the one that was named.
    also_checked: Mapping[str, tuple[str, ...]] = MappingProxyType({})
    passes: Mapping[str, "FormatPass"] = MappingProxyType({})
    backends: Mapping[str, "Backend"] = MappingProxyType({})
    # Passes that use the compiler's machinery and rewrite nothing. A failure that they show is no user's.
    controls: Sequence["FormatPass"] = ()
    # The same for machinery that runs only on a match. They are among `passes`, and keep the meaning.
    matching_controls: Sequence["FormatPass"] = ()
    # The hazards on which an exported program need not mean what ours does.
    unsaid: frozenset[str] = frozenset()
    # Known-findings files with the bugs that we have reported, so that a finding can say if it is one.
    known_findings: Sequence[Path] = ()
    # Whether `export_spelled` has more than one way to write a program.
    varies_spelling = False
    # How often a scout is halved first, for passes that pay by the node and rewrite one graph in a few.
    scout_halvings = 0
    # The share of the usual scouts that each of its passes gets, when `--target` aims at them all.
    scout_share = 1.0
    # Whether a program that can only trap is invalid, so that a pass may fail on it or leave it ill-formed.
    may_refuse_traps = False
    # Whether a pass is only attached to the IR, to run later. Then `rewrote` alone shows a change.
    defers_passes = False
    # Whether a pass refers to an operator by an identifier, as in `torch.add`, and not only by a string.
    operators_are_functions = False
    # Whether it has `cut` and `write`, so that a user's file is reduced in its own language.
    cuts = False
    # CPU seconds that each step gets besides the timeout, for a compiler that is slow to warm up.
    extra_seconds = 0.0

    @abstractmethod
    def export(self, module: Module) -> IR: ...

    def export_spelled(self, module: Module, spelling: int) -> IR:
        """Another way to write it for each number. Cutting a part away must not respell the rest."""
        return self.export(module)

    @abstractmethod
    def source(self, ir: IR) -> str:
        """The program as a user of this compiler reads it."""

    def change(self, before: IR, after: IR) -> tuple[str, str]:
        """What a pass was given and what it made, as its author reads them."""
        return self.source(before), self.source(after)

    def import_(self, ir: IR, like: Module | None = None) -> Module:
        """A checked module with the same meaning, and with the type of `like`'s `@main`."""
        raise Unsupported(f"programs in {self.name}")

    def problem(self, ir: IR) -> Fault | None:
        """What the compiler's own well-formedness check says."""
        return None

    def same(self, before: IR, after: IR) -> bool:
        return self.source(before) == self.source(after)

    def rewrote(self, before: IR, after: IR) -> bool:
        """Whether the two differ by more than the tidying that comes with any rewrite."""
        return not self.same(before, after)

    def unreached_changes(self, before: IR, after: IR, source: Module) -> Sequence[str]:
        """The functions that differ, if the entry point reaches none of them."""
        return ()

    def read(self, path: Path) -> IR:
        """The program in a file of the compiler's own language. Raises InputError."""
        raise InputError(f"{path}: {self.name} reads no files")

    def write(self, ir: IR, path: Path) -> None:
        """Saves what `read` reads. Raises OSError."""
        path.write_text(self.source(ir), encoding="utf-8")

    def cut(self, ir: IR, inputs: Sequence[Sequence[Value]], fails: Callable[[IR], bool]) -> IR:
        """A smaller program that still `fails`. The first of `inputs` are those that showed the failure."""
        return ir

    def read_module(self, path: Path) -> Module:
        """Raises InputError. A format that knows the line of what it cannot import overrides this."""
        return self._imported(self.read(path), path)

    def _imported(self, ir: IR, path: Path) -> Module:
        try:
            return self.import_(ir)
        except (Unsupported, Fault) as error:
            raise InputError(f"{path}: {self.refusal(error)}") from None

    def lined_up(self, ir: IR, source: IR) -> IR:
        """With its inputs and outputs in the order of the source's. Raises InputError."""
        return ir

    def read_counterpart(self, path: Path, source: Path) -> Module:
        """As `read_module`, but `lined_up` with the program in the file `source`."""
        return self.read_module(path)

    def entries(self, path: Path, only: str | None = None) -> Sequence[Entry]:
        """What `check` runs: all the ways into the file, or `only` those of one name. Raises InputError."""
        if only not in (None, "main"):
            raise InputError(f"{path}: it has one entry, so --entry does not apply")
        module, fault = self.read_module(path), self.problem(self.read(path))
        return [Entry(module, flaw=f"{path}: its format's own checker refuses it: {fault}" if fault else "")]

    def with_main(self, ir: IR, source: Module) -> IR:
        """For a user's back end, which knows only the entry that an export has."""
        return ir

    def refusal(self, error: Unsupported | Fault) -> str:
        """What to tell a user whose own program cannot be imported."""
        return f"ircheck cannot import {error}" if isinstance(error, Unsupported) else str(error)

    def explain(self, error: Exception) -> Exception:
        """Turns what the compiler raised into a `Fault` or `Unsupported`; other errors stay as they are."""
        return error

    def draw_plans(self, choose: Choices, target: str, passes: tuple[str, ...]) -> tuple[Plan, ...]:
        """What `--target` does with one program, drawing only on these passes."""
        drawn = draw_passes(choose, {name: self.passes[name].weight for name in passes}, _LONGEST_PIPELINE)
        return (Plan(drawn, (target,)),)

    def aims(self, target: str) -> Sequence[tuple[str, ...]]:
        """The pipelines that `--target` scouts with. Programs are aimed at the last pass of each."""
        return [(name,) for name, each in self.passes.items() if each.weight and not each.tidies]

    def plainer(self, target: str) -> Sequence[str]:
        """Back ends that do a part of what this one does, least first. The first to fail alike is blamed."""
        plain = self.plain_target or self.name
        special = target in self.backends and target != self.default_target
        return (plain,) if special and plain in self.backends else ()

    def build_together(
        self, target: str, programs: Sequence[tuple[IR, Sequence[tuple[Value, ...]]]]
    ) -> Mapping[int, Executable]:
        """One build for many programs, each with the inputs that it will get. See `Backend.together`.

        It gives executables by position. A program that it leaves out, or that fails so, is built alone.
        """
        return {}

    def switches(self, name: str) -> Sequence[str]:
        """The parts of this pass or back end that can be switched off, to find the guilty one."""
        return ()

    def is_in_play(self, switch: str, spelling: int) -> bool:
        """False spares the tests of a switch that can change nothing in a program of this spelling."""
        return True

    def finer_switches(self, name: str) -> Sequence[str]:
        """Too many to try on a large program. They are tried on a reduced one, if no switch was guilty."""
        return ()

    def without(self, subject: Subject, switches: frozenset[str]) -> Subject:
        """The same pass or back end, with those of these switches off that it has."""
        return subject

    def how_to_switch_off(self, name: str, switch: str) -> str:
        return ""

    def script(self, reproducer: Reproducer) -> str | None:
        """Python that needs only the compiler and NumPy, and fails for as long as the bug is there."""
        return None

    def adopt_pass(self, obj: object, name: str) -> "FormatPass | None":
        """A pass made of a user's object, if that is one of this compiler's passes."""
        return None

    def adopt_module(self, obj: object) -> IR | None:
        """The program in a user's object, if that is one of this compiler's modules."""
        return None

    def operators_for(self, name: str) -> tuple[str, ...]:
        """Our operators that are exported as the compiler's operator of this name."""
        return ()

    def preload(self, passes: Sequence[str]) -> None:
        """Imports what these passes need before workers are forked, or each death would pay for it again."""
        return None

    def prepare_worker(self) -> None:
        """Called once in each forked worker. What would disturb a user's own process belongs here."""
        return None

    def checked(self, ir: IR) -> IR:
        if fault := self.problem(ir):
            raise fault
        return ir

    def listed_passes(
        self, listings: Mapping[str, Listing], run: Callable[[str, IR], IR]
    ) -> dict[str, "FormatPass"]:
        """`run` applies the pass that a listing's code makes."""
        return {
            name: replace(
                self.new_pass(
                    name,
                    functools.partial(run, x.code),
                    x.description,
                    x.rounds,
                    x.assumes,
                    x.weight,
                    x.tidies,
                ),
                purpose=x.purpose,
                precision=x.precision,
            )
            for name, x in listings.items()
        }

    def new_pass(
        self,
        name: str,
        rewrite: Callable[[IR], IR],
        description: str = "",
        reorders_floats: bool = False,
        assumes: Collection[str] = (),
        weight: int = 1,
        tidies: bool = False,
    ) -> "FormatPass":
        def transform(module: Module) -> Module:
            return self.import_(self.checked(rewrite(self.export(module))), module)

        return FormatPass(
            name,
            transform,
            description,
            reorders_floats,
            assumes=hazard_set(assumes),
            tidies=tidies,
            format=self,
            rewrite=rewrite,
            weight=weight,
        )


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class FormatPass(Pass):
    """`rewrite` works on the format's IR. `transform` exports before it, and imports after."""

    format: Format[Any]
    rewrite: Callable[[Any], Any]
    # How often a drawn pipeline takes it. With 0 it has a fixed place, or is there only to be named.
    weight: int = 1
    # Of a user's pipeline that holds passes of the compiler's own: those alone.
    stock_part: "FormatPass | None" = None
    # As in a `Listing`.
    purpose: Purpose | None = None
    precision: str | None = None


def in_turn(purposes: Sequence[Purpose], before: Any, after: Any) -> tuple[Any, Any]:
    for purpose in purposes:
        try:
            before, after = purpose(before, after)
        except Exception as error:
            # Each sees the signature that the first pass got, which need not be the one that its own did.
            if len(purposes) == 1 or isinstance(error, Unsupported):
                raise
            raise Unsupported(
                "ircheck cannot judge these passes together: check them one at a time"
            ) from None
    return before, after


@dataclass(frozen=True, slots=True, eq=False, init=False)
class Backend(Target):
    """A target that runs a format. `build` gets the IR, and our module for the types of `@main`.

    It supports no more than the format can say, and leaves undefined at least what the format leaves unsaid.
    A campaign offers `together` programs at a time to `Format.build_together`. With a `graph_share`, that
    share of its programs are graph programs.
    """

    compile: Callable[[Module], Executable] = field(init=False)
    format: Format[Any] = field(kw_only=True)
    build: Callable[[Any, Module], Executable] = field(kw_only=True)
    together: int = field(kw_only=True)
    graph_share: float | None = field(kw_only=True)

    def __init__(
        self,
        name: str,
        format: Format[Any],
        build: Callable[[Any, Module], Executable],
        undefined: Collection[str] = (),
        supports: Support = EVERYTHING,
        together: int = 1,
        graph_share: float | None = None,
        **traits: bool,
    ) -> None:
        def compile_(module: Module) -> Executable:
            return build(format.export(module), module)

        supports &= format.dialect.support
        Target.__init__(self, name, compile_, supports, format.unsaid | hazard_set(undefined), **traits)
        object.__setattr__(self, "format", format)
        object.__setattr__(self, "build", build)
        object.__setattr__(self, "together", together)
        object.__setattr__(self, "graph_share", graph_share)
