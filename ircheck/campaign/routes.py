"""The ways that a program is taken through passes and targets."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ircheck.choices import Choices
from ircheck.passes import PASSES
from ircheck.targets.engines import OPTIMIZING_ENGINES
from ircheck.targets.kit.registry import format_name_of, load_format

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
    # Hazards that lead to a known finding. An outside target does not run the inputs that meet them.
    avoided: frozenset[str] = frozenset()
    # The TVMScript that the program was imported from. The passes get that, in place of an export.
    written: Path | None = None


EVERY_ENGINE = (Route(targets=("llvm",)), Route(PE_AND_DCE, ("llvm",)))


def draw_routes(
    choose: Choices, passes: tuple[str, ...], target: str | None, avoided: Collection[str] = ()
) -> tuple[Route, ...]:
    """What the user chose to test; or else every engine, and a random pipeline of our passes."""
    if target and not passes and (outside := format_name_of(target)):
        compiler = load_format(outside)
        plans = compiler.draw_plans(choose, target, tuple(x for x in compiler.passes if x not in avoided))
        return tuple([Route(plan.passes, plan.targets) for plan in plans])
    if passes or target:
        return chosen_routes(passes, target)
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


def chosen_routes(passes: tuple[str, ...], target: str | None) -> tuple[Route, ...]:
    if target is None:
        return (Route(passes),) if passes else EVERY_ENGINE
    direct = Route(targets=(target,))
    # An outside compiler is slow, and a failure there is tried without the passes in any case.
    if passes and format_name_of(target):
        return (Route(passes, (target,)),)
    return (direct, Route(passes, (target,))) if passes else (direct,)
