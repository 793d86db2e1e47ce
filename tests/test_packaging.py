"""An install from a checkout hides what a wheel would lack."""

import tomllib

from support.command import TESTS


def test_every_package_is_in_the_wheel():
    root = TESTS.parent
    table = tomllib.loads((root / "pyproject.toml").read_text())["tool"]["setuptools"]
    present = {
        ".".join([name, *file.parent.relative_to(root / folder).parts])
        for name, folder in table["package-dir"].items()
        for file in (root / folder).rglob("*.py")
    }
    assert set(table["packages"]) == present
