"""Tells PyTorch's refusals from its failures."""

import torch
from torch._dynamo import exc
from torch.fx.experimental.symbolic_shapes import GuardOnDataDependentSymNode

from ircheck.targets.interface import Unsupported
from ircheck.targets.kit import Fault
from ircheck.targets.kit.errors import ErrorTable

_DECLINING = (exc.Unsupported, exc.UserError, exc.UncapturedHigherOrderOpError, exc.FailOnRecompileLimitHit)
# Plain PyTorch raises these in native code, so no frame is its own.
_LACKS = {
    "not implemented for": "PyTorch lacks an operator on this dtype",
    "Expected 3D or 4D|Kernel size can't be greater|Output size is too small|non-zero dim": (
        "PyTorch slides no window over an empty tensor, nor to make one"
    ),
}
_DATA_DEPENDENT = "torch.compile meets a size or a branch that depends on data"
_PLAIN = ErrorTable("PyTorch", _LACKS)
_COMPILING = ErrorTable(
    "torch.compile",
    {"Could not (guard on|extract specialized)": _DATA_DEPENDENT},
    package="torch",
    preamble=r"(\w+(Error|Exception): )+",
    program_names="main|[a-z][0-9]*",
)


def explain(error: Exception) -> Exception:
    if isinstance(error, Fault | Unsupported):
        return error
    if isinstance(error, exc.InvalidBackend) or type(_innermost(error)).__name__ == "InvalidCxxCompiler":
        return Unsupported("Inductor finds no C++ compiler")
    if isinstance(error, _DECLINING):
        return Unsupported(f"Dynamo declines: {getattr(error, 'gb_type', None) or type(error).__name__}")
    inner = _innermost(error)
    if isinstance(inner, GuardOnDataDependentSymNode):
        return Unsupported(_DATA_DEPENDENT)
    if isinstance(inner, RecursionError):
        return Unsupported("Dynamo runs out of stack")
    if inner is error and (refusal := _PLAIN.refusal(str(error))):
        return refusal
    if isinstance(inner, torch._inductor.exc.CppCompileError):
        return _from_cpp(inner.output)
    return _COMPILING.explain(inner)


def _innermost(error: Exception) -> Exception:
    """PyTorch wraps what a stage raises, and the wrappers all have the same frames."""
    wrappers = (exc.InternalTorchDynamoError, exc.TorchRuntimeError, torch._inductor.exc.LoweringException)
    while True:
        inner = getattr(error, "inner_exception", None)
        inner = inner or (error.__cause__ or error.__context__ if isinstance(error, wrappers) else None)
        if not isinstance(inner, Exception):
            return error
        error = inner


def _from_cpp(output: str) -> Fault:
    """The cause is the first complaint, without the names and types that it quotes."""
    complaint = next((x.partition("error: ")[2] for x in output.splitlines() if "error: " in x), output)
    words = [word for word in complaint.split()[:8] if word.isalpha()]
    return Fault("crash", f"in its C++, {' '.join(words[:5])}", f"CppCompileError: {complaint[:600]}")
