"""TVM's passes that should keep a program's meaning, and how a campaign draws on them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ircheck.choices import Choices
from ircheck.targets.compiler import Plan


@dataclass(frozen=True, slots=True, eq=False)
class Transform:
    """`tvm.relay.transform.NAME(**options)`. `weight` is how often random pipelines take it."""

    name: str
    weight: int
    description: str
    options: Mapping[str, bool] = field(default_factory=dict)


_INLINE_ONCE = Transform("DeadCodeElimination", 4, "also inlines a value used once", {"inline_once": True})
TRANSFORMS: dict[str, Transform] = {
    f"relay.{each.name}{'InlineOnce' * (each is _INLINE_ONCE)}": each
    for each in (
        Transform("PartialEvaluate", 4, "runs what does not depend on the arguments"),
        Transform("DeadCodeElimination", 4, "drops unused bindings"),
        _INLINE_ONCE,
        Transform("FoldConstant", 2, "evaluates calls on constants"),
        Transform("ToANormalForm", 2, "binds every intermediate value"),
        Transform("ToBasicBlockNormalForm", 1, "binds the values that blocks share"),
        Transform("EliminateCommonSubexpr", 2, "shares equal calls"),
        Transform("SimplifyExpr", 3, "rewrites patterns of operators"),
        Transform("LambdaLift", 2, "makes local functions global"),
        Transform(
            "EtaExpand",
            1,
            "wraps constructors and globals in functions",
            {"expand_constructor": True, "expand_global_var": True},
        ),
        Transform("RemoveUnusedFunctions", 1, "drops what @main cannot reach"),
        Transform("SimplifyInference", 1, "lowers normalizations and dropout"),
        Transform("CanonicalizeOps", 1, "lowers nn.bias_add"),
        Transform("DynamicToStatic", 1, "makes dyn operators on constants static"),
        Transform("FuseOps", 1, "groups operators into primitive functions"),
    )
}
_STARS = ("relay.PartialEvaluate", "relay.DeadCodeElimination", "relay.DeadCodeEliminationInlineOnce")
# A build costs as much as several imports, so only this share of programs gets each.
_BUILT_SHARE = 0.3


def draw_plans(choose: Choices, target: str, passes: tuple[str, ...]) -> tuple[Plan, ...]:
    """`relay` stands for all three targets."""
    weighted = [(TRANSFORMS[name].weight, name) for name in passes if name in TRANSFORMS]

    def pipeline(longest: int) -> tuple[str, ...]:
        return tuple(
            [choose.weighted(weighted) for _ in range(choose.between(1, longest) if weighted else 0)]
        )

    def built(name: str) -> Plan:
        return Plan(pipeline(2) if choose.chance(0.25) else (), (name,))

    if target in ("relay-interp", "relay-vm"):
        return (built(target),)
    stars = tuple([name for name in _STARS if name in passes and choose.chance(0.5)])
    imported = [Plan(each, ("relay-import",)) for each in dict.fromkeys((stars, pipeline(4))) if each]
    builds = ("relay-interp", "relay-vm") if target == "relay" else ()
    plans = [built(name) for name in builds if choose.chance(_BUILT_SHARE)] + imported
    return tuple(plans or [Plan((), ("relay-import",))])
