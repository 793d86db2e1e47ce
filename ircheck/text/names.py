"""How names are spelled. That of a global, type, constructor or attribute is kept exactly."""

import re
from collections.abc import Container
from urllib.parse import quote, unquote

from ircheck.ir.dtypes import DTYPES

KEYWORDS = frozenset(
    ("let", "fn", "def", "if", "else", "type", "match", "extern", "free_var", "ref", "ref_read", "ref_write")
)
DTYPE_SPELLINGS = {**{name: name for name in DTYPES}, "int": "int32", "uint": "uint32", "float": "float32"}
_SOFT_KEYWORDS = ("import", "dataflow", "output", "match_cast", "tensor", "Tensor", "meta")
_RESERVED = frozenset((*KEYWORDS, *DTYPE_SPELLINGS, *_SOFT_KEYWORDS, "_"))
_WORD = re.compile(r"(?!(True|False|(inf|nan)(b?f(16|32|64)?)?)$)[A-Za-z_][A-Za-z0-9_]*")


def spell(name: str, taken: Container[str] = ()) -> str:
    """The name itself where that is safe, and else percent-encoded between backticks."""
    if _WORD.fullmatch(name) and name not in _RESERVED and name not in taken:
        return name
    return f"`{quote(name, safe='')}`"


def spell_global(name: str) -> str:
    return "@" + (name if _WORD.fullmatch(name) and name not in KEYWORDS else spell(name))


def unspell(spelling: str) -> str:
    spelling = spelling.removeprefix("@")
    return unquote(spelling[1:-1]) if spelling.startswith("`") else str(spelling)


class Namer:
    """Gives each variable, type parameter or dimension a spelling of its own, near its name."""

    def __init__(self, reserved: Container[str] = _RESERVED, taken: Container[str] = ()) -> None:
        self._reserved = reserved
        self._taken = taken
        self._spellings: dict[object, str] = {}
        # Each spelling that was given, and the last number tried after it.
        self._given: dict[str, int] = {}

    def __call__(self, owner: object, name: str) -> str:
        if owner not in self._spellings:
            base = re.sub(r"[^A-Za-z0-9_]", "_", name)
            if not (base[:1].isalpha() and _WORD.fullmatch(base)):
                base = "v" + base.lstrip("_")
            spelling = base
            while spelling in self._given or spelling in self._reserved or spelling in self._taken:
                self._given[base] = self._given.get(base, 0) + 1
                spelling = f"{base}{'_' * base[-1].isdigit()}{self._given[base]}"
            self._given[spelling] = 0
            self._spellings[owner] = spelling
        return self._spellings[owner]
