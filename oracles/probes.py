"""Inputs of chosen sizes, and inputs around two programs' constants, which bounds and luck miss."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias, get_args

import numpy as np

from ircheck.choices import SeededChoices
from ircheck.generators.inputs import generate_values
from ircheck.ir import nodes as n
from ircheck.ir.dims import ANY, DimVar
from ircheck.ir.dtypes import FLOATS, INTEGER_RANGE, INTEGERS, Array, dtype_of
from ircheck.ir.errors import InputError
from ircheck.ir.traverse import reachable_globals, walk, written_types
from ircheck.ir.types import DataType, TensorType, TupleType, Type, exposed_tensors, substitute
from ircheck.ir.values import Data, Value

# Elements that are nearly all different; that are valid as indices; as divisors; that peak at either end.
Flavour: TypeAlias = Literal["varied", "bits", "positive", "rising", "falling"]
FLAVOURS: tuple[Flavour, ...] = get_args(Flavour)
Args: TypeAlias = tuple[Value, ...]

# Dynamic sizes never take an input past this many elements, nor a list past this many cells.
MOST_ELEMENTS, _LONGEST_LIST = 1 << 22, 1 << 12
_MOST_CONSTANTS, _SHORT_VECTOR = 12, 8
# A list grows from an input in which it has a cell, which one of so many has.
_STARTS = 8
_BEYOND_THE_BOUNDS = (5, 9, 17, 33, 130)
# Where adding 1 first wraps, or is lost. No input that can be run counts so far in a wider dtype.
_COUNTS_UP_TO = {
    "int8": 2**7,
    "uint8": 2**8,
    "bfloat16": 2**8,
    "float16": 2**11,
    "int16": 2**15,
    "uint16": 2**16,
}


@dataclass(frozen=True, slots=True)
class Lead:
    """A size for each name, and for some of the input's tensors, by number, an element to fill it with."""

    sizes: Mapping[DimVar, int]
    fills: Mapping[int, Any] = field(default_factory=dict)


class Probes:
    """`types` are those of `@main`'s parameters, with one of the `names` in place of each `?`."""

    def __init__(self, module: n.Module) -> None:
        self._module = module
        self.names = list(module.main.dim_params)
        self.types = [self._named(param) for param in module.main.type.params]

    def affords(self, lead: Lead) -> bool:
        return all(
            each == static or math.prod([max(size, 1) for size in _sizes(each)]) <= MOST_ELEMENTS
            for static in exposed_tensors(TupleType(tuple(self.types)))
            for each in exposed_tensors(substitute(static, lead.sizes))
        )

    def draw(self, lead: Lead, flavour: Flavour | None = None, seed: int = 0) -> Args | None:
        """None if there is no such input, or it is too large. With no flavour, it leans to edge values."""
        types = [substitute(each, lead.sizes) for each in self.types]
        tensors = exposed_tensors(TupleType(tuple(types)))
        if not self.affords(lead) or any(size < 0 for each in tensors for size in _sizes(each)):
            return None
        try:
            [args] = generate_values(SeededChoices(f"probe {seed}"), self._module, types, 1)
        except InputError:
            return None
        source, numbers = np.random.default_rng(seed), itertools.count()

        def redrawn(x: Array) -> Array:
            if (number := next(numbers)) in lead.fills:
                return np.full(x.shape, lead.fills[number], x.dtype)
            return _flavoured(x, flavour, source) if flavour else x

        return tuple([_map_tensors(arg, redrawn) for arg in args])

    def following(self, leads: Sequence[Lead]) -> Iterator[Args]:
        """Each lead gets one input before any gets a second."""
        every = [each for given in leads for each in (given, Lead(given.sizes))]
        distinct = [each for at, each in enumerate(every) if each not in every[:at]]
        for flavour in (*FLAVOURS, None):
            for seed, lead in enumerate(distinct):
                wanted = flavour == FLAVOURS[0] or not lead.fills
                if wanted and (args := self.draw(lead, flavour, seed)) is not None:
                    yield args

    def beyond(self, constants: Sequence[int]) -> Iterator[Args]:
        """Sizes, integers and lists at each constant and just past it, and at a few other large values."""
        values = dict.fromkeys([*[each + step for step in (1, 0) for each in constants], *_BEYOND_THE_BOUNDS])
        usual = dict.fromkeys(self.names, 2)
        starts = [args for seed in range(_STARTS) if (args := self.draw(Lead(usual), "positive", seed))]
        for flavour in ("varied", "falling", "rising", "positive"):
            for seed, value in enumerate(values):
                sizes = [usual | {name: value} for name in self.names]
                sizes += [dict.fromkeys(self.names, value)] if len(self.names) > 1 else []
                drawn = (self.draw(Lead(each), flavour, seed) for each in sizes)
                yield from (args for args in drawn if args is not None)
                for at in range(len(self.types) if flavour == "varied" else 0):
                    yield from itertools.islice(self._each_grown(starts, at, value), 1)

    def overflowing(self, dtypes: Iterable[str]) -> Iterator[Args]:
        """Sizes at which a count, an index or a sum outgrows one of these dtypes. No constant shows those."""
        usual = dict.fromkeys(self.names, 2)
        tensors = exposed_tensors(TupleType(tuple(self.types)))
        greatest = {at: INTEGER_RANGE.get(each.dtype, (0, 1))[1] for at, each in enumerate(tensors)}
        for limit in sorted({_COUNTS_UP_TO[each] for each in dtypes if each in _COUNTS_UP_TO}):
            for name in self.names:
                at, past = usual | {name: limit}, usual | {name: 4 * limit}
                drawn = (
                    self.draw(Lead(at), "positive"),
                    self.draw(Lead(past), "rising"),
                    self.draw(Lead(past, greatest)),
                )
                yield from (args for args in drawn if args is not None)

    def _each_grown(self, starts: Sequence[Args], at: int, to: int) -> Iterator[Args]:
        for args in starts:
            if (grown := self._grown(args[at], to)) is not None:
                yield (*args[:at], grown, *args[at + 1 :])

    def _grown(self, value: Value, to: int) -> Value | None:
        """With its first integer set to that, or with that many cells in its first list."""
        if isinstance(value, np.ndarray):
            fits = not value.shape and to <= INTEGER_RANGE.get(dtype_of(value), (0, -1))[1]
            return np.array(to, value.dtype) if fits else None
        if isinstance(value, Data):
            return self._lengthened(value, to)
        for at, part in enumerate(value if isinstance(value, tuple) else ()):
            if isinstance(value, tuple) and (grown := self._grown(part, to)) is not None:
                return (*value[:at], grown, *value[at + 1 :])
        return None

    def _lengthened(self, cell: Data, length: int) -> Data | None:
        made = self._module.constructors()[cell.constructor]
        itself = DataType(made.owner, made.type_params)
        if itself not in made.fields or length > _LONGEST_LIST:
            return None
        link, rest = made.fields.index(itself), cell
        while rest.constructor == cell.constructor and isinstance(following := rest.fields[link], Data):
            rest = following
        for _ in range(length):
            rest = Data(cell.constructor, (*cell.fields[:link], rest, *cell.fields[link + 1 :]))
        return rest

    def _named(self, type_: Type) -> Type:
        if isinstance(type_, TupleType):
            return TupleType(tuple(map(self._named, type_.fields)))
        if not isinstance(type_, TensorType):
            return type_
        shape = tuple([DimVar("?") if dim == ANY else dim for dim in type_.shape])
        self.names += [
            new for new, old in zip(shape, type_.shape, strict=True) if isinstance(new, DimVar) and old == ANY
        ]
        return TensorType(shape, type_.dtype)


def expressions_of(*modules: n.Module) -> list[n.Expr]:
    """Those that `@main` can reach."""
    return [
        expr
        for module in modules
        for name in reachable_globals(module, ["main"])
        for expr in walk(module.functions[name])
    ]


def constants_of(*modules: n.Module) -> list[int]:
    """The magnitudes of the integers in their literals, attributes and types. Of many, the largest."""
    found: list[Any] = []
    for expr in expressions_of(*modules):
        if (
            isinstance(expr, n.Constant)
            and expr.value.size <= _SHORT_VECTOR
            and dtype_of(expr.value) in INTEGERS
        ):
            found += expr.value.ravel().tolist()
        found += expr.attrs.values() if isinstance(expr, n.OpCall) else ()
        found += [tensor.shape for each in written_types(expr) for tensor in exposed_tensors(each)]
    magnitudes = set()
    while found:
        if isinstance(each := found.pop(), tuple):
            found += each
        elif type(each) is int and 1 < abs(each) < MOST_ELEMENTS:
            magnitudes.add(abs(each))
    return sorted(magnitudes)[-_MOST_CONSTANTS:]


def tensors_in(value: Value) -> list[Array]:
    """Those that are reached through tuples."""
    if isinstance(value, tuple):
        return [tensor for part in value for tensor in tensors_in(part)]
    return [value] if isinstance(value, np.ndarray) else []


def _sizes(tensor: TensorType) -> list[int]:
    return [size for size in tensor.shape if isinstance(size, int)]


def _map_tensors(value: Any, change: Callable[[Array], Array]) -> Any:
    if isinstance(value, tuple):
        return tuple([_map_tensors(part, change) for part in value])
    return change(value) if isinstance(value, np.ndarray) else value


def _flavoured(x: Array, flavour: Flavour, source: np.random.Generator) -> Array:
    numbers: Array
    if flavour in ("rising", "falling"):
        ramp = np.linspace(0, 100, x.size).reshape(x.shape)
        numbers = ramp if flavour == "rising" else 100 - ramp
    elif dtype_of(x) in FLOATS:
        numbers = source.uniform(0.5 if flavour == "positive" else -2, 2, x.shape)
    elif flavour == "bits" or x.dtype == bool:
        numbers = source.integers(flavour == "positive", 2, x.shape)
    else:
        numbers = source.integers(1 if flavour == "positive" else -100, 100, x.shape)
    return np.asarray(numbers).astype(x.dtype)
