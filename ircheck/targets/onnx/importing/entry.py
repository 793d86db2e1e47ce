"""Makes `@main` of a model's graph."""

from collections.abc import Iterator

import onnx

from ircheck.ir import nodes as n
from ircheck.ir.dims import ANY, Dim, DimVar, dim_product, dim_vars
from ircheck.ir.stack import deep_stack
from ircheck.ir.typeof import type_of
from ircheck.ir.types import TensorType, TupleType, Type, exposed_tensors, substitute
from ircheck.targets.interface import Unsupported
from ircheck.targets.kit.importing.expressions import Block
from ircheck.targets.kit.importing.types import convert, misfit
from ircheck.targets.onnx.importing.graph import Scope, blamed_on
from ircheck.targets.onnx.importing.tensors import ill_formed, read_dtype

_LONGEST_NUMBER = 10


def fed_inputs(graph: onnx.GraphProto) -> list[onnx.ValueInfoProto]:
    """An input that has an initializer keeps that value."""
    stored = {each.name for each in graph.initializer} | {
        each.values.name for each in graph.sparse_initializer
    }
    return [each for each in graph.input if each.name not in stored]


@deep_stack()
def from_onnx(model: onnx.ModelProto, like: n.Module | None = None) -> n.Module:
    """A checked module. Raises Unsupported, or a Fault if the model is ill-formed.

    With `like`, `@main` has the type of its `@main`, whose tensors are the inputs and outputs, in order.
    """
    scope, inputs = Scope.of(model), fed_inputs(model.graph)
    if like is None:
        labels = _labelled_sizes(inputs)
        params = tuple([n.Var(str(each.name), _input_type(each, labels)) for each in inputs])
        sizes, wanted = tuple(dict.fromkeys([x for dim in labels.values() for x in dim_vars(dim)])), None
        args: list[n.Expr] = list(params)
    else:
        renamed = {name: DimVar(name.name) for name in like.main.dim_params}
        params = tuple([n.Var(each.name, substitute(each.type, renamed)) for each in like.main.params])
        sizes, wanted = tuple(renamed.values()), substitute(like.main.result_type, renamed)
        args = [leaf for param in params for leaf in _leaves(scope.block, param)]
        inputs = list(model.graph.input) if len(args) == len(model.graph.input) else inputs
        _require_fit(inputs, args)
    results = scope.run(model.graph, dict(zip([each.name for each in inputs], args, strict=True)))
    if not all(isinstance(type_of(each), TensorType) for each in results):
        raise Unsupported("an output that is no tensor")
    if wanted is None:
        result = results[0] if len(results) == 1 else n.Tuple(tuple(results))
    else:
        result = _grouped(results, wanted)
    body = scope.block.close(result)
    return n.Module({"main": n.Function(params, body, type_of(body), dim_params=sizes)})


def _labelled_sizes(inputs: list[onnx.ValueInfoProto]) -> dict[str, Dim]:
    """Sizes with one label are one size, and a label such as `past + 2*new` is worked out from the others."""
    written = [str(dim.dim_param) for each in inputs for dim in each.type.tensor_type.shape.dim]
    names = {label: DimVar(label) for label in written if label not in ("", "?")}

    def factor(text: str) -> Dim:
        return int(text) if text.isdecimal() else names[text]

    sizes: dict[str, Dim] = {}
    for label, name in names.items():
        terms = [term.split("*") for term in label.replace(" ", "").split("+")]
        is_formula = terms != [[label]] and all(
            len(each) < _LONGEST_NUMBER if each.isdecimal() else each in names and each.isidentifier()
            for term in terms
            for each in term
        )
        sizes[label] = sum([dim_product(list(map(factor, term))) for term in terms]) if is_formula else name
    return sizes


def _input_type(info: onnx.ValueInfoProto, labels: dict[str, Dim]) -> TensorType:
    def read(dim: onnx.TensorShapeProto.Dimension) -> Dim:
        if dim.HasField("dim_value"):
            return dim.dim_value if dim.dim_value >= 0 else ANY
        return labels.get(str(dim.dim_param), ANY)

    try:
        if not info.type.HasField("tensor_type"):
            raise Unsupported("an input that is no tensor")
        declared = info.type.tensor_type
        if not declared.HasField("shape"):
            raise Unsupported("an input of unknown rank")
        return TensorType(tuple(map(read, declared.shape.dim)), read_dtype(declared.elem_type))
    except Unsupported as error:
        raise blamed_on(error, f"input {info.name!r}") from None


def _leaves(block: Block, value: n.Expr) -> Iterator[n.Expr]:
    type_ = type_of(value)
    if isinstance(type_, TupleType):
        for index in range(len(type_.fields)):
            yield from _leaves(block, block.bind(n.Projection(value, index)))
    else:
        yield value


def _require_fit(inputs: list[onnx.ValueInfoProto], args: list[n.Expr]) -> None:
    if len(inputs) != len(args):
        raise ill_formed("the graph has another number of inputs", f"{len(inputs)}, not {len(args)}")
    for info, type_ in zip(inputs, map(type_of, args), strict=True):
        dtype = read_dtype(info.type.tensor_type.elem_type)
        if not isinstance(type_, TensorType) or type_.dtype != dtype:
            raise misfit(type_, dtype)


def _grouped(results: list[n.Expr], wanted: Type) -> n.Expr:
    count = len(exposed_tensors(wanted))
    # A graph needs an output, even for a result that holds no tensor.
    if count and count != len(results):
        raise ill_formed("the graph has another number of outputs", f"{len(results)}, not {count}")
    pending = iter(results)

    def group(type_: Type) -> n.Expr:
        if isinstance(type_, TupleType):
            return n.Tuple(tuple(map(group, type_.fields)))
        return convert(next(pending), type_)

    return group(wanted)
