"""Runs the tests of `examples/my_project` as its user would, and expects each wrong pass to be caught."""

import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from ircheck.ir import count_nodes
from ircheck.text import read_case_file

PROJECT = Path(__file__).parents[1] / "examples" / "my_project"
NEEDS_TVM = pytest.mark.skipif(not importlib.util.find_spec("tvm"), reason="TVM is not installed")


# With these seeds the mistake shows within the first few programs.
@pytest.mark.parametrize(
    ("name", "seed", "programs"),
    [("fewer_comparisons", 28, 4), pytest.param("cheaper_mod", 1, 12, marks=NEEDS_TVM)],
)
def test_a_wrong_pass_is_caught_and_reduced(name, seed, programs, tmp_path):
    project = shutil.copytree(PROJECT, tmp_path / "project", ignore=shutil.ignore_patterns("reports"))
    words = f"-m pytest -n auto test_{name}.py --ircheck-seed {seed} --ircheck-programs {programs}".split()
    # Each worker loads TVM, so a large machine must not start one for each core.
    environment = {**os.environ, "PYTEST_XDIST_AUTO_NUM_WORKERS": "2"}
    done = subprocess.run(
        [sys.executable, *words], cwd=project, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 1, done.stdout + done.stderr
    assert f"{name}: wrong-result" in done.stdout
    found = list((project / "reports" / "findings").glob(f"{name}-wrong-result-*.rly"))
    assert min(count_nodes(read_case_file(path).module) for path in found) <= 6
