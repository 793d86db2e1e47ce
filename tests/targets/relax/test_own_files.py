"""What `check` does with a user's own Relax module."""

import os
import sys
import textwrap

import pytest
from support.in_process import ircheck, ircheck_json

from ircheck.targets.kit.registry import load_format

tvm = pytest.importorskip("tvm")

PASSES = """\
import tvm
from tvm import relax
from ircheck.targets.kit import Backend, load_format, returning

def replacing(name, rewrite):
    @relax.expr_functor.mutator
    class Replace(relax.PyExprMutator):
        def visit_call_(self, call):
            call = self.visit_expr_post_order(call)
            return rewrite(*call.args) if getattr(call.op, "name", "") == name else call

    return relax.transform.function_pass(lambda f, mod, _: Replace(mod).visit_expr(f), opt_level=0)

swapped = replacing("relax.subtract", lambda x, y: relax.op.subtract(y, x))
def backend(change):
    stock = load_format("relax").backends["relax"]
    return Backend("acme", stock.format, lambda mod, source: build(change(mod)), stock.undefined)

def build(mod):
    vm = relax.VirtualMachine(tvm.compile(mod, "llvm").mod, tvm.cpu())
    return returning(lambda *args: vm["main"](*map(tvm.runtime.tensor, args)).numpy())

right, wrong = backend(lambda mod: mod), backend(swapped)
commuted = replacing("relax.add", lambda x, y: relax.op.add(y, x))
"""
VECTOR = 'R.Tensor([3], "float32")'
WEIGHTED = """
@R.function
def main(x: R.Tensor(["n", 3], "float32"), w: R.Tensor([3, 3], "float32"), b: R.Tensor([3], "float32")):
    R.func_attr({"num_input": 1})
    with R.dataflow():
        y = R.subtract(R.matmul(x, R.permute_dims(w)), R.exp(b))
        parts = R.nn.batch_norm(y, b, b, b, R.abs(b), axis=1)
        z = R.add(y, parts[0])
        R.output(z)
    return z
"""
WITH_TIR = f"""
@T.prim_func(private=True, s_tir=True)
def double(a: T.Buffer(3, "float32"), b: T.Buffer(3, "float32")):
    for i in range(3):
        b[i] = a[i] * 2

@R.function
def main(x: {VECTOR}, y: {VECTOR}):
    z = R.call_tir(M.double, (x,), {VECTOR})
    return R.subtract(R.add(z, y), R.exp(y))
"""


@pytest.fixture
def check(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(PASSES)
    monkeypatch.delitem(sys.modules, "mine", raising=False)
    monkeypatch.syspath_prepend(tmp_path)

    def run(functions, *options, status=0):
        text = textwrap.indent(textwrap.dedent(functions).strip(), "    ")
        (tmp_path / "m.py").write_text(f"@I.ir_module\nclass M:\n{text}\n")
        done = ircheck("check", "m.py", *options, cwd=tmp_path, status=status)
        return done.stdout + done.stderr

    return run


def test_each_public_function_is_checked_or_the_one_that_is_named(check):
    both = f"""
    @R.function
    def decode(x: {VECTOR}):
        return R.negative(x)

    @R.function
    def prefill(x: {VECTOR}):
        return R.subtract(x, R.exp(x))
    """
    assert "(in prefill)" in check(both, "--passes", "mine.py:swapped", status=1)
    check(both, "--passes", "mine.py:swapped", "--entry", "decode")
    assert "decode" in check(both, "--entry", "decoder", status=2)


def test_open_ranks_and_dtypes_are_tried(check):
    vague = """
    @R.function
    def main(x: R.Tensor):
        return R.add(R.permute_dims(x), R.permute_dims(R.negative(R.abs(x))))
    """
    shown = check(vague, "--passes", "mine.py:commuted", "--target", "relax")
    assert all(each in shown for each in ("(?), float32", "(?, ?, ?), float32", "int32"))
    assert "with x: Tensor[(?, ?), float32]" in check(
        vague.replace("R.permute_dims(x)", "R.negative(R.permute_dims(x))").replace("R.add", "R.subtract"),
        *("--passes", "mine.py:swapped"),
        status=1,
    )


def test_shapes_among_the_arguments_suit_the_tensors(check):
    shaped = """
    @R.function
    def main(x: R.Tensor(["a * b"], "int32"), s: R.Shape(["a", "b"])):
        a, b = T.int64(), T.int64()
        return (R.reshape(x, [b, a]), R.shape([a + b]))
    """
    assert "1 passed\n" in check(shaped, "--target", "relax")


def test_tir_is_checked_by_the_builds_before_and_after(check):
    shown = check(WITH_TIR, "--passes", "mine.py:commuted")
    assert "m.py:10:" in shown
    assert "not with the interpreter" in shown
    assert "swapped: wrong-result" in check(WITH_TIR, "--passes", "mine.py:swapped", status=1)
    assert "not with the interpreter" in check(WITH_TIR, "--target", "relax")
    assert "m.py:10:" in check(WITH_TIR, "--passes", "dce", status=2)


def test_a_users_back_end_gets_a_main_and_is_held_to_tvms_build(check):
    module = WITH_TIR.replace("def main", "def forward")
    check(module, "--target", "mine.py:right")
    assert "acme: wrong-result" in check(module, "--target", "mine.py:wrong", status=1)


def test_a_function_that_tvm_lacks_is_not_judged(check):
    external = f"""
    @R.function
    def main(x: {VECTOR}):
        return R.add(R.call_dps_packed("nowhere", (x,), {VECTOR}), x)
    """
    assert "does not have" in check(external, "--passes", "mine.py:commuted", status=3)


def test_a_pass_that_makes_tir_is_built(check):
    assert "relax ran the result" in check(WEIGHTED, "--passes", "relax.LegalizeAndFuse")
    check(WEIGHTED, "--passes", "mine.py:swapped,relax.LegalizeOps", status=1)


@pytest.mark.parametrize(
    "name",
    [
        *("BindParams", "BindSymbolicVars", "BundleModelParams", "LiftTransformParams"),
        *("DecomposeOpsForInference", "DecomposeOpsForTraining", "ToMixedPrecision"),
    ],
)
def test_a_pass_is_held_to_its_purpose(check, name):
    assert "changed nothing" not in check(WEIGHTED, "--passes", f"relax.{name}")
    assert "wrong-result" in check(WEIGHTED, "--passes", f"mine.py:swapped,relax.{name}", status=1)


def test_a_size_that_is_a_parameter_suits_the_tensors_that_have_it(check):
    sized = """
    @R.function
    def main(x: R.Tensor([], "float32"), size: R.Prim("int64"), w: R.Tensor(["size"], "float32")):
        R.func_attr({"num_input": 1})
        return R.subtract(x, w)
    """
    assert "skipped" not in check(sized, "--passes", "relax.BundleModelParams")
    check(sized, "--target", "relax")
    check(sized, "--passes", "mine.py:swapped,relax.BundleModelParams", status=1)


@pytest.mark.parametrize("name", ["BindSymbolicVars", "LiftTransformParams"])
def test_a_function_that_returns_nothing_can_be_built_after_its_parameters_change(check, name):
    nothing = """
    @R.function
    def main(x: R.Tensor(["n"], "float32")):
        R.func_attr({"num_input": 1})
        return R.tuple()
    """
    assert "changed nothing" not in check(nothing, "--passes", f"relax.{name}", "--target", "relax")


def test_a_lower_precision_may_round_constants_too(check):
    fraction = """
    @R.function
    def main():
        with R.dataflow():
            y = R.matmul(R.const([[246.77576]], "float32"), R.const([[5]], "float32"))
            z = R.floor_mod(y, R.const(1, "float32"))
            R.output(z)
        return z
    """
    assert "rounding the constants" in check(fraction, "--passes", "relax.ToMixedPrecision", status=3)


def test_every_pass_of_tvms_has_a_name():
    theirs = {name for name in dir(tvm.relax.transform) if name[0].isupper()}
    theirs -= {"DataflowBlockPass", "FunctionPass", "FusionPattern", "PatternCheckContext"}
    assert len(theirs) == 71
    assert {f"relax.{name}" for name in theirs} <= set(load_format("relax").passes)


@pytest.mark.parametrize("name", ["KillAfterLastUse", "StaticPlanBlockMemory", "VMShapeLower"])
def test_a_step_of_the_build_gets_what_it_needs(check, name):
    assert "relax ran the result" in check(WEIGHTED, "--passes", f"relax.{name}")


@pytest.mark.parametrize(
    ("first", "second", "status"),
    [
        ("LiftTransformParams", "BundleModelParams", 0),
        ("BindParams", "BundleModelParams", 0),
        ("BundleModelParams", "LiftTransformParams", 3),
        ("LiftTransformParams", "BindParams", 3),
        ("BindSymbolicVars", "LiftTransformParams", 3),
    ],
)
def test_two_passes_that_change_the_parameters_raise_no_false_alarm(check, first, second, status):
    layer = """
    @R.function
    def main(x: R.Tensor(["n", 2], "float32"), w: R.Tensor([2, 2], "float32")):
        R.func_attr({"num_input": 1})
        with R.dataflow():
            y = R.matmul(x, R.permute_dims(w))
            R.output(y)
        return y
    """
    shown = check(layer, "--passes", f"relax.{first},relax.{second}", status=status)
    assert ("one at a time" in shown) == bool(status)


def test_a_null_that_the_module_asks_for_is_no_finding(check):
    check("@R.function\ndef main():\n    effect = R.null_value()\n    return (effect,)", "--target", "relax")


def test_gradient_is_not_blamed_for_a_result_that_is_no_scalar(check, tmp_path):
    (tmp_path / "slope.py").write_text("from tvm import relax\ngrad = relax.transform.Gradient('main')")
    vector = f"""
    @R.function
    def main(v: {VECTOR}):
        with R.dataflow():
            y = R.exp(v)
            R.output(y)
        return y
    """
    assert "float scalar" in check(vector, "--passes", "slope.py:grad", status=3)


def test_a_pass_that_cannot_be_judged_does_not_pass(check):
    assert "--passes FILE.py:NAME" in check(WEIGHTED, "--passes", "relax.Gradient", status=3)
    assert "callbacks" in check(WEIGHTED, "--passes", "relax.LazyGetInput", status=3)


def test_open_meanings_are_shown_on_both_builds(check):
    def main(result):
        return f"@R.function\ndef main(v: {VECTOR}):\n    return {result}"

    hole = 'R.sqrt(R.subtract(R.const(-1.0, "float32"), R.abs(v)))'
    shown = check(main(f"R.maximum({hole}, v)"), "--target", "relax", status=3)
    assert "relax: arguable non-finite" in shown
    assert "relax-fused: arguable non-finite" in shown
    shown = check(main('R.gather_nd(v, R.const([-1], "int64"))'), "--target", "relax", status=3)
    assert "arguable unchecked-read" in shown


def test_a_death_long_after_a_wild_index_is_only_arguable(check, monkeypatch):
    from ircheck.targets.relax.builds import Machine

    damaged, load, run = [], Machine.__init__, Machine.__call__
    monkeypatch.setattr(Machine, "__call__", lambda *args: damaged.append(True) or run(*args))
    monkeypatch.setattr(Machine, "__init__", lambda *args: os.abort() if damaged else load(*args))
    wild = f'@R.function\ndef main(v: {VECTOR}):\n    return R.gather_nd(v, R.const([-1], "int64"))'
    assert "arguable unchecked-read: the process died" in check(wild, "--target", "relax", status=3)
    damaged.append(True)
    assert "abort SIGABRT" in check(wild, "--target", "relax", status=1)


def test_a_hazard_on_every_input_only_excuses_a_mismatch(check):
    masked = f"""
    @R.function
    def main(v: {VECTOR}):
        return R.subtract(R.exp(R.log(R.const([0, 1, 2], "float32"))), R.tanh(v))
    """
    check(masked, "--target", "relax")
    check(masked, "--passes", "mine.py:swapped", "--target", "relax", status=1)


def test_inputs_that_avoid_traps_are_sought(check):
    picky = """
    @R.function
    def main(x: R.Tensor([2], "int32"), places: R.Tensor([40], "int32")):
        return R.subtract(R.sum(x), R.take(x, R.multiply(R.multiply(places, places), R.abs(places)), axis=0))
    """
    check(picky, "--target", "relax")
    check(picky, "--passes", "mine.py:swapped", status=1)


def test_saved_json_is_read(tmp_path):
    mod = tvm.script.from_source("@I.ir_module\nclass M:" + textwrap.indent(WEIGHTED, "    "))
    (tmp_path / "m.json").write_text(tvm.ir.save_json(mod))
    assert not ircheck_json("check", "m.json", "--passes", "relax.ToNonDataflow", cwd=tmp_path)["failed"]
    for text, place in (('{\n"nodes": [', "m.json:2:"), ("{}", "m.json:1:1: this is not what")):
        (tmp_path / "m.json").write_text(text)
        assert place in ircheck("check", "m.json", cwd=tmp_path, status=2).stderr


@pytest.mark.parametrize("target", [(), ("--target", "relax")])
def test_a_size_of_one_that_the_export_rules_out_is_not_blamed_on_a_pass(check, tmp_path, target):
    case = '// case: {"args": [{"dtype": "int32", "shape": [%d], "data": %s}, '
    case += '{"dtype": "int32", "shape": [3], "data": [1, 5, 9]}]}\n'
    program = "def @main(%x: Tensor[(n), int32], %y: Tensor[(3), int32]) { where(%x > %y, %x, %y) + %y }"
    (tmp_path / "w.rly").write_text(case % (1, [4]) + case % (3, [4, 4, 4]) + program)
    done = ircheck("check", "w.rly", "--passes", "mine.py:commuted", *target, cwd=tmp_path)
    assert "hidden-broadcast" in done.stdout
    assert "commuted" not in done.stdout
    verified = ircheck_json("verify", "w.rly", "--passes", "mine.py:commuted", cwd=tmp_path, status=3)
    assert verified["verdict"] == "unknown"


def test_an_embedding_beside_a_parameter_of_any_type_is_checked(check):
    embedding = """
    @R.function
    def main(ids: R.Tensor(["n"], "int32"), effect: R.Any, table: R.Tensor((50, 16), "float32")):
        return R.take(table, ids, axis=0, mode="clip"), effect
    """
    assert "1 passed" in check(embedding, "--passes", "relax.Normalize")
