"""Plain PyTorch on exported programs. Nothing here is compiled."""

import re
from collections import Counter

import numpy as np
import pytest

from ircheck import Unsupported, parse
from ircheck.generators import PROFILES, graph_at, program_at
from ircheck.interpreter import interpret
from ircheck.ir.runs import NO_HOOKS, Budget
from ircheck.oracles.agreement import Reference, check_target
from ircheck.oracles.compare import run_difference
from ircheck.targets.interface import Untested
from ircheck.targets.kit import registry
from ircheck.targets.torch.exporting import CHOICES, SPELLING_SWITCHES, to_python
from ircheck.targets.torch.exporting.style import SCALARS, Style

BUDGET = Budget(2_000, 1 << 24)
X = np.float32([[1, 2, 3], [-4, 5, 0.5]])
COUNTER = """
def @main(%x: Tensor[(2, 3), float32]) {
  let %r = ref(%x);
  let %own = ref(%x);
  let %bump = fn (%s) {
    ref_write(%s, ref_read(%s) + 1f);
    ref_write(%own, reverse(ref_read(%own), axis=0));
    ref_read(%s)
  };
  let %before = ref_read(%r);
  (ref_read(%r) - %bump(%r) * ref_read(%r), %before, %x, ref_read(%own), ref_read(%r))
}"""


@pytest.fixture
def plain():
    pytest.importorskip("torch")
    return registry.find_backend("torch-plain")


def run(plain, module, spelling, args):
    return plain.build(plain.format.export_spelled(module, spelling), module)(args, BUDGET, NO_HOOKS)


def test_generated_programs_mean_what_they_do_here(plain):
    verdicts = Counter()
    for index in range(150):
        program = (graph_at if index % 3 == 0 else program_at)(5, index, PROFILES["torch"])
        module, args = program.module, program.inputs[0]
        reference = Reference(module, args, BUDGET, interpret(module, args, BUDGET))
        try:
            built = plain.build(plain.format.export_spelled(module, index), module)
            verdict = check_target(reference, plain, built)
        except Exception as error:
            assert isinstance(plain.format.explain(error), Unsupported), (index, error)
            continue
        verdicts[type(verdict).__name__] += 1
        # PyTorch's vectorized fmod gives NaN when the quotient overflows.
        assert type(verdict).__name__ != "Disagree" or "got nan" in verdict.message, (index, verdict.message)
    assert verdicts["Agree"] >= 115


def test_every_spelling_of_a_ref_keeps_the_order_of_reads_and_writes(plain):
    module = parse(COUNTER)
    expected = interpret(module, [X])
    untried = set(SPELLING_SWITCHES)
    for spelling in range(3_000):
        style = Style(spelling)
        taken = untried.intersection(map(style.switch, CHOICES)).difference(SCALARS.switches)
        if spelling < 300 or taken:
            assert run_difference(expected, run(plain, module, spelling, [X])) is None, spelling
            text = to_python(module, style).text
            untried -= {x for x in taken if to_python(module, Style(spelling, frozenset([x]))).text != text}
    assert untried == set(SCALARS.switches)


def test_refs_are_spelled_in_all_the_promised_ways():
    module = parse(COUNTER)
    text = "".join(to_python(module, Style(spelling)).text for spelling in range(600))
    for way in (
        "nonlocal own",
        "s.value =",
        "s[0] =",
        "s.add_(",
        "column_holding(x)",
        "def step(",
        "graph_break",
    ):
        assert way in text


def test_a_branch_is_an_if_or_a_cond_unless_it_writes():
    branch = "def @main(%x: float32) {{ let %r = ref(%x); if (%x > 0f) {{ {}; %x + %x }} else {{ %x }} }}"
    pure, writing = [
        {"cond(" in to_python(parse(branch.format(first)), Style(spelling)).text for spelling in range(30)}
        for first in ("ref_read(%r)", "ref_write(%r, 1f)")
    ]
    assert (pure, writing) == ({False, True}, {False})


def test_cutting_a_part_away_does_not_respell_the_rest():
    kept = "let %a = maximum(%x, %x) - %x;"
    whole, part = [
        parse(f"def @main(%x: float32) {{ {x} {kept} %a }}") for x in ("let %b = exp(%x) - %x;", "")
    ]
    for spelling in range(30):
        [line] = re.findall(r" a = .*", to_python(part, Style(spelling)).text)
        assert line in to_python(whole, Style(spelling)).text


def test_names_that_python_has_a_use_for_are_changed(plain):
    module = parse("""
        type T { None_, Ref(int32) }
        def @run(%torch: int32) { abs(%torch) }
        def @main(%lambda: int32, %max: int32) {
          match (Ref(@run(%lambda))) { Ref(%compiled) => maximum(%compiled, %max), _ => 0 }
        }""")
    args = [np.array(-7, "int32"), np.array(3, "int32")]
    assert {run(plain, module, spelling, args).result().item() for spelling in range(20)} == {7}


def test_a_shift_drops_high_bits_even_where_scalars_are_python_numbers(plain):
    module = parse("def @main(%x: int32) { left_shift(%x, 30) }")
    assert {run(plain, module, each, [np.array(5, "int32")]).result().item() for each in range(20)} == {
        1 << 30
    }


def test_a_size_is_inferred_beside_an_empty_axis(plain):
    module = parse("def @main(%x: Tensor[(?, 6), float32]) { reshape(%x, newshape=[0, 2, -1]) }")
    assert run(plain, module, 0, [np.zeros((0, 6), "float32")]).result().shape == (0, 2, 3)


def test_a_value_with_no_tensor_in_it_can_be_shown(plain):
    module = parse("def @main(%x: int32) { debug(()); %x }")
    assert run(plain, module, 0, [np.array(1, "int32")]).debug == ((),)


@pytest.mark.parametrize(
    ("body", "shape"),
    [
        ("max(%x, axis=[-3])", (0, 0, 1)),
        ("min(%x, axis=[1])", (0, 0, 1)),
        ("nn.conv1d(%x, %x)", (1, 0, 1)),
    ],
)
def test_an_empty_input_that_pytorch_has_its_own_rule_for_is_not_judged(plain, body, shape):
    module = parse(f"def @main(%x: Tensor[(?, ?, 1), float32]) {{ {body} }}")
    with pytest.raises(Untested, match="empty"):
        run(plain, module, 0, [np.zeros(shape, "float32")])
