"""Writes ONNX nodes at one opset, and makes the choices of one spelling."""

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np
from onnx import AttributeProto

from ircheck.ir.dims import DimVar
from ircheck.ir.dtypes import NUMPY_DTYPE, Array, dtype_of
from ircheck.ops.families.datatype import convert
from ircheck.targets.onnx.exporting.graph import ELEMENT_TYPE, Graph, Node, declared
from ircheck.targets.onnx.exporting.schemas import Schema, schema_of
from ircheck.targets.onnx.spellings.tensor import NeedsNewerOpset, Tensor

T = TypeVar("T")

# Where an operator does not take a dtype, it works in the first of these that it takes.
_WIDER = {
    **dict.fromkeys(("bool", "int8", "int16", "uint8", "uint16"), ("int32", "int64")),
    **dict.fromkeys(("int32", "uint32"), ("int64",)),
    **dict.fromkeys(("float16", "bfloat16"), ("float32",)),
}
# Models keep to these, so runtimes lack kernels for many operators on the others.
_USUAL_DTYPES = ("float32", "float16")
_UNUSUAL_SHARE = 0.1
_SMALL = 64
# Before this, branches and loops cannot carry it.
_BFLOAT16_EVERYWHERE = 16
# How often each way to write a constant is taken. A model has one usual way, and some have exceptions.
_USUAL_FORMS = ("initializer",) * 6 + ("node",) * 3 + ("outermost",)
_FORMS = (*_USUAL_FORMS, "node", "literal", "literal", "literal", "input", "fill", "fill", "cast", "alias")
_LITERALS = {
    ("int64", 0): "value_int",
    ("int64", 1): "value_ints",
    ("float32", 0): "value_float",
    ("float32", 1): "value_floats",
}


class Draws:
    """Each choice is a hash of the spelling, the question and the `site`, so none depends on another.

    Spelling 0 always takes the first option.
    """

    def __init__(self, spelling: int) -> None:
        self.spelling = spelling
        self.site = ""

    def chance(self, question: str, probability: float = 0.5, *, everywhere: bool = False) -> bool:
        return self._draw(question, everywhere) > 1 - probability

    def one_of(self, question: str, options: Sequence[T], *, everywhere: bool = False) -> T:
        return options[int(self._draw(question, everywhere) * len(options))]

    def _draw(self, question: str, everywhere: bool) -> float:
        if not self.spelling:
            return 0.0
        key = f"{self.spelling} {question} {'' if everywhere else self.site}"
        return int.from_bytes(hashlib.blake2b(key.encode(), digest_size=4).digest()) / 2**32


class Writer(Draws):
    """`writer("Clip", x, min=0)` adds a node, and gives its first output.

    A keyword is an attribute or an input, as the opset has it, and None leaves one out. A number or a
    list becomes a constant. An operator that does not take a dtype is wrapped in casts to a wider one.
    """

    def __init__(self, spelling: int, opset: int) -> None:
        super().__init__(spelling)
        self.opset = opset
        self.graph = Graph()
        # The tensor and the axis that each of these is the size of.
        self.sizes: dict[DimVar, tuple[Tensor, int]] = {}
        # Initializers that are listed among the model's inputs too.
        self.overridable: list[str] = []
        self.names = 0
        # It keeps each array alive, since large ones are known by their address.
        self._written: list[Array] = []
        self._usual_form = self.one_of("constants", _USUAL_FORMS, everywhere=True)
        self._mixes_forms = self.chance("mixed constants", 0.25, everywhere=True)
        self._shares_constants = self.chance("shared constants", 0.3, everywhere=True)
        self._writes_defaults = self.chance("defaults", 0.3, everywhere=True)
        self._writes_absent_inputs = self.chance("absent inputs", 0.1, everywhere=True)

    def __call__(self, op: str, /, *operands: Any, **named: Any) -> Tensor:
        return self.several(1, op, *operands, **named)[0]

    def several(self, count: int, op: str, /, *operands: Any, **named: Any) -> list[Tensor]:
        schema = schema_of(op, self.opset)
        if schema is None:
            raise NeedsNewerOpset(op)
        given, attributes = self._sorted(op, schema, list(operands), named)
        variables = [schema.inputs[min(at, len(schema.inputs) - 1)] for at in range(len(given))]
        dtypes = {key: x.dtype for key, x in zip(variables, given, strict=True) if isinstance(x, Tensor)}
        working = {key: _working_dtype(op, dtype, schema.dtypes[key]) for key, dtype in dtypes.items()}
        inputs = []
        for at, (key, x) in enumerate(zip(variables, given, strict=True)):
            if x is not None:
                dtype = working.get(key) or _fixed_dtype(schema.dtypes[key])
                x = self.cast(x, dtype) if isinstance(x, Tensor) else self.constant(x, dtype)
            inputs.append("" if x is None else self.name_of(x, f"{op} {at}"))
        results = []
        for at, name in enumerate(self.add(op, inputs, count, attributes)):
            key = schema.outputs[min(at, len(schema.outputs) - 1)]
            made = Tensor(name, working.get(key) or _fixed_dtype(schema.dtypes[key]))
            results.append(self.cast(made, dtypes.get(key, made.dtype)))
        return results

    def typed(self, dtype: str, op: str, /, *operands: Any, **named: Any) -> Tensor:
        """For an operator whose schema does not tell the dtype of its result."""
        return Tensor(self(op, *operands, **named).name, dtype)

    def add(
        self,
        op: str,
        inputs: list[str],
        count: int,
        attributes: Mapping[str, tuple[int, Any]],
        domain: str = "",
    ) -> list[str]:
        outputs = [self.new_name() for _ in range(count)]
        self.graph.nodes.append(Node(op, inputs, outputs, attributes, domain))
        return outputs

    def new_name(self) -> str:
        self.names += 1
        return f"v{self.names}"

    def has(self, op: str, dtype: str | None = None, name: str | None = None) -> bool:
        """Whether the opset has this operator, for that dtype, with an attribute or input of that name."""
        schema = schema_of(op, self.opset)
        if schema is None or (name and name not in schema.attributes and name not in schema.input_names):
            return False
        return dtype is None or dtype in schema.dtypes[schema.inputs[0]]

    def may(self, op: str, dtype: str, probability: float = 0.5) -> bool:
        """Whether to use an operator that another spelling can do without."""
        share = 1 if dtype in _USUAL_DTYPES else _UNUSUAL_SHARE
        return self.has(op, dtype) and self.chance(op, probability * share)

    def axis(self, axis: int, rank: int) -> int:
        """Negative axes came with opset 11."""
        if self.opset > 10 and not self.chance("other sign", 0.25):
            return axis
        return axis % rank if axis < 0 or self.opset == 10 else axis - rank

    def ignored(self, value: T) -> T | None:
        """For an attribute or an input that ONNX says has no effect in this node. It is written at times."""
        return value if self.chance("ignored", 0.25) else None

    def element_type(self, dtype: str) -> int:
        return ELEMENT_TYPE[dtype]

    def constant(self, value: Any, dtype: str) -> Tensor:
        made = value if isinstance(value, np.ndarray) else np.array(value, NUMPY_DTYPE[dtype])
        made = made if dtype_of(made) == dtype else np.asarray(convert(made, dtype))
        return Tensor("", dtype, made.shape, made)

    def cast(self, x: Tensor, dtype: str, *, always: bool = False) -> Tensor:
        """Unless `always`, only a change of dtype that has to wait for the run gets a node."""
        if not always and x.dtype == dtype:
            return x
        if not always and x.constant is not None:
            return self.constant(x.constant, dtype)
        self._need(x.dtype, dtype)
        to = {"to": (AttributeProto.INT, ELEMENT_TYPE[dtype])}
        return Tensor(self.add("Cast", [self.name_of(x, "Cast")], 1, to)[0], dtype, x.shape)

    @contextmanager
    def inside(self, graph: Graph) -> Iterator[Graph]:
        outer, self.graph = self.graph, graph
        yield graph
        self.graph = outer

    def scan(
        self, start: Tensor, x: Tensor, step: Callable[[Tensor, Tensor], Sequence[Tensor]], **lists: list[int]
    ) -> Tensor:
        """`step` takes the state and a slice of x, and gives the next state and a slice of the result.

        All of these have the type of `start`, whose sizes are fixed.
        """
        sizes: Any = start.shape
        with self.inside(Graph(self.graph)) as body:
            state, piece = (Tensor(self.new_name(), start.dtype) for _ in range(2))
            body.inputs = [declared(each.name, start.dtype, sizes) for each in (state, piece)]
            body.outputs = [declared(each.name, start.dtype, sizes) for each in step(state, piece)]
        attributes: dict[str, tuple[int, Any]] = {
            "body": (AttributeProto.GRAPH, body),
            "num_scan_inputs": (AttributeProto.INT, 1),
            **{name: (AttributeProto.INTS, each) for name, each in lists.items()},
        }
        inputs = [self.name_of(each, "Scan") for each in (start, x)]
        return Tensor(self.add("Scan", inputs, 2, attributes)[1], start.dtype)

    def name_of(self, x: Tensor, use: str) -> str:
        self._need(x.dtype)
        value = x.constant
        if value is None:
            return x.name
        shared = self._shares_constants and value.size <= _SMALL
        key = (x.dtype, value.shape, value.tobytes()) if shared else id(value)
        for graph in self.graph.lineage():
            if key in graph.constants:
                return graph.constants[key]
        odd = self._mixes_forms and self.chance(f"odd constant for {use}")
        form = self.one_of(f"constant for {use}", _FORMS) if odd else self._usual_form
        name = self.graph.constants[key] = self._write_constant(value, form)
        return name

    def _write_constant(self, value: Array, form: str) -> str:
        dtype, root = dtype_of(value), self.graph.lineage()[-1]
        self._written.append(value)
        literal = _LITERALS.get((dtype, value.ndim), "")
        if form == "literal" and literal and value.size and self.has("Constant", name=literal):
            return self("Constant", **{literal: value.tolist()}).name
        uniform = 0 < value.size <= _SMALL and value.tobytes() == value.ravel()[:1].tobytes() * value.size
        if form == "fill" and uniform and dtype != "bfloat16":
            shape = self._write_constant(np.array(value.shape, np.int64), self._usual_form)
            return self.add("ConstantOfShape", [shape], 1, _holding(value.ravel()[:1]))[0]
        if form in ("cast", "alias"):
            wider = _WIDER.get(dtype, (dtype,))[0] if form == "cast" else dtype
            source = Tensor(self._write_constant(np.asarray(convert(value, wider)), self._usual_form), wider)
            return (
                self.cast(source, dtype, always=True) if form == "cast" else self("Identity", source)
            ).name
        owner = root if form in ("outermost", "input") else self.graph
        if form == "node" or owner.is_function:
            return self.add("Constant", [], 1, _holding(value))[0]
        name = f"c{len(self._written)}"
        owner.initializers[name] = value
        self.overridable += [name] * (form == "input")
        return name

    def _sorted(
        self, op: str, schema: Schema, given: list[Any], named: dict[str, Any]
    ) -> tuple[list[Any], dict[str, tuple[int, Any]]]:
        """The inputs and the attributes."""
        attributes = {}
        given += [None] * (len(schema.inputs) - len(given))
        for name, value in named.items():
            if value is None:
                continue
            if name in schema.attributes:
                kind, default = schema.attributes[name]
                value = float(value) if kind == AttributeProto.FLOAT else value
                if default is None or value != default or self._writes_defaults:
                    attributes[name] = kind, int(value) if kind == AttributeProto.INT else value
            elif name in schema.input_names:
                given[schema.input_names.index(name)] = value
            else:
                raise NeedsNewerOpset(f"{op} with {name}")
        while given and given[-1] is None and not self._writes_absent_inputs:
            given.pop()
        return given, attributes

    def _need(self, *dtypes: str) -> None:
        if "bfloat16" in dtypes and self.opset < _BFLOAT16_EVERYWHERE:
            raise NeedsNewerOpset("bfloat16")


def _holding(value: Array) -> dict[str, tuple[int, Any]]:
    return {"value": (AttributeProto.TENSOR, value)}


def _fixed_dtype(allowed: tuple[str, ...]) -> str:
    return "int64" if "int64" in allowed else "float32" if "float32" in allowed else "".join(allowed[:1])


def _working_dtype(op: str, dtype: str, allowed: tuple[str, ...]) -> str:
    """A sequence has no dtype."""
    for each in (dtype, *_WIDER.get(dtype, ())):
        if each in allowed or not each:
            return each
    raise NeedsNewerOpset(f"{op} on {dtype}")
