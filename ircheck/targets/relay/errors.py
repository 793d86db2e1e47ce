"""Sorts TVM's errors into refusals and faults, and gives each fault a cause that does not vary."""

import re
from pathlib import PurePath

from ircheck.targets.interface import Unsupported
from ircheck.targets.kit.errors import ErrorTable
from ircheck.targets.kit.interfaces import Fault, Kind
from ircheck.targets.kit.remote import RemoteError

_REFUSALS = {
    r"Do not have a default for relay\.Ref": "TVM's virtual machine has no refs",
    r"nn\.dropout doesn't have an FTVMStrategy": "TVM runs nn.dropout only where its first field is taken",
    r"TOpPattern has not been registered for nn\.\w+_norm": "FuseOps needs SimplifyInference before it",
    r"has unsupported feature: \[fGraph": "PartialEvaluate takes no shared nodes",
    r"Unsupported data/kernel layout": "TVM has no kernel for this convolution's layout",
}
_ERRORS = ErrorTable("TVM", _REFUSALS)
_PLACE = re.compile(r'File "([^"]+)", line (\d+)[^\n]*\n')
# The first line of output that is no log message. Those start with a time in brackets.
_DIAGNOSTIC = re.compile(r"^(?:error: )?(\w.*)", re.MULTILINE)
_NATIVE_STACK = re.compile(r"^.*Traceback \(most recent call last\):\n(?:[ \t].*\n)*", re.MULTILINE)
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_SHOWN = 1500


def explain(error: RemoteError) -> Fault | Unsupported:
    return _ERRORS.refusal(error.message) or fault("crash", error.message, error.output, error.name)


def fault(kind: Kind, message: str, output: str, exception: str = "") -> Fault:
    """The cause is the check that failed in TVM's source, or the start of the text where that says little."""
    places = list(_PLACE.finditer(message))
    said = message[places[-1].end() :] if places else f"{exception}: {message}".lstrip(": ")
    said, output = _NATIVE_STACK.sub("", said).strip(), _COLOUR.sub("", output)
    if "diagnostics were emitted" in said and (diagnostic := _DIAGNOSTIC.search(output)):
        return Fault(kind, _gist(diagnostic[1]), output[diagnostic.start(1) :][:_SHOWN].strip())
    if not places:
        return Fault(kind, _gist(said), said[:_SHOWN])
    place = f"{PurePath(places[-1][1]).name}:{places[-1][2]}"
    # A check in a header, such as that of a downcast, serves the whole compiler.
    return Fault(
        kind, f"{place} {_gist(said)}" if ".h:" in place else place, f"{said[:_SHOWN]}\n(at {place})"
    )


def _gist(text: str) -> str:
    """The first words, without what may be a name, a type, a size or an address."""
    line = re.sub(r"^\w*Error: |Check failed: .* is false: |Check failed: ", "", text.partition("\n")[0])
    line = re.sub(r"(?<=^Assert fail: ).*(?=Argument )|(?<=unsatisfied constraint).*", "", line)
    line = re.sub(r"\(.*\)|\[.*\]|`.*`|'.*'|\".*\"", " ", line)
    line = re.sub(r"[%@]\w+|\S*(\d|fused_)\S*|\bbool\b", " ", line)
    return " ".join(re.findall(r"[A-Za-z][\w.]*\w|\ba\b", line)[:7]) or "error"
