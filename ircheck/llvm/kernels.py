"""Compiles operators, and keeps the kernels for later programs."""

import hashlib
import itertools
from array import array
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeAlias

from ircheck.ir.attrs import Attrs
from ircheck.ir.types import TensorType, Type
from ircheck.llvm.domain import NativeDomain
from ircheck.llvm.elementwise import Operand, plan, write_loop
from ircheck.llvm.emit import Code, Unit
from ircheck.llvm.jit import Library
from ircheck.llvm.marshal import address_of
from ircheck.llvm.products import RowDomain, is_large
from ircheck.llvm.runtime import MAX_MAPPED, pointer, routine
from ircheck.ops.declaration import Operator
from ircheck.ops.kernel import run_kernel

# A cache that outgrows either bound gives way to an empty one. Each module takes a page or two.
_MAX_KERNELS = 60_000
_MAX_MODULES = 6_000

# Each operand's sizes, where the types give them. Only a large sum of products is compiled for them.
_Sizes: TypeAlias = tuple[tuple[int | None, ...], ...]
# The operator, its attributes and operands, the level, and the sizes if any.
_Key: TypeAlias = tuple[Operator, Attrs, tuple[Operand, ...], int, _Sizes]
# A few words, of which the first is the address of the code. Callers can name it before that exists.
_Handle: TypeAlias = "array[int]"


class KernelCache:
    """Compiled kernels. An executable holds on to the cache that it calls into."""

    def __init__(self) -> None:
        self.library = Library()
        self.handles: dict[_Key, _Handle] = {}
        # Many kernels come out the same: a transpose of int32 and of uint32, or axis=-1 and axis=2.
        self.by_digest: dict[bytes, int] = {}
        self.modules = 0
        self.serials = itertools.count()


_cache: KernelCache | None = None


def _current_cache() -> KernelCache:
    global _cache
    if _cache is None or len(_cache.handles) > _MAX_KERNELS or _cache.modules > _MAX_MODULES:
        _cache = KernelCache()
    return _cache


def forget_kernels() -> None:
    global _cache
    _cache = None


class Kernels:
    """The kernels that some programs call. Those that the cache lacks are compiled together, by `link`."""

    def __init__(self, level: int) -> None:
        self.level = level
        self.cache = _current_cache()
        self._unit = Unit()
        self._missing: dict[_Key, tuple[_Handle, bytes]] = {}
        self._names: dict[bytes, str] = {}

    def call(
        self,
        code: Code,
        operator: Operator,
        attrs: Attrs,
        types: Sequence[TensorType],
        words: Sequence[str],
        result: Type,
    ) -> str:
        """Writes a call of the kernel into `code`, and gives the word of its result."""
        mapped = isinstance(result, TensorType) and result.shape and len(types) <= MAX_MAPPED
        if operator.scalar and mapped:
            assert isinstance(result, TensorType)
            operands = tuple([Operand(each.dtype, min(len(each.shape), 1)) for each in types])
            handle = self._handle((operator, attrs, operands, self.level, ()), result.dtype)
            return code.call(routine("map"), [address_of(handle), *words, *[0] * (MAX_MAPPED - len(words))])
        operands = tuple([Operand(each.dtype, len(each.shape)) for each in types])
        key: _Key = operator, attrs, operands, self.level, ()
        if isinstance(result, TensorType) and is_large(operator, attrs, types, result):
            sizes = tuple(
                [tuple([dim if isinstance(dim, int) else None for dim in each.shape]) for each in types]
            )
            key = operator, attrs, operands, 3, sizes
        handle = self._handle(key, None)
        if handle[0]:
            return code.call(pointer(handle[0]), words)
        return code.call(code.value(f"load ptr, ptr {pointer(address_of(handle))}"), words)

    def _handle(self, key: _Key, mapped_dtype: str | None) -> _Handle:
        handle = self.cache.handles.get(key)
        if handle is None:
            if key not in self._missing:
                self._missing[key] = self._write(key, mapped_dtype)
            handle = self._missing[key][0]
        return handle

    def _write(self, key: _Key, mapped_dtype: str | None) -> tuple[_Handle, bytes]:
        operator, attrs, operands, level, sizes = key
        code, scalar = Code(level), operator.scalar
        if scalar and mapped_dtype:
            result, words = "void", plan(operands, mapped_dtype)
            definition = write_loop(code, operands, lambda values: scalar(values, attrs))
        else:
            result, words = "i64", [0]
            definition = _write_kernel(code, operator, attrs, operands, sizes)
        digest = hashlib.sha256(f"{level}{definition}".encode()).digest()
        if digest not in self.cache.by_digest and digest not in self._names:
            name = self._names[digest] = f"kernel{next(self.cache.serials)}"
            self._unit.define(result, name, definition, code)
        return array("Q", words), digest

    def link(self) -> None:
        cache = self.cache
        if self._names:
            addresses = self._unit.compile(cache.library)
            cache.by_digest.update({digest: addresses[name] for digest, name in self._names.items()})
            cache.modules += 1
        for key, (handle, digest) in self._missing.items():
            handle[0] = cache.by_digest[digest]
            cache.handles[key] = handle


def _write_kernel(
    code: Code, operator: Operator, attrs: Attrs, operands: Sequence[Operand], sizes: _Sizes
) -> str:
    by_rows = sizes and operator.products and not operator.products.along_rows(attrs)
    domain = RowDomain(code) if by_rows else NativeDomain(code)
    params = [f"%operand{which}" for which in range(len(operands))]
    tensors = [domain.tensor_of(param, *operand) for param, operand in zip(params, operands, strict=True)]
    for which, known in enumerate(sizes):
        pairs = zip(tensors[which].shape, known, strict=True)
        shape = tuple([loaded if size is None else domain.index(size) for loaded, size in pairs])
        tensors[which] = replace(tensors[which], shape=shape)
    result = run_kernel(domain, operator, tensors, attrs)
    if isinstance(result, tuple):
        code.do(f"ret i64 {code.pack([domain.word_of(each) for each in result])}")
    else:
        code.do(f"ret i64 {domain.word_of(result)}")
    return code.finish(", ".join(f"i64 {param}" for param in params))
