"""Compiled runs: what counts as one, whose fault a failure is, and a user's own passes."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from ircheck import Unsupported, parse
from ircheck.campaign.examine.lab import Lab
from ircheck.campaign.examine.limits import Limits
from ircheck.campaign.examine.routes import Route
from ircheck.campaign.findings.example import make_example
from ircheck.campaign.findings.minimize import Minimizer
from ircheck.campaign.subjects.catalog import Catalog
from ircheck.interpreter import interpret
from ircheck.ir.runs import DEFAULT_BUDGET, NO_HOOKS
from ircheck.oracles.compare import run_difference
from ircheck.targets.interface import Untested
from ircheck.targets.kit import Fault, registry
from ircheck.targets.torch import dynamo_backend, fx_pass
from ircheck.targets.torch.exporting import to_python
from ircheck.targets.torch.exporting.style import Style
from ircheck.text import Case

torch = pytest.importorskip("torch")
PLANTED = Path(__file__).with_name("planted.py")
X = np.arange(8, dtype="float32").reshape(2, 2, 2)
MAIN = "def @main(%x: Tensor[(2, 2, 2), float32]) {{ {} }}"
TRANSPOSES = parse(MAIN.format("exp(transpose(transpose(%x, axes=[1, 2, 0]), axes=[1, 2, 0]))"))


@pytest.fixture(scope="module")
def format_():
    return registry.load_format("torch")


@pytest.fixture(scope="module")
def planted():
    return SimpleNamespace(**runpy.run_path(str(PLANTED)))


def spelling_with(module, *wanted, numbers=False):
    sources = ((number, to_python(module, Style(number))) for number in range(5_000))
    fitting = ((number, x) for number, x in sources if not x.options and bool(x.numbers) == numbers)
    return next(number for number, x in fitting if all(each in x.text for each in wanted))


def agrees(module, executable, args):
    return run_difference(interpret(module, args), executable(args, DEFAULT_BUDGET, NO_HOOKS)) is None


def reduced(module, inputs, route, passes=()):
    """The failure, and its script."""
    with Lab(Catalog(passes, route.targets[0])) as lab:
        assert lab.chosen
        failure = lab.examine(module, [Case(args) for args in inputs], [route], Limits()).failure
        assert failure
        minimizer = Minimizer(lab, failure, Limits())
        minimizer.narrow()
        minimizer.reduce()
        return minimizer.failure, make_example(lab, minimizer.failure, Limits()).script


def run_script(text, tmp_path):
    torch._dynamo.reset()
    (tmp_path / "script.py").write_text(text)
    runpy.run_path(str(tmp_path / "script.py"), run_name="__main__")


def test_a_silent_fall_back_to_python_is_no_pass(format_):
    module = parse(MAIN.format("%x + %x"))
    built = format_.backends["torch-dynamo"].compile(module)
    with torch.compiler.set_stance("force_eager"), pytest.raises(Untested, match="ran no graph"):
        built([X], DEFAULT_BUDGET, NO_HOOKS)
    assert agrees(module, built, [X])


def test_a_run_too_long_to_unroll_is_skipped_and_the_next_input_is_judged():
    module = parse("def @main(%n: int32) -> int32 { if (%n < 1) { %n } else { @main(%n - 1) } }")
    cases = [Case((np.array(count, "int32"),)) for count in (500, 2)]
    with Lab(Catalog((), "torch-dynamo")) as lab:
        found = lab.examine(module, cases, [Route(targets=("torch-dynamo",))], Limits())
    assert found.skipped == {0: "Dynamo would unroll more than 150 calls"}
    assert found.tally.get("comparisons", "agree") == 1


def test_a_pass_has_rewritten_only_if_a_graph_does_something_else(format_, planted):
    def rewrote(pass_, module):
        return format_.rewrote(ir := format_.export(module), pass_.rewrite(ir))

    unused = parse(MAIN.format("let %unused = exp(%x); %x * abs(%x)"))
    tidying = fx_pass(lambda graph: graph.graph.eliminate_dead_code())
    assert rewrote(planted.cancel_transposes, TRANSPOSES)
    assert rewrote(planted.swap_operands, unused)
    assert not any(rewrote(each, unused) for each in (planted.cancel_transposes, planted.sink_reads, tidying))


def test_a_change_is_shown_on_graphs_and_a_pass_that_makes_none_shows_what_it_was_given(format_, planted):
    ir = format_.export(TRANSPOSES)
    before, after = format_.change(ir, planted.cancel_transposes.rewrite(ir))
    assert before.startswith("def forward(")
    assert ("exp(permute_1)" in before, "exp(l_x_)" in after) == (True, True)
    for pass_ in (fx_pass(lambda graph: 1 / 0), dynamo_backend(lambda graph, inputs: lambda *args: ())):
        assert format_.change(ir, pass_.rewrite(ir)) == (before, "")


def test_a_function_on_graphs_that_is_not_wrapped_is_told_of_fx_pass():
    with pytest.raises(AttributeError) as caught:
        TRANSPOSES.graph.lint()
    assert "ircheck.targets.torch.fx_pass" in registry.misuse_hint(caught.value)


def test_a_pass_on_aten_graphs_gets_them_without_writes(format_):
    seen = []
    pass_ = fx_pass(lambda graph: seen.extend(str(node.target) for node in graph.graph.nodes), level="aten")
    module = parse(MAIN.format("%x + abs(%x)"))
    ir = pass_.rewrite(format_.export_spelled(module, spelling_with(module, "add_(")))
    assert agrees(module, format_.backends["torch-dynamo"].build(ir, module), [X])
    assert "aten.add.Tensor" in seen
    with pytest.raises(Unsupported):
        format_.backends["torch-inductor"].build(ir, module)


def test_a_wrong_fx_rewrite_is_blamed_and_its_script_fails(tmp_path):
    route = Route(("cancel_transposes",), ("torch-dynamo",))
    failure, script = reduced(TRANSPOSES, [(X,)], route, [f"{PLANTED}:cancel_transposes"])
    assert failure.symptom == "cancel_transposes: wrong-result"
    with pytest.raises(AssertionError):
        run_script(script, tmp_path)


def test_a_back_end_that_moves_a_read_past_a_write_is_blamed_and_its_script_fails(tmp_path):
    module = parse(
        MAIN.format("let %r = ref(%x); let %old = ref_read(%r); ref_write(%r, negative(%x)); %old")
    )
    spelling = spelling_with(module, "r.copy_(", "@compiled\ndef main")
    route = Route(("sink_reads",), ("torch-dynamo",), spelling=spelling)
    failure, script = reduced(module, [(X,)], route, [f"{PLANTED}:sink_reads"])
    assert failure.symptom == "sink_reads: wrong-result"
    with pytest.raises(AssertionError, match="expected"):
        run_script(script, tmp_path)


def test_a_dropped_guard_is_blamed_on_dynamo_and_keeps_both_calls(format_, planted, monkeypatch, tmp_path):
    module = parse("def @main(%k: int32, %x: Tensor[(2), int32], %y: float32) { (%x + %k, tanh(%y)) }")
    inputs = [(np.array(k, "int32"), np.int32([1, 2]), np.array(1, "float32")) for k in (3, 4)]
    spelling = spelling_with(module, "x + k", "main(k, x, y)\n", numbers=True)
    with monkeypatch.context() as patch:
        planted.drop_guard(patch.setattr)
        failure, script = reduced(module, inputs, Route(targets=("torch-aot",), spelling=spelling))
        assert failure.symptom == "torch-dynamo: wrong-result by scalars-as-numbers"
        assert len(failure.suspect.inputs) == 2
        assert "tanh" not in script
        with pytest.raises(AssertionError, match="expected"):
            run_script(script, tmp_path)
    run_script(script, tmp_path)


def test_programs_share_one_build_of_inductor_and_each_gets_its_own_results(format_, monkeypatch):
    bodies = ("%x * %x", "sum(%x, axis=[1])", "if (sum(%x) > 0f) { %x } else { negative(%x) }")
    modules, inputs = [parse(MAIN.format(each)) for each in bodies], [(X,), (-X,)]
    built = format_.build_together("torch-inductor", [(format_.export(each), inputs) for each in modules])
    assert set(built) == {0, 1, 2}
    monkeypatch.setattr(torch._inductor.codecache.CppPythonBindingsCodeCache, "load_pybinding", None)
    assert all(agrees(modules[at], built[at], [x.copy()]) for at in built for (x,) in inputs)


def test_a_crash_is_named_by_where_it_arose_and_a_refusal_is_no_crash(format_):
    def raised(function, backend):
        torch._dynamo.reset()
        with pytest.raises(RuntimeError) as caught:
            torch.compile(function, backend=backend, fullgraph=True)(torch.ones(2))
        return format_.explain(caught.value)

    crash = raised(
        lambda x: x + 1, lambda graph, inputs: graph.graph.erase_node(next(iter(graph.graph.nodes)))
    )
    assert isinstance(crash, Fault)
    assert crash.cause == "in erase_node, Tried to erase Node"
    assert isinstance(raised(lambda x: x + 1 if x.sum() > 0 else x, "eager"), Unsupported)


def test_a_failure_that_needs_a_spelling_is_named_after_it(monkeypatch):
    variable = torch._dynamo.variables.ListVariable
    call_method = variable.call_method

    def without_appending(self, tx, name, args, kwargs):
        return call_method(self, tx, *(("copy", []) if name == "append" else (name, args)), kwargs)

    monkeypatch.setattr(variable, "call_method", without_appending)
    module = parse(MAIN.format("let %r = ref(%x); ref_write(%r, negative(%x)); ref_read(%r)"))
    spelling = spelling_with(module, "r = [x]", "r.append(", "@compiled\ndef main")
    failure, _ = reduced(module, [(X,)], Route(targets=("torch-dynamo",), spelling=spelling))
    assert failure.symptom == "torch-dynamo: wrong-result by ref-as-list-end"


@pytest.mark.parametrize("dtype", ["bfloat16", "float16"])
def test_a_script_passes_once_its_bug_is_gone(dtype, monkeypatch, tmp_path):
    module = parse(f"def @main(%x: Tensor[(2), {dtype}]) {{ abs(%x) }}")
    with monkeypatch.context() as patch:
        patch.setattr(torch, "abs", torch.neg)
        _, script = reduced(module, [(np.array([0.1, 0.7], dtype),)], Route(targets=("torch-plain",)))
        with pytest.raises(AssertionError, match="expected"):
            run_script(script, tmp_path)
    run_script(script, tmp_path)


def test_an_exception_that_only_dynamo_sees_is_a_crash(format_):
    def raising(x):
        if torch.compiler.is_compiling():
            raise ValueError
        return x + 1

    with pytest.raises(RuntimeError) as caught:
        torch.compile(raising, backend="eager", fullgraph=True)(torch.ones(2))
    assert format_.explain(caught.value).cause == "by an exception that the program does not raise"


def test_errors_in_the_cpp_are_told_apart_by_the_operator_and_not_by_the_types(format_):
    def cause(operator, type_):
        output = f"k.cpp:25:43: error: no match for '{operator}' (operand types are '{type_}' and 'int')"
        return format_.explain(torch._inductor.exc.CppCompileError(["g++"], output)).cause

    assert cause("operator+", "VecMask") == cause("operator+", "float") != cause("operator==", "VecMask")


def test_a_failure_keeps_its_spelling_when_other_operators_are_taken_out(monkeypatch):
    monkeypatch.setattr(torch, "stack", lambda parts: parts[0][None] + 1)
    module = parse(MAIN.format("let %r = ref(abs(%x)); ref_read(%r)"))
    spelling = spelling_with(module, "torch.stack([r])", "main(x)\n")
    with Lab(Catalog((), "torch-plain")) as lab:
        route = Route(targets=("torch-plain",), spelling=spelling)
        minimizer = Minimizer(lab, lab.examine(module, [Case((X,))], [route], Limits()).failure, Limits())
        minimizer.narrow()
        assert minimizer.take_out({"abs"})
    assert minimizer.failure.symptom == "torch-plain: wrong-result by read-as-stack"
