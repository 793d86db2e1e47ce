"""Builds the graphs that `idioms.toml` describes. That file explains their notation."""

import ast
import functools
import itertools
import math
import operator as arithmetic
import tomllib
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from importlib import resources
from typing import Any

import numpy as np

from ircheck.generators.graphs.builder import (
    ANYTHING,
    CONSTANT,
    PARAMETER,
    Builder,
    Free,
    Operand,
    shared_attributes,
    spelled,
)
from ircheck.generators.graphs.graph import Graph, call_behind, operands_of, tensor_type
from ircheck.generators.graphs.inverses import undo
from ircheck.generators.graphs.vocabulary import MOST_AXES, Vocabulary, draw_dtype, ranks_of
from ircheck.generators.tensors import draw_tensor
from ircheck.ir import nodes as n
from ircheck.ir.dtypes import DTYPES, FLOATS, INTEGERS, ITEM_BYTES, array
from ircheck.ir.types import TensorType, TupleType
from ircheck.ops import OPERATORS
from ircheck.ops.attributes import REQUIRED

_SIGNS: dict[type, str] = {
    ast.Add: "add",
    ast.Sub: "subtract",
    ast.Mult: "multiply",
    ast.Div: "divide",
    ast.FloorDiv: "floor_divide",
    ast.Mod: "floor_mod",
    ast.Pow: "power",
    ast.USub: "negative",
}
_ON_NUMBERS: dict[type, Any] = {
    ast.Add: arithmetic.add,
    ast.Sub: arithmetic.sub,
    ast.Mult: arithmetic.mul,
    ast.Div: arithmetic.truediv,
}
_KINDS = {"float": FLOATS, "int": INTEGERS, **{dtype: (dtype,) for dtype in DTYPES}}
_COMMUTING = ("add", "multiply", "maximum", "minimum")
_TRIES = 4
_GOLDEN = 0.618


class _Unfit(Exception):
    """What was drawn so far cannot be typed, or the profile does not allow it."""


@dataclass(frozen=True, slots=True, eq=False)
class Idiom:
    text: str
    statements: Sequence[ast.stmt]
    # The operators that each name of a call may stand for.
    callees: dict[str, tuple[str, ...]]
    needs_floats: bool

    @property
    def weight(self) -> int:
        """It grows with the number of graphs that the idiom stands for."""
        count = math.prod([len(set(members)) for members in self.callees.values()])
        return min(round(count**0.5 * 0.7 + 0.6), 7)


@functools.cache
def _table() -> dict[str, Any]:
    return tomllib.loads(resources.files(__package__).joinpath("idioms.toml").read_text("utf-8"))


def operator_classes() -> dict[str, tuple[str, ...]]:
    """Operators that rewrites tend to treat alike."""
    return _classes(len(OPERATORS))


@functools.cache
def _classes(declared: int) -> dict[str, tuple[str, ...]]:
    mapping = [each for each in OPERATORS.values() if each.scalar and each.family != "create"]
    classes = {
        "Any": tuple([name for name, each in OPERATORS.items() if each.arguments]),
        "AnyUnary": tuple([each.name for each in mapping if len(each.arguments) == 1]),
        "AnyBinary": tuple([each.name for each in mapping if len(each.arguments) == 2]),
    }
    for name, members in _table()["classes"].items():
        classes[name] = tuple([each for word in members.split() for each in classes.get(word, (word,))])
    return classes


def _parse(text: str) -> Idiom:
    tree, callees, needs_floats = ast.parse(text), {}, False
    for node in ast.walk(tree):
        if isinstance(node, ast.Call):
            names = [_text(node.func)]
            names += [_text(node.args[0])] if names == ["each"] else []
        else:
            sign = getattr(node, "op", None)
            names = [_SIGNS[type(sign)]] if sign and not _is_number(node) else []
        for name in names:
            if members := operator_classes().get(name.rstrip("123"), (name,) if name in OPERATORS else ()):
                callees[name] = members
        needs_floats |= isinstance(node, ast.Constant) and isinstance(node.value, float)
    return Idiom(text, tree.body, callees, needs_floats)


def _text(name: ast.expr) -> str:
    return f"{_text(name.value)}.{name.attr}" if isinstance(name, ast.Attribute) else getattr(name, "id", "")


@functools.cache
def _is_number(node: ast.AST) -> bool:
    """Arithmetic on literals and sizes is done here, and is no call."""
    if isinstance(node, ast.Name):
        return node.id.isupper()
    return all(map(_is_number, ast.iter_child_nodes(node)))


@functools.lru_cache(maxsize=16)
def idioms_in(vocabulary: Vocabulary) -> tuple[Idiom, ...]:
    """Those that can be made of its operators."""
    return _usable(_table(), vocabulary) + dialect_idioms(vocabulary)


@functools.lru_cache(maxsize=16)
def dialect_idioms(vocabulary: Vocabulary) -> tuple[Idiom, ...]:
    path = vocabulary.dialect.idioms
    return _usable(tomllib.loads(path.read_text("utf-8")), vocabulary) if path else ()


def _usable(table: dict[str, Any], vocabulary: Vocabulary) -> tuple[Idiom, ...]:
    parsed = [_parse(text) for group in table["idioms"].values() for text in group]
    allowed = vocabulary.accepts.keys()
    return tuple([each for each in parsed if not any(map(allowed.isdisjoint, each.callees.values()))])


def _members(idiom: Idiom, number: int) -> dict[str, str]:
    """An operator for each callee. Successive numbers go through all the ways before one comes again."""
    ways = math.prod(map(len, idiom.callees.values()))
    stride = next(each for each in itertools.count(round(ways * _GOLDEN)) if math.gcd(each, ways) == 1)
    rest, chosen = number * stride % ways, {}
    for name, members in idiom.callees.items():
        rest, at = divmod(rest, len(members))
        chosen[name] = members[at]
    return chosen


def expand(
    builder: Builder, idiom: Idiom, favourites: Collection[str] = (), number: int | None = None
) -> Graph | None:
    """A class of operators mostly gives one of the `favourites` if it has any, or else goes by `number`."""
    choose, accepts = builder.choose, builder.vocabulary.accepts
    for attempt in range(_TRIES):
        if attempt % 2 == 0:
            chosen = _members(idiom, choose.below(1 << 30) if number is None or attempt else number)
            for name, members in idiom.callees.items() if favourites else ():
                if (liked := [each for each in members if each in favourites]) and choose.chance(0.8):
                    chosen[name] = choose.one_of(liked)
        if all(name in accepts for name in chosen.values()):
            try:
                return _Expansion(builder, idiom, chosen).graph()
            except _Unfit:
                continue
    return None


class _Expansion:
    def __init__(self, builder: Builder, idiom: Idiom, chosen: dict[str, str]) -> None:
        self.builder = builder
        self.choose = builder.choose
        self.idiom = idiom
        self.chosen = chosen
        self.names: dict[str, Any] = {}
        self.earlier: dict[str, n.OpCall] = {}
        vocabulary = builder.vocabulary
        dtypes = tuple([each for each in vocabulary.dtypes if each in FLOATS or not idiom.needs_floats])
        ranks = tuple(range(MOST_AXES + 1))
        # Outer calls come first, and have the last word only where no inner one objects.
        for name in reversed(chosen.values()):
            dtypes = tuple([each for each in dtypes if each in vocabulary.accepts[name]]) or dtypes
            ranks = tuple([each for each in ranks if each in ranks_of(name)]) or ranks
        if not dtypes:
            raise _Unfit
        builder.draw_seed(dtypes, ranks)

    def graph(self) -> Graph:
        *steps, last = self.idiom.statements
        for step in steps:
            if isinstance(step, ast.AnnAssign):
                self.narrow(step.annotation)
            else:
                assert isinstance(step, ast.Assign)
                self.names[_text(step.targets[0])] = self.value(step.value)
        assert isinstance(last, ast.Expr)
        result = self.value(last.value)
        outputs = tuple(map(self.tensor, result if isinstance(result, tuple) else [result]))
        if len(outputs) > 1 and "tuple" not in self.builder.vocabulary.features:
            raise _Unfit
        return Graph(outputs)

    def narrow(self, annotation: ast.expr) -> None:
        builder, seed = self.builder, self.builder.seed
        if isinstance(annotation, ast.Name):
            dtypes = tuple([each for each in _KINDS[annotation.id] if each in builder.vocabulary.dtypes])
            if not dtypes:
                raise _Unfit
            builder.seed = TensorType(seed.shape, draw_dtype(self.choose, dtypes))
        elif isinstance(annotation, ast.Tuple):
            builder.seed = TensorType(self.value(annotation), seed.dtype)
        else:
            builder.draw_seed((seed.dtype,), (self.value(annotation),))

    def value(self, node: ast.expr) -> Any:
        """A number, a size, a string, a node, a free operand, or a tuple of those."""
        match node:
            case ast.Name():
                return self.named(node.id)
            case ast.Call():
                return self.called(node)
            case ast.Constant():
                return node.value
            case ast.BinOp():
                if type(node.op) in _ON_NUMBERS and _is_number(node):
                    return _ON_NUMBERS[type(node.op)](self.value(node.left), self.value(node.right))
                return self.call(_SIGNS[type(node.op)], [node.left, node.right], {})
            case ast.UnaryOp():
                return (
                    -self.value(node.operand)
                    if _is_number(node)
                    else self.call("negative", [node.operand], {})
                )
            case ast.Tuple():
                return tuple([each for _, each in self.spread(node.elts)])
            case ast.Subscript():
                whole, index = self.value(node.value), self.value(node.slice)
                fields = self.fields(whole)
                return fields[index % len(fields)]
            case ast.Attribute():
                return getattr(tensor_type(self.tensor(self.value(node.value))), node.attr)
        raise ValueError(f"{ast.unparse(node)} has no meaning in the idiom {self.idiom.text}")

    def named(self, name: str) -> Any:
        if name in self.names:
            return self.names[name]
        choose, rank = self.choose, len(self.builder.seed.shape)
        if name == "A":
            axis = choose.below(rank) if rank and choose.chance(0.6) else rank - 1
            return self.names.setdefault(name, axis - rank if choose.chance(0.4) else axis)
        if name.isupper():
            return self.names.setdefault(name, choose.one_of((2, 3, 2, 4, 1, 2, 3)))
        if name[0] == "p":
            return Free(constant=True, along=self.channel_axis())
        return {"x": PARAMETER, "y": PARAMETER, "z": PARAMETER, "c": CONSTANT}.get(name[0], ANYTHING)

    def channel_axis(self) -> int:
        for call in reversed(self.earlier.values()):
            if layout := call.attrs.get("data_layout", call.attrs.get("layout")):
                return int(layout.index("C"))
        return 1 if len(self.builder.seed.shape) == 4 else -1

    def spread(self, nodes: Sequence[ast.expr]) -> list[tuple[ast.expr, Any]]:
        """Calls go first, since they may settle a name that also stands alone."""
        made = {node: self.value(node) for node in nodes if not isinstance(node, ast.Name | ast.Starred)}
        spread: list[tuple[ast.expr, Any]] = []
        for node in nodes:
            if isinstance(node, ast.Starred):
                spread += [(node, each) for each in self.fields(self.value(node.value))]
            else:
                spread.append((node, made[node] if node in made else self.value(node)))
        return spread

    def fields(self, whole: Any) -> tuple[Any, ...]:
        if isinstance(whole, n.OpCall) and isinstance(whole.type, TupleType):
            return tuple([n.Projection(whole, index) for index in range(len(whole.type.fields))])
        if not whole:
            raise _Unfit
        return whole if isinstance(whole, tuple) else (whole,)

    def operand(self, value: Any) -> Operand:
        if isinstance(value, n.OpCall):
            return self.builder.field(value)
        if isinstance(value, n.Var | n.Constant | n.Projection | Free):
            return value
        if not isinstance(value, int | float):
            raise _Unfit
        return Free(constant=True, number=value)

    def tensor(self, value: Any) -> n.Expr:
        found = self.operand(value)
        return n.Var("x", self.builder.seed) if isinstance(found, Free) else found

    def settled(self, node: ast.expr) -> n.Expr:
        made = self.tensor(self.value(node))
        if isinstance(node, ast.Name):
            self.names.setdefault(node.id, made)
        return made

    def called(self, node: ast.Call) -> Any:
        name = _text(node.func)
        if name in self.chosen:
            return self.call(name, node.args, {str(each.arg): each.value for each in node.keywords})
        if name == "numbers":
            shape = tuple(map(self.value, node.args))
            return n.Constant(draw_tensor(self.choose, shape, self.builder.seed.dtype, "plain"))
        if name == "each":
            parts = self.fields(self.value(node.args[1]))
            return tuple([self.fitted(_text(node.args[0]), [part], {}) for part in parts])
        made: Any = getattr(self, f"_{name}")(*map(self.settled, node.args))
        if not made:
            raise _Unfit
        return made

    def call(self, name: str, args: Sequence[ast.expr], keywords: dict[str, ast.expr]) -> n.OpCall:
        spread = self.spread(args)
        operands = [self.operand(each) for _, each in spread]
        names = [node.id if isinstance(node, ast.Name) and node.id != "_" else None for node, _ in spread]
        for at, each in enumerate(names):
            if each and names.count(each) > 1 and isinstance(operands[at], Free):
                operands[at] = self.settled(spread[at][0])
        operator = OPERATORS[self.chosen[name]]
        values = {key: spelled(operator, key, self.value(each)) for key, each in keywords.items()}
        pinned = {key: value for key, value in values.items() if value is not REQUIRED}
        if pinned.keys() - {"axis", "axes"}:
            pinned = {
                each.name: each.default for each in operator.attributes if each.default is not REQUIRED
            } | pinned
        if operator.name in _COMMUTING and len(operands) == 2 and self.choose.chance(0.2):
            operands, names = operands[::-1], names[::-1]
        made = self.fitted(name, operands, pinned)
        for each, operand in zip(names, operands_of(made), strict=False):
            if each:
                self.names.setdefault(each, operand)
        return made

    def fitted(self, name: str, operands: Sequence[Operand], pinned: dict[str, Any]) -> n.OpCall:
        """A second call of one name mostly has the first one's attributes, unless it follows that one."""
        operator, choose = OPERATORS[self.chosen[name]], self.choose
        producers = [call_behind(each) for each in operands if not isinstance(each, Free)]
        earlier = self.earlier.get(name)
        if earlier and choose.chance(0.2 if earlier in producers else 0.85):
            made = self.builder.repeat(earlier, operands, pinned)
        else:
            producer = producers[0] if operator.attributes and producers and choose.chance(0.35) else None
            preferred = shared_attributes(operator, producer.attrs) if producer else None
            made = self.builder.fit(operator.name, operands, pinned, preferred, tries=5)
        if made is None:
            raise _Unfit
        self.earlier[name] = made
        return made

    def _undo(self, value: n.Expr, result: n.Expr) -> n.Expr | None:
        return undo(self.builder, value, result)

    def _length(self, value: n.Expr) -> Any:
        shape = tensor_type(value).shape
        return shape and shape[self.named("A") % len(shape)]

    def _pieces(self, value: n.Expr) -> tuple[n.Expr, ...] | None:
        size = self._length(value)
        if not isinstance(size, int) or size < 2:
            return None
        cuts = sorted(
            {0, size, *[self.choose.between(1, size - 1) for _ in range(self.choose.between(1, 2))]}
        )
        fixed = {"strides": (1,), "axes": (self.named("A") % len(tensor_type(value).shape),)}
        bounds = [{"begin": (begin,), "end": (end,), **fixed} for begin, end in itertools.pairwise(cuts)]
        made = [self.builder.call("strided_slice", [value], each) for each in bounds]
        return tuple([each for each in made if each])

    def _places(self, value: n.Expr) -> n.Expr | None:
        size = self._length(value)
        if not isinstance(size, int) or not size:
            return None
        first = self.choose.below(size) if self.choose.chance(0.4) else 0
        places = range(first, self.choose.between(first + 1, size) if self.choose.chance(0.4) else size)
        return n.Constant(
            array(places[:: self.choose.one_of((1, 1, 1, -1, 2))], self.choose.one_of(("int32", "int64")))
        )

    def _wider(self, value: n.Expr) -> str | None:
        dtype = tensor_type(value).dtype
        kind = [each for each in self.builder.vocabulary.dtypes if (each in FLOATS) == (dtype in FLOATS)]
        wider = [each for each in kind if ITEM_BYTES[each] > ITEM_BYTES[dtype]]
        return self.choose.one_of(wider) if wider else None

    def _exact(self, value: n.Expr) -> n.Expr:
        return value

    def _eye(self, value: n.Expr) -> n.Expr | None:
        type_ = tensor_type(value)
        size = type_.shape and type_.shape[-1]
        return n.Constant(array(np.eye(size), type_.dtype)) if isinstance(size, int) and size < 100 else None
