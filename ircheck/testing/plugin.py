"""The pytest plugin. Every pytest run imports it, so it imports the rest of ircheck only on demand."""

from __future__ import annotations

import sys
from collections.abc import Generator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

import ircheck.campaign.sandbox.threads  # noqa: F401  (it counts them before the user's code is imported)
from ircheck.testing.session import Gatherer
from ircheck.testing.stash import slice_id, worker_count

if TYPE_CHECKING:
    from ircheck.testing.campaigns import Fuzzer

# xdist first deals each worker two neighbouring tests, so two slices apiece keep every worker busy.
_SLICES_PER_WORKER = 2


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("ircheck")
    group.addoption("--ircheck-time", type=float, metavar="S", help="seconds for each seeded campaign")
    group.addoption("--ircheck-programs", type=int, metavar="N", help="programs for each seeded campaign")
    group.addoption("--ircheck-seed", type=int, metavar="N", help="the seed of each seeded campaign")
    group.addoption("--ircheck-out", type=Path, metavar="DIR", help="for findings and the report (reports)")
    parser.addini("ircheck_corpus", "names of the folders whose .rly files are tests", "args", ["corpus"])


def pytest_configure(config: pytest.Config) -> None:
    config.pluginmanager.register(Gatherer(config))


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if file_path.suffix.lower() != ".rly":
        return None
    named = parent.session.isinitpath(file_path) or not file_path.is_relative_to(parent.config.rootpath)
    if not named and not _in_corpus(file_path, parent.config):
        return None
    from ircheck.testing.corpus import CaseFileCollector

    return CaseFileCollector.from_parent(parent, path=file_path)


def pytest_collect_directory(path: Path, parent: pytest.Collector) -> None:
    """pytest would pass over a dangling link in silence."""
    for entry in path.iterdir() if _in_corpus(path / "any", parent.config) else ():
        if not entry.exists():
            raise pytest.Collector.CollectError(f"{entry}: this link in the corpus leads nowhere")


def _in_corpus(path: Path, config: pytest.Config) -> bool:
    folders = [folder.name for folder in path.parents if folder.is_relative_to(config.rootpath)]
    return not set(config.getini("ircheck_corpus")).isdisjoint(folders)


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "ircheck_fuzz" in metafunc.fixturenames and (workers := worker_count(metafunc.config)) > 1:
        count = workers * _SLICES_PER_WORKER
        slices = [pytest.param((at, count), id=slice_id(at)) for at in range(count)]
        metafunc.parametrize("ircheck_fuzz", slices, indirect=True)


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    for item in items:
        _lift_default_deadline(getattr(item, "function", None))
    if worker_count(config) > 1:
        items.sort(key=lambda item: "ircheck_fuzz" not in getattr(item, "fixturenames", ()))


def _lift_default_deadline(test: Any) -> None:
    """Starting a worker or compiling a kernel outlasts Hypothesis' deadline, and is no fault of the pass."""
    code = getattr(getattr(getattr(test, "hypothesis", None), "inner_test", None), "__code__", None)
    if code and "assert_sound" in code.co_names:
        from hypothesis import errors, settings

        # It is refused if the test has settings of its own.
        with suppress(errors.InvalidArgument):
            settings(deadline=None)(test)


@pytest.fixture
def ircheck_fuzz(request: pytest.FixtureRequest) -> Fuzzer:
    """A function that runs a seeded campaign, and fails the test on a finding."""
    from ircheck.testing.campaigns import Fuzzer

    return Fuzzer(request.node, getattr(request, "param", (0, 1)))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if call.when == "call" and sys.modules.keys() & {"ircheck.testing.sound", "ircheck.testing.campaigns"}:
        from ircheck.testing.reporting import complete_report

        complete_report(item, call, report)
    return report
