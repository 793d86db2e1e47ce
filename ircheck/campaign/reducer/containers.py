"""Steps on a type wherever it occurs: tuples, refs, thunks and data types lose parts or are unwrapped."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from ircheck import ir
from ircheck.campaign.reducer.convert import Conversion
from ircheck.campaign.reducer.signatures import Specialise, without
from ircheck.campaign.reducer.values import Unfit, simplest_expr
from ircheck.campaign.reducer.view import Edit, View
from ircheck.ir.traverse import pattern_vars
from ircheck.ir.types import walk_type


def types_in(view: View) -> list[ir.Type]:
    """Every type in the program, and every part of one, in order of appearance."""
    fields = [field for each in view.module.constructors().values() for field in each.fields]
    whole = dict.fromkeys([*[ir.type_of(site.expr) for site in view.sites], *fields])
    return list(dict.fromkeys(part for type_ in whole for part in walk_type(type_)))


def unwrap_types(view: View) -> Iterator[Edit]:
    for type_ in types_in(view):
        match type_:
            case ir.TupleType():
                for index in range(len(type_.fields)):
                    yield partial(_KeepField(view.module, type_, index).apply, view.program)
                    if len(type_.fields) > 2:
                        yield partial(_DropField(view.module, type_, index).apply, view.program)
            case ir.RefType():
                yield partial(_UnwrapRef(type_).apply, view.program)
            case ir.FuncType() if not type_.params and not type_.generic:
                yield partial(_UnwrapThunk(view.module, type_).apply, view.program)
            case ir.DataType():
                for constructor in view.module.types[type_.name].constructors:
                    for index in range(len(constructor.fields)):
                        yield partial(_UnwrapData(view.module, type_, constructor, index).apply, view.program)
        if not isinstance(type_, ir.TensorType | ir.TypeVar) and type_ != ir.UNIT:
            yield partial(_ForgetType(view.module, type_).apply, view.program)


@dataclass
class _TupleChange(Conversion):
    module: ir.Module
    target: ir.TupleType
    index: int

    def _projects(self, old: ir.Expr) -> bool:
        return isinstance(old, ir.Projection) and ir.type_of(old.value) == self.target

    def _lost(self, old: ir.Expr) -> ir.Expr:
        return simplest_expr(self.type(ir.type_of(old)), self.module)


class _KeepField(_TupleChange):
    def on_type(self, old: ir.Type, new: ir.Type) -> ir.Type:
        return new.fields[self.index] if old == self.target and isinstance(new, ir.TupleType) else new

    def on_expr(self, old: ir.Expr, new: ir.Expr) -> ir.Expr:
        if isinstance(old, ir.Tuple) and isinstance(new, ir.Tuple) and ir.type_of(old) == self.target:
            return new.fields[self.index]
        if self._projects(old) and isinstance(new, ir.Projection):
            return new.value if new.index == self.index else self._lost(old)
        return new

    def on_pattern(self, old_type: ir.Type, new: ir.Pattern) -> ir.Pattern:
        return new.fields[self.index] if old_type == self.target and isinstance(new, ir.TuplePattern) else new


class _DropField(_TupleChange):
    def on_type(self, old: ir.Type, new: ir.Type) -> ir.Type:
        if old == self.target and isinstance(new, ir.TupleType):
            return ir.TupleType(without(new.fields, self.index))
        return new

    def on_expr(self, old: ir.Expr, new: ir.Expr) -> ir.Expr:
        if isinstance(new, ir.Tuple) and ir.type_of(old) == self.target:
            return ir.Tuple(without(new.fields, self.index))
        if self._projects(old) and isinstance(new, ir.Projection) and new.index >= self.index:
            return self._lost(old) if new.index == self.index else ir.Projection(new.value, new.index - 1)
        return new

    def on_pattern(self, old_type: ir.Type, new: ir.Pattern) -> ir.Pattern:
        if old_type == self.target and isinstance(new, ir.TuplePattern):
            return ir.TuplePattern(without(new.fields, self.index))
        return new


@dataclass
class _UnwrapRef(Conversion):
    target: ir.RefType

    def on_type(self, old: ir.Type, new: ir.Type) -> ir.Type:
        return new.content if old == self.target and isinstance(new, ir.RefType) else new

    def on_expr(self, old: ir.Expr, new: ir.Expr) -> ir.Expr:
        if isinstance(new, ir.RefNew) and ir.type_of(old) == self.target:
            return new.value
        if isinstance(old, ir.RefRead | ir.RefWrite) and ir.type_of(old.ref) == self.target:
            return new.ref if isinstance(new, ir.RefRead) else ir.Tuple(())
        return new


@dataclass
class _UnwrapThunk(Conversion):
    module: ir.Module
    target: ir.FuncType

    def on_type(self, old: ir.Type, new: ir.Type) -> ir.Type:
        return new.result if old == self.target and isinstance(new, ir.FuncType) else new

    def on_expr(self, old: ir.Expr, new: ir.Expr) -> ir.Expr:
        if isinstance(old, ir.Global) and old.type == self.target:
            raise Unfit
        if isinstance(old, ir.Function) and isinstance(new, ir.Function) and old.type == self.target:
            return new if old in self.module.functions.values() else new.body
        if isinstance(old, ir.Call) and isinstance(new, ir.Call) and ir.type_of(old.callee) == self.target:
            return new.callee
        return new


@dataclass
class _UnwrapData(Conversion):
    """Keeps one field of one constructor in place of the whole data type."""

    module: ir.Module
    target: ir.DataType
    constructor: ir.Constructor
    index: int

    def on_type(self, old: ir.Type, new: ir.Type) -> ir.Type:
        if old != self.target:
            return new
        field = self.constructor.field_types(self.target.args)[self.index]
        if self.target in walk_type(field):
            raise Unfit
        return field

    def on_expr(self, old: ir.Expr, new: ir.Expr) -> ir.Expr:
        if isinstance(new, ir.Construct) and isinstance(old, ir.Construct) and ir.type_of(old) == self.target:
            if new.constructor.name == self.constructor.name:
                return new.args[self.index]
            return simplest_expr(self.type(self.target), self.module)
        if isinstance(old, ir.Match) and isinstance(new, ir.Match) and ir.type_of(old.subject) == self.target:
            clauses = [each for each in new.clauses if not isinstance(each.pattern, ir.ConstructorPattern)]
            return replace(new, clauses=tuple(clauses[:1]))
        return new

    def on_pattern(self, old_type: ir.Type, new: ir.Pattern) -> ir.Pattern:
        if old_type == self.target and isinstance(new, ir.ConstructorPattern):
            return new.fields[self.index] if new.constructor.name == self.constructor.name else new
        return new


@dataclass
class _ForgetType(Conversion):
    """Makes int32 of a type whose values are only carried around."""

    module: ir.Module
    target: ir.Type

    def on_type(self, old: ir.Type, new: ir.Type) -> ir.Type:
        return ir.TensorType((), "int32") if old == self.target else new

    def on_expr(self, old: ir.Expr, new: ir.Expr) -> ir.Expr:
        makers = ir.Tuple | ir.Construct | ir.ConstructorRef | ir.RefNew | ir.Function | ir.Global
        if isinstance(old, makers) and old not in self.module.functions.values():
            return ir.Constant(ir.array(0, "int32")) if ir.type_of(old) == self.target else new
        return new


def shrink_data_types(view: View) -> Iterator[Edit]:
    applied = [type_ for type_ in types_in(view) if isinstance(type_, ir.DataType)]
    for typedef in view.module.types.values():
        for constructor in typedef.constructors:
            yield partial(_DropConstructor(constructor.name).apply, view.program)
            for index in range(len(constructor.fields)):
                yield partial(_DropConstructorField(view.module, constructor.name, index).apply, view.program)
        for type_ in applied:
            if type_.name == typedef.name and type_.args and type_.args != typedef.type_params:
                names: dict[object, object] = dict(zip(typedef.type_params, type_.args, strict=True))
                yield partial(_SpecialiseData(names, typedef.name).apply, view.program)


@dataclass
class _DropConstructor(Conversion):
    name: str

    def on_constructor(self, new: ir.Constructor) -> ir.Constructor | None:
        return None if new.name == self.name else new

    def on_expr(self, old: ir.Expr, new: ir.Expr) -> ir.Expr:
        if isinstance(new, ir.Construct | ir.ConstructorRef) and new.constructor.name == self.name:
            raise Unfit
        if isinstance(new, ir.Match):
            clauses = tuple([clause for clause in new.clauses if not self._needs_it(clause.pattern)])
            if not clauses:
                raise Unfit
            return replace(new, clauses=clauses)
        return new

    def _needs_it(self, pattern: ir.Pattern) -> bool:
        if isinstance(pattern, ir.Var | ir.Wildcard):
            return False
        is_it = isinstance(pattern, ir.ConstructorPattern) and pattern.constructor.name == self.name
        return is_it or any(map(self._needs_it, pattern.fields))


@dataclass
class _DropConstructorField(Conversion):
    module: ir.Module
    name: str
    index: int

    def __post_init__(self) -> None:
        self._orphans: list[ir.Var] = []

    def on_constructor(self, new: ir.Constructor) -> ir.Constructor:
        return replace(new, fields=without(new.fields, self.index)) if new.name == self.name else new

    def on_pattern(self, old_type: ir.Type, new: ir.Pattern) -> ir.Pattern:
        if isinstance(new, ir.ConstructorPattern) and new.constructor.name == self.name:
            self._orphans.extend(pattern_vars(new.fields[self.index]))
            return replace(new, fields=without(new.fields, self.index))
        return new

    def on_expr(self, old: ir.Expr, new: ir.Expr) -> ir.Expr:
        if isinstance(new, ir.Construct) and new.constructor.name == self.name:
            return replace(new, args=without(new.args, self.index))
        if isinstance(new, ir.Var) and new in self._orphans:
            return self.expr(simplest_expr(new.type, self.module))
        return new


@dataclass
class _SpecialiseData(Specialise):
    name: str

    def on_type(self, old: ir.Type, new: ir.Type) -> ir.Type:
        if isinstance(new, ir.DataType) and new.name == self.name:
            return ir.DataType(self.name)
        return super().on_type(old, new)

    def on_constructor(self, new: ir.Constructor) -> ir.Constructor:
        return replace(new, type_params=()) if new.owner == self.name else new

    def on_expr(self, old: ir.Expr, new: ir.Expr) -> ir.Expr:
        if isinstance(new, ir.Construct | ir.ConstructorRef) and new.constructor.owner == self.name:
            return replace(new, type_args=())
        return new
