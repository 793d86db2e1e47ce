"""A known bug never hides a new one."""

import ctypes
import dataclasses
import json
import os
from pathlib import Path

import numpy as np
import pytest
from support.campaigns import campaign

from ircheck import ir, ops, parse
from ircheck.campaign.examine.failure import Failure, Suspect
from ircheck.campaign.examine.lab import Lab
from ircheck.campaign.examine.limits import Limits
from ircheck.campaign.examine.routes import Route
from ircheck.campaign.findings.ingredients import held_by, needed_by
from ircheck.campaign.findings.known import covering, mark_known, read_known, reported_as
from ircheck.campaign.findings.minimize import Minimizer
from ircheck.campaign.findings.triage import Triage
from ircheck.campaign.mutants import find_mutant
from ircheck.campaign.report.text import findings_text
from ircheck.campaign.sandbox.process import OutOfTime
from ircheck.campaign.settings import Settings
from ircheck.campaign.store import summary_from_json
from ircheck.campaign.subjects.catalog import Catalog
from ircheck.campaign.summary import Summary
from ircheck.text import Case

ROOT = Path(__file__).parents[2]
ARGS = (np.array(7, "int32"), np.array(3, "int32"))
SWAPS = {
    "add": "subtract",
    "maximum": "minimum",
    "multiply": "add",
    "bitwise_or": "bitwise_and",
    "mod": "add",
}


def swapping(*names):
    def mine(module):
        def rule(expr):
            wrong = isinstance(expr, ir.OpCall) and expr.op in names
            return ops.call(SWAPS[expr.op], *expr.args) if wrong else expr

        return ir.rewrite(module, rule)

    return mine


def program(body):
    return parse(f"def @main(%x: int32, %y: int32) {{ {body} }}")


def known_file(tmp_path, *signatures):
    file = tmp_path / "known.toml"
    file.write_text("".join(f"[[known]]\nsignature = {json.dumps(each)}\n" for each in signatures))
    return file


def triaged(pass_, bodies, known=(), hurried=False, out_of_time=False, mutant=None, spare=False):
    summary = Summary("campaign", [])
    with Lab(Catalog([pass_]), mutant) as lab:
        failures = [
            lab.examine(program(x), [Case(ARGS)], lab.chosen_routes, Limits()).failure for x in bodies
        ]
        if out_of_time:
            lab.sandbox.deadline = 0
        for failure in failures:
            Triage(summary.findings, lab, Limits(), known).take(failure, hurried=hurried, spare=spare)
    return summary


def standings(summary):
    return {each.signature: each.standing for each in summary.findings}


@pytest.fixture
def known_add(tmp_path):
    return read_known([known_file(tmp_path, "mine: wrong-result (add)")])


@pytest.mark.parametrize("hurried", [False, True])
def test_a_new_bug_is_new_in_a_program_that_has_the_known_one_too(known_add, hurried):
    bodies = ["(add(%x, %y), negative(%x))", "(add(%x, %y), maximum(%x, %y))"]
    summary = triaged(swapping("add", "maximum"), bodies, known_add, hurried)
    assert standings(summary) == {"mine: wrong-result (add)": "known", "mine: wrong-result (maximum)": "new"}


@pytest.mark.parametrize("hurried", [False, True])
@pytest.mark.parametrize(
    ("operand", "inner"),
    [
        ("negative(%y)", lambda expr: isinstance(expr, ir.OpCall) and expr.op == "negative"),
        ("abs(%y)", lambda expr: isinstance(expr, ir.OpCall) and len(expr.args) == 1),
        ('cast(%y, dtype="int32")', lambda expr: isinstance(expr, ir.OpCall) and expr.op == "cast"),
    ],
    ids=["an operator", "any of a family", "cast"],
)
def test_a_bug_that_needs_the_known_operator_and_another_is_new(known_add, operand, inner, hurried):
    def mine(module):
        def rule(expr):
            wrong = isinstance(expr, ir.OpCall) and expr.op == "add" and inner(expr.args[1])
            return expr.args[0] if wrong else expr

        return ir.rewrite(module, rule)

    assert triaged(mine, [f"add(%x, {operand})"], known_add, hurried).status() == 1


@pytest.mark.parametrize("spare", [False, True])
def test_time_to_spare_goes_to_the_first_example_of_a_symptom(spare):
    bodies = ["maximum(%x * 2, %y) - 1", "maximum(%y, %x) + 1"]
    [finding] = triaged(swapping("maximum"), bodies, hurried=True, spare=spare).findings
    assert (finding.standing, finding.count, finding.reductions) == ("new", 2, int(spare))


def test_past_the_cap_a_cause_is_neither_known_nor_lost(tmp_path, known_add):
    bodies = [f"{name}(%x, %y)" for name in SWAPS]
    summary = triaged(swapping(*SWAPS), bodies, known_add)
    assert standings(summary) == {
        "mine: wrong-result (add)": "known",
        "mine: wrong-result (maximum)": "new",
        "mine: wrong-result (multiply)": "new",
        "mine: wrong-result (bitwise_or; mod)": "new",
    }
    assert summary.findings[0].count == 1
    listed = read_known([known_file(tmp_path, *standings(summary))])
    assert triaged(swapping(*SWAPS), bodies, listed).status() == 0
    mark_known(summary.findings, listed[:-1])
    assert [each.signature for each in summary.new_findings] == ["mine: wrong-result (bitwise_or; mod)"]


def test_a_failure_with_no_time_to_examine_it_is_shown_and_no_pass(known_add):
    summary = triaged(swapping("add"), ["add(%x, %y)"], known_add, out_of_time=True)
    assert summary.status() == 3
    assert findings_text(summary.findings).startswith("not examined: mine: wrong-result")


def test_an_entry_without_ingredients_covers_its_symptom_and_says_so(tmp_path):
    known = read_known([known_file(tmp_path, "mine: wrong-result")])
    summary = triaged(swapping("add", "maximum"), ["add(%x, %y)", "maximum(%x, %y)"], known)
    assert summary.status() == 0
    assert "2 times; its entry has no ingredients" in findings_text(summary.findings)


def test_a_stored_campaign_is_known_only_as_far_as_it_was_reduced(known_add):
    summary = triaged(swapping("add"), ["add(%x, %y)"] * 2)
    summary.settings = [Settings(0).to_json()]
    # As a campaign short of time counts one.
    summary.findings[0].count += 1
    for _ in range(2):
        summary = summary_from_json("campaign", json.loads(json.dumps(summary.to_json())))
        mark_known(summary.findings, known_add)
        assert [(each.standing, each.count) for each in summary.findings] == [("known", 2), ("unexamined", 1)]


@pytest.mark.parametrize(
    ("before", "after", "standing"),
    [
        ("mine: wrong-result", "mine: wrong-result (maximum)", "unexamined"),
        ("mine: wrong-result (add)", "mine: wrong-result (maximum)", "new"),
        ("mine: wrong-result (maximum)", "mine: wrong-result (add)", "known"),
    ],
)
def test_a_campaign_resumed_with_another_file_is_judged_by_that_one(tmp_path, before, after, standing):
    def interrupt(summary):
        if summary.findings:
            raise KeyboardInterrupt

    mine = swapping("add")
    campaign(tmp_path, mine, known=known_file(tmp_path, before), on_progress=interrupt).run()
    resumed = campaign(tmp_path, mine, known=known_file(tmp_path, after), resume=True, on_progress=interrupt)
    assert resumed.summary.findings
    assert resumed.run().findings[0].standing == standing


def test_a_segfault_does_not_drift_into_another_bugs_abort(tmp_path):
    def mine(module):
        held = held_by(module)
        if "maximum" in held:
            ctypes.string_at(0)
        if "add" in held:
            os.abort()
        return module

    known = read_known([known_file(tmp_path, "mine: abort SIGABRT (add)")])
    summary = triaged(mine, ["maximum(add(%x, %y), %y)"], known)
    assert standings(summary) == {"mine: abort SIGSEGV (maximum)": "new"}


def test_two_bugs_with_refs_in_one_pass_are_told_apart(tmp_path):
    late = "let %r = ref(%x); ref_write(%r, %y); %r"
    order = (
        "let %r = ref(%x); let %f = ref(fn (%u: ()) { 0 }); ref_read(%f)(ref_write(%f, fn (%u: ()) { 1 }))"
    )
    both = find_mutant("pe-late-cell-loses-write,pe-callee-before-arguments")
    (first,) = triaged("pe", [late], mutant=both).findings
    summary = triaged("pe", [late, order], read_known([known_file(tmp_path, first.signature)]), mutant=both)
    assert list(standings(summary).values()) == ["known", "new"]


@pytest.mark.parametrize(
    ("listed", "body", "covered"),
    [
        ("add|subtract, int32", "subtract(%x, %y)", True),
        ("add | subtract, int8", "subtract(%x, %y)", False),
        ("sum, sum.keepdims", "sum(%x, keepdims=True)", True),
        ("sum, sum.keepdims", "sum(%x)", False),
        ("binary", "add(%x, %y)", True),
        ("add", "add(ref_read(ref(%x)), %y)", False),
        ("function, ref", "ref(fn () { %x })", True),
        ("add;", "subtract(%x, %y)", False),
        ("add, bound_constant", "let %one = 1; add(%x, %one)", True),
        ("add, bound_constant", "let %sum = add(%x, 1); %sum", False),
        ("captured_function, function", "let %f = fn () { 1 }; fn () { %f }", True),
        ("captured_function, function", "let %f = fn () -> int32 { %f() }; fn () { %x }", False),
    ],
)
def test_what_an_entry_covers(tmp_path, listed, body, covered):
    known, module = read_known([known_file(tmp_path, f"p: crash ({listed})")]), program(body)
    assert bool(covering(known, "p: crash", held_by(module), needed_by(module))) == covered


def test_a_star_before_a_part_lists_every_kind_of_failure_that_needs_it(tmp_path):
    (entry,) = read_known([known_file(tmp_path, "p: * by part")])
    assert all(map(entry.lists, ["p: wrong-result by part", "p: crash in f, no good by part"]))
    assert not any(map(entry.lists, ["p: wrong-result", "p: wrong-result by part-two", "q: hang by part"]))


def test_each_shipped_relax_entry_is_narrow_and_has_its_script():
    folder = ROOT / "reports" / "tvm"
    entries = read_known(folder.glob("known-relax*.toml"))
    broad = [each for each in entries if "*" in each.symptom.partition(": ")[2] or not each.ingredients]
    assert [each.signature for each in broad] == []
    # No generated program has these calls, so no campaign meets their bugs.
    never_generated = (
        "attention-",
        "collapse-sum-to-",
        "group-norm-",
        "meshgrid-",
        "pixel-shuffle-",
        "resize-",
    )
    scripts = {each.stem for each in folder.glob("relax/*.py") if not each.stem.startswith(never_generated)}
    assert {each.name for each in entries} == scripts


@pytest.mark.parametrize(("patience", "reductions"), [(0.0, 0), (60.0, 1)])
def test_a_reported_failure_whose_reduction_is_cut_short_still_fails(patience, reductions):
    pytest.importorskip("tvm")
    module, summary = program('negative(cast(%x + %y, dtype="uint8"))'), Summary("campaign", [])
    with Lab(Catalog([], "relax")) as lab:
        failure = lab.examine(module, [Case(ARGS)], lab.chosen_routes, Limits()).failure
        finding = Triage(summary.findings, lab, Limits(), patience=patience).take(failure)
    assert (summary.status(), finding.reductions) == (1, reductions)
    assert finding.reported_as == "negative-of-unsigned-fails"


def test_a_hang_whose_reduction_is_cut_short_is_kept_as_it_was_found(monkeypatch):
    def cut_short(minimizer, until=None):
        minimizer.failure = dataclasses.replace(minimizer.failure, message="with a shorter timeout")
        raise OutOfTime

    monkeypatch.setattr(Minimizer, "reduce", cut_short)
    hang = Failure(Suspect("dce", Route(("dce",)), program("%x + %y"), (ARGS,)), "hang", "as found")
    with Lab(Catalog(["dce"], None)) as lab:
        assert Triage([], lab, Limits()).take(hang).example.message == "as found"


def test_a_finding_in_tvm_says_what_it_was_reported_as():
    pytest.importorskip("tvm")
    sort = {"sort", "bfloat16"}
    assert reported_as("relax: wrong-result", sort, ["sort"]) == "sort-of-bfloat16-gives-garbage"
    assert not reported_as("relax: wrong-result", {"sort", "float32"}, ["sort"])
