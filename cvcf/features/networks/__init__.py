"""Convolutional networks as feature extractors. No other package of cvcf imports torch."""

from importlib.util import find_spec

for _library in ("torch", "torchvision", "safetensors", "huggingface_hub"):
    if find_spec(_library) is None:
        raise ImportError(
            f"Convolutional features need {_library}. In cvcf's source folder, run: pip install '.[deep]'",
            name=_library,
        )

from cvcf.features.networks.trunk import Precision, Trunk, load_trunk  # noqa: E402

__all__ = ["Precision", "Trunk", "load_trunk"]
