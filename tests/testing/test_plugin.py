"""A user's project, under a pytest of its own."""

import json
import re
import shlex
import xml.etree.ElementTree as ET

import pytest
from support.command import TESTS, WRONG, ircheck

SCREENFUL = 45


@pytest.fixture
def project(pytester):
    pytester.makepyfile(mine=WRONG.read_text())
    return pytester


def fuzz_test(project, arguments):
    project.makepyfile(test_mine=f"import mine\ndef test_it(ircheck_fuzz):\n    ircheck_fuzz({arguments})")


def test_workers_take_different_programs_and_give_one_report(project):
    fuzz_test(project, '[mine.add_to_subtract], profile="small"')
    result = project.runpytest_subprocess(
        "-n2", "--ircheck-programs=41", "--ircheck-seed=5", "--junitxml=j.xml"
    )
    assert result.ret == 1
    [stored] = [json.loads(path.read_text()) for path in project.path.glob("reports/*.json")]
    assert stored["programs"] == 41
    assert sorted(each["shard"] for each in stored["settings"]) == [[at, 4] for at in range(4)]
    assert [each["signature"] for each in stored["findings"]] == ["add_to_subtract: wrong-result (add)"]
    assert len(list(project.path.glob("reports/*.html"))) == 1
    failure = ET.parse(project.path / "j.xml").find(".//failure").text
    ircheck(*shlex.split(re.search("replay: +ircheck (.*)", failure)[1]), status=1, cwd=project.path)


@pytest.mark.parametrize("workers", ["0", "2"])
def test_a_pass_that_changes_nothing_does_not_pass(project, workers):
    fuzz_test(project, "[mine.nothing], programs=8")
    result = project.runpytest_subprocess("-n", workers)
    assert result.ret == 1
    result.stdout.fnmatch_lines(["*the pass nothing changed no program*"])


@pytest.mark.parametrize(
    "mutant", ["pe-no-rollback", "dce-unknown-call-is-pure", "llvm-callee-before-arguments"]
)
def test_a_plain_given_test_finds_a_planted_bug_and_shows_a_screenful(pytester, mutant):
    subject = 'target="llvm"' if "llvm" in mutant else '["pe", "dce"]'
    pytester.makepyfile(f"""
        from hypothesis import given, settings
        from ircheck import assert_sound
        from ircheck.campaign.mutants import find_mutant, plant
        from ircheck.generators.strategies import programs

        plant(find_mutant({mutant!r}))

        @settings(deadline=None, derandomize=True, max_examples=1000)
        @given(programs())
        def test_engines_agree(program):
            assert_sound(program, {subject})
    """)
    result = pytester.runpytest_subprocess("-q")
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines([f"{mutant.partition('-')[0]}: *", "*def @main*", "*input:*", "*replay:*"])
    assert len(result.outlines) <= SCREENFUL
    assert len(list(pytester.path.glob("reports/findings/*.rly"))) == 1


def test_a_users_corpus_is_collected_and_other_files_are_not(project):
    good = next((TESTS / "corpus" / "language").glob("*.rly")).read_text()
    subtracts = '// replay: {"passes": ["swap"]}\n#[version = "0.0.5"]\ndef @main(%x: int32) { %x - 100 }'
    project.makefile(
        ".rly", **{"corpus/good": good, "corpus/a/swapped": subtracts, "corpus/bad": "def", "other": "x"}
    )
    project.makeconftest('import ircheck, mine\nircheck.register(ircheck.Pass("swap", mine.swap_subtract))')
    result = project.runpytest_subprocess()
    result.assert_outcomes(passed=1, failed=2)
    result.stdout.fnmatch_lines_random(["*swap: wrong-result*", "*bad.rly:1:*"])


def test_a_given_test_has_no_deadline_by_default_and_fails_if_it_shows_nothing(project):
    project.makeconftest(
        "from hypothesis import settings\n"
        "settings.register_profile('few', max_examples=2, deadline=1)\nsettings.load_profile('few')"
    )
    project.makepyfile("""
        import mine
        from hypothesis import given
        from ircheck import assert_sound
        from ircheck.generators.strategies import programs

        @given(programs())
        def test_it(program):
            assert_sound(program, [mine.nothing])
    """)
    result = project.runpytest_subprocess()
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["too little was judged: *0 of 2*"])


def test_the_fixture_tests_the_configured_passes(project):
    project.makepyprojecttoml('[tool.ircheck]\npasses = ["mine.py:add_to_subtract"]\n')
    fuzz_test(project, 'programs=20, seed=1, operators=["add"], first=True')
    result = project.runpytest_subprocess()
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["add_to_subtract: wrong-result*"])


def test_a_worker_that_is_dealt_every_slice_keeps_to_the_time(project):
    fuzz_test(project, 'profile="small"')
    project.runpytest_subprocess("-n2", "--dist=loadfile", "--ircheck-time=1")
    [stored] = [json.loads(path.read_text()) for path in project.path.glob("reports/*.json")]
    allowed = [each["seconds"] for each in stored["settings"]]
    assert sum(allowed) <= 1
    # The slices ran one after another, and the summary gives them all.
    assert stored["seconds"] >= sum(allowed)


def test_a_corpus_file_that_is_not_judged_or_not_there_fails(pytester):
    pytester.makefile(
        ".RLY", **{"corpus/endless": '// replay: {"steps": 50}\ndef @main() -> int32 { @main() }'}
    )
    result = pytester.runpytest_subprocess()
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["too little was judged*"])
    (pytester.path / "corpus" / "gone.rly").symlink_to("nowhere")
    pytester.runpytest_subprocess().stdout.fnmatch_lines(
        ["*gone.rly: this link in the corpus leads nowhere*"]
    )


def test_tests_named_like_slices_have_their_own_time_and_skipped_inputs_are_shown(project):
    cases = "".join(
        f'// case: {{"args": [{{"dtype": "int32", "shape": [], "data": [{x}]}}]}}\n' for x in (0, 1)
    )
    text = f'{cases}// replay: {{"passes": ["fold"]}}\ndef @main(%x: int32) {{ 1 / %x }}'
    project.makefile(".rly", **{"corpus/divide": text})
    project.makepyfile("""
        import mine
        def test_slice1(ircheck_fuzz):
            ircheck_fuzz([mine.copy_results], operators=["add"], profile="small")
        def test_slice2(ircheck_fuzz):
            ircheck_fuzz([mine.forget_to_return], profile="small")
    """)
    result = project.runpytest_subprocess("--ircheck-time=0.5", "--ircheck-seed=1")
    result.assert_outcomes(passed=2, failed=1)
    result.stdout.fnmatch_lines(["1 of the corpus' inputs skipped: the source traps*"])
