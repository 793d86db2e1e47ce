"""A case file's replay line: all that a finding needs, beside its program and cases, to fail again."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ircheck.campaign.routes import Route
from ircheck.ir.errors import InputError
from ircheck.ir.names import unknown_name

_KEYS: dict[str, tuple[tuple[type, ...], str]] = {
    "passes": ((list,), "a list of names"),
    "target": ((str,), "a name"),
    "side_checks": ((bool,), "true or false"),
    "validate": ((bool,), "true or false"),
    "strict": ((bool,), "true or false"),
    "mutant": ((str,), "a name"),
    "steps": ((int,), "a positive integer"),
    "memory": ((int,), "a positive integer"),
    "timeout": ((int, float), "a positive number"),
}


@dataclass(frozen=True, slots=True)
class Replay:
    route: Route
    mutant: str | None = None
    steps: int | None = None
    memory: int | None = None
    timeout: float | None = None

    def to_json(self) -> dict[str, Any]:
        line = {
            "passes": list(self.route.passes),
            "target": next(iter(self.route.targets), None),
            "side_checks": self.route.side_checks,
            "validate": self.route.validate,
            "strict": self.route.strict,
            "mutant": self.mutant,
            "steps": self.steps,
            "memory": self.memory,
            "timeout": self.timeout,
        }
        return {key: value for key, value in line.items() if value}

    @staticmethod
    def from_json(line: Mapping[str, Any]) -> "Replay":
        given = {key: value for key, value in line.items() if value is not None}
        for key, value in given.items():
            if key not in _KEYS:
                raise unknown_name("key", key, _KEYS)
            if type(value) not in _KEYS[key][0] or not _sensible(value):
                raise InputError(f'"{key}" must be {_KEYS[key][1]}')
        passes, target = tuple(given.pop("passes", ())), given.pop("target", None)
        checks = [given.pop(key, False) for key in ("side_checks", "validate", "strict")]
        return Replay(Route(passes, (target,) if target else (), *checks), **given)


def _sensible(value: object) -> bool:
    if isinstance(value, list):
        return all(isinstance(each, str) for each in value)
    return 0 < value < 2**62 if type(value) is int or type(value) is float else True
