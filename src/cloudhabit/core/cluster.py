"""Spreading a stream of jobs over a Dask cluster, in order and with bounded memory."""

import logging
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator

import cv2
from distributed import Client, Future, KilledWorker

from cloudhabit import __version__
from cloudhabit.errors import InputError

log = logging.getLogger(__name__)

CONNECT_S = 10
RECOUNT_S = 5  # a batch queue adds workers as the run goes
JOBS_AHEAD = 3


def cluster_map[Job, Result](
    work: Callable[[Job], Result], jobs: Iterable[Job], address: str
) -> Iterator[Result]:
    """Like `map`. The scheduler keeps each job until its result is fetched, so a lost worker loses none."""
    try:
        client = Client(address, timeout=CONNECT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address} ({error}); start `dask scheduler`"
        ) from None
    with client:
        if not client.nthreads():
            log.info("Waiting for workers to join %s", address)
        # As a task's result, `work` reaches each worker once, and is made again if all that hold it die.
        shared = client.submit(_unwrap, lambda: work, pure=False)
        pending: deque[Future] = deque()
        threads, counted = 1, -float("inf")
        for job in jobs:
            if time.monotonic() > counted + RECOUNT_S:
                threads, counted = max(sum(client.nthreads().values()), 1), time.monotonic()
            pending.append(client.submit(_do, shared, job, __version__, pure=False))
            while len(pending) > threads * JOBS_AHEAD:
                yield _result(pending.popleft())
        while pending:
            yield _result(pending.popleft())


def _result[Result](future: Future[Result]) -> Result:
    try:
        return future.result()
    except KilledWorker:
        raise InputError(
            "Workers keep dying on one job; give each 1 GB, and run the same command again"
        ) from None


def _unwrap[Result](wrapped: Callable[[], Result]) -> Result:
    return wrapped()


def _do[Job, Result](work: Callable[[Job], Result], job: Job, version: str) -> Result:
    if version != __version__:
        raise InputError(f"A worker has cloudhabit {__version__}, not {version}; install the same on all")
    cv2.setNumThreads(1)
    return work(job)
