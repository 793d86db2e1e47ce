"""Moves values between Python and native memory.

Every value is one word. A tensor of rank 0 is its bits and the empty tuple is 0. All else is the address of
a record: a tensor's header, a tuple's fields, a constructor's tag and fields, a cell's content, or a closure.
Types say how to read a word. Both directions use a work list, and keep what is shared shared.
"""

import ctypes
import sys
import weakref
from array import array
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from ircheck.ir import (
    Array,
    Cell,
    Constructor,
    Data,
    DataType,
    FunctionValue,
    FuncType,
    RefType,
    TensorType,
    TupleType,
    Type,
    TypeDef,
    Value,
)
from ircheck.ir.dtypes import NUMPY_DTYPE
from ircheck.ir.errors import InputError
from ircheck.llvm.runtime import CHUNK_BYTES, FIRST_SIZE, Runtime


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
        # The spare word keeps the elements from ever following the header directly.
        return address_of(self.record([tensor.ctypes.data, tensor.size, tensor.ndim, *tensor.shape, 0]))


class Writer:
    """Lays values out on a heap."""

    def __init__(self, layouts: Layouts, heap: Heap) -> None:
        self._layouts = layouts
        self._heap = heap
        self._words: dict[int, int] = {}
        self._unfilled: list[tuple[array[int], Sequence[Value]]] = []

    def write(self, values: Sequence[Value]) -> list[int]:
        words = [self._word(value) for value in values]
        while self._unfilled:
            record, fields = self._unfilled.pop()
            for index, field in enumerate(fields, len(record) - len(fields)):
                record[index] = self._word(field)
        return words

    def _word(self, value: Value) -> int:
        word = self._words.get(id(value))
        if word is None:
            word = self._words[id(value)] = self._lay_out(value)
        return word

    def _lay_out(self, value: Value) -> int:
        match value:
            case Data():
                return self._record([self._layouts.tags[value.constructor]], value.fields)
            case tuple():
                return self._record([], value) if value else 0
            case Cell():
                return self._record([], [value.content])
            case FunctionValue():
                raise InputError('a function cannot be passed to compiled code: use engine="interp"')
            case _:
                return self._heap.tensor(value)

    def _record(self, head: list[int], fields: Sequence[Value]) -> int:
        record = self._heap.record(head + [0] * len(fields))
        self._unfilled.append((record, fields))
        return address_of(record)


class Reader:
    """Copies values out of native memory. A closure cannot be copied, so `wrap` makes a value of it."""

    def __init__(
        self, layouts: Layouts, runtime: Runtime, wrap: Callable[[int, FuncType], FunctionValue]
    ) -> None:
        self._runtime = runtime
        self._wrap = wrap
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
            elif isinstance(type_, FuncType):
                done.append(self._wrap(word, type_))
            elif isinstance(type_, RefType):
                cells.append((Cell(()), read_words(word, 1)[0], type_.content))
                done.append(self._values.setdefault(word, cells[-1][0]))
            else:
                done.append(self._values.setdefault(word, self._tensor(word, type_)))
        return done[0]

    def _record(self, word: int, type_: TupleType | DataType) -> tuple[str | None, int, tuple[Type, ...]]:
        if isinstance(type_, TupleType):
            return None, word, type_.fields
        constructor = self._layouts.types[type_.name].constructors[read_words(word, 1)[0]]
        return constructor.name, word + 8, self._layouts.fields(constructor, type_)

    def _tensor(self, word: int, type_: TensorType) -> Array:
        header = read_words(word, FIRST_SIZE + len(type_.shape))
        data, shape, dtype = header[0], header[FIRST_SIZE:], NUMPY_DTYPE[type_.dtype]
        size = header[1] * dtype.itemsize
        # Only in the arena do the elements follow the header. A large tensor there is kept, not copied.
        if size > CHUNK_BYTES and data == word + 8 * len(header):
            elements = (ctypes.c_char * size).from_address(data)
            self._runtime.add_owners(word, 1)
            weakref.finalize(elements, self._runtime.add_owners, word, -1).atexit = False
            return np.ndarray(shape, dtype, memoryview(elements))
        tensor = np.empty(shape, dtype)
        ctypes.memmove(tensor.ctypes.data, data, size)
        return tensor
