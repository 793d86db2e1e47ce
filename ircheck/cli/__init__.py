"""The `ircheck` command. Each subcommand imports what it needs only when it runs, so `--help` is quick."""

import os
import sys


def main() -> None:
    # Workers are processes, and one thread each is all that small tensors can use.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from ircheck.cli.app import app

    try:
        app(prog_name="ircheck")
    except Exception as error:
        from ircheck.ir.errors import InputError

        if not isinstance(error, InputError):
            raise
        print(error, file=sys.stderr)
        sys.exit(2)
