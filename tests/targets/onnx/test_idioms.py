from contextlib import suppress

import pytest

from ircheck.campaign.programs import is_idiom, program_of
from ircheck.campaign.settings import Settings
from ircheck.choices import SeededChoices
from ircheck.generators import PROFILES
from ircheck.generators.graphs.builder import Builder
from ircheck.generators.graphs.idioms import dialect_idioms, expand
from ircheck.generators.graphs.vocabulary import vocabulary_of
from ircheck.targets.kit import load_format


def test_each_idiom_can_be_built():
    vocabulary = vocabulary_of(PROFILES["onnx"])
    builders = [Builder(SeededChoices(seed), vocabulary) for seed in range(20)]
    idioms = dialect_idioms(vocabulary)
    assert len(idioms) > 250
    assert [each.text for each in idioms if not any(expand(builder, each) for builder in builders)] == []


def test_a_stock_optimizer_gets_idioms_and_rewrites_many_of_them():
    pytest.importorskip("onnxoptimizer")
    onnx = load_format("onnx")
    settings = Settings(seed=1, passes=("onnx.onnxoptimizer",), profile=PROFILES["onnx"])
    models = [onnx.export(program_of(settings, at, ()).module) for at in range(100) if is_idiom(settings, at)]
    assert len(models) > 60
    rewritten = 0
    for each in models:
        # Some meet the tool's own bugs.
        with suppress(RuntimeError):
            rewritten += onnx.rewrote(each, onnx.passes["onnx.onnxoptimizer"].rewrite(each))
    assert rewritten > 20


def test_a_users_pass_is_aimed_at_instead():
    settings = Settings(seed=1, passes=("mine",), profile=PROFILES["onnx"])
    assert not any(is_idiom(settings, at) for at in range(100))
