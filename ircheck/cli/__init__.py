"""The `ircheck` command. Each subcommand imports what it needs only when it runs, so `--help` is quick."""

import io
import json
import os
import sys
import traceback
from typing import NoReturn


def main() -> None:
    # Workers are processes, and one thread each is all that small tensors can use.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Before any library can start a thread.
    import ircheck.campaign.sandbox.threads  # noqa: F401
    from ircheck.cli.app import app

    # A file's name, or a user's message, may hold what the terminal's encoding cannot.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="ircheck")
    except SystemExit as exit_:
        # typer has printed a usage error, and exits while it handles it.
        if exit_.code == 2 and exit_.__context__:
            _refuse(str(exit_.__context__))
        raise
    except Exception as error:
        from ircheck.ir.errors import InputError

        if os.environ.get("IRCHECK_TRACEBACK"):
            traceback.print_exc()
        # Python's own status for an exception is 1, which would mean a finding.
        ours = f"ircheck failed, which says nothing of what it tests: {type(error).__name__}: {error}"
        more = "Set IRCHECK_TRACEBACK=1 to see where."
        message = str(error) if isinstance(error, InputError) else f"{ours.splitlines()[0]}\n{more}"
        print(message, file=sys.stderr)
        _refuse(message)


def _refuse(message: str) -> NoReturn:
    if "--json" in sys.argv:
        print(json.dumps({"error": message}))
    sys.exit(2)
