"""What can be said of a function without evaluating it: what it captures, and whether it may write."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from ircheck.ir import (
    Block,
    DataType,
    Expr,
    Function,
    FuncType,
    Global,
    Match,
    Module,
    RefNew,
    RefWrite,
    TensorType,
    Type,
    TypeVar,
    Var,
    children,
    type_of,
)
from ircheck.ir.traverse import binders
from ircheck.ir.types import inner_types, walk_type


@dataclass(slots=True, eq=False)
class Summary:
    """Of a function and the literals inside it."""

    free: dict[Var, None] = field(default_factory=dict)
    globals: dict[str, None] = field(default_factory=dict)
    # The variables that it writes through, but for cells of its own. None stands for any other reference.
    written: set[Var | None] = field(default_factory=set)
    size: int = 0
    depth: int = 0


class Effects:
    def __init__(self, module: Module, roots: Iterable[str]) -> None:
        self._types_with_functions = _types_with_functions(module)
        self._summaries: dict[Function, Summary] = {}
        self.source_size = 0

        reached = list(roots)
        users: dict[str, list[str]] = {name: [] for name in reached}
        for name in reached:
            summary = self.summary(module.functions[name])
            self.source_size += summary.size
            for used in summary.globals:
                if used not in users:
                    reached.append(used)
                users.setdefault(used, []).append(name)
        self._writers = _spread([n for n in reached if self.summary(module.functions[n]).written], users)

    def may_write(self, function: Function) -> bool:
        """Whether it may write to a cell that it did not make, if the functions it is given do not."""
        summary = self.summary(function)
        return bool(summary.written) or not self._writers.isdisjoint(summary.globals)

    def holds_function(self, type_: Type) -> bool:
        if isinstance(type_, TensorType):
            return False
        if isinstance(type_, FuncType | TypeVar):
            return True
        if isinstance(type_, DataType) and type_.name in self._types_with_functions:
            return True
        return any(self.holds_function(inner) for inner in inner_types(type_))

    def summary(self, function: Function) -> Summary:
        if function not in self._summaries:
            self._summaries[function] = self._summarize(function)
        return self._summaries[function]

    def _summarize(self, function: Function) -> Summary:
        summary = Summary()
        bound = list(function.params)
        level: list[Expr] = [function.body]
        own_cells: list[Var] = []
        while level:
            summary.depth += 1
            summary.size += len(level)
            below: list[Expr] = []
            for expr in level:
                if isinstance(expr, Var):
                    summary.free[expr] = None
                    continue
                if isinstance(expr, Function):
                    inner = self.summary(expr)
                    summary.free.update(inner.free)
                    summary.globals.update(inner.globals)
                    summary.written |= inner.written
                    summary.size += inner.size
                    continue
                below += children(expr)
                if isinstance(expr, Global):
                    summary.globals[expr.name] = None
                elif isinstance(expr, Block):
                    bound += binders(expr)
                    own_cells += [each.var for each in expr.bindings if isinstance(each.value, RefNew)]
                elif isinstance(expr, Match):
                    bound += binders(expr)
                elif isinstance(expr, RefWrite):
                    summary.written.add(expr.ref if isinstance(expr.ref, Var) else None)
                elif isinstance(expr, RefNew) and self.holds_function(type_of(expr.value)):
                    # Others may later put a writer in this cell, for a closure made here to call.
                    summary.written.add(None)
            level = below
        for var in bound:
            summary.free.pop(var, None)
        summary.written.difference_update(own_cells)
        return summary


def _types_with_functions(module: Module) -> set[str]:
    direct = []
    users: dict[str, list[str]] = {}
    for name, typedef in module.types.items():
        for constructor in typedef.constructors:
            for part in (part for each in constructor.fields for part in walk_type(each)):
                if isinstance(part, FuncType):
                    direct.append(name)
                elif isinstance(part, DataType):
                    users.setdefault(part.name, []).append(name)
    return _spread(direct, users)


def _spread(pending: list[str], users: dict[str, list[str]]) -> set[str]:
    """The names in `pending`, and all that use one of them, however indirectly."""
    found: set[str] = set()
    while pending:
        name = pending.pop()
        if name not in found:
            found.add(name)
            pending += users.get(name, [])
    return found
