"""What a user can ask for, and how the places where they ask are weighed. Every front goes through here."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, TypeAlias

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, StrictBool, StrictInt, with_config
from typing_extensions import TypedDict

from ircheck.campaign.examine.limits import DEFAULT_TIMEOUT
from ircheck.campaign.schema import Count, Seconds, conform, read_toml
from ircheck.campaign.subjects.catalog import Catalog
from ircheck.campaign.subjects.commands import command_pass
from ircheck.generators import PROFILES, Profile
from ircheck.ir.errors import InputError
from ircheck.ir.names import unknown_name
from ircheck.ops import OPERATORS
from ircheck.targets.interface import Support
from ircheck.targets.kit import registry


def _shard(text: str) -> str:
    mine, _, shards = text.partition("/")
    if not (mine.isdecimal() and shards.isdecimal() and 1 <= int(mine) <= int(shards)):
        raise ValueError("it must be I/N with I from 1 to N")
    return text


_Paths: TypeAlias = Annotated[list[Path], BeforeValidator(lambda x: [x] if isinstance(x, str | Path) else x)]
_Text: TypeAlias = Annotated[str, Field(min_length=1)]


@with_config(ConfigDict(extra="forbid"))
class Options(TypedDict, total=False):
    """The options of `ircheck fuzz`. In Python, a pass, a target or a profile may be the object."""

    time: Seconds
    programs: Count
    seed: StrictInt
    jobs: Count
    passes: list[Any]
    pass_command: _Text
    target: Any
    relay_python: Path
    originals: Path
    profile: Any
    size: Count
    features: list[str]
    operators: list[str]
    dtypes: list[str]
    chain: list[str]
    mutant: str
    start: Annotated[StrictInt, Field(ge=0, lt=2**62)]
    shard: Annotated[str, AfterValidator(_shard)]
    resume: StrictBool
    validate: StrictBool
    strict: StrictBool
    first: StrictBool
    min_tested: Count
    timeout: Seconds
    known: _Paths
    out: Path


def resolve(*layers: Mapping[str, Any], home: Path | None = None, campaign: bool = True) -> Options:
    """Later layers win. Under them is the environment, and under that `[tool.ircheck]`. None is no choice.

    A command that runs no `campaign` takes from that table only what says where a compiler is.
    """
    of_formats = [key for each in registry.registrations().values() for key in each.options]
    variables = {key: os.environ.get(f"IRCHECK_{key.upper()}") or None for key in of_formats}
    table = {key: value for key, value in read_config(home).items() if campaign or key in of_formats}
    chosen: dict[str, Any] = {}
    for layer in (table, variables, *layers):
        given = {key: value for key, value in layer.items() if value is not None}
        # A count and a time are one choice: how long to run.
        if "time" in given or "programs" in given:
            chosen = {key: value for key, value in chosen.items() if key not in ("time", "programs")}
        chosen |= given
    places = {key: chosen.pop(key, None) for key in of_formats}
    registry.configure(**{key: place and str(place) for key, place in places.items()})
    return conform(Options, chosen)


def read_config(start: Path | None = None) -> dict[str, Any]:
    """From the nearest pyproject.toml at or above `start`. Its paths are relative to that file."""
    start = start or Path.cwd()
    files = (folder / "pyproject.toml" for folder in (start, *start.parents))
    if not (file := next((each for each in files if each.is_file()), None)):
        return {}
    tools = read_toml(file).get("tool")
    if not isinstance(tools, dict) or "ircheck" not in tools:
        return {}
    try:
        table = conform(Options, tools["ircheck"])
    except InputError as error:
        raise InputError(f"{file}: in [tool.ircheck]: {error}") from None

    def placed(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(placed, value))
        if isinstance(value, str) and (file.parent / value.rpartition(":")[0]).is_file():
            return os.path.relpath(file.parent / value)
        return file.parent / value if isinstance(value, Path) else value

    return {key: placed(value) for key, value in table.items()}


def catalog_for(options: Options) -> Catalog:
    command = options.get("pass_command")
    last = command_pass(command, timeout=options.get("timeout", DEFAULT_TIMEOUT)) if command else None
    return Catalog(options.get("passes", ()), options.get("target"), last)


def profile_for(options: Options, format_name: str | None = None) -> Profile:
    """Operators may go by the names that they have in the format under test."""
    profile = options.get("profile", "default")
    if not isinstance(profile, Profile):
        if not isinstance(profile, str) or profile not in PROFILES:
            raise unknown_name("profile", str(profile), PROFILES)
        profile = PROFILES[profile]
    operators = options.get("operators")
    wanted = (
        options.get("features"),
        operators and our_operators(operators, format_name),
        options.get("dtypes"),
    )
    support = Support(*[None if each is None else frozenset(each) for each in wanted])  # type: ignore[arg-type]
    return replace(profile, size=options.get("size", profile.size)).narrowed_to(support)


def our_operators(names: Sequence[str], format_name: str | None) -> list[str]:
    if format_name not in registry.format_names() or all(name in OPERATORS for name in names):
        return list(names)
    format_ = registry.load_format(str(format_name))
    return [
        x for name in names for x in (name in OPERATORS and (name,)) or format_.operators_for(name) or (name,)
    ]
