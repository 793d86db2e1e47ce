"""The error for a name that nothing has."""

import difflib
from collections.abc import Collection

from ircheck.ir.errors import InputError

_FEW = 20


def unknown_name(kind: str, name: str, known: Collection[str]) -> InputError:
    if near := difflib.get_close_matches(name, known, n=1):
        return InputError(f"no {kind} is called {name}; did you mean {near[0]}?")
    choices = f"; choose from {', '.join(known)}" if len(known) <= _FEW else ""
    return InputError(f"no {kind} is called {name}{choices}")
