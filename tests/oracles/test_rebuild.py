from pathlib import Path

import pytest

from ircheck import ir
from ircheck.builder import control, nesting
from ircheck.generators import program_at
from ircheck.oracles.rebuild import rebuild_difference
from ircheck.text import prelude, read_case_file

CORPUS = sorted((Path(__file__).parents[1] / "corpus").rglob("*.rly"))


def differences(count):
    return [found for index in range(count) if (found := rebuild_difference(program_at(7, index).module))]


def test_generated_programs_are_rebuilt():
    assert differences(100) == []


def test_the_prelude_and_the_corpus_are_rebuilt():
    assert CORPUS
    modules = {"prelude": prelude(), **{path: read_case_file(path).module for path in CORPUS}}
    assert {name: found for name, module in modules.items() if (found := rebuild_difference(module))} == {}


def test_swapped_branches_are_reported(monkeypatch):
    emit = control.emit

    def swapping(frame, value, *rest, **more):
        if isinstance(value, ir.If):
            value = ir.If(value.condition, value.otherwise, value.then)
        return emit(frame, value, *rest, **more)

    monkeypatch.setattr(control, "emit", swapping)
    assert differences(10)


@pytest.mark.parametrize("planted", [lambda expr: iter(()), lambda expr: iter(ir.children(expr)[::-1])])
def test_wrong_nesting_is_reported(monkeypatch, planted):
    monkeypatch.setattr(nesting, "_operands", planted)
    assert differences(3)
