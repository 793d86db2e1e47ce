"""Programs that update a few tensors again and again, as an optimizer or a cache does.

The tensors are in refs of one type, so that any can be taken for another. Most operators read elements at
other places than they write, which shows a compiler that reuses a buffer too early.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from ircheck.choices import Choices, SeededChoices
from ircheck.generators.graphs.leaves import splat
from ircheck.generators.graphs.vocabulary import Vocabulary, vocabulary_of
from ircheck.generators.profile import Profile
from ircheck.generators.program import Program
from ircheck.ir import nodes as n
from ircheck.ir.dtypes import NUMPY_DTYPE
from ircheck.ir.traverse import walk
from ircheck.ir.typeof import type_of
from ircheck.ir.types import FuncType, RefType, TensorType, Type
from ircheck.ir.values import Value
from ircheck.ops import call

_SHAPES = ((3, 3), (4, 4), (2, 2), (2, 5), (5,), (18,), (3, 17), (2, 2, 3))
_DTYPES = ("float32", "float32", "float64", "int32", "int64")
_COUNTER = TensorType((), "int32")
_ARITHMETIC = ("add", "add", "subtract", "multiply", "maximum")
_ON_COUNTERS = (*_ARITHMETIC, "minimum", "bitwise_and", "bitwise_or", "bitwise_xor")
_BY_CONSTANTS = ("floor_divide", "floor_mod", "divide", "mod", "multiply", "subtract")
_NEEDED = {"ref", "tuple", "closure"}
_MOST_STATEMENTS = 60


class _NotAllowed(Exception):
    pass


def buffers_at(seed: int, index: int, profile: Profile) -> Program | None:
    """None if the profile leaves too little for such a program."""
    choose, vocabulary = SeededChoices(f"{seed} buffers {index}"), vocabulary_of(profile)
    dtypes = [each for each in _DTYPES if each in vocabulary.dtypes]
    if not (dtypes and _COUNTER.dtype in vocabulary.dtypes and vocabulary.features >= _NEEDED):
        return None
    shape, dtype = choose.one_of(_SHAPES), choose.one_of(dtypes)
    main = _Updates(choose, vocabulary, shape, dtype).main(profile.size)

    def drawn(sizes: tuple[int, ...], dtype: str) -> Value:
        """Small, so that little overflows."""
        numbers = [choose.between(-9, 9) for _ in np.ndindex(*sizes)]
        return np.array(numbers, NUMPY_DTYPE[dtype]).reshape(sizes)

    types = [(shape, dtype), (shape, dtype), ((), _COUNTER.dtype)]
    inputs = tuple([tuple([drawn(*each) for each in types]) for _ in range(profile.inputs)])
    return Program(n.Module({"main": main}), inputs)


class _Updates:
    def __init__(self, choose: Choices, vocabulary: Vocabulary, shape: tuple[int, ...], dtype: str) -> None:
        self._choose = choose
        self._vocabulary = vocabulary
        self._shape = shape
        self._value = TensorType(shape, dtype)
        self._ref = RefType(self._value)
        self._scope = [n.Var("x", self._value), n.Var("y", self._value), n.Var("k", _COUNTER)]
        self._bindings: list[n.Binding] = []
        self._inside = False
        self._count = 0

    def main(self, size: int) -> n.Function:
        x, y, k = params = tuple(self._scope)
        for each in (k, x, y, x)[self._choose.below(2) : self._choose.between(2, 4)]:
            self._bind(n.RefNew(each))
        for _ in range(_MOST_STATEMENTS):
            if sum(1 for each in self._bindings for _ in walk(each.value)) < size:
                self._statement()
        made = self._scope[len(params) :]
        values = [each for each in made if isinstance(each.type, TensorType)]
        reads = [n.RefRead(each) for each in made if isinstance(each.type, RefType)]
        body = n.block(self._bindings, n.Tuple((*values, *reads)))
        return n.Function(params, body, type_of(body))

    def _new(self, type_: Type) -> n.Var:
        self._count += 1
        return n.Var({RefType: "r", FuncType: "f"}.get(type(type_), "v") + str(self._count), type_)

    def _bind(self, value: n.Expr) -> None:
        self._bindings.append(n.Binding(var := self._new(type_of(value)), value))
        self._scope.append(var)

    def _statement(self) -> None:
        kinds: list[tuple[int, Callable[[], n.Expr]]] = [
            (5, self._write),
            (3, self._write_part),
            (2, self._tensor),
            (1, self._count_on),
        ]
        if not self._inside:
            kinds += [(1, self._closure), (5, self._call)]
        with suppress(_NotAllowed):
            self._bind(self._choose.weighted(kinds)())

    def _op(self, name: str, *args: n.Expr, **attrs: Any) -> n.Expr:
        if not self._vocabulary.allows_call(made := call(name, *args, **attrs)):
            raise _NotAllowed
        return made

    def _variable(self, wanted: Callable[[Type], bool]) -> n.Var:
        if not (found := [each for each in self._scope if wanted(each.type)]):
            raise _NotAllowed
        return self._choose.one_of(found[-2:] if self._choose.chance(0.5) else found)

    def _of(self, type_: Type) -> n.Expr:
        """A tensor is more often read from a ref than not."""
        if any(each.type == RefType(type_) for each in self._scope) and self._choose.chance(0.65):
            return n.RefRead(self._of(RefType(type_)))
        return self._variable(lambda each: each == type_)

    def _number(self, dtype: str) -> n.Expr:
        return n.Constant(splat(self._choose.one_of((2, 3, -2, 1, -1, 4, -3)), (), dtype))

    def _counter(self, depth: int = 2) -> n.Expr:
        choose = self._choose
        if not depth or choose.chance(0.25):
            return self._of(_COUNTER)
        if choose.chance(0.2):
            return self._op(choose.one_of(("negative", "abs", "bitwise_not")), self._counter(depth - 1))
        if choose.chance(0.6):
            return self._op(choose.one_of(_BY_CONSTANTS), self._counter(depth - 1), self._number("int32"))
        return self._op(choose.one_of(_ON_COUNTERS), self._counter(depth - 1), self._counter(depth - 1))

    def _count_on(self) -> n.Expr:
        return n.RefWrite(self._of(RefType(_COUNTER)), self._counter())

    def _tensor(self) -> n.Expr:
        choose, first = self._choose, self._operand()
        if choose.chance(0.5):
            return first
        if choose.chance(0.15):
            return self._op(
                "where", self._op("greater", first, self._other()), self._operand(), self._other()
            )
        return self._op(choose.one_of(_ARITHMETIC), first, self._other())

    def _operand(self) -> n.Expr:
        value = self._of(self._value)
        return self._moved(value) if self._choose.chance(0.5) else value

    def _other(self) -> n.Expr:
        """It broadcasts to the tensors' shape."""
        choose, dtype, axis = self._choose, self._value.dtype, self._choose.below(len(self._shape))
        match choose.below(8):
            case 0 | 1:
                return self._number(dtype)
            case 2:
                return self._op("cast", self._counter(), dtype=dtype)
            case 3:
                return self._op("take", self._operand(), self._counter(), axis=0, mode="wrap")
            case 4:
                return self._op(choose.one_of(("sum", "max")), self._operand(), axis=(axis,), keepdims=True)
        return self._operand()

    def _slice(self, value: n.Expr, axis: int, begin: int, end: int) -> n.Expr:
        return self._op("strided_slice", value, begin=(begin,), end=(end,), strides=(1,), axes=(axis,))

    def _moved(self, value: n.Expr) -> n.Expr:
        choose, shape = self._choose, self._shape
        size = shape[axis := choose.below(len(shape))]
        match choose.below(8):
            case 0 | 1 if shape[0] == shape[-1] and len(shape) == 2:
                return self._op("transpose", value)
            case 2:
                cut = choose.between(1, size - 1)
                parts = self._slice(value, axis, cut, size), self._slice(value, axis, 0, cut)
                return self._op("concatenate", n.Tuple(parts), axis=axis)
            case 3:
                order = np.array(choose.shuffled(range(size)), "int32")
                return self._op("take", value, n.Constant(order), axis=axis, mode="fast")
            case 4:
                return self._op("broadcast_to", self._slice(value, axis, size - 1, size), shape=shape)
            case 5:
                return self._op("cumsum", value, axis=axis)
        return self._op("reverse", value, axis=axis)

    def _write(self) -> n.Expr:
        ref = self._of(self._ref)
        if self._choose.chance(0.5):
            return n.RefWrite(ref, self._tensor())
        return n.RefWrite(ref, self._op(self._choose.one_of(_ARITHMETIC), n.RefRead(ref), self._other()))

    def _write_part(self) -> n.Expr:
        choose, ref = self._choose, self._of(self._ref)
        size = self._shape[axis := choose.below(len(self._shape))]
        length = choose.between(1, size - 1)
        start = choose.one_of((0, size - length))
        part = self._slice(self._tensor(), axis, start, start + length)
        if choose.chance(0.5):
            kept = choose.one_of(((0, size - length), (length, size)))
            old = self._slice(n.RefRead(ref), axis, *kept)
            parts = (part, old) if kept[0] else (old, part)
            return n.RefWrite(ref, self._op("concatenate", n.Tuple(parts), axis=axis))
        places = np.array(choose.shuffled(range(size))[:length], "int32")
        sizes = tuple([length if at == axis else each for at, each in enumerate(self._shape)])
        column = n.Constant(places.reshape([length if at == axis else 1 for at in range(len(sizes))]))
        indices, how = self._op("broadcast_to", column, shape=sizes), choose.one_of(("update", "add"))
        return n.RefWrite(
            ref, self._op("scatter_elements", n.RefRead(ref), indices, part, axis=axis, reduction=how)
        )

    def _closure(self) -> n.Expr:
        kinds: tuple[Type, ...] = (self._ref, self._ref, self._ref, self._value, _COUNTER)
        params = tuple([self._new(self._choose.one_of(kinds)) for _ in range(self._choose.below(4))])
        outer = self._scope, self._bindings
        self._scope, self._bindings, self._inside = [*self._scope, *params], [], True
        try:
            for _ in range(self._choose.between(1, 3)):
                self._statement()
            return n.Function(params, n.block(self._bindings, self._tensor()), self._value)
        finally:
            (self._scope, self._bindings), self._inside = outer, False

    def _call(self) -> n.Expr:
        if not any(isinstance(each.type, FuncType) for each in self._scope):
            self._bind(self._closure())
        callee = self._variable(lambda each: isinstance(each, FuncType))
        assert isinstance(callee.type, FuncType)
        # Twice in a row, a call often has the same code and sizes, and only other refs.
        if self._choose.chance(0.5):
            self._bind(n.Call(callee, tuple(map(self._of, callee.type.params))))
        return n.Call(callee, tuple(map(self._of, callee.type.params)))
