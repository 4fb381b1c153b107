"""A ``map`` on a few threads that survives pickling and forking, and needs no closing."""

import os
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any


class Workers:
    """The caller is one of the ``threads``. The others start on demand, and end when this is dropped."""

    def __init__(self, threads: int) -> None:
        self.threads = threads
        self._pools: dict[int, ThreadPoolExecutor] = {}  # By process, since a fork leaves threads behind.

    def __reduce__(self) -> tuple[type, tuple[int]]:
        return Workers, (self.threads,)

    def map(self, function: Callable[..., Any], *columns: Iterable[Any]) -> list[Any]:
        """The results in order. An error is raised once the other threads have finished."""
        jobs = list(enumerate(zip(*columns, strict=True)))
        count = min(self.threads, len(jobs))
        if count < 2:
            return [function(*arguments) for _, arguments in jobs]
        results: list[Any] = [None] * len(jobs)
        # A job that falls to the same thread each time finds its data in that core's cache.
        shares = [deque(jobs[first::count]) for first in range(count)]

        def work(own: int) -> None:
            for share in shares[own:] + shares[:own]:
                take = share.popleft if share is shares[own] else share.pop
                while share:
                    try:
                        index, arguments = take()
                    except IndexError:  # Another thread took the last.
                        break
                    results[index] = function(*arguments)

        if (process := os.getpid()) not in self._pools:
            self._pools[process] = ThreadPoolExecutor(self.threads - 1, "cvcf")
        futures = [self._pools[process].submit(work, own) for own in range(1, count)]
        try:
            work(0)
        finally:
            wait(futures)
        for future in futures:
            future.result()
        return results
