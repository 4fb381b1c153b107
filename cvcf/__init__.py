"""Correlation-filter object trackers behind OpenCV's Tracker interface.

tracker = cvcf.TrackerKCF_create()
tracker.init(frame, (x, y, width, height))
found, box = tracker.update(next_frame)
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cvcf.api import *  # noqa: F403
else:

    def __getattr__(name: str) -> Any:
        """Load the trackers on first use, so that reading video and scoring do not wait for Numba."""
        if name.isidentifier() and find_spec(f"cvcf.{name}"):
            return import_module(f"cvcf.{name}")
        if name == "__all__" or not name.startswith("_"):
            api = import_module("cvcf.api")
            if name == "__all__" or name in api.__all__:
                return getattr(api, name)
        raise AttributeError(f"module 'cvcf' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return list(import_module("cvcf.api").__all__)
