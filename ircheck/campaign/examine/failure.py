"""What a worker reports when something is wrong."""

import re
import sysconfig
import traceback
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, TypeAlias

import ircheck.generators
import ircheck.oracles
from ircheck.campaign.examine.routes import Route
from ircheck.ir.nodes import Module
from ircheck.ir.runs import Returned, Run
from ircheck.ir.values import Value
from ircheck.ops.evaluate import OperatorFault
from ircheck.oracles.compare import ending
from ircheck.targets.kit import Fault
from ircheck.text import format_value

Inputs: TypeAlias = tuple[tuple[Value, ...], ...]
Kind: TypeAlias = Literal["wrong-result", "ill-formed", "fuel", "crash", "abort", "hang", "not-as-recorded"]

_SHOWN_FRAMES = 3
_SHOWN_CHARACTERS = 300
LIBRARIES = (
    *ircheck.__path__,
    *ircheck.generators.__path__,
    *ircheck.oracles.__path__,
    sysconfig.get_path("stdlib"),
    sysconfig.get_path("purelib"),
)


@dataclass(frozen=True, slots=True, eq=False)
class Suspect:
    """One step of an examination: who does it, on what, and the shortest route that does it again.

    Where the input matters, it is the last that went wrong. `hazard` is what a strict run met on it.
    """

    name: str
    route: Route
    module: Module
    inputs: Inputs
    hazard: str = ""


@dataclass(frozen=True, slots=True, eq=False)
class Failure:
    """`detail` tells crashes apart, and `site` tells them apart further while a program is reduced.

    `after` is what a guilty pass made of the module. Without its part `switch`, the culprit does not fail.
    """

    suspect: Suspect
    kind: Kind
    message: str
    detail: str = ""
    answers: Mapping[str, str] = field(default_factory=dict)
    after: Module | None = None
    site: str = ""
    switch: str = ""
    # The same, but for advice alone: it is no part of the symptom.
    finer_switch: str = ""

    @property
    def symptom(self) -> str:
        if self.suspect.hazard:
            return f"{self.suspect.name}: arguable {self.suspect.hazard}"
        words = (f"{self.suspect.name}:", self.kind, self.detail, self.switch and f"by {self.switch}")
        return " ".join(filter(None, words))

    def is_like(self, other: "Failure | None") -> bool:
        """Whether the other goes wrong in the same way, whoever is blamed for it."""
        return other is not None and self._way == other._way

    @property
    def _way(self) -> tuple[str, ...]:
        return self.kind, self.detail, self.site, self.suspect.hazard


def answer_of(run: Run) -> str:
    answer = format_value(run.outcome.value) if isinstance(run.outcome, Returned) else ending(run)
    return f"{answer}, after debug of {format_value(run.debug)}" if run.debug else answer


def crash(suspect: Suspect, error: BaseException) -> Failure:
    if isinstance(error, Fault):
        # In a signature, a bracket would begin the ingredients.
        return Failure(suspect, error.kind, str(error), " ".join(re.sub("[()]", " ", error.cause).split()))
    stack = traceback.extract_tb(error.__traceback__)
    # A user's own last line is shown even when the error arose deep inside a library.
    own = [each for each in stack if not each.filename.startswith(LIBRARIES)][-1:]
    frames = [each for each in own if each not in stack[-_SHOWN_FRAMES:]] + stack[-_SHOWN_FRAMES:]
    places = [f"  {Path(each.filename).name}:{each.lineno} in {each.name}: {each.line}" for each in frames]
    name = type(error).__name__
    if isinstance(error, OperatorFault):
        # A pass that folds constants runs the interpreter's references, and is not to blame for them.
        suspect = replace(suspect, name="interp")
    message = "\n".join([f"{name}: {str(error)[:_SHOWN_CHARACTERS]}", *places])
    # Where a recursion runs out of stack is chance.
    site = "" if isinstance(error, RecursionError) else f"{stack[-1].filename}:{stack[-1].lineno}"
    return Failure(suspect, "crash", message, name, site=site)
