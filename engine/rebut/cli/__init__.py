"""The command line."""

import os


def main() -> None:
    # Nothing here multiplies matrices, and starting a thread for each core slows numpy's import.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from rebut.cli.commands import app

    app(prog_name="rebut")
