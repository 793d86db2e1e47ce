"""Runs the examples in the docs, page by page.

A `python` block is executed, a `relay` block parsed, and a block whose first line is `# file: NAME` saved.
In an `sh` block each `ircheck` or `pytest` line is run, and must exit 0 unless it ends in `# exit N`.
"""

import importlib.util
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import ircheck

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    "page", [each for each in PAGES if BLOCK.search(each.read_text())], ids=lambda x: x.name
)
def test_examples_work(page, tmp_path):
    if page.name.startswith("relax") and not importlib.util.find_spec("tvm"):
        pytest.skip("TVM is not installed")
    if page.name.startswith("onnx") and not importlib.util.find_spec("onnxruntime"):
        pytest.skip("ONNX is not installed")
    if page.name.startswith("torch") and not importlib.util.find_spec("torch"):
        pytest.skip("PyTorch is not installed")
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
                status = re.search(r"# exit (\d)", line)
                run(["-m", *shlex.split(line, comments=True)], tmp_path, int(status[1]) if status else 0)
    if script:
        # In a process of its own, since an example may declare an operator or register a pass.
        (tmp_path / "page_examples.py").write_text("\n".join(script))
        run(["page_examples.py"], tmp_path, 0)


def run(words, folder, status):
    done = subprocess.run([sys.executable, *words], cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == status, f"{words}\n{done.stdout}\n{done.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([\w./-]+)", re.sub("`.*?`", "", BLOCK.sub("", page.read_text())))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []
