"""TVM's passes that should keep a program's meaning, and how a campaign draws on them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ircheck.choices import Choices
from ircheck.targets.kit.interfaces import Plan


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
        Transform("PartialEvaluate", 2, "runs what does not depend on the arguments"),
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
_DEAD_CODE = ("relay.DeadCodeElimination", "relay.DeadCodeEliminationInlineOnce")
# These compile kernels, and cost as much as ten imports, so only a share of the programs gets each.
_EVALUATED_SHARE = 0.6
_BUILT_SHARE = 0.15


def draw_plans(choose: Choices, target: str, passes: tuple[str, ...]) -> tuple[Plan, ...]:
    """`relay` stands for all three targets. The cheapest plans go first, since a failure ends the rest."""
    weighted = [(TRANSFORMS[name].weight, name) for name in passes if name in TRANSFORMS]

    def pipeline(longest: int) -> tuple[str, ...]:
        return tuple(
            [choose.weighted(weighted) for _ in range(choose.between(1, longest) if weighted else 0)]
        )

    def built(name: str) -> Plan:
        return Plan(pipeline(2) if choose.chance(0.25) else (), (name,))

    if target in ("relay-interp", "relay-vm"):
        return (built(target),)
    dead_code = (choose.one_of(_DEAD_CODE),)
    evaluated = ("relay.PartialEvaluate", *dead_code) if choose.chance(_EVALUATED_SHARE) else ()
    wanted = [
        tuple([name for name in each if name in passes]) for each in (dead_code, evaluated, pipeline(4))
    ]
    plans = [Plan(each, ("relay-import",)) for each in dict.fromkeys(wanted) if each]
    if target == "relay":
        plans += [built(name) for name in ("relay-interp", "relay-vm") if choose.chance(_BUILT_SHARE)]
    return tuple(plans or [Plan((), ("relay-import",))])
