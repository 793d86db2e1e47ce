"""What the symbolic runs of one question share."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from ircheck.ir.stack import deep_stack
from ircheck.oracles.symbolic.guards import Guards
from ircheck.oracles.symbolic.limits import Work
from ircheck.oracles.symbolic.operators import Operators
from ircheck.oracles.symbolic.terms import Terms

# Every few frames cost a step, so the steps run out before the stack does.
_FRAMES_FOR_EACH_STEP = 8
_MOST_FRAMES = 2**30


@contextmanager
def evaluating(symbolic_steps: int, size_bound: int) -> Iterator[Operators]:
    frames = min(_FRAMES_FOR_EACH_STEP * symbolic_steps + 20_000, _MOST_FRAMES)
    with deep_stack(frames), np.errstate(all="ignore"):
        yield Operators(Guards(Terms(Work(symbolic_steps))), size_bound)
