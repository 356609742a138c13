"""Spreading a stream of jobs over processes, in order and with bounded memory."""

import multiprocessing
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from itertools import chain, islice
from typing import Any

from cloudhabit.core.garbage import collect_seldom
from cloudhabit.errors import InputError

# Starting the workers takes about as long as doing this many jobs without them.
MIN_JOBS = 8
JOBS_AHEAD = 3

_work: Callable[[Any], Any]


def usable_cores() -> int:
    """The cores that this process may use, which under Slurm are fewer than the node's."""
    return os.process_cpu_count() or 1


def tune_process() -> None:
    """For a process that does nothing but work on frames. Call it before numpy and OpenCV are imported."""
    keep_to_one_thread()
    collect_seldom()


def keep_to_one_thread() -> None:
    """Frames are too small to share among threads."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")


def ordered_map[Job, Result](
    work: Callable[[Job], Result], jobs: Iterable[Job], workers: int
) -> Iterator[Result]:
    """Like `map`. `work` is sent to each process once, so it may carry a model."""
    jobs = iter(jobs)
    first = list(islice(jobs, MIN_JOBS))
    if workers == 1 or len(first) < MIN_JOBS:
        yield from map(work, chain(first, jobs))
        return
    keep_to_one_thread()  # which the workers inherit
    # A forked child would inherit the locks of OpenCV's and Arrow's threads.
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker, (work,))
    pending: deque[Future] = deque()
    try:
        for job in chain(first, jobs):
            pending.append(pool.submit(_do, job))
            if len(pending) >= workers * JOBS_AHEAD:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    except BrokenExecutor:
        raise InputError(
            "A worker process was killed, perhaps for want of memory; run again with fewer"
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(work: Callable[[Any], Any]) -> None:
    global _work
    _work = work
    tune_process()
    threading.Thread(target=_leave_with_parent, daemon=True).start()


def _leave_with_parent() -> None:
    """A killed parent cannot stop its workers, which would wait for jobs for ever."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _do(job: Any) -> Any:
    return _work(job)
