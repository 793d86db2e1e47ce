"""The `with` block for a module, and the types, declarations and imports that it holds."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from os import PathLike

from ircheck import ir
from ircheck.builder.editor import ModuleEditor
from ircheck.builder.errors import BuildError, located, look_up, require_a, require_name, user_place
from ircheck.builder.frames import Draft, Frame, entered
from ircheck.builder.terms import DataConstructor, Term
from ircheck.builder.types import TypeLike, as_types
from ircheck.inference import check


class OpenModule:
    """What `with module()` gives. Once the block has ended, `module` is the checked result."""

    def __init__(self, frame: Frame) -> None:
        self._frame = frame
        self._draft = frame.draft
        self._imported = ir.Module({})
        self._module: ir.Module | None = None

    @property
    def module(self) -> ir.Module:
        if self._module is None:
            raise BuildError("the module is not there until its `with` block has ended without an error")
        return self._module

    def __getitem__(self, name: str) -> Term:
        """The global function of that name."""
        signature, pure = look_up("function", name, self._draft.signatures)
        return Term(ir.Global(name, signature), self._frame, pure=pure)

    def constructor(self, name: str) -> DataConstructor:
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
        params = tuple([ir.TypeVar(require_a(ir.TypeVar, param).name) for param in type_params])
        if not isinstance(constructors, Mapping):
            raise BuildError(
                "the constructors must map names to fields", 'write {"Full": ["int32"], "Empty": []}'
            )
        made = []
        for label, fields in constructors.items():
            self._require_new(label, taken)
            written = ir.Constructor(label, name, as_types(fields), tuple(type_params))
            made.append(ir.Constructor(label, name, written.field_types(params), params))
        self._draft.types[name] = typedef = ir.TypeDef(name, params, tuple(made))
        self._draft.places.update(dict.fromkeys([typedef, *made], user_place()))
        return tuple(map(DataConstructor, made))

    def import_prelude(self) -> None:
        self._import(ModuleEditor.import_prelude)

    def import_file(self, path: str | PathLike[str]) -> None:
        self._import(lambda editor: editor.import_file(path))

    def include(self, other: ir.Module) -> None:
        self._import(lambda editor: editor.merge(other))

    def _import(self, load: Callable[[ModuleEditor], None]) -> None:
        # On a copy, so that a refused import changes nothing.
        load(editor := ModuleEditor(self._imported))
        before, after, draft = self._imported, editor.module, self._draft
        functions = {name: each for name, each in after.functions.items() if name not in before.functions}
        types = {name: each for name, each in after.types.items() if name not in before.types}
        constructors = ir.Module({}, types).constructors(), draft.module().constructors()
        for names, taken in ((functions, draft.signatures), (types, draft.types), constructors):
            for name in names:
                self._require_new(name, taken)
        self._imported = after
        draft.functions.update(functions)
        draft.signatures.update({name: (each.type, each.pure) for name, each in functions.items()})
        draft.types.update(types)
        draft.devices.extend(device for device in after.devices if device not in draft.devices)

    def _require_new(self, name: str, taken: Mapping[str, object]) -> None:
        if not self._frame.open:
            raise BuildError("this module has ended", "edit it with ModuleEditor")
        require_name(name)
        if name in taken:
            raise BuildError(f"the module already has a definition of {name}")


@contextmanager
def module(devices: Sequence[ir.VirtualDevice] = (), max_nesting: int | None = 4) -> Iterator[OpenModule]:
    """`max_nesting` is how deeply unnamed values nest in each other: 1 binds each, None has no limit."""
    draft = Draft(max_nesting, devices=[require_a(ir.VirtualDevice, each) for each in devices])
    with entered(Frame("module", draft, None)) as frame:
        yield (handle := OpenModule(frame))
    for name in draft.signatures:
        if name not in draft.functions:
            raise BuildError(f"@{name} is declared but never defined", place=draft.places[name])
    with located(draft.places):
        check(built := draft.module())
    handle._module = built
