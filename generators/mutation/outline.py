"""What all variants of one module need to know of it."""

import functools
import re
from dataclasses import dataclass

from ircheck.ir import nodes as n
from ircheck.ir.equality import structurally_equal
from ircheck.ir.runs import external_name
from ircheck.ir.traverse import reachable_globals, walk
from ircheck.text import prelude


@dataclass(frozen=True, slots=True)
class Outline:
    # The user's own functions that `@main` can reach.
    editable: tuple[str, ...]
    # Those that call nothing. New code outside them may call them, since that cannot start a recursion.
    helpers: tuple[str, ...]
    # None of the prelude's names means something else here.
    fits_prelude: bool
    # New names are numbered from above this, so that none is taken.
    serial: int


@functools.lru_cache(maxsize=1024)
def outline_of(module: n.Module) -> Outline:
    library = prelude()
    shared = [name for name in module.functions if name in library.functions]
    imported = {
        name for name in shared if structurally_equal(module.functions[name], library.functions[name])
    }
    editable = [name for name in reachable_globals(module, ["main"]) if name not in imported]
    helpers = [
        name
        for name in editable
        if name != "main"
        and not external_name(module.functions[name])
        and not any(isinstance(node, n.Call) for node in walk(module.functions[name]))
    ]
    fits = len(imported) == len(shared) and _types_fit(module, library)
    return Outline(tuple(editable), tuple(helpers), fits, _highest_number(module))


def _types_fit(module: n.Module, library: n.Module) -> bool:
    taken = library.constructors()
    return all(
        structurally_equal(n.Module({}, {name: typedef}), n.Module({}, {name: library.types[name]}))
        if name in library.types
        else not any(each.name in taken for each in typedef.constructors)
        for name, typedef in module.types.items()
    )


def _highest_number(module: n.Module) -> int:
    symbols = [each.attrs.get("global_symbol", "") for each in module.functions.values()]
    names = " ".join([*module.functions, *module.types, *module.constructors(), *symbols])
    return max(map(int, re.findall(r"[0-9]{1,9}", names)), default=0)
