"""What every adapter for someone else's compiler is made of.

A `Format` is what a compiler can say, and a `Backend` runs it. `registry` finds both by name.
docs/reference/adding-a-compiler.md shows how to use it.
"""

from ircheck.targets.interface import returning
from ircheck.targets.kit.interfaces import Backend, Entry, Fault, Format, FormatPass, Plan, Reproducer
from ircheck.targets.kit.ours import OURS
from ircheck.targets.kit.registry import Registration, load_format

__all__ = [
    "OURS",
    "Backend",
    "Entry",
    "Fault",
    "Format",
    "FormatPass",
    "Plan",
    "Registration",
    "Reproducer",
    "load_format",
    "returning",
]
