"""Tells TVM's clean refusals from its failures, and names each so that one bug always has one name."""

import itertools
import re
import sysconfig
import traceback
from pathlib import Path

import tvm

from ircheck.targets.interface import Unsupported
from ircheck.targets.kit.interfaces import Fault, Kind

_REFUSAL = re.compile(
    r"only supports?\b|not (yet |currently )?(supported|implemented)|unsupported|not support\b"
    # Such a shift is undefined, so TVM may refuse a constant one.
    r"|Shift amount must be",
    re.I,
)
_CHECK = re.compile(r"^(\w*Error: )*(Check failed: .*?(is false|vs\. .*?\)) ?:)?\s*(\w*Error: )*", re.S)
# A word that is no name or number of the program's.
_PLAIN_WORD = re.compile(r"std::\w+|(?!(lv|gv|fn|alloc|storage|main|[b-z])\b)[A-Za-z][a-zA-Z'-]*[.,:]?")
_WORDS = 5
_SHOWN_CHARACTERS = 600
_PACKAGE = str(Path(tvm.__file__).parent)
_LIBRARIES = (sysconfig.get_path("stdlib"), sysconfig.get_path("purelib"), "<")


def explain(error: Exception, kind: Kind = "crash") -> Exception:
    stack = traceback.extract_tb(error.__traceback__)
    frames = [each for each in stack if _is_tvms(each)]
    if isinstance(error, Fault | Unsupported) or not frames:
        return error
    # What a user's pass raises goes through TVM, but is best shown with the user's own lines.
    if not _is_tvms(stack[-1]) and not stack[-1].filename.startswith(_LIBRARIES):
        return error
    message = _CHECK.sub("", str(error), count=1).strip()
    words = itertools.takewhile(_PLAIN_WORD.fullmatch, message.split()[:_WORDS])
    place, opening = _short_name(frames[-1].name), " ".join(words).rstrip(".,:")
    if kind == "crash" and _REFUSAL.search(message.partition("\n")[0]):
        return Unsupported(f"TVM declines in {place}" + (opening and f": {opening}"))
    where = f"{Path(frames[-1].filename).name}:{frames[-1].lineno} in {place}"
    return Fault(
        kind,
        f"in {place}" + (opening and f", {opening}"),
        f"{type(error).__name__}: {str(error)[:_SHOWN_CHARACTERS].rstrip()}\n  {where}",
    )


def _is_tvms(frame: traceback.FrameSummary) -> bool:
    return frame.filename.startswith(_PACKAGE) or frame.filename.endswith((".cc", ".h", ".pxi"))


def _short_name(signature: str) -> str:
    """`Class::method`, of a C++ signature with its result, templates and parameters."""
    count = 1
    while count:
        signature, count = re.subn(r"<[^<>]*>", "", signature)
    qualified = signature.replace("(anonymous namespace)::", "").partition("(")[0].split() or ["?"]
    *owners, name = qualified[-1].lstrip("*&").split("::")
    return f"{owners[-1]}::{name}" if owners and owners[-1][:1].isupper() else name
