"""A pickled tracker is for moving, not for storing: only the version that wrote it loads it."""

import sys
from types import ModuleType
from typing import Any

from cvcf import __version__


def unpickled[Kind](kind: type[Kind], version: str) -> Kind:
    """An empty instance, for pickle to fill."""
    if version != __version__:
        raise ValueError(
            f"this tracker was pickled by cvcf version {version}, so {__version__} cannot load it"
        )
    return object.__new__(kind)


class _Unversioned(ModuleType):
    """Pickles up to 0.2.0 hold no version, but each asks for a class of one of these modules."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith(("Appearance", "MultiTracker", "Tracker")):
            unpickled(object, "0.2.0 or earlier")
        raise AttributeError(name)


for _name in ("appearance", "multi", "opencv_names"):
    sys.modules[f"{__package__}.{_name}"] = _Unversioned(_name)
