"""Equality and hashing of modules and expressions, up to the names of whatever they bind.

Free variables must be the very same. Definitions and devices may come in any order, a block in result
position counts as part of the block around it, and all NaNs are equal.
"""

import hashlib
import itertools
from collections.abc import Iterator, Sequence
from typing import TypeAlias

import numpy as np

from ircheck.ir import nodes as n
from ircheck.ir import types as t
from ircheck.ir.dims import AnyDim, Dim, DimCall, DimVar, terms_of
from ircheck.ir.dtypes import FLOATS, Array, dtype_of
from ircheck.ir.stack import deep_stack

Program: TypeAlias = n.Module | n.Expr
_Name: TypeAlias = n.Var | t.TypeVar | DimVar
# The last step, and the path that leads to it.
_Path: TypeAlias = "tuple[str, _Path] | None"
# What one node says by itself, and its parts, each with the step that leads there.
_Description: TypeAlias = tuple[str, Sequence[tuple[str, object]]]


def structurally_equal(left: Program, right: Program) -> bool:
    return first_difference(left, right) is None


@deep_stack()
def first_difference(left: Program, right: Program) -> str | None:
    """Such as `@main.body.let %y.args[1]: int32 1 != int32 2`. Bound names are shown by number."""
    for (ours, path), (theirs, _) in zip(_Labeller().labels(left), _Labeller().labels(right), strict=True):
        if ours != theirs:
            steps = []
            while path:
                step, path = path
                steps.append(step)
            return f"{'.'.join(reversed(steps)) or 'the root'}: {ours} != {theirs}"
    return None


@deep_stack()
def structural_hash(program: Program) -> int:
    """The same in every process."""
    labels = [label for label, _ in _Labeller(identify_free=False).labels(program)]
    return int.from_bytes(hashlib.blake2b(ascii(labels).encode(), digest_size=8).digest(), signed=True)


def _each(step: str, parts: Sequence[object]) -> list[tuple[str, object]]:
    return [(f"{step}[{index}]", part) for index, part in enumerate(parts)]


def _constant(tensor: Array) -> str:
    dtype = dtype_of(tensor)
    if tensor.size <= 16:
        return f"{t.TensorType(tensor.shape, dtype)} {tensor.tolist()}"
    if dtype in FLOATS:
        with np.errstate(invalid="ignore"):
            tensor = np.where(np.isnan(tensor), tensor.dtype.type(np.nan), tensor)
    digest = hashlib.blake2b(tensor.tobytes(), digest_size=16).hexdigest()
    return f"{t.TensorType(tensor.shape, dtype)} with the digest {digest}"


class _Labeller:
    """Gives each node a label that also fixes its number of parts, so equal labels mean equal trees."""

    def __init__(self, identify_free: bool = True) -> None:
        self.identify_free = identify_free
        self.numbers: dict[_Name, int] = {}
        self.counter = itertools.count()

    def labels(self, root: Program) -> Iterator[tuple[str, _Path]]:
        pending: list[tuple[object, _Path]] = [(root, None)]
        while pending:
            node, path = pending.pop()
            while isinstance(node, n.Block) and not node.bindings:
                node = node.result
            label, parts = self.describe(node)
            yield label, path
            pending += [(part, (step, path)) for step, part in reversed(parts)]

    def bind(self, names: Sequence[_Name]) -> None:
        self.numbers.update(zip(names, self.counter, strict=False))

    def bind_dims(self, names: Sequence[DimVar], types: Sequence[t.Type]) -> None:
        """In the order in which they get their sizes, since the order of `names` means nothing."""
        if names:
            dims = [dim for each in types for tensor in t.exposed_tensors(each) for dim in tensor.shape]
            self.bind(sorted(names, key=lambda name: dims.index(name) if name in dims else len(dims)))

    def name(self, name: _Name) -> str:
        if name in self.numbers:
            return f"#{self.numbers[name]}"
        return f"free {name.name}" + (f" at {id(name):x}" if self.identify_free else "")

    def dim(self, dim: Dim) -> str:
        if isinstance(dim, int | AnyDim):
            return str(dim)
        if isinstance(dim, DimVar):
            return self.name(dim)
        if isinstance(dim, DimCall):
            return f"{dim.function}({self.dim(dim.left)}, {self.dim(dim.right)})"
        terms = [[str(scale), *sorted(map(self.dim, factors))] for factors, scale in terms_of(dim)]
        return " + ".join(sorted(map(" * ".join, terms)))

    def types(self, types: Sequence[t.Type]) -> str:
        return ", ".join([self.type(each) for each in types])

    def type(self, type_: t.Type) -> str:
        match type_:
            case t.TensorType() if type_.shape:
                return f"Tensor[({', '.join(map(self.dim, type_.shape))}), {type_.dtype}]"
            case t.TupleType():
                return f"({self.types(type_.fields)})"
            case t.DataType():
                return f"{type_.name}[{self.types(type_.args)}]"
            case t.RefType():
                return f"ref({self.type(type_.content)})"
            case t.FuncType():
                self.bind(type_.type_params)
                self.bind_dims(type_.dim_params, type_.params)
                counts = f"[{len(type_.type_params)} types, {len(type_.dim_params)} dims]" * type_.generic
                return f"fn {counts}({self.types(type_.params)}) -> {self.type(type_.result)}"
            case t.TypeVar():
                return self.name(type_)
            case _:
                return str(type_)

    def pattern(self, pattern: n.Pattern) -> str:
        if isinstance(pattern, n.Var):
            self.bind([pattern])
            return f"%{self.name(pattern)}: {self.type(pattern.type)}"
        if isinstance(pattern, n.Wildcard):
            return "_"
        head = pattern.constructor.name if isinstance(pattern, n.ConstructorPattern) else ""
        return f"{head}({', '.join([self.pattern(each) for each in pattern.fields])})"

    def describe(self, node: object) -> _Description:
        match node:
            case n.Var():
                return f"%{self.name(node)}", ()
            case n.Constant():
                return _constant(node.value), ()
            case n.OpCall():
                attrs = sorted(node.attrs.items()) or ""
                return f"{node.op}{attrs} of {len(node.args)} -> {self.type(node.type)}", _each(
                    "args", node.args
                )
            case n.Binding():
                self.bind([node.var])
                # A generic type shares its parameters with its function, where they are compared.
                generic = isinstance(node.var.type, t.FuncType) and node.var.type.generic
                if isinstance(node.value, n.Cast):
                    self.bind_dims(node.value.binds, [node.value.type])
                label = (
                    f"{node.flow.name.lower()} let of {'a generic' if generic else self.type(node.var.type)}"
                )
                return label, [("value", node.value)]
            case n.Block():
                parts: list[tuple[str, object]] = []
                while isinstance(node, n.Block):
                    parts += [(f"let %{each.var.name}", each) for each in node.bindings]
                    node = node.result
                return f"a block of {len(parts)}", [*parts, ("result", node)]
            case n.Global():
                return f"@{node.name}", ()
            case n.Call():
                label = f"a call[{self.types(node.type_args)}] of {len(node.args)}"
                return label, [("callee", node.callee), *_each("args", node.args)]
            case n.Tuple():
                return f"a tuple of {len(node.fields)}", _each("fields", node.fields)
            case n.Projection():
                return f"field {node.index}", [("value", node.value)]
            case n.Function():
                self.bind(node.params)
                claims = "pure " * node.pure + "private " * node.private
                return f"{claims}{self.type(node.type)}{sorted(node.attrs.items()) or ''}", [
                    ("body", node.body)
                ]
            case n.If():
                return "an if", [("condition", node.condition), ("then", node.then), ("else", node.otherwise)]
            case n.Construct():
                label = f"{node.constructor.name}[{self.types(node.type_args)}] of {len(node.args)}"
                return label, _each("args", node.args)
            case n.ConstructorRef():
                return f"the function {node.constructor.name}[{self.types(node.type_args)}]", ()
            case n.Match():
                size = len(node.clauses) or f"no clause, giving {self.type(node.empty_type)}"
                label = f"a match{'?' * (not node.complete)} of {size}"
                return label, [("subject", node.subject), *_each("clauses", node.clauses)]
            case n.Clause():
                return self.pattern(node.pattern), [("body", node.body)]
            case n.RefNew():
                return "ref", [("value", node.value)]
            case n.RefRead():
                return "ref_read", [("ref", node.ref)]
            case n.RefWrite():
                return "ref_write", [("ref", node.ref), ("value", node.value)]
            case n.Cast():
                return f"a cast to {self.type(node.type)} naming {len(node.binds)}", [("value", node.value)]
            case n.TypeDef():
                self.bind(node.type_params)
                made = [f"{each.name}({self.types(each.fields)})" for each in node.constructors]
                return f"[{self.types(node.type_params)}] {{ {', '.join(made)} }}", ()
            case n.Module():
                parts = [(f"type {name}", node.types[name]) for name in sorted(node.types)]
                parts += [(f"@{name}", node.functions[name]) for name in sorted(node.functions)]
                return str([*(step for step, _ in parts), *sorted(set(map(str, node.devices)))]), parts
        raise TypeError(f"{node!r:.80} is not a module or an expression")
