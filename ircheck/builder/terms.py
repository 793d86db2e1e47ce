"""Typed handles on the values of the program being built, and the ways to turn Python values into them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn, TypeAlias

import numpy as np

from ircheck import ir, ops
from ircheck.builder.constants import adopts, constant
from ircheck.builder.errors import BuildError, Place, located, user_place
from ircheck.builder.frames import Entry, Frame, code_frame
from ircheck.builder.types import TypeLike, all_found, as_types, match_type_params, tensor
from ircheck.inference.casts import castable
from ircheck.ir.types import instantiate, same_type, substitute

Operand: TypeAlias = "Term | DataConstructor | bool | float | ir.Array | np.generic | Sequence[Operand]"


def _infix(name: str, reflected: bool = False) -> Any:
    def method(self: Term, other: Operand) -> Term:
        return apply_operator(name, (other, self) if reflected else (self, other), {})

    return method


class Term:
    """A value of the program. Python's arithmetic, comparisons, indexing and calls on it emit code."""

    # NumPy then leaves `array + term` to `__radd__`.
    __array_ufunc__ = None

    def __init__(
        self, expr: ir.Expr, home: Frame | None = None, entry: Entry | None = None, pure: bool = False
    ) -> None:
        self._expr = expr
        self._home = home
        self._entry = entry
        self._pure = pure

    @property
    def type(self) -> ir.Type:
        return ir.type_of(self._expr)

    def __repr__(self) -> str:
        return f"<{_label(self._expr)}: {self.type}>"

    def __call__(self, *args: Operand, type_args: Sequence[TypeLike] | None = None) -> Term:
        frame = code_frame("a call")
        callee, signature, what = use(self, frame), self.type, _label(self._expr)
        if not isinstance(signature, ir.FuncType):
            raise BuildError(f"{what} is not a function: it has type {signature}")
        types, exprs = _arguments(what, signature, args, type_args, frame)
        if not self._pure:
            frame.allow_effect(f"a call of {what}, which is not known to be pure,")
        return emit(frame, ir.Call(callee, exprs, types))

    def __getitem__(self, index: int) -> Term:
        frame, count = code_frame("a projection"), self._field_count()
        if type(index) is not int or not -count <= index < count:
            raise BuildError(f"{self.type} has no field {index!r}")
        return emit(frame, ir.Projection(use(self, frame), index % count))

    def __iter__(self) -> Iterator[Term]:
        return iter([self[index] for index in range(self._field_count())])

    def _field_count(self) -> int:
        if not isinstance(self.type, ir.TupleType):
            raise BuildError(f"only a tuple has fields, and this is {self.type}")
        return len(self.type.fields)

    def __bool__(self) -> NoReturn:
        raise BuildError("Python cannot branch on a value of the program", "use `with if_(condition):`")

    def __neg__(self) -> Term:
        return apply_operator("negative", (self,), {})

    __add__, __radd__ = _infix("add"), _infix("add", reflected=True)
    __sub__, __rsub__ = _infix("subtract"), _infix("subtract", reflected=True)
    __mul__, __rmul__ = _infix("multiply"), _infix("multiply", reflected=True)
    __truediv__, __rtruediv__ = _infix("divide"), _infix("divide", reflected=True)
    __lt__, __le__ = _infix("less"), _infix("less_equal")
    __gt__, __ge__ = _infix("greater"), _infix("greater_equal")
    __eq__, __ne__ = _infix("equal"), _infix("not_equal")
    __hash__ = object.__hash__


class Pending:
    """What `with block()`, `if_()` and `match()` give: `value` is there once the block has ended."""

    _value: Term | None = None

    @property
    def value(self) -> Term:
        if self._value is None:
            raise BuildError("this block has no value until it has ended")
        return self._value


@dataclass(frozen=True, eq=False)
class DataConstructor:
    """Call it to make a value. Bare, it stands for one wherever the type that is wanted is known."""

    definition: ir.Constructor

    def __call__(self, *fields: Operand, type_args: Sequence[TypeLike] | None = None) -> Term:
        frame = code_frame(self.definition.name)
        types, args = _arguments(self.definition.name, self._signature(), fields, type_args, frame)
        return emit(frame, ir.Construct(self.definition, args, types))

    def as_function(self, *type_args: TypeLike) -> Term:
        frame = code_frame(self.definition.name)
        types = _type_arguments(self.definition.name, self.definition.type_params, type_args, frame)
        return Term(ir.ConstructorRef(self.definition, types), pure=True)

    def pattern(self, *fields: PatternLike) -> FieldsPattern:
        return FieldsPattern(self.definition, fields)

    def _signature(self) -> ir.FuncType:
        made = self.definition
        return ir.FuncType(made.fields, ir.DataType(made.owner, made.type_params), made.type_params)

    def _bare(self, wanted: ir.Type | None) -> ir.Expr:
        made, signature = self.definition, self._signature()
        found: dict[ir.TypeVar, ir.Type | None] = dict.fromkeys(made.type_params)
        match_type_params(signature if made.fields else signature.result, wanted or ir.HOLE, found)
        types = all_found(made.name, found)
        return ir.ConstructorRef(made, types) if made.fields else ir.Construct(made, (), types)


@dataclass(frozen=True, eq=False)
class FieldsPattern:
    constructor: ir.Constructor
    fields: tuple[PatternLike, ...]


PatternLike: TypeAlias = "str | DataConstructor | FieldsPattern | tuple[PatternLike, ...]"


def _label(expr: ir.Expr) -> str:
    if isinstance(expr, ir.Var | ir.Global):
        return f"{'%' if isinstance(expr, ir.Var) else '@'}{expr.name}"
    return "this value"


def emit(
    frame: Frame, value: ir.Expr, name: str | None = None, pure: bool = False, place: Place | None = None
) -> Term:
    var = ir.Var(name or "t", ir.type_of(value))
    return Term(var, frame, frame.emit(var, value, name is not None, place), pure)


def use(term: Term, frame: Frame) -> ir.Expr:
    """The term's expression, once it is clear that `frame` can see it."""
    expr, home, entry = term._expr, term._home, term._entry
    if home is None:
        return expr
    if entry and entry.flow is ir.Flow.OUTPUT and home.parent:
        home = home.parent
    what = f"the value from line {entry.place.line}" if entry and not entry.named else _label(expr)
    if home.draft is not frame.draft:
        raise BuildError(f"{what} belongs to another module")
    if not home.open and home.kind == "dataflow":
        raise BuildError(
            f"{what} is local to the dataflow block on line {home.place.line}", "pass it to output()"
        )
    if not home.open:
        raise BuildError(f"{what} is used outside the {home.kind} on line {home.place.line} that binds it")
    if isinstance(term.type, ir.FuncType) and term.type.result is ir.HOLE:
        raise BuildError(f"{what} is used in its own body, so its result type is needed", "pass returns=...")
    if entry:
        entry.uses += 1
        if home.kind == "dataflow" and home not in frame.in_this_function():
            entry.captured_at = entry.captured_at or user_place()
    return expr


def const(value: object, dtype: str | None = None) -> Term:
    """A constant from a number, nested lists or an array. Python's numbers default to 32 bits."""
    return Term(constant(value, None if dtype is None else tensor(dtype).dtype))


def expression(value: Operand, frame: Frame, like: ir.Type | None = None, generic: bool = False) -> ir.Expr:
    """`like` is only a guide, for what has no type of its own. `generic` allows a generic function."""
    if isinstance(value, Term):
        if not generic and isinstance(value.type, ir.FuncType) and value.type.generic:
            raise BuildError(
                f"{_label(value._expr)} is generic, so it can only be called", "wrap it in a function"
            )
        return use(value, frame)
    if isinstance(value, DataConstructor):
        return value._bare(like)
    if isinstance(value, Pending):
        raise BuildError("this is the `with` block, not its value", "add .value")
    if isinstance(value, list) and any(isinstance(each, Term | np.ndarray) for each in value):
        value = tuple(value)
    if isinstance(value, tuple):
        guides = like.fields if isinstance(like, ir.TupleType) and len(like.fields) == len(value) else None
        return ir.Tuple(
            tuple([expression(v, frame, guides[i] if guides else None) for i, v in enumerate(value)])
        )
    return constant(
        value, like.dtype if isinstance(like, ir.TensorType) and adopts(value, like.dtype) else None
    )


def fitted(value: Operand, wanted: ir.Type | None, frame: Frame, what: str) -> ir.Expr:
    expr = expression(value, frame, wanted)
    return expr if wanted is None else _converted(expr, wanted, frame, what)


def _converted(expr: ir.Expr, wanted: ir.Type, frame: Frame, what: str) -> ir.Expr:
    actual = ir.type_of(expr)
    if same_type(actual, wanted):
        return expr
    if not castable(actual, wanted, frame.draft.types):
        raise BuildError(f"{what} must be {wanted}, got {actual}")
    return ir.Cast(expr, wanted)


def _type_arguments(
    what: str, params: Sequence[ir.TypeVar], given: Sequence[TypeLike], frame: Frame
) -> tuple[ir.Type, ...]:
    types = as_types(given)
    if len(types) != len(params):
        raise BuildError(f"{what} takes {len(params)} type argument(s), got {len(types)}")
    frame.require_known(*types)
    return types


def _arguments(
    what: str, signature: ir.FuncType, args: Sequence[Operand], given: Sequence[TypeLike] | None, frame: Frame
) -> tuple[tuple[ir.Type, ...], tuple[ir.Expr, ...]]:
    """The type arguments of a call, and its arguments with the casts that they need."""
    if len(args) != len(signature.params):
        raise BuildError(f"{what} takes {len(signature.params)} argument(s), got {len(args)}")
    found: dict[ir.TypeVar, ir.Type | None] = dict.fromkeys(signature.type_params)
    if given is not None:
        found.update(zip(found, _type_arguments(what, signature.type_params, given, frame), strict=True))
    exprs: dict[int, ir.Expr] = {}
    # Terms go first, as numbers and bare constructors take their types from what those settle.
    order = [(not isinstance(arg, Term), isinstance(arg, DataConstructor)) for arg in args]
    for index in sorted(range(len(args)), key=order.__getitem__):
        param = signature.params[index]
        like = substitute(param, {name: type_ for name, type_ in found.items() if type_})
        exprs[index] = expression(args[index], frame, like)
        match_type_params(param, ir.type_of(exprs[index]), found)
    types = all_found(what, found)
    frame.require_known(*types)
    seen = instantiate(signature, types, [ir.type_of(exprs[index]) for index in range(len(args))])
    return types, tuple(
        [_converted(exprs[i], p, frame, f"argument {i + 1} of {what}") for i, p in enumerate(seen.params)]
    )


def apply_operator(name: str, args: Sequence[Operand], attrs: dict[str, Any]) -> Term:
    frame = code_frame(name)
    typed = {i: expression(arg, frame) for i, arg in enumerate(args) if type(arg) not in (int, float)}
    # A Python number takes the dtype of another operand if the operator accepts that, else its default.
    guides: list[ir.Type | None] = (
        [*map(ir.type_of, typed.values()), None] if len(typed) < len(args) else [None]
    )
    errors = []
    for guide in guides:
        try:
            with located():
                exprs = [typed.get(i) or expression(arg, frame, guide) for i, arg in enumerate(args)]
                call = ops.call(name, *exprs, **attrs)
        except BuildError as error:
            errors.append(error)
            continue
        if ops.lookup(name).effectful:
            frame.allow_effect(name)
        devices = frame.draft.devices
        devices.extend(v for v in call.attrs.values() if isinstance(v, ir.VirtualDevice) and v not in devices)
        return emit(frame, call)
    raise errors[0]
