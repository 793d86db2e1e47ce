"""TVM's passes by name, and the orders in which they may run."""

import functools
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import tvm
import tvm_ffi
from tvm import relax

from ircheck.choices import Choices
from ircheck.ops import hazards
from ircheck.targets.interface import Unsupported
from ircheck.targets.kit.interfaces import Fault
from ircheck.targets.kit.pipelines import Listing, draw_passes
from ircheck.targets.relax import purposes
from ircheck.targets.relax.builds import PLANNING, UNDEFINED, parts_of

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


def _named(name: str, description: str, native: bool = False, **traits: Any) -> tuple[str, Listing]:
    """One that is never drawn."""
    return name, replace(_pass(f"{name}()", description, 0, native=native), **traits)


def _sequence(*names: str) -> str:
    return f"tvm.transform.Sequential([{', '.join(f'relax.transform.{each}()' for each in names)}])"


def _lowering(name: str, description: str) -> tuple[str, Listing]:
    """It takes only what the steps before it in a build have made, so those come first."""
    steps = _LOWERING[: _LOWERING.index(name.replace("VMBuiltinLower", "LowerRuntimeBuiltin"))]
    needed = [each for each in steps if each not in (PLANNING, "KillAfterLastUse")]
    _STEPS_BEFORE[code := _sequence(*needed, name)] = _sequence(*needed)
    return _named(name, description, native=True, code=code)


def _needing(name: str, what: str, **traits: Any) -> tuple[str, Listing]:
    """No arguments that we could make up would test it."""
    code = f"(lambda mod: needs({name!r}, {what!r}))"
    return _named(name, f"Needs {what}: give the pass as an object.", True, code=code, **traits)


def _needs(name: str, what: str) -> None:
    raise Unsupported(f"relax.{name} needs {what}: make the pass in a file, and give --passes FILE.py:NAME")


def _control(rewritten: str, description: str) -> Listing:
    functions = f"{{v: {rewritten} for v, f in mod.functions_items() if isinstance(f, relax.Function)}}"
    module = f"tvm.IRModule(dict(mod.functions_items()) | {functions}, mod.attrs, mod.global_infos)"
    return Listing(f"(lambda mod: {module})", description, 0)


_ARITHMETIC = "(relax.dpl.is_op('relax.add') | relax.dpl.is_op('relax.subtract'))"
_ANY = "relax.dpl.wildcard()"
_TWO_IN_A_ROW = f"[('group.arithmetic', {_ARITHMETIC}({_ARITHMETIC}({_ANY}, {_ANY}), {_ANY}))]"
_FUSION = ("LegalizeOps", "AnnotateTIROpPattern", "FuseOps", "FuseTIR")
_LOWERING = (
    "LegalizeOps", "ToNonDataflow", "RemovePurityChecking", "CallTIRRewrite", PLANNING, "LowerAllocTensor",
    "KillAfterLastUse", "LowerRuntimeBuiltin", "ComputePrimValue", "VMShapeLower",
)  # fmt: skip
# By the code of a step of a build, the code of those that it needs.
_STEPS_BEFORE: dict[str, str] = {}
_INFERENCE = purposes.in_mode(training=False)
_CALLBACKS = purposes.unknown("parameters that come and go through callbacks")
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
    "DecomposeOpsForInference": replace(
        _pass("DecomposeOpsForInference()", "Spells out batch_norm.", rounds=True), purpose=_INFERENCE
    ),
    "EliminateCommonSubexpr": _pass("EliminateCommonSubexpr()", "Shares equal values.", tidies=True),
    "EliminateCommonSubexpr-calls": _pass(
        "EliminateCommonSubexpr(call_only=True)", "Shares equal calls.", 1, tidies=True
    ),
    "ExpandMatmulOfSum": _pass("ExpandMatmulOfSum()", "Multiplies out x(A + B).", rounds=True),
    "ExpandTupleArguments": _pass("ExpandTupleArguments()", "Passes a tuple's fields one by one."),
    "FoldBatchnormToConv2D": replace(
        _pass("FoldBatchnormToConv2D()", "Moves batch_norm into weights.", rounds=True), purpose=_INFERENCE
    ),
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
        _sequence(*_FUSION),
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
    "ToNonDataflow": _pass("ToNonDataflow()", "Dissolves dataflow blocks.", 1, tidies=True),
    "TopologicalSort": _pass("TopologicalSort()", "Orders bindings in the usual way.", 0, tidies=True),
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
_LISTINGS |= [
    _named("AllocateWorkspace", "Gives external functions scratch memory.", native=True),
    _named("AttachAttrLayoutFreeBuffers", "Marks the weights of kernels.", native=True),
    _named("BindParams", "Makes constants of the weights.", code="bind_weights", purpose=purposes.bound),
    _named("BindSymbolicVars", "Makes each size 2.", code="bind_sizes", purpose=purposes.narrowed),
    _named("BundleModelParams", "Takes the weights as one tuple.", purpose=purposes.bundled),
    _named("ComputePrimValue", "Makes kernels of arithmetic on sizes.", native=True),
    _named(
        "DecomposeOpsForTraining",
        "Spells out batch_norm, with the batch's own statistics.",
        rounds=True,
        assumes=_ALGEBRA,
        purpose=purposes.in_mode(training=True),
    ),
    _named("FastMathTransform", "Approximates exp and its like.", native=True, precision="float16"),
    _named("LazyGetInput", "Fetches weights through a callback.", purpose=_CALLBACKS),
    _named("LazySetOutput", "Gives results to a callback.", purpose=_CALLBACKS),
    _named("LazyTransformParams", "Does both, in transform_params.", purpose=_CALLBACKS),
    _named("LiftTransformParams", "Moves work on weights to a new function.", purpose=purposes.lifted),
    _named("LowerGPUIPCAllocStorage", "Allocates memory that GPUs share.", native=True),
    _named("MergeCompositeFunctions", "Joins groups for one external compiler."),
    _named("OptimizeLayoutTransform", "Drops layout transforms that cancel."),
    _named("RealizeVDevice", "Turns hints on devices into types and copies."),
    _named("RewriteCUDAGraph", "Captures static regions, if that is configured.", native=True),
    _named("RunCodegen", "Hands groups to external compilers.", native=True),
    _named("SpecializePrimFuncBasedOnCallSite", "Gives kernels their callers' memory scopes.", native=True),
    _named("SplitLayoutRewritePreproc", "Splits layout rewrites off kernels.", native=True),
    _named(
        "ToMixedPrecision", "Computes in float16 where it may.", precision="float16", purpose=purposes.retyped
    ),
    _lowering("CallTIRRewrite", "Allocates the results of kernels."),
    _lowering("KillAfterLastUse", "Frees what is no longer used."),
    _lowering("LowerAllocTensor", "Gives each tensor storage of its own."),
    _lowering("LowerRuntimeBuiltin", "Turns operators into calls of the VM's functions."),
    _lowering(PLANNING, "Shares storage."),
    _lowering("VMBuiltinLower", "The older name of LowerRuntimeBuiltin."),
    _lowering("VMShapeLower", "Computes and checks sizes with the VM's functions."),
    _needing("AlterOpImpl", "kernels to put in"),
    _needing("AttachExternModules", "modules to attach"),
    _needing("Gradient", "a function with a scalar result", purpose=purposes.unknown("gradients")),
    _needing("IPCAllReduceRewrite", "a strategy"),
    _needing("MetaScheduleApplyDatabase", "a tuning database"),
    _needing("MetaScheduleTuneIRMod", "a folder and a number of trials"),
    _needing("MetaScheduleTuneTIR", "a folder and a number of trials"),
    _needing("SplitCallTIRByPattern", "patterns and a code generator"),
    _needing("UpdateParamType", "a function that gives the types", purpose=purposes.narrowed),
    _needing("UpdateVDevice", "a device"),
]
# By the names that TVM's pass objects give themselves, where the listing of that name would not do.
_OBJECTS = {
    "ApplyDecomposeTo": replace(_LISTINGS["DecomposeOpsForInference"], purpose=purposes.in_either_mode),
    "BindParams": replace(
        _LISTINGS["BindParams"], purpose=purposes.unknown("parameters bound to your values")
    ),
    "DataflowInsertInPlaceCalls": _LISTINGS["DataflowUseInplaceCalls"],
    "DecomposeOps": _LISTINGS["DecomposeOpsForInference"],
}
_PREFIX = "relax."
_MUTATOR = "relax.expr_functor.mutator(type('Idle', (relax.PyExprMutator,), {'__module__': 'control'}))"
_FUSING_NOTHING = "relax.transform.FuseOpsByPattern([('nothing', relax.dpl.is_gv('nothing')())])"
_ANY_CALL = f"({_ANY}({_ANY}) | {_ANY}({_ANY}, {_ANY}))"
_SAME_CALL = "lambda call, _: relax.Call(call.op, call.args, call.attrs, call.ty_args)"


def _fusing_any(length: int, right: bool = False) -> Listing:
    """The first way that matches is taken. Which operand joins a group decides whether it has a cycle."""
    ways = [f"{_ANY}(inner)", f"{_ANY}(inner, {_ANY})", f"{_ANY}({_ANY}, inner)"][:: -1 if right else 1]
    chain = _ANY_CALL
    for _ in range(length - 1):
        chain = f"(lambda inner: {' | '.join(ways)})({chain})"
    fusing = f"relax.transform.FuseOpsByPattern([('any.chain', {chain})])"
    code = f"tvm.transform.Sequential([relax.transform.ConvertToDataflow(), {fusing}])"
    return Listing(code, f"Fuses any {length} calls in a row{', through right operands first' * right}.", 0)


CONTROLS = {
    "relax.control-pattern": _control(
        "relax.dpl.rewrite_call(relax.dpl.is_gv('nothing')(), lambda call, _: call, f)",
        "Matches nothing, but tidies.",
    ),
    "relax.control-mutator": _control(f"{_MUTATOR}(mod).visit_expr(f)", "Visits all, and changes nothing."),
    "relax.control-fusion": Listing(_FUSING_NOTHING, "Looks for a pattern to fuse, and finds none.", 0),
    "relax.control-dataflow": Listing(
        f"tvm.transform.Sequential([relax.transform.ConvertToDataflow(), {_FUSING_NOTHING}])",
        "The same, after making dataflow blocks.",
        0,
    ),
}
# Some of the machinery runs only once a pattern has matched.
MATCHING_CONTROLS = {
    "relax.control-match": _control(
        f"relax.dpl.rewrite_call({_ANY_CALL}, {_SAME_CALL}, f)", "Rewrites calls to themselves."
    ),
    "relax.control-pairs": _fusing_any(2),
    "relax.control-triples": _fusing_any(3),
    "relax.control-right-pairs": _fusing_any(2, right=True),
    "relax.control-right-triples": _fusing_any(3, right=True),
}
LISTINGS = {_PREFIX + name: each for name, each in _LISTINGS.items()} | CONTROLS | MATCHING_CONTROLS
_LONGEST = 5
# What may end a pipeline: each step needs those before it.
_ENDINGS = (_FUSION, _FUSION, ("LegalizeOps", "RewriteDataflowReshape"), ("LegalizeOps", "FoldConstant"))
# The second makes calls impure, which no dataflow block may hold.
_IMPURE_ENDING = ("ToNonDataflow", "RemovePurityChecking")


def is_native(name: str) -> bool:
    """A pass assumes all that kernels leave undefined just when it makes some."""
    return LISTINGS[name].assumes == UNDEFINED


def run_pass(code: str, mod: Any) -> Any:
    try:
        return _built(code)(mod)
    except Exception:
        if code in _STEPS_BEFORE:
            try:
                _built(_STEPS_BEFORE[code])(mod)
            except Exception:
                raise Unsupported("an earlier step of the build fails on it") from None
        raise


@functools.cache
def _built(code: str) -> Any:
    helpers = {"needs": _needs, "bind_weights": purposes.bind_weights, "bind_sizes": purposes.bind_sizes}
    return eval(code, {"tvm": tvm, "relax": relax, **helpers})


def listings_in(given: object) -> list[Listing | None]:
    """For each pass that a user's object runs, its listing if it is one of TVM's own."""
    name = given.info.name.removeprefix(_PREFIX) if isinstance(given, tvm.transform.Pass) else ""
    name = "ApplyDecomposeTo" if name.startswith("ApplyDecomposeTo") else name
    found = _OBJECTS.get(name) or _LISTINGS.get(name)
    if not found and isinstance(given, tvm.transform.Sequential):
        return [listing for each in given.passes for listing in listings_in(each)]
    return [found]


def stock_passes_in(pipeline: Any) -> Any:
    """A `Sequential` without the passes that the user wrote."""
    inner = [each for each in pipeline.passes if any(listings_in(each))]
    return tvm.transform.Sequential([x if all(listings_in(x)) else stock_passes_in(x) for x in inner])


def _tidy(mod: Any) -> Any:
    return run_pass(CONTROLS["relax.control-pattern"].code, mod)


def only_tidied(before: Any, after: Any) -> bool:
    """Whether they differ only in blocks, aliases, repeats and unused bindings.

    A pattern pass removes the last three whatever it matches.
    """
    # Tidying is slow, and calls nothing new.
    if not _callees(after) <= _callees(before):
        return False
    tidy = _tidy(before)
    same = tvm_ffi.structural_equal
    return bool(same(tidy, after) or same(_flattened(tidy), _flattened(_tidy(after))))


def _callees(mod: Any) -> set[str]:
    names = {var.name_hint for var in mod.get_global_vars()}
    return names | {each.name for each in parts_of(mod) if isinstance(each, tvm.ir.Op)}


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
