"""One way to spread work: over local processes, or over a Dask cluster."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Executor
from contextlib import contextmanager
from multiprocessing import resource_tracker

from hushgraph.errors import InputError, StudyFailed
from hushgraph_protocol.garbage import collect_less_often

# A pool on Windows waits on all its processes at once, and Windows allows only so many.
_MOST_ON_WINDOWS = 60
_KILLED = "A worker process was killed, perhaps for lack of memory. Fewer --workers need less."


def default_workers() -> int:
    from loky import cpu_count

    return int(cpu_count())


def can_fork() -> bool:
    """Only Linux forks safely, and only if no other thread could be holding a lock."""
    return sys.platform == "linux" and threading.active_count() == 1


def possible_workers(wanted: int) -> int:
    """As many of the wanted processes as one pool can have on this system."""
    return min(wanted, _MOST_ON_WINDOWS) if sys.platform == "win32" else wanted


@contextmanager
def open_executor(
    workers: int | None, scheduler: str | None = None, *, fork: bool = False
) -> Iterator[Executor]:
    """Tasks travel by cloudpickle, so the caller's script needs no `__main__` guard.

    On leaving, even by an error or Ctrl-C, local workers are ended. If a worker was killed, the
    error that leaves the block is `StudyFailed`. With `fork`, which `can_fork` must allow, local
    workers start at once, as copies of this process.
    """
    with _dask_executor(scheduler) if scheduler else _local_executor(workers, fork) as executor:
        yield executor


@contextmanager
def _local_executor(workers: int | None, fork: bool) -> Iterator[Executor]:
    from loky import ProcessPoolExecutor

    # Each process has a core to itself, so threads in NumPy would only fight over them.
    one_thread = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
    pool = ProcessPoolExecutor(
        possible_workers(workers or default_workers()),
        context=multiprocessing.get_context("fork") if fork else None,
        initializer=_serve_only,
        initargs=(os.getpid(),),
        env=one_thread,
    )
    try:
        if not fork and os.name == "posix":
            # loky would start this along with the first worker, and its start lets Ctrl-C through.
            resource_tracker.ensure_running()
        # The first task starts all the processes.
        with _ctrl_c_held_back():
            pool.submit(os.getpid)
        yield pool
    except BrokenExecutor:
        raise StudyFailed(_KILLED) from None
    finally:
        pool.shutdown(kill_workers=True)


@contextmanager
def _ctrl_c_held_back() -> Iterator[None]:
    """Processes started in this block never hear Ctrl-C, even while they import their modules."""
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _serve_only(parent: int) -> None:
    """Leave Ctrl-C to the parent, and never outlive it."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.freeze()
    collect_less_often()
    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _dask_executor(scheduler: str) -> Iterator[Executor]:
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise InputError("--scheduler needs Dask: install hushgraph with its dask extra") from None
    try:
        client = Client(scheduler, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {scheduler}: {error}") from None
    with client:
        try:
            yield client.get_executor(pure=False)
        except KilledWorker:
            raise StudyFailed(_KILLED) from None
