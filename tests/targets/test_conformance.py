"""What every adapter must do. Each describes itself in a `conformance.py` in its own folder here.

FORMAT     its name
PYTHON     the Python that runs its standalone scripts; None skips the suite, for want of the compiler
BACKENDS   those that must run `PLAIN`
IMPORTS    whether it can import
REFUSED    programs that it must decline
OPERATORS  some of the compiler's operator names, each with ours
PLANT      a `sitecustomize.py` for the compiler, which makes `maximum` wrong and `negative` kill the process
PLANTED    the options of a campaign that meets those two bugs, and CULPRIT whom it must blame
"""

import ast
import os
import runpy
import subprocess
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from support.command import ircheck_json

from ircheck import Unsupported, parse
from ircheck.choices import SeededChoices
from ircheck.generators import PROFILES, program_at
from ircheck.inference import check
from ircheck.interpreter import interpret
from ircheck.ir.runs import DEFAULT_BUDGET, NO_HOOKS, Budget
from ircheck.ir.types import same_type
from ircheck.oracles.agreement import Reference, check_target
from ircheck.oracles.compare import run_difference
from ircheck.targets import Target
from ircheck.targets.kit import Reproducer, registry

ADAPTERS = [
    SimpleNamespace(**runpy.run_path(str(path)))
    for path in sorted(Path(__file__).parent.glob("*/conformance.py"))
]
PLAIN = """
def @main(%x: Tensor[(2, 3), float32], %k: int32) {
  let %y = transpose(%x) * 0.5f;
  (if (%k > 0) { %y } else { %y + %y }, sum(%x, axis=[1]), %k - 1)
}"""
X = np.float32([[1, 2, 3], [-4, 5, 0.5]])
PROGRAMS = 20
BUDGET = Budget(2_000, 1 << 24)


@pytest.fixture(params=ADAPTERS, ids=lambda each: each.FORMAT)
def adapter(request):
    if not request.param.PYTHON:
        pytest.skip(f"the compiler for {request.param.FORMAT} is not installed")
    return request.param


@pytest.fixture
def format_(adapter):
    return registry.load_format(adapter.FORMAT)


def generated(format_):
    return [program_at(3, index * 3, PROFILES[format_.name]) for index in range(PROGRAMS)]


def run_script(adapter, path, **variables):
    line = [adapter.PYTHON, str(path)]
    return subprocess.run(line, env=os.environ | variables, capture_output=True, text=True, check=False)


def test_every_format_is_here():
    assert {each.FORMAT for each in ADAPTERS} == set(registry.format_names())


def test_its_names_lead_back_to_it(adapter, format_):
    assert {registry.format_name_of(name) for name in (*format_.passes, *format_.backends)} == {format_.name}
    for name in (format_.default_target, *adapter.BACKENDS):
        assert registry.find_backend(name).format is format_
    for theirs, ours in adapter.OPERATORS.items():
        assert ours in format_.operators_for(theirs)
    assert format_.operators_for("no_such_operator") == ()


def test_plans_keep_to_the_passes_that_are_allowed(format_):
    allowed = tuple(format_.passes)[::2]
    for seed in range(100):
        for plan in format_.draw_plans(SeededChoices(seed), format_.default_target, allowed):
            assert set(plan.passes) <= set(allowed)
            assert set(plan.targets) <= set(format_.backends)


def test_generated_programs_export_well_formed_and_always_alike(format_):
    previous = format_.export(parse(PLAIN))
    for program in generated(format_):
        ir = format_.export(program.module)
        assert format_.problem(ir) is None
        assert format_.same(ir, format_.export(program.module))
        assert format_.rewrote(previous, ir)
        assert format_.source(previous) != format_.source(ir)
        previous = ir


def test_a_control_rewrites_nothing(format_):
    exported = [format_.export(program.module) for program in generated(format_) if format_.controls]
    for control in format_.controls:
        rewrote = []
        for ir in exported:
            try:
                made = control.rewrite(ir)
            except Exception:
                # The compiler's own machinery crashes on a few programs, which is why there are controls.
                continue
            rewrote.append(format_.rewrote(ir, made))
        assert len(rewrote) >= 0.8 * PROGRAMS, control.name
        assert not any(rewrote), control.name


def test_a_round_trip_keeps_the_type_and_all_that_the_format_can_say(adapter, format_):
    if not adapter.IMPORTS:
        with pytest.raises(Unsupported):
            format_.import_(format_.export(parse(PLAIN)))
        return
    target, verdicts = Target("round trip", None, undefined=format_.unsaid, contained=True), Counter()
    for program in generated(format_):
        module, args = program.module, program.inputs[0]
        back = format_.import_(format_.export(module), module)
        check(back)
        assert same_type(back.main.type, module.main.type)
        source = Reference(module, args, BUDGET, interpret(module, args, BUDGET))
        verdict = check_target(source, target, lambda *given, back=back: interpret(back, *given))
        verdicts[type(verdict).__name__] += 1
    assert verdicts["Disagree"] == 0
    assert verdicts["Agree"] >= PROGRAMS * 0.75


def test_each_back_end_runs_several_inputs(adapter):
    module = parse(PLAIN)
    for name in adapter.BACKENDS:
        built = registry.find_backend(name).compile(module)
        for args in ((X, np.array(1, "int32")), (-X, np.array(0, "int32"))):
            assert run_difference(interpret(module, args), built(args, DEFAULT_BUDGET, NO_HOOKS)) is None


def test_what_it_cannot_say_is_declined(adapter, format_):
    assert adapter.REFUSED
    for text in adapter.REFUSED:
        with pytest.raises(Unsupported):
            format_.export(parse(text))


def test_an_error_that_is_not_the_compilers_stays_as_it_is(format_):
    ours = KeyError("ours")
    assert format_.explain(ours) is ours


@pytest.mark.parametrize(("operator", "kind"), [("maximum", "wrong-result"), ("negative", "abort")])
def test_a_planted_bug_is_found_and_its_script_fails_until_it_is_fixed(
    adapter, operator, kind, tmp_path, monkeypatch
):
    (tmp_path / "plant").mkdir()
    (tmp_path / "plant" / "sitecustomize.py").write_text(adapter.PLANT)
    options = (
        f"--profile tensor --size 8 --operators {operator} --dtypes int32 --programs 3 --seed 0 --jobs 1"
    )
    with monkeypatch.context() as patch:
        patch.setenv("PYTHONPATH", str(tmp_path / "plant"))
        [finding] = ircheck_json("fuzz", *adapter.PLANTED, *options.split(), status=1, cwd=tmp_path)[
            "findings"
        ]
        assert finding["signature"].startswith(f"{adapter.CULPRIT}: {kind}")
        script = (tmp_path / finding["path"]).with_suffix(".py")
        failed = run_script(adapter, script)
    assert failed.returncode < 0 if kind == "abort" else "AssertionError: expected" in failed.stderr
    assert "import ircheck" not in script.read_text()
    assert "from ircheck" not in script.read_text()
    fixed = run_script(adapter, script)
    assert fixed.returncode == 0, fixed.stderr


def test_a_script_holds_each_run_to_its_rounding_and_its_title_as_text(adapter, format_, tmp_path):
    title, module, args = '"""; import evil \\', parse(PLAIN), (X, np.array(1, "int32"))
    matrix, *rest = interpret(module, args).result()
    runs = tuple((args, (matrix + np.float32(error), *rest)) for error in (2**-12, 2**-6))
    case = Reproducer(
        title, "wrong-result", module, (), adapter.BACKENDS[0], runs, {}, lambda x: np.full(x.shape, 1e-3)
    )
    (tmp_path / "script.py").write_text(text := format_.script(case))
    assert ast.get_docstring(ast.parse(text)).startswith(title)
    assert "AssertionError: expected [[0.515625," in run_script(adapter, tmp_path / "script.py").stderr
