"""Runs the `ircheck` command as a user does."""

import json
import subprocess
import sys
from pathlib import Path

TESTS = Path(__file__).parents[1]
WRONG = TESTS / "support" / "wrong.py"


def ircheck(*words, status=0, cwd=None):
    line = [sys.executable, "-m", "ircheck", *map(str, words)]
    done = subprocess.run(line, capture_output=True, text=True, cwd=cwd, check=False)
    assert done.returncode == status, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done


def ircheck_json(*words, **options):
    return json.loads(ircheck(*words, "--json", **options).stdout)
