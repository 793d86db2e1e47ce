"""An interpreter over partially static values, in the same order as the real one."""

from dataclasses import replace
from typing import assert_never

import numpy as np

from ircheck import ir
from ircheck.inference import settle_claims
from ircheck.ir import DimVar, Expr, Function, Module, Type, TypeVar, Var, type_of
from ircheck.ir.equality import structurally_equal
from ircheck.ir.stack import tree_work
from ircheck.ir.types import Substitution, substitute
from ircheck.passes.liveness import entry_points
from ircheck.passes.partial_eval import limits
from ircheck.passes.partial_eval.calls import Calls
from ircheck.passes.partial_eval.casts import Casts
from ircheck.passes.partial_eval.effects import Effects
from ircheck.passes.partial_eval.folding import apply_operator
from ircheck.passes.partial_eval.let_list import NOTHING, LetList
from ircheck.passes.partial_eval.matching import Matcher, assuming
from ircheck.passes.partial_eval.specialization import CallOutline, Outline
from ircheck.passes.partial_eval.store import Changes
from ircheck.passes.partial_eval.trace import Trace
from ircheck.passes.partial_eval.values import Application, Closure, Compound, Frame, Partial, Scope


@tree_work(limits.PYTHON_FRAMES)
def partial_evaluate(module: Module, trace: Trace | None = None) -> Module:
    """Computes now what does not depend on the inputs. It leaves dead code for `eliminate_dead_code`.

    Every global keeps its name and signature. `trace` is filled with the unfoldings, for `check_trace`.
    """
    pending = entry_points(module)
    evaluator = _Evaluator(module, Effects(module, pending), trace or Trace())
    residuals: dict[str, Function] = {}
    with np.errstate(all="ignore"):
        for name in pending:
            if name not in residuals:
                residuals[name] = evaluator.residual_global(name)
                pending += [node.name for node in ir.walk(residuals[name]) if isinstance(node, ir.Global)]
    result = replace(module, functions={**module.functions, **residuals})
    if evaluator.kept_claims:
        result = settle_claims(result)
    return module if structurally_equal(result, module) else result


class _Evaluator:
    def __init__(self, module: Module, effects: Effects, trace: Trace) -> None:
        self._module = module
        self._effects = effects
        self._lets = LetList()
        self._casts = Casts(self._lets)
        self._calls = Calls(self._evaluate, self._lets, self._casts, effects, module.functions, trace)
        self._globals: dict[str, Partial] = {}
        self.kept_claims = False

    def residual_global(self, name: str) -> Function:
        if name not in self._module.functions:
            return self._specialization(self._calls.specializations.outlines[name])
        function = self._module.functions[name]
        if function.opaque:
            return function
        return self._residual_function(self._global(name))

    def _evaluate(self, expr: Expr, frame: Frame) -> Partial:
        lets = self._lets
        match expr:
            case Var():
                return frame.values[expr]
            case ir.OpCall():
                args = [self._evaluate(arg, frame) for arg in expr.args]
                return apply_operator(lets, expr, args, substitute(expr.type, frame.names))
            case ir.Constant():
                return lets.tensor(expr.value, type_of(expr))
            case ir.Call():
                args = [self._evaluate(arg, frame) for arg in expr.args]
                callee = self._evaluate(expr.callee, frame)
                return self._calls.call(callee, args, _type_args(expr.type_args, frame), frame.active)
            case ir.Block():
                for binding in expr.bindings:
                    self._bind(binding, frame)
                return self._evaluate(expr.result, frame)
            case ir.Global():
                return self._global(expr.name)
            case ir.If():
                return self._if(expr, frame)
            case ir.Match():
                return self._match(expr, frame)
            case ir.Tuple():
                return lets.tuple_of([self._evaluate(field, frame) for field in expr.fields])
            case ir.Projection():
                return self._casts.project(self._evaluate(expr.value, frame), expr.index)
            case ir.Construct():
                args = [self._evaluate(arg, frame) for arg in expr.args]
                return lets.compound(expr.constructor, args, substitute(type_of(expr), frame.names))
            case Function():
                return self._literal(expr, None, frame)
            case ir.RefNew():
                return self._calls.store.allocate(self._evaluate(expr.value, frame))
            case ir.RefRead():
                return self._calls.store.read(self._evaluate(expr.ref, frame))
            case ir.RefWrite():
                value = self._evaluate(expr.value, frame)
                self._calls.store.write(self._evaluate(expr.ref, frame), value)
                return NOTHING
            case ir.Cast():
                value = self._evaluate(expr.value, frame)
                if not expr.binds:
                    return self._casts.cast(value, substitute(expr.type, frame.names))
                fresh = tuple([DimVar(name.name) for name in expr.binds])
                frame.names = {**frame.names, **dict(zip(expr.binds, fresh, strict=True))}
                return self._casts.match_cast(value, substitute(expr.type, frame.names), fresh)
            case ir.ConstructorRef():
                return _constructor_value(expr.constructor, substitute(type_of(expr), frame.names))
            case _:
                assert_never(expr)

    def _bind(self, binding: ir.Binding, frame: Frame) -> None:
        if isinstance(binding.value, Function):
            value = self._literal(binding.value, binding.var, frame)
        else:
            value = self._evaluate(binding.value, frame)
        if value.atom is None:
            value.name = value.name or binding.var.name
        frame.values[binding.var] = value

    def _if(self, expr: ir.If, frame: Frame) -> Partial:
        condition = self._evaluate(expr.condition, frame)
        if condition.static is not None:
            return self._evaluate(expr.then if condition.static else expr.otherwise, frame)
        atom = self._lets.use(condition)
        branches = _Branches(self._lets, self._calls)
        for truth, body in ((True, expr.then), (False, expr.otherwise)):
            branches.open()
            with assuming([(condition, np.array(truth))]):
                branches.close(self._evaluate(body, frame))
        return branches.join(ir.If(atom, *branches.bodies))

    def _match(self, expr: ir.Match, frame: Frame) -> Partial:
        lets = self._lets
        matcher = Matcher(lets, self._casts, self._evaluate(expr.subject, frame), expr.clauses)
        if not matcher.candidates:
            type_ = substitute(type_of(expr), frame.names)
            return lets.emit(ir.Match(lets.use(NOTHING), (), False, type_), type_)
        if not matcher.unknowns:
            clause = matcher.candidates[0].clause
            matcher.bind(clause, {}, frame.values)
            return self._evaluate(clause.body, frame)

        atoms = lets.use_all(list(matcher.unknowns.values()))
        branches = _Branches(lets, self._calls)
        clauses = []
        for candidate in matcher.candidates:
            branches.open()
            learned = matcher.learn(candidate)
            with assuming([(matcher.unknowns[path], value.static) for path, value in learned.items()]):
                matcher.bind(candidate.clause, learned, frame.values)
                branches.close(self._evaluate(candidate.clause.body, frame))
            clauses.append(ir.Clause(matcher.residual_pattern(learned, candidate), branches.bodies[-1]))
        subject = atoms[0] if len(atoms) == 1 else ir.Tuple(atoms)
        return branches.join(ir.Match(subject, tuple(clauses), expr.complete))

    def _global(self, name: str) -> Partial:
        if name not in self._globals:
            function = self._module.functions[name]
            closure = Closure(function, name, None, {}, {}, {})
            atom = ir.Global(name, function.type)
            harmless = not self._effects.may_write(function)
            self._globals[name] = Partial(atom.type, closure, harmless, atom=atom)
        return self._globals[name]

    def _literal(self, function: Function, var: Var | None, frame: Frame) -> Partial:
        free = self._effects.summary(function).free
        captured = {each: frame.values[each] for each in free if each is not var}
        return self._closure(
            Closure(function, var.name if var else "fn", var, captured, frame.names, frame.active)
        )

    def _closure(self, closure: Closure) -> Partial:
        function = closure.function
        harmless = not self._effects.may_write(function) and all(
            each.harmless for each in closure.captured.values()
        )
        type_ = substitute(function.type, closure.names)
        value: Partial = self._lets.defer(lambda: self._residual_function(value), type_, closure, harmless)
        return value

    def _residual_function(self, callee: Partial) -> Function:
        """The function for callers that know nothing of it, with the signature that it had."""
        closure = callee.static
        assert isinstance(closure, Closure)
        function = closure.function
        if function.opaque:
            return self._copy_opaque(callee, closure)
        type_params = tuple([TypeVar(each.name) for each in function.type_params])
        dim_params = tuple([DimVar(each.name) for each in function.dim_params])
        names = dict(closure.names)
        names.update(
            zip((*function.type_params, *function.dim_params), (*type_params, *dim_params), strict=True)
        )
        params = tuple([Var(param.name, substitute(param.type, names)) for param in function.params])
        call = Application(callee, closure, [self._parameter(param) for param in params], type_params)
        body = self._residual_body(call, names, self._lets.open())
        result_type = substitute(function.result_type, names)
        return replace(
            function,
            params=params,
            body=body,
            result_type=result_type,
            type_params=type_params,
            dim_params=dim_params,
        )

    def _copy_opaque(self, callee: Partial, closure: Closure) -> Function:
        self.kept_claims = True
        atoms = {var: self._lets.use(value) for var, value in closure.captured.items()}
        if closure.itself:
            atoms[closure.itself] = self._lets.use(callee)
        copy = ir.fresh_copy(closure.function, atoms, closure.names)
        assert isinstance(copy, Function)
        return copy

    def _specialization(self, outline: CallOutline) -> Function:
        outer = self._lets.open()
        params = tuple([Var(hole.name or "v", hole.type) for hole in outline.holes])
        holes = [self._parameter(param) for param in reversed(params)]
        callee, *args = [self._fill(each, holes) for each in (outline.callee, *outline.args)]
        assert isinstance(callee.static, Closure)
        call = Application(callee, callee.static, args, outline.type_args)
        function, names = call.closure.function, call.names()
        body = self._residual_body(call, names, outer)
        return Function(
            params, body, substitute(function.result_type, names), pure=function.pure, private=True
        )

    def _fill(self, outline: Outline, holes: list[Partial]) -> Partial:
        sample = outline.sample
        parts = [self._fill(part, holes) for part in outline.parts]
        if sample is None:
            return holes.pop()
        if isinstance(sample, Compound):
            return self._lets.compound(sample.constructor, parts, outline.type)
        if isinstance(sample, Closure):
            if self._module.functions.get(sample.name) is sample.function:
                return self._global(sample.name)
            captured = dict(zip(sample.captured, parts, strict=True))
            return self._closure(replace(sample, captured=captured, active={}))
        if isinstance(sample, ir.Constructor):
            return _constructor_value(sample, outline.type)
        assert isinstance(sample, np.ndarray)
        return self._lets.tensor(sample, outline.type)

    def _parameter(self, var: Var) -> Partial:
        return Partial(var.type, None, not self._effects.holds_function(var.type), atom=var, name=var.name)

    def _residual_body(self, call: Application, names: Substitution, outer: Scope) -> Expr:
        self.kept_claims |= call.closure.function.pure
        return self._lets.close(self._calls.residual_body(call, dict(names), call.closure.active), outer)


class _Branches:
    """The arms of a dynamic `if` or `match`. Each starts from the same store."""

    def __init__(self, lets: LetList, calls: Calls) -> None:
        self._lets = lets
        self._outer = lets.scope
        self._store = calls.store
        self._mark = calls.store.mark()
        self._results: list[Partial] = []
        self._changes: list[Changes] = []
        self.bodies: list[Expr] = []

    def open(self) -> None:
        self._lets.open()

    def close(self, result: Partial) -> None:
        self._results.append(result)
        self.bodies.append(self._lets.close(result, self._outer))
        self._changes.append(self._store.rewind(self._mark))

    def join(self, code: Expr) -> Partial:
        self._store.join(self._changes)
        return self._lets.emit(code, self._results[0].type, all(each.harmless for each in self._results))


def _type_args(types: tuple[Type, ...], frame: Frame) -> tuple[Type, ...]:
    return tuple([substitute(each, frame.names) for each in types]) if frame.names else types


def _constructor_value(constructor: ir.Constructor, type_: Type) -> Partial:
    assert isinstance(type_, ir.FuncType)
    assert isinstance(type_.result, ir.DataType)
    return Partial(type_, constructor, atom=ir.ConstructorRef(constructor, type_.result.args))
