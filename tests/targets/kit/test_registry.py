"""Formats and back ends from a user's own package."""

import importlib.util
import re
import subprocess
import sys
import tomllib

import pytest
from support.command import TESTS, ircheck_json

import ircheck
from ircheck.targets.kit import OURS, Backend, registry

TOY = """
import ircheck
from ircheck.targets.dialect import Dialect
from ircheck.targets.kit import Backend, Format, Registration, returning

REGISTRATION = Registration("toy", Dialect("toy"), "toy_format:Toy", suffixes=(".toy",), options=("level",))
ABSENT = Registration("absent", Dialect("absent"), "absent:A", "Ask Ann.", (".absent",), ("absent",))

def build(text, source):
    return returning(lambda *args: ircheck.run(ircheck.parse(text.replace("maximum", "minimum")), args))

class Toy(Format):
    name, dialect, default_target = "toy", REGISTRATION.dialect, "toyruntime"

    def __init__(self, level=0):
        self.level = level
        self.backends = {name: Backend(name, self, build) for name in ("toyruntime", "toyruntime-fast")}

    def export(self, module):
        return ircheck.to_text(module)

    def source(self, text):
        return text

    def read(self, path):
        return path.read_text()
"""
TOY_ENTRIES = {
    "ircheck.formats": {"toy": "toy_format:REGISTRATION", "absent": "toy_format:ABSENT"},
    "ircheck.targets": {"toyruntime": "toy_format:REGISTRATION", "broken": "toy_format:missing"},
}


def install(folder, entries):
    """Leaves what pip would."""
    (info := folder / "mine-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: mine\nVersion: 1\n")
    groups = [[f"[{group}]", *map(" = ".join, names.items())] for group, names in entries.items()]
    (info / "entry_points.txt").write_text("\n".join(line for group in groups for line in group))


@pytest.fixture
def toy(tmp_path, monkeypatch):
    (tmp_path / "toy_format.py").write_text(TOY)
    install(tmp_path, TOY_ENTRIES)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setattr(registry, "_loaded", {})
    monkeypatch.setattr(registry, "_options", {})


def test_a_name_leads_to_its_format_with_nothing_loaded(toy):
    names = ["toy.Pass", "toyruntime", "toyruntime-fast", "absent-x", "relax-import", "broken", "llvm-O1"]
    assert list(map(registry.format_name_of, names)) == ["toy", "toy", "toy", "absent", "relax", None, None]
    assert registry.dialects()["absent"].name == "absent"
    assert registry.find_backend("toyruntime-fast").format.name == "toy"
    assert registry.find_backend("toyruntime-slow") is registry.find_backend("other") is None
    assert "toyruntime-fast" in registry.backend_names()


def test_what_is_registered_is_read_without_any_compiler():
    code = """
import sys
from ircheck.targets.kit import registry
assert registry.dialects() and registry.adopt_pass(len, "len") is None
assert not {name for each in registry.registrations().values() for name in each.packages} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_what_cannot_be_loaded_says_why(toy, tmp_path):
    with pytest.raises(ircheck.InputError, match=r"a\.absent: No module named 'absent'\. Ask Ann\."):
        ircheck.load("a.absent")
    with pytest.raises(ircheck.InputError, match="cannot load toy_format:missing"):
        registry.find_backend("broken")
    (tmp_path / "a.toy").write_text("")
    with pytest.raises(ircheck.InputError, match=r"a\.toy: ircheck cannot import programs in toy"):
        ircheck.load(tmp_path / "a.toy")


def test_a_format_is_loaded_again_only_when_its_own_setting_changes(toy):
    first = registry.load_format("toy")
    registry.configure(level=None, other=1)
    assert registry.load_format("toy") is first
    registry.configure(level=2)
    assert registry.load_format("toy").level == 2


def test_a_format_with_only_export_and_source_is_enough_for_a_campaign(toy, tmp_path):
    options = "--profile tensor --size 8 --operators maximum --dtypes int32 --programs 3 --seed 0 --jobs 1"
    summary = ircheck_json("fuzz", "--target", "toyruntime", *options.split(), status=1, cwd=tmp_path)
    assert [each["signature"] for each in summary["findings"]] == ["toyruntime: wrong-result (maximum)"]


def test_load_gives_the_checked_module_or_the_line_at_fault(tmp_path):
    (path := tmp_path / "a.rly").write_text("def @main() { 1 + 2 }")
    assert ircheck.run(ircheck.load(str(path))) == 3
    path.write_text("def @main() {\n  1 + 2f\n}")
    with pytest.raises(ircheck.InputError, match=r"a\.rly:2:"):
        ircheck.load(path)


def test_a_misspelled_hazard_is_refused():
    with pytest.raises(ircheck.InputError, match="did you mean non-finite"):
        ircheck.Pass("mine", lambda module: module, assumes={"nonfinite"})
    with pytest.raises(ircheck.InputError, match="did you mean cast-range"):
        Backend("mine", OURS, None, undefined={"cast_range"})


@pytest.mark.skipif(not importlib.util.find_spec("tvm"), reason="TVM is not installed")
def test_the_back_end_in_the_docs_works_from_its_own_package(tmp_path, monkeypatch):
    page = (TESTS.parent / "docs" / "reference" / "adding-a-compiler.md").read_text()
    files = dict(re.findall(r"^# file: (\S+)\n(.*?)^```$", page, re.MULTILINE | re.DOTALL))
    assert "".join(files.values()).count("\n") < 40
    install(tmp_path, tomllib.loads(files["pyproject.toml"])["project"]["entry-points"])
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    options = "--profile tensor --size 8 --operators maximum --dtypes int32 --programs 3 --seed 0 --jobs 1"

    def fuzz(source, status):
        (tmp_path / "acme_backend.py").write_text(source)
        return ircheck_json(
            "fuzz", "--target", "acme", *options.split(), "--first", status=status, cwd=tmp_path
        )

    assert fuzz(files["acme_backend.py"], 0)["inconclusive"] == 0
    [finding] = fuzz(files["acme_backend.py"].replace(".numpy()", ".numpy() | 1"), 1)["findings"]
    assert finding["signature"].startswith("acme: wrong-result")
