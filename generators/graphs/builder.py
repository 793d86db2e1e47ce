"""Makes one call around given operands, in any position. The operator's `pick` fills the rest."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from ircheck.choices import Choices
from ircheck.generators.graphs.graph import SIZE_NAMES, Leaf, call_behind, operands_of, tensor_type
from ircheck.generators.graphs.leaves import (
    RANKS,
    broadcast_partner,
    draw_constant,
    draw_shape,
    large_size,
    splat,
)
from ircheck.generators.graphs.vocabulary import (
    MOST_AXES,
    MOST_ELEMENTS,
    Vocabulary,
    draw_dtype,
    dtypes_beside,
    elements,
    ranks_of,
    values_wanted,
)
from ircheck.ir import nodes as n
from ircheck.ir.attrs import NO_ATTRS, Attrs
from ircheck.ir.dims import ANY, Dim, DimVar
from ircheck.ir.errors import CheckError
from ircheck.ir.types import TensorType, TupleType, Type
from ircheck.ops import OPERATORS, Operator
from ircheck.ops.attributes import REQUIRED
from ircheck.ops.calls import type_call
from ircheck.ops.declaration import Pick, Wanted

# A pick takes no `?`, so these stand for a seed's sizes that are neither numbers nor names.
_STAND_INS = tuple([DimVar(f"axis{axis}") for axis in range(MOST_AXES)])
_LARGE_CONSTANT = 512
_TRIES = 4


@dataclass(frozen=True, slots=True)
class Free:
    """An operand that is yet to be made: a parameter, a constant, or either."""

    constant: bool | None = None
    # A constant with this for every element.
    number: float | None = None
    # A constant with a number for each place along this axis.
    along: int | None = None


ANYTHING = Free()
PARAMETER = Free(constant=False)
CONSTANT = Free(constant=True)
Operand: TypeAlias = n.Expr | Free


class _Plain(Choices):
    """Takes rare options more rarely still. Many rewrites fire only on default attributes."""

    def __init__(self, choose: Choices) -> None:
        self._choose = choose

    def below(self, count: int) -> int:
        return self._choose.below(count)

    def chance(self, probability: float) -> bool:
        return self._choose.chance(probability if probability > 0.5 else probability / 4)


class Builder:
    """`seed` is the type that a call starts from when none of its operands is given."""

    def __init__(self, choose: Choices, vocabulary: Vocabulary) -> None:
        self.choose = choose
        self.vocabulary = vocabulary
        self._picking = choose
        self.seed = TensorType((2,), vocabulary.dtypes[0])

    def draw_seed(self, dtypes: tuple[str, ...], ranks: Sequence[int] = RANKS) -> None:
        choose, features = self.choose, self.vocabulary.features
        self._picking = _Plain(choose) if choose.chance(0.35) else choose
        rank = choose.one_of([each for each in RANKS if each in ranks] or ranks)
        shape = list(draw_shape(choose, 0 if 0 in ranks and choose.chance(0.03) else rank))
        if shape and choose.chance(0.15):
            axis = choose.below(len(shape))
            if "dynamic_shape" in features and choose.chance(0.5):
                shape[axis] = SIZE_NAMES[0] if "named_dim" in features and choose.chance(0.6) else ANY
            else:
                shape = [size if len(shape) < 3 else choose.between(1, 2) for size in shape]
                shape[axis] = large_size(choose)
        self.seed = TensorType(tuple(shape), draw_dtype(choose, dtypes))

    def call(self, name: str, operands: Sequence[n.Expr], attrs: Mapping[str, Any]) -> n.OpCall | None:
        """None if it is ill-typed, or the profile does not allow it."""
        args, types = tuple(operands), tuple[Type, ...]([tensor_type(each) for each in operands])
        taken = types
        if OPERATORS[name].variadic:
            args, taken = (n.Tuple(args),), (TupleType(types),)
        try:
            made = n.OpCall(name, args, *type_call(name, taken, Attrs(attrs) if attrs else NO_ATTRS))
        except CheckError:
            return None
        return made if self.vocabulary.allows_call(made, types) else None

    def fit(
        self,
        name: str,
        operands: Sequence[Operand] = (),
        pinned: Mapping[str, Any] | None = None,
        preferred: Mapping[str, Any] | None = None,
        tries: int = _TRIES,
    ) -> n.OpCall | None:
        """A call with the `pinned` attributes, and as many `preferred` ones as suit."""
        operator = OPERATORS[name]
        for attempt in range(tries):
            seed = self._seed_for(operator, operands)
            if seed is None:
                return None
            pick = self.pick(operator, seed)
            attrs = dict(pick.attrs)
            if preferred:
                kept = 1 - attempt / tries
                attrs |= {key: value for key, value in preferred.items() if self.choose.chance(kept)}
            made = self._complete(operator, operands, pick, seed, attrs | dict(pinned or {}))
            if made:
                return made
        return None

    def pick(self, operator: Operator, seed: TensorType) -> Pick:
        if not all(type(dim) is int for dim in seed.shape):
            shape = [d if isinstance(d, int | DimVar) else _STAND_INS[at] for at, d in enumerate(seed.shape)]
            seed = TensorType(tuple(shape), seed.dtype)
        return operator.pick(self._picking, seed)

    def _seed_for(self, operator: Operator, operands: Sequence[Operand]) -> TensorType | None:
        accepted = self.vocabulary.accepts.get(operator.name)
        if not accepted:
            return None
        given = [at for at, each in enumerate(operands) if not isinstance(each, Free)]
        at = operator.lead if operator.lead in given or not given else given[0]
        known = operands[at] if given else ANYTHING
        type_ = self.seed if isinstance(known, Free) else tensor_type(known)
        shape, dtype = type_.shape, type_.dtype
        if len(shape) > MOST_AXES:
            return None
        if given and (at == operator.lead or operator.variadic):
            return type_ if dtype in accepted and len(shape) in ranks_of(operator.name) else None
        if given and dtypes_beside(operator.name, at):
            shape, dtype = (
                (shape if operator.scalar or self.choose.chance(0.5) else self.seed.shape),
                self.seed.dtype,
            )
        elif given and dtype not in accepted:
            return None
        elif given and self.choose.chance(0.1 if operator.scalar else 0.4):
            shape = (*draw_shape(self.choose, self.choose.below(max(4 - len(shape), 1))), *shape)
        if len(shape) not in ranks_of(operator.name):
            shape = draw_shape(self.choose, self.choose.one_of(ranks_of(operator.name)))
        return TensorType(shape, dtype if dtype in accepted else draw_dtype(self.choose, accepted))

    def _complete(
        self,
        operator: Operator,
        operands: Sequence[Operand],
        pick: Pick,
        seed: TensorType,
        attrs: dict[str, Any],
    ) -> n.OpCall | None:
        wanted = list(pick.args)
        if operator.variadic and len(operands) > 1:
            wanted = (wanted * len(operands))[: len(operands)]
        if len(operands) > len(wanted):
            return None
        slots = [*operands, *[ANYTHING] * (len(wanted) - len(operands))]
        sizes: dict[Dim, Dim] = {}
        if not all(type(dim) is int for dim in seed.shape):
            sizes = dict(zip(_STAND_INS, seed.shape, strict=False))
        for at, (slot, each) in enumerate(zip(slots, wanted, strict=True)):
            if at != operator.lead and not isinstance(slot, Free) and not operator.scalar:
                # The pick did not know this operand, so the free ones may have to take on its sizes.
                actual = tensor_type(slot).shape
                if len(actual) == len(each.type.shape) and self.choose.chance(0.5):
                    sizes |= dict(zip(each.type.shape, actual, strict=True))
        made: list[n.Expr] = []
        for at, (slot, each) in enumerate(zip(slots, wanted, strict=True)):
            if sizes and isinstance(slot, Free):
                shape = tuple([sizes.get(dim, dim) for dim in each.type.shape])
                each = Wanted(TensorType(shape, each.type.dtype), each.values)
            made.append(self._leaf(operator, at, slot, each, seed) if isinstance(slot, Free) else slot)
        return self.call(operator.name, made, attrs)

    def _leaf(self, operator: Operator, at: int, free: Free, wanted: Wanted, seed: TensorType) -> Leaf:
        choose, shape, dtype = self.choose, wanted.type.shape, wanted.type.dtype
        constant = free.constant or isinstance(wanted.values, np.ndarray)
        if free.constant is None and not constant:
            share = (
                0.05 if at == operator.lead and shape else 0.5 if wanted.values == "any" and shape else 0.75
            )
            constant = elements(wanted.type) <= _LARGE_CONSTANT and choose.chance(share)
        if constant and operator.scalar and len(operator.arguments) > 1:
            if free.number is not None:
                shape = shape if choose.chance(0.1) else ()
            elif free.along is not None or choose.chance(0.7):
                shape = broadcast_partner(choose, seed.shape, free.along)
            shape = tuple([dim if isinstance(dim, int) else 1 for dim in shape])
        elif free.number is not None and operator.family == "index" and choose.chance(0.7):
            shape = ()
        sizes = tuple([dim for dim in shape if isinstance(dim, int)])
        if not constant or len(sizes) < len(shape) or elements(TensorType(sizes, dtype)) > MOST_ELEMENTS:
            return n.Var("x", wanted.type)
        if free.number is not None:
            return n.Constant(splat(free.number, sizes, dtype))
        return n.Constant(
            draw_constant(choose, wanted, sizes, dtype in self.vocabulary.dialect.defined_edges)
        )

    def field(self, call: n.OpCall) -> n.Expr:
        """The tensor that a call gives, or one of them."""
        if not isinstance(call.type, TupleType):
            return call
        return n.Projection(call, self.choose.below(len(call.type.fields)) if self.choose.chance(0.6) else 0)

    def apply(self, name: str, value: n.Expr, position: int | None = None) -> n.OpCall | None:
        """A call with `value` as one operand, mostly the lead one, and at times with its producer's axis."""
        operator, choose = OPERATORS[name], self.choose
        count = 2 if operator.variadic else len(operator.arguments)
        if not count:
            return None
        if position is None:
            position = choose.below(count) if count > 1 and choose.chance(0.5) else operator.lead
        producer = call_behind(value) if operator.attributes else None
        echo = shared_attributes(operator, producer.attrs) if producer and choose.chance(0.35) else None
        return self.fit(name, [*[ANYTHING] * position, value], preferred=echo, tries=3)

    def repeat(
        self, call: n.OpCall, operands: Sequence[Operand], pinned: Mapping[str, Any] | None = None
    ) -> n.OpCall | None:
        """The operator of `call` on other operands, with the same attributes and types if they suit."""
        operator, old = OPERATORS[call.op], operands_of(call)
        slots = [*operands, *[ANYTHING] * (len(old) - len(operands))]
        if old and len(old) == len(slots) and not operator.variadic and self.choose.chance(0.7):
            lead, new = tensor_type(old[operator.lead]), []
            for at, (slot, model) in enumerate(zip(slots, old, strict=True)):
                wanted = Wanted(tensor_type(model), values_wanted(call.op, lead.dtype, at))
                new.append(self._leaf(operator, at, slot, wanted, lead) if isinstance(slot, Free) else slot)
            if made := self.call(call.op, new, {**call.attrs, **(pinned or {})}):
                return made
        return self.fit(call.op, slots, pinned, call.attrs)


def spelled(operator: Operator, name: str, value: Any) -> Any:
    """A value for an attribute, as a number or as a list of one, or else `REQUIRED`."""
    kind = next((each.kind for each in operator.attributes if each.name == name), None)
    options = (value, value[0] if isinstance(value, tuple) and len(value) == 1 else (value,))
    return next((each for each in options if kind and kind.accepts(each)), REQUIRED)


def shared_attributes(operator: Operator, attrs: Mapping[str, Any]) -> dict[str, Any]:
    """The axis and layout of another operator's call, as this one spells them."""
    axis = attrs.get("axis", attrs.get("axes") if len(attrs.get("axes") or ()) == 1 else None)
    layout = attrs.get("layout", attrs.get("data_layout"))
    offered = {"axis": axis, "axes": axis, "layout": layout, "data_layout": layout}
    found = {key: spelled(operator, key, value) for key, value in offered.items() if value is not None}
    return {key: value for key, value in found.items() if value is not REQUIRED}
