"""Validates what is read from files and options. Stored files are data, and anyone may have edited them."""

import functools
import tomllib
from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Any, TypeAlias, TypeVar

from pydantic import Field, StrictInt, TypeAdapter, ValidationError

from ircheck.ir.errors import InputError
from ircheck.ir.names import unknown_name

Shape = TypeVar("Shape")
Count: TypeAlias = Annotated[StrictInt, Field(gt=0, lt=2**62)]
Seconds: TypeAlias = Annotated[float, Field(strict=True, gt=0, lt=2**62)]

_adapter = functools.cache(TypeAdapter)


def conform(shape: type[Shape], data: object, keys: Collection[str] = ()) -> Shape:
    """Raises InputError with the first thing that is wrong. A misspelt key is looked for among `keys`."""
    try:
        fitted: Shape = _adapter(shape).validate_python(data)  # type: ignore[arg-type]
    except ValidationError as error:
        first = error.errors()[0]
        if first["type"] == "extra_forbidden":
            raise unknown_name("key", str(first["loc"][-1]), keys or shape.__annotations__) from None
        place = ".".join(map(str, first["loc"]))
        got = "" if first["type"] == "missing" else f", got {first['input']!r:.40}"
        raise InputError(f"{place}: {first['msg']}{got}".removeprefix(": ")) from None
    return fitted


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"{path}: cannot read it: {error}") from None
