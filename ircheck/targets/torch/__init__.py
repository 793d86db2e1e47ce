"""torch.compile: programs become Python, which runs as it is, under Dynamo, AOTAutograd and Inductor.

This package, `exporting` and `spellings` import without PyTorch; the other modules do not.
"""

from collections.abc import Callable, Collection
from typing import Any, Literal

from ircheck.targets.kit import FormatPass, Registration, load_format
from ircheck.targets.torch.dialect import DIALECT

REGISTRATION = Registration(
    "torch",
    DIALECT,
    "ircheck.targets.torch.format:Torch",
    install="The torch targets need PyTorch 2.13. If you have your own, run ircheck in its environment: no "
    "extra is needed. If not, pip install '.[torch]' in ircheck's checkout brings one.",
    packages=("torch",),
    misuses={
        "'Module' object has no attribute 'graph'": "took one of ircheck's modules for an FX graph: "
        "wrap a function on GraphModules with ircheck.targets.torch.fx_pass"
    },
)


def fx_pass(
    rewrite: Callable[[Any], Any],
    name: str | None = None,
    level: Literal["dynamo", "aten"] = "dynamo",
    reorders_floats: bool = True,
    assumes: Collection[str] = (),
) -> FormatPass:
    """Makes a pass of a function that edits a `GraphModule`, or returns another.

    It gets each graph as Dynamo captures it or, at the level `aten`, as AOTAutograd has functionalized it.
    """
    format_: Any = load_format("torch")
    made: FormatPass = format_.graph_pass(rewrite, name, level, reorders_floats, assumes)
    return made


def dynamo_backend(
    backend: Callable[[Any, list[Any]], Callable[..., Any]],
    name: str | None = None,
    reorders_floats: bool = True,
    assumes: Collection[str] = (),
) -> FormatPass:
    """Makes a pass of what `torch.compile` takes as its `backend`."""
    format_: Any = load_format("torch")
    made: FormatPass = format_.graph_pass(backend, name, "backend", reorders_floats, assumes)
    return made
