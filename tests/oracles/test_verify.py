import numpy as np
import pytest
from support.optimizes import module_of
from support.transformations import BOUNDED, DYNAMIC, FLOAT, INT, INTS, LIST, PROVED, WRONG, modules

import ircheck
from ircheck import builder as b
from ircheck.generators import DEFAULT, program_at
from ircheck.interpreter import interpret
from ircheck.ir.dims import DimVar
from ircheck.ir.runs import Budget, Returned
from ircheck.oracles.compare import run_difference
from ircheck.oracles.verify import Bounds, deciding, verify
from ircheck.oracles.verify import pair as pair_module
from ircheck.passes import PASSES

BUDGET = Budget(steps=1_000)


@pytest.fixture
def no_samples(monkeypatch):
    """So that no lucky input hides a wrong proof."""
    monkeypatch.setattr(deciding, "_SAMPLES", 0)


@pytest.mark.parametrize("name", WRONG)
def test_a_wrong_transformation_gives_an_input_that_shows_it(name, no_samples):
    before, after = modules(*WRONG[name])
    result = verify(before, after, symbolic_steps=20_000)
    assert result.verdict == "counterexample", result.reason
    expected = interpret(before, result.args, BUDGET)
    assert isinstance(expected.outcome, Returned)
    assert run_difference(expected, interpret(after, result.args, BUDGET))


@pytest.mark.parametrize("name", PROVED)
def test_a_right_transformation_is_proved(name):
    result = ircheck.verify(*modules(*PROVED[name]))
    assert result.verdict == "proved", result.reason


@pytest.mark.parametrize("name", BOUNDED)
def test_recursion_lists_and_sizes_that_no_formula_covers_are_only_bounded(name):
    result = verify(*modules(*BOUNDED[name]))
    assert (result.verdict, result.bounds) == ("bounded", Bounds()), result.reason


@pytest.mark.parametrize(
    ("params", "measure", "bound"),
    [
        (INT, "%x + 0 * @triangle(%x)", "recursion"),
        (LIST, "@length(%l)", "data"),
        (DYNAMIC, "@size(%v)", "size"),
    ],
)
def test_each_bound_covers_just_what_it_says(params, measure, bound, no_samples, monkeypatch):
    monkeypatch.setattr(deciding._Inquiry, "_refuted", lambda *_: None)
    pair = modules(params, measure, f"minimum({measure}, 3)")
    narrow = verify(*pair, bounds=Bounds(**{bound: 3}))
    assert narrow.verdict == "bounded"
    assert "up to 3" in narrow.reason
    assert verify(*pair, bounds=Bounds(**{bound: 4})).verdict == "counterexample"


@pytest.mark.parametrize("limit", [6, 20, 700])
@pytest.mark.parametrize(
    ("params", "measure"),
    [(INT, "%x + 0 * @triangle(%x)"), (LIST, "@length(%l)"), (DYNAMIC, "@size(sort(%v))")],
)
def test_a_difference_past_a_constant_is_found(params, measure, limit, no_samples):
    assert verify(*modules(params, measure, f"minimum({measure}, {limit})")).verdict == "counterexample"


def test_the_default_bounds_reach_past_a_constant(no_samples):
    rare = "if (@length(%l) == 6) { if (@sum(%l) == 7654321) { 1 } else { 0 } } else { 0 }"
    assert verify(*modules(LIST, rare, "0")).verdict == "counterexample"
    assert verify(*modules(LIST, "@length(%l) + 11", "@count(%l, 11)")).bounds.data == 12


@pytest.mark.parametrize(
    ("name", "bounds"),
    [
        ("accumulate a sum", Bounds(recursion=0)),
        ("sum with an accumulator", Bounds(data=1)),
        ("end a running sum", Bounds(size=0)),
        ("end a running sum", Bounds(size=1)),
    ],
)
def test_bounds_that_leave_hardly_any_input_give_no_verdict(name, bounds):
    result = verify(*modules(*BOUNDED[name]), bounds=bounds)
    assert result.verdict == "unknown"
    assert "hardly any" in result.reason


@pytest.mark.parametrize(
    ("params", "body"),
    [
        (INT, "%x / 0"),
        (INT, "%x / (%x * 2 - %x - %x)"),
        (INT, "if (%x > 100) { @triangle(%x) } else { 1 / 0 }"),
        (DYNAMIC, "sum(sort(sort(reshape(%v, newshape=[-1, 100]))))"),
        (DYNAMIC, "sum(%v) / (@size(%v) * 0)"),
        (DYNAMIC, "sum(%v / (%v - %v))"),
        (DYNAMIC, 'sum(reshape(arange(0, sum(%v) - sum(%v) + 2, 1, dtype="int32"), newshape=[3]))'),
    ],
)
def test_nothing_is_proved_of_a_source_that_hardly_returns_within_the_bounds(params, body, no_samples):
    result = verify(*modules(params, body, body.replace("sort(sort", "(sort")))
    assert result.verdict == "unknown"
    assert "no input" in result.reason


def test_a_loop_that_no_input_ends_uses_up_the_steps():
    result = verify(*modules(INT, "@spin(1)", "0"), symbolic_steps=50_000)
    assert (result.verdict, result.reason) == ("unknown", "symbolic evaluation ran out of steps")


@pytest.mark.parametrize(("shape", "size"), [("?, ?, ?", 2), ("?, ?, ?, ?, ?, 8", 1)])
def test_running_out_of_steps_leaves_the_narrower_bounds_that_were_covered(shape, size):
    pair = modules(f"%v: Tensor[({shape}), int32]", "cumsum(%v)", "cumsum(reshape(%v, newshape=[-1]))")
    result = verify(*pair, symbolic_steps=20_000)
    assert (result.verdict, result.bounds.size) == ("bounded", size)
    assert f"sizes up to {size}; with wider bounds" in result.reason


def test_with_no_solver_steps_a_hard_question_stays_open():
    assert verify(*modules(*PROVED["floor a half"]), solver_steps=0).reason == "the solver ran out of steps"


def test_what_a_transcendental_function_gives_is_not_known():
    result = verify(*modules(FLOAT, "exp(%x) < 0f", "False"))
    assert result.verdict == "unknown"
    assert "uninterpreted" in result.reason


def test_a_counterexample_that_does_not_replay_is_unknown(monkeypatch, no_samples):
    monkeypatch.setattr(pair_module, "check_refinement", lambda *_: None)
    result = verify(*modules(*WRONG["one integer is special"]))
    assert (result.verdict, result.args) == ("unknown", None)


def test_functions_are_not_taken_to_be_equal():
    pair = modules(INT, "fn () { %x }", "fn () { 0 }")
    assert verify(*pair).verdict == "counterexample"
    assert verify(*modules("%f: fn () -> int32", "%f()", "%f()")).verdict == "unknown"


def test_functions_that_only_a_long_input_returns_are_not_passed_over():
    body = "if (@length(%l) > 2) {{ Cons(fn () {{ {} }}, Nil) }} else {{ Nil }}"
    assert verify(*modules(LIST, body.format(1), body.format(2))).verdict in ("unknown", "counterexample")


def test_rounding_is_no_counterexample_for_a_pass_that_reorders_floats():
    assert verify(*modules(*WRONG["divide by a reciprocal"]), reorders_floats=True).verdict == "unknown"
    assert verify(*modules(FLOAT, "%x / 3f", "%x * 3f"), reorders_floats=True).verdict == "counterexample"


def test_arguments_that_map_args_moves_are_followed():
    before = module_of("def @main(%x: int32, %y: int32, %z: int32, num_input=1) { %x + %y - %z }")
    bundle = PASSES["bundle-params"]
    assert verify(before, bundle(before), map_args=bundle.map_args).verdict == "proved"
    rare = modules(INTS, "%x", "if (%y == 8675309) { 0 } else { %y }")
    assert verify(*rare, map_args=lambda _, args: args[::-1]).args[0] == 8675309


@pytest.mark.parametrize(
    "map_args",
    [
        lambda _, args: [args[0] + np.int32(0)],
        lambda _, args: [np.int32(0) if args[0] == 8675309 else args[0]],
        lambda _, args: [args[0] * np.int32(0) if isinstance(args[0], np.ndarray) else args[0]],
    ],
)
def test_map_args_that_computes_gives_no_proof(map_args):
    assert verify(*modules(INT, "%x * 0", "%x * 0"), map_args=map_args).verdict == "unknown"


def test_two_dimensions_with_one_name_belong_to_two_tensors(no_samples):
    def module(returned):
        params = {name: b.tensor("int32", DimVar("n")) for name in "vw"}
        with b.module() as built, b.function("main", params) as main:
            first = [b.op.take(param, 0) for param in main.params]
            b.ret(first[returned])
        return built.module

    assert verify(module(0), module(1)).verdict == "counterexample"


def test_modules_of_different_types_are_refused():
    with pytest.raises(ircheck.InputError, match="had the type"):
        verify(*modules(INT, "%x", "%x > 0"))


@pytest.mark.parametrize("other", ["Rare(float32)", "Rare(int32, int32)", "Renamed(int32)"])
def test_a_data_type_with_another_definition_is_another_type(other, no_samples):
    text = "type Inner {{ Usual, {} }} type Outer[A] {{ Holds(A, Inner) }} def @main(%o: Outer[int8]) {{ 0 }}"
    before, after = (module_of(text.format(each)) for each in ("Rare(int32)", other))
    with pytest.raises(ircheck.InputError, match="Inner, whose definition has changed"):
        verify(before, after)
    assert "definition has changed" in verify(before, after, map_args=lambda _, args: args).reason
    assert verify(before, module_of(text.format("Rare(int32)"))).verdict == "proved"


def test_a_result_that_is_slow_but_ends_is_no_counterexample(monkeypatch):
    monkeypatch.setattr(deciding, "_SAMPLES", 1)
    pair = modules(INT, "%x + 2050477040", "@loop(300000, %x)")
    assert verify(*pair, symbolic_steps=1_000).verdict == "unknown"


def test_a_result_that_recurses_deeper_than_its_source_gets_the_wider_bounds():
    pair = modules(
        "%x: int8",
        'let %n = clip(cast(%x, dtype="int32"), a_min=0, a_max=7); %n * (%n + 1) / 2',
        '@triangle(clip(cast(%x, dtype="int32"), a_min=0, a_max=7))',
    )
    assert verify(*pair).verdict == "proved"
    assert "beyond the bounds" in verify(*pair, bounds=Bounds(recursion=4)).reason


def test_pe_and_dce_are_verified_on_most_generated_programs():
    verdicts = []
    for index in range(20):
        before = program_at(0, index, DEFAULT).module
        verdicts.append(verify(before, PASSES["dce"](PASSES["pe"](before)), solver_steps=500_000).verdict)
    assert "counterexample" not in verdicts
    assert verdicts.count("unknown") <= 4


def of_floats(body):
    return ircheck.parse(f"def @main(%x: Tensor[(40), float32]) {{ {body} }}")


def test_a_counterexample_avoids_what_is_assumed_away(monkeypatch):
    monkeypatch.setattr(deciding, "generate_inputs", lambda *_: [(np.full(40, np.inf, "float32"),)])
    before, after = of_floats("negative(%x)"), of_floats("abs(%x)")
    assert np.isinf(verify(before, after).args[0]).all()
    found = verify(before, after, assumes=["non-finite"])
    assert found.verdict == "counterexample"
    assert np.isfinite(found.args[0]).all()
    assert (found.args[0] > 0).any()


def test_a_difference_only_on_what_is_assumed_away_is_unknown():
    found = verify(of_floats("isnan(%x)"), of_floats("greater(%x, %x)"), assumes=["non-finite"])
    assert found.verdict == "unknown"
    assert "non-finite" in found.reason


def test_the_solver_is_asked_again_for_finite_inputs():
    before = ircheck.parse("def @main(%x: float32) { abs(%x) }")
    after = ircheck.parse(
        "def @main(%x: float32) { where(%x == 12345.5f, 0f, where(isnan(%x), 1f, abs(%x))) }"
    )
    found = verify(before, after, assumes=["non-finite"])
    assert (found.verdict, found.args[0]) == ("counterexample", 12345.5)
