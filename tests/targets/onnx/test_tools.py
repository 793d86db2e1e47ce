# ruff: noqa: E402
import os
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

onnx = pytest.importorskip("onnx")

from support.command import ircheck_json

from ircheck import Unsupported, parse
from ircheck.campaign.examine.failure import Failure, Suspect
from ircheck.campaign.examine.routes import Route
from ircheck.campaign.findings.minimize import Minimizer
from ircheck.interpreter import interpret
from ircheck.ir.runs import DEFAULT_BUDGET, NO_HOOKS
from ircheck.oracles.compare import run_difference
from ircheck.targets.kit import Fault, Reproducer, load_format
from ircheck.targets.onnx import onnx_pass

runtime = pytest.importorskip("ircheck.targets.onnx.runtime")
ONNX = load_format("onnx")
OPTIMIZERS = ["onnx.onnxscript", "onnx.onnxsim", "onnx.onnxslim", "onnx.onnxoptimizer", "onnx.onnxruntime"]
TWICE = parse("""
def @main(%x: Tensor[(2, 3, 4), float32], %unused: float32) {
  transpose(transpose(%x, axes=[1, 0, 2]), axes=[0, 2, 1]) + 1f
}""")
ARGS = (np.arange(24, dtype="float32").reshape(2, 3, 4), np.array(0, "float32"))


def model_of(body, opset=21):
    return onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": {opset}]> main {body}')


def operators(model):
    return [each.op_type for each in model.graph.node]


@pytest.fixture(params=OPTIMIZERS)
def optimizer(request):
    pytest.importorskip(request.param.removeprefix("onnx."))
    return ONNX.passes[request.param]


def test_an_optimizer_rewrites_a_copy_and_keeps_the_meaning(optimizer):
    before = ONNX.export(TWICE)
    after = ONNX.checked(optimizer.rewrite(before))
    assert before == ONNX.export(TWICE)
    assert ONNX.rewrote(before, after)
    assert run_difference(interpret(TWICE, ARGS), interpret(ONNX.import_(after, TWICE), ARGS)) is None


def test_one_switch_stops_a_rewrite(optimizer):
    model = ONNX.export(TWICE)
    suspects = [each for each in ONNX.switches(optimizer.name) if "transpose" in each.lower()]
    assert operators(optimizer.rewrite(model)).count("Transpose") == 1
    for off in (suspects, ONNX.switches(optimizer.name)):
        assert operators(ONNX.without(optimizer, frozenset(off)).rewrite(model)).count("Transpose") == 2
    assert suspects[0] in ONNX.how_to_switch_off(optimizer.name, suspects[0])


def test_a_script_runs_the_optimizer_and_judges_its_result(optimizer, tmp_path):
    right = interpret(TWICE, ARGS).result()
    spelling = next(n for n in range(99) if "raw_data" in str(ONNX.export_spelled(TWICE, n)))
    runs = ((ARGS, right), (ARGS, right + 1))
    case = Reproducer(
        "t",
        "wrong-result",
        TWICE,
        (optimizer.name,),
        "onnx-import",
        runs,
        {},
        np.zeros_like,
        spelling=spelling,
    )
    (tmp_path / "script.py").write_text(text := ONNX.script(case))
    ran = subprocess.run(
        [sys.executable, tmp_path / "script.py"], capture_output=True, text=True, check=False
    )
    assert "check(result2[0]" in ran.stderr
    assert "AssertionError: expected" in ran.stderr
    assert text.index("ORT_DISABLE_TELEMETRY") < text.index(f"import {optimizer.name.removeprefix('onnx.')}")


def test_the_runtime_is_never_imported_with_telemetry_on():
    code = """
import os, sys
class Watch:
    def find_spec(self, name, *_):
        if name == "onnxruntime":
            print(os.environ.get("ORT_DISABLE_TELEMETRY"), flush=True)
            os._exit(0)
sys.meta_path.insert(0, Watch())
from ircheck.targets.onnx import onnx_pass
onnx_pass(print)"""
    clean = {key: value for key, value in os.environ.items() if key != "ORT_DISABLE_TELEMETRY"}
    assert subprocess.check_output([sys.executable, "-c", code], env=clean, text=True) == "1\n"


def test_missing_kernels_are_found_by_probing():
    support = ONNX.backends["onnxruntime"].supports
    assert "bfloat16" not in support.dtypes
    assert "erf float64" in support.without
    assert "erf float32" not in support.without
    run = ONNX.backends["onnxruntime"].compile(parse("def @main(%x: float64) { erf(%x) }"))
    with pytest.raises(Unsupported, match="lacks a kernel for Erf"):
        run((np.array(1.0),), DEFAULT_BUDGET, NO_HOOKS)


def test_a_result_that_the_runtime_gets_wrong_is_judged_by_the_interpreter(monkeypatch):
    real = runtime.session_of
    wrong = model_of("(float[2,3,4] in0, float in1) => (float[2,3,4] y) { y = Neg(in0) }")
    monkeypatch.setattr(runtime, "session_of", lambda model, *rest: real(wrong, *rest))
    run = ONNX.backends["onnx-import"].compile(TWICE)(ARGS, DEFAULT_BUDGET, NO_HOOKS)
    assert run_difference(interpret(TWICE, ARGS), run) is None


@pytest.mark.parametrize(
    ("result", "cause"),
    [
        ("(float[n] x) => (float[n] z) { z = Neg(x) }", "other outputs"),
        ("(float[n] x, float w) => (float[n] y) { y = Add(x, w) }", "other inputs"),
        ("(float[n,1] x) => (float[n,1] y) { y = Neg(x) }", "an input of another type"),
        ("(float[n] x) => (double[n] y) { y = Cast<to=11>(x) }", "an output of another type"),
    ],
)
def test_a_pass_has_to_keep_the_inputs_and_outputs(result, cause):
    with pytest.raises(Fault) as raised:
        onnx_pass(lambda _: model_of(result)).rewrite(model_of("(float[n] x) => (float[n] y) { y = Neg(x) }"))
    assert (raised.value.kind, raised.value.cause) == ("ill-formed", cause)


def test_a_pass_that_forgets_to_return_is_told_so():
    with pytest.raises(Fault, match="returned NoneType"):
        onnx_pass(lambda model: None).rewrite(ONNX.export(TWICE))


def test_tidying_is_no_rewrite():
    before = model_of("(float x) => (float y) <float c = {2}> { t = Exp(x) y = LeakyRelu(c) }")
    tidied = "(float x) => (float y) {{ k = Constant<value_float={}>() y = LeakyRelu<alpha={}>(k) }}"
    assert not ONNX.rewrote(before, model_of(tidied.format(2.0, 0.01)))
    assert ONNX.rewrote(before, model_of(tidied.format(3.0, 0.01)))
    assert ONNX.rewrote(before, model_of(tidied.format(2.0, 0.5)))


def test_one_error_has_one_name_in_any_program():
    bodies = ("(float[2] a, float[3] b) => (float[2] c) { c = Add(a, b) }",
              "(float[5] x, float[7] y) => (float[5] z) { t = Neg(x) [mine] z = Add(t, y) }")  # fmt: skip
    assert {ONNX.problem(model_of(each)).cause for each in bodies} == {"in Add, Incompatible dimensions"}
    wrong_sizes = [model_of(f"(float[2] x) => (float[3] y) {{ y = {op}(x) }}") for op in ("Neg", "Abs")]
    assert len({ONNX.problem(each).cause for each in wrong_sizes}) == 1


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("(float[2] x) => (float[3] y) { y = Neg(x) }", "Inferred shape and existing shape differ"),
        ("(float[2] x) => (float[2] y) { y = Add(x) }", "Wrong number of inputs"),
        ("(float[2] x) => (float[2] y) { z = Neg(x) }", "Graph output is not defined"),
    ],
)
def test_the_name_of_an_error_reads_well_without_its_numbers(body, cause):
    assert ONNX.problem(model_of(body)).cause == cause


def test_a_pass_is_not_blamed_for_showing_that_a_program_only_traps(tmp_path):
    pytest.importorskip("onnxsim")
    (tmp_path / "traps.rly").write_text("""
    def @main(%x: Tensor[(1, 1), int32], %y: Tensor[(2, 2), int32]) {
      dyn.tile(%x, zeros(shape=[1], dtype="int64")) * %y
    }""")
    line = ["check", "traps.rly", "--passes", "onnx.onnxsim"]
    assert ircheck_json(*line, status=3, cwd=tmp_path)["failed"] == []


@pytest.mark.parametrize("trap", ["%x / 0", "%x / (2 - 2)", "floor_mod(%x, 0)"])
def test_a_zero_divisor_in_a_branch_is_no_crash_of_the_runtime(trap):
    module = parse(f"def @main(%c: bool, %x: int32) {{ if (%c) {{ {trap} }} else {{ %x }} }}")
    run = ONNX.backends["onnxruntime"].compile(module)
    with pytest.raises(Unsupported, match="division by zero"):
        run((np.array(False), np.array(1, "int32")), DEFAULT_BUDGET, NO_HOOKS)


def test_only_a_model_for_the_runtime_may_hold_its_own_operators():
    spelled_out = model_of(
        """(float[2,4] x, float[4] g, float[4] b) => (float[2,4] y) <float two = {2}, float e = {0.001}> {
            m = ReduceMean<axes=[-1]>(x) d = Sub(x, m) p = Pow(d, two) v = ReduceMean<axes=[-1]>(p)
            w = Add(v, e) s = Sqrt(w) q = Div(d, s) t = Mul(q, g) y = Add(t, b) }""",
        opset=11,
    )
    saved = ONNX.checked(ONNX.passes["onnx.onnxruntime"].rewrite(spelled_out))
    assert operators(saved) == ["LayerNormalization"]
    del saved.opset_import[1:]
    assert ONNX.problem(saved).cause == "No such operator in the opset"


def test_what_prepares_the_ground_for_a_rule_is_blamed_last():
    order = ONNX.switches("onnxruntime").index
    assert order("FuseFp16InitializerToFp32NodeTransformer") < order("SimplifiedLayerNormFusion")
    assert order("ConstantFolding") < order("DivMulFusion")


def test_an_index_that_an_empty_result_never_reads_is_no_crash_of_the_runtime(tmp_path):
    (tmp_path / "empty.rly").write_text(
        'def @main(%x: Tensor[(0, 1), int32]) { take(%x, 1, axis=1, mode="fast") }'
    )
    assert (
        ircheck_json("check", "empty.rly", "--target", "onnxruntime", status=3, cwd=tmp_path)["failed"] == []
    )


def test_an_error_is_named_by_its_cause_and_not_by_the_pass_manager():
    onnx_ir = pytest.importorskip("onnx_ir")

    class Failing(onnx_ir.passes.InPlacePass):
        def call(self, model):
            model.graph.node("absent")

    with pytest.raises(onnx_ir.passes.PassError) as raised:
        onnx_ir.passes.PassManager([Failing()])(onnx_ir.from_proto(ONNX.export(TWICE)))
    assert ONNX.explain(raised.value).cause.startswith("in node")


def test_a_script_checks_that_calls_suit_their_functions():
    module = parse("def @f(%x: float32) -> float32 { %x * %x } def @main(%x: float32) { @f(%x) }")
    spelling = next(n for n in range(99) if ONNX.export_spelled(module, n).functions)
    case = Reproducer("t", "ill-formed", module, ("onnx.onnxslim",), None, (), {}, None, spelling=spelling)
    text = ONNX.script(case)
    assert (
        text.index("import inline_local") < text.index("slim(model)") < text.index("inline_local_functions(")
    )


def test_an_optimizer_is_imported_before_workers_are_forked():
    pytest.importorskip("onnxoptimizer")
    code = """
import sys
from types import SimpleNamespace
from ircheck.campaign.subjects.catalog import Catalog
Catalog(["onnx.onnxoptimizer"]).load_formats()
print("onnxoptimizer" in sys.modules, "onnxslim" in sys.modules)"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "True False\n"


@pytest.mark.parametrize(("later", "blamed"), [([True, False], "rule"), ([False], ""), ([True, True], "")])
def test_a_failure_that_comes_and_goes_is_blamed_on_no_rule(later, blamed):
    failure = Failure(Suspect("onnx.onnxsim", Route(("onnx.onnxsim",)), TWICE, ()), "abort", "it died")
    fails = iter([False, *later])
    lab = SimpleNamespace(
        chosen=(("onnx.onnxsim",), None),
        format_of=lambda route: "onnx",
        load=lambda *_: ((), ("rule",), ()),
        examine=lambda *_: SimpleNamespace(failure=failure if next(fails) else None),
    )
    minimizer = Minimizer(lab, failure, None)
    minimizer.narrow()
    assert minimizer.failure.switch == blamed


def test_onnxscripts_folding_can_be_switched_off():
    pytest.importorskip("onnxscript")
    model, optimizer = (
        model_of("() => (float y) <float c = {2}> { y = Erf(c) }"),
        ONNX.passes["onnx.onnxscript"],
    )
    assert "Erf" not in operators(optimizer.rewrite(model))
    assert "Erf" in operators(ONNX.without(optimizer, frozenset({"constant_folding"})).rewrite(model))


@pytest.mark.parametrize("level", ["ORT_DISABLE_ALL", "ORT_ENABLE_ALL"])
def test_dividing_nothing_by_zero_is_no_crash_of_the_runtime(level):
    module = parse("def @main(%x: Tensor[(0), int32], %y: int32) { %x / %y }")
    session = runtime.Session(
        level, (), model_of("(int32[0] x, int32 y) => (int32[0] z) { z = Div(x, y) }"), module
    )
    with pytest.raises(Unsupported, match="division by zero"):
        session((np.zeros(0, "int32"), np.array(0, "int32")), DEFAULT_BUDGET, NO_HOOKS)


def test_a_result_of_another_shape_is_shown_with_that_shape():
    source = parse("def @main(%x: Tensor[(1), float32]) { broadcast_to(%x, shape=[3]) }")
    dropped = ONNX.backends["onnx-import"].build(
        model_of("(float[n] x) => (float[m] y) { y = Identity(x) }"), source
    )
    assert dropped((np.ones(1, "float32"),), DEFAULT_BUDGET, NO_HOOKS).result().shape == (1,)


def test_a_script_with_no_pass_runs_the_runtime_that_failed():
    runs = ((ARGS, interpret(TWICE, ARGS).result()),)
    case = Reproducer("t", "abort", TWICE, (), "onnx-import", runs=runs, origins={})
    assert 'load(model, "ORT_DISABLE_ALL")' in ONNX.script(case)
