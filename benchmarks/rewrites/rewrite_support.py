"""What the benchmark's passes share: witnesses, the drivers that apply a rule, and ways to read a graph."""

import re
import runpy
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

import ircheck
from ircheck import ir
from ircheck.ir.dtypes import INTEGERS
from ircheck.ir.errors import CheckError
from ircheck.ir.types import same_type
from ircheck.ops import call
from ircheck.passes import PASSES


class Witness:
    """`Witness("x: int8[2, 3]", "abs(%x)", x=[...])`. An input that is left out is small and seeded."""

    def __init__(self, params, body, **inputs):
        found = re.findall(r"(\w+): (\w+)\[(.*?)\]", params)
        typed = ", ".join(f"%{name}: Tensor[({sizes}), {kind}]" for name, kind, sizes in found)
        self.text, self.inputs = f"def @main({typed}) {{ {body} }}", inputs

    def load(self):
        module, rng = ircheck.parse(self.text), np.random.default_rng(0)

        def value(param):
            if param.name in self.inputs:
                return self.inputs[param.name]
            return rng.integers(0 if dtype(param).startswith("u") else -9, 10, shape(param))

        return module, [ir.array(value(param), dtype(param)) for param in module.main.params]


@dataclass(frozen=True)
class Entry:
    name: str
    path: Path
    wrong: Callable
    twin: Callable
    witness: Witness
    # Counts how often the rule matched, under True for the wrong pass and under False for its twin.
    fired: Counter


def enter(rule, witness, make):
    """Gives the wrong pass, and puts its twin and its entry into the rule's file."""
    name, scope, fired = rule.__name__, rule.__globals__, Counter()
    bad, twin = make(name, True, fired), make(f"{name}_fixed", False, fired)
    scope[f"{name}_fixed"] = twin
    scope.setdefault("ENTRIES", []).append(Entry(name, Path(scope["__file__"]), bad, twin, witness, fired))
    return bad


def entries(folder):
    paths = sorted((Path(__file__).parent / folder).glob("*.py"))
    return [entry for path in paths for entry in runpy.run_path(str(path))["ENTRIES"]]


def wrong(style, roots, witness, *, any_size=False, reorders_floats=False):
    """Makes a wrong pass and its twin of `rule(expr, graph, bug)`, which gives a replacement or None.

    `roots` names the operators, or is the class of node, that the rule starts from. The style "nested"
    matches the program as it is written. "lets" looks through variables, and gives the module back if nothing
    fires. "tidy" does too, but always gives A-normal form. Unless `any_size`, the rule sees only operator
    calls whose tensors are static and not empty.
    """
    on_operators = isinstance(roots, str)

    def starts(expr):
        return is_op(expr, *roots.split()) if on_operators else isinstance(expr, roots)

    def register(rule):
        def make(name, bug, fired):
            def transform(module):
                if style != "tidy" and not any(map(starts, _nodes(module))):
                    return module
                ready = module if style == "nested" and on_operators else _rewrite(module, _without_dataflow)
                if style != "nested":
                    ready = PASSES["anf"](ready)
                graph, before = Graph(ready, style != "nested", any_size), fired[bug]

                def visit(expr):
                    new = _attempt(rule, expr, graph, bug) if starts(expr) else None
                    fired[bug] += new is not None
                    return expr if new is None else new

                result = _rewrite(ready, visit)
                if graph.edits:
                    result = _rewrite(result, graph.apply_edits)
                return result if style == "tidy" or fired[bug] > before else module

            return ircheck.Pass(name, transform, reorders_floats=reorders_floats)

        return enter(rule, witness, make)

    return register


def _attempt(rule, expr, graph, bug):
    """The rule's replacement, if it keeps the type and runs the operands' effects as before."""
    if not isinstance(expr, ir.OpCall):
        return rule(expr, graph, bug)
    try:
        new = rule(expr, graph, bug) if graph.admits(expr) else None
    except CheckError:
        return None
    if new is None or (not graph.through_lets and _effects(new) != _effects(expr)):
        return None
    if same_type(ir.type_of(new), expr.type):
        return new
    if (dtype(new), rank(new)) == (dtype(expr), rank(expr)) and all(
        a == b or ir.ANY in (a, b) for a, b in zip(shape(new), shape(expr), strict=True)
    ):
        return ir.cast_to(new, expr.type)
    return None


def _effects(expr):
    if isinstance(expr, ir.Var | ir.Constant | ir.Tuple | ir.Projection) or pure_op(expr):
        return [found for child in ir.children(expr) for found in _effects(child)]
    return [expr]


def _nodes(module):
    return (node for function in module.functions.values() for node in ir.walk(function))


def _rewrite(module, rule):
    """`ir.rewrite`, but it leaves alone the functions that a back end owns."""
    if not any(isinstance(node, ir.Function) and node.opaque for node in _nodes(module)):
        return ir.rewrite(module, rule)

    def visit(expr):
        return expr if isinstance(expr, ir.Function) and expr.opaque else rule(ir.map_children(expr, visit))

    functions = {name: f if f.opaque else ir.map_children(f, visit) for name, f in module.functions.items()}
    return replace(module, functions=functions)


def _without_dataflow(expr):
    if isinstance(expr, ir.Block):
        return ir.Block(tuple(ir.Binding(each.var, each.value) for each in expr.bindings), expr.result)
    return expr


class Graph:
    """What computes each variable, and who uses it."""

    def __init__(self, module, through_lets, any_size):
        self.module, self.through_lets, self.any_size = module, through_lets, any_size
        blocks = [node for node in _nodes(module) if isinstance(node, ir.Block)] if through_lets else []
        self.values = {each.var: each.value for block in blocks for each in block.bindings}
        self.edits = {}

    @cached_property
    def _users(self):
        users = {}
        for node in _nodes(self.module):
            for child in ir.children(node):
                users.setdefault(child, []).append(node)
        return users

    def users(self, var):
        return self._users.get(var, [])

    def admits(self, expr):
        return self.any_size or all(_filled(ir.type_of(each)) for each in (expr, *expr.args))

    def root(self, expr):
        while isinstance(self.values.get(expr), ir.Var):
            expr = self.values[expr]
        return expr

    def source(self, expr):
        return self.values.get(self.root(expr), self.root(expr))

    def same(self, a, b):
        a, b = self.root(a), self.root(b)
        return a is b and isinstance(a, ir.Var | ir.Constant)

    def producer(self, expr, *names):
        found = self.source(expr)
        return found if is_op(found, *names) and self.admits(found) else None

    def fields(self, expr):
        found = self.source(expr)
        return found.fields if isinstance(found, ir.Tuple) else ()

    def scalar(self, expr):
        """The number that a constant of rank 0 holds, or else NaN, which equals nothing."""
        found = self.source(expr)
        if isinstance(found, ir.Constant) and found.value.ndim == 0:
            return int(found.value) if integer(found) else float(found.value)
        return np.nan

    def redefine(self, var, value):
        """Gives the variable another value, where it is bound."""
        self.edits[var] = value
        return var

    def apply_edits(self, expr):
        if not isinstance(expr, ir.Block):
            return expr
        edited = [ir.Binding(each.var, self.edits.get(each.var, each.value)) for each in expr.bindings]
        return ir.Block(tuple(edited), expr.result)


def _filled(type_):
    if isinstance(type_, ir.TupleType):
        return all(map(_filled, type_.fields))
    return isinstance(type_, ir.TensorType) and all(isinstance(n, int) and n > 0 for n in type_.shape)


def is_op(expr, *names):
    return isinstance(expr, ir.OpCall) and expr.op in names


def pure_op(expr):
    return isinstance(expr, ir.OpCall) and expr.op != "debug"


def quiet(expr):
    """Whether a step of A-normal form surely touches no reference and shows nothing."""
    kinds = ir.Var | ir.Constant | ir.Tuple | ir.Projection | ir.Function | ir.Construct | ir.Cast
    return isinstance(expr, kinds) or pure_op(expr)


def shape(expr):
    return tuple(ir.type_of(expr).shape)


def rank(expr):
    return len(shape(expr))


def dtype(expr):
    return ir.type_of(expr).dtype


def integer(expr):
    return dtype(expr) in INTEGERS


def floating(expr):
    return "float" in dtype(expr)


def filled(expr):
    """Whether its tensors are static and not empty."""
    return _filled(ir.type_of(expr))


def number(value, like):
    return ir.Constant(ir.array(value, dtype(like)))


def either_order(expr):
    return [expr.args, expr.args[::-1]]


def again(expr, *args, **changes):
    return call(expr.op, *args, **{**dict(expr.attrs), **changes})


def axis_of(expr):
    """The `axis` attribute, counted from the front of the result."""
    return None if expr.attrs["axis"] is None or not rank(expr) else expr.attrs["axis"] % rank(expr)


def permutation(expr):
    n, axes = rank(expr), expr.attrs["axes"]
    return list(range(n))[::-1] if axes is None else [axis % n for axis in axes]


def reduced(expr):
    """The axes that a reduction removes; none where that is in doubt."""
    n, axis = rank(expr.args[0]), expr.attrs["axis"]
    if axis is None or not n:
        return [] if expr.attrs["exclude"] else list(range(n))
    axes = {each % n for each in ([axis] if isinstance(axis, int) else axis)}
    return sorted(set(range(n)) - axes if expr.attrs["exclude"] else axes)


def slices(expr):
    """A forward strided_slice as a Python slice for each axis that it names, or else None."""
    begin, end, n = expr.attrs["begin"], expr.attrs["end"], rank(expr)
    strides = expr.attrs["strides"] or [1] * len(begin)
    axes = range(len(begin)) if expr.attrs["axes"] is None else expr.attrs["axes"]
    if expr.attrs["slice_mode"] != "end" or not len(begin) == len(end) == len(strides) == len(axes) <= n:
        return None
    found = {axis % n: slice(*bounds) for axis, *bounds in zip(axes, begin, end, strides, strict=True)}
    return found if all(step > 0 for step in strides) else None


def ranges(expr):
    """The indices that a forward strided_slice of a static tensor reads along each axis, or else None."""
    if not (found := slices(expr)):
        return None
    return [range(size)[found.get(axis, slice(None))] for axis, size in enumerate(shape(expr.args[0]))]


def sliced(x, spans):
    begin, end = [span[0] for span in spans], [span[-1] + 1 for span in spans]
    return call(
        "strided_slice", x, begin=begin, end=end, strides=[s.step if len(s) > 1 else 1 for s in spans]
    )


def cut(x, axis, begin, end):
    return call("strided_slice", x, begin=[begin], end=[end], strides=[1], axes=[axis])


def joined(parts, axis):
    return call("concatenate", ir.Tuple(tuple(parts)), axis=axis)


def reshaped(x, sizes):
    return call("reshape", x, newshape=list(sizes), allowzero=True)


def kernel(body, *args):
    """A call of a fused group, as a back end's library would compute it."""
    params = tuple(ir.Var("p", ir.type_of(arg)) for arg in args)
    result = body(*params)
    group = ir.Function(params, result, ir.type_of(result), pure=True, attrs=ir.Attrs({"Primitive": 1}))
    return ir.Call(group, args)
