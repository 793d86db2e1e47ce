"""The `with` block for a function: a global or a closure."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from ircheck import ir
from ircheck.builder.control import refuse_escape
from ircheck.builder.errors import BuildError, require_a, require_name, user_place
from ircheck.builder.frames import Draft, Frame, code_frame, current_frame, entered
from ircheck.builder.nesting import body_of
from ircheck.builder.statements import written_type
from ircheck.builder.terms import Term
from ircheck.builder.types import TypeLike, as_type
from ircheck.ir.stack import deep_stack
from ircheck.ir.types import same_type


class OpenFunction(Term):
    """What `with function()` gives: the function as a value, and its parameters."""

    params: tuple[Term, ...]


@contextmanager
def function(
    name: str | None = None,
    params: Mapping[str, TypeLike] | Sequence[tuple[str, TypeLike]] = (),
    returns: TypeLike | None = None,
    *,
    type_params: Sequence[ir.TypeVar] = (),
    dim_params: Sequence[ir.DimVar] | None = None,
    pure: bool = False,
    private: bool = False,
    exported: bool | str = False,
    attrs: Mapping[str, Any] = ir.NO_ATTRS,
) -> Iterator[OpenFunction]:
    """A global directly in a module, else a closure. To call itself it needs `returns`.

    `dim_params` are by default the named sizes in `params` that are new here. `exported` is the
    symbol to export it as, or True for its own name.
    """
    outer = current_frame("a function")
    is_global = outer.kind == "module"
    if not is_global:
        code_frame("a function")
    attrs = _attributes(attrs)
    if exported:
        if not is_global:
            raise BuildError("only a global function can be exported")
        attrs = {**attrs, "global_symbol": name if exported is True else exported}
    if private and "global_symbol" in attrs:
        raise BuildError("a private function cannot have an exported name")

    variables = _parameters(params)
    types = [var.type for var in variables]
    if dim_params is None:
        dim_params = [each for each in outer.unbound_names(*types) if isinstance(each, ir.DimVar)]
    # The signature's names get a frame of their own, apart from those that the body binds.
    head = outer.inner("block")
    head.names.extend([require_a(ir.TypeVar, each) for each in type_params])
    head.names.extend([require_a(ir.DimVar, each) for each in dim_params])
    head.require_known(*types)
    frame = head.inner("function", written_type(returns, head))
    frame.pure = pure
    header = ir.Function(
        variables,
        ir.Tuple(()),
        frame.wanted or ir.HOLE,
        tuple(type_params),
        tuple(dim_params),
        pure,
        private,
        ir.Attrs(attrs),
    )
    define = _global_function if is_global else _local_function
    with define(outer, name, header) as (handle, finished), entered(frame):
        handle.params = tuple([Term(var, frame) for var in variables])
        yield handle
        if frame.result is None or frame.result_place is None:
            raise BuildError("this function has no return", "end it with ret(value)", frame.place)
        result_type = ir.type_of(frame.result)
        refuse_escape(head, result_type, frame.result_place)
        body = body_of(frame, frame.result, frame.result_place)
        finished.append(replace(header, body=body, result_type=result_type))


def _parameters(params: Mapping[str, TypeLike] | Sequence[tuple[str, TypeLike]]) -> tuple[ir.Var, ...]:
    pairs = list(params.items()) if isinstance(params, Mapping) else params
    if not isinstance(pairs, Sequence) or not all(
        isinstance(pair, tuple) and len(pair) == 2 for pair in pairs
    ):
        raise BuildError("each parameter needs a name and a type", 'write {"x": "int32"}')
    return tuple([ir.Var(require_name(label), as_type(written)) for label, written in pairs])


def _attributes(attrs: Mapping[str, Any]) -> dict[str, Any]:
    def held(value: object) -> object:
        if isinstance(value, list | tuple):
            return tuple(map(held, value))
        if value is not None and not isinstance(value, int | float | str | ir.VirtualDevice):
            hint = "use None, numbers, strings, devices and lists of them"
            raise BuildError(f"an attribute cannot hold {value!r}", hint)
        return value

    if not isinstance(attrs, Mapping):
        raise BuildError(f"attrs must map names to values, got {attrs!r}")
    return {require_name(name): held(value) for name, value in attrs.items()}


Definition = Iterator[tuple[OpenFunction, list[ir.Function]]]


@contextmanager
def _local_function(outer: Frame, name: str | None, header: ir.Function) -> Definition:
    place, finished = user_place(), list[ir.Function]()
    var = ir.Var("f" if name is None else require_name(name), header.type)
    entry = outer.emit(var, header, name is not None, place)
    handle = OpenFunction(var, outer, entry, header.pure)
    try:
        yield handle, finished
    except BaseException:
        outer.entries.remove(entry)
        handle._home = replace(outer, kind="function", place=place, open=False)
        raise
    entry.value, entry.named = finished[0], entry.named or entry.uses > 0
    if header.result_type is ir.HOLE:
        entry.var = handle._expr = ir.Var(var.name, finished[0].type)


@contextmanager
def _global_function(outer: Frame, name: str | None, header: ir.Function) -> Definition:
    draft, place, finished = outer.draft, user_place(), list[ir.Function]()
    if name is None:
        raise BuildError("a global function needs a name")
    require_name(name)
    if name in draft.functions:
        raise BuildError(f"the module already has a definition of {name}")
    declared = draft.signatures.get(name)
    draft.signatures[name] = declared or (header.type, header.pure)
    handle = OpenFunction(ir.Global(name, draft.signatures[name][0]), outer, pure=header.pure)
    try:
        yield handle, finished
        made = finished[0]
        if declared and not (same_type(declared[0], made.type) and declared[1] <= made.pure):
            said = f"{'pure ' * declared[1]}{declared[0]}, but is {'pure ' * made.pure}{made.type}"
            raise BuildError(f"@{name} was declared as {said}", place=place)
    except BaseException:
        if not declared:
            del draft.signatures[name]
        raise
    draft.places[made] = place
    draft.functions[name] = made = _with_own_names(made, draft)
    draft.signatures[name] = (made.type, made.pure)
    handle._expr = ir.Global(name, made.type)


@deep_stack()
def _with_own_names(made: ir.Function, draft: Draft) -> ir.Function:
    """Users write one `n` or `A` in many functions, but a module binds each name once."""
    copy = ir.fresh_function(made)
    for old, new in zip(ir.walk(made), ir.walk(copy), strict=True):
        pairs: list[tuple[object, object]] = [(old, new)]
        if isinstance(old, ir.Block) and isinstance(new, ir.Block):
            pairs.extend(zip(old.bindings, new.bindings, strict=True))
        draft.places.update({to: draft.places[origin] for origin, to in pairs if origin in draft.places})
    return copy
