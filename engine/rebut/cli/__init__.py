"""The command line."""

import atexit
import gc
import io
import os
import sys


def main() -> None:
    # Nothing here multiplies matrices, and starting a thread for each core slows numpy's import.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(100_000)  # imports make many objects and no garbage
    atexit.register(gc.freeze)  # collecting garbage on the way out is a tenth of a small check
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name may be in a script that the terminal lacks
    from rebut.cli.commands import app

    app(prog_name="rebut")
