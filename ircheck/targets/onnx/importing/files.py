"""Reads `.onnx` and `.onnxtxt` files."""

import re
from pathlib import Path

import onnx
from google.protobuf.message import DecodeError  # type: ignore[import-untyped,unused-ignore]

from ircheck.ir.errors import InputError

_POSITION = re.compile(r"\[ParseError at position \(line: (\d+) column: (\d+)\)\]\nError context: .*\n(.+)")
_QUOTED = 20


def read_onnx(path: Path | str) -> onnx.ModelProto:
    """With its external data, which ONNX's loader keeps to the model's folder. Raises InputError."""
    path = Path(path)
    try:
        if path.suffix.lower() == ".onnxtxt":
            model = _parsed(path, path.read_text(encoding="utf-8-sig"))
        else:
            model = onnx.load_model(path, "protobuf", load_external_data=False)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: this is not UTF-8 text; a binary model's name ends in .onnx") from None
    except DecodeError:
        raise InputError(f"{path}: this is no ONNX model, or it is corrupt or cut short") from None
    if not model.graph.output or not model.opset_import:
        raise InputError(f"{path}: this is no whole ONNX model: it names no output, or no opset")
    try:
        onnx.load_external_data_for_model(model, str(path.absolute().parent))
    except (onnx.checker.ValidationError, OSError, ValueError) as error:
        raise InputError(f"{path}: its external data cannot be read: {error}") from None
    return model


def _parsed(path: Path, text: str) -> onnx.ModelProto:
    if not text.strip():
        raise InputError(f"{path}: the file is empty")
    try:
        return onnx.parser.parse_model(text)
    except (onnx.parser.ParseError, ValueError, IndexError) as error:
        cause = error.args[0].decode() if isinstance(error.args[0], bytes) else str(error)
    if not (found := _POSITION.match(cause)):
        raise InputError(f"{path}: {' '.join(cause.split())}")
    # The parser counts bytes. Quoting shows what the eye misses, such as a no-break space.
    line, start = text.split("\n")[int(found[1]) - 1].encode(), int(found[2]) - 1
    before, rest = (part.decode(errors="replace") for part in (line[:start], line[start:]))
    where = f"at {rest[:_QUOTED]!r}" if rest else "at the end of the line"
    raise InputError(f"{path}:{found[1]}:{len(before) + 1}: this is not ONNX's text form {where}: {found[3]}")
