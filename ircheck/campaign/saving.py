"""Writes a file whole or not at all."""

import hashlib
import os
import secrets
from pathlib import Path

from ircheck.ir.errors import InputError


def write_whole(path: Path, text: str, durable: bool = True) -> None:
    """A `durable` file is on the disk when this returns."""
    partial = path.with_name(f".{path.name}.{secrets.token_hex(4)}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("w", encoding="utf-8", errors="backslashreplace") as file:
                file.write(text)
                if durable:
                    file.flush()
                    os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def write_beside(path: Path, text: str) -> None:
    """If a file with other contents has the name, that is kept, and this one gets a longer name."""
    if path.is_file() and path.read_bytes() != text.encode():
        path = path.with_stem(f"{path.stem}-{hashlib.sha256(text.encode()).hexdigest()[:8]}")
    write_whole(path, text, durable=False)
