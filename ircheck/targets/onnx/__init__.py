"""ONNX: programs go to ONNX Runtime, or through an optimizer and then back to our interpreter.

This package imports without ONNX; most of its modules do not.
"""

from collections.abc import Callable, Collection
from typing import Any

from ircheck.targets.kit import FormatPass, Registration, load_format
from ircheck.targets.onnx.dialect import DIALECT

REGISTRATION = Registration(
    "onnx",
    DIALECT,
    "ircheck.targets.onnx.format:Onnx",
    install="ONNX needs onnx and onnxruntime. pip install '.[onnx]' in ircheck's checkout brings them, "
    "and the optimizers.",
    suffixes=(".onnx", ".onnxtxt"),
    packages=("onnx", "onnxruntime"),
    misuses=dict.fromkeys(
        ("'Module' object has no attribute 'graph'", "ModelProto"),
        "took one of ircheck's modules for a model: "
        "wrap a function on ModelProtos with ircheck.targets.onnx.onnx_pass",
    ),
    # ONNX Runtime would report each use to its makers.
    environment={"ORT_DISABLE_TELEMETRY": "1"},
)


def onnx_pass(
    rewrite: Callable[[Any], Any],
    name: str | None = None,
    reorders_floats: bool = False,
    assumes: Collection[str] = (),
    tidies: bool = False,
) -> FormatPass:
    """Makes a pass of a function from `ModelProto` to `ModelProto`. It may change the one that it gets."""
    onnx = load_format("onnx")
    from ircheck.targets.onnx.checks import guarded

    called = name or getattr(rewrite, "__name__", None) or type(rewrite).__name__
    return onnx.new_pass(called, guarded(rewrite), "", reorders_floats, assumes, tidies=tidies)
