"""Functions, statements and data, as a person would write them in Python."""

import functools
from collections.abc import Collection, Sequence
from typing import assert_never

from ircheck.ir import nodes as n
from ircheck.ir.traverse import children, free_vars, walk
from ircheck.ir.typeof import type_of
from ircheck.ir.types import UNIT, TensorType
from ircheck.ops import OPERATORS
from ircheck.targets.kit.scripts import tuple_code
from ircheck.targets.torch.exporting.in_place import InPlace
from ircheck.targets.torch.exporting.operators import Operators
from ircheck.targets.torch.exporting.refs import VARIABLE, Refs
from ircheck.targets.torch.exporting.style import Ways
from ircheck.targets.torch.exporting.writer import Writer
from ircheck.targets.torch.spellings.code import is_static

_CLASSES = (
    "@dataclass(frozen=True)\nclass {}:",
    "@dataclass\nclass {}:",
    "@dataclass(slots=True)\nclass {}:",
    "class {}(NamedTuple):",
)
# Templates for what becomes of a value. Besides these, it may be assigned to a name.
RETURN, DROP = "return {}", "{}"
# How a function gives its result, and the decorator that makes it return that.
_ENDINGS = {
    "return": (RETURN, ""),
    "yield": ("yield {}", "first_yielded"),
    "yield-from": (RETURN, "delegating"),
    "context": ("yield {}", "in_context"),
    "raise": ("raise Result({})", "catching"),
    "getattr": (RETURN, "on_demand"),
    "map": (RETURN, "mapped"),
    "module": (RETURN, "as_module"),
    "hook": (RETURN, "as_hook"),
    "stop-iteration": (RETURN, "stopping"),
    "finally": (RETURN, "on_close"),
    "throw": (RETURN, "on_throw"),
    "exit": ("raise Result({})", "suppressing"),
    "cause": ("raise Result({})", "chaining"),
    "reflected": (RETURN, "reflecting"),
    "new": (RETURN, "constructing"),
    "no-grad": (RETURN, "torch.no_grad()"),
    # Each has two calls to make, and is asked only for the first.
    "comprehension": (RETURN, "comprehended"),
    "zip": (RETURN, "zipped"),
    "enumerate": (RETURN, "enumerated"),
    "chain": (RETURN, "chained"),
    "islice": (RETURN, "sliced"),
    "filter": (RETURN, "filtered"),
    "any": (RETURN, "until_any"),
    "in": (RETURN, "until_found"),
    "sentinel": (RETURN, "polled"),
    "sequence": (RETURN, "indexed"),
}
ENDING = Ways("result-from", _ENDINGS, 26)
# What binds a function's first parameters to the values that it captures.
_BINDERS = ("partial", "Closure", "bound_method")


class Functions:
    """Those in `compiled` get the decorator."""

    def __init__(self, module: n.Module, writer: Writer, compiled: Collection[n.Function]) -> None:
        self._writer = writer
        self._style = writer.style
        self._compiled = compiled
        self._refs = Refs(module, writer.style)
        self._operators = Operators(writer, self.expression)
        self._in_place = InPlace(writer, self._refs, self.expression)
        self._names: dict[n.Var, str] = {}
        self._in_compiled = False
        self._constructors = module.constructors()
        # The name of each of our globals, and the class of each constructor that is used.
        self.globals = {name: writer.name(name) for name in sorted(module.functions, key="main".__ne__)}
        self.classes: dict[str, str] = {}

    def name(self, var: n.Var) -> str:
        if var not in self._names:
            self._names[var] = self._writer.name(var.name, rebound=self._refs.holder(var) is VARIABLE)
        return self._names[var]

    def class_of(self, name: str) -> str:
        if name not in self.classes:
            made = self.classes[name] = self._writer.name(name)
            fields = [f"    field{at}: object" for at in range(len(self._constructors[name].fields))]
            self._writer.preamble += [
                self._style.pick("data", *_CLASSES).format(made),
                *(fields or ["    pass"]),
            ]
        return self.classes[name]

    def define(self, name: str, function: n.Function, itself: n.Var | None = None) -> None:
        """What it captures is in cells, or in default values, or bound to its first parameters."""
        writer, free = self._writer, free_vars(function)
        way = self._style.pick("captures", *["cells"] * 5, "defaults", "keywords", *_BINDERS)
        bound = [self.name(x) for x in free if x is not itself and self._refs.holder(x) is not VARIABLE]
        params = list(map(self.name, function.params))
        if bound and way != "cells":
            defaults = ["*"] * (way == "keywords") + [f"{x}={x}" for x in bound]
            params = [*bound, *params] if way in _BINDERS else [*params, *defaults]
        is_inner = function not in self._compiled and name != self.globals["main"]
        ending, decorator = _ENDINGS[self._style.way(ENDING) if is_inner else "return"]
        outer, self._in_compiled = self._in_compiled, self._in_compiled or function in self._compiled
        writer.lines += ["@compiled"] * (function in self._compiled) + [f"@{decorator}"] * bool(decorator)
        with writer.under(f"def {name}({', '.join(params)}):"):
            written = _written_by(function.body)
            if shared := [self.name(x) for x in free if x in written and self._refs.holder(x) is VARIABLE]:
                writer.lines.append(f"nonlocal {', '.join(shared)}")
            if name != self.globals["main"]:
                writer.graph_break("entry")
            self.statement(function.body, ending)
        self._in_compiled = outer
        if bound and way in _BINDERS:
            writer.lines.append(f"{name} = {way}({name}, {', '.join(bound)})")

    def statement(self, expr: n.Expr, then: str) -> None:
        """Runs `expr`, and puts its value into the template `then`."""
        writer = self._writer
        match expr:
            case n.Block():
                self._bind(expr.bindings)
                self.statement(expr.result, then)
            case n.If() if not self._is_cond(expr):
                writer.breaks = True
                with writer.under(f"if {self.expression(expr.condition)}:"):
                    self.statement(expr.then, then)
                with writer.under("else:"):
                    self.statement(expr.otherwise, then)
            case n.Match():
                with writer.under(f"match {self.expression(expr.subject)}:"):
                    self._clauses(expr, then)
            case _:
                code = self.expression(expr)
                if then != DROP or not writer.is_fixed(code):
                    writer.lines.append(then.format(code))

    def expression(self, expr: n.Expr) -> str:
        """Code for the value. It may write statements first, which must run just before that code."""
        writer = self._writer
        match expr:
            case n.Var():
                return self.name(expr)
            case n.Global():
                return self.globals[expr.name]
            case n.Constant():
                return self._operators.constant(expr)
            case n.OpCall():
                return self._in_place.without_copies(expr, self._operators.call)
            case n.Tuple():
                return tuple_code(self._all(expr.fields))
            case n.Projection():
                return f"{self.expression(expr.value)}[{expr.index}]"
            case n.Call():
                codes = self._all([*expr.args, expr.callee])
                return writer.filled(lambda *parts: f"{parts[-1]}({', '.join(parts[:-1])})", codes)
            case n.Construct():
                return f"{self.class_of(expr.constructor.name)}({', '.join(self._all(expr.args))})"
            case n.ConstructorRef():
                return self.class_of(expr.constructor.name)
            case n.Cast():
                return self.expression(expr.value)
            case n.RefNew():
                return self._refs.holder(expr).new.format(value=self.expression(expr.value))
            case n.RefRead() if expr in self._in_place.uncopied:
                return self._refs.storage.read.format(ref=self.expression(expr.ref))
            case n.RefRead():
                read = self._refs.holder(expr.ref).read
                return writer.filled(lambda ref: read.format(ref=ref), [self.expression(expr.ref)])
            case n.RefWrite():
                self._write(expr)
                writer.graph_break("write")
                return "()"
            case n.Function():
                self.define(name := writer.name("f"), expr)
                return name
            case n.Block():
                self._bind(expr.bindings)
                return self.expression(expr.result)
            case n.If() if self._is_cond(expr):
                return self._cond(expr)
            case n.If() | n.Match():
                self.statement(expr, f"{(name := writer.name('t'))} = {{}}")
                return name
            case _:
                assert_never(expr)

    def _all(self, exprs: Sequence[n.Expr]) -> list[str]:
        return self._writer.in_order([functools.partial(self.expression, each) for each in exprs])

    def _bind(self, bindings: Sequence[n.Binding]) -> None:
        for binding in bindings:
            var, value = binding.var, binding.value
            if isinstance(value, n.Function):
                self.define(self.name(var), value, var)
                self._writer.graph_break("def")
            elif var.type == UNIT:
                self.statement(value, DROP)
                self._names[var] = "()"
            elif isinstance(value, n.RefNew) and self._refs.holder(var) is VARIABLE:
                self.statement(value.value, f"{self.name(var)} = {{}}")
            else:
                self.statement(value, f"{self.name(var)} = {{}}")

    def _write(self, write: n.RefWrite) -> None:
        writer, ref, value = self._writer, write.ref, write.value
        if self._in_place.updates(write):
            return
        codes = self._all([value, ref])
        if not isinstance(ref, n.Var):
            codes = list(map(writer.fixed, codes))
        writer.lines.append(self._refs.holder(ref).write.format(value=codes[0], ref=codes[1]))

    def _clauses(self, match: n.Match, then: str) -> None:
        for clause in match.clauses:
            with self._writer.under(f"case {self._pattern(clause.pattern)}:"):
                self.statement(clause.body, then)
            # Python allows no clause after one that takes everything.
            if isinstance(clause.pattern, n.Wildcard | n.Var):
                return
        if not (match.complete and match.clauses):
            with self._writer.under("case _:"):
                self._writer.lines.append("raise ValueError('no match')")

    def _pattern(self, pattern: n.Pattern) -> str:
        if isinstance(pattern, n.Wildcard | n.Var):
            return self.name(pattern) if isinstance(pattern, n.Var) else "_"
        fields = list(map(self._pattern, pattern.fields))
        if isinstance(pattern, n.TuplePattern):
            return tuple_code(fields)
        if self._style.sometimes("keyword patterns", 3):
            fields = [f"field{at}={each}" for at, each in enumerate(fields)]
        return f"{self.class_of(pattern.constructor.name)}({', '.join(fields)})"

    def _is_cond(self, branch: n.If) -> bool:
        """`torch.cond` traces both branches, so they must not be able to fail or to write."""
        type_ = type_of(branch)
        if not (self._in_compiled and isinstance(type_, TensorType) and not self._style.numbers):
            return False
        nodes = [*walk(branch.then), *walk(branch.otherwise)]
        return self._style.pick("cond", False, True) and all(map(_is_harmless, nodes))

    def _cond(self, branch: n.If) -> str:
        writer, condition = self._writer, self._writer.fixed(self.expression(branch.condition))
        names = writer.name("then"), writer.name("otherwise")
        for name, body in zip(names, (branch.then, branch.otherwise), strict=True):
            with writer.under(f"def {name}():"):
                # The results may not alias an input, and need the same strides.
                self.statement(body, "return {}.clone(memory_format=torch.contiguous_format)")
        return f"cond({condition}, {names[0]}, {names[1]}, ())"


def _written_by(expr: n.Expr) -> set[n.Expr]:
    """The refs that it writes, outside the functions in it."""
    if isinstance(expr, n.Function):
        return set()
    own = {expr.ref} if isinstance(expr, n.RefWrite) else set()
    return own.union(*map(_written_by, children(expr)))


def _is_harmless(expr: n.Expr) -> bool:
    if isinstance(expr, n.OpCall):
        divides = expr.op in ("divide", "floor_divide", "mod", "floor_mod")
        return bool(OPERATORS[expr.op].scalar) and is_static(expr) and not divides
    return isinstance(expr, n.Var | n.Constant | n.Block | n.If | n.RefRead | n.Tuple | n.Projection)
