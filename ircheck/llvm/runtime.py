"""The native support code, which is compiled once for each process, and the state that it works on."""

import ctypes
import functools
import os
import re
import threading
from importlib import resources
from string import Template

from ircheck.ir.runs import TRAP_KINDS, Exhausted, Trapped
from ircheck.llvm.jit import Library
from ircheck.ops.calls import MAX_RANK

# How a run can stop, by status. A status of 0 is a value.
STOPS: dict[int, Trapped | Exhausted] = dict(
    enumerate([*map(Trapped, TRAP_KINDS), Exhausted("steps"), Exhausted("memory")], start=1)
)
STATUS = {outcome: status for status, outcome in STOPS.items()}
HOOK_FAILED = len(STOPS) + 1

# A tensor's header: the address of its elements, their number, its rank, and then its sizes.
_TENSOR_TYPE = "%Tensor = type {ptr, i64, i64, [0 x i64]}\n"
FIRST_SIZE = 3
# A record of up to this many words is made by one call, with every word in a register.
MAX_PACKED = 6
# The operands that `map` takes.
MAX_MAPPED = 3
# The arena grows by this much, so a larger object always has a chunk to itself.
CHUNK_BYTES = 65536


class State(ctypes.Structure):
    """All that the runtime knows of the current run. There is one, so that code can hold its address."""

    _fields_ = tuple(
        (name, ctypes.c_uint64)
        for names in (
            ("status", "result", "landing", "pending"),
            ("steps_left", "depth_left", "memory_left"),
            ("host_stack", "stack_limit", "stack_lowest"),
            ("chunks", "arena_next", "arena_room"),
            ("logging", "rounded_log", "debug_log", "hooked", "host"),
        )
        for name in names
    )


STATE = State()
# The state and the caches belong to the process, so threads take turns, and a fork waits for its own.
LOCK = threading.RLock()
os.register_at_fork(before=LOCK.acquire, after_in_parent=LOCK.release, after_in_child=LOCK.release)
# Where a new tensor's sizes go. A kernel's temporaries may have more axes than any value.
_SHAPE = (ctypes.c_uint64 * (4 * MAX_RANK))()


def pointer(address: int) -> str:
    return f"inttoptr (i64 {address} to ptr)"


def state_field(name: str) -> str:
    return pointer(ctypes.addressof(STATE) + getattr(State, name).offset)


@functools.cache
def shape_slot(axis: int) -> str:
    return pointer(ctypes.addressof(_SHAPE) + 8 * range(len(_SHAPE))[axis])


def _source(name: str) -> str:
    return resources.files(__package__).joinpath(name).read_text(encoding="utf-8")


def _definitions(text: str) -> dict[str, str]:
    """The exported functions of some IR, by name."""
    found = re.finditer(r"^define (?!internal)\w+ @(\w+)\(.*?^}\n", text, re.MULTILINE | re.DOTALL)
    return {match[1]: match[0] for match in found}


@functools.cache
def inlinable(name: str) -> str:
    """A function of arithmetic.ll, as the copy that optimized code gets."""
    text = _definitions(_source("arithmetic.ll"))[name]
    return text.replace("define", "define internal", 1).replace("nounwind", "nounwind alwaysinline", 1)


def _packer(count: int) -> str:
    params = ", ".join(f"i64 %word{i}" for i in range(count))
    stores = "".join(
        f"%field{i} = getelementptr i64, ptr %record, i64 {i}\nstore i64 %word{i}, ptr %field{i}\n"
        for i in range(count)
    )
    return (
        f"define i64 @pack{count}({params}) nounwind {{\n%record = call ptr @allocate(i64 {8 * count})\n"
        f"{stores}%result = ptrtoint ptr %record to i64\nret i64 %result\n}}\n"
    )


class Runtime:
    def __init__(self) -> None:
        template = "".join(map(_source, ("runtime.ll", "broadcast.ll", "arithmetic.ll")))
        text = Template(template).substitute(
            {field[0]: state_field(field[0]) for field in State._fields_},
            shape=shape_slot(0),
            SHAPE_MISMATCH=STATUS[Trapped("shape-mismatch")],
            OUT_OF_STEPS=STATUS[Exhausted("steps")],
            OUT_OF_MEMORY=STATUS[Exhausted("memory")],
            HOOK_FAILED=HOOK_FAILED,
            CHUNK_BYTES=CHUNK_BYTES,
        )
        text = _TENSOR_TYPE + text + "".join(_packer(count + 1) for count in range(MAX_PACKED))
        self._library = Library()
        self.addresses = self._library.add(text, 1, _definitions(text))
        self.enter = ctypes.CFUNCTYPE(None, ctypes.c_uint64, ctypes.c_uint64)(self.addresses["enter"])
        self._release = ctypes.CFUNCTYPE(None, ctypes.c_uint64)(self.addresses["release"])
        self._add_owners = ctypes.CFUNCTYPE(None, ctypes.c_uint64, ctypes.c_int64)(
            self.addresses["add_owners"]
        )

    def release(self, arenas: list[int]) -> None:
        for newest_chunk in arenas:
            self._release(newest_chunk)

    def add_owners(self, large_object: int, change: int) -> None:
        self._add_owners(large_object, change)


runtime = functools.cache(Runtime)


@functools.cache
def routine(name: str) -> str:
    """A function of the runtime, as a callee. An address needs no declaration and no linking."""
    return pointer(runtime().addresses[name])


def forget_runtime() -> None:
    for cached in (runtime, routine, inlinable):
        cached.cache_clear()


@functools.cache
def libm(name: str) -> str:
    """A function of the C library, as a callee. LLVM cannot tell which, so it never folds or rewrites one."""
    return pointer(ctypes.c_void_p.from_buffer(ctypes.CDLL(None)[name]).value or 0)
