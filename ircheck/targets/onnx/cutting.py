"""Reduces a model by cutting its own graph, so what is left is spelled as its author spelled it.

A value whose node is cut away becomes an input, or a constant; one whose readers are becomes an output.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import onnx
from onnx import helper, numpy_helper

from ircheck.interpreter import interpret
from ircheck.ir.dims import DimVar
from ircheck.ir.dtypes import FLOATS, NUMPY_DTYPE, Array
from ircheck.ir.runs import Budget, Returned
from ircheck.ir.types import TensorType, exposed_tensors
from ircheck.ir.values import Value
from ircheck.targets.onnx.importing import fed_inputs, from_onnx
from ircheck.targets.onnx.importing.tensors import read_tensor
from ircheck.targets.onnx.nesting import subgraphs, within

_ROOMY = Budget(memory=1 << 32)
_MAKE_SEQUENCES = {"SequenceConstruct", "SequenceEmpty", "SequenceErase", "SequenceInsert", "SplitToSequence"}
# Fewer elements than this are worth reading in the text.
_FEW = 16
_SMALL_SIZES = (2, 4, 8)


@dataclass(frozen=True, slots=True)
class _Seen:
    """A tensor of the whole model, with its value in a run if some run returned."""

    type: TensorType
    value: Array | None


@dataclass(frozen=True, slots=True)
class _Cut:
    """Which nodes stay, and what else is simplified."""

    kept: tuple[int, ...]
    unread: frozenset[str] = frozenset()
    # Values that are read in place of others.
    bypassed: tuple[tuple[str, str], ...] = ()
    # Constants that become inputs.
    opened: frozenset[str] = frozenset()
    resized: tuple[tuple[int, int], ...] = ()
    fixed_sizes: bool = False


def reduce_model(
    model: onnx.ModelProto, inputs: Sequence[Sequence[Value]], fails: Callable[[onnx.ModelProto], bool]
) -> onnx.ModelProto:
    """A smaller model that still `fails`. A run on one of `inputs` gives sizes and constants."""
    whole, best = _Whole(model, inputs), model
    cut = _Cut(tuple([at for at in range(len(whole.nodes)) if at not in whole.constants]))
    tried = set()

    def attempt(candidate: _Cut) -> bool:
        nonlocal cut, best
        if candidate in tried:
            return False
        tried.add(candidate)
        smaller = whole.cut(candidate)
        if smaller is None or not fails(smaller):
            return False
        cut, best = candidate, smaller
        return True

    # With fixed sizes a cut can go anywhere, even through arithmetic on shapes.
    attempt(replace(cut, fixed_sizes=True))
    before = None
    while cut != before:
        before, length = cut, len(cut.kept)
        while length > 1:
            length, start = (length + 1) // 2, 0
            while start < len(cut.kept):
                if not attempt(replace(cut, kept=cut.kept[:start] + cut.kept[start + length :])):
                    start += length
        while any(map(attempt, whole.simpler(cut, best))):
            pass
    return best


class _Whole:
    def __init__(self, model: onnx.ModelProto, inputs: Sequence[Sequence[Value]]) -> None:
        graph = model.graph
        self.model, self.nodes = model, list(graph.node)
        self.reads = [list(_reads(node)) for node in self.nodes]
        self.stored: dict[str, onnx.TensorProto] = {each.name: each for each in graph.initializer}
        self.makers = {name: at for at, node in enumerate(self.nodes) for name in node.output if name}
        self.results = {each.name for each in graph.output}
        self.used = self.results.union(*self.reads)
        self.seen = self._observe(inputs)
        self.constants = {at for at, node in enumerate(self.nodes) if node.op_type == "Constant"}
        self.on_sizes = self._computing_sizes()

    def _computing_sizes(self) -> set[int]:
        """While sizes are open, no constant can stand in for what these nodes make."""
        found: set[int] = set()
        sizes: set[str] = set()
        fixed = {*self.stored, *[self.nodes[at].output[0] for at in self.constants]}
        for at, node in enumerate(self.nodes):
            varying = {*self.reads[at]} - fixed
            is_small = all(name in self.seen and len(self.seen[name].type.shape) < 2 for name in node.output)
            if is_small and (node.op_type in ("Shape", "Size") or varying <= sizes):
                found.add(at)
                sizes.update(node.output)
        return found

    def _observe(self, inputs: Sequence[Sequence[Value]]) -> dict[str, _Seen]:
        made = [name for name, at in self.makers.items() if self.nodes[at].op_type not in _MAKE_SEQUENCES]
        names = [each.name for each in fed_inputs(self.model.graph)] + [x for x in made if x in self.used]
        watched = onnx.ModelProto()
        watched.CopyFrom(self.model)
        del watched.graph.output[:]
        # One more, so that the result is always a tuple.
        watched.graph.output.extend([onnx.ValueInfoProto(name=name) for name in [*names, *names[:1]]])
        module = from_onnx(watched)
        outcomes = (interpret(module, args, _ROOMY).outcome for args in inputs)
        values = next((each.value for each in outcomes if isinstance(each, Returned)), [None] * len(names))
        assert isinstance(values, Sequence)
        triples = zip(names, exposed_tensors(module.main.result_type), values, strict=False)
        return {name: _Seen(type_, x if isinstance(x, np.ndarray) else None) for name, type_, x in triples}

    def simpler(self, cut: _Cut, model: onnx.ModelProto) -> Iterator[_Cut]:
        """Edits of a cut, whose model this is."""
        graph = model.graph
        if not cut.fixed_sizes:
            yield replace(cut, fixed_sizes=True)
        for output in graph.output if len(graph.output) > 1 else ():
            yield replace(cut, unread=cut.unread | {output.name})
        for at in cut.kept:
            made, rest = self.nodes[at].output[0], tuple([each for each in cut.kept if each != at])
            for name in self.nodes[at].input:
                if made in self.seen and name in self.seen and self.seen[made].type == self.seen[name].type:
                    yield replace(cut, kept=rest, bypassed=(*cut.bypassed, (made, name)))
        shapes = [list(each.dims) for each in graph.initializer]
        shapes += [[dim.dim_value for dim in each.type.tensor_type.shape.dim] for each in graph.input]
        done = {size for pair in cut.resized for size in pair}
        for size in sorted({size for shape in shapes for size in shape} - done, reverse=True):
            yield from (
                replace(cut, resized=(*cut.resized, (size, new))) for new in _SMALL_SIZES if new < size
            )
        for each in graph.initializer:
            if each.name in self.stored and np.prod(each.dims) > _FEW:
                yield replace(cut, opened=cut.opened | {each.name})

    def cut(self, cut: _Cut) -> onnx.ModelProto | None:
        """None if it leaves no output, or cuts through a value that is no tensor."""
        source = _resolved(cut.bypassed)
        inside = {name for at in cut.kept for name in self.nodes[at].output}
        read_outside = {name for at in set(range(len(self.nodes))) - {*cut.kept} for name in self.reads[at]}
        read_outside -= {x for made in source for x in self.reads[self.makers[made]]}
        wanted = {source.get(name, name) for name in read_outside | self.results}
        read_inside = {source.get(name, name) for at in cut.kept for name in self.reads[at]}
        wanted |= self.used - read_inside
        outputs = [name for name in self.seen if name in inside and name in wanted and name not in cut.unread]
        staying = {*cut.kept, *self.constants, *(() if cut.fixed_sizes else self.on_sizes)}
        nodes, needed = [], set(outputs)
        for at in sorted(staying, reverse=True):
            if not needed.isdisjoint(self.nodes[at].output):
                nodes.append(_rewired(self.nodes[at], source))
                needed.update([source.get(name, name) for name in self.reads[at]])
        made = {name for node in nodes for name in node.output}
        missing = [name for name in (*self.seen, *self.stored) if name in needed and name not in made]
        if not outputs or needed - made - {*missing}:
            return None
        return self._model(cut, nodes[::-1], missing, outputs, made)

    def _model(
        self, cut: _Cut, nodes: list[onnx.NodeProto], missing: list[str], outputs: list[str], made: set[str]
    ) -> onnx.ModelProto:
        old, sizes = self.model, dict(cut.resized)
        model = onnx.ModelProto(ir_version=old.ir_version, opset_import=old.opset_import)
        model.functions.extend(_called(nodes, old.functions))
        graph, declared = model.graph, {each.name for each in old.graph.input}
        graph.name = "reduced"
        graph.node.extend(nodes)
        for name in missing:
            tensor = self._constant(name, cut, declared)
            if tensor is None:
                graph.input.append(self._info(name, cut))
                continue
            if sizes:
                tensor = numpy_helper.from_array(_resized(read_tensor(tensor), sizes), name)
            if name in cut.opened or name in declared or old.ir_version < 4:
                graph.input.append(helper.make_tensor_value_info(name, tensor.data_type, tensor.dims))
            if name not in cut.opened:
                graph.initializer.append(tensor)
        graph.output.extend([self._info(name, cut) for name in outputs])
        if not (sizes or cut.fixed_sizes):
            graph.value_info.extend([each for each in old.graph.value_info if each.name in made - {*outputs}])
        return model

    def _constant(self, name: str, cut: _Cut, declared: Collection[str]) -> onnx.TensorProto | None:
        """A few integers are most likely a shape, which no generated input would hit."""
        if name in self.stored:
            return self.stored[name]
        seen = self.seen[name]
        if name in declared or seen.value is None or seen.type.dtype in FLOATS:
            return None
        return numpy_helper.from_array(seen.value, name) if seen.value.ndim < 2 else None

    def _info(self, name: str, cut: _Cut) -> onnx.ValueInfoProto:
        seen, sizes = self.seen[name], dict(cut.resized)
        shape: list[int | str | None] = []
        for axis, dim in enumerate(seen.type.shape):
            size = dim if isinstance(dim, int) else None if seen.value is None else seen.value.shape[axis]
            if size is not None and (cut.fixed_sizes or isinstance(dim, int)):
                shape.append(sizes.get(size, size))
            else:
                shape.append(dim.name if isinstance(dim, DimVar) else size and self._label(size))
        code = helper.np_dtype_to_tensor_dtype(NUMPY_DTYPE[seen.type.dtype])
        return helper.make_tensor_value_info(name, code, shape)

    def _label(self, size: int) -> str:
        """Open sizes that were equal in the run are taken to be one."""
        for seen in self.seen.values():
            for dim, actual in zip(
                seen.type.shape, () if seen.value is None else seen.value.shape, strict=False
            ):
                if isinstance(dim, DimVar) and actual == size:
                    return dim.name
        return f"size_{size}"


def _reads(node: onnx.NodeProto) -> Iterator[str]:
    """Its inputs, and the outer values that its subgraphs use."""
    yield from filter(None, node.input)
    for graph in subgraphs(node):
        own = {each.name for each in (*graph.input, *graph.initializer)}
        own.update(*[inner.output for inner in graph.node])
        yield from (name for inner in graph.node for name in _reads(inner) if name not in own)


def _resolved(bypassed: Iterable[tuple[str, str]]) -> dict[str, str]:
    source = dict(bypassed)
    for made, name in source.items():
        while name in source:
            source[made] = name = source[name]
    return source


def _rewired(node: onnx.NodeProto, source: Mapping[str, str]) -> onnx.NodeProto:
    copy = onnx.NodeProto()
    copy.CopyFrom(node)
    for each in within([copy]) if source else ():
        each.input[:] = [source.get(name, name) for name in each.input]
    return copy


def _called(
    nodes: Iterable[onnx.NodeProto], functions: Iterable[onnx.FunctionProto]
) -> list[onnx.FunctionProto]:
    called, pending = [], list(within(nodes))
    unused = list(functions)
    while pending and unused:
        node = pending.pop()
        for function in [each for each in unused if (each.domain, each.name) == (node.domain, node.op_type)]:
            unused.remove(function)
            called.append(function)
            pending += within(function.node)
    return called


def _resized(value: Array, sizes: Mapping[int, int]) -> Array:
    """Cuts each axis of such a size short, and changes that size in what may be a shape."""
    if value.dtype == np.int64 and value.ndim < 2 and value.size <= _FEW:
        return np.array([sizes.get(each, each) for each in value.flat], np.int64).reshape(value.shape)
    return np.asarray(value[tuple([slice(sizes.get(size)) for size in value.shape])])
