"""Tells PyTorch's refusals from its failures."""

import traceback

import torch
from torch._dynamo import exc
from torch.fx.experimental.symbolic_shapes import GuardOnDataDependentSymNode

from ircheck.targets.interface import Unsupported
from ircheck.targets.kit import Fault
from ircheck.targets.kit.errors import ErrorTable
from ircheck.targets.torch.program import FILE_NAME

_DECLINING = (exc.Unsupported, exc.UserError, exc.UncapturedHigherOrderOpError, exc.FailOnRecompileLimitHit)
# Plain PyTorch raises these in native code, so no frame is its own.
_LACKS = {
    "not implemented for": "PyTorch lacks an operator on this dtype",
    "Expected 3D or 4D|Kernel size can't be greater|Output size is too small|non-zero dim|Only zero batch": (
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
    if getattr(error, "gb_type", None) == "Observed exception":
        # Plain PyTorch has run the program to its end by now.
        return Fault("crash", "by an exception that the program does not raise", str(error))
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
    # A native operator has no frame, and a line of the program would not last through its reduction.
    if any(each.filename.startswith(FILE_NAME) for each in traceback.extract_tb(inner.__traceback__)[-1:]):
        return Fault("crash", f"at run time, {_first_words(str(inner))}", f"{type(inner).__name__}: {inner}")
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
    """The cause is the first complaint, without the names and types that it quotes, except an operator."""
    complaint = next((x.partition("error: ")[2] for x in output.splitlines() if "error: " in x), output)
    return Fault("crash", f"in its C++, {_first_words(complaint)}", f"CppCompileError: {complaint[:600]}")


def _first_words(message: str) -> str:
    words = [word.strip("\u2018\u2019'") if "operator" in word else word for word in message.split()[:8]]
    return " ".join([word for word in words if word.isalpha() or word.startswith("operator")][:5])
