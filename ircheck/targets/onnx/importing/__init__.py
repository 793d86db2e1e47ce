"""Reads ONNX models, and says what they compute with our operators (docs/reference/onnx-models.md).

`graph` walks the nodes, and each family of operators has a file of converters.
"""

from ircheck.targets.onnx.importing.entry import fed_inputs, from_onnx
from ircheck.targets.onnx.importing.files import read_onnx
from ircheck.targets.onnx.importing.graph import refusal

__all__ = ["fed_inputs", "from_onnx", "read_onnx", "refusal"]
