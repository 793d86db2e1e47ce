"""Writes a whole program: its signature, bindings, branches, loops and functions."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeAlias

import onnx
from onnx import AttributeProto, helper

from ircheck.ir import nodes as n
from ircheck.ir.dims import ANY, Dim, DimVar, dim_vars, format_dim
from ircheck.ir.dtypes import dtype_of
from ircheck.ir.stack import deep_stack
from ircheck.ir.traverse import walk
from ircheck.ir.typeof import type_of
from ircheck.ir.types import TensorType, TupleType, Type, exposed_tensors, walk_type
from ircheck.targets.interface import Unsupported
from ircheck.targets.matmul import read_matmul
from ircheck.targets.onnx.exporting.graph import Encoder, Graph, declared
from ircheck.targets.onnx.exporting.loops import as_loop
from ircheck.targets.onnx.exporting.writer import Draws, Writer
from ircheck.targets.onnx.nesting import subgraphs, within
from ircheck.targets.onnx.spellings import SPELLINGS
from ircheck.targets.onnx.spellings.idioms import own_operator
from ircheck.targets.onnx.spellings.sizes import is_static
from ircheck.targets.onnx.spellings.tensor import NeedsNewerOpset, Tensor

Nest: TypeAlias = Tensor | tuple["Nest", ...]

PLAIN_OPSET = 21
# ONNX Runtime refuses later ones.
_NEWEST_OPSET = 28
_OPSETS = (PLAIN_OPSET, *range(10, _NEWEST_OPSET + 1), 11, 11, 12, 13, 13, 14, 15, 16, 17, 17, 17, 18, 18, 20)
# Each of these can say all that the dialect allows.
_ABLE_OPSETS = (PLAIN_OPSET, 19, 20, 22, 23)
# Where a model leaves open sizes that our program fixes, as one with a dynamic batch does.
# The checker cannot see a wrong shape there, so such a bug is silent.
_OPENINGS = ("nowhere",) * 8 + ("outputs",) * 4 + ("first axis",) * 5 + ("some axes",) * 2 + ("every axis",)
_DOMAIN = "local"
_FIRST_IR_WITH_FUNCTIONS = 8
_ONLY_TENSORS = "ONNX has no closures, references, data types or type parameters"


@deep_stack()
def to_onnx(module: n.Module, spelling: int = 0) -> onnx.ModelProto:
    """A model with the same meaning, whose inputs and outputs are the tensors of `@main`'s, in order.

    Raises Unsupported for what ONNX cannot say.
    """
    draws = Draws(spelling)
    for opset in (draws.one_of("opset", _OPSETS), draws.one_of("able opset", _ABLE_OPSETS)):
        try:
            return _Exporter(module, Writer(spelling, opset)).model()
        except NeedsNewerOpset as error:
            lacked = error
    raise Unsupported(f"ONNX has no {lacked}")


def _require_fitting_sizes(model: onnx.ModelProto) -> None:
    """ONNX's inference sees through a `?`, so it may refuse a call that traps here only when it is run."""
    try:
        onnx.shape_inference.infer_shapes(model, strict_mode=True)
    except onnx.shape_inference.InferenceError:
        raise Unsupported("ONNX cannot say a call whose sizes never fit") from None


def _unlabel_sizes_in_sequences(graph: onnx.GraphProto) -> None:
    """Inference makes up one label for a size in which a sequence's tensors differ, which is untrue."""
    graphs = [graph, *[inner for node in within(graph.node) for inner in subgraphs(node)]]
    types = [x.type for each in graphs for x in (*each.input, *each.value_info, *each.output)]
    inside = [dim for each in types for dim in each.sequence_type.elem_type.tensor_type.shape.dim]
    made_up = {dim.dim_param for dim in inside if dim.dim_param.startswith("unk__")}
    for dim in (*inside, *[dim for each in types for dim in each.tensor_type.shape.dim]):
        if dim.dim_param in made_up:
            dim.Clear()


def _leaves(nest: Nest) -> list[Tensor]:
    return [leaf for each in nest for leaf in _leaves(each)] if isinstance(nest, tuple) else [nest]


def _nested(type_: Type, leaves: Iterator[Tensor | str]) -> Nest:
    """Gives tensors, or the names of new ones, the structure and the shapes of a type."""
    if isinstance(type_, TupleType):
        return tuple([_nested(each, leaves) for each in type_.fields])
    if not isinstance(type_, TensorType):
        raise Unsupported(_ONLY_TENSORS)
    leaf = next(leaves)
    if isinstance(leaf, str):
        return Tensor(leaf, type_.dtype, type_.shape)
    return leaf if leaf.shape == type_.shape else Tensor(leaf.name, leaf.dtype, type_.shape, leaf.constant)


def _retyped(nest: Nest, type_: Type) -> Nest:
    return _nested(type_, iter(_leaves(nest)))


class _Exporter:
    def __init__(self, module: n.Module, writer: Writer) -> None:
        self._module = module
        self._write = writer
        self._vars: dict[n.Var, Nest] = {}
        self._functions: dict[str, Graph] = {}
        self._entered: list[str] = []
        self._labels: dict[DimVar, str] = {}
        self._unknowns = 0
        self._leaves_sizes_open = False
        # Reducing a program changes attributes, so only some spellings depend on them.
        self._by_attributes = self._whole("by attributes", 0.4)
        self._opening = writer.one_of("open sizes", _OPENINGS, everywhere=True)

    def _whole(self, question: str, probability: float) -> bool:
        return self._write.chance(question, probability, everywhere=True)

    def model(self) -> onnx.ModelProto:
        write, main = self._write, self._module.main
        graph = write.graph
        if not all(isinstance(each, TensorType | TupleType) for each in walk_type(main.type.result)):
            raise Unsupported(_ONLY_TENSORS)
        if not self._whole("unnamed sizes", 0.15):
            self._labels = {each: f"d{at}" for at, each in enumerate(main.dim_params)}
        types = TupleType(main.type.params)
        args = _nested(types, (f"in{at}" for at in range(len(exposed_tensors(types)))))
        graph.inputs = self._declared(_leaves(args), ends=True)
        self._open(graph.inputs, inputs=True)
        results = _leaves(self._inlined("main", args))
        if not results:
            raise Unsupported("an ONNX model needs an output")
        graph.outputs = self._declared(self._outputs(results, self._whole("bare outputs", 0.15)), ends=True)
        self._open(graph.outputs, inputs=False)
        if not self._whole("dead nodes", 0.1):
            for each in (graph, *self._functions.values()):
                each.sweep(set())
        for name in filter(graph.initializers.__contains__, write.overridable):
            value = graph.initializers[name]
            graph.inputs.append(declared(name, dtype_of(value), value.shape))
        return self._encoded(graph)

    def _encoded(self, graph: Graph) -> onnx.ModelProto:
        encoder = Encoder(self._whole("raw tensors", 0.4), self._whole("named nodes", 0.5))
        opsets = [helper.make_opsetid("", self._write.opset)]
        ir_version = helper.find_min_ir_version_for(opsets)
        if self._functions:
            opsets.append(helper.make_opsetid(_DOMAIN, 1))
            ir_version = max(ir_version, _FIRST_IR_WITH_FUNCTIONS)
        functions = []
        for at, body in enumerate(self._functions.values()):
            inputs, outputs = ([each.name for each in ends] for ends in (body.inputs, body.outputs))
            functions.append(
                helper.make_function(_DOMAIN, f"f{at}", inputs, outputs, encoder.nodes(body), opsets)
            )
        model = helper.make_model(
            encoder.graph(graph, "main"), opset_imports=opsets, ir_version=ir_version, functions=functions
        )
        if self._leaves_sizes_open:
            _require_fitting_sizes(model)
        # Many rewrites fire only where the types of inner values are written down.
        # At opset 10, ONNX's inference says that a `Slice` keeps an open size, and the model would lie.
        any_open = self._leaves_sizes_open or self._opening not in ("nowhere", "outputs")
        typed = self._whole("inner types", 0.7 if self._opening == "nowhere" else 0.4)
        if typed and not (self._write.opset == 10 and any_open):
            model = onnx.shape_inference.infer_shapes(model)
            _unlabel_sizes_in_sequences(model.graph)
            self._open(model.graph.output, inputs=False)
        return model

    def _open(self, ends: Iterable[onnx.ValueInfoProto], inputs: bool) -> None:
        """Takes fixed sizes out of declared types. The model then takes all that it took, and maybe more."""
        if self._opening == "nowhere" or (inputs and self._opening == "outputs"):
            return
        for end in ends:
            for axis, dim in enumerate(end.type.tensor_type.shape.dim):
                chosen = self._whole(f"open axis {axis}", 0.5) if self._opening == "some axes" else not axis
                if not dim.HasField("dim_value") or (inputs and not chosen and self._opening != "every axis"):
                    continue
                if inputs and self._whole("labels by size", 0.6):
                    dim.dim_param = f"s{dim.dim_value}"
                elif self._whole("named unknowns", 0.5):
                    dim.dim_param = f"{end.name}_{axis}"
                else:
                    dim.Clear()

    def _declared(self, tensors: Sequence[Tensor], ends: bool = False) -> list[onnx.ValueInfoProto]:
        """A label stands for one size in the whole model, so only the model's two `ends` have any."""

        def size(dim: Dim) -> int | str | None:
            if isinstance(dim, int):
                return dim
            if ends and dim != ANY and all(each in self._labels for each in dim_vars(dim)):
                return format_dim(dim, lambda each: self._labels[each])  # type: ignore[index]
            self._unknowns += 1
            return f"u{self._unknowns}" if ends and self._whole("named unknowns", 0.5) else None

        return [declared(x.name, x.dtype, list(map(size, x.shape))) for x in tensors]

    def _outputs(self, results: Sequence[Tensor], bare: bool = False) -> list[Tensor]:
        """Distinct values of the current graph. Only with `bare` may one be an input or an initializer."""
        write, outputs = self._write, dict[str, Tensor]()
        write.site = "output"
        for x in results:
            name = write.name_of(x, "output")
            is_own = bare or any(name in each.outputs for each in reversed(write.graph.nodes))
            if name in outputs or not is_own or self._whole("copied outputs", 0.1):
                name = write("Identity", Tensor(name, x.dtype)).name
            outputs[name] = Tensor(name, x.dtype, x.shape)
        return list(outputs.values())

    def _value(self, expr: n.Expr) -> Nest:
        match expr:
            case n.Var():
                return self._vars[expr]
            case n.OpCall():
                return self._operator(expr)
            case n.Constant(value):
                return self._write.constant(value, dtype_of(value))
            case n.Tuple(fields):
                return tuple(map(self._value, fields))
            case n.Projection(value, index):
                whole = self._value(value)
                assert isinstance(whole, tuple)
                return whole[index]
            case n.Block(bindings, result):
                for binding in bindings:
                    self._vars[binding.var] = self._value(binding.value)
                return self._value(result)
            case n.Cast(value, type_):
                return _retyped(self._value(value), type_)
            case n.If():
                return self._branch(expr)
            case n.Call(n.Global(name), args):
                return _retyped(self._call(name, tuple(map(self._value, args))), type_of(expr))
        raise Unsupported(_ONLY_TENSORS)

    def _operator(self, call: n.OpCall) -> Nest:
        write = self._write
        if call.op == "on_device":
            return self._value(call.args[0])
        spelling = SPELLINGS.of(call, "ONNX")
        product = read_matmul(call) if self._whole("products of two ranks", 0.7) else None
        if product and product[2] is None:
            operands = _leaves(tuple(map(self._value, product[:2])))
            write.site = "matmul"
            return _nested(call.type, iter([write("MatMul", *operands).name]))
        operands = _leaves(tuple(map(self._value, call.args)))
        self._leaves_sizes_open |= not all(
            is_static(x.shape) for x in exposed_tensors(TupleType((call.type, *map(type_of, call.args))))
        )
        write.site = f"{call.op} {call.attrs}" if self._by_attributes else call.op
        made: Any = own_operator(write, call, operands) or spelling.write(write, call, *operands)
        if isinstance(call.type, TensorType):
            return Tensor(made.name, made.dtype, call.type.shape, made.constant, call, tuple(operands))
        return _retyped(tuple(made), call.type)

    def _branch(self, branch: n.If) -> Nest:
        write, type_ = self._write, type_of(branch)
        [condition], graphs = _leaves(self._value(branch.condition)), {}
        if not exposed_tensors(type_):
            return _nested(type_, iter(()))
        if write.opset == 10:
            raise NeedsNewerOpset("If whose branches differ in shape")
        first = last = write.names
        for name, arm in (("then_branch", branch.then), ("else_branch", branch.otherwise)):
            # Neither branch sees the other's names, so they may use the same.
            write.names = first if self._whole("reused names", 0.3) else last
            with write.inside(Graph(write.graph)) as graph:
                graph.outputs = self._declared(self._outputs(_leaves(self._value(arm))))
            graphs[name] = AttributeProto.GRAPH, graph
            last = write.names = max(last, write.names)
        return _nested(
            type_, iter(write.add("If", [write.name_of(condition, "If")], len(graph.outputs), graphs))
        )

    def _call(self, name: str, args: Nest) -> Nest:
        write, function = self._write, self._module.functions[name]
        if not self._whole("local functions", 0.35) or not exposed_tensors(function.result_type):
            return self._inlined(name, args)
        if name not in self._functions:
            with write.inside(Graph(is_function=True)) as body:
                params = self._parameters(function)
                body.inputs = self._declared(_leaves(params))
                body.outputs = self._declared(self._outputs(_leaves(self._inlined(name, params))))
            self._functions[name] = body
        write.site = "call"
        inputs = [write.name_of(each, "call") for each in _leaves(args)]
        op, count = f"f{list(self._functions).index(name)}", len(self._functions[name].outputs)
        return _nested(function.result_type, iter(write.add(op, inputs, count, {}, _DOMAIN)))

    def _parameters(self, function: n.Function) -> Nest:
        return _nested(TupleType(function.type.params), iter(self._write.new_name, None))

    def _bind(self, function: n.Function, args: Nest) -> None:
        typed = _retyped(args, TupleType(function.type.params))
        assert isinstance(typed, tuple)
        self._vars.update(zip(function.params, typed, strict=True))

    def _inlined(self, name: str, args: Nest) -> Nest:
        function = self._module.functions[name]
        if name in self._entered:
            raise Unsupported("ONNX has no recursion but loops")
        self._entered.append(name)
        self._bind(function, args)
        recurs = any(isinstance(each, n.Global) and each.name == name for each in walk(function.body))
        made = self._loop(name, function, args) if recurs else self._value(function.body)
        self._entered.pop()
        return made

    def _loop(self, name: str, function: n.Function, args: Nest) -> Nest:
        write, loop = self._write, as_loop(name, function)
        if loop is None or not _leaves(args):
            raise Unsupported("ONNX has no recursion but loops")
        if write.opset == 10:
            raise NeedsNewerOpset("Loop whose values change shape")
        counted = loop.counter is not None and self._whole("counted loops", 0.6)
        limit: Tensor | None = None
        if loop.counter and counted:
            limit = write.cast(_leaves(self._vars[loop.counter])[0], "int64")
            start = write.constant(True, "bool") if self._whole("true condition", 0.7) else None
        else:
            [start] = _leaves(self._value(loop.goes_on))
            limit = write.constant(2**63 - 1, "int64") if self._whole("endless count", 0.5) else None
        with write.inside(Graph(write.graph)) as body:
            turn, going = Tensor(write.new_name(), "int64"), Tensor(write.new_name(), "bool")
            params = self._parameters(function)
            body.inputs = self._declared([turn, going, *_leaves(params)])
            self._bind(function, params)
            following = _retyped(self._value(loop.step), TupleType(function.type.params))
            self._bind(function, following)
            condition = going if counted else self._value(loop.goes_on)
            body.outputs = self._declared(self._outputs(_leaves((condition, following))))
        write.site = "loop"
        inputs = [write.name_of(x, "Loop") if x else "" for x in (limit, start, *_leaves(args))]
        finals = write.add("Loop", inputs, len(inputs) - 2, {"body": (AttributeProto.GRAPH, body)})
        self._bind(function, _nested(TupleType(function.type.params), iter(finals)))
        return self._value(loop.result)
