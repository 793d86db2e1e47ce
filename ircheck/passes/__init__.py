"""The passes: `Module -> Module` functions, one file or folder each. `PASSES` names them.

Each takes any checked module and gives a checked module that refines it: the very same one, if it
changes nothing.
"""

from functools import partial

from ircheck.passes.anf import to_a_normal_form
from ircheck.passes.bundle_params import bundle_args, bundle_model_params
from ircheck.passes.canonicalize import canonicalize_bindings
from ircheck.passes.composition import compose, recompose
from ircheck.passes.copy_functions import copy_functions
from ircheck.passes.cse import eliminate_common_subexpressions
from ircheck.passes.dataflow import convert_to_dataflow
from ircheck.passes.dce import eliminate_dead_code
from ircheck.passes.eta import eta_expand
from ircheck.passes.fold import fold_constants
from ircheck.passes.fuse import fuse_operators
from ircheck.passes.inline import inline_functions
from ircheck.passes.interface import Pass
from ircheck.passes.lambda_lift import lift_lambdas
from ircheck.passes.lowering import legalize_qnn, simplify_inference
from ircheck.passes.partial_eval import Trace, partial_evaluate
from ircheck.passes.rule import Rule
from ircheck.passes.simplify import simplify_algebra

PASSES: dict[str, Pass] = {
    each.name: each
    for each in (
        Pass("pe", partial_evaluate, "Runs what is known of the program, and leaves code for the rest"),
        Pass("dce", eliminate_dead_code, "Removes unused bindings, calls, refs and globals"),
        Pass("anf", to_a_normal_form, "Names every intermediate value (A-normal form)"),
        Pass("eta", eta_expand, "Wraps constructors and globals that are used as values in functions"),
        Pass("simplify-inference", simplify_inference, "Spells out batch norm, layer norm and dropout"),
        Pass("legalize-qnn", legalize_qnn, "Spells out the quantized operators"),
        Pass("fold", fold_constants, "Runs operators on constants, and takes constant branches"),
        Pass("simplify", simplify_algebra, "Applies algebraic rules that z3 has proved"),
        Pass("cse", eliminate_common_subexpressions, "Reuses values that were computed already"),
        Pass(
            "cse-calls",
            partial(eliminate_common_subexpressions, calls_only=True),
            "Like cse, but only for calls of operators and pure functions",
        ),
        Pass("canonicalize", canonicalize_bindings, "Removes bindings that only pass a value along"),
        Pass("dataflow", convert_to_dataflow, "Puts runs of pure bindings in dataflow blocks"),
        Pass("lambda-lift", lift_lambdas, "Turns local functions into globals"),
        Pass("inline", inline_functions, "Replaces calls of small functions by their bodies"),
        Pass("fuse", fuse_operators, "Groups operator calls into primitive functions"),
        Pass(
            "fuse-keep-constants",
            partial(fuse_operators, lift_constants=False),
            "Like fuse, but constants stay inside the groups",
        ),
        Pass(
            "bundle-params",
            bundle_model_params,
            "Passes the parameters after num_input as one tuple",
            map_args=bundle_args,
        ),
        Pass("copy", copy_functions, "Gives every function fresh variables and dimensions"),
        Pass("recompose", recompose, "Cuts each global in two, and composes the parts again"),
    )
}

__all__ = [
    "PASSES",
    "Pass",
    "Rule",
    "Trace",
    "bundle_model_params",
    "canonicalize_bindings",
    "compose",
    "convert_to_dataflow",
    "copy_functions",
    "eliminate_common_subexpressions",
    "eliminate_dead_code",
    "eta_expand",
    "fold_constants",
    "fuse_operators",
    "inline_functions",
    "legalize_qnn",
    "lift_lambdas",
    "partial_evaluate",
    "recompose",
    "simplify_algebra",
    "simplify_inference",
    "to_a_normal_form",
]
