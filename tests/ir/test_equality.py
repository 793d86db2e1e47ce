import itertools
import math
import pickle

import numpy as np
from support.texts import LIST, main

from ircheck import ir
from ircheck.ir.equality import first_difference, structural_hash, structurally_equal
from ircheck.text import parse

INT = ir.TensorType((), "int32")


def test_bound_names_and_the_order_of_definitions_do_not_matter():
    left = parse("""type T[A] { K(A) } def @g() { 1 }
      def @f[A](%v: Tensor[(m + n * m), int8], %w: Tensor[(n, m), int8], %t: T[A]) {
        match (%t) { K(%a) => %a } }""")
    right = parse("""def @f[Z](%p: Tensor[(a * b + b), int8], %q: Tensor[(a, b), int8], %r: T[Z]) -> Z {
        @g(); @f(%p, %q, %r) } def @g() { 1 } type T[B] { K(B) }""")
    renamed = parse("""type T[B] { K(B) }
      def @f[Z](%p: Tensor[(a * b + b), int8], %q: Tensor[(a, b), int8], %r: T[Z]) {
        match (%r) { K(%z) => %z } } def @g() { 1 }""")
    assert structurally_equal(left, renamed)
    assert (
        structural_hash(left) == structural_hash(renamed) == structural_hash(pickle.loads(pickle.dumps(left)))
    )
    assert not structurally_equal(left, right)


def test_programs_that_differ_in_one_thing_are_all_told_apart():
    bodies = [
        *["%x - %y", "%y - %x", "%x + %y", "0f", "-0f", "0f64", "(%x,)", "(%x, %y).0", "(%x, %y).1"],
        *["sum(%v)", "sum(%v, exclude=False, axis=[0, 1])", "%v", "%v /*: Tensor[(?, m), int32] */"],
        *["%v /*: Tensor[(m, n), int32] */", "let %a = 1; 2", "dataflow { let %a = 1; } 2"],
        *["dataflow { let %a = 1; output %a; } 2", "match (1) { _ => 1 }", "match? (1) { _ => 1 }"],
        *["match (1) { %a => 1 }", "Nil /*: [int8] */; 1", "Nil /*: [int16] */; 1", "fn () { 1 }"],
        *["fn (Pure=True) { 1 }", "fn (Primitive=1) { 1 }", "(fn [A]() { 1 })()", "(fn () { 1 })()"],
    ]
    params = "%x: int32, %y: int32, %v: Tensor[(n, m), int32]"
    modules = [parse(LIST + main(body, params)) for body in bodies]
    assert not any(structurally_equal(*pair) for pair in itertools.combinations(modules, 2))
    assert len(set(map(structural_hash, modules))) == len(modules)


def test_the_first_difference_is_given_with_its_path():
    left, right = (parse(main(f"let %y = abs(%x + {k}); %y * {k}")) for k in (1, 2))
    assert first_difference(left, right) == "@main.body.let %y.value.args[0].args[1]: int32 1 != int32 2"


def test_free_variables_must_be_the_very_same():
    x, other = ir.Var("x", INT), ir.Var("x", INT)
    assert structurally_equal(ir.Tuple((x,)), ir.Tuple((x,)))
    assert not structurally_equal(ir.Tuple((x,)), ir.Tuple((other,)))
    assert not structurally_equal(ir.Function((x,), x, INT), ir.Function((other,), x, INT))


def test_large_constants_compare_by_content_with_all_nans_equal():
    def constant(last):
        return ir.Constant(np.append(np.zeros(99), last))

    assert structurally_equal(constant(math.nan), constant(-math.nan))
    assert not structurally_equal(constant(0.0), constant(-0.0))


def test_a_block_in_result_position_is_part_of_the_block_around_it():
    first, second = (ir.Binding(ir.Var("a", ir.UNIT), ir.Tuple(())) for _ in range(2))
    nested = ir.Block((first,), ir.Block((second,), ir.Block((), first.var)))
    assert structurally_equal(nested, ir.Block((first, second), first.var))


def test_an_unknown_size_is_the_same_object_after_pickling():
    assert pickle.loads(pickle.dumps(ir.ANY)) is ir.ANY
