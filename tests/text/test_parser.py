import pickle
from pathlib import Path

import pytest
from support.texts import LIST, main, refusal, result

from ircheck import ir
from ircheck.ir.equality import structurally_equal
from ircheck.ir.runs import Trap
from ircheck.text import parse

REJECTED = sorted((Path(__file__).parents[1] / "rejected").glob("*.rly"))


@pytest.mark.parametrize("path", REJECTED, ids=lambda path: path.stem)
def test_a_rejected_file_is_refused_at_its_line(path):
    text = path.read_text()
    assert refusal(text, path).line == int(text.split(":")[1])


def test_an_error_shows_its_place_and_a_hint_and_survives_pickling():
    error = refusal("def @main(%count: int32) {\n  /* é */ %cuont + 1\n}", "model.rly")
    assert str(pickle.loads(pickle.dumps(error))).splitlines() == [
        "model.rly:2:11: %cuont is not in scope here",
        "      /* é */ %cuont + 1",
        "              ^^^^^^ did you mean %count?",
    ]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("1 + 2 * 3 - 8 / 2 / 2", "5"),
        ("1 < 2 == 3 < 4", "True"),
        ("%x-1 - -1", "7"),
        ("(--3, 1i, 1i32, 2147483648, -2147483648)", "(3, 1, 1, 2147483648i64, -2147483648)"),
        ("(1.f, 1e-07f, 1f32, 2f64, 1f16, 1.5bf16)", "(1f, 1e-07f, 1f, 2f64, 1f16, 1.5bf16)"),
        ("(-128i8, 255u8, 1u16, 18446744073709551615u64)", "(-128i8, 255u8, 1u16, 18446744073709551615u64)"),
        ("(inff, -inff, nanf, -0f, nanf64)", "(inff, -inff, nanf, -0f, nanf64)"),
        (
            'tensor([1, 2.5, -inf, 4], shape=[2, 2], dtype="float16")',
            'tensor([[1, 2.5], [-inf, 4]], dtype="float16")',
        ),
        ("/* a /* nested // */ comment */ %x // to the end\n", "7"),
        ("((1, (2, 3)),).0.1.1", "3"),
        ('(cast(%x, dtype="float"), ones(shape=[], dtype="int"))', "(7f, 1)"),
        ("let %f = add; %f(%x, %x)", "14"),
        ("let %dense/bias = 2; %dense/bias", "2"),
        ("let %x = 1; %x", "1"),
        ("let %r: ref(int32) = ref(%x); ref_read(%r)", "7"),
        ("let %y = match (%x) { %k => %k + 1 }; %y", "8"),
        ("let %a = let %p = 2; let %q = 3; %p * %q; %a + %x", "13"),
        ("let %id: fn [A](A) -> A = fn [A](%a: A) { %a }; (%id(1), %id(True))", "(1, True)"),
        ("let %p: (_, int) = (True, 1); match (%p) { (%a: bool, _,) => %a, }", "True"),
    ],
)
def test_an_expression_means_what_the_reference_says(body, expected):
    assert result(main(body), 7) == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (main("40000i16"), "does not fit int16"),
        (main("1e39f"), "does not fit float32"),
        (main("-1u8"), "does not fit uint8"),
        (main("1e3"), "needs a suffix"),
        (main(".5f"), "cannot stand here"),
        (main("1.5i32"), "not an integer"),
        (main("1q"), "no dtype has the suffix q"),
        (main("-%x"), "no unary minus"),
        (main("True && False"), "logical_and"),
        (main("if (True) { 1 } else if (False) { 2 } else { 3 }"), "else { if"),
        (main("let %y = 1; let %y = %y + 1; %y"), "used in its own value"),
        (main("let %if = 1; 2"), "keyword"),
        (main("(let %y = 1; %y) + %y"), "%y is not in scope"),
        (main("match ((1, 2)) { (%a, %a) => 1 }"), "bound twice"),
        (main("sum(%x, axes=[0])"), "no attribute axes"),
        (main("sum(axis=[0], %x)"), "before the attributes"),
        (main("sum(%x, axis=[], axis=[])"), "given twice"),
        (main("cast(%x)"), "needs the attribute dtype"),
        (main("cast(%x, dtype=int8)"), "needs quotes"),
        (main('cast(%x, dtype="int8)'), "never closed"),
        (main("@main(%x, axis=1)"), "only the call of an operator"),
        (main("device_copy(%x)"), "one device"),
        (main("meta[relay.Constant][0]"), "show_meta_data=True"),
        (main('tensor([[1], [2, 3]], dtype="int8")'), "differ in length"),
        (main('tensor([1.5], dtype="int8")'), "does not fit int8"),
        (main("%3"), "not defined before"),
        (main("1 /* open"), "never closed"),
        (main("1", "%r: Ref[int32]"), "write ref(T)"),
        (main("1", "%v: Tensor[(-1), int32]"), "cannot be negative"),
        (main("1", "%v: Tensor[(1), int3]"), "no dtype is called int3"),
        (main("1") + main("2"), "@main is defined twice"),
        (main("Nil") + LIST, "defined above"),
        ("type A { K } type B { K }", "K is defined twice"),
        ('#[version = "0.0.4"]', "0.0.5"),
        ("def @main(%x: int32) {", "the text ends"),
        (main("1") + "\n#[metadata]\n{", "not JSON"),
        (main("1") + '\n#[metadata]\n{"root": 1}', "lacks 'nodes'"),
    ],
)
def test_a_mistake_is_refused_with_its_cause(text, cause):
    error = refusal(text)
    assert cause in f"{error.message} {error.hint}"


def test_the_keywords_of_extensions_are_names_elsewhere():
    assert result("type tensor { output, dataflow(int32) }" + main("(output, dataflow(1))", "")) == (
        "(output, dataflow(1))"
    )


def test_attributes_that_tvm_stored_in_the_table_are_read():
    table = """#[metadata] {"root": 1, "b64ndarrays": [], "nodes": [{"type_key": ""},
      {"type_key": "Map", "keys": ["relay.attrs.ScanopAttrs", "runtime.BoxInt"], "data": [2, 5]},
      {"type_key": "Array", "data": [3]},
      {"type_key": "relay.attrs.ScanopAttrs", "attrs": {"axis": "0", "dtype": "", "exclusive": "4"}},
      {"type_key": "IntImm", "attrs": {"dtype": "int32", "value": "1"}},
      {"type_key": "Array", "data": [6]}, {"type_key": "runtime.BoxInt", "repr_str": "2"}]}"""
    stored = (
        "split(cumsum(%v, meta[relay.attrs.ScanopAttrs][0]), indices_or_sections=meta[runtime.BoxInt][0])"
    )
    plain = "split(cumsum(%v, exclusive=True), indices_or_sections=2)"
    params = "%v: Tensor[(4), int32]"
    assert structurally_equal(parse(main(stored, params) + table), parse(main(plain, params)))


def test_parameters_name_dimensions_and_inner_functions_see_them():
    module = parse("""def @main(%v: Tensor[(n, 2), int32]) -> Tensor[(2 * (n + 1) - 2, 2), int32] {
      let %twice = fn (%w: Tensor[(n, m), int32]) { concatenate((%w, %w)) };
      %twice(%v)
    }""")
    inner = module.main.body.bindings[0].value
    assert [[name.name for name in each.dim_params] for each in (module.main, inner)] == [["n"], ["m"]]


def test_match_cast_names_a_size_for_the_rest_of_its_block():
    params = "%v: Tensor[(?), int32], %w: Tensor[(?), int32]"
    text = main("let %a = match_cast(%v, Tensor[(k), int32]); match_cast(%w, Tensor[(k), int32])", params)
    one, two = ir.array([5], "int32"), ir.array([1, 2], "int32")
    assert result(text, one, one) == 'tensor([5], dtype="int32")'
    with pytest.raises(Trap, match="shape-mismatch"):
        result(text, one, two)
    outside = "(let %a = match_cast(%v, Tensor[(k), int32]); 1); let %b: Tensor[(k), int32] = %w; %b"
    assert "the dimension k is not in scope" in refusal(main(outside, params)).message


def test_only_the_outputs_of_a_dataflow_block_are_seen_after_it():
    block = "dataflow { let %a = %x + 1; let %b = %a * 2; output %b; }"
    flows = [each.flow for each in parse(main(f"{block} %b")).main.body.bindings]
    assert flows == [ir.Flow.LOCAL, ir.Flow.OUTPUT]
    assert "local to its dataflow block" in refusal(main(f"{block} dataflow {{ let %c = %a; }} 1")).message
    assert "not bound in this dataflow block" in refusal(main("dataflow { output %x; } 1")).message


def test_an_effect_in_a_dataflow_block_is_refused_at_the_effect():
    error = refusal(main("dataflow {\nlet %a = 1;\nlet %r = ref(%a);\n} 1"))
    assert (error.line, error.message) == (3, "a dataflow block cannot hold an operation on a reference")


def test_purity_and_visibility_are_attributes():
    function = parse("def @f(%x: int32, Pure=True, Private=True, Primitive=1) { %x }").functions["f"]
    assert (function.pure, function.private, dict(function.attrs)) == (True, True, {"Primitive": 1})
    assert "pure function cannot" in refusal("def @f(%x: int32, Pure=True) { ref(%x) }").message
    assert "exported name" in refusal('def @f(Private=True, global_symbol="f") { 1 }').message
