"""Jobs spread over a Dask cluster whose workers see the same files as this process."""

import os
import pickle
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from queue import Empty, SimpleQueue
from socket import gethostname
from typing import Any
from uuid import uuid4

from golfswing.cli.console import tell
from golfswing.cli.progress import progress_bar
from golfswing_builders.jobs.cache import SOFTWARE
from golfswing_builders.jobs.job import Job, Outcome, perform
from golfswing_schemas.errors import GolfSwingError

#: Runs jobs under a title, and hands each outcome over as it comes, with the job's index.
Cluster = Callable[[str, Sequence[Job[object]], Callable[[int, Outcome], None]], None]

_CONNECT_S = 10
_PATIENCE_S = 5
_SAME_SOFTWARE = "Run this command and every worker from one environment."


@contextmanager
def on_cluster(address: str, shared: Path) -> Iterator[Cluster]:
    """`shared` is a file that a worker must see, in the folder where it is to write."""
    try:
        from distributed import Client
    except ImportError:
        raise GolfSwingError(
            '--scheduler needs Dask. In golfswing\'s folder, run pip install ".[dask]"'
        ) from None
    try:
        client = Client(address, timeout=_CONNECT_S, set_as_default=False)
    except (OSError, ValueError):
        raise GolfSwingError(
            f"No Dask scheduler answers at {address}. Give the address that it prints when it starts, such "
            "as tcp://HOST:8786, or leave out --scheduler."
        ) from None
    with client:
        yield partial(_run, client, address, shared)


def _run(
    client: Any,
    address: str,
    shared: Path,
    title: str,
    jobs: Sequence[Job[object]],
    take: Callable[[int, Outcome], None],
) -> None:
    from distributed import KilledWorker
    from distributed.comm import CommClosedError

    finished: SimpleQueue[Any] = SimpleQueue()
    pending = {}
    try:
        for index, job in enumerate(jobs):
            task = pickle.dumps(_Task(job, shared))
            future = client.submit(pickle.loads, task, key=f"golfswing-{uuid4().hex}", priority=-index)
            pending[future] = index
            future.add_done_callback(finished.put)
        with progress_bar(title, sum(job.steps for job in jobs)) as advance:
            while pending:
                future = _next(finished, client, address)
                index = pending.pop(future)
                take(index, future.result())
                advance(jobs[index].steps)
    except ImportError as error:
        raise GolfSwingError(f"A worker cannot run this golfswing ({error}). {_SAME_SOFTWARE}") from None
    except KilledWorker:
        raise GolfSwingError(
            f"Several workers died on the same piece of work ({title.lower()}). See their logs; they may "
            "need more memory."
        ) from None
    except Exception as error:
        if client.status == "running" and not isinstance(error, CancelledError | CommClosedError):
            raise
        raise GolfSwingError(f"The scheduler at {address} has gone. Start it, and build again.") from None


def _next(finished: SimpleQueue[Any], client: Any, address: str) -> Any:
    """A batch system may take hours to grant workers, so there is no limit on the wait."""
    told = False
    while True:
        try:
            return finished.get(timeout=_PATIENCE_S)
        except Empty:
            if client.status != "running":
                raise CancelledError from None
            if not told and not client.nthreads():
                told = True
                tell(f"The scheduler at {address} has no workers. Waiting for one; Ctrl-C stops.")


class _Task:
    """Unpickling this performs the job.

    So Dask itself carries only bytes: the scheduler needs no golfswing, and a worker with the wrong one, or
    none, fails in the task, where we hear of it, before it has touched the job.
    """

    def __init__(self, job: Job[object], shared: Path) -> None:
        self._arguments = SOFTWARE, str(shared), pickle.dumps(job)

    def __reduce__(self) -> tuple[Any, ...]:
        return perform_on_worker, self._arguments


def perform_on_worker(software: dict[str, str], shared: str, pickled: bytes) -> Outcome:
    """Its name and arguments must stay as they are, so that any two versions can tell each other apart."""
    worker = f"The worker on {gethostname()}"
    if differences := [
        f"{name} {SOFTWARE.get(name, 'unknown')} in place of {wanted}"
        for name, wanted in software.items()
        if SOFTWARE.get(name) != wanted
    ]:
        raise GolfSwingError(f"{worker} has {', '.join(differences)}. {_SAME_SOFTWARE}")
    job: Job[object] = pickle.loads(pickled)
    for path in (Path(shared), *(file.path for file in job.files)):
        if not os.access(path, os.R_OK):
            raise GolfSwingError(
                f"{worker} cannot see {path}. The recordings and the release's folder must lie on a shared "
                "file system, under the same paths on every machine."
            )
    return perform(job)
