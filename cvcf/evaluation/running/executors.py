"""Where sequences run: local processes, or a Dask cluster."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from multiprocessing.connection import Connection
from typing import Any

import cv2
lazy import distributed

_THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMBA_NUM_THREADS",
    "OPENCV_FOR_THREADS_NUM",
    "OPENCV_FFMPEG_THREADS",
)
_CONNECT_SECONDS = 15


class _SeparateProcesses(ThreadPoolExecutor):
    """A process pool in which a crash costs only the call that caused it: each thread minds one process."""

    def __init__(self, jobs: int) -> None:
        super().__init__(jobs)
        self._own = threading.local()
        self._pools: list[ProcessPoolExecutor] = []
        self._watched_end, self._held_end = multiprocessing.Pipe(duplex=False)

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        return super().submit(self._call, function, *args, **kwargs)

    def kill(self) -> None:
        self.shutdown(wait=False, cancel_futures=True)
        self._held_end.close()
        self.shutdown()
        for pool in self._pools:
            pool.shutdown()

    def _call(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        if getattr(self._own, "pool", None) is None:
            # A forked copy of a process that has used OpenCV's or torch's threads can hang.
            context = multiprocessing.get_context("spawn")
            setup = self._watched_end, cv2.utils.logging.getLogLevel()
            self._own.pool = ProcessPoolExecutor(1, context, _start_worker, setup)
            self._pools.append(self._own.pool)
        try:
            return self._own.pool.submit(function, *args, **kwargs).result()
        except BrokenProcessPool:
            self._own.pool = None
            raise RuntimeError("its process crashed or was killed") from None


def _start_worker(pipe: Connection, log_level: int) -> None:
    """End this worker when the parent closes the pipe, be it by dying."""

    def watch() -> None:
        try:
            pipe.recv()
        finally:
            os._exit(0)

    cv2.utils.logging.setLogLevel(log_level)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def local_processes(jobs: int) -> Iterator[Executor]:
    """`jobs` processes in which OpenCV, BLAS and torch use one thread. Leaving the block ends them."""
    if jobs < 1:
        raise ValueError(f"jobs must be at least 1, got {jobs}")
    # The libraries read these as they load, which in a new process is before any code of ours runs.
    before = {name: os.environ[name] for name in _THREAD_VARIABLES if name in os.environ}
    os.environ.update(dict.fromkeys(_THREAD_VARIABLES, "1"))
    executor = _SeparateProcesses(jobs)
    try:
        yield executor
    finally:
        executor.kill()
        for name in _THREAD_VARIABLES:
            del os.environ[name]
        os.environ.update(before)


@contextmanager
def dask_cluster(address: str) -> Iterator[Executor]:
    """The workers of a running Dask scheduler. They need cvcf, and the dataset at the same path."""
    try:
        connect = distributed.Client
    except ImportError:
        raise ImportError("a cluster needs Dask: pip install '.[cluster]' in cvcf's folder") from None
    with connect(address, timeout=_CONNECT_SECONDS, set_as_default=False) as client:
        yield client.get_executor(pure=False)


def usable_cores() -> int:
    """The number of cores that this process may run on."""
    return os.process_cpu_count() or 1
