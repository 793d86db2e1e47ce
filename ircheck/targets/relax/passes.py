"""TVM's graph-level passes that should keep a module's meaning, and the orders in which they may run."""

import functools
from collections.abc import Callable
from typing import Any

import tvm
import tvm_ffi
from tvm import relax

from ircheck.choices import Choices
from ircheck.ops import hazards
from ircheck.targets.kit.interfaces import Fault
from ircheck.targets.kit.pipelines import Listing, draw_passes
from ircheck.targets.relax.builds import UNDEFINED

# The laws of algebra hold only for finite numbers, and know one zero.
_ALGEBRA = frozenset({hazards.NON_FINITE, hazards.ZERO_SIGN})


def _pass(
    call: str,
    description: str,
    weight: int = 2,
    rounds: bool = False,
    native: bool = False,
    tidies: bool = False,
) -> Listing:
    """A `native` pass makes TIR, which cannot be imported, or compiles some, which is as slow as a build."""
    assumes = UNDEFINED if native else _ALGEBRA if rounds else frozenset()
    return Listing(f"relax.transform.{call}", description, weight, rounds, tidies, assumes)


def _control(rewritten: str, description: str) -> Listing:
    functions = f"{{v: {rewritten} for v, f in mod.functions_items() if isinstance(f, relax.Function)}}"
    module = f"tvm.IRModule(dict(mod.functions_items()) | {functions}, mod.attrs, mod.global_infos)"
    return Listing(f"(lambda mod: {module})", description, 0)


_ARITHMETIC = "(relax.dpl.is_op('relax.add') | relax.dpl.is_op('relax.subtract'))"
_ANY = "relax.dpl.wildcard()"
_TWO_IN_A_ROW = f"[('group.arithmetic', {_ARITHMETIC}({_ARITHMETIC}({_ANY}, {_ANY}), {_ANY}))]"
_FUSION = ("LegalizeOps", "AnnotateTIROpPattern", "FuseOps", "FuseTIR")
_ORDERS = [(o, d) for o in ("depth-first", "breadth-first") for d in ("from-inputs", "from-outputs")]

_LISTINGS: dict[str, Listing] = {
    "AdjustMatmulOrder": _pass("AdjustMatmulOrder()", "Regroups a chain of products.", rounds=True),
    "AnnotateTIROpPattern": _pass("AnnotateTIROpPattern()", "Says how kernels may fuse.", 0, native=True),
    "AttachGlobalSymbol": _pass("AttachGlobalSymbol()", "Exports every function.", 1),
    "CanonicalizeBindings": _pass(
        "CanonicalizeBindings()", "Removes trivial bindings and casts.", 4, tidies=True
    ),
    "CombineParallelMatmul": _pass("CombineParallelMatmul()", "Joins products of one matrix.", rounds=True),
    "ConvertLayout": _pass(
        "ConvertLayout({'relax.nn.conv2d': ['NHWC', 'OHWI']})", "Puts channels last.", rounds=True
    ),
    "ConvertToDataflow": _pass(
        "ConvertToDataflow()", "Makes dataflow blocks of pure bindings.", 1, tidies=True
    ),
    "ConvertToDataflow-all": _pass(
        "ConvertToDataflow(min_size=1)", "The same, of single bindings too.", 1, tidies=True
    ),
    "DataflowUseInplaceCalls": _pass("DataflowUseInplaceCalls()", "Reuses operands.", 6, native=True),
    "DeadCodeElimination": _pass(
        "DeadCodeElimination()", "Removes unused bindings and functions.", 3, tidies=True
    ),
    "DecomposeOpsForInference": _pass("DecomposeOpsForInference()", "Spells out batch_norm.", rounds=True),
    "EliminateCommonSubexpr": _pass("EliminateCommonSubexpr()", "Shares equal values.", tidies=True),
    "EliminateCommonSubexpr-calls": _pass(
        "EliminateCommonSubexpr(call_only=True)", "Shares equal calls.", 1, tidies=True
    ),
    "ExpandMatmulOfSum": _pass("ExpandMatmulOfSum()", "Multiplies out x(A + B).", rounds=True),
    "ExpandTupleArguments": _pass("ExpandTupleArguments()", "Passes a tuple's fields one by one."),
    "FoldBatchnormToConv2D": _pass("FoldBatchnormToConv2D()", "Moves batch_norm into weights.", rounds=True),
    "FoldConstant": _pass(
        "FoldConstant()", "Compiles and runs calls on constants.", 4, rounds=True, native=True
    ),
    "FuseOps": _pass("FuseOps()", "Groups kernel calls into functions.", 0, native=True),
    "FuseOpsByPattern": _pass(f"FuseOpsByPattern({_TWO_IN_A_ROW})", "Groups two sums in a row.", 1),
    "FuseTIR": _pass("FuseTIR()", "Makes one kernel of each group.", 0, native=True),
    "FuseTransposeMatmul": _pass("FuseTransposeMatmul()", "Makes one kernel of xW'.", 4, native=True),
    "InlinePrivateFunctions": _pass("InlinePrivateFunctions()", "Inlines private functions.", 3),
    "LambdaLift": _pass("LambdaLift()", "Makes local functions global.", 3),
    "LegalizeAndFuse": Listing(
        f"tvm.transform.Sequential([{', '.join(f'relax.transform.{each}()' for each in _FUSION)}])",
        "Runs " + ", ".join(_FUSION) + ".",
        0,
        assumes=UNDEFINED,
    ),
    "LegalizeOps": _pass("LegalizeOps()", "Turns operators into kernel calls.", 0, native=True),
    "Normalize": _pass("Normalize()", "Restores A-normal form and infers types anew.", 1, tidies=True),
    "NormalizeGlobalVar": _pass("NormalizeGlobalVar()", "Names functions as they are exported.", 1),
    "RemovePurityChecking": _pass("RemovePurityChecking()", "Trusts what functions claim.", 0),
    "RemoveRedundantReshape": _pass("RemoveRedundantReshape()", "Drops needless reshapes."),
    "RemoveUnusedOutputs": _pass("RemoveUnusedOutputs()", "Drops results that no caller reads."),
    "RemoveUnusedParameters": _pass("RemoveUnusedParameters()", "Drops parameters that are not read."),
    "ReorderPermuteDimsAfterConcat": _pass("ReorderPermuteDimsAfterConcat()", "Joins, then transposes."),
    "ReorderTakeAfterMatmul": _pass("ReorderTakeAfterMatmul()", "Multiplies, then takes.", rounds=True),
    "RewriteDataflowReshape": _pass("RewriteDataflowReshape()", "Makes reshapes views.", 0, native=True),
    "StaticPlanBlockMemory": _pass("StaticPlanBlockMemory()", "Shares storage, in a build.", 0, native=True),
    "ToNonDataflow": _pass("ToNonDataflow()", "Dissolves dataflow blocks.", 1, tidies=True),
    **{
        f"TopologicalSort-{order.split('-')[0]}-{direction.split('-')[1]}": _pass(
            f"TopologicalSort({order!r}, {direction!r})",
            f"Orders bindings {order}, {direction}.",
            1,
            tidies=True,
        )
        for order, direction in _ORDERS
    },
}
_PREFIX = "relax."
_MUTATOR = "relax.expr_functor.mutator(type('Idle', (relax.PyExprMutator,), {'__module__': 'control'}))"
CONTROLS = {
    "relax.control-pattern": _control(
        "relax.dpl.rewrite_call(relax.dpl.is_gv('nothing')(), lambda call, _: call, f)",
        "Matches nothing, but tidies.",
    ),
    "relax.control-mutator": _control(f"{_MUTATOR}(mod).visit_expr(f)", "Visits all, and changes nothing."),
}
LISTINGS = {_PREFIX + name: each for name, each in _LISTINGS.items()} | CONTROLS
_LONGEST = 5
# What may end a pipeline: each step needs those before it.
_ENDINGS = (_FUSION, _FUSION, ("LegalizeOps", "RewriteDataflowReshape"), ("LegalizeOps", "FoldConstant"))
# The second makes calls impure, which no dataflow block may hold.
_IMPURE_ENDING = ("ToNonDataflow", "RemovePurityChecking")


def is_native(name: str) -> bool:
    """A pass assumes all that kernels leave undefined just when it makes some."""
    return LISTINGS[name].assumes == UNDEFINED


def run_pass(code: str, mod: Any) -> Any:
    return _built(code)(mod)


@functools.cache
def _built(code: str) -> Any:
    return eval(code, {"tvm": tvm, "relax": relax})


def listings_in(given: object) -> list[Listing | None]:
    """For each pass that a user's object runs, its listing if it is one of TVM's own."""
    if isinstance(given, tvm.transform.Sequential):
        return [listing for each in given.passes for listing in listings_in(each)]
    return [_LISTINGS.get(given.info.name) if isinstance(given, tvm.transform.Pass) else None]


def _tidy(mod: Any) -> Any:
    return run_pass(CONTROLS["relax.control-pattern"].code, mod)


def only_tidied(before: Any, after: Any) -> bool:
    """Whether they differ only in blocks, aliases, repeats and unused bindings.

    A pattern pass removes the last three whatever it matches.
    """
    tidy = _tidy(before)
    same = tvm_ffi.structural_equal
    return bool(same(tidy, after) or same(_flattened(tidy), _flattened(_tidy(after))))


def _flattened(mod: Any) -> Any:
    """Some tidying happens only inside dataflow blocks."""
    dissolve = relax.transform.ToNonDataflow()
    return _tidy(dissolve(_tidy(relax.transform.ConvertToDataflow(min_size=1)(dissolve(mod)))))


def guarded(given: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """A user's pass, which fails if it breaks the rules for passes."""

    def rewrite(mod: Any) -> Any:
        # A pass may replace the functions of the module that it gets, but not write into their nodes.
        fingerprint = tvm_ffi.structural_hash(mod)
        made = given(mod.clone())
        if tvm_ffi.structural_hash(mod) != fingerprint:
            message = "it wrote into a constant or a type of its input, which other modules share"
            raise Fault("ill-formed", "the input is changed in place", message)
        if not isinstance(made, tvm.IRModule):
            message = f"it returned {type(made).__name__}, not an IRModule"
            raise Fault("ill-formed", "the result is no IRModule", message)
        return made

    return rewrite


def draw_pipeline(choose: Choices, allowed: tuple[str, ...], importable: bool) -> tuple[str, ...]:
    """Some of the `allowed` passes. The native ones come last, and not at all if `importable`."""
    listed = {name: each for name, each in _LISTINGS.items() if _PREFIX + name in allowed}
    native = {name: is_native(_PREFIX + name) for name in listed}
    weights = {name: each.weight for name, each in listed.items() if not (importable and native[name])}
    drawn = sorted(draw_passes(choose, weights, _LONGEST), key=native.__getitem__)
    # Many passes look only inside dataflow blocks.
    if "ConvertToDataflow" in listed and choose.chance(0.7):
        drawn.insert(0, "ConvertToDataflow")
    if not importable and choose.chance(0.4):
        ending = choose.one_of(_ENDINGS)
        drawn += ending if all(name in listed for name in ending) else ()
    if all(name in listed for name in _IMPURE_ENDING) and choose.chance(0.05):
        drawn += _IMPURE_ENDING
    return tuple([_PREFIX + name for name in drawn])
