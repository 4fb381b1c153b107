"""Picks the fastest engine that gives the right answer on this processor with these libraries."""

import os
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from cvcf._numeric.arrays import Floats, Pixels
from cvcf.features.networks import extra
from cvcf.features.networks.engines.calibration import generated_patches
from cvcf.features.networks.engines.quantisation import IntegerNetwork, can_quantise
from cvcf.features.networks.layers import Conv, MaxPool, Network, main_path
from cvcf.settings import check_choice
lazy from cvcf.features.networks.engines import eager, ncnn, onednn

type Forward = Callable[[Pixels], Floats]

_FLOAT_TOLERANCE = 1e-3  # Relative error; rounding gives about 1e-6.
_INTEGER_TOLERANCE = 0.1


class Engine(NamedTuple):
    """A function from patches to activations, and whether it computes in 8 bits."""

    forward: Forward
    is_quantised: bool = False


def preferred_library() -> str:
    """What CVCF_ENGINE names, or else torch if it is installed: it starts slowly, but then runs faster."""
    library = os.environ.get("CVCF_ENGINE") or ("torch" if extra.is_installed("torch") else "ncnn")
    check_choice("CVCF_ENGINE", library, ("ncnn", "torch"))
    if library == "torch":
        extra.require("torch", "CVCF_ENGINE=torch")
    return library


def fastest(network: Network, library: str, device: str = "cpu", *, allow_integers: bool = False) -> Engine:
    """The quickest engine of `library`. What ncnn cannot run goes to torch."""
    allow_integers = allow_integers and can_quantise(network)
    if library == "ncnn" and device == "cpu" and _is_plain(network):
        exact = ncnn.FloatEngine(network)
        if allow_integers:
            integers = ncnn.IntegerEngine(_quantised(network, lambda: exact))
            if _agrees(integers, exact, _INTEGER_TOLERANCE):
                return Engine(integers, is_quantised=True)
        return Engine(exact)
    extra.require("torch", "This layer of the network" if device == "cpu" else f"Device {device!r}")
    place = eager.usable_device(device)
    plain = eager.EagerEngine(network, place)
    if place.type != "cpu" or not onednn.is_available() or _is_mobile(network):
        return Engine(plain)
    # torch does not promise that its oneDNN operators stay as they are, so each engine is tried first.
    if allow_integers:
        quantised = _quantised(network, partial(ncnn.FloatEngine, network), onednn.weight_limit())
        if forward := _tried(partial(onednn.IntegerEngine, quantised), plain, _INTEGER_TOLERANCE):
            return Engine(forward, is_quantised=True)
    return Engine(_tried(partial(onednn.float_engine, network), plain, _FLOAT_TOLERANCE) or plain)


def _is_mobile(network: Network) -> bool:
    return any(
        isinstance(layer, Conv) and layer.activation not in ("none", "relu") for layer in network.layers
    )


def _is_plain(network: Network) -> bool:
    layers = main_path(network.layers)
    return not _is_mobile(network) and all(isinstance(layer, Conv | MaxPool) for layer in layers)


def _quantised(network: Network, exact: Callable[[], ncnn.FloatEngine], limit: int = 127) -> IntegerNetwork:
    return IntegerNetwork(network, lambda: exact().peaks(generated_patches(4, 96, seed=0)), limit)


def _agrees(engine: Forward, reference: Forward, tolerance: float) -> bool:
    trial = generated_patches(2, 64, seed=1)
    expected = reference(trial)
    return bool(np.linalg.norm(engine(trial) - expected) <= tolerance * np.linalg.norm(expected))


def _tried(build: Callable[[], Forward], reference: Forward, tolerance: float) -> Forward | None:
    try:
        engine = build()
        return engine if _agrees(engine, reference, tolerance) else None
    except AttributeError, RuntimeError:
        return None
