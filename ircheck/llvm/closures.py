"""Closure conversion, done while a function's code is written.

A closure is the address of its code, followed by what it captures. A function captures a variable or a
named dimension when its code first asks for it, so it holds just what it needs, and never a constant.
"""

from __future__ import annotations

from ircheck.ir import DimVar, Var
from ircheck.llvm.emit import Code

# The parameter in which a function gets its own closure.
SELF = "%self"


class Scope:
    """The word that each name has in one function. `captured` holds the parent's words for the closure."""

    def __init__(self, code: Code, parent: Scope | None) -> None:
        self.captured: list[str] = []
        self._code = code
        self._parent = parent
        self._words: dict[Var | DimVar, str] = {}
        self._closure = ""

    def bind(self, name: Var | DimVar, word: str) -> None:
        self._words[name] = word

    def word(self, name: Var | DimVar) -> str:
        word = self._words.get(name)
        if word is None:
            assert self._parent, f"{name.name} is not in scope"
            word = self._parent.word(name)
            if word.startswith("%"):
                word = self._capture(word)
            self._words[name] = word
        return word

    def _capture(self, outer: str) -> str:
        code = self._code
        self._closure = self._closure or code.early(f"inttoptr i64 {SELF} to ptr")
        self.captured.append(outer)
        place = code.early(f"getelementptr i64, ptr {self._closure}, i64 {len(self.captured)}")
        return code.early(f"load i64, ptr {place}")
