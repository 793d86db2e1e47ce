"""Saves what z3 found as a case file, on which `ircheck check` fails."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from ircheck.campaign.examine.replay import Replayer, replay
from ircheck.campaign.examine.routes import Route
from ircheck.campaign.examine.transformation import Verified
from ircheck.campaign.findings.example import options_for
from ircheck.campaign.findings.finding import file_name_for
from ircheck.campaign.saving import write_whole
from ircheck.interpreter import interpret
from ircheck.ir.errors import InputError
from ircheck.ir.values import Value
from ircheck.text import Case, CaseFile, format_case_file, to_text


def save_counterexample(replayer: Replayer, verified: Verified, folder: Path) -> tuple[Path, str]:
    """The file, and the command that replays it. Each form is tried before the user is given it."""
    args, route = verified.verification.args, Route(replayer.lab.chosen[0])
    assert args is not None
    for form in _forms(verified, args, route):
        text = format_case_file(form)
        path = folder / "findings" / file_name_for("counterexample", text)
        write_whole(path, text)
        if replay(replayer.load(path)).failure:
            options = options_for(replayer.lab, route) if "passes" in form.replay else []
            return path, shlex.join(["ircheck", "check", str(path), *options])
        path.unlink()
    raise InputError(f"the counterexample does not replay: {verified.verification.reason}")


def _forms(verified: Verified, args: tuple[Value, ...], route: Route) -> Iterator[CaseFile]:
    title = f"counterexample: {verified.verification.reason}".splitlines()[0]
    if route.passes:
        yield CaseFile(verified.before, (Case(args),), {"passes": list(route.passes)}, (title,))
    else:
        about = "This is the transformed program. What it should give is what the source gives."
        expected = Case(args, interpret(verified.before, args).result(), rtol=0, atol=0)
        yield CaseFile(verified.after, (expected,), {}, (title, about))
    # A pass may need the file's own spelling, and no `expect` holds a closure or a `debug` call.
    about = "This is the source. The transformed program is in the replay line."
    yield CaseFile(verified.before, (Case(args),), {"result": to_text(verified.after)}, (title, about))
