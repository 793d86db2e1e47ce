"""The many ways to write one program. The number 0 takes the plainest of each.

A choice depends on the number and on what is asked, never on a place in the program. So cutting one part away
leaves the rest as it was.
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import TypeVar

from ircheck.choices import SeededChoices

T = TypeVar("T")

# Each is the layouts of the inputs in a sequence of calls. The guards must tell them apart.
_CALLS = (
    *[("",)] * 12,
    *[("transposed",)] * 3,
    ("strided",),
    ("offset",),
    ("channels_last",),
    ("", "transposed"),
    ("offset", "strided"),
    *[("marked",)] * 2,
)


@dataclass(frozen=True, slots=True)
class Ways:
    """A choice that a failure can be laid on. The first name is the plain way, and has the `weight`."""

    key: str
    names: Collection[str]
    weight: int

    @property
    def switches(self) -> list[str]:
        return [f"{self.key}-{name}" for name in self.names][1:]


SCALARS = Ways("scalars-as", ("tensors", "numbers"), 2)


@dataclass(frozen=True, slots=True)
class Style:
    number: int = 0
    # The switches of the ways that are not to be taken.
    without: frozenset[str] = frozenset()

    def way(self, ways: Ways) -> str:
        plain, *others = ways.names
        name = self.pick(ways.key, *[plain] * ways.weight, *others)
        return plain if f"{ways.key}-{name}" in self.without else name

    def switch(self, ways: Ways) -> str:
        return f"{ways.key}-{self.way(ways)}"

    def pick(self, key: str, *options: T) -> T:
        return SeededChoices(f"{self.number} {key}").one_of(options) if self.number else options[0]

    def sometimes(self, key: str, one_in: int) -> bool:
        return self.pick(key, *[False] * (one_in - 1), True)

    @property
    def scope(self) -> str:
        """What is compiled: `main`; each other function; or what follows the first or the last refs."""
        return self.pick(
            "scope", "main", "main", "main", "functions", "functions", "first ref", "last ref", "last ref"
        )

    @property
    def dynamic(self) -> bool | None:
        """A symbol for every size costs several times as much, so more often one axis is marked."""
        return self.pick("dynamic", *[None] * 7, False, True)

    @property
    def numbers(self) -> tuple[str, ...]:
        """The dtypes whose scalars are Python's own numbers."""
        if self.way(SCALARS) == "tensors":
            return ()
        return self.pick("numbers", ("int32", "bool"), ("int32", "bool", "float64"))

    @property
    def calls(self) -> tuple[str, ...]:
        return self.pick("calls", *_CALLS)

    @property
    def break_after(self) -> str:
        """What a graph break follows."""
        return self.pick("breaks", *[""] * 15, "write", "def", "entry")
