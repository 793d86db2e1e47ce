"""The checker guards the output of every pass, so each way to break a module must make it fail."""

from dataclasses import replace

import pytest
from support.texts import main

from ircheck import ir, ops
from ircheck.inference import check, settle_claims
from ircheck.ir.errors import CheckError
from ircheck.text import parse

INT = ir.TensorType((), "int32")
ANY_VECTOR = ir.TensorType((ir.ANY,), "int32")
ONE = ir.Constant(ir.array(1, "int32"))
PAIR = ir.Constant(ir.array([1, 2], "int32"))
TRUE = ir.Constant(ir.array(True, "bool"))
X = ir.Var("x", INT)


def let(var, value, body, flow=ir.Flow.PLAIN):
    return ir.Block((ir.Binding(var, value, flow),), body)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (X, "not in scope"),
        (let(X, X, ONE), "not in scope"),
        (ir.Tuple((let(X, ONE, X), X)), "not in scope"),
        (ir.Tuple((let(X, ONE, X), let(X, ONE, X))), "bound twice"),
        (let(X, TRUE, ONE), "must be int32"),
        (let(ir.Var("v", ANY_VECTOR), PAIR, ONE), "must be Tensor"),
        (ir.If(TRUE, PAIR, ir.Cast(PAIR, ANY_VECTOR)), "else branch"),
        (ir.If(ONE, ONE, ONE), "condition"),
        (replace(ops.call("abs", ONE), type=ANY_VECTOR), "the type on this call"),
        (ir.OpCall("sum", (ONE,), type=INT), "not in full"),
        (ir.Global("gone", INT), "no function is called"),
        (ir.Global("main", INT), "the type on this use"),
        (ir.Call(ir.Function((X,), X, INT), ()), "takes 1 argument"),
        (ir.Function((X,), X), "a type is missing"),
        (ir.Cast(PAIR, INT), "cannot be cast"),
        (ir.Cast(PAIR, ir.TensorType((ir.DimVar("n"),), "int32")), "dimension n is not in scope"),
        (ir.Construct(ir.Constructor("K", "T")), "not a constructor of this module"),
        (ir.RefWrite(ir.RefNew(ONE), TRUE), "the value written"),
        (ir.Match(ONE, (), empty_type=INT), "no clause takes"),
        (ops.call("on_device", ONE, virtual_device=ir.VirtualDevice()), "does not have"),
        (let(X, ONE, X, ir.Flow.LOCAL), "local to its dataflow block"),
        (let(X, ir.If(TRUE, ONE, ONE), X, ir.Flow.OUTPUT), "cannot hold an if"),
        (ir.Function((), ops.call("debug", ONE), INT, pure=True), "pure function cannot"),
        (ir.Tuple((None,)), "not a valid expression"),
    ],
)
def test_a_broken_module_is_refused(body, cause):
    discarded = ir.Projection(ir.Tuple((body, ONE)), 1)
    with pytest.raises(CheckError, match=cause):
        check(ir.Module({"main": ir.Function((), discarded, INT)}))


def test_claims_that_no_longer_hold_are_withdrawn():
    module = parse(
        "def @f(%a: int32, Pure=True) -> int32 { %a }"
        + main("dataflow { let %a = %x + 1; let %b = @f(%a); output %b; } %b")
    )
    moved = replace(module, functions={**module.functions, "f": replace(module.functions["f"], pure=False)})
    with pytest.raises(CheckError, match="not marked pure"):
        check(moved)
    settled = settle_claims(moved)
    check(settled)
    assert [each.flow for each in settled.main.body.bindings] == [ir.Flow.OUTPUT, ir.Flow.PLAIN]
    assert settle_claims(module) is module
