"""TVM's passes that should keep a program's meaning, and how a campaign draws on them."""

from ircheck.choices import Choices
from ircheck.ops.hazards import HAZARDS
from ircheck.targets.kit.interfaces import Plan
from ircheck.targets.kit.pipelines import Listing, draw_passes


def _tidying(call: str, weight: int, description: str) -> Listing:
    return Listing(f"relay.transform.{call}", description, weight, tidies=True)


def _moving(call: str, weight: int, description: str) -> Listing:
    return Listing(f"relay.transform.{call}", description, weight)


def _computing(call: str, weight: int, description: str) -> Listing:
    """It does arithmetic as TVM's kernels do, which round in their own way and define no hazard."""
    return Listing(f"relay.transform.{call}", description, weight, rounds=True, assumes=frozenset(HAZARDS))


_LISTINGS = {
    "PartialEvaluate": _computing("PartialEvaluate()", 2, "runs what does not depend on the arguments"),
    "DeadCodeElimination": _tidying("DeadCodeElimination()", 4, "drops unused bindings"),
    "DeadCodeEliminationInlineOnce": _tidying(
        "DeadCodeElimination(inline_once=True)", 4, "also inlines a value used once"
    ),
    "FoldConstant": _computing("FoldConstant()", 2, "evaluates calls on constants"),
    "ToANormalForm": _tidying("ToANormalForm()", 2, "binds every intermediate value"),
    "ToBasicBlockNormalForm": _tidying("ToBasicBlockNormalForm()", 1, "binds the values that blocks share"),
    "EliminateCommonSubexpr": _moving("EliminateCommonSubexpr()", 2, "shares equal calls"),
    "SimplifyExpr": _computing("SimplifyExpr()", 3, "rewrites patterns of operators"),
    "LambdaLift": _moving("LambdaLift()", 2, "makes local functions global"),
    "EtaExpand": _moving(
        "EtaExpand(expand_constructor=True, expand_global_var=True)", 1, "wraps constructors and globals"
    ),
    "RemoveUnusedFunctions": _tidying("RemoveUnusedFunctions()", 1, "drops what @main cannot reach"),
    "SimplifyInference": _computing("SimplifyInference()", 1, "lowers normalizations and dropout"),
    "CanonicalizeOps": _moving("CanonicalizeOps()", 1, "lowers nn.bias_add"),
    "DynamicToStatic": _computing("DynamicToStatic()", 1, "makes dyn operators on constants static"),
    "FuseOps": _moving("FuseOps()", 1, "groups operators into primitive functions"),
}
LISTINGS = {f"relay.{name}": each for name, each in _LISTINGS.items()}
_DEAD_CODE = ("relay.DeadCodeElimination", "relay.DeadCodeEliminationInlineOnce")
# These compile kernels, and cost as much as ten imports, so only a share of the programs gets each.
_EVALUATED_SHARE = 0.6
_BUILT_SHARE = 0.15


def draw_plans(choose: Choices, target: str, passes: tuple[str, ...]) -> tuple[Plan, ...]:
    """`relay` stands for all three targets. The cheapest plans go first, since a failure ends the rest."""
    weights = {name: LISTINGS[name].weight for name in passes if name in LISTINGS}

    def built(name: str) -> Plan:
        return Plan(draw_passes(choose, weights, 2) if choose.chance(0.25) else (), (name,))

    if target in ("relay-interp", "relay-vm"):
        return (built(target),)
    dead_code = (choose.one_of(_DEAD_CODE),)
    evaluated = ("relay.PartialEvaluate", *dead_code) if choose.chance(_EVALUATED_SHARE) else ()
    drawn = dead_code, evaluated, draw_passes(choose, weights, 4)
    wanted = [tuple([name for name in each if name in passes]) for each in drawn]
    plans = [Plan(each, ("relay-import",)) for each in dict.fromkeys(wanted) if each]
    if target == "relay":
        plans += [built(name) for name in ("relay-interp", "relay-vm") if choose.chance(_BUILT_SHARE)]
    return tuple(plans or [Plan((), ("relay-import",))])
