"""A project's default settings for campaigns: the `[tool.ircheck]` table of its pyproject.toml."""

import tomllib
from pathlib import Path
from typing import Any

from ircheck.ir.errors import InputError
from ircheck.ir.names import unknown_name

_NUMBERS = ("time", "timeout")
_INTEGERS = ("programs", "jobs", "size")
_NAMES = ("target", "profile")
_PATHS = ("out", "relay_python")
_LISTS = ("passes", "operators", "dtypes", "features")
_EXPECTED = {
    **dict.fromkeys(_NUMBERS, "a positive number"),
    **dict.fromkeys(_INTEGERS, "a positive integer"),
    "seed": "an integer",
    **dict.fromkeys(_NAMES + _PATHS, "a string"),
    **dict.fromkeys(_LISTS, "a list of strings"),
    "known": "a string or a list of strings",
}


def read_config(start: Path | None = None) -> dict[str, Any]:
    """From the nearest pyproject.toml at or above `start`. Its paths are relative to that file."""
    start = start or Path.cwd()
    files = (folder / "pyproject.toml" for folder in (start, *start.parents))
    file = next((each for each in files if each.is_file()), None)
    if file is None:
        return {}
    try:
        tools = tomllib.loads(file.read_text(encoding="utf-8-sig")).get("tool")
        table = tools.get("ircheck", {}) if isinstance(tools, dict) else {}
        if not isinstance(table, dict):
            raise InputError("tool.ircheck must be a table")
        for key, value in table.items():
            if key not in _EXPECTED:
                raise unknown_name("setting of [tool.ircheck]", key, _EXPECTED)
            if not _fits(key, value):
                raise InputError(f"{key} in [tool.ircheck] must be {_EXPECTED[key]}")
    except (OSError, ValueError, InputError) as error:
        raise InputError(f"{file}: {error}") from None
    if "known" in table:
        known = table["known"]
        table["known"] = [file.parent / each for each in ([known] if isinstance(known, str) else known)]
    return {key: file.parent / value if key in _PATHS else value for key, value in table.items()}


def _fits(key: str, value: Any) -> bool:
    if key == "known" and isinstance(value, str):
        return True
    if key in (*_LISTS, "known"):
        return isinstance(value, list) and all(isinstance(each, str) for each in value)
    if key in _NAMES + _PATHS:
        return isinstance(value, str)
    number = type(value) is int or (type(value) is float and key in _NUMBERS)
    return number and (key == "seed" or 0 < value < 2**62)
