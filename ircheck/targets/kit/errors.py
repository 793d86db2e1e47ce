"""Tells a compiler's clean refusals from its failures, and names each so that one bug has one name."""

import itertools
import os
import re
import sys
import sysconfig
import traceback
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ircheck.targets.interface import Unsupported
from ircheck.targets.kit.interfaces import Fault, Kind

_WORDS = 5
_SHOWN_CHARACTERS = 600
# An environment may see the packages of another, or the user's.
_LIBRARIES = (sysconfig.get_path("stdlib"), *[each for each in sys.path if each.endswith("-packages")], "<")


@dataclass(frozen=True, slots=True, eq=False)
class ErrorTable:
    """Its patterns are regular expressions. Only `explain` needs the compiler to be in this process."""

    compiler: str
    # What it says when it lacks something, and the reason to count that under. None quotes the error.
    refusals: Mapping[str, str | None]
    # Its Python package, and how the names of its native files end in a traceback.
    package: str = ""
    native_suffixes: tuple[str, ...] = ()
    # What comes before the words that tell one error from another.
    preamble: str = ""
    # Plain words that may be names from the program, so a cause ends before them.
    program_names: str = "main"

    def refusal(self, message: str, otherwise: str = "") -> Unsupported | None:
        reasons = (reason for pattern, reason in self.refusals.items() if re.search(pattern, message))
        return next((Unsupported(each or f"{self.compiler} declines{otherwise}") for each in reasons), None)

    def explain(self, error: Exception, kind: Kind = "crash") -> Exception:
        """The cause is the compiler's innermost function, and the first words of the message."""
        stack = traceback.extract_tb(error.__traceback__)
        frames = [each for each in stack if self._owns(each.filename)]
        if isinstance(error, Fault | Unsupported) or not frames:
            return error
        # What a user's pass raises goes through the compiler, but is best shown with the user's own lines.
        if frames[-1] is not stack[-1] and not stack[-1].filename.startswith(_LIBRARIES):
            return error
        message = re.sub(f"^(?:{self.preamble})", "", str(error), count=1, flags=re.DOTALL).strip()
        plain = re.compile(rf"std::\w+|(?!({self.program_names})\b)[A-Za-z][a-zA-Z'-]*[.,:]?")
        opening = " ".join(itertools.takewhile(plain.fullmatch, message.split()[:_WORDS])).rstrip(".,:")
        place = _short_name(frames[-1].name)
        quoted = f" in {place}" + (opening and f": {opening}")
        if kind == "crash" and (refusal := self.refusal(message.partition("\n")[0], quoted)):
            return refusal
        where = f"{Path(frames[-1].filename).name}:{frames[-1].lineno} in {place}"
        return Fault(
            kind,
            f"in {place}" + (opening and f", {opening}"),
            f"{type(error).__name__}: {str(error)[:_SHOWN_CHARACTERS].rstrip()}\n  {where}",
        )

    def _owns(self, file: str) -> bool:
        folders = tuple([each + os.sep for each in sys.modules[self.package].__path__])
        return file.startswith(folders) or file.endswith(self.native_suffixes)


def _short_name(signature: str) -> str:
    """`Class::method`, of a C++ signature with its result, templates and parameters."""
    count = 1
    while count:
        signature, count = re.subn(r"<[^<>]*>", "", signature)
    qualified = signature.replace("(anonymous namespace)::", "").partition("(")[0].split() or ["?"]
    *owners, name = qualified[-1].lstrip("*&").split("::")
    return f"{owners[-1]}::{name}" if owners and owners[-1][:1].isupper() else name
