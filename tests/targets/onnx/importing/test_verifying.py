"""`verify` on two ONNX files."""

import pytest
from support.in_process import ircheck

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
