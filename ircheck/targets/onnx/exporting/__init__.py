"""Our modules as ONNX models, in many spellings. The spellings of single operators are in `spellings/`."""

from ircheck.targets.onnx.exporting.program import PLAIN_OPSET, to_onnx

__all__ = ["PLAIN_OPSET", "to_onnx"]
