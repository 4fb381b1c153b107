"""Threads that run networks side by side divide the engine's own threads among them."""

from contextvars import ContextVar

sharers = ContextVar("sharers", default=1)
"""How many threads, this one included, are running networks."""


def own_share(threads: int) -> int:
    """How many of an engine's `threads` this thread may use."""
    return max(threads // sharers.get(), 1)
