"""The residual program under construction, in A-normal form.

Every value gets a place in the let list where it is made, but a static one fills it only if residual code
uses it. A scope closes from its last place to its first, so each use is seen before the thing used, and
nothing recurses on the depth of a value.
"""

from collections.abc import Callable, Sequence

from ircheck.ir import (
    UNIT,
    Array,
    Binding,
    Constant,
    Construct,
    Constructor,
    DataType,
    Expr,
    Function,
    TensorType,
    Tuple,
    TupleType,
    Type,
    Var,
    block,
    cast_to,
)
from ircheck.passes.partial_eval import limits
from ircheck.passes.partial_eval.values import (
    Cell,
    Checkpoint,
    Closure,
    Compound,
    Partial,
    Scope,
    Static,
    parts_of,
)

NOTHING = Partial(UNIT, Compound(None, (), UNIT), atom=Tuple(()))


class LetList:
    def __init__(self) -> None:
        self.scope = Scope(0)
        self.size = 0
        self.clock = 0
        self._changes: list[tuple[object, str, object]] = []

    def tick(self) -> int:
        self.clock += 1
        return self.clock

    def emit(self, code: Expr, type_: Type, harmless: bool = True) -> Partial:
        """Code that runs here, and whose result is unknown."""
        value = Partial(type_, None, harmless, code)
        self.scope.places.append(value)
        self.size += 1
        return value

    def defer(
        self, code: Callable[[], Expr], type_: Type, static: Static | None, harmless: bool = True
    ) -> Partial:
        """A value whose code has no effect and cannot trap, so that it can be left out."""
        value = Partial(type_, static, harmless, code, escaped=static is None, born=self.tick())
        if parts := parts_of(static):
            value.weight = min(1 + sum([part.weight for part in parts]), limits.OUTLINE_SIZE + 1)
        self.scope.places.append(value)
        return value

    def tensor(self, array: Array, type_: Type) -> Partial:
        if isinstance(type_, TensorType) and not type_.shape:
            return Partial(type_, array, atom=Constant(array))
        return self.defer(lambda: cast_to(Constant(array), type_), type_, array)

    def tuple_of(self, fields: Sequence[Partial]) -> Partial:
        if not fields:
            return NOTHING
        return self.compound(None, fields, TupleType(tuple([each.type for each in fields])))

    def compound(self, constructor: Constructor | None, fields: Sequence[Partial], type_: Type) -> Partial:
        def code() -> Expr:
            atoms = self.use_all(fields)
            if constructor is None:
                return Tuple(atoms)
            assert isinstance(type_, DataType)
            return Construct(constructor, atoms, type_.args)

        static = Compound(constructor, tuple(fields), type_)
        if not fields:
            return Partial(type_, static, atom=code(), born=self.tick())
        return self.defer(code, type_, static, all(each.harmless for each in fields))

    def use(self, value: Partial) -> Expr:
        """The atom by which residual code may do anything with `value`."""
        if not value.escaped:
            self._escape([value])
        return value.atom or self.mention(value)

    def use_all(self, values: Sequence[Partial]) -> tuple[Expr, ...]:
        return tuple([self.use(value) for value in values])

    def mention(self, value: Partial) -> Expr:
        """The atom alone: for a read or write, which lets no other code reach the reference."""
        atom = value.atom
        if atom is None:
            atom = Var(value.name or "v", value.type)
            self.change(value, "atom", atom)
        return atom

    def make_real(self, cell: Cell) -> None:
        self._escape(self._allocate(cell))

    def _allocate(self, cell: Cell) -> list[Partial]:
        """Puts the cell in the residual program, and gives the values that it holds there."""
        if cell.real:
            return []
        self.change(cell, "real", True)
        if cell.postponed is None:
            return [cell.initial]
        write, content = cell.postponed
        self.mention(write)
        return [cell.initial, content]

    def _escape(self, pending: list[Partial]) -> None:
        while pending:
            value = pending.pop()
            if value.escaped:
                continue
            self.change(value, "escaped", True)
            static = value.static
            if isinstance(static, Compound):
                pending.extend(static.fields)
            elif isinstance(static, Closure):
                pending.extend(static.captured.values())
            elif isinstance(static, Cell):
                self.change(static, "escaped_at", self.tick())
                pending.extend(self._allocate(static))

    def open(self) -> Scope:
        """Starts a nested scope, and gives the enclosing one for `close`."""
        outer = self.scope
        self.scope = Scope(outer.nesting + 1)
        return outer

    def close(self, result: Partial, outer: Scope) -> Expr:
        last = self.use(result)
        bindings = []
        for value in reversed(self.scope.places):
            code = value.code
            if callable(code):
                if value.atom is None:
                    continue
                self.size += 1
                code = code()
            var = self.mention(value)
            assert isinstance(var, Var)
            assert code is not None
            bindings.append(Binding(var, code))
        self.scope = outer
        # This keeps a tail call a tail call. A function stays bound, since it may call itself.
        if bindings and bindings[0].var is last and not isinstance(bindings[0].value, Function):
            last = bindings.pop(0).value
        return block(bindings[::-1], last)

    def change(self, owner: object, attribute: str, value: object) -> None:
        """Sets an attribute in a way that `roll_back` undoes."""
        self._changes.append((owner, attribute, getattr(owner, attribute)))
        setattr(owner, attribute, value)

    def checkpoint(self) -> Checkpoint:
        return Checkpoint(self.scope, len(self.scope.places), len(self._changes), self.size)

    def roll_back(self, checkpoint: Checkpoint) -> None:
        self.scope = checkpoint.scope
        self.size = checkpoint.size
        del self.scope.places[checkpoint.places :]
        while len(self._changes) > checkpoint.changes:
            setattr(*self._changes.pop())
