"""The executor behind `--jobs` and `--scheduler`."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

from typer import Option

from rebut.calls import Options
from rebut.report.refusals import Refusal

CONNECTING_SECONDS = 5

Jobs = Annotated[int | None, Option(metavar="N", help="Share the work among N processes.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Share it among a Dask cluster's workers.")]


@contextmanager
def workers(jobs: int | None, scheduler: str | None) -> Iterator[Options]:
    if scheduler is not None:
        with _cluster(scheduler, jobs) as options:
            yield options
    elif jobs is not None and jobs > 1:
        from concurrent.futures import ProcessPoolExecutor
        from multiprocessing import get_context

        with ProcessPoolExecutor(jobs, get_context("spawn"), _end_with_parent) as executor:
            yield Options(executor=executor, jobs=jobs)
    else:
        yield Options(jobs=jobs)


def _end_with_parent() -> None:
    """A pool's processes would otherwise wait for ever on a parent that was killed."""
    from multiprocessing import parent_process

    def watch() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _cluster(address: str, jobs: int | None) -> Iterator[Options]:
    try:
        from distributed import Client
    except ImportError:
        fix = "Install Rebut with its `cluster` extra."
        raise Refusal.of("input.argument", "`--scheduler` needs Dask.", fix=fix) from None
    try:
        client = Client(address, timeout=CONNECTING_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise Refusal.of("input.argument", f"No Dask scheduler answers at `{address}`: {error}.") from None
    with client:
        if not (threads := sum(client.nthreads().values())):
            raise Refusal.of("input.argument", f"The scheduler at `{address}` has no workers.")
        yield Options(executor=client.get_executor(pure=False), jobs=threads if jobs is None else jobs)
