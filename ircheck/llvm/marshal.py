"""Moves values between Python and native memory.

Every value is one word. A tensor of rank 0 is its bits and the empty tuple is 0. All else is the address of
a record: a tensor's header, a tuple's fields, a constructor's tag and fields, a cell's content, or a closure.
Types say how to read a word. Both directions use a work list, and keep what is shared shared.
"""

import ctypes
import sys
from array import array
from collections.abc import Mapping, Sequence

import numpy as np

from ircheck.ir import (
    Array,
    Cell,
    Constructor,
    Data,
    DataType,
    DimVar,
    FunctionValue,
    FuncType,
    RefType,
    TensorType,
    TupleType,
    Type,
    TypeDef,
    Value,
)
from ircheck.ir.dims import substitute_dim
from ircheck.ir.dtypes import NUMPY_DTYPE
from ircheck.ir.errors import InputError
from ircheck.llvm.runtime import FIRST_SIZE


class CompiledFunction(FunctionValue):
    """A closure that native code gave. What it captured went with the run's memory."""

    __slots__ = ()

    def __call__(self, *args: Value) -> Value:
        raise InputError('a function from the LLVM engine cannot be called: use engine="interp" to get one')


class Layouts:
    """The tags and field types of a module's constructors. A tag is a position in the type's definition."""

    def __init__(self, types: Mapping[str, TypeDef]) -> None:
        self.types = types
        self.tags = {each.name: tag for data in types.values() for tag, each in enumerate(data.constructors)}
        self._fields: dict[tuple[object, ...], tuple[DataType, tuple[Type, ...]]] = {}

    def fields(self, constructor: Constructor, type_: DataType) -> tuple[Type, ...]:
        # By identity, because a type can be a graph whose tree is huge. The entry keeps the arguments alive.
        key = (constructor.name, *map(id, type_.args))
        if key not in self._fields:
            self._fields[key] = type_, constructor.field_types(type_.args)
        return self._fields[key][1]


def read_words(address: int, count: int) -> list[int]:
    return memoryview(ctypes.string_at(address, 8 * count)).cast("Q").tolist()


def address_of(record: "array[int]") -> int:
    return record.buffer_info()[0]


class Heap:
    """Records that Python makes for native code to read. They last as long as this does."""

    def __init__(self) -> None:
        self._kept: list[object] = []

    def record(self, words: Sequence[int]) -> "array[int]":
        record = array("Q", words)
        self._kept.append(record)
        return record

    def tensor(self, tensor: Array) -> int:
        if not tensor.ndim:
            return int.from_bytes(tensor.tobytes(), sys.byteorder)
        if not (tensor.flags.c_contiguous and tensor.flags.aligned):
            tensor = tensor.copy()
        self._kept.append(tensor)
        return address_of(self.record([tensor.ctypes.data, tensor.size, tensor.ndim, *tensor.shape]))


class Writer:
    """Lays values out on a heap. It refuses one of the wrong type, which native code would misread.

    Sizes are checked only if `sizes` is given, since kernels are safe for all sizes.
    """

    def __init__(self, layouts: Layouts, heap: Heap, what: str, sizes: Mapping[DimVar, int] | None) -> None:
        self._layouts = layouts
        self._heap = heap
        self._what = what
        self._sizes = sizes
        self._records: dict[int, array[int]] = {}
        self._tensors: dict[int, int] = {}
        self._seen: set[tuple[int, int]] = set()
        self._pending: list[tuple[array[int], int, Sequence[Value], Sequence[Type]]] = []

    def write(self, value: Value, type_: Type) -> int:
        word = self._word(value, type_)
        while self._pending:
            record, start, fields, types = self._pending.pop()
            for index, pair in enumerate(zip(fields, types, strict=True), start):
                record[index] = self._word(*pair)
        return word

    def _word(self, value: Value, type_: Type) -> int:
        match type_:
            case TensorType() if isinstance(value, np.ndarray | np.generic) and self._fits(value, type_):
                if id(value) not in self._tensors:
                    self._tensors[id(value)] = self._heap.tensor(np.asarray(value))
                return self._tensors[id(value)]
            case TupleType() if isinstance(value, tuple) and len(value) == len(type_.fields):
                return self._record(value, type_, [], value, type_.fields) if value else 0
            case DataType() if isinstance(value, Data):
                for tag, constructor in enumerate(self._layouts.types[type_.name].constructors):
                    if constructor.name == value.constructor and len(constructor.fields) == len(value.fields):
                        types = self._layouts.fields(constructor, type_)
                        return self._record(value, type_, [tag], value.fields, types)
            case RefType() if isinstance(value, Cell):
                return self._record(value, type_, [], [value.content], [type_.content])
            case FuncType():
                raise InputError(f'{self._what} holds a function, which only engine="interp" can take')
        raise InputError(f"{self._what} has {_describe(value)} where its type says {type_}")

    def _fits(self, tensor: Array | np.generic, type_: TensorType) -> bool:
        if tensor.dtype != NUMPY_DTYPE[type_.dtype] or tensor.ndim != len(type_.shape):
            return False
        if self._sizes is None:
            return True
        wanted = [substitute_dim(dim, self._sizes) for dim in type_.shape]
        return all(
            dim == size or type(dim) is not int for dim, size in zip(wanted, tensor.shape, strict=True)
        )

    def _record(
        self, value: Value, type_: Type, head: list[int], fields: Sequence[Value], types: Sequence[Type]
    ) -> int:
        record = self._records.get(id(value))
        if record is None:
            record = self._records[id(value)] = self._heap.record(head + [0] * len(fields))
        # A shared value is laid out once, but checked against each type that it is used at.
        if (id(value), id(type_)) not in self._seen:
            self._seen.add((id(value), id(type_)))
            self._pending.append((record, len(head), fields, types))
        return address_of(record)


def _describe(value: object) -> str:
    if isinstance(value, np.ndarray):
        return str(TensorType(value.shape, str(value.dtype)))
    if isinstance(value, tuple):
        return f"a tuple of {len(value)}"
    return repr(value) if isinstance(value, Data) else f"a Python {type(value).__name__}"


class Reader:
    """Copies values out of native memory."""

    def __init__(self, layouts: Layouts) -> None:
        self._layouts = layouts
        self._values: dict[int, Value] = {}

    def read(self, word: int, type_: Type) -> Value:
        root = Cell(())
        # A cell is made first and filled later, as only cells can close a cycle.
        cells = [(root, word, type_)]
        while cells:
            cell, word, type_ = cells.pop()
            cell.content = self._read_down_to_cells(word, type_, cells)
        return root.content

    def _read_down_to_cells(self, word: int, type_: Type, cells: list[tuple[Cell, int, Type]]) -> Value:
        done: list[Value] = []
        # A word to read, or a record to build (with its constructor, if any) from the last few values.
        pending: list[tuple[int, Type] | tuple[int, int, str | None]] = [(word, type_)]
        while pending:
            task = pending.pop()
            if len(task) == 3:
                word, count, name = task
                fields = tuple(done[len(done) - count :])
                del done[len(done) - count :]
                done.append(self._values.setdefault(word, fields if name is None else Data(name, fields)))
                continue
            word, type_ = task
            if isinstance(type_, TensorType) and not type_.shape:
                bits = bytearray(word.to_bytes(8, sys.byteorder))
                done.append(np.ndarray((), NUMPY_DTYPE[type_.dtype], bits))
            elif not isinstance(type_, TensorType | TupleType | DataType | RefType | FuncType):
                raise InputError(f'a value of the type parameter {type_} can leave only engine="interp"')
            elif word in self._values:
                done.append(self._values[word])
            elif isinstance(type_, TupleType | DataType):
                name, start, types = self._record(word, type_)
                pending.append((word, len(types), name))
                pending.extend(zip(read_words(start, len(types))[::-1], types[::-1], strict=True))
            else:
                done.append(self._values.setdefault(word, _leaf(word, type_, cells)))
        return done[0]

    def _record(self, word: int, type_: TupleType | DataType) -> tuple[str | None, int, tuple[Type, ...]]:
        if isinstance(type_, TupleType):
            return None, word, type_.fields
        constructor = self._layouts.types[type_.name].constructors[read_words(word, 1)[0]]
        return constructor.name, word + 8, self._layouts.fields(constructor, type_)


def _leaf(word: int, type_: TensorType | RefType | FuncType, cells: list[tuple[Cell, int, Type]]) -> Value:
    if isinstance(type_, FuncType):
        return CompiledFunction()
    if isinstance(type_, RefType):
        cells.append((Cell(()), read_words(word, 1)[0], type_.content))
        return cells[-1][0]
    header = read_words(word, FIRST_SIZE + len(type_.shape))
    tensor = np.empty(header[FIRST_SIZE:], NUMPY_DTYPE[type_.dtype])
    ctypes.memmove(tensor.ctypes.data, header[0], tensor.nbytes)
    return tensor
