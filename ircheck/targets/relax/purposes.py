"""What the passes that change a module's meaning are meant to do.

Each function takes the modules before and after a pass, and gives two that must mean the same.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import tvm
from tvm import relax

from ircheck.targets.interface import Unsupported
from ircheck.targets.kit.pipelines import Purpose
from ircheck.targets.relax.builds import parts_of
from ircheck.targets.relax.entries import functions_of, public_names
from ircheck.targets.relax.importer.types import written_sizes

# Given a builder and a wrapper's parameters, it gives the arguments for the wrapped function.
Arguments = Callable[[Any, list[Any]], Sequence[Any]]
_WRAPPER = "ircheck.wrapper"


def in_mode(training: bool) -> Purpose:
    """Every batch_norm is taken to be in this mode, also those that the pass has left."""

    @relax.expr_functor.mutator
    class Switch(relax.PyExprMutator):  # type: ignore[misc]
        def visit_call_(self, call: Any) -> Any:
            call = self.visit_expr_post_order(call)
            if not _in_other_mode(call, training):
                return call
            kept = {x: getattr(call.attrs, x) for x in ("axis", "epsilon", "center", "scale", "momentum")}
            return relax.op.nn.batch_norm(*call.args, **kept, training=training)

    def switched(mod: Any) -> Any:
        if any(_in_other_mode(each, training) for each in parts_of(mod)):
            mod = mod.clone()
            for name, function in functions_of(mod).items():
                mod[name] = Switch(mod).visit_expr(function)
        return mod

    return lambda before, after: (switched(before), switched(after))


def in_either_mode(before: Any, after: Any) -> tuple[Any, Any]:
    """A pass for one function does not say which it is for, but only training needs a variance."""
    counts = [sum(_calls(each, "variance") for each in parts_of(mod)) for mod in (before, after)]
    return in_mode(training=counts[1] > counts[0])(before, after)


def _calls(expr: Any, name: str) -> bool:
    return (
        isinstance(expr, tvm.ir.Call) and isinstance(expr.op, tvm.ir.Op) and expr.op.name == f"relax.{name}"
    )


def _in_other_mode(expr: Any, training: bool) -> bool:
    return _calls(expr, "nn.batch_norm") and bool(expr.attrs.training) != training


def _wrapped(mod: Any, name: str, like: Any, arguments: Arguments) -> Any:
    """The function `name` now takes the parameters of `like`, and calls what it was."""
    _require_unwrapped(mod[name])
    builder, params = relax.BlockBuilder(mod), relax.utils.copy_with_new_vars(like).params[:]
    old = relax.utils.copy_with_new_vars(mod[name]).without_attr("global_symbol")
    if is_void := _returns_nothing(old):
        body = builder.normalize(relax.SeqExpr(old.body.blocks, relax.const(0)))
        old = relax.Function(old.params, body, None, old.is_pure, old.attrs)
    inner = builder.add_func(old, f"{name}_inner")
    with builder.function(f"{name}_outer", params, pure=old.is_pure, private=True):
        result = builder.emit(relax.Call(inner, list(arguments(builder, params))))
        builder.emit_func_output(relax.Tuple([]) if is_void else result)
    made = builder.get()
    made[name] = made[f"{name}_outer"].with_attr("global_symbol", name).with_attr(_WRAPPER, True)
    del made[f"{name}_outer"]
    return made


def _returns_nothing(function: Any) -> bool:
    """TVM's virtual machine fails on a call of such a function, and the pass would get the blame."""
    return isinstance(function.ret_ty, relax.TupleType) and not function.ret_ty.fields


def _require_unwrapped(function: Any) -> None:
    """A wrapper has the signature that the first pass got, so it is wrong if two have changed that."""
    if _WRAPPER in function.attrs:
        raise Unsupported("two of the passes change the parameters: check them one at a time")


def _entries(before: Any, after: Any) -> dict[str, Any]:
    return {name: before[name] for name in public_names(before) if name in after}


def bundled(before: Any, after: Any) -> tuple[Any, Any]:
    """The parameters after the first `num_input` come as one tuple."""
    # An earlier pass may have changed the weights, or added a function, so `before` cannot tell.
    for name in public_names(after):
        _require_unwrapped(new := after[name])
        if "num_input" in new.attrs:
            count = int(new.attrs["num_input"])
            weights = [relax.Var("weight", each) for param in new.params[count:] for each in param.ty.fields]
            like = relax.Function.create_empty([*new.params[:count], *weights], new.ret_ty)
            after = _wrapped(after, name, like, _bundling(count))
            # It has the signature that this pass got.
            after[name] = after[name].without_attr(_WRAPPER)
    return before, after


def _bundling(count: int) -> Arguments:
    return lambda _, params: [*params[:count], relax.Tuple(params[count:])]


def lifted(before: Any, after: Any) -> tuple[Any, Any]:
    """The parameters after the first `num_input` go through a new function, once for many runs."""
    for name, old in _entries(before, after).items():
        _require_unwrapped(after[name])
        made = [x for x in (f"{name}_transform_params", "transform_params") if x in after and x not in before]
        if made and "num_input" in old.attrs:
            after = _wrapped(after, name, old, _prepared(after, made[0], int(old.attrs["num_input"])))
    return before, after


def _prepared(mod: Any, name: str, count: int) -> Arguments:
    def arguments(builder: Any, params: list[Any]) -> list[Any]:
        if _returns_nothing(mod[name]):
            return params[:count]
        weights = builder.emit(relax.Call(mod.get_global_var(name), [relax.Tuple(params[count:])]))
        return [*params[:count], *[weights[at] for at in range(len(weights.ty.fields))]]

    return arguments


def bind_sizes(mod: Any) -> Any:
    types = [param.ty for name in public_names(mod) for param in mod[name].params]
    sizes = [size for type_ in types for size in relax.analysis.definable_tir_vars_in_type(type_)]
    try:
        return relax.transform.BindSymbolicVars(dict.fromkeys(sizes, 2))(mod)
    except ValueError:
        # Type inference raises this. What goes wrong inside the pass is an InternalError.
        raise Unsupported("the module does not allow every size to be 2") from None


def narrowed(before: Any, after: Any) -> tuple[Any, Any]:
    """Both get arguments that suit the new signature: tensors are cut or repeated to its sizes."""
    for name, old in _entries(before, after).items():
        before, after = [_wrapped(each, name, old, _fitting(after[name])) for each in (before, after)]
    return before, after


def _fitting(function: Any) -> Arguments:
    wanted = [each.ty for each in relax.utils.copy_with_new_vars(function).params]

    def fitted(builder: Any, x: Any, type_: Any) -> Any:
        if isinstance(type_, relax.TensorType) and x.ty.ndim == type_.ndim and type_.shape is not None:
            for axis, (old, new) in enumerate(zip(written_sizes(x.ty) or (), type_.shape, strict=False)):
                if isinstance(new, tvm.tirx.IntImm) and not isinstance(old, tvm.tirx.IntImm):
                    x = builder.emit(
                        relax.op.take(x, relax.const(np.arange(new.value), "int64"), axis, "wrap")
                    )
        return builder.match_cast(x, type_)

    return lambda builder, params: [fitted(builder, *pair) for pair in zip(params, wanted, strict=False)]


def retyped(before: Any, after: Any) -> tuple[Any, Any]:
    """A parameter may now take another dtype."""
    for name, old in _entries(before, after).items():
        wanted = [getattr(each.ty, "dtype", None) for each in after[name].params]
        if wanted != [getattr(each.ty, "dtype", None) for each in old.params]:
            after = _wrapped(after, name, old, _casting(wanted))
    return before, after


def _casting(dtypes: Sequence[Any]) -> Arguments:
    def cast(x: Any, dtype: Any) -> Any:
        return (
            relax.op.astype(x, str(dtype)) if dtype is not None and isinstance(x.ty, relax.TensorType) else x
        )

    return lambda _, params: [cast(*pair) for pair in zip(params, dtypes, strict=False)]


def weights_for(function: Any) -> dict[str, Any]:
    """Values for the float parameters of static shape, other than the first."""
    random, values = np.random.RandomState(0), {}
    for param in function.params[1:]:
        type_ = param.ty
        if isinstance(type_, relax.TensorType) and isinstance(type_.shape, relax.ShapeExpr):
            sizes = [size.value for size in type_.shape if isinstance(size, tvm.tirx.IntImm)]
            if len(sizes) == type_.ndim and str(type_.dtype).startswith("float"):
                values[param.name] = np.asarray(random.uniform(0.1, 1, sizes), str(type_.dtype))
    return values


def bind_weights(mod: Any) -> Any:
    for name in public_names(mod):
        if values := weights_for(mod[name]):
            mod = relax.transform.BindParams(name, values)(mod)
    return mod


def bound(before: Any, after: Any) -> tuple[Any, Any]:
    """The parameters that `bind_weights` chooses have its values, whatever is passed for them."""
    for name, old in _entries(before, after).items():
        if values := weights_for(old):
            before = _wrapped(before, name, old, _binding(values, dropped=False))
            after = _wrapped(after, name, old, _binding(values, dropped=True))
    return before, after


def _binding(values: dict[str, Any], dropped: bool) -> Arguments:
    constants = {name: relax.const(value, str(value.dtype)) for name, value in values.items()}
    return lambda _, xs: [constants.get(x.name, x) for x in xs if not (dropped and x.name in values)]


def unknown(what: str) -> Purpose:
    def decline(before: Any, after: Any) -> tuple[Any, Any]:
        raise Unsupported(f"the result is well formed, but ircheck cannot judge {what}")

    return decline
