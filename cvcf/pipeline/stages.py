"""Run a producer or a consumer on a thread of its own, a bounded number of items away from the caller."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager


@contextmanager
def read_ahead[T](items: Iterator[T], depth: int) -> Iterator[Iterator[T]]:
    """The same items (none of them None), fetched up to `depth` ahead. An error comes in its turn."""
    thread = ThreadPoolExecutor(1, "cvcf-read")

    def fetch() -> T | None:
        return next(items, None)

    def in_order() -> Iterator[T]:
        pending = deque(thread.submit(fetch) for _ in range(depth))
        while (item := pending.popleft().result()) is not None:
            pending.append(thread.submit(fetch))
            yield item

    try:
        yield in_order()
    finally:
        thread.shutdown(cancel_futures=True)


@contextmanager
def write_behind[T](
    consume: Callable[[T], None], depth: int, finish: Callable[[], None] = lambda: None
) -> Iterator[Callable[[T], None]]:
    """A stand-in for `consume` that waits only when `depth` items are pending, and raises its errors late.

    On leaving, also after an exception, the pending items are consumed and that thread calls `finish`.
    Nothing more is consumed once `consume` has failed.
    """
    pending: deque[Future[None]] = deque()
    failed = False

    def guarded(item: T) -> None:
        nonlocal failed
        if not failed:
            failed = True
            consume(item)
            failed = False

    def submit(item: T) -> None:
        pending.append(thread.submit(guarded, item))
        if len(pending) > depth:
            pending.popleft().result()

    try:
        with ThreadPoolExecutor(1, "cvcf-write") as thread:
            try:
                yield submit
            finally:
                pending.append(thread.submit(finish))
    finally:
        for future in pending:
            future.result()
