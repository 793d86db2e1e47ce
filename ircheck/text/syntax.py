"""Text to a syntax tree, with syntax errors in the user's terms."""

import functools
import re
from importlib import resources
from typing import Any, TypeAlias

from lark import Lark, Token, UnexpectedCharacters, UnexpectedToken

from ircheck.text.limits import MAX_NESTING, TOO_DEEP
from ircheck.text.source import Source, SourceError

# A lark Tree or Token. grammar.lark, not the type checker, says what a tree's children are.
Syntax: TypeAlias = Any

_BRACKET = re.compile(r"[()\[\]{}]")
_MAX_BRACKETS = 4 * MAX_NESTING
_CLOSERS = {"SEMICOLON": "';'", "COMMA": "','", "RPAR": "')'", "RSQB": "']'", "RBRACE": "'}'"}
_DESCRIPTIONS = {
    "LOCAL": "a %name",
    "GLOBAL": "an @name",
    "NAME": "a name",
    "NUMBER": "a number",
    "STRING": "a string",
}
# A terminal that starts each construct, and none of those after it.
_CONSTRUCTS = {
    "IF": "an expression",
    "TENSOR": "a type",
    "UNDERSCORE": "a pattern",
    "QUESTION": "a dimension",
    "BOOLEAN": "an attribute's value",
    "DEF": "a definition (def, type or import)",
}


@functools.cache
def _lark() -> Lark:
    grammar = resources.files(__package__).joinpath("grammar.lark").read_text(encoding="utf-8")
    return Lark(grammar, parser="lalr", lexer="basic")


def syntax_tree(source: Source) -> Syntax:
    _refuse_deep_brackets(source)
    try:
        return _lark().parse(source.code)
    except UnexpectedCharacters as error:
        offset = error.pos_in_stream or 0
        character = source.code[offset]
        if character == '"':
            raise source.error(offset, "this string is never closed") from None
        hint = "use logical_and, logical_or or logical_not" if character in "&|!" else ""
        raise source.error(offset, f"{character!r} cannot stand here", hint) from None
    except UnexpectedToken as error:
        raise _unexpected(source, error.token, error.accepts) from None


def _refuse_deep_brackets(source: Source) -> None:
    """Far quicker than parsing. The readers apply the exact limit later."""
    if len(source.code) > _MAX_BRACKETS:
        depth = 0
        for bracket in _BRACKET.finditer(source.code):
            depth += 1 if bracket[0] in "([{" else -1
            if depth > _MAX_BRACKETS:
                raise source.error(bracket.start(), TOO_DEEP)


def first_token(syntax: Syntax) -> Token:
    while not isinstance(syntax, Token):
        syntax = next(child for child in syntax.children if child is not None)
    return syntax


def _unexpected(source: Source, token: Token, accepted: set[str]) -> SourceError:
    wanted = next((text for name, text in _CONSTRUCTS.items() if name in accepted), "")
    if not wanted:
        names = [name for name in _CLOSERS if name in accepted and "FIELD" in accepted] or sorted(accepted)
        wanted = " or ".join(_describe(name) for name in names if name != "_HINT")
    if token.type == "$END":
        return source.error(len(source.code.rstrip()), f"expected {wanted}, but the text ends")
    before = source.code[: token.start_pos].rstrip()
    hint = ""
    if before.endswith(";") and token == "}":
        hint = "a block ends with its result, and no semicolon follows that"
    elif before.endswith("-") and "NUMBER" in accepted:
        hint = "there is no unary minus: use negative(...)"
    elif before.endswith("else") and token == "if":
        hint = "write else { if ... }"
    return source.error(token, f"expected {wanted}, but found '{token:.40}'", hint)


def _describe(terminal: str) -> str:
    return _DESCRIPTIONS.get(terminal) or f"'{_lark().get_terminal(terminal).pattern.value}'"
