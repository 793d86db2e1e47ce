"""Many programs in one graph. Whatever its size, a graph costs Inductor over a second of C++."""

import functools
from collections.abc import Collection, Mapping, Sequence

import numpy as np
import torch

from ircheck.ir.runs import Budget, Hooks, Run
from ircheck.ir.values import Data, Value
from ircheck.targets.interface import Executable, Untested
from ircheck.targets.torch.examples import obstacle
from ircheck.targets.torch.graphs import Counting
from ircheck.targets.torch.program import Loaded, Program
from ircheck.targets.torch.running import MOST_CALLS, quietly
from ircheck.targets.torch.stages import INDUCTOR, Stage

Inputs = Sequence[tuple[Value, ...]]


def in_one_graph(programs: Mapping[int, tuple[Program, Inputs]]) -> dict[int, Executable]:
    """Runs those that would make just one graph with static sizes. The executables look the results up."""
    inputs = {
        at: [args for args in given if not obstacle(program.module, args, MOST_CALLS)]
        for at, (program, given) in programs.items()
    }
    places = [at for at, (program, _) in programs.items() if _is_one_graph(program, inputs[at])]
    if len(places) < 2:
        return {}
    loaded = [Loaded(programs[at][0].source, name=f"ircheck_program_{at}") for at in places]
    entries = [each.entry for each in loaded]

    def together(arguments: list[tuple[object, ...]]) -> list[object]:
        return [entries[at](*args) for at, args in enumerate(arguments)]

    torch._dynamo.reset()
    counts = Counting((), Stage(INDUCTOR).compiler())
    compiled = torch.compile(together, backend=counts, fullgraph=True, dynamic=False)
    runs: dict[int, dict[object, Run]] = {at: {} for at in places}
    with quietly():
        for turn in range(max(len(inputs[at]) for at in places)):
            given = [inputs[at][turn % len(inputs[at])] for at in places]
            results = compiled([each.arguments(args) for each, args in zip(loaded, given, strict=True)])
            for at, each, args, result in zip(places, loaded, given, results, strict=True):
                runs[at][_key(args)] = each.as_run(result)
    return {at: functools.partial(_looked_up, programs[at][0], runs[at]) for at in places if counts.ran}


def _is_one_graph(program: Program, inputs: Inputs) -> bool:
    """The others test what a shared graph would lose: guards, symbolic sizes, and refs as arguments."""
    source = program.source
    if not source.entry or source.breaks or program.passes or source.options.get("dynamic"):
        return False
    return len({_key(args, source.numbers) for args in inputs}) == 1


def _key(value: Value, numbers: Collection[str] | None = None) -> object:
    """All of it; or, given the dtypes of Python's numbers, just what Dynamo guards on."""
    if isinstance(value, np.ndarray):
        by_value = numbers is None or (not value.ndim and value.dtype.name in numbers)
        return value.shape, value.tobytes() if by_value else None
    if isinstance(value, Data):
        return value.constructor, _key(value.fields, numbers)
    assert isinstance(value, tuple)
    return tuple([_key(each, numbers) for each in value])


def _looked_up(
    program: Program, runs: Mapping[object, Run], args: Sequence[Value], budget: Budget, hooks: Hooks, /
) -> Run:
    if (key := _key(tuple(args))) not in runs:
        raise Untested(obstacle(program.module, args, MOST_CALLS) or "an input that the shared build lacks")
    return runs[key]
