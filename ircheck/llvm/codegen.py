"""Writes a program's functions. Each expression becomes a word; the real work is in calls."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import assert_never

from ircheck.ir import nodes as n
from ircheck.ir.runs import external_name
from ircheck.ir.stack import tree_work
from ircheck.ir.typeof import type_of
from ircheck.ir.types import TensorType
from ircheck.llvm.casts import check_named_sizes, check_shapes
from ircheck.llvm.closures import SELF, Scope
from ircheck.llvm.domain import NativeDomain
from ircheck.llvm.elementwise import plan
from ircheck.llvm.emit import Code
from ircheck.llvm.fusion import fuse
from ircheck.llvm.linker import Linker
from ircheck.llvm.marshal import address_of
from ircheck.llvm.program import External, Logged, Program
from ircheck.llvm.runtime import routine, state_field
from ircheck.ops import OPERATORS
from ircheck.ops.calls import operand_types

_PENDING = state_field("pending")


@tree_work()
def write_program(module: n.Module, linker: Linker) -> Program:
    """Writes `@main` and all that it can reach."""
    program = Program(module, linker)
    program.global_closure("main")
    while program.unwritten:
        name, closure = program.unwritten.pop()
        writer = _FunctionWriter(program, None)
        program.define("i64", writer.write(module.functions[name]), writer.code, closure)
    return program


class _FunctionWriter:
    def __init__(self, program: Program, parent: Scope | None) -> None:
        self.program = program
        self.code = Code(program.level)
        self.scope = Scope(self.code, parent)
        self.domain = NativeDomain(self.code)

    def write(self, function: n.Function) -> str:
        words = [
            self.code.value(f"load i64, ptr {self.program.argument(i)}") for i in range(len(function.params))
        ]
        for param, word in zip(function.params, words, strict=True):
            self.scope.bind(param, word)
        if function.dim_params:
            values = [(word, param.type, None) for param, word in zip(function.params, words, strict=True)]
            check_shapes(self.domain, self.scope, values, function.dim_params)
        else:
            # Python may call a closure, and only the closure knows the sizes that it captured.
            check_named_sizes(self.domain, self.scope, words, function.type.params)
        if function.attrs:
            self._offer_to_backend(function, words)
            if function.attrs.get("Primitive"):
                self._try_one_loop(function.body)
        self._return(function.body)
        return self.code.finish(f"i64 {SELF}")

    def _offer_to_backend(self, function: n.Function, words: list[str]) -> None:
        name = external_name(function)
        if name is None:
            return
        code, site = self.code, self.program.site(External(*name, function.type))

        def answer() -> str:
            word = code.call(routine("hook"), [site, code.pack(words)])
            check_named_sizes(self.domain, self.scope, [word], [function.result_type])
            return word

        self._return_if(code.call(routine("is_hooked"), [site]), answer)

    def _try_one_loop(self, body: n.Expr) -> None:
        code, program = self.code, self.program
        loop = fuse(body, program.level)
        if loop is None:
            return
        record = program.heap.record(plan(loop.operands, loop.dtype))
        program.define("void", loop.definition, loop.code, record)
        operands = code.early(f"alloca [{len(loop.inputs)} x i64]")
        code.fill(operands, self._words(loop.inputs))
        arguments = f"i64 {address_of(record)}, ptr {operands}, i64 {int(loop.inexact)}"
        result = code.value(f"call i64 {routine('map_fused')}({arguments})")
        self._return_if(result, lambda: result)

    def _return_if(self, word: str, result: Callable[[], str]) -> None:
        code = self.code
        otherwise, mark = code.label(), code.mark()
        code.guard(code.value(f"icmp ne i64 {word}, 0"), otherwise)
        code.do(f"ret i64 {result()}")
        code.forget(mark)
        code.start(otherwise)

    def _return(self, expr: n.Expr) -> None:
        """Writes an expression in tail position."""
        match expr:
            case n.Block():
                self._bind_all(expr.bindings)
                self._return(expr.result)
            case n.Call():
                self.code.do(f"store i64 {self._prepare_call(expr)}, ptr {_PENDING}")
                self.code.do("ret i64 0")
            case n.If():
                self._if(expr, self._return)
            case n.Match():
                self._match(expr, self._return)
            case _:
                self.code.do(f"ret i64 {self._word(expr)}")

    def _words(self, exprs: Sequence[n.Expr]) -> list[str]:
        return [self._word(expr) for expr in exprs]

    def _word(self, expr: n.Expr) -> str:
        code = self.code
        match expr:
            case n.Var():
                return self.scope.word(expr)
            case n.OpCall():
                return self._operator(expr)
            case n.Constant():
                return str(self.program.heap.tensor(expr.value))
            case n.Call():
                return code.call(routine("call"), [self._prepare_call(expr)])
            case n.Block():
                self._bind_all(expr.bindings)
                return self._word(expr.result)
            case n.Tuple():
                return self._record(self._words(expr.fields))
            case n.Projection():
                return code.field(self._word(expr.value), expr.index)
            case n.Construct():
                return self._record(
                    [str(self.program.layouts.tags[expr.constructor.name]), *self._words(expr.args)]
                )
            case n.Global():
                return str(self.program.global_closure(expr.name))
            case n.Function():
                return self._closure(expr, None)
            case n.If() | n.Match():
                return self._join(expr)
            case n.Cast():
                word = self._word(expr.value)
                check_shapes(self.domain, self.scope, [(word, expr.type, type_of(expr.value))], expr.binds)
                return word
            case n.RefNew():
                return code.pack([self._word(expr.value)])
            case n.RefRead():
                return code.value(f"load i64, ptr {code.address(self._word(expr.ref))}")
            case n.RefWrite():
                value = self._word(expr.value)
                code.do(f"store i64 {value}, ptr {code.address(self._word(expr.ref))}")
                return "0"
            case n.ConstructorRef():
                params = tuple(n.Var("field", field) for field in expr.constructor.fields)
                return self._closure(n.Function(params, n.Construct(expr.constructor, params)), None)
            case _:
                assert_never(expr)

    def _record(self, words: list[str]) -> str:
        """A record that never changes. One of constants is itself a constant."""
        if words and all(word.isdigit() for word in words):
            return str(address_of(self.program.heap.record([int(word) for word in words])))
        return self.code.pack(words)

    def _bind_all(self, bindings: Sequence[n.Binding]) -> None:
        for binding in bindings:
            var, value = binding.var, binding.value
            self.scope.bind(
                var, self._closure(value, var) if type(value) is n.Function else self._word(value)
            )

    def _closure(self, function: n.Function, own_name: n.Var | None) -> str:
        program = self.program
        inner = _FunctionWriter(program, self.scope)
        if own_name:
            inner.scope.bind(own_name, SELF)
        entry = program.heap.record([0])
        program.define("i64", inner.write(function), inner.code, entry)
        bare = str(address_of(entry))
        captured = inner.scope.captured
        return self.code.pack([self.code.field(bare, 0), *captured]) if captured else bare

    def _prepare_call(self, call: n.Call) -> str:
        """Puts the arguments in their slots, once nothing else can run, and gives the callee."""
        words = self._words(call.args)
        callee = self._word(call.callee)
        for index, word in enumerate(words):
            self.code.do(f"store i64 {word}, ptr {self.program.argument(index)}")
        return callee

    def _operator(self, call: n.OpCall) -> str:
        code, program, operator = self.code, self.program, OPERATORS[call.op]
        if operator.transparent:
            word = self._word(call.args[0])
            if operator.effectful:
                code.perform("debug", program.site(Logged(call.type, debug=True)), word)
            return word
        types = operand_types(operator, [type_of(arg) for arg in call.args])
        words = self._fields(call.args[0], len(types)) if operator.variadic else self._words(call.args)
        # At level 0 a call of a cached kernel compiles faster than all but the shortest inline code.
        if program.level and operator.scalar and isinstance(call.type, TensorType) and not call.type.shape:
            scalars = [self.domain.unbox(word, each.dtype) for word, each in zip(words, types, strict=True)]
            word = self.domain.box(operator.scalar(scalars, call.attrs))
        else:
            word = program.kernels.call(code, operator, call.attrs, types, words, call.type)
        if operator.is_inexact(call.type):
            code.perform("rounded", program.site(Logged(call.type, debug=False)), word)
        return word

    def _fields(self, expr: n.Expr, count: int) -> list[str]:
        if isinstance(expr, n.Tuple):
            return self._words(expr.fields)
        record = self._word(expr)
        return [self.code.field(record, index) for index in range(count)]

    def _join(self, expr: n.If | n.Match) -> str:
        """Writes a choice whose branches go on to the same code."""
        code = self.code
        after = code.label()
        choices = []

        def branch(body: n.Expr) -> None:
            word = self._word(body)
            choices.append(f"[{word}, %{code.block}]")
            code.jump(after)

        if isinstance(expr, n.If):
            self._if(expr, branch)
        else:
            self._match(expr, branch)
        code.start(after)
        return code.value(f"phi i64 {', '.join(choices)}") if choices else "0"

    def _if(self, expr: n.If, branch: Callable[[n.Expr], None]) -> None:
        code = self.code
        condition = code.value(f"icmp ne i64 {self._word(expr.condition)}, 0")
        otherwise, mark = code.label(), code.mark()
        code.guard(condition, otherwise)
        branch(expr.then)
        code.forget(mark)
        code.start(otherwise)
        branch(expr.otherwise)
        code.forget(mark)

    def _match(self, expr: n.Match, branch: Callable[[n.Expr], None]) -> None:
        code = self.code
        subject = self._word(expr.subject)
        for clause in expr.clauses:
            otherwise, mark = code.label(), code.mark()
            certain = expr.complete and clause is expr.clauses[-1]
            self._destructure(clause.pattern, subject, None if certain else otherwise)
            branch(clause.body)
            code.forget(mark)
            if certain:
                return
            code.start(otherwise)
        code.jump(code.trap("no-match"))

    def _destructure(self, pattern: n.Pattern, word: str, otherwise: str | None) -> None:
        """Binds the pattern's variables, or jumps to `otherwise`. With None, it is known to fit."""
        code = self.code
        if isinstance(pattern, n.Var):
            self.scope.bind(pattern, word)
        elif not isinstance(pattern, n.Wildcard):
            tagged = isinstance(pattern, n.ConstructorPattern)
            if isinstance(pattern, n.ConstructorPattern) and otherwise:
                tag = self.program.layouts.tags[pattern.constructor.name]
                code.guard(code.value(f"icmp eq i64 {code.field(word, 0)}, {tag}"), otherwise)
            for index, field in enumerate(pattern.fields, int(tagged)):
                if not isinstance(field, n.Wildcard):
                    self._destructure(field, code.field(word, index), otherwise)
