"""Runs the examples in the docs, page by page.

A `python` block is executed, a `relay` block parsed, and a block whose first line is `# file: NAME` saved.
In an `sh` block each `ircheck` or `pytest` line is run, and must exit 0 unless it ends in `# exit N`.
A campaign on another compiler ends in `# may find bugs`. It is cut to two programs, and may have any verdict.
"""

import importlib.util
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import ircheck

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
# What a page needs, by what its examples say.
NEEDS = {"tvm": r"\btvm\b|relax", "onnxruntime": "onnx", "torch": "torch"}
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    "page", [each for each in PAGES if BLOCK.search(each.read_text())], ids=lambda x: x.name
)
def test_examples_work(page, tmp_path):
    examples = "".join(code for kind, code in BLOCK.findall(page.read_text()) if kind in ("python", "sh"))
    for package, words in NEEDS.items():
        if re.search(words, examples) and not importlib.util.find_spec(package):
            pytest.skip(f"{package} is not installed")
    if "--target relay" in examples and not os.environ.get("IRCHECK_RELAY_PYTHON"):
        pytest.skip("IRCHECK_RELAY_PYTHON does not name a Python with TVM 0.19")
    shutil.copytree(
        ROOT / "reports", tmp_path / "reports", ignore=shutil.ignore_patterns("*.py", "findings", "*.json")
    )
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    script = []
    for language, code in BLOCK.findall(page.read_text()):
        if named := re.match(r"(?:#|//) file: (\S+)", code):
            (tmp_path / named[1]).parent.mkdir(exist_ok=True)
            (tmp_path / named[1]).write_text(code)
        elif language == "python":
            script.append(code)
        elif language == "relay":
            ircheck.parse(code)
        elif language == "sh":
            for line in re.findall(r"^(?:ircheck|pytest) .*", code, re.MULTILINE):
                run(*command_of(line, tmp_path), tmp_path)
    if script:
        # In a process of its own, since an example may declare an operator or register a pass.
        (tmp_path / "page_examples.py").write_text("\n".join(script))
        run(["page_examples.py"], [0], tmp_path)


def command_of(line, folder):
    """Its words for Python, and the exit statuses that are right."""
    statuses = [int(status) for status in re.findall(r"# exit (\d)", line)] or [0]
    if line.endswith("# may find bugs"):
        line = re.sub(r"--(time|relay-python) \S+|#.*", "", line) + " --programs 2 --seed 1 --jobs 1"
        statuses = [0, 1, 3]
    words = shlex.split(line, comments=True)
    return [
        "-m",
        *[x for word in words for x in (sorted(folder.glob(word)) if "*." in word else [word])],
    ], statuses


def run(words, statuses, folder):
    done = subprocess.run([sys.executable, *words], cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode in statuses, f"{words}\n{done.stdout}\n{done.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([\w./-]+)", re.sub("`.*?`", "", BLOCK.sub("", page.read_text())))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_page_is_listed():
    listed = PAGES[0].read_text() + (ROOT / "docs" / "README.md").read_text()
    assert [page.name for page in PAGES[1:] if f"{page.name})" not in listed] == []
