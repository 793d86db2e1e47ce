"""A script that runs the very source that failed, with PyTorch and NumPy alone."""

import numpy as np
import torch

from ircheck.ir.dtypes import Array, dtype_of
from ircheck.ir.values import Data, Value
from ircheck.targets.kit.interfaces import Reproducer
from ircheck.targets.kit.scripts import Script, tuple_code
from ircheck.targets.torch.exporting import Source, to_python
from ircheck.targets.torch.exporting.operators import tensor_code
from ircheck.targets.torch.exporting.style import Style
from ircheck.targets.torch.spellings.code import number_code
from ircheck.targets.torch.stages import INDUCTOR, INDUCTOR_OPTIONS, PLAIN, STAGES

_PLAIN_COND = (
    "def cond(condition, then, otherwise, operands):\n    return then() if condition else otherwise()\n\n"
)
_FX_PASSES = """
def rewritten(graph, passes):
    for each in passes:
        made = each(graph)
        made = getattr(made, "graph_module", made)
        graph = made if isinstance(made, torch.fx.GraphModule) else graph
        graph.graph.lint()
        graph.recompile()
    return graph

"""


class _TorchScript(Script):
    def __init__(self, case: Reproducer) -> None:
        super().__init__(case, f"PyTorch {torch.__version__}", {"torch": "import torch"})
        self.source = to_python(case.module, Style(case.spelling))

    def expect(self, path: str, expected: Value) -> None:
        if isinstance(expected, Data):
            self.require(f"assert isinstance({path}, {self.source.classes[expected.constructor]}), {path}")
            for at, field in enumerate(expected.fields):
                self.expect(f"{path}.field{at}", field)
        elif (
            isinstance(expected, np.ndarray)
            and not expected.ndim
            and dtype_of(expected) in self.source.numbers
        ):
            self.require(f"assert type({path}) is {type(expected.item()).__name__}, {path}")
            super().expect(f'np.array({path}, "{dtype_of(expected)}")', expected)
        elif isinstance(expected, np.ndarray) and dtype_of(expected) == "bfloat16":
            self.require(f"assert {path}.dtype == torch.bfloat16, {path}")
            super().expect(f"{path}.float()", expected)
        else:
            super().expect(path, expected)

    def expected_code(self, expected: Array) -> str:
        """NumPy alone has no bfloat16."""
        return super().expected_code(
            expected.astype("float32") if dtype_of(expected) == "bfloat16" else expected
        )


def write_script(case: Reproducer, stage: str, levels: list[str]) -> str:
    """`levels` are those of the case's passes."""
    script = _TorchScript(case)
    source = script.source
    imports = [x for x in source.text.splitlines() if x.startswith(("import ", "from "))]
    script.add(*[x for x in imports if x != "import torch"])
    script.add(*_compiled(script, stage, levels))
    script.add(source.text.removeprefix("\n".join(imports)).strip() + "\n\n")
    script.run(lambda args: f"run({', '.join(_value_code(each, source) for each in args)})")
    if case.runs and case.shown:
        script.expect("printed", case.shown)
    return script.text()


def _compiled(script: _TorchScript, stage: str, levels: list[str]) -> list[str]:
    """Defines the source's free names."""
    uses_cond = "cond(" in script.source.text
    if stage == PLAIN:
        return ["\ndef compiled(function):\n    return function\n\n", *[_PLAIN_COND] * uses_cond]
    lines, backend = ["cond = torch.cond"] * uses_cond, repr(STAGES[stage])
    theirs = [f'getattr({script.pass_code(name, {})}, "function", given)' for name in script.case.passes]
    if "backend" in levels:
        backend = theirs.pop()
    if theirs:
        lines += [f"passes = [{', '.join(theirs)}]\n", _FX_PASSES]
        backend = (
            f"lambda graph, inputs: torch._dynamo.lookup_backend({backend})(rewritten(graph, passes), inputs)"
        )
        if "aten" in levels:
            lines.append("from torch._dynamo.backends.common import aot_autograd\n")
            backend = "aot_autograd(fw_compiler=lambda graph, inputs: rewritten(graph, passes))"
    if stage == INDUCTOR:
        lines += [f"torch._inductor.config.{key} = {value}" for key, value in INDUCTOR_OPTIONS.items()]
    given = "".join(f", {key}={value}" for key, value in script.source.options.items())
    return [*lines, f"compiled = torch.compile(backend={backend}{given})\n\n"]


def _value_code(value: Value, source: Source) -> str:
    if isinstance(value, Data):
        return (
            f"{source.classes[value.constructor]}({', '.join(_value_code(x, source) for x in value.fields)})"
        )
    if isinstance(value, tuple):
        return tuple_code([_value_code(each, source) for each in value])
    assert isinstance(value, np.ndarray)
    is_number = not value.ndim and dtype_of(value) in source.numbers
    return number_code(value.item())[1:-1] if is_number else tensor_code(value)
