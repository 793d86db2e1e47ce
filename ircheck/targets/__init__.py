"""Everything that can run a program, behind one small interface. `TARGETS` names our own engines."""

from ircheck.targets.engines import TARGETS
from ircheck.targets.interface import Support, Target

__all__ = ["TARGETS", "Support", "Target"]
