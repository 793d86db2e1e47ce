"""The fused operators that ONNX Runtime's optimizer writes into a saved model."""

from collections.abc import Mapping
from typing import Any

from ircheck.ir import nodes as n
from ircheck.targets.interface import Unsupported
from ircheck.targets.kit.importing.arithmetic import product
from ircheck.targets.kit.importing.expressions import op
from ircheck.targets.kit.importing.formulas import add, clamp, multiply
from ircheck.targets.kit.importing.sized import move_axis
from ircheck.targets.onnx.importing.elementwise import ACTIVATIONS
from ircheck.targets.onnx.importing.images import convolution, with_bias
from ircheck.targets.onnx.importing.networks import (
    gemm,
    lane_settings,
    layer_norm,
    rms_norm,
    scaled,
    transposed,
)
from ircheck.targets.onnx.importing.schemas import OPSETS, schema_of
from ircheck.targets.onnx.importing.site import Converter, Site


def _plus(site: Site, x: n.Expr, index: int) -> n.Expr:
    """x with an optional input added, in a form that may be used many times."""
    return site.block.share(add(x, site[index]) if site.get(index) else x)


def _activated(site: Site, x: n.Expr, settings: Mapping[str, Any]) -> n.Expr:
    name = site.attrs.get("activation")
    if not name:
        return x
    if name == "Clip":
        return clamp(x, settings["alpha"], settings["beta"])
    if name not in ACTIVATIONS:
        raise Unsupported(f"{site.node.op_type} with the activation {name}")
    return ACTIVATIONS[name](site.block.share(x), {**schema_of("", name, OPSETS[-1]).defaults, **settings})


def _fused_conv(site: Site) -> n.Expr:
    total = _plus(site, with_bias(convolution(site, site[0], site[1]), site.get(2)), 3)
    return _activated(
        site, total, dict(zip(("alpha", "beta"), site.attrs.get("activation_params", ()), strict=False))
    )


def _fused_gemm(site: Site) -> n.Expr:
    prefix = "activation_"
    settings = {
        key.removeprefix(prefix): value for key, value in site.attrs.items() if key.startswith(prefix)
    }
    return _activated(site, gemm(site), settings)


def _fused_matmul(site: Site) -> n.Expr:
    def operand(x: n.Expr, side: str) -> n.Expr:
        if site.attrs.get(f"transBatch{side}"):
            x = move_axis(x, 0, -2)
        return transposed(x, bool(site.attrs.get(f"trans{side}")))

    result = product(site.block, operand(site[0], "A"), operand(site[1], "B"))
    return scaled(result, site.attrs.get("alpha", 1))


def _skip_layer_norm(site: Site) -> list[n.Expr | None]:
    total = _plus(site, add(site[0], site[1]), 4)
    epsilon = site.attrs.get("epsilon", 1e-12)
    return [layer_norm(site.block, total, site[2], site.get(3), site.rank - 1, epsilon), None, None, total]


def _skip_rms_norm(site: Site) -> list[n.Expr | None]:
    total = _plus(site, add(site[0], site[1]), 3)
    epsilon = site.attrs.get("epsilon", 1e-12)
    return [rms_norm(site.block, total, site[2], site.rank - 1, epsilon), None, None, total]


def _quick_gelu(site: Site) -> n.Expr:
    return multiply(site[0], op("sigmoid", scaled(site[0], site.attrs.get("alpha", 1.702))))


_FUSED: dict[str, Converter] = {
    "BiasGelu": lambda site: ACTIVATIONS["Gelu"](_plus(site, site[0], 1), {}),
    "FastGelu": lambda site: ACTIVATIONS["Gelu"](_plus(site, site[0], 1), {"approximate": "tanh"}),
    "FusedConv": _fused_conv,
    "FusedGemm": _fused_gemm,
    "FusedMatMul": _fused_matmul,
    "Gelu": lambda site: ACTIVATIONS["Gelu"](site[0], {}),
    "QuickGelu": _quick_gelu,
    "SkipLayerNormalization": _skip_layer_norm,
    "SkipSimplifiedLayerNormalization": _skip_rms_norm,
    "TransposeMatMul": _fused_matmul,
}

MICROSOFT: dict[str, Converter] = {
    **{f"com.microsoft.{name}": converter for name, converter in _FUSED.items()},
    # The runtime declares this one in ONNX's own domain.
    "SimplifiedLayerNormalization": lambda site: rms_norm(site.block, site[0], site[1], *lane_settings(site)),
}
