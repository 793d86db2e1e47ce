"""A stored finding names its spelling by number, so each number must keep its meaning in later releases.

A new way to write a program belongs to numbers that no release has drawn. Change a digest only if the
stored findings still meet their bugs, as when an exporter merely names its variables differently.
"""

import hashlib

import pytest

from ircheck import parse
from ircheck.targets.torch.exporting import to_python
from ircheck.targets.torch.exporting.style import Style

SPELLINGS = range(300)
CLOSURES = """
type Box { Full(Tensor[(2, 3), float32]), Empty }

def @opened(%box: Box, %other: Tensor[(2, 3), float32]) -> Tensor[(2, 3), float32] {
  match (%box) { Full(%held) => %held + %other, Empty => %other }
}

def @main(%x: Tensor[(2, 3), float32], %steps: int32) {
  let %r = ref(%x);
  let %bump = fn (%by: Tensor[(2, 3), float32]) { ref_write(%r, ref_read(%r) * %by); ref_read(%r) };
  let %picked = if (%steps > 1) { %x - 1f } else { nn.relu(%x) };
  (@opened(Full(%bump(%picked)), %x), ref_read(%r))
}"""
GRAPH = """
def @main(%x: Tensor[(?, 3), float32], %flag: bool) {
  let %y = if (%flag) { clip(%x, a_min=0f, a_max=6f) } else { %x * 2f };
  sum(transpose(nn.relu(%y + 1f)), axis=[0])
}"""


def digest(texts):
    return hashlib.sha256("\n".join(texts).encode()).hexdigest()[:16]


def outline(model):
    """Not its bytes, which depend on the version of `onnx`."""
    nodes = [(x.op_type, *x.input, *(each.name for each in x.attribute)) for x in model.graph.node]
    return repr((model.opset_import[0].version, [each.name for each in model.graph.initializer], nodes))


def test_torch_spellings_keep_their_meaning():
    module = parse(CLOSURES)
    styles = [Style(number) for number in SPELLINGS]
    written = [f"{style.scope} {style.dynamic} {to_python(module, style)}" for style in styles]
    assert len(set(written)) > 250
    assert digest(written) == "dee82d492e61fc24"


def test_onnx_spellings_keep_their_meaning():
    pytest.importorskip("onnx")
    from ircheck.targets.onnx.exporting import to_onnx

    module = parse(GRAPH)
    written = [outline(to_onnx(module, number)) for number in SPELLINGS]
    assert len(set(written)) > 150
    assert digest(written) == "0defe9486e94c797"
