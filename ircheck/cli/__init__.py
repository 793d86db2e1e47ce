"""The `ircheck` command. Each subcommand imports what it needs only when it runs, so `--help` is quick."""

import io
import json
import os
import sys
from typing import NoReturn


def main() -> None:
    # Workers are processes, and one thread each is all that small tensors can use.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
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

        if not isinstance(error, InputError):
            raise
        print(error, file=sys.stderr)
        _refuse(str(error))


def _refuse(message: str) -> NoReturn:
    if "--json" in sys.argv:
        print(json.dumps({"error": message}))
    sys.exit(2)
