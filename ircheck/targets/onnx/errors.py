"""Tells the refusals of ONNX's tools from their failures, and names each so that one bug has one name."""

import re
import sys

from ircheck.targets.interface import Unsupported
from ircheck.targets.kit.errors import ErrorTable
from ircheck.targets.kit.interfaces import Fault, Kind

_TOOLS = [
    ErrorTable(package, {}, package, program_names=r"main|in|[cv]")
    for package in ("onnxscript", "onnxsim", "onnxslim", "onnxoptimizer", "onnx_ir", "onnx")
]
_NO_KERNEL = re.compile(r"Could not find an implementation for (\w+)|Failed to find kernel for ([\w.]+)")
_NEWEST_OPSET = re.compile(r"official support for domain \S* is till opset (\d+)")
_REFUSAL = re.compile(
    r"NOT_IMPLEMENTED|not supported|[Uu]nsupported|only supports?\b"
    # Its pools and convolutions take nothing empty.
    r"|should be smaller than|Invalid input shape|not defined for empty set|Computed output dimension is <= 0"
    # It looks at the divisor even if there is nothing to divide.
    r"|Integer (division|modulo) by zero"
)
# Places in the tool's source, and the words with which every error begins.
_NOISE = re.compile(
    r"\[\w+\]|\S*/\S+|\S*::\S*|\(.*?\)|'.*?'|\".*?\"|Non-zero status code returned while running"
    r"|Status Message|Exception during initialization|This is an invalid model|Inference error|node\. Name"
    r"|\b(virtual|const|void)\b|\w+\.cc\b"
)
_OPERATOR = re.compile(r"(?:op_type:\s?|Op \(|OpType: |while running |Optype \()(\w+)")
# A value of the wrong type is noticed by whichever node comes next.
_SHOWS_LATER = re.compile(r"Inferred shape and existing shape differ|has inconsistent type")
_PLAIN_WORD = re.compile(r"[A-Za-z][a-z]+")
_WORDS = 7
# What is left hanging when a name or a number is taken out, or the words are cut short.
_LOOSE_END = re.compile(r"( (and|be|but|for|got|in|instead|of|or|the|with))+$")
# Messages that make no sense without their names and numbers.
_REWORDED = {
    r"No Op registered for": "No such operator in the opset",
    r"has input size \d+ not in range": "Wrong number of inputs",
    r"Field '.*' of '?\w+'? is required but missing": "Required field is missing",
    r"Node input '.*' is not a graph input": "Node input is not defined",
    r"Graph output '.*' is not an output of any node": "Graph output is not defined",
    r"Type '.*' of input parameter .* is invalid": "Operator does not take the type of its input",
    r"bound to different types": "Types that must be equal differ",
    r"Dimension of input \d+ must be 1 instead": "Squeezed size is not one",
    r"Invalid Target shape product of 0": "Size cannot be inferred beside a zero",
    r"Size of X.shape\[axis:\] must be at least 1": "Normalized axes are empty",
    r"Input 0 is expected to have 1 or more dimensions": "Input is a scalar",
    r"Invalid input shape. Only N can be zero": "Only the batch may be empty",
    r"indices element out of data bounds": "Index is out of bounds",
    r"must have non-negative elements": "Size is negative",
    r"Scale and Zero-point must be a scalar": "Scale and zero point must be scalars",
    r"output_dtype \w+ does not match y_zero_point": "Output type is not that of the zero point",
    r"All inputs to '.*' op must be of the same type": "Inputs must have one type",
    r"Shape mismatch attempting to re-use buffer": "Reused buffer has another shape",
    r"Tensor size \(\d+\) != new size": "New shape has another size",
    r" was false\.$": "Assertion failed",
}
_SHOWN_CHARACTERS = 800


def fault_of(error: Exception, kind: Kind = "crash") -> Fault:
    """For an error of native code, which has only its message to go by."""
    message = str(error).strip()
    # A failure inside a subgraph is named by its own node, and one failure may lead to others.
    first = message.partition("\n")[0]
    operators = list(_OPERATOR.finditer(first))
    rest = first[operators[-1].end() :] if operators else first
    place = f"in {operators[-1][1]}, " if operators and not _SHOWS_LATER.search(first) else ""
    return Fault(kind, place + _gist(rest), f"{type(error).__name__}: {message[:_SHOWN_CHARACTERS]}")


def _gist(text: str) -> str:
    """A few words that are the same in any program."""
    for pattern, plainly in _REWORDED.items():
        if re.search(pattern, text):
            return plainly
    # What comes after a failed condition, a status, a node or a C++ signature says the most.
    parts = re.split(r" was false\. | : [A-Z_]+ : | , Error |^[^(]*\)", text)
    last = "".join([each for each in parts if each.strip()][-1:])
    words = [each for each in re.split(r"[\s:,.]+", _NOISE.sub(" ", last)) if _PLAIN_WORD.fullmatch(each)]
    return _LOOSE_END.sub("", " ".join(words[:_WORDS]))


def refusal_of(error: Exception) -> Unsupported | None:
    """What ONNX Runtime says that it lacks."""
    if missing := _NO_KERNEL.search(str(error)):
        return Unsupported(f"ONNX Runtime lacks a kernel for {missing[1] or missing[2]}")
    if newest := _NEWEST_OPSET.search(str(error)):
        return Unsupported(f"ONNX Runtime lacks the model's opset: its newest is {newest[1]}")
    return (
        Unsupported(f"ONNX Runtime declines {fault_of(error).cause}") if _REFUSAL.search(str(error)) else None
    )


def explain(error: Exception) -> Exception:
    # The pass manager of onnx_ir wraps every error in the same words.
    while type(error).__name__ == "PassError" and isinstance(error.__cause__, Exception):
        error = error.__cause__
    explained = (table.explain(error) for table in _TOOLS if table.package in sys.modules)
    return next((each for each in explained if each is not error), error)
