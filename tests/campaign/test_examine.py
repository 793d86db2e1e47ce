"""Each kind of fault is caught, and blamed on the step that made it."""

import pytest
from support import wrong

import ircheck
from ircheck.campaign.examine.lab import Lab
from ircheck.campaign.examine.limits import Limits
from ircheck.campaign.examine.routes import Route
from ircheck.campaign.findings.minimize import Minimizer
from ircheck.campaign.mutants import Mutant
from ircheck.campaign.subjects.catalog import Catalog
from ircheck.ir import array, count_nodes
from ircheck.text import Case

MODULE = ircheck.parse("""#[version = "0.0.5"]
def @main(%x: float32, %n: int32) {
  let %y = (%x + 100f) + -100f;
  (%y, %n - 1, -7 * %n)
}""")
CASES = [Case((array(0.1, "float32"), array(5, "int32")))]


def examine(*passes, target=None, mutant=None, side_checks=False, reduce=False):
    catalog, limits = Catalog(passes, target), Limits(timeout=0.5 if wrong.hang_on_add in passes else 10)
    with Lab(catalog, mutant) as lab:
        names, target = lab.chosen
        routes = [Route(names, (target,) if target else (), side_checks)]
        examination = lab.examine(MODULE, CASES, routes, limits)
        return Minimizer(lab, examination.failure, limits).run() if reduce else examination


@pytest.mark.parametrize(
    ("guilty", "symptom", "words"),
    [
        (wrong.swap_subtract, "swap_subtract: wrong-result", "at value.1: expected 4, got -4"),
        (wrong.raise_on_add, "raise_on_add: crash AttributeError", "wrong.py"),
        (wrong.segfault_on_add, "segfault_on_add: abort SIGSEGV", "SIGSEGV"),
        (wrong.hang_on_add, "hang_on_add: hang", "timeout"),
        (wrong.forget_to_return, "forget_to_return: ill-formed", "NoneType"),
        (wrong.drop_first_binding, "drop_first_binding: ill-formed", "%y"),
        (wrong.reverse_params_silently, "silent: ill-formed", "@main had the type"),
    ],
)
def test_the_guilty_pass_is_named_among_innocent_ones(guilty, symptom, words):
    failure = examine("copy", guilty, "pe", "dce").failure
    assert failure.symptom == symptom
    assert words in failure.message
    assert failure.suspect.route == Route((failure.suspect.name,))


@pytest.mark.parametrize(
    "sound", [wrong.copy_results, wrong.leave_types_to_inference, wrong.reverse_params, wrong.reassociate]
)
def test_a_sound_pass_is_conclusive(sound):
    examination = examine(sound, "anf", target="llvm")
    assert examination.failure is None
    assert examination.tally.get("comparisons", "agree") == 2
    assert len(examination.tally.table("pass_changes")) == 2


def test_reordering_floats_must_be_declared():
    assert examine(wrong.reassociate_silently).failure.symptom == "silent: wrong-result"


def test_reordering_excuses_no_other_pass():
    assert examine(wrong.reassociate, wrong.swap_subtract).failure.symptom == "swap_subtract: wrong-result"


def test_a_pass_that_rebuilds_the_same_module_changed_nothing():
    assert not examine(wrong.nothing).tally.table("pass_changes")


def test_a_printer_that_loses_something_is_caught():
    old, new = "parse(to_text(module))", 'parse(to_text(module).replace("-7", "7"))'
    lossy = Mutant("lossy", "", "ircheck.oracles.invariants", old, new)
    assert examine(side_checks=True).failure is None
    assert examine(side_checks=True, mutant=lossy).failure.symptom == "printer: wrong-result"


@pytest.mark.parametrize("guilty", [wrong.swap_subtract, wrong.segfault_on_add, wrong.hang_on_add])
def test_wrong_results_crashes_and_hangs_all_reduce(guilty):
    assert count_nodes(examine(guilty, reduce=True).suspect.module) <= 4
