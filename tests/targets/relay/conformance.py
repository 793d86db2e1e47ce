"""Relay, for `test_conformance.py`."""

import os

FORMAT = "relay"
PYTHON = os.environ.get("IRCHECK_RELAY_PYTHON")
BACKENDS = ["relay-interp", "relay-vm", "relay-import"]
IMPORTS = True
REFUSED = ["def @main(%x: Tensor[(n), int32]) { %x }", "def @main(%x: int32) { debug(%x) }"]
OPERATORS = {"transpose": "transpose", "relay.nn.relu": "nn.relu"}
CULPRIT = "relay.CanonicalizeOps"
PLANTED = ["--passes", CULPRIT]
PLANT = """
import os
import sys

# ircheck's own Python has no Relay.
if "ircheck" not in getattr(sys, "orig_argv", ()):
    from tvm import relay

    class Wrong(relay.ExprMutator):
        def visit_call(self, call):
            name, call = getattr(call.op, "name", ""), super().visit_call(call)
            if name == "negative":
                os.abort()
            return relay.minimum(*call.args) if name == "maximum" else call

    wrong = relay.transform.function_pass(lambda function, *_: Wrong().visit(function), opt_level=0)
    relay.transform.CanonicalizeOps = lambda: wrong
"""
