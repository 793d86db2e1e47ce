import copy
import os
import re
import signal

import numpy as np
import pytest
from support import wrong
from support.campaigns import campaign

import ircheck
from ircheck import ir
from ircheck.campaign.findings.known import read_known
from ircheck.campaign.report.text import findings_text
from ircheck.campaign.store import stopped_campaign
from ircheck.campaign.summary import merge
from ircheck.ir.errors import InputError


def counts(summary):
    tables = {name: summary.tally.table(name) for name in ("programs", "features", "pairs", "inconclusive")}
    return tables, [(each.signature, each.count, each.example.case_file) for each in summary.findings]


def test_any_number_of_jobs_gives_the_same_programs_and_findings(tmp_path):
    alone, together = (campaign(tmp_path, wrong.two_bugs).run(jobs) for jobs in (1, 3))
    assert alone.findings
    assert counts(alone) == counts(together)


def test_two_bugs_in_one_pass_are_two_findings(tmp_path):
    findings = campaign(tmp_path, wrong.two_bugs, programs=100).run().findings
    assert sorted(each.signature for each in findings) == [
        "two_bugs: wrong-result (negative)",
        "two_bugs: wrong-result (subtract)",
    ]
    assert all(each.example.nodes <= 5 for each in findings)
    assert sum(each.count for each in findings) > 10


def test_a_native_crash_costs_one_worker_and_the_campaign_goes_on(tmp_path):
    summary = campaign(tmp_path, wrong.segfault_on_add, programs=8).run(2)
    assert [each.signature for each in summary.findings] == ["segfault_on_add: abort SIGSEGV (add)"]
    assert summary.programs == 8


def test_a_worker_killed_from_outside_is_counted_and_blames_nobody(tmp_path):
    def killed_once(module):
        if not (tmp_path / "killed").exists():
            (tmp_path / "killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return wrong.copy_results(module)

    summary = campaign(tmp_path, killed_once, programs=10).run()
    assert (summary.programs, summary.findings, summary.tally.get("workers", "lost")) == (10, [], 1)


def test_shards_add_up_to_the_whole(tmp_path):
    def run(**options):
        return campaign(tmp_path, target=wrong.off_by_one_engine, **options).run()

    merged, whole = merge("all", [run(shard=f"{at + 1}/3") for at in range(3)]), run()
    assert counts(merged)[0] == counts(whole)[0]
    assert merged.failures == whole.failures > 0


def test_an_interrupted_campaign_resumes_where_it_was(tmp_path):
    def interrupt(summary):
        if summary.programs == 17:
            raise KeyboardInterrupt

    first = campaign(tmp_path, wrong.two_bugs, on_progress=interrupt)
    assert not first.run(2).finished
    second = campaign(tmp_path, wrong.two_bugs, resume=True)
    assert second.summary.programs == 17
    assert counts(second.run()) == counts(campaign(tmp_path / "other", wrong.two_bugs).run())
    assert stopped_campaign(tmp_path, "campaign", first.settings, any_seed=False) is None


def test_only_new_findings_fail(tmp_path):
    file = tmp_path / "known.toml"
    file.write_text('[[known]]\nsignature = "two_bugs: wrong-result (subtract)"\n')
    summary = campaign(tmp_path, wrong.two_bugs, programs=100, known=file).run()
    assert {each.ingredients[0]: each.known for each in summary.findings} == {
        "subtract": True,
        "negative": False,
    }
    assert summary.status() == 1
    known, new = findings_text(summary.findings).split("\n\n", 1)
    assert re.fullmatch(r"known: two_bugs: wrong-result \(subtract\), \d+ times", known)
    assert new.startswith("two_bugs: wrong-result (negative)")
    file.write_text('[[known]]\nsignature = "two_bugs: wrong-result"\n')
    assert campaign(tmp_path, wrong.two_bugs, known=file).run().status() == 0


@pytest.mark.parametrize(
    ("signature", "status"), [("two*: wrong-result", 0), ("three*: wrong-result", 1), ("two*: crash", 1)]
)
def test_a_star_stands_for_the_rest_of_a_culprit(tmp_path, signature, status):
    file = tmp_path / "known.toml"
    file.write_text(f'[[known]]\nsignature = "{signature}"\n')
    assert campaign(tmp_path, wrong.two_bugs, known=file).run().status() == status


def test_a_known_findings_file_with_a_mistake_is_refused(tmp_path):
    file = tmp_path / "known.toml"
    file.write_text('[[known]]\nsignatur = "a: crash"\n')
    with pytest.raises(InputError, match="toml:1: entry 1: signature: Field required"):
        read_known([file])


def test_the_generator_keeps_within_what_a_target_supports(tmp_path):
    summary = campaign(tmp_path, target=wrong.picky_engine, profile="default").run()
    assert summary.status() == 0
    assert summary.per_program("operator_calls") > 3


def test_a_wrong_engine_is_found(tmp_path):
    summary = campaign(tmp_path, target=wrong.off_by_one_engine, programs=60).run()
    assert [each.culprit for each in summary.findings] == ["off_by_one_engine"]


def test_a_failure_that_is_being_reduced_survives_ctrl_c(tmp_path, monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("ircheck.campaign.findings.minimize.reduce_program", interrupted)
    summary = campaign(tmp_path, wrong.add_to_subtract).run()
    assert (summary.finished, summary.status()) == (False, 1)
    assert len(list(tmp_path.glob("findings/*.rly"))) == 1


def test_an_engine_may_overwrite_its_arguments(tmp_path):
    def donating(module, args):
        value = copy.deepcopy(ircheck.run(module, args))
        for tensor in [each for each in args if isinstance(each, np.ndarray)]:
            tensor[...] = 0
        return value

    target = ircheck.Target.from_function("donating", donating, ircheck.Support(operators=["add"]))
    assert campaign(tmp_path, target=target, programs=8).run().status() == 0


def test_a_pass_that_overwrites_a_constant_is_found(tmp_path):
    def overwrite(module):
        for node in ir.walk(module.main.body):
            if isinstance(node, ir.Constant):
                node.value[...] = 1
        return module

    assert campaign(tmp_path, overwrite, programs=3).run().findings[0].symptom == "overwrite: wrong-result"


@pytest.mark.parametrize(
    ("junk", "shown"), [(None, "<Python NoneType>"), (np.array(1j), "<array of complex128>")]
)
def test_junk_from_an_engine_is_shown_as_what_it_is(tmp_path, junk, shown):
    [finding] = campaign(tmp_path, target=lambda module, args: junk, programs=1).run().findings
    assert finding.example.answers["unnamed"] == shown


def test_a_misspelt_hazard_is_refused():
    with pytest.raises(InputError, match="did you mean wide-overflow"):
        ircheck.Target("mine", print, undefined={"wide_overflow"})
