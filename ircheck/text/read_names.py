"""Resolves the names in expressions and patterns: variables, constructors and operators."""

import difflib
from collections.abc import Iterable

from lark import Token

from ircheck.ir import nodes as n
from ircheck.ir.dims import DimVar
from ircheck.ir.errors import CheckError
from ircheck.ops import lookup
from ircheck.text.names import KEYWORDS
from ircheck.text.read_types import TypeReader
from ircheck.text.reading import Reading, Scope
from ircheck.text.syntax import Syntax


def suggestion(name: str, known: Iterable[str]) -> str:
    near = difflib.get_close_matches(name[:100], known, n=1)
    return f"did you mean {near[0]}?" if near else ""


class NameReader:
    def __init__(self, reading: Reading, types: TypeReader) -> None:
        self.reading = reading
        self.types = types
        self.error = reading.source.error
        self.place = reading.place
        self.constructors = reading.definitions.constructors
        self.locals = Scope[n.Var]()
        # The variables whose value is being read, each with its first use there.
        self.unfinished: dict[n.Var, Token | None] = {}
        self.dataflow_locals: set[str] = set()

    def variable(self, syntax: Syntax, siblings: set[str], new_dims: list[DimVar] | None = None) -> n.Var:
        token, annotation = syntax.children
        if token[1:] in KEYWORDS:
            raise self.error(token, f"{token[1:]} is a keyword, so it cannot name a variable")
        if token in siblings:
            raise self.error(token, f"{token} is bound twice here")
        siblings.add(token)
        var = n.Var(token[1:], self.types.type(annotation, new_dims))
        self.locals.bind(token, var)
        return self.place(var, token)

    def local(self, token: Token) -> n.Var:
        var = self.locals.visible.get(token)
        if var is None and token in self.dataflow_locals:
            raise self.error(token, f"{token} is local to its dataflow block", "make it an output")
        if var is None:
            raise self.error(token, f"{token} is not in scope here", suggestion(token, self.locals.visible))
        if var in self.unfinished:
            self.unfinished[var] = self.unfinished[var] or token
        return var

    def operator_arguments(self, token: Token) -> tuple[str, ...]:
        try:
            return lookup(str(token)).arguments
        except CheckError as error:
            if token.lstrip("`")[0].isupper():
                raise self.no_constructor(token) from None
            hint = f"did you mean %{token}?" if f"%{token}" in self.locals.visible else error.hint
            raise self.error(token, error.message, hint) from None

    def no_constructor(self, token: Token) -> Exception:
        hint = suggestion(token, self.constructors) or "its type must be defined above its first use"
        return self.error(token, f"no constructor is called {token}", hint)

    def pattern(self, syntax: Syntax, names: set[str]) -> n.Pattern:
        if isinstance(syntax, Token):
            return n.Wildcard()
        if syntax.data == "variable":
            return self.variable(syntax, names)
        head, *parts = syntax.children
        self.reading.descend(syntax)
        fields = tuple([self.pattern(each, names) for each in parts])
        self.reading.depth -= 1
        if syntax.data == "tuple_pattern":
            return self.place(n.TuplePattern(fields), head)
        if head not in self.constructors:
            raise self.no_constructor(head)
        return self.place(n.ConstructorPattern(self.constructors[head], fields), head)
