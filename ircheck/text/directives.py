"""Tells a case file's `case`, `replay` and `format` lines from prose, and refuses what only resembles one."""

import re
from collections.abc import Iterator

from ircheck.text.source import Comment, Source

# Starts a line of prose that would otherwise be read, or refused.
_ESCAPE = "(a comment)"
_DIRECTIVE = re.compile(r"//[/\s]*+(?P<name>case|replay|format(?=\s*+:\s*+[0-9]))\s*+:")
_QUOTE = "[\"'`\u2018\u2019\u201c\u201d]"
_NUMBER = r"[-+]?(?:\.?[0-9][\w.+-]*+|nan|inf|true|false)"
# A key of a case, of a value or of a replay line, anywhere in a comment.
_KEY = re.compile(
    rf"{_QUOTE}(?:args|expect(?:ed|s)?|traps?|[ra]tol|passes|tuple|ctor){_QUOTE}\s*+[:=]"
    rf"|{_QUOTE}data{_QUOTE}\s*+:\s*+\["
    rf"|\{{\s*+(?:{_QUOTE}(?:args|target){_QUOTE}|(?:args|expect|passes)\s*+[:=])",
    re.IGNORECASE,
)
# A comment that starts with one of our words, and goes on with data rather than with a sentence.
_LABEL = re.compile(
    r"\W*+(?:(?:expect|trap|[ra]tol)[\s#0-9]*+[:=]"
    r"|(?:test[ _-]?)?(?:case|replay|expect|trap|[ra]tol|args)[a-z]{0,5}+(?:[ _](?:result|value|output))?"
    r"(?:[\s#_]*+[0-9]++(?=\s*+[:=.)]|\s++[\[{]))?[\s:=.)>-]*?"
    r"(?:[\[{]|(?:no-match|division-by-zero|index-out-of-range|shape-mismatch)\W*+$"
    rf"|(?<=[:=])\s*+(?:{_NUMBER}\W*+$|\(\s*+{_NUMBER}|{_QUOTE})))",
    re.IGNORECASE,
)
# A finding's first line quotes the culprit's message, which may hold anything.
_SUMMARY = re.compile(r"// [^:{]++: [^{]")
_HINT = f"a case is one line of JSON, with its result in it; start mere prose with {_ESCAPE}"


def sort_comments(source: Source) -> tuple[dict[str, list[Comment]], list[str]]:
    """What follows the name on each kind of line, and the prose above the program."""
    code_start = len(source.code) - len(source.code.lstrip())
    directives: dict[str, list[Comment]] = {"format": [], "replay": [], "case": []}
    others = []
    for comment in source.comments:
        if found := _DIRECTIVE.match(comment.text):
            rest = Comment(comment.offset + found.end(), comment.text[found.end() :])
            directives[found["name"]].append(rest)
        else:
            others.append(comment)
    for comment in others:
        summary = directives["format"] and not comment.offset and _SUMMARY.match(comment.text)
        if _resembles(comment.text) and (not summary or _LABEL.match(comment.text)):
            raise source.error(comment.offset, "this line must start with '// case:' or '// replay:'", _HINT)
    for line in _lines(source.block_comments):
        if _resembles(line.text):
            message = "a case or a replay line cannot be in a block comment"
            raise source.error(line.offset, message, f"start it with //, or switch it off with {_ESCAPE}")
    prose = [each.text[2:].removeprefix(" ").rstrip() for each in others if each.offset < code_start]
    return directives, prose


def as_prose(line: str) -> str:
    """A comment that is neither read nor refused."""
    comment = f"// {line}".rstrip()
    return f"// {_ESCAPE} {line}" if _DIRECTIVE.match(comment) or _resembles(comment) else comment


def _resembles(line: str) -> bool:
    return not line.lstrip("/* \t").startswith(_ESCAPE) and bool(_LABEL.match(line) or _KEY.search(line))


def _lines(comments: list[Comment]) -> Iterator[Comment]:
    for comment in comments:
        for line in re.finditer(".+", comment.text):
            yield Comment(comment.offset + line.start(), line[0])
