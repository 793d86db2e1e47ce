"""Solves holes. Sizes need only be compatible here: casts make them equal afterwards."""

from collections import deque

from ircheck.inference.casts import join, may_be_equal
from ircheck.ir.errors import CheckError
from ircheck.ir.types import (
    DataType,
    FuncType,
    Hole,
    RefType,
    TensorType,
    TupleType,
    Type,
    inner_types,
    map_inner_types,
    walk_type,
)

MAX_TYPE_PARTS = 100_000
MAX_TYPE_DEPTH = 200


class _Clash(Exception):
    pass


class Solution:
    def __init__(self) -> None:
        self._solved: dict[Hole, Type] = {}
        self._parts_left = MAX_TYPE_PARTS
        # Whoever waits for holes takes them from here.
        self.newly_solved: deque[Hole] = deque()

    def head(self, type_: Type) -> Type:
        """The type with its outermost hole looked up."""
        if type(type_) is not Hole:
            return type_
        last = self._last_hole(type_)
        return type_ if last is None else self._solved.get(last, last)

    def resolve(self, type_: Type) -> Type:
        """The type with all its holes looked up. Refuses a huge one: a few lets can double a type at will."""
        self._parts_left = MAX_TYPE_PARTS
        return self._resolve(type_, 0)

    def require_small(self, type_: Type, owner: object) -> None:
        try:
            self.resolve(type_)
        except CheckError as error:
            error.trail.append(owner)
            raise

    def _resolve(self, type_: Type, depth: int) -> Type:
        self._parts_left -= 1
        if self._parts_left < 0 or depth > MAX_TYPE_DEPTH:
            limits = f"{MAX_TYPE_PARTS} parts and {MAX_TYPE_DEPTH} levels"
            raise CheckError(f"the type of this is above the limit of {limits}")
        found = self.head(type_)
        if isinstance(found, TensorType):
            return found
        return map_inner_types(found, lambda inner: self._resolve(inner, depth + 1))

    def flow(self, actual: Type, wanted: Type, what: str) -> None:
        """A value of type `actual` goes where `wanted` is expected."""
        try:
            self._flow(actual, wanted)
        except _Clash:
            raise CheckError(
                f"{what} must be {self.resolve(wanted)}, but is {self.resolve(actual)}"
            ) from None

    def _last_hole(self, type_: Type) -> Hole | None:
        chain = []
        while isinstance(type_, Hole):
            chain.append(type_)
            type_ = self._solved.get(type_, _END)
        for hole in chain[:-2]:
            self._solved[hole] = chain[-1]
        return chain[-1] if chain else None

    def _flow(self, actual: Type, wanted: Type) -> None:
        source, target = self.head(actual), self.head(wanted)
        if source is target:
            return
        if isinstance(source, Hole):
            self._solve(source, wanted)
        elif isinstance(target, Hole):
            self._solve(target, _with_slots(source, self._solved))
        elif isinstance(source, TensorType) and isinstance(target, TensorType):
            if not may_be_equal(source, target):
                raise _Clash
            # A type that nobody wrote widens to fit all that goes into it.
            if (hole := self._last_hole(wanted)) is not None:
                self._solved[hole] = join(target, source)
        else:
            self._flow_inside(source, target)

    def _flow_inside(self, source: Type, target: Type) -> None:
        inner_source, inner_target = inner_types(source), inner_types(target)
        if type(source) is not type(target) or len(inner_source) != len(inner_target):
            raise _Clash
        if not isinstance(source, TupleType | FuncType | RefType | DataType):
            raise _Clash
        if isinstance(source, DataType) and isinstance(target, DataType) and source.name != target.name:
            raise _Clash
        for index, (old, new) in enumerate(zip(inner_source, inner_target, strict=True)):
            is_param = isinstance(source, FuncType) and index < len(source.params)
            if not is_param:
                self._flow(old, new)
            if is_param or isinstance(source, RefType):
                self._flow(new, old)

    def _solve(self, hole: Hole, type_: Type) -> None:
        if any(part is hole for part in walk_type(self.resolve(type_))):
            raise CheckError("this would have a type that contains itself")
        self._solved[hole] = type_
        self.newly_solved.append(hole)


_END = TupleType(())


def _with_slots(type_: Type, solved: dict[Hole, Type]) -> Type:
    """Puts the tensors in tuples and data types behind holes of their own, so that they too can widen."""
    if not isinstance(type_, TupleType | DataType):
        return type_

    def slot(inner: Type) -> Type:
        if not (isinstance(inner, TensorType) and inner.shape):
            return _with_slots(inner, solved)
        hole = Hole()
        solved[hole] = inner
        return hole

    return map_inner_types(type_, slot)
