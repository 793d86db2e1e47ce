"""Runs the `ircheck` command in this process, which saves starting Python and loading z3 each time."""

import io
import json
import subprocess
from contextlib import chdir, redirect_stderr, redirect_stdout
from unittest import mock

import pytest

from ircheck.cli import main


def ircheck(*words, status=0, cwd):
    line, out, err = ["ircheck", *map(str, words)], io.StringIO(), io.StringIO()
    with (
        chdir(cwd),
        mock.patch("sys.argv", line),
        redirect_stdout(out),
        redirect_stderr(err),
        pytest.raises(SystemExit) as ended,
    ):
        main()
    assert (ended.value.code or 0) == status, out.getvalue() + err.getvalue()
    return subprocess.CompletedProcess(line, status, out.getvalue(), err.getvalue())


def ircheck_json(*words, **options):
    return json.loads(ircheck(*words, "--json", **options).stdout)
