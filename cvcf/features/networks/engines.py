"""Picks the fastest way to run a network that gives the right answer on this processor and this torch."""

from collections.abc import Callable, Iterator

import numpy as np
import torch
from numpy.typing import NDArray

from cvcf.features.networks.calibration import generated_patches
from cvcf.features.networks.depthwise import DepthwiseNetwork, is_depthwise
from cvcf.features.networks.int8 import IntegerNetwork, can_quantise
from cvcf.features.networks.layers import Network
from cvcf.features.networks.onednn import fused

Forward = Callable[[NDArray[np.uint8]], torch.Tensor]

_FLOAT_TOLERANCE = 1e-3  # Relative error; rounding gives about 1e-6.
_INTEGER_TOLERANCE = 0.1


def has_onednn() -> bool:
    return torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() in (
        "AVX2",
        "AVX512",
    )


def has_integer_dot_products() -> bool:
    """Without VNNI, oneDNN's 8-bit products saturate and are hardly faster than floats."""
    if not hasattr(torch.cpu, "get_capabilities"):
        return torch.backends.cpu.get_cpu_capability() == "AVX512"  # The trial in `fastest` tells the rest.
    capabilities = torch.cpu.get_capabilities()
    return bool(capabilities.get("avx512_vnni") or capabilities.get("avx_vnni"))


def fastest(network: Network, *, allow_integers: bool) -> Forward:
    """torch does not promise that its oneDNN operators stay as they are, so each engine is tried first."""
    if network.device.type != "cpu" or not has_onednn():
        return network
    trial = generated_patches(2, 64, seed=1)
    expected = network(trial)
    for build, tolerance in _engines(network, allow_integers):
        try:
            engine = build()
            if (engine(trial) - expected).norm() <= tolerance * expected.norm():
                return engine
        except AttributeError, RuntimeError:
            continue
    return network


def _engines(network: Network, allow_integers: bool) -> Iterator[tuple[Callable[[], Forward], float]]:
    if allow_integers and has_integer_dot_products() and can_quantise(network):
        yield lambda: IntegerNetwork(network, generated_patches(4, 96, seed=0)), _INTEGER_TOLERANCE
    engine = DepthwiseNetwork if is_depthwise(network) else fused
    yield lambda: engine(network), _FLOAT_TOLERANCE
