"""The `with` blocks inside a function: binding and dataflow blocks, `if` and `match`."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from ircheck import ir
from ircheck.builder.errors import BuildError, Place, require_name
from ircheck.builder.frames import Frame, code_frame, current_frame, entered
from ircheck.builder.nesting import body_of
from ircheck.builder.statements import written_type
from ircheck.builder.terms import (
    DataConstructor,
    FieldsPattern,
    Operand,
    PatternLike,
    Pending,
    Term,
    emit,
    expression,
    fitted,
)
from ircheck.builder.types import TypeLike
from ircheck.ir.traverse import pattern_vars
from ircheck.ir.types import CONDITION


@contextmanager
def block(type: TypeLike | None = None) -> Iterator[Pending]:
    """A nested scope of bindings. Its value is its `result`, or else its last binding."""
    outer, pending = code_frame("a block"), Pending()
    with entered(outer.inner("block", written_type(type, outer))) as frame:
        yield pending
        body, name = _closed(frame)
    pending._value = emit(outer, body, name, place=frame.place)


@contextmanager
def dataflow() -> Iterator[None]:
    """Bindings with no effect and no control flow. Only those passed to `output` are seen afterwards."""
    outer = code_frame("a dataflow block")
    if outer.kind == "dataflow":
        raise BuildError("dataflow blocks do not nest")
    with entered(outer.inner("dataflow")) as frame:
        yield
    for entry in frame.entries:
        if entry.captured_at and entry.flow is ir.Flow.LOCAL:
            message = f"a closure cannot capture the dataflow variable from line {entry.place.line}"
            raise BuildError(message, "pass it to output()", entry.captured_at)
    outer.entries.extend(frame.entries)
    outer.names.extend(frame.names)


@contextmanager
def if_(condition: Operand, type: TypeLike | None = None) -> Iterator[Pending]:
    """Holds `with then():` and `with else_():`. With `type`, both branches are cast to it."""
    outer, pending = code_frame("an if"), Pending()
    outer.refuse_in_dataflow("an if")
    test = fitted(condition, CONDITION, outer, "the condition")
    with entered(outer.inner("if", written_type(type, outer))) as frame:
        yield pending
    if len(frame.arms) < 2:
        raise BuildError(f"this if has no {'else' if frame.arms else 'then'} branch", place=frame.place)
    (first, name), (second, _) = frame.arms
    pending._value = emit(outer, ir.If(test, first.body, second.body), name, place=frame.place)


def then() -> AbstractContextManager[None]:
    return _branch("then", 0)


def else_() -> AbstractContextManager[None]:
    return _branch("else", 1)


@contextmanager
def _branch(word: str, position: int) -> Iterator[None]:
    outer = current_frame(word)
    if outer.kind != "if":
        raise BuildError(f"{word} must stand directly in `with if_(...):`")
    if len(outer.arms) > position:
        raise BuildError(f"this if already has its {word} branch")
    if len(outer.arms) < position:
        raise BuildError("the else branch must follow a then branch")
    with entered(outer.inner("branch", outer.wanted)) as frame:
        yield
        _add_arm(outer, frame, ir.Wildcard())


@contextmanager
def match(subject: Operand, type: TypeLike | None = None, complete: bool = True) -> Iterator[Pending]:
    """Holds `with clause(pattern):` blocks. Unless `complete`, a value that none of them fits traps."""
    outer, pending = code_frame("a match"), Pending()
    outer.refuse_in_dataflow("a match")
    value = expression(subject, outer)
    with entered(outer.inner("match", written_type(type, outer))) as frame:
        frame.subject = ir.type_of(value)
        yield pending
    clauses = tuple([clause for clause, _ in frame.arms])
    if clauses:
        whole, name = ir.Match(value, clauses, complete), frame.arms[0][1]
    elif frame.wanted:
        whole, name = ir.Match(value, (), complete, frame.wanted), None
    else:
        raise BuildError("this match has no clause", "add one, or pass type=...", frame.place)
    pending._value = emit(outer, whole, name, place=frame.place)


@contextmanager
def clause(pattern: PatternLike) -> Iterator[tuple[Term, ...]]:
    """Gives the pattern's variables in order. A pattern is a name, "_", a tuple or `Cons.pattern(...)`."""
    outer = current_frame("a clause")
    if outer.kind != "match":
        raise BuildError("a clause must stand directly in `with match(...):`")
    typed = _pattern(pattern, outer.subject)
    with entered(outer.inner("clause", outer.wanted)) as frame:
        yield tuple([Term(var, frame) for var in pattern_vars(typed)])
        _add_arm(outer, frame, typed)


def _pattern(written: PatternLike, type_: ir.Type) -> ir.Pattern:
    if isinstance(written, DataConstructor):
        written = written.pattern()
    if isinstance(written, tuple):
        if not isinstance(type_, ir.TupleType) or len(type_.fields) != len(written):
            raise BuildError(f"a pattern of {len(written)} field(s) cannot match {type_}")
        return ir.TuplePattern(tuple(map(_pattern, written, type_.fields)))
    if isinstance(written, FieldsPattern):
        made = written.constructor
        if not isinstance(type_, ir.DataType) or type_.name != made.owner:
            raise BuildError(f"{made.name} makes {made.owner}, so it cannot match {type_}")
        if len(made.fields) != len(written.fields):
            raise BuildError(f"{made.name} has {len(made.fields)} field(s), got {len(written.fields)}")
        return ir.ConstructorPattern(made, tuple(map(_pattern, written.fields, made.field_types(type_.args))))
    if not isinstance(written, str):
        raise BuildError(f"{written!r} is not a pattern", 'use a name, "_", a tuple or Cons.pattern(...)')
    return ir.Wildcard() if require_name(written) == "_" else ir.Var(written, type_)


def _add_arm(outer: Frame, frame: Frame, pattern: ir.Pattern) -> None:
    body, name = _closed(frame)
    if outer.arms:
        first, first_name = outer.arms[0]
        place = frame.result_place or frame.entries[-1].place
        if name != first_name:
            said = [f"binds %{each}" if each else "gives a result" for each in (first_name, name)]
            message = f"the first {frame.kind} {said[0]} but this one {said[1]}"
            raise BuildError(message, "end each with a let of the same name, or each with result()", place)
        if ir.type_of(body) != ir.type_of(first.body):
            message = f"the first {frame.kind} gives {ir.type_of(first.body)} but this one {ir.type_of(body)}"
            raise BuildError(message, f"if only sizes differ, pass type=... to the {outer.kind}", place)
    outer.arms.append((ir.Clause(pattern, body), name))


def _closed(frame: Frame) -> tuple[ir.Expr, str | None]:
    """The frame's body, and the name of its last binding if that is what gives the value."""
    name, value, place = None, frame.result, frame.result_place or frame.place
    if value is None:
        last = frame.entries[-1] if frame.entries else None
        if last is None or not last.named or last.flow is ir.Flow.LOCAL:
            raise BuildError(f"this {frame.kind} has no value", "end it with result() or let()", frame.place)
        name, place = last.var.name, last.place
        value = fitted(Term(last.var), frame.wanted, frame, f"%{name}")
    assert frame.parent is not None
    refuse_escape(frame.parent, ir.type_of(value), place)
    return body_of(frame, value, place), name


def refuse_escape(outside: Frame, type_: ir.Type, place: Place) -> None:
    for name in outside.unbound_names(type_):
        hint = 'cast the result to a type that has "?" in its place'
        raise BuildError(f"the size {name} in {type_} is not known outside this block", hint, place)
