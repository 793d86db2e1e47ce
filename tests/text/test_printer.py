import math
from pathlib import Path

import numpy as np
import pytest
from support.texts import LIST, assert_round_trips, main

from ircheck import ir, ops
from ircheck.generators import PROFILES, program_at
from ircheck.ir.dtypes import FLOATS, INTEGER_RANGE, NUMPY_DTYPE
from ircheck.passes import PASSES
from ircheck.text import parse, parse_file, prelude, to_text

INT = ir.TensorType((), "int32")


def module_of(body, params=(), **fields):
    return ir.Module({"main": ir.Function(params, body, ir.type_of(body))}, **fields)


def test_the_corpus_and_the_prelude_round_trip():
    paths = sorted((Path(__file__).parents[1] / "corpus" / "language").glob("*.rly"))
    assert paths
    for module in [prelude(), *map(parse_file, paths)]:
        assert_round_trips(module)


@pytest.mark.parametrize(("index", "name"), list(enumerate(PASSES)))
def test_generated_programs_round_trip_before_and_after_a_pass(index, name):
    for profile in ("default", "control"):
        module = program_at(7, index, PROFILES[profile]).module
        assert_round_trips(module)
        assert_round_trips(PASSES[name](module))


def test_tidy_text_is_printed_as_it_was_written():
    text = """#[version = "0.0.5"]
type List[A] { Cons(A, List[A]), Nil }

def @main(%x: int32, %v: Tensor[(n, 2), float32], %r /*: ref(int32) */) -> List[int32] {
  let %empty: List[int32] = Nil;
  let %scale = fn (%k: int32) { (%k + 1) * %x - (%k - 1) };
  ref_write(%r, %scale(2));
  dataflow {
    let %total = sum(%v, axis=[0]) /*: Tensor[(?), float32] */;
    output %total;
  }
  match (Cons(1, Nil)) {
    Cons(%head, _) => if (%head > 0) { Nil } else { %empty },
    Nil => Cons(ref_read(%r), Nil),
  }
}
"""
    assert to_text(parse(text)) == text


@pytest.mark.parametrize(
    "body",
    [
        "match (Nil /*: [float16] */) { Cons(%a, _) => 1, Nil => 2 }",
        "Nil /*: [Tensor[(2), int32]] */ /*: List[Tensor[(?), int32]] */",
        "match_cast(%x, int32) + (%x + 1) /*: int32 */",
        "(Cons)(1, Nil)",
        "let %make = Cons /*: [bool] */; %make",
        "let %y: bool = match? (%x) {}; (%y, match? (%x) {} /*: [int8] */)",
        "let %f = fn [A]() { 1 }; %f() /*: [uint8] */",
        "let %id = fn [A](%a: A) { %a }; let %same = %id; (%same(Nil /*: [int8] */), %id)",
        "let %loop = fn (%n: int32) -> List[int8] { %loop(%n) }; 1",
        "ref(Nil /*: [ref(int32)] */)",
        "((fn () { (%x, 1) })()).0 + (if (True) { 1 } else { 2 }) * (match (1) { _ => 1 })",
    ],
)
def test_what_inference_cannot_recover_is_written(body):
    assert_round_trips(parse(LIST + main(body)))


@pytest.mark.parametrize("dtype", ir.DTYPES)
def test_extreme_constants_round_trip(dtype):
    if dtype in FLOATS:
        bits = np.random.default_rng(0).bytes(64 * NUMPY_DTYPE[dtype].itemsize)
        edges = ir.array([math.nan, math.inf, -math.inf, -0.0, 0.0, 0.1], dtype)
        with np.errstate(all="ignore"):
            values = np.concatenate([edges, np.nextafter(edges, edges[5]), np.frombuffer(bits, edges.dtype)])
    else:
        values = ir.array(INTEGER_RANGE.get(dtype, (False, True)), dtype)
    tensors = [values, values.reshape(2, -1).T, values[:0].reshape(0, 3), *map(np.asarray, values)]
    assert_round_trips(module_of(ir.Tuple(tuple(map(ir.Constant, tensors)))))


def test_a_constant_that_tvm_cannot_spell_goes_in_the_table_unless_inlined():
    module = parse(main("(3i8, 3i8, nanf, inff64, inff, 3.4028235e38f)"))
    assert "(3i8, 3i8, nanf, inff64, inff, " in to_text(module, inline_constants=True)
    assert "#[metadata]" not in to_text(module, inline_constants=True)
    assert to_text(module).count("meta[relay.Constant][0] /* 3i8 */") == 2
    assert "meta[relay.Constant][2] /* inff64 */, inff, 3.402823466e+38f)" in to_text(module)


def test_variables_whose_names_collide_or_are_not_identifiers_stay_apart():
    names = ["x", "x", "x1", "x", "", "0", "if", "a b", "a_b", "é", "_", "True", "inf"]
    params = tuple(ir.Var(name, INT) for name in names)
    assert_round_trips(module_of(ir.Tuple(params), params))


@pytest.mark.parametrize(
    "name", ["add", "int32", "if", "a.b c", "`/*", "True", "nan", "tensor", "Pure", "_", ""]
)
def test_definitions_keep_any_name(name):
    param, size = ir.TypeVar(name), ir.DimVar(name)
    made = ir.Constructor(name, name, (param,), (param,))
    x = ir.Var(name, ir.TensorType((size,), "int32"))
    body = ir.Construct(made, (ops.call("add", ops.call("abs", x), x),), (x.type,))
    attrs = ir.Attrs({name: ('"// \n', -0.0, 1e300, None, True)})
    function = ir.Function((x,), body, ir.type_of(body), dim_params=(size,), attrs=attrs)
    assert_round_trips(ir.Module({name: function}, {name: ir.TypeDef(name, (param,), (made,))}))


def test_devices_round_trip_whether_used_or_not():
    devices = (ir.VirtualDevice(2, 1), ir.VirtualDevice(1, 0, "global"))
    body = ops.call("on_device", ir.Constant(ir.array(1, "int32")), virtual_device=devices[1])
    assert_round_trips(module_of(body, devices=devices))


def test_the_output_of_a_broken_pass_can_be_printed():
    stray = ir.Var("stray", INT)
    body = ir.Call(ir.Projection(stray, 3), (ir.OpCall("nonsense", (stray,)),))
    assert "%stray.3(nonsense(%stray))" in to_text(ir.Module({"main": ir.Function((), body, INT)}))
