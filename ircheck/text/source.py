"""A file's text, split into code and comments, and errors that point into it."""

import re
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TypeAlias

from lark import Token

from ircheck.ir.errors import InputError
from ircheck.text.limits import MAX_FILE_BYTES

FilePath: TypeAlias = str | PathLike[str]

_SHOWN_COLUMNS = 100
_STRING_OR_COMMENT = re.compile(r'"(?:[^"\\\n]++|\\.)*+"?|//[^\n]*|/\*(?!:)|#\[metadata\]')
_COMMENT_EDGE = re.compile(r"/\*|\*/")


class SourceError(InputError):
    """A fault at a place in a file. `caret` is that line with a mark under the place; both count from 1."""

    def __init__(self, message: str, path: str, line: int, column: int, caret: str, hint: str = "") -> None:
        super().__init__(message, path, line, column, caret, hint)
        self.message = message
        self.path = path
        self.line = line
        self.column = column
        self.caret = caret
        self.hint = hint

    def __str__(self) -> str:
        return f"{self.path}:{self.line}:{self.column}: {self.message}\n{self.caret} {self.hint}".rstrip()


@dataclass(frozen=True, slots=True)
class Comment:
    """A comment, with its slashes."""

    offset: int
    text: str


class Source:
    """`code` and `metadata` have blanks in place of comments, so that offsets stay those of `text`."""

    def __init__(self, text: str, path: FilePath | None) -> None:
        self.path = None if path is None else Path(path)
        self.text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
        if len(self.text) > MAX_FILE_BYTES:
            raise self.error(0, f"the text is longer than the limit of {MAX_FILE_BYTES} characters")
        self.comments: list[Comment] = []
        self.block_comments: list[Comment] = []
        self.metadata_offset: int | None = None
        blanked = self._blank_comments()
        self.code = blanked[: self.metadata_offset]
        self.metadata = blanked[len(self.code) :].removeprefix("#[metadata]")

    @classmethod
    def read(cls, path: FilePath) -> "Source":
        try:
            if Path(path).stat().st_size > MAX_FILE_BYTES:
                raise InputError(f"{path}: the file is larger than the limit of {MAX_FILE_BYTES} bytes")
            return cls(Path(path).read_text(encoding="utf-8-sig"), path)
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from None
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            column = error.start - error.object.rfind(b"\n", 0, error.start)
            raise SourceError(
                "this is not UTF-8 text: save it as UTF-8", str(path), line, column, ""
            ) from None

    def error(self, at: Token | int, message: str, hint: str = "") -> SourceError:
        offset, width = (at, 1) if isinstance(at, int) else (at.start_pos or 0, len(at))
        start = self.text.rfind("\n", 0, offset) + 1
        first = start if offset - start < _SHOWN_COLUMNS else offset - _SHOWN_COLUMNS // 2
        line = self.text[first : first + 2 * _SHOWN_COLUMNS].partition("\n")[0]
        shown = "".join(each if each.isprintable() else " " for each in line)
        mark = " " * (offset - first) + "^" * min(width, _SHOWN_COLUMNS)
        number = self.text.count("\n", 0, offset) + 1
        path = str(self.path or "<text>")
        return SourceError(message, path, number, offset - start + 1, f"    {shown}\n    {mark}", hint)

    def _blank_comments(self) -> str:
        pieces = []
        copied = position = 0
        while found := _STRING_OR_COMMENT.search(self.text, position):
            start, position = found.span()
            if self.text[start] == "/":
                if found[0] == "/*":
                    position = self._end_of_block_comment(start)
                    self.block_comments.append(Comment(start, self.text[start:position]))
                else:
                    self.comments.append(Comment(start, found[0]))
                pieces += [self.text[copied:start], " " * (position - start)]
                copied = position
            elif self.text[start] == "#" and self.metadata_offset is None:
                self.metadata_offset = start
        return "".join([*pieces, self.text[copied:]])

    def _end_of_block_comment(self, start: int) -> int:
        depth = 0
        for edge in _COMMENT_EDGE.finditer(self.text, start):
            depth += 1 if edge[0] == "/*" else -1
            if not depth:
                return edge.end()
        raise self.error(start, "this comment is never closed", "block comments nest")


# Where each IR object was written. The objects hash by identity.
Places: TypeAlias = dict[object, tuple[Source, Token]]
