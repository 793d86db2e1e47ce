"""A case file's replay line: all that a finding needs, beside its program and cases, to fail again."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from ircheck.campaign.examine.routes import Route
from ircheck.campaign.schema import Count, Seconds, conform

MOST_REPEATS = 1_000


class Replay(BaseModel):
    """`result` is the text of a program that has to refine the file's own."""

    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)

    passes: list[str] = []
    target: str | None = None
    side_checks: bool = False
    validates: bool = Field(False, alias="validate")
    strict: bool = False
    spelling: Annotated[int, Field(ge=0)] = 0
    repeat: Annotated[Count, Field(le=MOST_REPEATS)] = 1
    mutant: str | None = None
    steps: Count | None = None
    memory: Count | None = None
    timeout: Seconds | None = None
    result: str | None = None

    @property
    def route(self) -> Route:
        targets = (self.target,) if self.target else ()
        checks = self.side_checks, self.validates, self.strict
        return Route(tuple(self.passes), targets, *checks, spelling=self.spelling, repeat=self.repeat)


def read_replay(line: Mapping[str, Any]) -> Replay:
    keys = [each.alias or name for name, each in Replay.model_fields.items()]
    return conform(Replay, {key: value for key, value in line.items() if value is not None}, keys)


def replay_line(route: Route, **more: object) -> dict[str, Any]:
    line = {
        name: getattr(route, name) for name in ("side_checks", "validate", "strict", "spelling", "repeat")
    }
    line |= {"passes": list(route.passes), "target": next(iter(route.targets), None), **more}
    return read_replay(line).model_dump(by_alias=True, exclude_defaults=True)
