"""`verify` on two ONNX files."""

import onnx
import pytest
from support.in_process import ircheck

from ircheck import verify

MODEL = '<ir_version: 10, opset_import: ["": 18]> g (float[2] x, float[2] y) => (float[2] z) {{ {} }}'
CAPPED = "most = Constant<value_float = 1000000.0>()  larger = Max(x, y)  z = Min(larger, most)"


@pytest.mark.parametrize(
    ("after", "status", "said"),
    [
        ("z = Max(y, x)", 0, "proved"),
        ("z = Min(x, y)", 1, "counterexample"),
        (CAPPED, 1, "counterexample"),
        # It differs on a NaN, and in the sign of a zero.
        ("first = Greater(x, y)  z = Where(first, x, y)", 3, "which is left open"),
    ],
)
def test_a_counterexample_rests_on_nothing_that_onnx_leaves_open(tmp_path, after, status, said):
    (tmp_path / "before.ONNXTXT").write_text(MODEL.format("z = Max(x, y)"))
    (tmp_path / "after.onnxtxt").write_text(MODEL.format(after))
    printed = ircheck("verify", "before.ONNXTXT", "after.onnxtxt", cwd=tmp_path, status=status).stdout
    assert said in printed
    inputs = "".join(line for line in printed.splitlines() if line.startswith("  %"))
    assert "nan" not in inputs
    assert "inf" not in inputs


def write(path, inputs, outputs, nodes):
    ends = [", ".join(f"float[2] {name}" for name in each) for each in (inputs, outputs)]
    path.write_text(f'<ir_version: 10, opset_import: ["": 18]> g ({ends[0]}) => ({ends[1]}) {{ {nodes} }}')


@pytest.mark.parametrize(
    ("inputs", "outputs", "nodes", "status"),
    [
        ("bac", "zy", "y = Sub(a, b)  z = Abs(a)", 0),
        ("bac", "yz", "y = Sub(b, a)  z = Abs(b)", 1),
        ("abc", "zy", "z = Sub(a, b)  y = Abs(a)", 1),
        ("ba", "yz", "y = Sub(a, b)  z = Abs(a)", 0),
        ("pbr", "st", "s = Sub(p, b)  t = Abs(p)", 0),
        ("bpr", "yz", "y = Sub(b, p)  z = Abs(b)", 2),
        ("abc", "y", "y = Sub(a, b)", 2),
    ],
)
def test_inputs_and_outputs_are_matched_by_name(tmp_path, inputs, outputs, nodes, status):
    write(tmp_path / "before.onnxtxt", "abc", "yz", "y = Sub(a, b)  z = Abs(a)")
    write(tmp_path / "after.onnxtxt", inputs, outputs, nodes)
    done = ircheck("verify", "before.onnxtxt", "after.onnxtxt", cwd=tmp_path, status=status)
    assert ("cannot be matched" in done.stderr) == (status == 2)


def test_models_in_memory_are_matched_by_name_too():
    before, after = (onnx.parser.parse_model(MODEL.format(f"z = Sub({x})")) for x in ("x, y", "y, x"))
    after.graph.input.reverse()
    assert verify(before, after).verdict == "counterexample"
