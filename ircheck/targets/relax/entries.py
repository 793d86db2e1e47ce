"""The ways into a user's module: its public functions, each with types for what its signature leaves open."""

import functools
import itertools
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import tvm
from tvm import relax

from ircheck.ir import nodes as n
from ircheck.ir.dims import ANY
from ircheck.ir.types import UNIT, TensorType, TupleType, Type
from ircheck.ir.values import Value
from ircheck.targets.interface import Unsupported
from ircheck.targets.kit.interfaces import Entry, Fault
from ircheck.targets.relax.importer import from_relax, named_entry
from ircheck.targets.relax.importer.scope import Scope
from ircheck.targets.relax.importer.types import is_open, read_dim, read_dtype, read_type, written_sizes

_RANKS, _DTYPES = (2, 1, 3, 4, 0, 5), ("float32", "int32", "bool")
_FIRST = ((2, "float32"), (1, "float32"), (3, "float32"), (2, "int32"), (4, "float32"))
_MOST_GUESSES, _MOST_TRIES = len(_FIRST), 100
# For the symbolic sizes of a signature that ties a shape to them, in turn.
_SIZES = (4, 2, 16, 3, 1)


def functions_of(mod: Any) -> dict[str, Any]:
    found = {var.name_hint: f for var, f in mod.functions_items() if isinstance(f, relax.Function)}
    return dict(sorted(found.items(), key=lambda item: (item[0] != "main", item[0])))


def public_names(mod: Any) -> list[str]:
    return [name for name, function in functions_of(mod).items() if "global_symbol" in function.attrs]


def with_an_entry(mod: Any) -> Any:
    """Exports `main`, or with no public function those that no other calls. A pass may drop any other."""
    functions = functions_of(mod)
    if "main" in functions:
        roots = ["main"]
    elif public_names(mod):
        return mod
    else:
        called = {x.name_hint for f in functions.values() for x in relax.analysis.all_global_vars(f)}
        roots = [name for name in functions if name not in called] or list(functions)
    mod = mod.clone()
    for name in set(roots) - set(public_names(mod)):
        mod[name] = mod[name].with_attr("global_symbol", name)
    return mod


def called_by_main(mod: Any, name: str) -> Any:
    builder, params = relax.BlockBuilder(mod), relax.utils.copy_with_new_vars(mod[name]).params[:]
    with builder.function("main", params, pure=mod[name].is_pure):
        builder.emit_func_output(builder.emit(relax.Call(mod.get_global_var(name), params)))
    return builder.get()


def misdeclared(mod: Any) -> list[str]:
    """The public functions whose result cannot have its declared type. TVM's checker lets that through."""
    check, never = relax.analysis.type_base_check, relax.analysis.BaseCheckResult.FAIL_L0
    typed = [name for name in public_names(mod) if isinstance(mod[name].body, relax.SeqExpr)]
    return [
        name
        for name in typed
        if isinstance(mod[name].body.ty, relax.TensorType | relax.TupleType)
        and check(mod[name].ret_ty, mod[name].body.ty) == never
    ]


def with_true_results(mod: Any) -> Any:
    """Every run would fail otherwise, and say nothing of a pass."""
    for name in misdeclared(mod):
        old, mod = mod[name], mod.clone()
        mod[name] = relax.Function(old.params, old.body, None, old.is_pure, old.attrs)
    return mod


def entries_of(mod: Any, name: str) -> list[Entry]:
    """One for each guess at the open types that can be imported. Raises Unsupported or Fault if none can."""
    declared, found = [param.ty for param in mod[name].params], list[Entry]()
    refit = _refit(mod[name].params[:])
    errors: list[Unsupported | Fault] = []
    for guess in itertools.islice(_guesses(declared), _MOST_TRIES):
        try:
            module = from_relax(mod, name, guess)
        except (Unsupported, Fault) as error:
            errors.append(error)
            continue
        found.append(Entry(named_entry(module, name), name, _label(mod[name], guess), refit=refit))
        if len(found) == _MOST_GUESSES or _ranks_differ(declared, guess):
            break
    if not found:
        raise errors[0]
    return found


def opaque_entry(mod: Any, name: str, refusal: str) -> Entry:
    """For a function that only a build can run. Raises Unsupported if we cannot even make its arguments."""
    theirs, scope = mod[name].params[:], Scope()
    declared = [param.ty for param in theirs]
    dims, guess = scope.name_dims(declared, theirs), next(_guesses(declared))
    params = [n.Var(p.name, read_type(p.ty, scope.dims, t)) for p, t in zip(theirs, guess, strict=True)]
    main = n.Function(tuple(params), n.Tuple(()), UNIT, (), dims)
    return Entry(
        named_entry(n.Module({"main": main}), name), name, _label(mod[name], guess), refusal, _refit(theirs)
    )


def _guesses(declared: Sequence[Any]) -> Iterator[list[Type]]:
    """First with one rank for all, and then with a rank for each."""
    count, seen = sum(map(is_open, declared)), list[list[Type]]()
    alike = [((rank,) * count, dtype) for rank, dtype in (*_FIRST, *itertools.product(_RANKS, _DTYPES))]
    mixed = ((ranks, dtype) for dtype in _DTYPES for ranks in itertools.product(_RANKS[:4], repeat=count))
    for ranks, dtype in itertools.chain(alike, itertools.islice(mixed, 10 * _MOST_TRIES)):
        own = iter(ranks)
        guess = [_filled(each, next(own) if is_open(each) else 0, dtype) for each in declared]
        if guess not in seen:
            seen.append(guess)
            yield guess


def _ranks_differ(declared: Sequence[Any], guess: Sequence[Type]) -> bool:
    pairs = zip(declared, guess, strict=True)
    free = [t for d, t in pairs if isinstance(d, relax.TensorType) and d.ndim < 0]
    return len({len(each.shape) for each in free if isinstance(each, TensorType)}) > 1


def _filled(declared: Any, rank: int, dtype: str) -> Type:
    if not is_open(declared):
        return read_type(declared, {})
    if isinstance(declared, relax.TupleType):
        return TupleType(tuple([_filled(each, rank, dtype) for each in declared.fields]))
    if isinstance(declared, relax.ShapeType):
        return TensorType((rank,), "int64")
    if isinstance(declared, relax.TensorType):
        rank = rank if declared.ndim < 0 else declared.ndim
        dtype = dtype if declared.dtype is None else read_dtype(declared.dtype)
    return TensorType((ANY,) * rank, dtype)


def _label(function: Any, guess: Sequence[Type]) -> str:
    pairs = zip(function.params, guess, strict=True)
    return ", ".join(f"{param.name}: {type_}" for param, type_ in pairs if is_open(param.ty))


def _refit(params: Sequence[Any]) -> "functools.partial[tuple[Value, ...]] | None":
    """To us a shape is any vector and a size any number, so generated ones would hardly suit the tensors."""
    declared, kinds = [param.ty for param in params], relax.TensorType | relax.ShapeType
    written = {at: written_sizes(each) for at, each in enumerate(declared) if isinstance(each, kinds)}
    sizes = [size for each in written.values() for size in each or ()]
    symbols = list(dict.fromkeys(x for size in sizes for x in tvm.tirx.analysis.undefined_vars(size)))
    shapes = {at for at, each in enumerate(declared) if isinstance(each, relax.ShapeType)}
    scalars = {at: param for at, param in enumerate(params) if param in set(symbols)}
    if not (shapes or scalars):
        return None
    layouts: list[dict[int, Any]] = []
    for turn in range(len(_SIZES)):
        values = {x: _SIZES[(turn + at * (turn % 2)) % len(_SIZES)] for at, x in enumerate(symbols)}
        read = {at: [read_dim(size, values) for size in each or ()] for at, each in written.items()}
        layouts.append({at: x for at, x in read.items() if x and all(isinstance(d, int) for d in x)})
        layouts[-1] |= {at: values[param] for at, param in scalars.items()}
    return functools.partial(_refitted, shapes | set(scalars), layouts)


def _refitted(
    shapes: set[int], layouts: Sequence[Mapping[int, Any]], args: Sequence[Any], turn: int
) -> tuple[Value, ...]:
    layout, fitted = layouts[turn % len(layouts)], list(args)
    for at, arg in enumerate(args):
        if at in shapes:
            fitted[at] = np.array(layout.get(at, arg % 4 + 1), arg.dtype)
        elif at in layout:
            # A negative size leaves the argument as it is, for the run to refuse.
            with suppress(ValueError):
                fitted[at] = np.resize(arg, layout[at])
    return tuple(fitted)
