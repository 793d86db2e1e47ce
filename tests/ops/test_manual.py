import subprocess
import sys
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs" / "reference" / "operators.md"


def test_the_page_is_what_the_declarations_give():
    # Another process, since tests may declare operators of their own in this one.
    written = subprocess.run([sys.executable, "-m", "ircheck.ops.manual"], capture_output=True, check=True)
    assert written.stdout == PAGE.read_bytes(), (
        "run: python -m ircheck.ops.manual > docs/reference/operators.md"
    )
