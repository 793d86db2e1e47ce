"""Finds passes and targets by name. Code is imported only when the user names it, never for a file.

Only a worker loads anything. Its parent knows each subject by a `Card`.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeAlias, TypeVar, overload

from ircheck.campaign.subjects.loading import installed, load_object, source_of
from ircheck.ir.errors import InputError
from ircheck.ir.names import unknown_name
from ircheck.passes import PASSES, Pass
from ircheck.targets import TARGETS, Support, Target
from ircheck.targets.dialect import Dialect
from ircheck.targets.kit import registry
from ircheck.targets.kit.interfaces import Backend, FormatPass

# A name, where to load it from, or the object: ours, a function, or one of a compiler's own.
PassLike: TypeAlias = str | Pass | Callable[[Any], Any]
TargetLike: TypeAlias = str | Target | Callable[..., Any]
Role: TypeAlias = Literal["pass", "target"]
Subject = TypeVar("Subject", Pass, Target)

# After the name of a user's pipeline, it stands for the compiler's own passes in it.
STOCK_PART = ".stock"

_registered_passes: dict[str, Pass] = {}
_registered_targets: dict[str, Target] = {}


@overload
def register(subject: Target, name: str | None = None) -> Target: ...
@overload
def register(subject: Callable[[Any], Any], name: str | None = None) -> Pass: ...
def register(subject: Any, name: str | None = None) -> Pass | Target:
    """Lets options and replay lines name a pass or a target, in this process."""
    made = (
        subject if isinstance(subject, Target) else _as_pass(subject, _name_of(subject, source_of(subject)))
    )
    made = replace(made, name=name) if name else made
    _refuse_builtin(made.name)
    if isinstance(made, Pass):
        _registered_passes[made.name] = made
    else:
        _registered_targets[made.name] = made
    return made


@dataclass(frozen=True, slots=True)
class Card:
    """`options` are what `ircheck check` needs in order to find it. `format` is None on our own IR."""

    name: str
    options: tuple[str, ...] = ()
    format: str | None = None
    dialect: Dialect | None = None
    supports: Support = field(default_factory=Support)
    contained: bool = False
    together: int = 1
    graph_share: float | None = None
    # The targets that `check` tries beside this one.
    beside: tuple[str, ...] = ()

    @property
    def ours(self) -> bool:
        return self.name in PASSES or self.name in TARGETS

    @property
    def stock(self) -> bool:
        """Whether it comes with ircheck or with a compiler, and is not the user's own."""
        return self.ours or registry.format_name_of(self.name) is not None


class Catalog:
    """Our passes and targets, the registered ones, and those that the user chose for this run."""

    def __init__(
        self, passes: Sequence[PassLike] = (), target: TargetLike | None = None, command: Pass | None = None
    ) -> None:
        self.given = tuple(passes), target, command
        self.cards: dict[tuple[Role, str], Card] = {}
        # The formats that workers will need. Loading one takes seconds, so that is done before the fork.
        named = (registry.format_name_of(str(each)) for each in (*passes, target) if _is_name(each))
        self.formats = {each for each in named if each}
        # The rest is filled in a worker.
        self.chosen: tuple[tuple[str, ...], str | None] = (), None
        self._passes: dict[str, Pass] = {}
        self._targets: dict[str, Target] = {}
        self._options: dict[str, tuple[str, str]] = {}
        self._origins: dict[str, object] = {}

    def load_formats(self) -> None:
        for name in sorted(self.formats):
            # The worker meets the error again, where there is a file or a name to go with it.
            with suppress(InputError):
                registry.load_format(name).preload([each for each in self.given[0] if isinstance(each, str)])

    def load(self) -> None:
        """Runs the user's code."""
        passes, target, command = self.given
        names = list(map(self._choose_pass, passes))
        if command:
            names.append(self._adopt(self._passes, command, command, "--pass-command", command.description))
        self.chosen = tuple(names), self._choose_target(target) if target else None

    def portable(self) -> tuple["Catalog", Mapping[str, object]]:
        """For a process that has imported nothing: what a module holds is given by its source."""
        passes, target, command = self.given
        by_source = [each if isinstance(each, str) else source_of(each) or each for each in (*passes, target)]
        registered = {**_registered_passes, **_registered_targets}
        return (
            Catalog(by_source[:-1], target and by_source[-1], command),  # type: ignore[arg-type]
            {name: source_of(each) or each for name, each in registered.items()},
        )

    def card(self, role: Role, name: str) -> Card:
        subject = self.find_pass(name) if role == "pass" else self.find_target(name)
        card = Card(name, self._options.get(name.removesuffix(STOCK_PART), ()))
        if isinstance(subject, FormatPass | Backend):
            card = replace(card, format=subject.format.name, dialect=subject.format.dialect)
        if isinstance(subject, Target):
            card = replace(card, supports=subject.supports, contained=subject.contained)
        if isinstance(subject, Backend):
            card = replace(card, together=subject.together, graph_share=subject.graph_share)
            card = replace(card, beside=subject.format.also_checked.get(name, ()))
        return card

    def source(self, name: str) -> str | None:
        """Where the user's own pass or target is loaded from."""
        return self._options[name][1] if name in self._options else None

    def find_pass(self, name: str) -> Pass:
        if found := PASSES.get(name) or self._passes.get(name) or _registered_passes.get(name):
            return found
        whole = self.find_pass(name.removesuffix(STOCK_PART)) if name.endswith(STOCK_PART) else None
        if isinstance(whole, FormatPass) and whole.stock_part:
            return replace(whole.stock_part, name=name)
        theirs: Mapping[str, Pass] = {}
        if owner := registry.format_name_of(name):
            format_ = registry.load_format(owner)
            theirs = format_.passes
            if found := theirs.get(name) or next((x for x in format_.controls if x.name == name), None):
                return found
        if name not in (sources := installed("passes")):
            # As `onnxsim` is for `onnx.onnxsim`.
            for meant in filter(name.startswith, registry.format_names()):
                theirs = registry.load_format(meant).passes
            error = unknown_name(
                "pass", name, [*PASSES, *theirs, *self._passes, *_registered_passes, *sources]
            )
            if name[:1].isupper():
                raise InputError(f"{error}\nA compiler's own pass has its name in front, as in relax.{name}")
            raise error
        return register(_as_pass(load_object(sources[name]), name), name)

    def find_target(self, name: str) -> Target:
        known = {**TARGETS, **_registered_targets, **self._targets}
        if not (found := known.get(name) or registry.find_backend(name)):
            raise unknown_name("target", name, [*known, *registry.backend_names()])
        return self._targets.setdefault(name, found)

    def _choose_pass(self, chosen: PassLike) -> str:
        if _is_name(chosen):
            return self.find_pass(str(chosen)).name
        given, source = _object_and_source(chosen)
        if builtin := next((x for x in PASSES.values() if given is x or given is x.transform), None):
            return builtin.name
        return self._adopt(self._passes, _as_pass(given, _name_of(given, source)), given, "--passes", source)

    def _choose_target(self, chosen: TargetLike) -> str:
        if _is_name(chosen):
            return self.find_target(str(chosen)).name
        given, source = _object_and_source(chosen)
        if isinstance(given, Target) and TARGETS.get(given.name) is given:
            return given.name
        target = _as_target(given, _name_of(given, source))
        return self._adopt(self._targets, target, given, "--target", source)

    def _adopt(
        self, chosen: dict[str, Subject], subject: Subject, given: object, option: str, source: str | None
    ) -> str:
        _refuse_builtin(subject.name)
        name = subject.name
        # Two lambdas, say, have one name.
        while self._origins.setdefault(name, given) is not given:
            name += "_"
        chosen[name] = subject if name == subject.name else replace(subject, name=name)
        self._options[name] = option, source or f"YOUR_FILE.py:{name}"
        return name


def _is_name(chosen: object) -> bool:
    return isinstance(chosen, str) and ":" not in chosen


def _object_and_source(chosen: object) -> tuple[Any, str | None]:
    return (load_object(chosen), chosen) if isinstance(chosen, str) else (chosen, source_of(chosen))


def _refuse_builtin(name: str) -> None:
    if name in PASSES or name in TARGETS:
        raise InputError(f"ircheck has its own {name}: give yours another name")
    if owner := registry.format_name_of(name):
        raise InputError(f"{name} would be taken for a part of {owner}: give it another name")


def _as_pass(given: Any, name: str) -> Pass:
    if isinstance(given, type):
        raise InputError(f"{name} is a class: give an instance of it")
    if adopted := given if isinstance(given, Pass) else registry.adopt_pass(given, name):
        return adopted
    if not callable(given):
        raise InputError(f"{name} is not a pass: it must be a Pass, or a function from Module to Module")
    return Pass(name, given)


def _as_target(given: Any, name: str) -> Target:
    if isinstance(given, Target):
        return given
    if not callable(given):
        raise InputError(f"{name} is not a target: it must be a Target, or a function of (module, args)")
    return Target.from_function(name, given)


def _name_of(given: object, source: str | None) -> str:
    """A function's bare name; for a lambda, a partial or an object, the name that its module holds it by."""
    name: str = getattr(given, "__name__", "")
    if not name.isidentifier():
        name = source.rpartition(":")[2] if source else "unnamed"
    return f"user-{name}" if Card(name).stock else name
