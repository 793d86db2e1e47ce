"""Writes a module as text that `parse` reads back exactly, and that TVM reads wherever it can.

Parameters, and the results of global, generic and recursive functions, are annotated. From those inference
finds every other type from the leaves up, except a type argument that no argument shows (that of `Nil`).
Such a one is written as a hint unless the expression is `expected`: its place alone settles its type.
"""

import itertools
from collections.abc import Iterable, Sequence

from ircheck.ir import nodes as n
from ircheck.ir.stack import tree_work
from ircheck.ir.traverse import walk
from ircheck.ir.typeof import type_of
from ircheck.ir.types import UNIT, DataType, FuncType, Type, free_names
from ircheck.text.names import KEYWORDS, Namer, spell_global
from ircheck.text.parser import VERSION
from ircheck.text.read_functions import INFIX
from ircheck.text.write_constants import ConstantWriter
from ircheck.text.write_types import TypeWriter, spell_constructor

_SIGNS = {operator: (sign, tightness) for sign, (operator, tightness) in INFIX.items()}
_TIGHTEST = 5
# Braces around no more text than this stay on one line.
_SHORT = 40
# Deeper code is indented no further, so that the text stays linear in the size of the program.
_MAX_INDENT = 40


@tree_work()
def to_text(module: n.Module, inline_constants: bool = False) -> str:
    """With `inline_constants`, tensors and devices stand where they are used, in a form that TVM lacks."""
    constants = ConstantWriter(module.devices, inline_constants)
    typedefs = "\n".join([TypeWriter(module.types).typedef(each) for each in module.types.values()])
    functions = [
        f"def {spell_global(name)}{_FunctionWriter(module, function, constants).function(function, True)}"
        for name, function in module.functions.items()
    ]
    sections = filter(None, [typedefs, *functions, *constants.table()])
    return f'#[version = "{VERSION}"]\n' + "\n\n".join(sections) + "\n"


def _is_infix(expr: n.Expr) -> bool:
    return isinstance(expr, n.OpCall) and expr.op in _SIGNS and len(expr.args) == 2 and not expr.attrs


def _signature(callee: n.Expr) -> FuncType | None:
    """None for a callee that is ill-typed: the output of a broken pass must print too."""
    try:
        found = type_of(callee)
    except (AssertionError, IndexError, ValueError):
        return None
    return found if isinstance(found, FuncType) else None


def _hides_type_args(expr: n.Expr) -> bool:
    """Whether annotating a let of this value would save a hint."""
    match expr:
        case n.Construct() if expr.type_args:
            return _arguments_hide(expr.constructor.type_params, expr.constructor.fields, expr.args)
        case n.Call() if expr.type_args and (callee := _signature(expr.callee)):
            in_result = set(callee.type_params).intersection(free_names(callee.result))
            return _arguments_hide(in_result, callee.params, expr.args)
        case n.ConstructorRef():
            return bool(expr.type_args)
        case n.Tuple():
            return any(map(_hides_type_args, expr.fields))
        case n.Block():
            return _hides_type_args(expr.result)
        case n.If():
            return _hides_type_args(expr.then)
        case n.Match():
            return not expr.clauses or _hides_type_args(expr.clauses[0].body)
        case _:
            return False


def _arguments_hide(type_params: Iterable[object], params: Sequence[Type], args: Sequence[n.Expr]) -> bool:
    """Each type parameter is taken from the first argument whose type names it."""
    unknown = set(type_params)
    for param, arg in zip(params, args, strict=False):
        if shown := unknown.intersection(free_names(param)):
            if _hides_type_args(arg):
                return True
            unknown -= shown
    return bool(unknown)


class _FunctionWriter:
    def __init__(self, module: n.Module, function: n.Function, constants: ConstantWriter) -> None:
        self.constants = constants
        self.types = TypeWriter(module.types)
        self.name = Namer(reserved=KEYWORDS)
        self.used = {node for node in walk(function) if isinstance(node, n.Var)}
        self.written_uses: set[n.Var] = set()
        self.hinted = False
        self.depth = 0

    def var(self, var: n.Var) -> str:
        return "%" + self.name(var, var.name)

    def newline(self) -> str:
        return "\n" + "  " * min(self.depth, _MAX_INDENT)

    def enclosed(self, opening: str, lines: list[str], closing: str) -> str:
        """The lines were written one level deeper than the present one."""
        inner = self.newline() + "  "
        return opening + inner + inner.join(lines) + self.newline() + closing

    def braced(self, *bodies: list[str]) -> list[str]:
        if all(len(lines) == 1 and len(lines[0]) <= _SHORT and "\n" not in lines[0] for lines in bodies):
            return [f"{{ {lines[0]} }}" for lines in bodies]
        return [self.enclosed("{", lines, "}") for lines in bodies]

    def function(self, function: n.Function, annotated: bool, own: n.Var | None = None) -> str:
        generics = self.types.params(function.type_params)
        params = [self.var(each) + self.types.annotation(":", each.type) for each in function.params]
        listed = ", ".join(params + self.constants.function_attributes(function))
        annotated = annotated or bool(function.type_params or function.dim_params)
        lines = self.lines(function.body, annotated)
        result = self.types.annotation(" ->", function.result_type) * (annotated or own in self.written_uses)
        body = self.braced(lines)[0] if self.depth else self.enclosed("{", lines, "}")
        return f"{generics}({listed}){result} {body}"

    def lines(self, expr: n.Expr, expected: bool) -> list[str]:
        self.depth += 1
        bindings: list[n.Binding] = []
        while isinstance(expr, n.Block):
            bindings += expr.bindings
            expr = expr.result
        lines = []
        for plain, run in itertools.groupby(bindings, lambda binding: binding.flow is n.Flow.PLAIN):
            members = list(run)
            lines += [self.binding(each) for each in members] if plain else [self.dataflow(members)]
        lines.append(self.expr(expr, expected))
        self.depth -= 1
        return lines

    def dataflow(self, bindings: list[n.Binding]) -> str:
        self.depth += 1
        lines = [self.binding(each) for each in bindings]
        self.depth -= 1
        if outputs := [self.var(each.var) for each in bindings if each.flow is n.Flow.OUTPUT]:
            lines.append(f"output {', '.join(outputs)};")
        return self.enclosed("dataflow {", lines, "}")

    def binding(self, binding: n.Binding) -> str:
        var, value = binding.var, binding.value
        if var not in self.used and (var.type == UNIT or var.name == "_") and binding.flow is n.Flow.PLAIN:
            return f"{self.expr(value)};"
        name = self.var(var)
        if isinstance(value, n.Function):
            return f"let {name} = fn {self.function(value, False, var)};"
        if _hides_type_args(value):
            return f"let {name}{self.types.annotation(':', var.type)} = {self.operand(value, 0, True)};"
        return f"let {name} = {self.operand(value)};"

    def operand(self, expr: n.Expr, tightness: int = 0, expected: bool = False) -> str:
        """In parentheses if it binds less tightly than that. To TVM a match is no operand at all."""
        text = self.expr(expr, expected)
        if isinstance(expr, n.OpCall) and _is_infix(expr):
            loose = _SIGNS[expr.op][1] < tightness
        else:
            loose = isinstance(expr, n.Match) or (tightness > 0 and isinstance(expr, n.If | n.Function))
        return f"({text})" if loose else text

    def expr(self, expr: n.Expr, expected: bool = False) -> str:
        match expr:
            case n.Var():
                self.written_uses.add(expr)
                return self.var(expr)
            case n.Constant():
                return self.constants.constant(expr.value)
            case n.OpCall() if _is_infix(expr):
                sign, tightness = _SIGNS[expr.op]
                left, right = expr.args
                return f"{self.operand(left, tightness)} {sign} {self.operand(right, tightness + 1)}"
            case n.OpCall():
                args = [self.expr(arg) for arg in expr.args]
                return f"{expr.op}({', '.join(args + self.constants.call_attributes(expr))})"
            case n.Global():
                return spell_global(expr.name)
            case n.Tuple():
                fields = [self.expr(field, expected) for field in expr.fields]
                return f"({', '.join(fields)}{',' * (len(fields) == 1)})"
            case n.Projection():
                bare = isinstance(expr.value, n.Var | n.Tuple | n.RefRead | n.Block)
                return f"{self.expr(expr.value) if bare else f'({self.expr(expr.value)})'}.{expr.index}"
            case n.Call():
                return self.call(expr, expected)
            case n.Construct():
                constructor = expr.constructor
                made = DataType(constructor.owner, constructor.type_params)
                signature = FuncType(constructor.fields, made, constructor.type_params)
                listed, hint = self.arguments(expr, signature, expected)
                return spell_constructor(constructor.name) + (f"({listed})" if listed else "") + hint
            case n.ConstructorRef():
                return spell_constructor(expr.constructor.name) + self.hint(
                    () if expected else expr.type_args
                )
            case n.Function():
                return f"fn {self.function(expr, False)}"
            case n.Block():
                return self.enclosed("(", self.lines(expr, expected), ")")
            case n.If():
                condition = self.expr(expr.condition)
                then, otherwise = self.braced(
                    self.lines(expr.then, expected), self.lines(expr.otherwise, True)
                )
                return f"if ({condition}) {then} else {otherwise}"
            case n.Match():
                return self.match(expr, expected)
            case n.RefNew():
                return f"ref({self.expr(expr.value)})"
            case n.RefRead():
                return f"ref_read({self.expr(expr.ref)})"
            case n.RefWrite():
                return f"ref_write({self.expr(expr.ref)}, {self.expr(expr.value, True)})"
            case n.Cast() if expr.binds:
                return f"match_cast({self.expr(expr.value)}, {self.types.type(expr.type)})"
            case n.Cast():
                return f"{self.operand(expr.value, _TIGHTEST)} /*: {self.types.type(expr.type)} */"
        return f"<{expr!r:.80}>"

    def hint(self, type_args: Sequence[Type]) -> str:
        self.hinted |= bool(type_args)
        return f" /*: [{self.types.types(type_args)}] */" if type_args else ""

    def call(self, call: n.Call, expected: bool) -> str:
        callee = self.operand(call.callee, _TIGHTEST)
        if isinstance(call.callee, n.ConstructorRef):
            callee = f"({callee})"
        listed, hint = self.arguments(call, _signature(call.callee), expected)
        return f"{callee}({listed}){hint}"

    def arguments(
        self, call: n.Call | n.Construct, callee: FuncType | None, expected: bool
    ) -> tuple[str, str]:
        """The arguments, and the hint that gives the type arguments if nothing else does."""
        if callee is None or len(callee.params) != len(call.args):
            return ", ".join([self.expr(arg) for arg in call.args]), self.hint(call.type_args)
        unknown: set[object] = set(callee.type_params)
        if unknown and expected:
            unknown.difference_update(free_names(callee.result))
        needs = [free_names(param) if unknown else [] for param in callee.params]
        hidden = unknown.difference(*needs)
        args = []
        for arg, names in zip(call.args, needs, strict=True):
            # A call takes its dimensions from its arguments, so they cannot take their types from it.
            args.append(self.expr(arg, not callee.dim_params and (bool(hidden) or unknown.isdisjoint(names))))
            unknown.difference_update(names)
        return ", ".join(args), self.hint(call.type_args if hidden else ())

    def match(self, match: n.Match, expected: bool) -> str:
        head = f"match{'?' * (not match.complete)} ({self.expr(match.subject)}) "
        if not match.clauses:
            return head + "{}" + self.hint(() if expected else [match.empty_type])
        clauses = []
        self.depth += 1
        for index, clause in enumerate(match.clauses):
            pattern, lines = self.pattern(clause.pattern), self.lines(clause.body, expected or index > 0)
            one_line = len(lines) == 1 and "\n" not in lines[0]
            clauses.append(f"{pattern} => {lines[0] if one_line else self.enclosed('{', lines, '}')},")
        self.depth -= 1
        return head + self.enclosed("{", clauses, "}")

    def pattern(self, pattern: n.Pattern) -> str:
        if isinstance(pattern, n.Var):
            # TVM does not see hints, so where there is one it may learn a type only here.
            needed = self.hinted and pattern in self.used
            return self.var(pattern) + (self.types.annotation(":", pattern.type) if needed else "")
        if isinstance(pattern, n.Wildcard):
            return "_"
        fields = ", ".join([self.pattern(each) for each in pattern.fields])
        if isinstance(pattern, n.TuplePattern):
            return f"({fields})"
        return spell_constructor(pattern.constructor.name) + (f"({fields})" if fields else "")
