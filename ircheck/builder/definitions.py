"""The `with` blocks for modules and functions, and the definitions that a module holds."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from typing import Any

from ircheck import ir
from ircheck.builder.control import refuse_escape
from ircheck.builder.editor import ModuleEditor, require_spellable
from ircheck.builder.errors import BuildError, located, look_up, user_place
from ircheck.builder.frames import Draft, Frame, code_frame, current_frame, entered
from ircheck.builder.nesting import body_of
from ircheck.builder.statements import require_name, written_type
from ircheck.builder.terms import DataConstructor, Term
from ircheck.builder.types import TypeLike, as_type
from ircheck.inference import check
from ircheck.ir.stack import deep_stack
from ircheck.ir.types import same_type


class OpenModule:
    """What `with module()` gives. Once the block has ended, `module` is the checked result."""

    def __init__(self, frame: Frame) -> None:
        self._frame = frame
        self._draft = frame.draft
        self._imported = ModuleEditor()
        self._module: ir.Module | None = None

    @property
    def module(self) -> ir.Module:
        if self._module is None:
            raise BuildError("the module is not there until its `with` block has ended without an error")
        return self._module

    def __getitem__(self, name: str) -> Term:
        """The global function of that name."""
        with located():
            signature, pure = look_up("function", name, self._draft.signatures)
        return Term(ir.Global(name, signature), self._frame, pure=pure)

    def constructor(self, name: str) -> DataConstructor:
        with located():
            return DataConstructor(look_up("constructor", name, self._draft.module().constructors()))

    def declare(self, name: str, signature: ir.FuncType, pure: bool = False) -> Term:
        """Announces a global that is defined later, so that functions can call each other."""
        self._require_new(name, self._draft.signatures)
        if not isinstance(signature, ir.FuncType):
            raise BuildError(f"a declaration needs a function type, got {signature!r}", "use function_type()")
        self._draft.signatures[name] = (signature, pure)
        self._draft.places[name] = user_place()
        return self[name]

    def data_type(
        self,
        name: str,
        constructors: Mapping[str, Sequence[TypeLike]],
        type_params: Sequence[ir.TypeVar] = (),
    ) -> tuple[DataConstructor, ...]:
        """Defines a type and gives its constructors. Its fields may name types that are defined later."""
        self._require_new(name, self._draft.types)
        taken = self._draft.module().constructors()
        params = tuple([ir.TypeVar(param.name) for param in type_params])
        made = []
        for label, fields in constructors.items():
            self._require_new(label, taken)
            written = ir.Constructor(label, name, tuple(map(as_type, fields)), tuple(type_params))
            made.append(ir.Constructor(label, name, written.field_types(params), params))
        self._draft.types[name] = typedef = ir.TypeDef(name, params, tuple(made))
        self._draft.places.update(dict.fromkeys([typedef, *made], user_place()))
        return tuple(map(DataConstructor, made))

    def import_prelude(self) -> None:
        with self._importing():
            self._imported.import_prelude()

    def import_file(self, path: str | PathLike[str]) -> None:
        with self._importing():
            self._imported.import_file(path)

    def include(self, other: ir.Module) -> None:
        with self._importing():
            self._imported.merge(other)

    @contextmanager
    def _importing(self) -> Iterator[None]:
        before = self._imported.module
        with located():
            yield
        after, draft = self._imported.module, self._draft
        functions = {name: each for name, each in after.functions.items() if name not in before.functions}
        types = {name: each for name, each in after.types.items() if name not in before.types}
        for names, taken in ((functions, draft.signatures), (types, draft.types)):
            for name in names:
                self._require_new(name, taken)
        draft.functions.update(functions)
        draft.signatures.update({name: (each.type, each.pure) for name, each in functions.items()})
        draft.types.update(types)
        draft.devices.extend(device for device in after.devices if device not in draft.devices)

    def _require_new(self, name: str, taken: Mapping[str, object]) -> None:
        if not self._frame.open:
            raise BuildError("this module has ended", "edit it with ModuleEditor")
        with located():
            require_spellable(name)
        if name in taken:
            raise BuildError(f"the module already has a definition of {name}")


@contextmanager
def module(devices: Sequence[ir.VirtualDevice] = (), max_nesting: int | None = 4) -> Iterator[OpenModule]:
    """`max_nesting` is how deeply unnamed values nest in each other: 1 binds each, None has no limit."""
    draft = Draft(max_nesting, devices=list(devices))
    with entered(Frame("module", draft, None)) as frame:
        yield (handle := OpenModule(frame))
    for name in draft.signatures:
        if name not in draft.functions:
            raise BuildError(f"@{name} is declared but never defined", place=draft.places[name])
    with located(draft.places):
        check(built := draft.module())
    handle._module = built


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
    if exported:
        if not is_global:
            raise BuildError("only a global function can be exported")
        attrs = {**attrs, "global_symbol": name if exported is True else exported}
    if private and "global_symbol" in attrs:
        raise BuildError("a private function cannot have an exported name")

    pairs = params.items() if isinstance(params, Mapping) else params
    variables = tuple([ir.Var(require_name(label), as_type(written)) for label, written in pairs])
    types = [var.type for var in variables]
    if dim_params is None:
        dim_params = [each for each in outer.unbound_names(*types) if isinstance(each, ir.DimVar)]
    # The signature's names get a frame of their own, apart from those that the body binds.
    head = outer.inner("block")
    head.names.extend([*type_params, *dim_params])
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
    with located():
        require_spellable(name)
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
