"""A user's own TVM objects, names and process."""

import os
import subprocess
import sys

import numpy as np
import pytest
from support.in_process import ircheck as command

import ircheck
from ircheck.generators import PROFILES, program_at
from ircheck.ir import OpCall, walk
from ircheck.targets.kit import load_format, registry
from ircheck.targets.relax import relax_pass
from ircheck.targets.relax.spellings import SPELLINGS

tvm = pytest.importorskip("tvm")
RELAX = load_format("relax")
MODEL = """
@I.ir_module
class M:
    @R.function
    def main(x: R.Tensor([2, 3], "float32")):
        return R.{}(x)
"""
# Wrong only where x is infinite.
CANCELLING = """
import tvm
from ircheck.targets.relax import relax_pass

@tvm.relax.expr_functor.mutator
class Rewriter(tvm.relax.PyExprMutator):
    def visit_call_(self, call):
        return tvm.relax.op.zeros_like(call.args[0]) if call.args[0].same_as(call.args[1]) else call

def rewrite(mod):
    mod["main"] = Rewriter(mod).visit_expr(mod["main"])
    return mod

strict = relax_pass(rewrite, name="strict")
fast = relax_pass(rewrite, name="fast", assumes={"non-finite"})
"""
# The user's process starts TVM's pool of threads, and then ircheck forks a worker that needs one.
THREADS = """
import os, sys, numpy as np, tvm, ircheck.cli
from ircheck.targets.kit import load_format
from ircheck.ir.runs import DEFAULT_BUDGET, NO_HOOKS

threads = len(os.listdir("/proc/self/task"))
stock = load_format("relax").backends["relax-stock"]
assert len(os.listdir("/proc/self/task")) == threads
stock.compile(ircheck.load("a.rly"))([np.ones((4, 3), "int8")], DEFAULT_BUDGET, NO_HOOKS)
assert len(os.listdir("/proc/self/task")) > threads
sys.argv = "ircheck check a.rly --target relax-stock --timeout 5".split()
try:
    ircheck.cli.main()
finally:
    assert os.environ["TVM_NUM_THREADS"] == "2"
"""


def test_a_module_is_taken_from_a_file_or_as_it_is(tmp_path):
    (tmp_path / "m.py").write_text(text := MODEL.format("permute_dims"))
    for module in (ircheck.load(tmp_path / "m.py"), registry.adopt_module(tvm.script.from_source(text))):
        assert ircheck.run(module, [np.ones((2, 3), "float32")]).shape == (3, 2)
    assert registry.adopt_module(tvm.relax.transform.Normalize()) is registry.adopt_module("m.py") is None
    with pytest.raises(ircheck.InputError, match="cannot import the operator cumprod"):
        registry.adopt_module(tvm.script.from_source(MODEL.format("cumprod")))


def test_a_pass_object_of_tvms_assumes_what_its_name_does():
    transform = tvm.relax.transform
    both = tvm.transform.Sequential([transform.ConvertToDataflow(), transform.FoldConstant()])
    adopted = registry.adopt_pass(both, "both")
    assert "cast-range" in adopted.assumes == RELAX.passes["relax.FoldConstant"].assumes
    assert not adopted.tidies
    assert registry.adopt_pass(transform.DeadCodeElimination(), "dce").tidies
    assert relax_pass(lambda mod: mod).assumes == frozenset()


def test_a_users_pass_is_excused_only_for_what_it_assumes(tmp_path):
    (tmp_path / "cancelling.py").write_text(CANCELLING)
    (tmp_path / "a.rly").write_text("""
    // case: {"args": [{"dtype": "float32", "shape": [], "data": [1]}]}
    // case: {"args": [{"dtype": "float32", "shape": [], "data": ["inf"]}]}
    def @main(%x: float32) { %x - %x }""")
    done = command("check", "a.rly", "--passes", "cancelling.py:strict", cwd=tmp_path, status=1)
    assert "strict: wrong-result" in done.stdout
    command("check", "a.rly", "--passes", "cancelling.py:fast", cwd=tmp_path)
    built = command(
        "check", "a.rly", "--passes", "cancelling.py:strict", "--target", "relax", cwd=tmp_path, status=1
    )
    assert "strict: wrong-result" in built.stdout


def test_a_function_on_irmodules_that_got_our_module_has_a_hint():
    with pytest.raises(TypeError) as raised:
        tvm.relax.transform.Normalize()(ircheck.parse("def @main() { 1 }"))
    assert "relax_pass" in registry.misuse_hint(raised.value)
    assert registry.misuse_hint(TypeError("another")) is None


def test_each_operator_is_exported_as_one_that_names_it():
    unseen = set(SPELLINGS)
    for index in range(200):
        module = program_at(2, index, PROFILES["tensor"].within(RELAX.dialect)).module
        used = {each.op for f in module.functions.values() for each in walk(f) if isinstance(each, OpCall)}
        if used & unseen:
            text = RELAX.source(RELAX.export(module))
            names = {part.partition("(")[0] for part in text.split("R.")}
            unseen -= used & {ours for name in names for ours in RELAX.operators_for(name)}
    assert unseen == set()


def test_the_users_threads_are_left_alone_and_hang_no_worker(tmp_path):
    (tmp_path / "a.rly").write_text("def @main(%x: Tensor[(4, 3), int8]) { cumsum(%x, axis=1) }")
    environment = os.environ | {"TVM_NUM_THREADS": "2"}
    subprocess.run([sys.executable, "-c", THREADS], cwd=tmp_path, env=environment, check=True)


def to_abs(operator):
    """A wrong pass, as an object of TVM's."""
    dpl = pytest.importorskip("tvm.relax.dpl")
    operand = dpl.wildcard()

    @tvm.relax.transform.function_pass(opt_level=0)
    def swap(function, mod, context):
        pattern = dpl.is_op(f"relax.{operator}")(operand)
        return dpl.rewrite_call(pattern, lambda _, found: tvm.relax.op.abs(found[operand]), function)

    return swap


def test_assert_sound_gives_an_irmodule_to_the_pass_as_it_is():
    model = tvm.script.from_source(MODEL.format("square"))
    with pytest.raises(AssertionError, match=r"(?s)wrong-result.*R\.abs"):
        ircheck.assert_sound(model, [to_abs("square")])
    assert not ircheck.assert_sound(model, [tvm.relax.transform.Normalize()])
    assert ircheck.verify(model, tvm.relax.transform.Normalize()(model)).verdict == "proved"


def test_a_function_on_irmodules_that_finds_nothing_in_ours_is_not_judged():
    def unwrapped(mod):
        for name, function in mod.functions.items():
            if isinstance(function, tvm.relax.Function):
                mod[name] = None
        return mod

    with pytest.raises(AssertionError, match=r"too little was judged.*relax_pass"):
        ircheck.assert_sound(tvm.script.from_source(MODEL.format("abs")), [unwrapped])


def test_a_campaign_takes_a_registered_pass_and_relaxs_names_and_answers_in_relax(tmp_path, monkeypatch):
    monkeypatch.setattr("ircheck.campaign.subjects.catalog._registered_passes", {})
    ircheck.register(to_abs("negative"), "drop")
    words = "--operators permute_dims,negative --dtypes int32 --features tuple --programs 20 --seed 1 --first"
    shown = command("fuzz", "--passes", "drop", "--jobs", 1, *words.split(), status=1, cwd=tmp_path).stdout
    before, after = shown.split("after drop:")[:2]
    assert "R.negative" in before
    assert "R.abs" in after


def test_a_change_to_another_entry_point_was_not_judged():
    main, other = (tvm.script.from_source(MODEL.format(name))["main"] for name in ("abs", "negative"))
    model = tvm.IRModule({"main": main, "decode": other.with_attr("global_symbol", "decode")})
    with pytest.raises(AssertionError, match="@main never calls"):
        ircheck.assert_sound(model, [to_abs("negative")])


def test_a_stock_pass_in_a_users_pipeline_excuses_only_itself(tmp_path):
    pipeline = """
mine = tvm.transform.module_pass(lambda mod, context: rewrite(mod), opt_level=0, name="mine")
both = tvm.transform.Sequential([mine, tvm.relax.transform.FoldConstant()])
"""
    (tmp_path / "pipeline.py").write_text(CANCELLING + pipeline)
    case = '// case: {"args": [{"dtype": "float32", "shape": [], "data": ["inf"]}]}'
    (tmp_path / "a.rly").write_text(f"{case}\ndef @main(%x: float32) {{ %x - %x }}")
    shown = command("check", "a.rly", "--passes", "pipeline.py:both", status=1, cwd=tmp_path).stdout
    assert "both: wrong-result" in shown


@pytest.mark.parametrize(
    "body",
    ["let %f = fn () -> float32 { 0f * %f() }; %f()", "let %a = abs(1f); let %f = fn () { exp(%a) }; %f"],
    ids=["with no match", "with a match"],
)
def test_what_fails_with_any_pattern_is_tvms_own(tmp_path, body):
    (tmp_path / "fusing.py").write_text(
        "import tvm\nfrom tvm.relax import dpl, transform\n"
        "pattern = dpl.is_op('relax.exp')(dpl.is_op('relax.abs')(dpl.wildcard()))\n"
        "fuse = tvm.transform.Sequential(\n"
        "    [transform.ConvertToDataflow(), transform.FuseOpsByPattern([('my.exp', pattern)])])\n"
    )
    (tmp_path / "a.rly").write_text(f"def @main() {{ {body} }}")
    shown = command(
        "check", "a.rly", "--passes", "fusing.py:fuse", "--steps", 50, status=3, cwd=tmp_path
    ).stdout
    assert "the compiler fails on it without your pass" in shown


def test_a_cycle_through_a_right_operand_is_tvms_own(tmp_path):
    (tmp_path / "fusing.py").write_text(
        "import tvm\nfrom tvm.relax import dpl, transform\n"
        "inner = dpl.is_op('relax.abs')(dpl.wildcard())\n"
        "pattern = dpl.is_op('relax.subtract')(dpl.wildcard(), inner)\n"
        "fuse = tvm.transform.Sequential(\n"
        "    [transform.ConvertToDataflow(), transform.FuseOpsByPattern([('my.sub', pattern)])])\n"
    )
    (tmp_path / "a.rly").write_text("def @main(%x: float32) { let %a = abs(%x); exp(%a) - %a }")
    shown = command("check", "a.rly", "--passes", "fusing.py:fuse", status=3, cwd=tmp_path).stdout
    assert "without your pass: relax.control-right-pairs" in shown


def test_a_program_whose_sizes_cannot_fit_is_declined_and_blames_nobody(tmp_path):
    body = 'dyn.reshape(%x, tensor([64, 64], dtype="int64"), newshape=[1, 1])'
    (tmp_path / "a.rly").write_text(f"def @main(%x: Tensor[(2, 2), int32]) {{ {body} }}")
    shown = command("check", "a.rly", "--target", "relax-import", status=3, cwd=tmp_path).stdout
    assert "inconclusive: Relax refuses a call whose sizes cannot fit" in shown


def test_a_wrapped_pass_object_keeps_its_name():
    assert relax_pass(tvm.relax.transform.FoldConstant()).name == "FoldConstant"
