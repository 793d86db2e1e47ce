"""A module to edit, which is checked after every edit. An edit that fails changes nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

from ircheck import ir
from ircheck.builder.errors import BuildError, located, look_up, require_a, require_name
from ircheck.inference import check, infer
from ircheck.ir.equality import structurally_equal
from ircheck.ir.stack import deep_stack
from ircheck.ir.traverse import written_types
from ircheck.ir.types import free_names, same_type, walk_type
from ircheck.text import parse_file, prelude


class ModuleEditor:
    """Functions may come with holes in their types; `module` has them filled in."""

    def __init__(self, module: ir.Module | None = None) -> None:
        self._module = ir.Module({})
        self._tags: dict[str, int] = {}
        self._next_tag = 0
        self._imported: set[Path | None] = set()
        if module is not None:
            self.merge(module)

    @classmethod
    def from_expr(cls, expr: ir.Expr, base: ir.Module | None = None) -> "ModuleEditor":
        """`base` with `expr` as `@main`, or under its exported name. Free variables become parameters."""
        if not isinstance(expr, ir.Expr):
            raise BuildError(f"an expression of ircheck.ir is needed, got {expr!r}")
        function = expr if isinstance(expr, ir.Function) else ir.Function((), expr)
        free = ir.free_vars(function)
        names = dict.fromkeys(name for var in free for name in free_names(var.type))
        closed = replace(
            function,
            params=(*function.params, *free),
            type_params=(*function.type_params, *[name for name in names if isinstance(name, ir.TypeVar)]),
            dim_params=(*function.dim_params, *[name for name in names if isinstance(name, ir.DimVar)]),
        )
        editor = cls(base)
        editor.add_function(function.attrs.get("global_symbol", "main"), closed)
        return editor

    @property
    def module(self) -> ir.Module:
        """The module as it is now. Later edits do not change it."""
        return self._module

    def function(self, name: str) -> ir.Function:
        return look_up("function", name, self._module.functions)

    def type(self, name: str) -> ir.TypeDef:
        return look_up("type", name, self._module.types)

    def constructor(self, name: str) -> ir.Constructor:
        return look_up("constructor", name, self._module.constructors())

    def tag(self, constructor: str) -> int:
        """A number that stays with the constructor, and that this editor gives to no other."""
        return look_up("constructor", constructor, self._tags)

    def constructor_with_tag(self, tag: int) -> ir.Constructor:
        for name, given in self._tags.items():
            if given == tag:
                return self.constructor(name)
        raise BuildError(f"no constructor has the tag {tag}")

    def add_function(self, name: str, function: ir.Function) -> None:
        self.add_functions({name: function})

    def add_functions(self, functions: Mapping[str, ir.Function]) -> None:
        """Adds several at once, so they may call each other."""
        for name in functions:
            require_name(name)
            if name in self._module.functions:
                raise BuildError(f"the module already has a function {name}", hint="use update_function")
        self._commit(self._with_functions(functions))

    def update_function(self, name: str, function: ir.Function) -> None:
        old, function = self.function(name), require_a(ir.Function, function)
        # Alone under a spare name first, so that a new type is reported as such, not as its callers' fault.
        spare = max(self._module.functions, key=len) + "_"
        new = self._with_functions({spare: replace(function, attrs=ir.NO_ATTRS)}).functions[spare]
        if not same_type(old.type, new.type):
            raise BuildError(f"an update cannot change the type of @{name} from {old.type} to {new.type}")
        self._commit(self._with_functions({name: replace(new, attrs=function.attrs)}))

    def remove_functions(self, *names: str) -> None:
        """Removes several at once, so they may call each other."""
        for name in names:
            self.function(name)
        rest = {name: each for name, each in self._module.functions.items() if name not in names}
        for user, function in rest.items():
            for node in ir.walk(function):
                if isinstance(node, ir.Global) and node.name in names:
                    raise BuildError(f"cannot remove @{node.name}: @{user} uses it")
        self._commit(replace(self._module, functions=rest))

    def add_types(self, *typedefs: ir.TypeDef) -> None:
        """Adds several at once, so they may hold each other."""
        types = dict(self._module.types)
        for typedef in typedefs:
            if require_a(ir.TypeDef, typedef).name in types:
                raise BuildError(f"the module already has a type {typedef.name}", hint="use update_type")
            types[typedef.name] = typedef
        self._commit(replace(self._module, types=_validated(types)))

    def update_type(self, typedef: ir.TypeDef) -> None:
        """Changes a type's constructors, if every function still checks with the new ones."""
        if len(self.type(require_a(ir.TypeDef, typedef).name).type_params) != len(typedef.type_params):
            raise BuildError(f"an update cannot change how many parameters {typedef.name} has")
        types = _validated({**self._module.types, typedef.name: typedef})
        self._commit(_relinked(replace(self._module, types=types)))

    def remove_types(self, *names: str) -> None:
        for name in names:
            self.type(name)
        rest = {name: each for name, each in self._module.types.items() if name not in names}
        users = {name: [f for made in each.constructors for f in made.fields] for name, each in rest.items()}
        users.update({f"@{name}": _types_in(each) for name, each in self._module.functions.items()})
        for user, types in users.items():
            for part in (part for type_ in types for part in walk_type(type_)):
                if isinstance(part, ir.DataType) and part.name in names:
                    raise BuildError(f"cannot remove the type {part.name}: {user} uses it")
        self._commit(replace(self._module, types=rest))

    @deep_stack()
    def merge(self, other: ir.Module) -> None:
        """Adds a checked module's definitions. A name that both define must mean the same in each."""
        ours, other = self._module, require_a(ir.Module, other)
        for name, typedef in other.types.items():
            pair = [ir.Module({}, {name: each}) for each in (ours.types.get(name, typedef), typedef)]
            if not structurally_equal(*pair):
                raise BuildError(f"the two modules define the type {name} differently")
        functions = dict(ours.functions)
        for name, function in other.functions.items():
            if name not in functions:
                functions[name] = ir.fresh_function(function)
            elif not structurally_equal(ir.Module({name: functions[name]}), ir.Module({name: function})):
                raise BuildError(f"the two modules define @{name} differently")
        types = {**ours.types, **{name: each for name, each in other.types.items() if name not in ours.types}}
        devices = tuple(dict.fromkeys([*ours.devices, *other.devices]))
        self._commit(_relinked(ir.Module(functions, _validated(types), devices)))

    def import_file(self, path: str | PathLike[str]) -> None:
        """Merges the file, with what it imports. A second import of it does nothing."""
        if (resolved := Path(path).resolve()) not in self._imported:
            self.merge(parse_file(path))
            self._imported.add(resolved)

    def import_prelude(self) -> None:
        if None not in self._imported:
            self.merge(prelude())
            self._imported.add(None)

    @located()
    @deep_stack()
    def _with_functions(self, functions: Mapping[str, ir.Function]) -> ir.Module:
        ours = self._module
        # Copies, since the same function may be added under two names.
        fresh = {name: ir.fresh_function(require_a(ir.Function, each)) for name, each in functions.items()}
        devices = tuple(dict.fromkeys([*ours.devices, *_devices_in(list(fresh.values()))]))
        inferred = infer(_relinked(ir.Module({**ours.functions, **fresh}, ours.types, devices)))
        return replace(inferred, functions={**ours.functions, **{n: inferred.functions[n] for n in fresh}})

    @located()
    def _commit(self, module: ir.Module) -> None:
        check(module)
        tags = {}
        for name in module.constructors():
            tags[name] = self._tags.get(name, self._next_tag)
            self._next_tag += name not in self._tags
        self._module, self._tags = module, tags


def _validated(types: dict[str, ir.TypeDef]) -> dict[str, ir.TypeDef]:
    owners: dict[str, str] = {}
    for typedef in types.values():
        require_name(typedef.name)
        for each in typedef.constructors:
            require_name(each.name)
            if each.name in owners:
                raise BuildError(f"the constructor {each.name} is already defined, in {owners[each.name]}")
            owners[each.name] = typedef.name
    return types


def _types_in(function: ir.Function) -> list[ir.Type]:
    nodes = list(ir.walk(function))
    made = [ir.type_of(node) for node in nodes if isinstance(node, ir.Construct | ir.ConstructorRef)]
    return [*made, *[type_ for node in nodes for type_ in written_types(node)]]


def _devices_in(functions: Sequence[ir.Function]) -> list[ir.VirtualDevice]:
    calls = [node for each in functions for node in ir.walk(each) if isinstance(node, ir.OpCall)]
    return [value for call in calls for value in call.attrs.values() if isinstance(value, ir.VirtualDevice)]


@deep_stack()
def _relinked(module: ir.Module) -> ir.Module:
    """Makes every use of a constructor refer to the module's own definition of it."""
    constructors = module.constructors()

    def own(constructor: ir.Constructor) -> ir.Constructor:
        return look_up("constructor", constructor.name, constructors)

    def pattern(old: ir.Pattern) -> ir.Pattern:
        if isinstance(old, ir.ConstructorPattern):
            return ir.ConstructorPattern(own(old.constructor), tuple(map(pattern, old.fields)))
        return ir.TuplePattern(tuple(map(pattern, old.fields))) if isinstance(old, ir.TuplePattern) else old

    def rule(expr: ir.Expr) -> ir.Expr:
        if isinstance(expr, ir.Construct | ir.ConstructorRef):
            return replace(expr, constructor=own(expr.constructor))
        if isinstance(expr, ir.Match):
            return replace(expr, clauses=tuple([ir.Clause(pattern(c.pattern), c.body) for c in expr.clauses]))
        return expr

    return ir.rewrite(module, rule)
