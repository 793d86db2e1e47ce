import numpy as np
import pytest
from support.in_process import ircheck, ircheck_json

from ircheck import parse
from ircheck.choices import SeededChoices
from ircheck.generators import PROFILES, program_at
from ircheck.inference import check
from ircheck.ir import OpCall, walk
from ircheck.targets import Support
from ircheck.targets.interface import Unsupported
from ircheck.targets.kit.interfaces import Fault
from ircheck.targets.kit.registry import load_format
from ircheck.targets.relax import relax_pass

tvm = pytest.importorskip("tvm")
RELAX = load_format("relax")

from ircheck.targets.relax.passes import draw_pipeline  # noqa: E402

# A + B is exactly 1 here, while xA and xB are large and rounded.
CANCELS = """
// case: {"args": [{"dtype": "float32", "shape": [1, 1], "data": [4097]}]}
def @main(%a: Tensor[(1, 1), float32]) {
  nn.matmul(tensor([[1.1]], dtype="float32"), %a + tensor([[-4096]], dtype="float32"))
}
"""
WRONG_PASS = """
import tvm
from ircheck.targets.relax import relax_pass

@tvm.relax.expr_functor.mutator
class Rewriter(tvm.relax.PyExprMutator):
    def visit_call_(self, call):
        return tvm.relax.op.{}(*call.args) if call.op.same_as(tvm.ir.Op.get("relax.{}")) else call

def rewrite(mod):
    mod["main"] = Rewriter(mod).visit_expr(mod["main"])
    return mod

wrong = relax_pass(rewrite, name="wrong", reorders_floats={})
"""


def count_calls(mod, name):
    return mod.script().count(f"R.{name}(")


@pytest.mark.parametrize(
    ("name", "operator"),
    [
        ("CombineParallelMatmul", "split"),
        ("ExpandMatmulOfSum", "matmul"),
        ("FoldBatchnormToConv2D", "nn.batch_norm"),
        ("FuseTransposeMatmul", "call_tir"),
        ("RemoveRedundantReshape", "reshape"),
        ("ReorderPermuteDimsAfterConcat", "permute_dims"),
    ],
)
def test_generated_patterns_make_a_pass_fire(name, operator):
    # Without what TVM's own bugs need, so that the passes can run in this process.
    profile = PROFILES["relax"].narrowed_to(Support(frozenset({"tuple"}), dtypes={"float32", "int32"}))

    def fires(index):
        mod = RELAX.export(program_at(1, index, profile).module)
        mod = tvm.relax.transform.DeadCodeElimination()(tvm.relax.transform.ConvertToDataflow()(mod))
        try:
            return count_calls(RELAX.passes[f"relax.{name}"].rewrite(mod), operator) != count_calls(
                mod, operator
            )
        except (TypeError, ValueError, RuntimeError):
            return False

    assert any(map(fires, range(40)))


def test_patterns_are_well_typed_and_keep_to_the_profile():
    allowed = frozenset({"add", "subtract", "cast", "sum", "nn.matmul", "transpose"})
    narrow = PROFILES["relax"].narrowed_to(Support(operators=allowed))
    for index in range(100):
        check(program_at(1, index, PROFILES["relax"]).module)
        functions = program_at(1, index, narrow).module.functions.values()
        assert {each.op for f in functions for each in walk(f) if isinstance(each, OpCall)} <= allowed


def test_pipelines_keep_to_the_allowed_passes_and_legalize_before_they_fuse():
    allowed = tuple(name for name in RELAX.passes if name != "relax.LambdaLift")
    drawn = [draw_pipeline(SeededChoices(seed), allowed, importable=False) for seed in range(500)]
    weighted = {name for name in allowed if RELAX.passes[name].weight}
    assert weighted | {"relax.FuseTIR"} <= {name for each in drawn for name in each} <= set(allowed)
    for each in (each for each in drawn if "relax.FuseTIR" in each):
        assert each.index("relax.LegalizeOps") < each.index("relax.FuseOps") < each.index("relax.FuseTIR")


def test_an_importable_pipeline_makes_no_tir():
    mod = RELAX.export(parse("def @main(%x: Tensor[(2, 2), float32]) { nn.dense(%x + %x, %x) * %x }"))
    mod = tvm.relax.transform.ConvertToDataflow()(mod)
    drawn = {
        name for seed in range(300) for name in draw_pipeline(SeededChoices(seed), (*RELAX.passes,), True)
    }
    runnable = {name: x for name, x in RELAX.passes.items() if not x.description.startswith("Needs")}
    making_tir = {name for name, each in runnable.items() if "call_tir" in each.rewrite(mod).script()}
    assert len(making_tir) >= 4
    assert not drawn & making_tir


def test_regrouped_floats_are_no_finding_but_a_wrong_sign_is(tmp_path):
    (tmp_path / "a.rly").write_text(CANCELS)
    done = ircheck("check", "a.rly", "--passes", "relax.ExpandMatmulOfSum", cwd=tmp_path, status=3)
    assert "regrouped floats" in done.stdout
    (tmp_path / "sign.py").write_text(WRONG_PASS.format("subtract", "add", True))
    assert (
        "wrong-result"
        in ircheck("check", "a.rly", "--passes", "sign.py:wrong", cwd=tmp_path, status=1).stdout
    )


def test_an_endless_loop_that_a_pass_makes_is_a_wrong_result_and_no_hang_of_the_pass(tmp_path):
    powers = " * ".join(["%t"] * 100)
    (tmp_path / "a.rly").write_text(f"""
    def @down(%n: int32, %t: int8) -> int8 {{ if (%n < 0) {{ %t }} else {{ @down(%n - 1, {powers}) }} }}
    def @main() {{ @down(3, 1i8) }}""")
    (tmp_path / "up.py").write_text(WRONG_PASS.format("add", "subtract", False).replace('"main"', '"v_down"'))
    words = ("check", "a.rly", "--passes", "up.py:wrong", "--steps", "2000")
    [failed] = ircheck_json(*words, cwd=tmp_path, status=1)["failed"]
    assert failed["reason"].startswith("wrong: wrong-result: it diverges")


def test_validation_finds_the_one_input_that_shows_a_wrong_pass(tmp_path):
    (tmp_path / "a.rly").write_text("def @main(%x: int32, %any: Tensor[(?), bool]) { %x * 3 < 370371 }")
    (tmp_path / "bound.py").write_text(WRONG_PASS.format("less_equal", "less", False))
    words = ("check", "a.rly", "--passes", "bound.py:wrong")
    ircheck(*words, cwd=tmp_path)
    [failed] = ircheck_json(*words, "--validate", cwd=tmp_path, status=1)["failed"]
    assert failed["reason"].startswith("wrong: wrong-result")


def test_a_users_pass_cannot_change_its_input():
    mod = RELAX.export(parse("def @main(%x: int32) { %x + 1 }"))

    def removes(given):
        del given["main"]
        return given

    def overwrites(given):
        given["main"].body.blocks[0].bindings[0].value.args[1].value.copyfrom(np.array(2, "int32"))
        return given

    relax_pass(removes).rewrite(mod)
    assert "main" in mod
    with pytest.raises(Fault, match="wrote into a constant"):
        relax_pass(overwrites).rewrite(mod)
    with pytest.raises(Fault, match="returned NoneType"):
        relax_pass(lambda given: None).rewrite(mod)


@pytest.mark.parametrize(
    ("name", "body", "why"),
    [
        ("BindSymbolicVars", "reshape(%x, newshape=[3, 2])", "every size to be 2"),
        ("VMShapeLower", "fn () { %x }()", "needs LambdaLift"),
        ("VMShapeLower", "argmin(sum(%x))", "an earlier step"),
    ],
)
def test_a_pass_is_not_blamed_for_a_module_that_it_cannot_take(name, body, why):
    mod = RELAX.export(parse(f"def @main(%x: Tensor[(?), int32]) {{ {body} }}"))
    with pytest.raises(Exception) as raised:
        RELAX.passes[f"relax.{name}"].rewrite(mod)
    assert isinstance(declined := RELAX.explain(raised.value), Unsupported)
    assert why in str(declined)
