"""Runs a program under one stage, and refuses to call a silent fall-back to plain Python a pass."""

import contextlib
import logging
import pickle
import warnings
import weakref
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch

from ircheck.ir.runs import Budget, Hooks, Run
from ircheck.ir.values import Value
from ircheck.targets.interface import Untested
from ircheck.targets.torch.examples import example_inputs, obstacle
from ircheck.targets.torch.graphs import Counting
from ircheck.targets.torch.program import Loaded, Program
from ircheck.targets.torch.stages import DYNAMO, PLAIN, Stage

# Dynamo unrolls every call, so a long run would look like a hang.
MOST_CALLS = 150
# Their compiled code has yet to run.
_rehearsed: "weakref.WeakSet[Running]" = weakref.WeakSet()


class Running:
    """An executable. Its compiled code lasts from one input to the next, so that the guards are tested."""

    def __init__(self, program: Program, stage: Stage) -> None:
        self._program = program
        self._stage = stage
        self.counts = None if stage.name == PLAIN else Counting(program.passes, stage.compiler())
        if self.counts and not _rehearsed:
            forget_compiled_code()
        self._loaded = Loaded(program.source, self._compiled if self.counts else None)

    def _compiled(self, function: Callable[..., Any]) -> Any:
        return torch.compile(function, backend=self.counts, **self._program.source.options)

    def __call__(self, args: Sequence[Value], budget: Budget, hooks: Hooks, /) -> Run:
        counts = self.counts
        if reason := obstacle(self._program.module, args, MOST_CALLS if counts else budget.steps):
            raise Untested(reason)
        if counts is None:
            return self.run(args)
        # What plain PyTorch refuses, it refuses more plainly than the compiler.
        with quietly():
            plain = Loaded(self._program.source).run(args)
        counts.ran = counts.ran_rewritten = 0
        run = self.run(args)
        if pickle.dumps(run) == pickle.dumps(plain):
            if not counts.ran:
                raise Untested("torch.compile ran no graph")
            if self._program.passes and not counts.ran_rewritten and is_rewritten(self._program):
                raise Untested("no graph that the pass rewrote ran on this input")
        return run

    def rehearse(self, inputs: Sequence[Sequence[Value]]) -> None:
        """Compiles for these inputs, and runs nothing that the stage has made."""
        assert self.counts
        _rehearsed.add(self)
        self.counts.rehearsing = True
        for args in inputs:
            if not obstacle(self._program.module, args, MOST_CALLS):
                self.run(args)
        self.counts.rehearsing = False

    def run(self, args: Sequence[Value]) -> Run:
        with self._stage.switched(), quietly():
            return self._loaded.run(args)


def forget_compiled_code() -> None:
    _rehearsed.clear()
    torch._dynamo.reset()


def is_rewritten(program: Program) -> bool:
    """Whether its passes change a graph that Dynamo captures on made-up inputs. No code is generated."""
    if program.rewritten is None:
        running = Running(program, Stage(DYNAMO))
        assert running.counts
        for args in example_inputs(program.module, MOST_CALLS):
            # A run on the real inputs will show the error. A pass that raises has met something of its own.
            with contextlib.suppress(Exception):
                running.run(args)
        program.change = running.counts.first_change
        program.rewritten = running.counts.rewritten + running.counts.unfinished > 0
    return program.rewritten


@contextlib.contextmanager
def quietly() -> Iterator[None]:
    """PyTorch warns about program after program, and takes time to word it."""
    level = logging.root.manager.disable
    logging.disable(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(level)
