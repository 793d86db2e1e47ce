"""A package that offers operators, a pass and a target through entry points."""

import json
import subprocess
import sys
from textwrap import dedent

import pytest
from support.command import ircheck, ircheck_json

PLUGIN = """
from dataclasses import replace

import numpy as np

from ircheck import parse, register, run
from ircheck.generators import PROFILES
from ircheck.ir.nodes import OpCall
from ircheck.ir.traverse import rewrite
from ircheck.ops.elementwise import elementwise

CUBE = elementwise(
    "acme.cube",
    family="unary",
    summary="x times x times x.",
    arguments=("x",),
    dtypes=("int32",),
    reference=lambda x: x * x * x,
    scalar=lambda x: x * x * x,
)
SAMPLE = parse("def @main(%x: int32) { acme.cube(%x) }")
UNDECLARED = replace(CUBE, name="acme.third_power")


def drop_cubes(module):
    return rewrite(module, lambda e: e.args[0] if isinstance(e, OpCall) and e.op == "acme.cube" else e)


def engine(module, args):
    return run(module, args)
"""
ENTRY_POINTS = """
[ircheck.operators]
acme = acme_ops
third_power = acme_ops:UNDECLARED
[ircheck.passes]
drop-cubes = acme_ops:drop_cubes
[ircheck.targets]
acme = acme_ops:engine
"""
TWO, POWER = ({"dtype": "int32", "shape": [], "data": [number]} for number in (2, 512))
CASE = f"""
// case: {json.dumps({"args": [TWO], "expect": POWER})}
def @main(%x: int32) {{ acme.third_power(acme.cube(%x)) }}
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    def install(source=PLUGIN, entry_points=ENTRY_POINTS):
        info = tmp_path / "site" / "acme_kernels-1.0.dist-info"
        info.mkdir(parents=True)
        (info / "METADATA").write_text("Metadata-Version: 2.1\nName: acme-kernels\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(entry_points)
        (info.parent / "acme_ops.py").write_text(source)
        (tmp_path / "cube.rly").write_text(CASE)
        monkeypatch.setenv("PYTHONPATH", str(info.parent))
        monkeypatch.chdir(tmp_path)

    return install


def python(*words):
    done = subprocess.run([sys.executable, *words], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_command_runs_the_operators_on_every_engine_and_on_the_target(install):
    install()
    assert ircheck_json("check", "cube.rly", "--target", "acme")["failed"] == []


def test_a_campaign_generates_the_operator_and_catches_the_pass(install):
    install()
    profile = ["--profile", "small", "--operators", "acme.cube,add", "--dtypes", "int32"]
    words = ["--passes", "drop-cubes", "--programs", 8, "--seed", 0, "--jobs", 1, *profile]
    [finding] = ircheck_json("fuzz", *words, status=1)["findings"]
    assert finding["signature"] == "drop-cubes: wrong-result (acme.cube)"


def test_python_generates_the_operators_of_a_plugin_that_is_imported_before_ircheck(install):
    install()
    script = """
        import acme_ops
        from ircheck.generators import Profile, program_at
        from ircheck.targets.interface import Support

        profile = Profile(support=Support(dtypes={"int32"}))
        text = "".join(repr(program_at(0, index, profile)) for index in range(150))
        print("acme.cube(" in text, "acme.third_power(" in text)
    """
    assert python("-c", dedent(script)) == "True True\n"


def test_pytest_has_the_operator_in_case_files_and_campaigns(install, tmp_path):
    install()
    test = """
        from ircheck import Support
        from ircheck.generators import Profile

        def test_acme(ircheck_fuzz):
            profile = Profile(size=20, support=Support(operators={"acme.cube", "add"}, dtypes={"int32"}))
            ircheck_fuzz(target="acme", programs=4, seed=0, profile=profile)
    """
    (tmp_path / "test_acme.py").write_text(dedent(test))
    assert "2 passed" in python("-m", "pytest", "-q", "test_acme.py", "cube.rly")


@pytest.mark.parametrize(
    ("source", "value", "command", "cause"),
    [
        ("import no_such_module", "acme_ops", "fuzz", "No module named 'no_such_module'"),
        (
            "from ircheck.ops import *; declare(lookup('add'))",
            "acme_ops",
            "check",
            "the operator add is declared twice",
        ),
        ("def setup(): pass", "acme_ops:setup", "run", "must be an Operator, or a module"),
    ],
    ids=["import", "taken name", "function"],
)
def test_a_broken_plugin_is_named(install, source, value, command, cause):
    install(source, f"[ircheck.operators]\nacme = {value}")
    words = ["--programs", 2, "--jobs", 1] if command == "fuzz" else ["cube.rly"]
    message = ircheck(command, *words, status=2).stderr
    assert f"entry point acme = {value} of the package acme-kernels" in message
    assert cause in message


def test_a_broken_plugin_spares_imports_and_gives_the_same_error_at_each_use(install):
    install(PLUGIN + "raise SystemExit('no licence')")
    script = """
        import ircheck.cli.app, ircheck.testing.plugin, ircheck.campaign.loop

        for _ in range(2):
            try:
                ircheck.parse("def @main() { 1 + 1 }")
            except ircheck.InputError as error:
                print(error)
    """
    first, second = python("-c", dedent(script)).splitlines()
    assert first == second
    assert first.endswith("SystemExit: no licence")
