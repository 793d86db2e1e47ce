"""Plants a mutant in this process, for good.

Live functions get new code, so every reference to them sees the bug, however it was imported.
"""

import gc
import importlib
import inspect
import sys
from collections import Counter
from types import CodeType, FunctionType

from ircheck.campaign.mutants.listing import Mutant
from ircheck.ir.errors import InputError
from ircheck.llvm import forget_compiled


def plant(mutant: Mutant) -> None:
    together = (mutant, *mutant.beside)
    for name in dict.fromkeys(each.module for each in together):
        _plant([each for each in together if each.module == name])
    _forget_caches()


def _plant(mutants: list[Mutant]) -> None:
    """They are all in one module, and may be in one function."""
    module = importlib.import_module(mutants[0].module)
    source = edited = inspect.getsource(module)
    for mutant in mutants:
        if (count := edited.count(mutant.old)) != 1:
            raise InputError(f"the text that {mutant.name} replaces stands {count} times in {mutant.module}")
        edited = edited.replace(mutant.old, mutant.new)
    file = inspect.getfile(module)
    before, after = _functions(source, file), _functions(edited, file)
    changed = {code: after[key] for key, code in before.items() if key in after and after[key] != code}
    if not changed:
        raise InputError(f"{mutant.name} changes no function of {mutant.module}")
    # pytest compiles a plugin's assertions its own way, so a named function is also known by its place.
    placed = {_place(old): new for old, new in changed.items() if old.co_name != "<lambda>"}
    planted = False
    # The referrers of a module's globals include every function that it defined.
    for function in gc.get_referrers(vars(module)):
        if isinstance(function, FunctionType):
            code = function.__code__
            new = changed.get(code) or placed.get(_place(code), code)
            if new.co_freevars != code.co_freevars:
                raise InputError(f"{mutant.name} changes what the live closure {code.co_qualname} captures")
            planted |= new is not code
            function.__code__ = new
    if not planted:
        raise InputError(f"{mutant.name} changes no live function: was {file} edited after its import?")


def _place(code: CodeType) -> tuple[str, int]:
    return code.co_qualname, code.co_firstlineno


def _functions(source: str, file: str) -> dict[tuple[str, int], CodeType]:
    """By qualified name, and by order among namesakes such as lambdas."""
    found = {}
    namesakes: Counter[str] = Counter()
    pending = [compile(source, file, "exec", dont_inherit=True)]
    while pending:
        for code in pending.pop().co_consts:
            if isinstance(code, CodeType):
                namesakes[code.co_qualname] += 1
                found[code.co_qualname, namesakes[code.co_qualname]] = code
                pending.append(code)
    return found


def _forget_caches() -> None:
    forget_compiled()
    # An operator's shape rule, or the simplifier's table, may be what changed.
    for name, module in list(sys.modules.items()):
        if name.startswith(("ircheck.ops.", "ircheck.passes.simplify")):
            for held in vars(module).values():
                if hasattr(held, "cache_clear"):
                    held.cache_clear()
