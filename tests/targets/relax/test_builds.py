"""The compiled path: its builds, its errors, its scripts, and bugs planted in TVM."""

import dataclasses
import runpy
import tomllib
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from support.in_process import ircheck_json

from ircheck import parse
from ircheck.campaign.findings.known import read_known
from ircheck.choices import SeededChoices
from ircheck.interpreter import interpret
from ircheck.ir.nodes import Function, Module, Var
from ircheck.ir.runs import DEFAULT_BUDGET, NO_HOOKS
from ircheck.ir.types import TensorType
from ircheck.ops import call
from ircheck.targets.activations import ACTIVATIONS
from ircheck.targets.interface import Unsupported
from ircheck.targets.kit.interfaces import Fault, Reproducer
from ircheck.targets.kit.registry import load_format

tvm = pytest.importorskip("tvm")
RELAX = load_format("relax")
REPORTS = Path(__file__).parents[3] / "reports" / "tvm"
KNOWN = [REPORTS / "known-relax.toml", REPORTS / "known-relax-passes.toml"]
X = np.float32([0.1, -2.5])


def on_floats(body):
    return parse(f"def @main(%x: Tensor[(?), float32]) {{ {body} }}")


def explained(module):
    with pytest.raises(Exception) as raised:
        RELAX.backends["relax"].compile(module)
    return RELAX.explain(raised.value)


def run_script(tmp_path, module, value, **changes):
    case = Reproducer('a """title""" \\', "wrong-result", module, (), "relax", (((X,), value),), {})
    script = RELAX.script(dataclasses.replace(case, **changes))
    assert "ircheck" not in script.replace("ircheck.debug", "")
    assert tvm.__version__ in script
    (tmp_path / "script.py").write_text(script)
    runpy.run_path(str(tmp_path / "script.py"))
    return script


@pytest.fixture
def swapped_subtract():
    """Plants a bug in how TVM lowers an operator."""
    operator = tvm.ir.Op.get("relax.subtract")
    original = operator.get_attr("FLegalize")

    def plant(rule):
        operator.reset_attr("FLegalize")
        tvm.ir.register_op_attr("relax.subtract", "FLegalize", rule)

    plant(lambda builder, call: builder.call_te(tvm.topi.subtract, call.args[1], call.args[0]))
    yield lambda: plant(original)
    plant(original)


@pytest.mark.parametrize("target", [name for name in RELAX.backends if name != "relax-import"])
def test_each_build_runs_several_inputs(target):
    built = RELAX.backends[target].compile(on_floats("dataflow { let %y = %x * %x - %x; output %y; } %y"))
    for x in (X, X[:1]):
        np.testing.assert_allclose(built([x], DEFAULT_BUDGET, NO_HOOKS).result(), x * x - x, rtol=1e-6)


def test_kernels_that_differ_only_in_a_constant_are_not_shared():
    for factor in (1e-10, 2e-10, 1e-10):
        built = RELAX.backends["relax"].compile(on_floats(f"%x * {factor}f"))
        assert (built([X], DEFAULT_BUDGET, NO_HOOKS).result() == X * np.float32(factor)).all()


def test_plans_cover_each_pipeline_with_and_without_passes():
    plans = [RELAX.draw_plans(SeededChoices(seed), "relax", tuple(RELAX.passes))[0] for seed in range(3000)]
    builds = Counter(plan.targets[0] for plan in plans)
    assert set(builds) == {"relax", "relax-fused", "relax-stock", "relax-stock-fused", "relax-native"}
    assert {bool(plan.passes) for plan in plans} == {True, False}
    assert RELAX.draw_plans(SeededChoices(0), "relax-fused", ())[0].targets == ("relax-fused-unplanned",)


def test_an_internal_error_has_one_cause_whatever_the_program():
    faults = [
        explained(parse(f"def @main(%{name}: Tensor[({size}), {dtype}]) {{ negative(%{name}) }}"))
        for name, size, dtype in (("a", 2, "uint8"), ("b", 3, "uint64"))
    ]
    assert all(isinstance(each, Fault) for each in faults)
    assert {each.cause for each in faults} == {"in MakeConstScalar, cannot make uint from negative"}


def test_a_crash_in_a_build_is_blamed_on_the_build_and_names_its_pass(tmp_path):
    (tmp_path / "a.rly").write_text("def @main(%x: uint8) { let %y = %x + %x; negative(%y) }")
    words = ["check", "a.rly", "--passes", "relax.ConvertToDataflow", "--target", "relax"]
    [failed] = ircheck_json(*words, status=1, cwd=tmp_path)["failed"]
    assert failed["reason"].startswith("relax: crash in MakeConstScalar")
    assert "the build's pass LegalizeOps raises" in failed["reason"]


def test_a_module_that_the_build_spoils_is_not_blamed_on_the_pass_before(tmp_path):
    (tmp_path / "a.rly").write_text("def @main() { let %f = fn () { 1 }; let %g = %f; fn () { %g }()() }")
    words = ["check", "a.rly", "--passes", "relax.CanonicalizeBindings", "--target", "relax"]
    [failed] = ircheck_json(*words, status=1, cwd=tmp_path)["failed"]
    assert failed["reason"].startswith("relax: ill-formed")


def test_a_wrong_type_fails_the_script_but_not_a_test_of_passes(tmp_path):
    (tmp_path / "a.rly").write_text(
        'def @main() { arange(0, 0, -1, start=None, stop=None, step=None, dtype="int32") }'
    )
    passes = ircheck_json("check", "a.rly", "--passes", "relax.Normalize", status=3, cwd=tmp_path)
    assert "with no pass" in passes["inconclusive"][0]["reason"]
    [failed] = ircheck_json("check", "a.rly", "--target", "relax-import", status=1, cwd=tmp_path)["failed"]
    module = parse((tmp_path / "a.rly").read_text())
    with pytest.raises(AssertionError, match=r"is \[0\], not"):
        run_script(tmp_path, module, None, title=failed["reason"], target="relax-import", runs=())


@pytest.mark.parametrize("name", ACTIVATIONS)
def test_an_activation_reaches_tvm_as_its_own_operator(name):
    x = Var("x", TensorType((2,), "float32"))
    module = Module({"main": Function((x,), ACTIVATIONS[name](call, x), x.type)})
    assert f"R.{name}(" in RELAX.export(module).script()
    result = RELAX.backends["relax"].compile(module)([X], DEFAULT_BUDGET, NO_HOOKS).result()
    np.testing.assert_allclose(result, interpret(module, [X]).result(), rtol=1e-4)


def test_a_clean_refusal_is_no_finding_and_our_own_error_stays_ours():
    module = parse("def @main(%x: Tensor[(2), float64]) { nn.layer_norm(%x, %x, %x) }")
    assert isinstance(explained(module), Unsupported)
    assert isinstance(explained(parse("def @main() { right_shift(1, -1) }")), Unsupported)
    ours = KeyError("ours")
    assert RELAX.explain(ours) is ours


def test_a_script_allows_rounding_and_nothing_more(tmp_path):
    module = on_floats('%x + tensor([0.3, 1e-7], dtype="float32")')
    right = interpret(module, [X]).result()
    near = np.nextafter(right, np.float32(9))
    assert "@R.function" in run_script(tmp_path, module, right)
    run_script(tmp_path, module, near, reach=lambda value: np.full(value.shape, 1e-6))
    with pytest.raises(AssertionError, match="expected"):
        run_script(tmp_path, module, near, reach=lambda value: np.zeros(value.shape))


def test_a_script_holds_a_module_that_tvm_cannot_parse(tmp_path):
    module = on_floats("let %f = fn (%p: (float32, int32)) { %p.0 }; %f((sum(%x), 1))")
    assert "load_json" in run_script(tmp_path, module, interpret(module, [X]).result())


def test_a_module_that_tvm_cannot_print_is_still_shown_and_saved():
    from ircheck.targets.relax.script_module import module_source

    relax = tvm.relax
    inner = relax.BlockBuilder().normalize(relax.Function([], relax.const(1)))
    cast = relax.MatchCast(var := relax.Var("f", inner.ty), inner, inner.ty)
    main = relax.Function([], relax.SeqExpr([relax.BindingBlock([cast])], var), inner.ty)
    mod = tvm.IRModule({"main": relax.BlockBuilder().normalize(main)})
    assert RELAX.source(mod).startswith("# TVM cannot print this module")
    exec(module_source(mod), names := {"tvm": tvm})
    assert RELAX.same(names["mod"], mod)


def test_a_program_that_returns_a_function_has_a_script(tmp_path):
    module = on_floats("(%x, fn () { 1 })")
    assert "check(result[0]" in run_script(tmp_path, module, interpret(module, [X]).result())


def test_a_planted_bug_is_found_and_its_script_fails_until_it_is_fixed(tmp_path, swapped_subtract):
    options = "--passes relax.Normalize --profile tensor --size 8 --operators subtract --dtypes int32"
    words = f"fuzz --target relax {options} --programs 2 --seed 0 --jobs 1".split()
    (finding,) = ircheck_json(*words, status=1, cwd=tmp_path)["findings"]
    assert finding["signature"] == "relax: wrong-result (subtract)"
    script = str((tmp_path / finding["path"]).with_suffix(".py"))
    with pytest.raises(AssertionError, match="expected"):
        runpy.run_path(script)
    swapped_subtract()
    runpy.run_path(script)


def test_a_seeded_campaign_finds_nothing_that_is_not_known(tmp_path):
    known = [word for path in KNOWN for word in ("--known", path)]
    words = ["fuzz", "--target", "relax", "--programs", "16", "--seed", "0", "--jobs", "1"]
    summary = ircheck_json(*words, *known, cwd=tmp_path)
    assert summary["programs"] == 16
    assert summary["tally"]["comparisons"]["agree"] >= 8


def test_each_known_finding_has_its_script():
    entries = tomllib.loads(KNOWN[0].read_text())["known"]
    assert len(read_known(KNOWN[:1])) == len(entries)
    assert all((REPORTS / entry["script"]).is_file() for entry in entries)
