"""A failure as it is stored and shown: plain text and numbers, with a case file that replays it."""

import hashlib
import re
import shlex
from dataclasses import dataclass, field
from pathlib import Path

from ircheck.campaign.failure import Failure
from ircheck.campaign.lab import DEFAULT_TIMEOUT, Lab, Limits
from ircheck.campaign.replay_line import Replay
from ircheck.campaign.scripts import standalone_script
from ircheck.ir.nodes import Module
from ircheck.ir.traverse import count_nodes
from ircheck.passes import PASSES
from ircheck.targets.engines import ENGINES, TARGETS
from ircheck.text import Case, CaseFile, format_case_file, format_value, to_text


@dataclass(slots=True)
class Example:
    """`after` is the program after the guilty pass. `options` are those that `ircheck check` needs.

    `script` fails in an outside compiler alone.
    """

    message: str
    nodes: int
    program: str
    after: str | None
    inputs: list[str]
    answers: dict[str, str]
    case_file: str
    options: list[str]
    script: str | None = None


@dataclass(slots=True)
class Finding:
    """A group of failures with one symptom, whose reduced programs all hold the `ingredients`."""

    culprit: str
    symptom: str
    ingredients: list[str]
    example: Example
    file_name: str
    count: int = 1
    reductions: int = 1
    # When the campaign first met it.
    program_number: int | None = None
    seconds: float = 0.0
    known: bool = False
    # Where the case file was last written.
    path: str = field(default="", compare=False)

    @property
    def signature(self) -> str:
        return f"{self.symptom} ({', '.join(self.ingredients)})" if self.ingredients else self.symptom

    @property
    def arguable(self) -> bool:
        return ": arguable " in self.symptom

    @property
    def script_path(self) -> str | None:
        return str(Path(self.path).with_suffix(".py")) if self.example.script else None

    @property
    def command(self) -> str:
        return shlex.join(["ircheck", "check", self.path, *self.example.options])


def file_name_for(symptom: str, origin: str) -> str:
    """The same for the same origin, so that repeating a campaign adds no files."""
    words = "-".join(re.findall("[A-Za-z0-9_]+", symptom))[:80]
    return f"{words}-{hashlib.sha256(origin.encode()).hexdigest()[:8]}.rly"


def make_example(
    lab: Lab, failure: Failure, limits: Limits, origin: str = "", scripted: bool = True
) -> Example:
    suspect, route = failure.suspect, failure.suspect.route
    module = suspect.module
    timeout = None if limits.timeout == DEFAULT_TIMEOUT else limits.timeout
    mutant = lab.mutant.name if lab.mutant else None
    replay = Replay(route, mutant, limits.budget.steps, limits.budget.memory, timeout)
    comments = (f"{failure.symptom}: {failure.message}".splitlines()[0], *([origin] if origin else []))
    cases = tuple([Case(args) for args in suspect.inputs])
    try:
        case_file = format_case_file(CaseFile(module, cases, replay.to_json(), comments))
    except Exception as error:
        # The printer, or an ill-formed program, may be the very finding.
        case_file = "".join(f"// {line}\n" for line in (*comments, f"It cannot be printed: {error!r}"))
    options = [
        word
        for option, names in (("--passes", route.passes), ("--target", route.targets))
        for name in names
        if name in lab.catalog.sources
        for word in ("--pass-command" if name in lab.catalog.commands else option, lab.catalog.sources[name])
    ]
    return Example(
        message=failure.message,
        nodes=count_nodes(module),
        program=_printed(module),
        after=_printed(failure.after) if failure.after else None,
        inputs=[", ".join(map(format_value, args)) for args in suspect.inputs],
        answers=_answers(lab, failure, limits),
        case_file=case_file,
        options=options,
        script=standalone_script(lab, failure, limits) if scripted else None,
    )


def _answers(lab: Lab, failure: Failure, limits: Limits) -> dict[str, str]:
    """Where one of our own engines is wrong, the others say what they think too."""
    suspect, answers = failure.suspect, dict(failure.answers)
    if answers and (suspect.name in PASSES or suspect.name in TARGETS):
        for engine in ENGINES:
            if engine not in answers and f"after {engine}" not in answers:
                answers[engine] = lab.answer(engine, suspect.module, suspect.inputs[-1], limits)
    return answers


def _printed(module: Module) -> str:
    try:
        return to_text(module, inline_constants=True)
    except Exception as error:
        return f"// It cannot be printed: {error!r}\n"
