"""Symbolic arguments that stand for every input within the bounds."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

from ircheck.ir.dims import AnyDim, DimVar
from ircheck.ir.dtypes import FLOATS
from ircheck.ir.nodes import Module
from ircheck.ir.types import DataType, TensorType, TupleType, Type
from ircheck.oracles.symbolic.guards import Guards
from ircheck.oracles.symbolic.limits import Bounds, Undecided
from ircheck.oracles.symbolic.shapes import combinations, sizes_of
from ircheck.oracles.symbolic.terms import Term
from ircheck.oracles.symbolic.values import Cases, Constructed, Dense, Symbolic, merge


class Inputs:
    """Wherever `valid` holds, `args` are arguments for `@main`. `cut` names the bounds that left some out.

    A variable is named for its place in the arguments, so wider bounds reuse the terms of narrower ones.
    """

    def __init__(self, module: Module, bounds: Bounds, guards: Guards) -> None:
        self._module, self._bounds, self._guards = module, bounds, guards
        self.cut: set[str] = set()
        # That no dynamic size is 0, and that some tensor with one has several elements.
        self._filled, self._several = guards.true, guards.false
        self._known: dict[str, dict[tuple[Type, int], tuple[Term, Any]]] = {}
        self._floats: list[Term] = []
        main = module.main
        self._named: dict[DimVar, Cases] = {
            name: self._any_size(f"size{at}") for at, name in enumerate(main.dim_params)
        }
        self.valid, self.args = self._fields(main.type.params, "arg", ())

    def substantial(self) -> Term:
        """Leaves out the inputs whose dynamic sizes are too small to show anything."""
        return self._guards.both(self._filled, self._several) if "size" in self.cut else self._guards.true

    def non_finite(self) -> Term:
        """That some element is a NaN or an infinity."""
        terms = self._guards.terms
        finite = [
            terms.compare("lt", terms.unary("abs", x), terms.constant(math.inf, x.dtype))
            for x in self._floats
        ]
        return terms.any_of([terms.unary("not", each) for each in finite])

    def _one_of(self, place: str, options: Sequence[Any]) -> Cases:
        tests = [self._guards.terms.variable(f"{place}?{at}", "bool") for at in range(len(options) - 1)]
        return list(zip(self._guards.first_of(tests), options, strict=True))

    def _any_size(self, place: str) -> Cases:
        self.cut.add("size")
        self._guards.terms.work.spend(self._bounds.size)
        sizes = self._one_of(place, [*range(1, self._bounds.size + 1), 0])
        self._filled = self._guards.without(self._filled, sizes[-1][0])
        return sizes

    def _fields(
        self, types: Sequence[Type], place: str, inside: tuple[str, ...]
    ) -> tuple[Term, tuple[Any, ...]]:
        """A value has one constructor, so all of them can share their first field of a type, and so on."""
        valid, values = self._guards.true, []
        known = self._known.setdefault(place, {})
        seen: Counter[Type] = Counter()
        for type_ in types:
            seen[type_] += 1
            key = (type_, seen[type_])
            if key not in known:
                known[key] = self._value(type_, f"{place}.{len(known)}", inside)
            valid = self._guards.both(valid, known[key][0])
            values.append(known[key][1])
        return valid, tuple(values)

    def _value(self, type_: Type, place: str, inside: tuple[str, ...]) -> tuple[Term, Symbolic]:
        guards = self._guards
        guards.terms.work.spend(len(place))
        if isinstance(type_, TupleType):
            return self._fields(type_.fields, place, inside)
        if isinstance(type_, TensorType):
            cases = self._tensors(type_, place)
        elif isinstance(type_, DataType):
            cases = self._data(type_, place, inside)
        else:
            raise Undecided(f"@main takes a value of type {type_}: only tensors, tuples and data will do")
        cases = [case for case in cases if case[0] is not guards.false]
        return guards.any_of([guard for guard, _ in cases]), merge(cases, guards) if cases else ()

    def _tensors(self, type_: TensorType, place: str) -> Cases:
        guards, dtype = self._guards, type_.dtype
        axes = [
            self._any_size(f"{place}/{axis}")
            if isinstance(dim, AnyDim)
            else [(guard, size) for size, guard in sizes_of(dim, self._named, guards).items() if size >= 0]
            for axis, dim in enumerate(type_.shape)
        ]
        cases = []
        for guard, shape in combinations(axes, guards.true, guards):
            guards.terms.work.spend(math.prod(shape))
            elements = [guards.terms.variable(f"{place}[{at}]", dtype) for at in range(math.prod(shape))]
            self._floats += elements if dtype in FLOATS else ()
            cases.append((guard, Dense(shape, dtype, tuple(elements))))
            if shape != type_.shape and max(shape) > 1:
                self._several = guards.either(self._several, guard)
        return cases

    def _data(self, type_: DataType, place: str, inside: tuple[str, ...]) -> Cases:
        if inside.count(type_.name) > self._bounds.data:
            self.cut.add("data")
            return []
        constructors = self._module.types[type_.name].constructors
        cases = []
        for guard, each in self._one_of(place, constructors) if constructors else ():
            valid, fields = self._fields(each.field_types(type_.args), place, (*inside, type_.name))
            cases.append((self._guards.both(guard, valid), Constructed(each.name, fields)))
        return cases
