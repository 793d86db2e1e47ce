import os
import subprocess

import numpy as np
import pytest
from support.command import ircheck_json

from ircheck.campaign.examine.lab import Lab
from ircheck.campaign.examine.routes import Route
from ircheck.campaign.findings.example import options_for
from ircheck.campaign.options import catalog_for, resolve
from ircheck.interpreter import interpret
from ircheck.ir.runs import DEFAULT_BUDGET, NO_HOOKS
from ircheck.ir.values import Data
from ircheck.oracles.compare import run_difference
from ircheck.targets.interface import Unsupported
from ircheck.targets.kit.interfaces import Fault, Reproducer
from ircheck.targets.kit.registry import load_format
from ircheck.text import parse

PYTHON = os.environ.get("IRCHECK_RELAY_PYTHON")
pytestmark = pytest.mark.skipif(not PYTHON, reason="IRCHECK_RELAY_PYTHON names no Python with TVM 0.19")

LISTS = parse("""
type List[A] { Cons(A, List[A]), Nil }
def @main(%list: List[(int8, bool)], %x: Tensor[(?), float32]) {
  let %scale = fn (%y: Tensor[(?), float32]) { %y * 1.2345678f };
  (Cons((3i8, True), %list), nn.leaky_relu(%scale(%x), alpha=0.123456789f))
}""")
ARGS = (Data("Cons", ((np.array(-1, "int8"), np.array(False)), Data("Nil"))), np.float32([2, 3]))
ORDER = """
def @main() -> int32 {
  let %first = ref(0);
  let %holder = ref(%first);
  ref_write(ref_read(%holder), (ref_write(%holder, ref(0)); 1));
  ref_read(%first)
}"""


@pytest.fixture
def relay():
    return load_format("relay")


def run_script(text):
    return subprocess.run([PYTHON, "-c", text], capture_output=True, text=True, check=False)


@pytest.mark.parametrize("target", ["relay-interp", "relay-vm", "relay-import"])
def test_data_tuples_and_floats_cross_both_ways(relay, target):
    run = relay.backends[target].compile(LISTS)(ARGS, DEFAULT_BUDGET, NO_HOOKS)
    assert run_difference(interpret(LISTS, ARGS), run) is None


def test_a_pass_leaves_its_input_alone(relay):
    source = relay.export(parse("def @main() { 1 + 2 }"))
    after = relay.passes["relay.PartialEvaluate"].rewrite(source)
    assert not relay.same(source, after)
    assert relay.same(source, relay.passes["relay.DeadCodeElimination"].rewrite(source))
    assert relay.import_(source).main.body.op == "add"


@pytest.mark.parametrize(
    "subject", ["L /*: [int8, bool] */", "Next(0f, L /*: [int8, bool] */)", "@same(L /*: [int8, bool] */)"]
)
def test_a_type_argument_that_only_a_hint_gives_is_exported(relay, subject):
    text = f"""type T[A, B] {{ L, R(B), Next(float32, T[A, B]) }}
    def @same[A](%x: A) -> A {{ %x }}
    def @main() {{ match? ({subject}) {{ R(%a) => () }} }}"""
    assert relay.problem(relay.export(parse(text))) is None


def test_the_virtual_machine_declines_refs(relay):
    with pytest.raises(Unsupported, match="no refs"):
        relay.backends["relay-vm"].compile(parse(ORDER))


def test_a_kernel_that_kills_its_process_is_an_abort(relay):
    divide = relay.backends["relay"].compile(parse("def @main(%x: int32) { 1 / %x }"))
    with pytest.raises(Fault, match="SIGFPE"):
        divide([np.array(0, "int32")], DEFAULT_BUDGET, NO_HOOKS)
    assert divide([np.array(1, "int32")], DEFAULT_BUDGET, NO_HOOKS).result() == 1


@pytest.mark.parametrize("target", ["relay", "relay-vm"])
def test_a_script_forgives_rounding_and_nothing_more(relay, target):
    data, floats = interpret(LISTS, ARGS).result()
    runs = [(ARGS, (data, floats + np.float32(error))) for error in (1e-4, 1e-2)]
    reproducer = Reproducer("", "wrong-result", LISTS, (), target, runs, {}, lambda x: np.full(x.shape, 1e-3))
    assert "expected [2.479" in run_script(relay.script(reproducer)).stderr


def test_a_script_keeps_wide_constants_wide(relay):
    module = parse('def @main() { tensor([0.1], dtype="float64") + 0f64 }')
    reproducer = Reproducer("", "crash", module, (), None, (), {})
    assert run_script(relay.script(reproducer)).returncode == 0


def test_a_wrong_pass_is_caught_and_its_script_fails_on_tvm_alone(relay, tmp_path):
    (tmp_path / "order.rly").write_text(ORDER)
    verdict = ircheck_json("verify", tmp_path / "order.rly", "--passes", "relay.PartialEvaluate", status=1)
    assert verdict["verdict"] == "counterexample"
    runs = (((), np.array(0, "int32")),)
    reproducer = Reproducer("", "wrong-result", parse(ORDER), ("relay.PartialEvaluate",), "relay", runs, {})
    assert "expected 0, got 1" in run_script(relay.script(reproducer)).stderr


def test_advice_on_tuning_is_not_taken_for_the_error(relay):
    generic = parse("""
    def @main(%x: int32, %m: Tensor[(1, 1), float32]) {
      (fn [B](%a: B) -> B { let %b = nn.matmul(%m, %m); let %c = 0 > %x; %a })(%m)
    }""")
    with pytest.raises(Fault) as raised:
        relay.backends["relay-vm"].compile(generic)
    assert raised.value.cause.startswith("Incorrect number of type args")


def test_a_replay_command_says_where_the_compiler_is():
    with Lab(catalog_for(resolve({"relay_python": PYTHON}, campaign=False))) as lab:
        assert options_for(lab, Route(targets=("relay",))) == ["--relay-python", PYTHON]
        assert options_for(lab, Route(targets=("llvm",))) == []
