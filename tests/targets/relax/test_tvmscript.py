import pytest
from support.in_process import ircheck, ircheck_json

from ircheck import parse

pytest.importorskip("tvm")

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
    assert verified["verdict"] == "bounded"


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
        ("R.negative(x)", "R.negative(x", "model.py:7:"),
        ("@I.ir_module", "import nowhere\n@I.ir_module", "model.py:1:1: ModuleNotFoundError"),
        ("@R.function", "@R.function(private=True)", "model.py: the module needs a Relax function called"),
        ('["n", 2], "int32"', 'dtype="int32"', "leaves a rank or a dtype open"),
    ],
)
def test_bad_input_is_located(folder, old, new, message):
    (folder / "model.py").write_text(MODEL.replace(old, new))
    assert message in ircheck("run", "model.py", cwd=folder, status=2).stderr


def test_python_is_run_only_when_it_is_named_and_holds_a_module(folder):
    (folder / "model.py").write_text("open('ran', 'w')\n" + MODEL)
    (folder / "other.py").write_text("open('ran', 'w')\n")
    (folder / "a.rly").write_text("def @main() { 1 }")
    assert ircheck_json("check", ".", cwd=folder)["files"] == 1
    assert "must hold an @I.ir_module" in ircheck("check", "other.py", cwd=folder, status=2).stderr
    assert not (folder / "ran").exists()
