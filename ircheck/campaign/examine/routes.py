"""The ways that a program is taken through passes and targets."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ircheck.campaign.subjects.catalog import Catalog
from ircheck.choices import Choices
from ircheck.passes import PASSES
from ircheck.targets.engines import OPTIMIZING_ENGINES
from ircheck.targets.kit import Backend, Format, FormatPass

PE_AND_DCE = ("pe", "dce")
# Rewriting arithmetic is what goes wrong on rare inputs alone, so z3 sees it on every program.
SOLVER_PASSES = ("simplify",)
# The shares of programs that get each costly check.
SIDE_CHECK_SHARE = 0.01
OPTIMIZED_SHARE = 0.01
COMPILED_PIPELINE_SHARE = 0.1
_PIPELINE_LENGTHS = (2, 6)
# A pass that looks for rare patterns has to see more programs than one that rewrites them all.
_WEIGHTS = {
    "dce": 5,
    **dict.fromkeys(("cse", "canonicalize", "fold", "inline"), 4),
    "lambda-lift": 3,
    **dict.fromkeys(("eta", "bundle-params"), 2),
}


@dataclass(frozen=True, slots=True, eq=False)
class Given:
    """A compiler's own module, which need not be hashable."""

    ir: Any


@dataclass(frozen=True, slots=True)
class Route:
    """Applies the passes in turn, then runs the result on each target.

    With `side_checks`, each new module is also printed and parsed, and rebuilt through the builder.
    With `validate`, z3 checks each pass, and adds inputs for the branches that the others missed.
    With `strict`, a target also runs the inputs that meet what it leaves undefined.
    """

    passes: tuple[str, ...] = ()
    targets: tuple[str, ...] = ()
    side_checks: bool = False
    validate: bool = False
    strict: bool = False
    # As `strict`, and with the inputs that index out of range; but a difference is noted, and fails nothing.
    argues: bool = False
    # Hazards that lead to a known finding. An outside target does not run the inputs that meet them.
    avoided: frozenset[str] = frozenset()
    # What the program was imported from. Its compiler gets that, in place of an export.
    written: Path | Given | None = None
    # Whether that file cannot be imported, so that a build of it is the reference; or is ill formed.
    opaque: bool = False
    flawed: bool = False
    # Which of a format's ways to write the program is taken, and which parts of its compiler are off.
    spelling: int = 0
    switched_off: frozenset[str] = frozenset()
    # How often it is taken, in a new worker. Some faults need the calls that came before.
    repeat: int = 1


EVERY_ENGINE = (Route(targets=("llvm",)), Route(PE_AND_DCE, ("llvm",)))


def draw_routes(choose: Choices, catalog: Catalog, avoided: Collection[str] = ()) -> tuple[Route, ...]:
    """What the user chose to test; or else every engine, and a random pipeline of our passes."""
    passes, target = catalog.chosen
    backend = catalog.find_target(target) if target else None
    if isinstance(backend, Backend) and not passes:
        allowed = tuple([name for name in backend.format.passes if name not in avoided])
        plans = backend.format.draw_plans(choose, backend.name, allowed)
        return tuple([Route(plan.passes, plan.targets) for plan in plans])
    if passes or target:
        return chosen_routes(passes, target, isinstance(backend, Backend))
    side_checks = choose.chance(SIDE_CHECK_SHARE)
    weighted = [(_WEIGHTS.get(name, 1), name) for name in PASSES if name not in avoided] or [(1, "copy")]
    pipeline = tuple([choose.weighted(weighted) for _ in range(choose.between(*_PIPELINE_LENGTHS))])
    # Only fused programs reach the code for fused loops.
    fused = any(name.startswith("fuse") for name in pipeline)
    compiled = choose.chance(COMPILED_PIPELINE_SHARE) or fused
    routes = [*EVERY_ENGINE, Route(pipeline, ("llvm",) if compiled else ())]
    optimized = choose.below(len(routes)) if choose.chance(OPTIMIZED_SHARE) else None
    # Level 0 goes first, so that a higher one is blamed only for what is its own.
    levels = ("llvm", choose.one_of(OPTIMIZING_ENGINES))
    return tuple(
        Route(route.passes, levels if at == optimized else route.targets, side_checks)
        for at, route in enumerate(routes)
    )


def validated(routes: Sequence[Route]) -> tuple[Route, ...]:
    return tuple([replace(route, validate=True) for route in routes])


def chosen_routes(passes: tuple[str, ...], target: str | None, outside: bool) -> tuple[Route, ...]:
    """`outside` says that the target is another compiler's."""
    if target is None:
        return (Route(passes),) if passes else EVERY_ENGINE
    direct = Route(targets=(target,))
    # An outside compiler is slow, and a failure there is tried without the passes in any case.
    if passes and outside:
        return (Route(passes, (target,)),)
    return (direct, Route(passes, (target,))) if passes else (direct,)


def split_route(route: Route, catalog: Catalog) -> tuple[Route, Route, Format[Any] | None]:
    """Our part of a route, and the end of it that stays inside one other format."""
    ends: list[object] = [
        *map(catalog.find_pass, route.passes[-1:]),
        *map(catalog.find_target, route.targets),
    ]
    if not ends or not isinstance(last := ends[-1], FormatPass | Backend):
        return route, Route(), None
    cut = len(route.passes)
    while cut and getattr(catalog.find_pass(route.passes[cut - 1]), "format", None) is last.format:
        cut -= 1
    ours = replace(route, passes=route.passes[:cut], targets=())
    return ours, replace(route, passes=route.passes[cut:], side_checks=False), last.format
