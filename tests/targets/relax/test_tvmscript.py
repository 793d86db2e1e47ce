import sys
import textwrap

import pytest
from support.in_process import ircheck, ircheck_json

from ircheck import parse

tvm = pytest.importorskip("tvm")

MODEL = """\
@I.ir_module
class Model:
    @R.function
    def forward(x: R.Tensor(["n", 2], "int32")):
        with R.dataflow():
            bias = R.add(R.const([1, 2], "int32"), R.const(3, "int32"))
            unused = R.negative(x)
            y = R.subtract(x, bias)
            R.output(y)
        return y
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "model.py").write_text(MODEL)
    return tmp_path


def test_a_module_is_checked_run_optimized_and_verified(folder):
    assert "1 passed" in ircheck("check", "model.py", "--target", "relax", cwd=folder).stdout
    assert ircheck_json("run", "model.py", cwd=folder)["results"][0]["shape"][1] == 2
    folded = ircheck("opt", "model.py", "--passes", "relax.FoldConstant", cwd=folder).stdout
    assert "[4, 5]" in folded
    parse(folded)
    verified = ircheck_json("verify", "model.py", "--passes", "relax.FoldConstant", cwd=folder)
    assert verified["verdict"] == "proved"


def test_two_modules_that_differ_give_a_counterexample(folder):
    (folder / "other.py").write_text(MODEL.replace("R.subtract(x, bias)", "R.subtract(bias, x)"))
    assert ircheck_json("verify", "model.py", "other.py", cwd=folder, status=1)["verdict"] == "counterexample"


def test_a_module_is_reduced_to_a_case_file(folder):
    (folder / "doubled.py").write_text(
        "from ircheck import Pass, parse, to_text\n"
        "def doubled(module):\n"
        "    return parse(to_text(module, True).replace(' - ', ' + '))\n"
    )
    reduced = ircheck("reduce", "model.py", "--passes", "doubled.py:doubled", cwd=folder).stdout
    assert " - " in reduced
    assert "negative" not in reduced


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("R.negative(x)", "R.negative(z)", "model.py:7:13: Undefined variable: z"),
        ("R.negative(x)", "R.cumprod(x)", "model.py:7:22: ircheck cannot import the operator cumprod"),
        ("R.negative(x)", 'metadata["ir.GenericConst"][0]', "model.py:7:13: its constants are missing"),
        ("R.negative(x)", 'R.add(x, R.const([1, 2, 3], "int32"))', "model.py:7:13: In relax.add, the first"),
        ("        return y\n", "        return y\nOther = Model.clone()\n", "defines Model and Other"),
        ("R.negative(x)", "R.negative(x", "model.py:7:"),
        ("@I.ir_module", "import nowhere\n@I.ir_module", "model.py:1:1: ModuleNotFoundError"),
        ('["n", 2], "int32"', 'dtype="int32"', "leaves a rank or a dtype open"),
    ],
)
def test_bad_input_is_located(folder, old, new, message):
    (folder / "model.py").write_text(MODEL.replace(old, new))
    assert message in ircheck("run", "model.py", cwd=folder, status=2).stderr


def test_a_function_needs_no_module_around_it(folder):
    function = textwrap.dedent(MODEL.partition("Model:\n")[2])
    (folder / "model.py").write_text(function)
    (folder / "model.json").write_text(tvm.ir.save_json(tvm.script.from_source(function)))
    assert "2 passed" in ircheck("check", "model.py", "model.json", "--target", "relax", cwd=folder).stdout


def test_a_pass_without_its_prefix_is_explained(folder):
    assert "relax.FuseOps" in ircheck("check", "model.py", "--passes", "FuseOps", cwd=folder, status=2).stderr


def test_python_is_run_only_when_it_is_named_and_holds_a_module(folder):
    (folder / "model.py").write_text("open('ran', 'w')\n" + MODEL)
    (folder / "other.py").write_text("open('ran', 'w')\n")
    (folder / "a.rly").write_text("def @main() { 1 }")
    assert ircheck_json("check", ".", cwd=folder)["files"] == 1
    assert "must hold an @I.ir_module" in ircheck("check", "other.py", cwd=folder, status=2).stderr
    assert not (folder / "ran").exists()


NETWORK = """\
n = TypeVar("n")

@I.ir_module
class Network:
    @R.function
    def forward(
        x: R.Tensor((n, 300), "float32"), w: R.Tensor((300, 40), "float32"), g: R.Tensor((40,), "float32")
    ):
        return R.nn.softmax(R.nn.gelu(R.nn.rms_norm(R.matmul(x, w), g, axes=[-1])))
"""
PASSES = """\
from tvm import relax

def replacing(name, rewrite):
    @relax.expr_functor.mutator
    class Replace(relax.PyExprMutator):
        def visit_call_(self, call):
            call = self.visit_expr_post_order(call)
            return rewrite(*call.args) if getattr(call.op, "name", "") == name else call

    return relax.transform.function_pass(lambda f, mod, _: Replace(mod).visit_expr(f), opt_level=0)

no_gelu = replacing("relax.nn.gelu", relax.op.nn.relu)
no_norm = replacing("relax.nn.rms_norm", relax.op.multiply)
wrong_axis = replacing("relax.nn.softmax", lambda x: relax.op.nn.softmax(x, axis=0))
same_axis = replacing("relax.nn.softmax", lambda x: relax.op.nn.softmax(x, axis=1))
raising = replacing("relax.nn.gelu", lambda x: {}["missing"])

def unwrapped(mod):
    return relax.transform.DeadCodeElimination()(mod)
"""


@pytest.fixture
def network(tmp_path, monkeypatch):
    (tmp_path / "network.py").write_text(NETWORK)
    (tmp_path / "rewrites.py").write_text(PASSES)
    monkeypatch.delitem(sys.modules, "rewrites", raising=False)
    monkeypatch.syspath_prepend(tmp_path)
    return lambda command, name, *more, status: ircheck(
        command, "network.py", "--passes", f"rewrites.py:{name}", *more, cwd=tmp_path, status=status
    )


@pytest.mark.parametrize("name", ["no_gelu", "no_norm", "wrong_axis"])
def test_a_wrong_pass_on_a_network_is_caught(network, name):
    assert f"{name}: wrong-result" in network("check", name, status=1).stdout


def test_a_right_pass_on_a_network_passes(network):
    assert "1 passed" in network("check", "same_axis", status=0).stdout


def test_a_pass_is_verified_on_the_operators_that_the_file_has(network, tmp_path):
    (tmp_path / "network.py").write_text(NETWORK.replace("300", "1").replace("40", "2").replace("(n,", "(1,"))
    assert "counterexample" in network("verify", "no_norm", status=1).stdout
    assert "cannot be reduced" in network("reduce", "no_norm", status=2).stderr
    assert "erf" in network("reduce", "no_gelu", status=0).stdout


def test_mistakes_in_a_pass_point_to_the_cause(network):
    assert "rewrites.py:16" in network("check", "raising", status=1).stdout
    assert "relax_pass" in network("check", "unwrapped", status=2).stderr
