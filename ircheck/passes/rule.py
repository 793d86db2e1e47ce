"""A rewrite rule, and the programs that stand for it at one dtype, rank and choice of attributes."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

from ircheck import builder as b
from ircheck.builder import op
from ircheck.ir.dims import ANY, DimVar
from ircheck.ir.dtypes import NUMERIC
from ircheck.ir.nodes import Module
from ircheck.ir.types import TensorType, TupleType, Type

# Each size is a number, "?", a name, or arithmetic on `DimVar`s. `...` is as many axes as the rank leaves.
RuleShape: TypeAlias = Sequence[Any]
Shapes: TypeAlias = RuleShape | Mapping[str, RuleShape]
# The rank, if the rule has ranks, and a value for each attribute.
Choice: TypeAlias = Mapping[str, Any]


@dataclass(frozen=True, slots=True, eq=False)
class Rule:
    """`before` may be replaced by `after`, wherever `requires` holds.

    Each is a function of terms of `ircheck.builder`. It may also take, by name, `rank`, `dtype`, an
    attribute, or a named size as an int64 term. `shape` and an attribute's values may be functions of `rank`
    and of attributes too.
    """

    name: str
    before: Callable[..., Any]
    after: Callable[..., Any]
    dtypes: tuple[str, ...] = NUMERIC
    shape: Shapes | Callable[..., Shapes] = ()
    attributes: Mapping[str, Iterable[Any] | Callable[..., Iterable[Any]]] = field(default_factory=dict)
    requires: Callable[..., Any] | None = None
    max_rank: int = 4
    # For a parameter such as an index, which keeps its dtype whatever the rule's is.
    fixed_dtypes: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        # An iterator would be used up by the first dtype.
        kept = {name: each if callable(each) else tuple(each) for name, each in self.attributes.items()}
        object.__setattr__(self, "attributes", kept)

    def sides(self, dtype: str) -> tuple[Module, Module]:
        """Each function as the `@main` of a module, for a rule with no ranks and no attributes."""
        before = self.pattern(dtype, {})
        assert before, self.name
        return before, self.replacement(dtype, {}, before)

    def choices(self) -> Iterator[dict[str, Any]]:
        def extended(choice: dict[str, Any], names: Sequence[str]) -> Iterator[dict[str, Any]]:
            if not names:
                yield choice
                return
            for value in _given(self.attributes[names[0]], choice):
                yield from extended(choice | {names[0]: value}, names[1:])

        functions = [self.before, self.after, self.requires, self.shape, *self.attributes.values()]
        ranked = any("rank" in _names(each) for each in functions if callable(each))
        ranked |= not callable(self.shape) and any(... in each for each in _each_shape(self.shape))
        for start in [{"rank": rank} for rank in range(self.max_rank + 1)] if ranked else [{}]:
            yield from extended(start, list(self.attributes))

    def pattern(self, dtype: str, choice: Choice) -> Module | None:
        """`before`, which traps unless `requires` holds. None if the choice does not suit the rule."""
        params = self._params(dtype, choice)
        if params is None:
            return None
        with b.module(max_nesting=16) as built, b.function("main", params) as main:
            call = _caller(params, main.params, {"dtype": dtype, **choice})
            allowed = call(self.requires) if self.requires else True
            if isinstance(allowed, b.Term):
                b.let("required", 1 / op.cast(op.cast(allowed, dtype="bool"), dtype="int32"))
            elif not isinstance(allowed, bool | np.bool_):
                raise TypeError(f"requires must give a bool or a term, got {allowed!r}")
            b.ret(() if not isinstance(allowed, b.Term) and not allowed else call(self.before))
        return built.module if isinstance(allowed, b.Term) or allowed else None

    def replacement(self, dtype: str, choice: Choice, pattern: Module) -> Module:
        """`after`. It may give other sizes than the pattern, which makes the rule wrong and not ill-typed."""
        params = {param.name: param.type for param in pattern.main.params}
        with (
            b.module(max_nesting=16) as built,
            b.function("main", params, _unsized(pattern.main.result_type)) as main,
        ):
            b.ret(_caller(params, main.params, {"dtype": dtype, **choice})(self.after))
        return built.module

    def _params(self, dtype: str, choice: Choice) -> dict[str, Type] | None:
        shapes = _given(self.shape, choice)
        written = [size for shape in _each_shape(shapes) for size in shape]
        sizes = {size: DimVar(size) for size in written if isinstance(size, str) and size != "?"}
        sizes |= {size.name: size for size in written if isinstance(size, DimVar)}
        names = [name for name in _names(self.before) if name not in (*sizes, *choice, "dtype")]
        if not isinstance(shapes, Mapping):
            shapes = dict.fromkeys(names, shapes)
        if strangers := [name for name in (*shapes, *self.fixed_dtypes) if name not in names]:
            raise TypeError(f"{strangers[0]} is not a tensor that `before` takes")
        first = next((shapes[name] for name in names if ... in shapes.get(name, ())), None)
        spare = 0 if first is None else choice["rank"] - (len(first) - 1)
        if spare < 0:
            return None
        leading = [DimVar(f"d{axis}") for axis in range(spare)]

        def spelled(size: Any) -> list[Any]:
            return leading if size is ... else [sizes.get(size, size)]

        return {
            name: b.tensor(
                self.fixed_dtypes.get(name, dtype),
                *[dim for size in shapes.get(name, ()) for dim in spelled(size)],
            )
            for name in names
        }


def _names(function: Callable[..., Any]) -> list[str]:
    """A parameter with a default is the function's own business."""
    parameters = inspect.signature(function).parameters.values()
    return [each.name for each in parameters if each.default is each.empty]


def _given(value: Any, choice: Choice) -> Any:
    if not callable(value):
        return value
    return value(**{name: choice[name] for name in _names(value) if name in choice})


def _each_shape(shapes: Shapes) -> list[RuleShape]:
    return list(shapes.values()) if isinstance(shapes, Mapping) else [shapes]


def _caller(
    params: Mapping[str, Type], terms: Sequence[b.Term], known: Choice
) -> Callable[[Callable[..., Any]], Any]:
    tensors = dict(zip(params, terms, strict=True))
    axes = {
        dim.name: (tensors[name], axis)
        for name, type_ in params.items()
        for axis, dim in enumerate(type_.shape if isinstance(type_, TensorType) else ())
        if isinstance(dim, DimVar) and dim.name not in tensors
    }

    def call(function: Callable[..., Any]) -> Any:
        names = _names(function)
        own = [name for name in names if name not in known and name not in axes]
        # A function that takes them all may rename them, but a name that `before` uses keeps its meaning.
        renames = len(own) == len(terms) and all(
            new == old or new not in tensors for new, old in zip(own, tensors, strict=True)
        )
        values = {**known, **(dict(zip(own, terms, strict=True)) if renames else tensors)}
        for name in names:
            if name in axes and name not in known:
                values[name] = op.take(op.shape_of(axes[name][0], dtype="int64"), axes[name][1])
        return function(**{name: values[name] for name in names if name in values})

    return call


def _unsized(type_: Type) -> Type:
    if isinstance(type_, TupleType):
        return TupleType(tuple(map(_unsized, type_.fields)))
    return TensorType((ANY,) * len(type_.shape), type_.dtype) if isinstance(type_, TensorType) else type_
