"""Relax, for `test_conformance.py`."""

import importlib.util
import sys

FORMAT = "relax"
PYTHON = importlib.util.find_spec("tvm") and sys.executable
BACKENDS = ["relax", "relax-fused", "relax-import"]
IMPORTS = True
REFUSED = [
    "def @main(%x: int32) { ref_read(ref(%x)) }",
    "def @main(%x: Tensor[(2), int32]) { argmax(%x, select_last_index=True) }",
    "def @main(%x: Tensor[(1, 1, 1, 1), float32]) {"
    " nn.avg_pool2d(%x, pool_size=[3, 1], padding=[1, 0, 2, 2], ceil_mode=True) }",
]
OPERATORS = {
    "permute_dims": "transpose",
    "relax.nn.relu": "nn.relu",
    "R.matmul": "nn.dense",
    "nn.gelu": "erf",
}
CULPRIT = "relax.Normalize"
PLANTED = ["--passes", CULPRIT]
PLANT = """
import os
from tvm import relax

@relax.expr_functor.mutator
class Wrong(relax.PyExprMutator):
    def visit_call_(self, call):
        name = getattr(call.op, "name", "")
        if name == "relax.negative":
            os.abort()
        return relax.op.minimum(*call.args) if name == "relax.maximum" else call

def wrong(mod):
    mod = mod.clone()
    mod["main"] = Wrong(mod).visit_expr(mod["main"])
    return mod

relax.transform.Normalize = lambda: wrong
"""
