"""What can be said inside a function, besides operators and calls."""

from collections.abc import Sequence

from ircheck import ir
from ircheck.builder.errors import BuildError, require_name, user_place
from ircheck.builder.frames import Frame, code_frame, current_frame
from ircheck.builder.terms import Operand, Term, emit, expression, fitted
from ircheck.builder.types import TypeLike, as_type
from ircheck.inference.casts import castable


def written_type(written: TypeLike | None, frame: Frame) -> ir.Type | None:
    if written is None:
        return None
    frame.require_known(type_ := as_type(written))
    return type_


def let(name: str, value: Operand, type: TypeLike | None = None) -> Term:
    """Gives a value a name, and so a binding of its own in the program."""
    frame, wanted = code_frame("let"), written_type(type, current_frame("let"))
    what = f"%{require_name(name)}"
    expr = fitted(value, wanted, frame, what) if wanted else expression(value, frame, generic=True)
    return emit(frame, expr, name, pure=isinstance(value, Term) and value._pure)


def tuple_(*fields: Operand) -> Term:
    frame = code_frame("a tuple")
    return emit(frame, expression(fields, frame))


def ref(value: Operand) -> Term:
    frame = code_frame("ref")
    frame.allow_effect("ref")
    return emit(frame, ir.RefNew(expression(value, frame)))


def ref_read(reference: Term) -> Term:
    frame = code_frame("ref_read")
    return emit(frame, ir.RefRead(_reference(reference, frame, "ref_read")[0]))


def ref_write(reference: Term, value: Operand) -> Term:
    frame = code_frame("ref_write")
    target, content = _reference(reference, frame, "ref_write")
    return emit(frame, ir.RefWrite(target, fitted(value, content, frame, "the value to write")))


def _reference(reference: Term, frame: Frame, what: str) -> tuple[ir.Expr, ir.Type]:
    frame.allow_effect(what)
    expr = expression(reference, frame)
    if not isinstance(type_ := ir.type_of(expr), ir.RefType):
        raise BuildError(f"{what} needs a reference, got {type_}")
    return expr, type_.content


def match_cast(
    value: Operand, type: TypeLike, name: str | None = None, binds: Sequence[ir.DimVar] | None = None
) -> Term:
    """Checks the value's shapes when it runs, and binds each new named size for the rest of the block."""
    frame, wanted = code_frame("match_cast"), as_type(type)
    if binds is None:
        binds = [each for each in frame.unbound_names(wanted) if isinstance(each, ir.DimVar)]
    trial = frame.inner("block")
    trial.names.extend(binds)
    trial.require_known(wanted)
    expr = expression(value, frame)
    if not castable(ir.type_of(expr), wanted, frame.draft.types):
        raise BuildError(f"cannot cast {ir.type_of(expr)} to {wanted}", "a cast changes sizes only")
    frame.names.extend(binds)
    return emit(frame, ir.Cast(expr, wanted, tuple(binds)), name or ("cast" if binds else None))


def output(*values: Term) -> None:
    """Makes values of the open dataflow block visible after it."""
    frame = current_frame("output")
    if frame.kind != "dataflow":
        raise BuildError("output must stand directly in a dataflow block")
    for value in values:
        entry = value._entry if isinstance(value, Term) else None
        if entry is None or entry.frame is not frame:
            raise BuildError(f"the output {value!r} is not bound in this dataflow block")
        entry.flow, entry.named = ir.Flow.OUTPUT, True


def ret(value: Operand) -> None:
    """Gives the function its result."""
    frame = current_frame("ret")
    if frame.kind != "function":
        inside = "output(value)" if frame.kind == "dataflow" else "result(value)"
        hint = f"use {inside} here, and return after the `with` block"
        raise BuildError("ret must stand directly in a function", "" if frame.kind == "module" else hint)
    _finish(frame, value, "return")


def result(value: Operand) -> None:
    """Gives the open branch, clause or block its value."""
    frame = current_frame("result")
    if frame.kind not in ("branch", "clause", "block"):
        raise BuildError(
            "result must stand directly in a branch, a clause or a block", "a function uses ret()"
        )
    _finish(frame, value, "result")


def _finish(frame: Frame, value: Operand, what: str) -> None:
    if frame.result_place:
        raise BuildError(f"this {frame.kind} already has a {what}, on line {frame.result_place.line}")
    assert frame.parent is not None
    if frame.wanted is None and frame.parent.arms:
        frame.result = expression(value, frame, like=ir.type_of(frame.parent.arms[0][0].body))
    else:
        frame.result = fitted(value, frame.wanted, frame, f"the {frame.kind}'s result")
    frame.result_place = user_place()
