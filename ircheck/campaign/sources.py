"""The program in a file that the user named: a case file, or TVMScript."""

from collections.abc import Sequence
from pathlib import Path

from ircheck.passes import Pass
from ircheck.targets.kit.interfaces import FormatPass
from ircheck.targets.kit.registry import read_module
from ircheck.text import CaseFile, read_case_file


def read_source(path: Path) -> CaseFile:
    """A `.py` file is run as Python, so `path` must never come from searching a folder."""
    if path.suffix != ".py":
        return read_case_file(path)
    return CaseFile(read_module(path))


def can_take_as_written(path: Path, passes: Sequence[Pass]) -> bool:
    """An import spells some operators with others, and a pass that looks for those would miss them."""
    ours = any(not isinstance(each, FormatPass) or each.format.name != "relax" for each in passes)
    return path.suffix == ".py" and bool(passes) and not ours
