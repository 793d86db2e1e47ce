"""The one rule for passing, in every command and under pytest: what was not judged did not pass."""

import math
from typing import Literal, TypeAlias

Status: TypeAlias = Literal[0, 1, 3]

# Of generated programs, this many have to be judged, or else this share of them.
_ENOUGH, _ENOUGH_SHARE = 100, 0.1


def shortfall(judged: int, given: int, least: int | None = None, generated: bool = True) -> str | None:
    """Words such as "2 of 50, and 5 are needed" if too few were judged. `least` is the user's own number.

    What the user wrote down, unlike what was `generated`, has to be judged to the last.
    """
    usual = min(_ENOUGH, math.ceil(given * _ENOUGH_SHARE)) if generated else given
    needed = least or max(usual, 1)
    if judged >= needed:
        return None
    return f"{judged:,} of {given:,}, and {needed:,} {'are' if needed > 1 else 'is'} needed"


def needed_if_stopped(planned: int | None) -> int:
    """A campaign that was stopped is held to the programs that it was to check, not to those it did."""
    return _ENOUGH if planned is None else min(_ENOUGH, math.ceil(planned * _ENOUGH_SHARE))


def exit_status(failed: object, unjudged: object) -> Status:
    """A failure counts however little was judged."""
    return 1 if failed else 3 if unjudged else 0
