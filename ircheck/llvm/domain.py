"""The LLVM instance of the scalar domain: branches, loops and tensors, on top of the arithmetic."""

from collections.abc import Callable
from dataclasses import dataclass

from ircheck.ir.dtypes import ITEM_BYTES
from ircheck.ir.runs import TrapKind
from ircheck.llvm.runtime import FIRST_SIZE, routine, shape_slot
from ircheck.llvm.scalars import LLVM_TYPE, Arithmetic, typed
from ircheck.ops.domain import Index, Scalar, State, Tensor

_STORED_TYPE = LLVM_TYPE | {"bool": "i8"}


@dataclass(frozen=True, slots=True)
class _Storage:
    """Where a tensor lives. A `compute` may pass it on with another shape or `load`, as a view."""

    header: str
    data: str
    shape: Index
    load: Callable[[Scalar], Scalar]


class NativeDomain(Arithmetic):
    def when(self, condition: Scalar, then: Callable[[], Scalar], otherwise: Scalar) -> Scalar:
        if type(condition.raw) is int:
            return then() if condition.raw else otherwise
        code = self.code
        before, after, mark = code.block, code.label(), code.mark()
        code.guard(condition.raw, after)
        value = then()
        code.forget(mark)
        choices = f"[{value.raw}, %{code.block}], [{otherwise.raw}, %{before}]"
        code.jump(after)
        code.start(after)
        return Scalar(self, value.dtype, code.value(f"phi {LLVM_TYPE[value.dtype]} {choices}"))

    def require(self, condition: Scalar, trap: TrapKind) -> None:
        if condition.raw != 1:
            self.code.guard(condition.raw, self.code.trap(trap))

    def fold(self, count: Scalar, start: State, step: Callable[[Scalar, State], State]) -> State:
        code = self.code
        code.has_loops = True
        before, head, after = code.block, code.label(), code.label()
        code.jump(head)
        code.start(head)
        initial = (self.index(0), *start)
        current = tuple([Scalar(self, each.dtype, code.register()) for each in initial])
        # The phi nodes need the body's results, so their line is filled in afterwards.
        phis, mark = len(code.lines), code.mark()
        code.do("")
        code.guard((current[0] < count).raw, after)
        state = step(current[0], current[1:])
        following = (current[0] + 1, *state)
        code.lines[phis] = "\n".join(
            f"{now.raw} = phi {LLVM_TYPE[now.dtype]} [{first.raw}, %{before}], [{then.raw}, %{code.block}]"
            for now, first, then in zip(current, initial, following, strict=True)
        )
        code.forget(mark)
        code.jump(head)
        code.start(after)
        return current[1:]

    def total(self, extents: Index, dtype: str, term: Callable[[Index], Scalar]) -> Scalar:
        if self.code.level < 3 or dtype not in ("float32", "float64"):
            return super().total(extents, dtype, term)

        def step(index: Index, state: State) -> State:
            return (self._make(dtype, f"fadd reassoc {typed(state[0])}, {term(index).raw}"),)

        return self.fold_over(extents, (self.constant(0, dtype),), step)[0]

    def repeat(self, count: Scalar, body: Callable[[Scalar], None]) -> None:
        def step(position: Scalar, state: State) -> State:
            body(position)
            return state

        self.fold(count, (), step)

    def tabulate(self, shape: Index, dtype: str, element: Callable[[Index], Scalar]) -> Tensor:
        # Dividing the position is slower to run than a loop for each axis, but much quicker to compile.
        if self.code.level == 0 or not shape:
            return self.tabulate_flat(shape, dtype, lambda position: element(self._unravel(position, shape)))
        tensor = self._allocate(shape, dtype)

        def step(index: Index, state: State) -> State:
            self.store(tensor, self.position(shape, index), element(index))
            return state

        self.fold_over(shape, (), step)
        return tensor

    def _unravel(self, position: Scalar, shape: Index) -> Index:
        """No size is 0 where this runs, since the position is in range."""
        index = []
        for size in shape[:0:-1]:
            if size.raw in (0, 1):
                index.append(self.index(0))
                continue
            index.append(self._make("int64", f"urem {typed(position)}, {size.raw}"))
            position = self._make("int64", f"udiv {typed(position)}, {size.raw}")
        return (position, *index[::-1]) if shape else ()

    def tabulate_flat(self, shape: Index, dtype: str, element: Callable[[Scalar], Scalar]) -> Tensor:
        tensor = self._allocate(shape, dtype)
        if shape:
            count = self.code.pure(f"load i64, ptr {self.code.slot(tensor.raw.header, 1)}")
            self.repeat(Scalar(self, "int64", count), lambda at: self.store(tensor, at, element(at)))
        else:
            self.store(tensor, self.index(0), element(self.index(0)))
        return tensor

    def store(self, tensor: Tensor, position: Scalar, value: Scalar) -> None:
        assert value.dtype == tensor.dtype, (value.dtype, tensor.dtype)
        self.write(tensor.raw.data, position, value)

    def _element(self, data: str, position: Scalar, dtype: str) -> str:
        if position.raw == 0:
            return data
        return self.code.pure(f"getelementptr {_STORED_TYPE[dtype]}, ptr {data}, i64 {position.raw}")

    def read(self, data: str, position: Scalar, dtype: str) -> Scalar:
        loaded = self.code.value(f"load {_STORED_TYPE[dtype]}, ptr {self._element(data, position, dtype)}")
        return Scalar(self, "uint8", loaded).ne(0) if dtype == "bool" else Scalar(self, dtype, loaded)

    def write(self, data: str, position: Scalar, value: Scalar) -> None:
        stored = value.to("uint8") if value.dtype == "bool" else value
        self.code.do(f"store {typed(stored)}, ptr {self._element(data, position, value.dtype)}")

    def _allocate(self, shape: Index, dtype: str) -> Tensor:
        code = self.code
        if not shape:
            return self._stored("", code.early("alloca i64"), shape, dtype)
        for axis, size in enumerate(shape):
            code.do(f"store i64 {size.raw}, ptr {shape_slot(axis)}")
        header = code.value(f"call ptr {routine('tensor')}(i64 {len(shape)}, i64 {ITEM_BYTES[dtype]})")
        return self._stored(header, code.value(f"load ptr, ptr {header}"), shape, dtype)

    def _stored(self, header: str, data: str, shape: Index, dtype: str) -> Tensor:
        storage = _Storage(header, data, shape, lambda position: self.read(data, position, dtype))
        return Tensor(shape, dtype, storage.load, self, storage)

    def tensor_of(self, word: str, dtype: str, rank: int) -> Tensor:
        if rank == 0:
            value = self.unbox(word, dtype)
            return Tensor((), dtype, lambda position: value, self)
        shape = tuple([self.size_of(word, axis) for axis in range(rank)])
        header = self.code.address(word)
        return self._stored(header, self.code.value(f"load ptr, ptr {header}"), shape, dtype)

    def size_of(self, word: str, axis: int) -> Scalar:
        return Scalar(self, "int64", self.code.field(word, FIRST_SIZE + axis))

    def word_of(self, tensor: Tensor) -> str:
        if not tensor.shape:
            return self.box(tensor.load(self.index(0)))
        storage = tensor.raw
        if storage is None or storage.shape != tensor.shape or storage.load is not tensor.load:
            storage = self.tabulate_flat(tensor.shape, tensor.dtype, tensor.load).raw
        return self.code.value(f"ptrtoint ptr {storage.header} to i64")
