"""The campaign's side of an outside compiler, on a toy whose IR is our own."""

import dataclasses
import functools
import resource
from pathlib import Path

import numpy as np
import pytest
from support import wrong
from support.campaigns import campaign

import ircheck
from ircheck.campaign.examine.lab import Lab
from ircheck.campaign.examine.limits import Limits
from ircheck.campaign.examine.routes import Route
from ircheck.campaign.findings import minimize
from ircheck.campaign.findings.triage import Triage
from ircheck.campaign.subjects.catalog import Catalog
from ircheck.campaign.summary import Summary
from ircheck.campaign.tally import Tally
from ircheck.generators import DEFAULT, PROFILES
from ircheck.interpreter import interpret
from ircheck.passes import PASSES
from ircheck.targets.kit import OURS, Backend
from ircheck.targets.kit.interfaces import Fault, Format
from ircheck.text import Case


class Toy(Format):
    name = default_target = "toy"

    dialect = OURS.dialect

    def export(self, module):
        return module

    def import_(self, module, like=None):
        return module

    def source(self, module):
        return ircheck.to_text(module)

    def problem(self, module):
        return Fault("ill-formed", "no main", "main is gone") if "main" not in module.functions else None

    def same(self, before, after):
        return before is after

    def explain(self, error):
        return Fault("crash", "out (of) memory", "too much") if isinstance(error, MemoryError) else error

    def draw_plans(self, choose, target, passes):
        raise NotImplementedError

    def script(self, reproducer):
        return f"# {reproducer.passes} on {reproducer.target}, {len(reproducer.runs)} run\n"


TOY = Toy()
TARGET = Backend("toy", TOY, lambda module, source: functools.partial(interpret, module))


@pytest.fixture(autouse=True)
def toy_profile(monkeypatch):
    monkeypatch.setitem(PROFILES, "toy", DEFAULT)


def run(folder, *rewrites, **more):
    passes = [TOY.new_pass(name, rewrite) for name, rewrite in rewrites]
    return campaign(folder, *passes, target=TARGET, **{"programs": 20, **more}).run()


def test_the_guilty_pass_is_named_and_the_others_are_dropped(tmp_path):
    passes = [("before", PASSES["anf"]), ("guilty", wrong.swap_subtract), ("after", PASSES["copy"])]
    [finding] = run(tmp_path, *passes).findings
    assert finding.signature == "guilty: wrong-result (subtract)"
    assert '"passes": ["guilty"], "target": "toy"' in finding.example.case_file
    assert Path(finding.script_path).read_text() == "# ('guilty',) on toy, 1 run\n"


@pytest.mark.parametrize(
    ("rewrite", "symptom"),
    [
        (lambda module: dataclasses.replace(module, functions={}), "bad: ill-formed no main"),
        (wrong.segfault_on_add, "bad: abort SIGSEGV"),
        (lambda module: np.empty(8 << 30, np.uint8), "bad: crash out of memory"),
    ],
)
def test_a_failure_inside_the_compiler_is_a_finding(tmp_path, rewrite, symptom):
    findings = run(tmp_path, ("good", PASSES["copy"]), ("bad", rewrite), programs=3).findings
    assert {finding.symptom for finding in findings} == {symptom}


def test_memory_is_capped_only_inside_the_compiler(tmp_path):
    def uncapped(module):
        assert resource.getrlimit(resource.RLIMIT_AS)[0] == resource.RLIM_INFINITY
        return PASSES["copy"](module)

    assert not campaign(tmp_path, uncapped, target=TARGET, programs=3).run().findings


def test_what_is_declined_is_counted_apart_and_shows_nothing(tmp_path):
    def decline(module):
        raise ircheck.Unsupported("no thanks")

    inside, ours = run(tmp_path, ("picky", decline)), campaign(tmp_path, decline, programs=20).run()
    for summary in (inside, ours):
        assert summary.to_json()["unsupported_reasons"] == {"no thanks": 20}
        assert summary.status() == 3


def test_z3_finds_the_input_on_which_an_outside_pass_is_wrong():
    source = ircheck.parse("def @main(%x: int32) { %x - 7 }")
    broken = ircheck.parse("def @main(%x: int32) { if (%x == 1234567) { 0 } else { %x - 7 } }")
    failures = [examine(source, lambda _: broken, validate) for validate in (False, True)]
    assert failures[0] is None
    assert failures[1].symptom == "rare: wrong-result"
    assert failures[1].suspect.inputs == ((1234567,),)


def examine(module, rewrite, validate):
    with Lab(Catalog([TOY.new_pass("rare", rewrite)], TARGET)) as lab:
        passes, target = lab.chosen
        route = Route(passes, (target,), validate=validate)
        return lab.examine(module, [Case((np.array(1, np.int32),))], [route], Limits()).failure


def test_a_known_finding_steers_the_campaign_around_itself(tmp_path):
    file = tmp_path / "known.toml"
    file.write_text('[[known]]\nsignature = "x: crash"\navoid = { operators = ["subtract int32"] }\n')
    summary = campaign(tmp_path, wrong.two_bugs, programs=60, known=file).run()
    assert [each.ingredients for each in summary.findings] == [["negative"]]


@pytest.mark.parametrize("avoid", ['operators = ["substract"]', 'pases = ["pe"]', 'passes = ["pee"]'])
def test_a_misspelt_thing_to_avoid_is_refused(tmp_path, avoid):
    file = tmp_path / "known.toml"
    file.write_text(f'[[known]]\nsignature = "x: crash"\navoid = {{ {avoid} }}\n')
    with pytest.raises(ircheck.InputError, match=r"known\.toml:1: entry 1: .*did you mean"):
        campaign(tmp_path, known=file)


def test_strict_mode_reports_what_is_left_undefined_without_failing():
    source = ircheck.parse("def @main(%x: float32) { %x - %x }")
    zero = ircheck.parse("def @main(%x: float32) { 0f }")
    target = ircheck.Target("finite", lambda _: functools.partial(interpret, zero), undefined={"non-finite"})
    with Lab(Catalog(target=target)) as lab:
        name = lab.chosen[1]
        quiet, strict = (
            lab.examine(
                source, [Case((np.array(np.inf, np.float32),))], [Route((), (name,), strict=on)], Limits()
            )
            for on in (False, True)
        )
        assert quiet.failure is None
        summary = Summary("strict", [], tally=Tally({"programs": {"all": 1}}))
        Triage(summary.findings, lab, Limits()).take(strict.failure)
    assert [each.symptom for each in summary.findings] == ["finite: arguable non-finite"]
    assert summary.status() == 0


def test_a_crash_of_a_dear_build_is_first_cut_to_the_one_result_that_it_needs(monkeypatch):
    def build(module, source):
        if "tanh" in ircheck.to_text(module):
            raise Fault("crash", "in tanh", "no tanh")
        return functools.partial(interpret, module)

    monkeypatch.setattr(minimize, "_DEAR_TESTS", 0)
    source = ircheck.parse("def @main(%x: float32) { (exp(%x), tanh(%x), abs(%x)) }")
    with Lab(Catalog(target=Backend("toy", TOY, build, together=2))) as lab:
        routes = [Route((), (lab.chosen[1],))]
        failure = lab.examine(source, [Case((np.ones((), np.float32),))], routes, Limits()).failure
        reduced = minimize.Minimizer(lab, failure, Limits()).run().suspect.module
    assert [name for name in ("exp", "tanh", "abs") if name in ircheck.to_text(reduced)] == ["tanh"]
