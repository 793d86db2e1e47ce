"""Our programs in Relax: what TVM makes of them, against the interpreter."""

import importlib.util
import itertools
import subprocess
import sys

import numpy as np
import pytest

from ircheck import parse
from ircheck.generators import PROFILES, program_at
from ircheck.interpreter import interpret
from ircheck.ir import OpCall, walk
from ircheck.ir.runs import DEFAULT_BUDGET, NO_HOOKS, Returned
from ircheck.ops import OPERATORS
from ircheck.oracles.compare import run_difference
from ircheck.targets.interface import Unsupported
from ircheck.targets.kit.registry import load_format
from ircheck.targets.relax.spellings import SPELLINGS, can_say

needs_tvm = pytest.mark.skipif(not importlib.util.find_spec("tvm"), reason="TVM is not installed")

PROGRAMS = {
    "mutual recursion and a global as a value": """
        def @even(%n: int32) -> bool { if (%n == 0) { True } else { @odd(%n - 1) } }
        def @odd(%n: int32) -> bool { if (%n == 0) { False } else { @even(%n - 1) } }
        def @ask(%f: fn (int32) -> bool, %n: int32) -> bool { %f(%n) }
        def @main(%x: Tensor[(?), int32]) { (@ask(@even, sum(%x)), @ask(@odd, sum(%x))) }
    """,
    "a recursive closure with effects": """
        def @main(%x: Tensor[(?), int32]) {
          let %step = max(%x);
          let %go = fn (%n: int32) -> int32 { if (%n <= 0) { %n } else { %go(debug(%n) - %step) } };
          %go(7)
        }
    """,
    "named sizes, with arithmetic": """
        def @twice(%v: Tensor[(n), int32]) -> Tensor[(2 * n), int32] { concatenate((%v, %v)) }
        def @main(%x: Tensor[(?), int32]) {
          let %named = match_cast(%x, Tensor[(k), int32]);
          @twice(@twice(%named)) + tile(%named, reps=[4])
        }
    """,
    "a dataflow block on sizes that Relax has forgotten": """
        def @same(%v: Tensor[(?), int32]) -> Tensor[(?), int32] { %v }
        def @main(%x: Tensor[(?), int32]) {
          let %y = @same(%x);
          dataflow { let %a = %y * %x; let %b = %a - %y; output %b; }
          (%b + %y, shape_of(%y, dtype="int32"))
        }
    """,
    "a sum down to a size that is known only where it comes from": """
        def @forget(%v: Tensor[(?, ?), int32]) -> Tensor[(?, ?), int32] { %v }
        def @main(%x: Tensor[(?), int32]) {
          let %row = expand_dims(%x, axis=0);
          (collapse_sum_like(%row, @forget(%row)), collapse_sum_like(@forget(%row), %row))
        }
    """,
    "a slice with more axes than bounds": """
        def @main(%x: Tensor[(?), int32]) {
          strided_slice(stack((%x, %x * 2)), begin=[1], end=[2], strides=[], axes=[1, 0])
        }
    """,
    "operators that Relax spells otherwise": """
        def @main(%x: Tensor[(?), int32]) {
          let %halves = cast(%x, dtype="float32") - 2.5f;
          (round(%halves), unique(%x, return_counts=True), argwhere(%x - 2), argmax(%x), any(%x > 2))
        }
    """,
}


@needs_tvm
@pytest.mark.parametrize("text", PROGRAMS.values(), ids=PROGRAMS)
def test_tvm_gives_what_the_interpreter_gives(text):
    module = parse(text)
    built = load_format("relax").backends["relax"].compile(module)
    for x in ([2, 3, 2], [1, 5]):
        args = [np.int32(x)]
        assert run_difference(interpret(module, args), built(args, DEFAULT_BUDGET, NO_HOOKS)) is None


@needs_tvm
@pytest.mark.parametrize("declared", ["?, ?", "{}, {}", "?, {1}", "{0}, ?"])
@pytest.mark.parametrize("shape", [(0, 4), (4, 0), (2, 4)])
def test_reshapes_keep_their_meaning_when_a_pass_makes_them_anew(declared, shape):
    from tvm.relax import dpl, op

    relax, args = load_format("relax"), [np.arange(np.prod(shape), dtype="int32").reshape(shape)]
    inner, outer = dpl.wildcard(), dpl.wildcard()
    pattern = dpl.is_op("relax.reshape")(dpl.is_op("relax.reshape")(inner, dpl.wildcard()), outer)
    compared = 0
    for codes in itertools.product([[0, 1, -1], [-1, 0], [-1, 2], [1, -1], [0, 0, -1]], repeat=2):
        body = "dyn.reshape(dyn.reshape(%x, tensor({0}, dtype='int64')), tensor({1}, dtype='int64'))"
        text = f"def @main(%x: Tensor[({declared.format(*shape)}), int32]) {{ {body.format(*codes)} }}"
        module = parse(text.replace("'", '"'))
        calls = [each for each in walk(module.main) if isinstance(each, OpCall)]
        if isinstance((expected := interpret(module, args)).outcome, Returned) and all(map(can_say, calls)):
            ir = relax.export(module)
            ir["main"] = dpl.rewrite_call(pattern, lambda _, m: op.reshape(m[inner], m[outer]), ir["main"])
            assert run_difference(expected, interpret(relax.import_(ir, module), args)) is None, text
            compared += 1
    assert compared or str(0) in declared.format(*shape)


@needs_tvm
@pytest.mark.parametrize(
    "call", ["dyn.reshape(%y, tensor([3], dtype='int64'))", "%y + zeros(shape=[3], dtype='int32')"]
)
def test_a_call_that_can_only_trap_is_declined_and_is_no_crash(call):
    text = f"""def @main(%x: Tensor[(2), int32], %c: bool) {{
      let %y = dyn.reshape(%x, tensor([-1], dtype='int64'));
      if (%c) {{ sum({call}) }} else {{ 1 }}
    }}"""
    with pytest.raises(Unsupported, match="cannot fit"):
        load_format("relax").export(parse(text.replace("'", '"')))


@needs_tvm
def test_generated_programs_export_well_formed():
    relax = load_format("relax")
    for index in range(0, 400, 4):
        assert relax.problem(relax.export(program_at(0, index, PROFILES["relax"]).module)) is None


def test_every_operator_has_a_spelling_or_is_never_generated():
    unspelled = {name for name, each in OPERATORS.items() if not each.transparent} - set(SPELLINGS)
    assert unspelled == {
        *("expm1", "log1p", "sinh", "cosh", "asin", "acos", "atan", "asinh", "acosh", "atanh"),
        "scatter_elements",
    }
    assert unspelled.isdisjoint(PROFILES["relax"].operator_dtypes())


def test_the_profile_makes_only_calls_that_relax_can_say():
    profile = PROFILES["relax"]
    for index in range(150):
        for function in program_at(0, index, profile).module.functions.values():
            for call in (each for each in walk(function) if isinstance(each, OpCall)):
                assert call.op == "debug" or can_say(call)


def test_without_tvm_the_target_says_how_to_install_it(tmp_path):
    code = "import sys; sys.modules['tvm'] = sys.modules['tvm_ffi'] = None; import ircheck.__main__"
    line = [sys.executable, "-c", code, "fuzz", "--target", "relax", "--out", tmp_path]
    done = subprocess.run(line, capture_output=True, text=True, check=False)
    assert done.returncode == 2
    assert "pip install '.[tvm]'" in " ".join(done.stderr.split())
