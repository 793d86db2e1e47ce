"""Campaigns find what a pass looks for, and say what they tested."""

import numpy as np
import pytest
from support.campaigns import campaign

from ircheck import InputError, ir, ops
from ircheck.campaign.aiming.hints import hints_in
from ircheck.campaign.aiming.triggers import Lead, Trigger
from ircheck.campaign.report import render_page
from ircheck.campaign.report.text import summary_text
from ircheck.campaign.subjects.loading import load_object
from ircheck.passes import Pass


def merge_reversals(module, whatever_the_axes=False):
    def rule(expr):
        match expr:
            case ir.OpCall("reverse", (ir.OpCall("reverse", (x,)) as inner,)):
                if whatever_the_axes or inner.attrs == expr.attrs:
                    return x
            case ir.OpCall("no such operator"):
                return ops.call("copy", expr)
        return expr

    return ir.rewrite(module, rule)


def merge_any_reversals(module):
    return merge_reversals(module, True)


def drop_a_long_chain(module):
    """No idiom has these four operators and this number, and chance would take hours to."""

    def producer(expr, name):
        return expr.args[0] if isinstance(expr, ir.OpCall) and expr.op == name else None

    def rule(expr):
        if not (a := producer(expr, "cosh")):
            return expr
        if not (b := producer(a, "erf")):
            return expr
        if not (c := producer(b, "atan")):
            return expr
        if not (x := producer(c, "maximum")):
            return expr
        if not (isinstance(c.args[1], ir.Constant) and np.array_equal(c.args[1].value, 77)):
            return expr
        return x

    return ir.rewrite(module, rule)


def run(folder, pass_, jobs=1, **options):
    return campaign(folder, pass_, **{"profile": "default", "programs": 60, **options}).run(jobs)


def test_a_rare_pattern_is_found_and_varied_until_it_is_wrong(tmp_path):
    [finding] = run(tmp_path, merge_any_reversals, programs=400, first=True).findings
    assert finding.signature == "merge_any_reversals: wrong-result (reverse)"


def test_a_long_pattern_is_met_one_test_at_a_time(tmp_path):
    [finding] = run(tmp_path, drop_a_long_chain, programs=200, first=True).findings
    assert "atan, cosh, erf, maximum" in finding.signature


def test_a_right_pass_passes_and_is_told_what_was_tested(tmp_path):
    summary = run(tmp_path, merge_reversals, chain=["reverse", "reverse"])
    data, line = summary.to_json(), merge_reversals.__code__.co_firstlineno + 7
    assert summary.status() == 0
    assert data["rewritten"] > 15
    assert list(data["lines_never_run"].values()) == [[line]]
    for shown in (summary_text(summary), render_page(summary)):
        assert "reverse(reverse)" in shown
        assert str(line) in shown


@pytest.mark.parametrize(("pass_", "kind"), [(merge_reversals, Trigger), (drop_a_long_chain, Lead)])
def test_aimed_programs_do_not_depend_on_the_workers(tmp_path, pass_, kind):
    alone, together = (run(tmp_path, pass_, jobs, programs=24) for jobs in (1, 3))
    assert alone.sightings == together.sightings
    assert any(isinstance(each, kind) for each in alone.sightings)
    assert alone.tally.table("programs") == together.tally.table("programs")


def test_operators_in_a_passs_code_are_hints():
    assert hints_in(Pass("p", merge_any_reversals)).operators == {"reverse", "copy"}


def test_a_pass_that_hides_its_code_gets_the_hints_of_its_file(tmp_path):
    (tmp_path / "opaque_pass.py").write_text(
        "class Opaque:\n    def __call__(self, module):\n        return module, 'cumsum erf', 'all of it'\n"
        "mine = Opaque()\n"
    )
    assert hints_in(Pass("p", load_object(f"{tmp_path}/opaque_pass.py:mine"))).operators == {"cumsum", "erf"}


def test_a_misspelt_operator_in_a_chain_is_refused(tmp_path):
    with pytest.raises(InputError, match="did you mean reverse"):
        campaign(tmp_path, merge_reversals, chain=["revers"])
