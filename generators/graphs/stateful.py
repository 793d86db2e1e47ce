"""Small programs that are dense in effects: a few refs, their aliases, and closures that are called again.

All values have one type, so that any can be taken for another, and statements are often repeated.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeAlias

from ircheck.choices import Choices
from ircheck.generators.graphs.leaves import splat
from ircheck.generators.graphs.vocabulary import Vocabulary
from ircheck.ir import nodes as n
from ircheck.ir.copying import fresh_copy
from ircheck.ir.traverse import free_vars
from ircheck.ir.typeof import type_of
from ircheck.ir.types import CONDITION, DataType, FuncType, RefType, TensorType, TupleType, Type
from ircheck.ops import call

_Make: TypeAlias = Callable[[], n.Expr | None]
_ARITHMETIC = ("add", "subtract", "multiply")
_DIVISIONS = ("divide", "floor_divide", "mod", "floor_mod")
_MOST_DEPTH = 2
_DTYPES = ("int32", "int32", "int32", "int64", "float32")
VALUE_TYPES = frozenset(TensorType(shape, dtype) for shape in ((), (2,)) for dtype in _DTYPES)


def value_type(choose: Choices, vocabulary: Vocabulary) -> TensorType | None:
    """None if the profile has too little for such programs."""
    dtypes = [
        dtype
        for dtype in _DTYPES
        if all(dtype in vocabulary.accepts.get(name, ()) for name in (*_ARITHMETIC, "greater"))
    ]
    if not dtypes or not {"if", "tuple"} <= vocabulary.features:
        return None
    return TensorType((2,) if choose.chance(0.15) else (), choose.one_of(dtypes))


class Scribe:
    """Writes statements after `bindings`, with the variables in `scope`."""

    def __init__(
        self, choose: Choices, vocabulary: Vocabulary, value: TensorType, scope: Sequence[n.Var]
    ) -> None:
        self.choose = choose
        self.vocabulary = vocabulary
        self.value = value
        self.ref = RefType(value)
        self.scope = list(scope)
        self.bindings: list[n.Binding] = []
        # The values of the statements in scope, which may be repeated.
        self.history: list[n.Expr] = []
        self.functions: dict[str, n.Function] = {}
        self.types: dict[str, n.TypeDef] = {}
        self.depth = 0
        self._count = 0
        # Names that differ from those of a module that this adds to.
        self._suffix = choose.below(1 << 16)
        kinds: list[tuple[int, _Make, set[str]]] = [
            (5, self.arithmetic, set()),
            (9, self.again, set()),
            (2, self.new_ref, {"ref"}),
            (7, self.read, {"ref"}),
            (9, self.write, {"ref"}),
            (2, self.restore, {"ref"}),
            (4, self.read_back, {"ref"}),
            (8, self.used_once, set()),
            (4, self.alias, set()),
            (5, self.closure, {"closure"}),
            (2, self.call_of_global, {"global"}),
            (10, self.call, {"closure"}),
            (5, self.branch, set()),
            (2, self.write_if, {"ref"}),
            (2, self.guarded, set()),
            (2, self.loop, {"global", "recursion"}),
            (2, self.shown, {"debug"}),
            (2, self.pair, set()),
            (2, self.matched, {"match"}),
        ]
        allowed = [(weight, make) for weight, make, needs in kinds if needs <= vocabulary.features]
        # Each program leans to a few kinds.
        self._kinds = [(weight * choose.one_of((1, 1, 3)), make) for weight, make in allowed]

    def new_var(self, type_: Type, stem: str = "v") -> n.Var:
        self._count += 1
        return n.Var(f"{stem}{self._count}", type_)

    def bind(self, value: n.Expr) -> n.Var:
        type_ = type_of(value)
        var = self.new_var(type_, {RefType: "r", FuncType: "f"}.get(type(type_), "v"))
        self.bindings.append(n.Binding(var, value))
        self.scope.append(var)
        self.history.append(value)
        return var

    def statement(self) -> None:
        for _ in range(6):
            if made := self.choose.weighted(self._kinds)():
                self.bind(made)
                return

    @contextmanager
    def _inside(self, params: Sequence[n.Var], captures: bool = True) -> Iterator[None]:
        outer = self.scope, self.bindings, self.history
        self.scope = [*self.scope, *params] if captures else list(params)
        self.bindings, self.history = [], list(self.history) if captures else []
        self.depth += 1
        yield
        self.depth -= 1
        self.scope, self.bindings, self.history = outer

    def _body(self, result: Type, params: Sequence[n.Var] = (), captures: bool = True) -> n.Expr:
        with self._inside(params, captures):
            for _ in range(self.choose.one_of((1, 0, 1, 2, 3))):
                self.statement()
            value = self.of(result)
            if result == self.value and self.choose.chance(0.6):
                # What the body was given or has computed should show.
                own = [each for each in (*params, *[b.var for b in self.bindings]) if each.type == result]
                value = call("add", self.choose.one_of(own), value) if own else value
            return n.block(self.bindings, value)

    def variable(self, wanted: Callable[[Type], bool]) -> n.Var | None:
        """Mostly a recent one."""
        found = [each for each in self.scope if wanted(each.type)]
        return self.choose.one_of(found[-2:] if self.choose.chance(0.4) else found) if found else None

    def of(self, type_: Type) -> n.Expr:
        if type_ == self.value:
            return self.operand()
        found = self.variable(lambda each: each == type_)
        if found and self.choose.chance(0.85):
            return found
        if isinstance(type_, RefType):
            return n.RefNew(self.of(type_.content))
        if isinstance(type_, FuncType):
            return self._function(type_)
        if isinstance(type_, TupleType):
            return n.Tuple(tuple(map(self.of, type_.fields)))
        assert type_ == CONDITION, type_
        return self.condition()

    def atom(self) -> n.Expr:
        found = self.variable(lambda each: each == self.value)
        return (
            found if found and self.choose.chance(0.8) else self._number(self.choose.one_of((1, 2, 3, 0, 5)))
        )

    def _number(self, number: int) -> n.Constant:
        shape = [dim for dim in self.value.shape if isinstance(dim, int)]
        return n.Constant(splat(number, shape, self.value.dtype))

    def operand(self) -> n.Expr:
        """At times it has an effect, or sees one, so that the order of evaluation shows."""
        if self.depth <= _MOST_DEPTH and self.choose.chance(0.3):
            self.depth += 1
            made = self.effect()
            self.depth -= 1
            return made or self.atom()
        return self.atom()

    def effect(self) -> n.Expr | None:
        made = self.choose.one_of((self.read, self.read, self.call, self.call, self.shown, self.arithmetic))()
        return made if made and type_of(made) == self.value else None

    def condition(self) -> n.Expr:
        found = self.variable(lambda each: each == CONDITION)
        if not self.value.shape and self.choose.chance(0.3 if found else 0.9):
            return call("greater", self.operand(), self.atom())
        return (
            found
            if found and self.choose.chance(0.85)
            else n.Constant(splat(self.choose.below(2), (), "bool"))
        )

    def arithmetic(self) -> n.Expr:
        return call(self.choose.one_of(_ARITHMETIC), self.operand(), self.operand())

    def _division(self, divisor: n.Expr) -> n.Expr | None:
        accepts = self.vocabulary.accepts
        names = [name for name in _DIVISIONS if self.value.dtype in accepts.get(name, ())]
        return call(self.choose.one_of(names), self.atom(), divisor) if names else None

    def guarded(self) -> n.Expr | None:
        """A division that would trap if it were moved out of its branch, or of a loop with no rounds."""
        choose, divisor = self.choose, self.variable(lambda each: each == self.value)
        risky = divisor and self._division(divisor)
        if divisor is None or risky is None or self.value.shape:
            return None
        # An input is often 1 or 2.
        if choose.chance(0.5):
            divisor = self.bind(call("subtract", divisor, self._number(choose.between(1, 2))))
            risky = self._division(divisor) or risky
        test, way = call("greater", divisor, self._number(0)), choose.below(4)
        if way == 1 and "closure" in self.vocabulary.features:
            risky = n.Call(self.bind(n.Function((), risky, self.value)), ())
        elif way == 2 and (looped := self.loop(risky, n.If(test, self._number(2), self._number(0)))):
            return looped
        elif choose.chance(0.4):
            named = self.new_var(self.value)
            risky = n.Block((n.Binding(named, risky),), call("add", named, self.atom()))
        return n.If(test, risky, self.atom())

    def again(self) -> n.Expr | None:
        """An earlier statement, at times with one variable changed."""
        if not self.history:
            return None
        old = self.choose.one_of(self.history[-5:])
        changed: dict[n.Var, n.Expr] = {}
        if self.choose.chance(0.3) and (used := free_vars(old)):
            var = self.choose.one_of(used)
            changed[var] = self.variable(lambda each: each == var.type) or var
        return fresh_copy(old, changed)

    def new_ref(self) -> n.Expr:
        held = (
            self.variable(lambda each: isinstance(each, RefType | FuncType))
            if self.choose.chance(0.15)
            else None
        )
        return n.RefNew(held if held and self.vocabulary.dialect.allows_type(held.type) else self.operand())

    def read(self) -> n.Expr | None:
        ref = self.variable(lambda each: isinstance(each, RefType))
        return ref and n.RefRead(ref)

    def write(self) -> n.Expr | None:
        ref = self.variable(lambda each: each == self.ref) if self.choose.chance(0.85) else None
        if ref:
            counts = self.choose.chance(0.4)
            return n.RefWrite(ref, call("add", n.RefRead(ref), self.atom()) if counts else self.operand())
        # A ref that holds a function could come to call itself.
        ref = self.variable(lambda each: each == RefType(self.ref))
        return ref and n.RefWrite(ref, self.of(self.ref))

    def restore(self) -> n.Expr | None:
        """Saves what a ref holds, and writes it back after some statements, which may write to it too."""
        ref = self.variable(lambda each: each == self.ref)
        if ref is None or self.depth >= _MOST_DEPTH:
            return None
        saved = self.bind(n.RefRead(ref))
        self.depth += 1
        self._meanwhile(0.7)
        self._meanwhile(0.4)
        self.depth -= 1
        return n.RefWrite(ref, saved)

    def read_back(self) -> n.Expr | None:
        """A ref, which may be new, is updated and then read."""
        ref = self.variable(lambda each: each == self.ref) if self.choose.chance(0.65) else None
        ref = ref or self.bind(n.RefNew(self.atom()))
        self._meanwhile(0.3)
        self.bind(n.RefWrite(ref, call("add", n.RefRead(ref), self.atom())))
        self._meanwhile(0.3)
        return n.RefRead(ref)

    def used_once(self) -> n.Expr | None:
        """Values with a name and a single use, which is what passes move."""
        choose = self.choose
        if self.depth >= _MOST_DEPTH:
            return None
        self.depth += 1
        values = [self._step() for _ in range(choose.between(1, 2))]
        names = [self.new_var(self.value) for _ in values]
        self.bindings += map(n.Binding, names, values)
        self._meanwhile(0.35)
        operands = choose.shuffled([*names, self.atom()][:2])
        use: n.Expr = call(choose.one_of(_ARITHMETIC), *operands)
        way = choose.below(6)
        if way < 2 and "closure" in self.vocabulary.features:
            later = self.bind(n.Function((), use, self.value))
            self._meanwhile(0.8)
            use = n.Call(later, ())
        elif way == 2:
            use = n.If(self.condition(), *choose.shuffled([use, self.atom()]))
        elif way == 3:
            use = n.Projection(n.Tuple(tuple(operands)), choose.below(2))
        self.depth -= 1
        return use

    def _step(self) -> n.Expr:
        """One that has or sees an effect, and whose operands do not."""
        choose, ref = self.choose, self.variable(lambda each: each == self.ref)
        way = choose.below(5)
        if ref and way < 2:
            return n.RefRead(ref)
        if way < 4 and "closure" in self.vocabulary.features:
            body = choose.one_of((self._counted, self._counted, self._shown))()
            return n.Call(self.bind(n.Function((), body, self.value)), ())
        return self.effect() or self.atom()

    def _counted(self) -> n.Expr:
        ref = self.variable(lambda each: each == self.ref)
        if ref is None:
            return self._shown()
        write = n.RefWrite(ref, call("add", n.RefRead(ref), self._number(1)))
        return n.Block((n.Binding(self.new_var(type_of(write)), write),), self.atom())

    def _shown(self) -> n.Expr:
        return call("debug", self.atom()) if "debug" in self.vocabulary.accepts else self.atom()

    def _meanwhile(self, chance: float) -> None:
        if self.choose.chance(chance):
            make = self.choose.one_of((self.write, self.write, self.write_if, self.call, self.arithmetic))
            if made := make():
                self.bind(made)

    def write_if(self) -> n.Expr | None:
        arms = [self.write(), n.Tuple(())]
        then, otherwise = self.choose.shuffled(arms)
        return n.If(self.condition(), then, otherwise) if then and otherwise else None

    def alias(self) -> n.Expr | None:
        """Another name for a ref or a function, which a pass may not see through."""
        var = self.variable(lambda each: isinstance(each, RefType | FuncType)) or self.variable(
            lambda _: True
        )
        if var is None or not self.vocabulary.dialect.allows_type(var.type):
            return var
        other, way = self.variable(lambda each: each == var.type) or var, self.choose.below(5)
        if way == 1:
            return n.If(self.condition(), var, other)
        if way == 2:
            both = n.Tuple((other, var))
            return n.Projection(self.bind(both) if self.choose.chance(0.6) else both, self.choose.below(2))
        if way == 4 and isinstance(var.type, RefType) and "match" in self.vocabulary.features:
            return self._through_data(var)
        if way == 3 and "closure" in self.vocabulary.features:
            return n.Call(self.bind(n.Function((), var, var.type)), ())
        return var

    def _through_data(self, var: n.Var) -> n.Expr | None:
        if var.type != self.ref:
            return None
        name = f"Box{self._suffix}"
        box = self.types.setdefault(name, n.TypeDef(name, (), (n.Constructor(name, name, (self.ref,)),)))
        held, (boxed,) = self.new_var(self.ref, "r"), box.constructors
        clause = n.Clause(n.ConstructorPattern(boxed, (held,)), held)
        return n.Match(self.bind(n.Construct(boxed, (var,))), (clause,))

    def _signature(self) -> FuncType:
        choose, features, value = self.choose, self.vocabulary.features, self.value
        others: list[Type] = [self.ref, self.ref] if "ref" in features else []
        others += [FuncType((), value)] if "closure" in features else []
        others = [each for each in others if self.vocabulary.dialect.allows_type(each)] or [value]
        params = [
            choose.one_of(others) if choose.chance(0.3) else value
            for _ in range(choose.one_of((1, 0, 1, 2, 2)))
        ]
        return FuncType(tuple(params), choose.one_of(others) if choose.chance(0.15) else value)

    def _function(self, signature: FuncType, captures: bool = True) -> n.Function:
        params = tuple([self.new_var(each, "a") for each in signature.params])
        return n.Function(params, self._body(signature.result, params, captures), signature.result)

    def closure(self) -> n.Expr | None:
        if self.depth >= _MOST_DEPTH:
            return None
        function = self._function(self._signature())
        if self.choose.chance(0.25):
            return self._call(function, function.type)
        if self.choose.chance(0.3):
            return function
        named = self.bind(function)
        if self.choose.chance(0.4):
            self.bind(self._call(named, function.type))
        return self._call(named, function.type)

    def _call(self, callee: n.Expr, signature: FuncType) -> n.Expr:
        return n.Call(callee, tuple(map(self.of, signature.params)))

    def _is_ours(self, type_: Type) -> bool:
        """A module that this adds to may have functions of any type."""
        if isinstance(type_, FuncType):
            return not type_.generic and all(map(self._is_ours, (*type_.params, type_.result)))
        return type_ in (self.value, self.ref, CONDITION)

    def call(self) -> n.Expr | None:
        callee = self.variable(lambda each: isinstance(each, FuncType) and self._is_ours(each))
        if callee is None or self.depth > _MOST_DEPTH + 1:
            return None
        assert isinstance(callee.type, FuncType)
        return self._call(callee, callee.type)

    def _define(self, stem: str, signature: FuncType, make: Callable[[n.Global], n.Function]) -> n.Global:
        self._count += 1
        made = n.Global(f"{stem}{self._suffix}_{self._count}", signature)
        self.functions[made.name] = make(made)
        return made

    def call_of_global(self) -> n.Expr | None:
        if self.depth >= _MOST_DEPTH:
            return None
        signature = self._signature()
        return self._call(self._define("g", signature, lambda _: self._function(signature, False)), signature)

    def branch(self) -> n.Expr | None:
        if self.depth >= _MOST_DEPTH:
            return None
        condition = self.condition()
        if not isinstance(condition, n.Constant) and self.choose.chance(0.4):
            condition = self.bind(condition)
        then = self._body(self.value)
        if self.choose.chance(0.3):
            self.history.append(then)
            otherwise = self.again() if self.choose.chance(0.3) else None
            self.history.pop()
            if otherwise is None or type_of(otherwise) != self.value:
                otherwise = fresh_copy(then)
        else:
            otherwise = self._body(self.value)
        return n.If(condition, then, otherwise)

    def loop(self, invariant: n.Expr | None = None, rounds: n.Expr | None = None) -> n.Expr | None:
        """It counts down, from 0 at times, and its body may hold what is the same in every round."""
        choose, dialect, features = self.choose, self.vocabulary.dialect, self.vocabulary.features
        local = "closure" in features and not dialect.loops_only and (bool(invariant) or choose.chance(0.6))
        if self.depth >= _MOST_DEPTH - 1 or "recursion" not in features or (invariant and not local):
            return None
        counter = TensorType((), self.value.dtype)
        shares = not local and "ref" in self.vocabulary.features and dialect.allows_type(self.ref)
        signature = FuncType((counter, self.value, self.ref if shares else self.value), self.value)

        def function(itself: n.Expr) -> n.Function:
            count, total, extra = params = tuple([self.new_var(each, "a") for each in signature.params])
            zero, one = [n.Constant(splat(each, (), counter.dtype)) for each in (0, 1)]
            step = invariant or self._body(self.value, params, local)
            before, value = (step.bindings, step.result) if isinstance(step, n.Block) else ((), step)
            carried: list[n.Expr] = [call("add", total, value), extra]
            if not shares and choose.chance(0.3):
                carried.reverse()
            onward: n.Expr = n.Call(itself, (call("subtract", count, one), *carried))
            if not dialect.loops_only and choose.chance(0.2):
                onward = call("subtract", onward, total)
            return n.Function(
                params, n.If(call("greater", count, zero), n.block(before, onward), total), self.value
            )

        callee: n.Expr
        if local:
            # It stays out of scope, since other calls of it might not end.
            callee = self.new_var(signature, "loop")
            self.bindings.append(n.Binding(callee, function(callee)))
        else:
            callee = self._define("loop", signature, function)
        rounds = rounds or n.Constant(splat(choose.one_of((2, 3, 0, 1, 5, 9)), (), counter.dtype))
        return n.Call(callee, (rounds, *map(self.of, signature.params[1:])))

    def shown(self) -> n.Expr | None:
        return call("debug", self.operand()) if "debug" in self.vocabulary.accepts else None

    def pair(self) -> n.Expr:
        """A field of a tuple, or a tuple of fields."""
        type_ = TupleType((self.value,) * self.choose.between(2, 3))
        whole = self.of(type_)
        if not isinstance(whole, n.Var) and self.choose.chance(0.5):
            whole = self.bind(whole)
        count = len(type_.fields)
        if isinstance(whole, n.Var) and self.choose.chance(0.4):
            return n.Tuple(
                tuple(
                    [
                        n.Projection(whole, at)
                        for at in self.choose.shuffled(range(count))[: self.choose.between(2, count)]
                    ]
                )
            )
        return n.Projection(whole, self.choose.below(count))

    def matched(self) -> n.Expr | None:
        if self.depth >= _MOST_DEPTH:
            return None
        choose, name = self.choose, f"Either{self._suffix}"
        if name not in self.types:
            sides = [
                n.Constructor(f"{side}{self._suffix}", name, (self.value,) * count)
                for side, count in (("One", 1), ("Two", 2), ("Also", 1))
            ]
            self.types[name] = n.TypeDef(name, (), tuple(sides))
        sides = list(self.types[name].constructors)

        def built() -> n.Expr:
            side = choose.one_of(sides)
            return n.Construct(side, tuple(map(self.of, side.fields)))

        subject = self.variable(lambda each: each == DataType(name)) if choose.chance(0.3) else None
        made = subject or (n.If(self.condition(), built(), built()) if choose.chance(0.4) else built())
        made = self.bind(made) if made is not subject and choose.chance(0.5) else made
        clauses = []
        for side in [choose.one_of(sides) for _ in range(choose.between(1, 3))]:
            fields = tuple([self.new_var(each, "a") for each in side.fields])
            clauses.append(n.Clause(n.ConstructorPattern(side, fields), self._body(self.value, fields)))
        clauses.insert(choose.between(1, len(clauses)), n.Clause(n.Wildcard(), self._body(self.value)))
        return n.Match(made, tuple(clauses))

    def observed(self) -> list[n.Expr]:
        """Most of the values that the statements gave, and what is left in the refs."""
        names = [each.var for each in self.bindings]
        plain = [
            each
            for each in names
            if each.type == self.value
            or (isinstance(each.type, TupleType) and each.type.fields[:1] == (self.value,))
        ]
        reads = [n.RefRead(each) for each in self.scope if each.type == self.ref]
        # Many passes touch only what has a single use.
        used = {var for each in self.bindings for var in free_vars(each.value)}
        share_if_used = self.choose.one_of((0.8, 0.1, 0.0))
        both: list[n.Expr] = [*plain, *reads]
        return [each for each in both if self.choose.chance(share_if_used if each in used else 0.85)]


def stateful_module(choose: Choices, vocabulary: Vocabulary) -> n.Module | None:
    value = value_type(choose, vocabulary)
    if value is None:
        return None
    params = (n.Var("x", value), n.Var("y", value), n.Var("c", CONDITION))
    scribe = Scribe(choose, vocabulary, value, params)
    for _ in range(choose.between(1, 2) if "ref" in vocabulary.features else 0):
        scribe.bind(n.RefNew(scribe.atom()))
    for _ in range(choose.between(5, 11)):
        scribe.statement()
    body = n.block(scribe.bindings, n.Tuple((*scribe.observed(), params[0])))
    return n.Module({**scribe.functions, "main": n.Function(params, body, type_of(body))}, scribe.types)
