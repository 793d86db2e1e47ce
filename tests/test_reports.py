"""The README of each folder of bug scripts links every script once, and its counts match its tables."""

import re
from pathlib import Path

import pytest

REPORTS = Path(__file__).parent.parent / "reports"
FOLDERS = sorted(page.parent for page in REPORTS.glob("*/README.md") if any(page.parent.rglob("*.py")))
BUGS = ["wrong result", "crash", "hang", "invalid IR", "error"]
KINDS = [*BUGS, "refusal", "arguable"]


def rows_with(column, text):
    """The rows, as dicts by heading, of the tables that have this column."""
    for table in re.findall(r"(?:^\|.*\n)+", text, re.MULTILINE):
        head, _, *body = (re.split(r" *(?<!\\)\| *", line)[1:-1] for line in table.splitlines())
        if column in head:
            yield from (dict(zip(head, cells, strict=True)) for cells in body)


def scripts_of(rows):
    return [script for row in rows for script in re.findall(r"\]\(([^)]+\.py)\)", row["scripts"])]


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_a_readme_accounts_for_its_scripts(folder):
    text = (folder / "README.md").read_text(encoding="utf-8")
    sections = dict(section.split("\n", 1) for section in text.split("\n## ")[1:])
    linked = []
    for stated in rows_with("distinct bugs", text):
        rows = list(rows_with("cause", sections[stated["compiler"]]))
        kinds = [row["kind"] for row in rows]
        assert kinds == sorted(kinds, key=KINDS.index)
        assert all(scripts_of([row]) for row in rows)
        counted = {
            "distinct bugs": sum(kind in BUGS for kind in kinds),
            "of which wrong results": kinds.count("wrong result"),
            "refusals": kinds.count("refusal"),
            "arguable": kinds.count("arguable"),
            "scripts": len(scripts_of(rows)),
        }
        assert {column: int(stated[column]) for column in counted} == counted, stated["compiler"]
        linked += scripts_of(rows)
    assert sorted(linked) == sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*.py"))
