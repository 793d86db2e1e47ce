"""The partial evaluator: runs what is known of a program, and leaves code for the rest.

`evaluator` walks expressions, `calls` decides what becomes of each call, and `fuel` and `limits` make
that end. docs/internals/partial-evaluator.md describes the other files.
"""

from ircheck.passes.partial_eval.evaluator import partial_evaluate
from ircheck.passes.partial_eval.trace import Trace

__all__ = ["Trace", "partial_evaluate"]
