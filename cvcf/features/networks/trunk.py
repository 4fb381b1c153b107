"""The first layers of a network as a shared function from image patches to feature maps."""

import sys
import threading
import zlib
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray
lazy from torch import nn

from cvcf.features.networks.engines.choice import Engine, fastest, preferred_library
from cvcf.features.networks.layers import Network
from cvcf.features.networks.sources import open_network
from cvcf.features.networks.weights import given_file
lazy from cvcf.features.networks.engines.eager import usable_device
lazy from cvcf.features.networks.engines.modules import CutModule

Precision = Literal["float32", "auto"]
type Source = str | nn.Module  # An alias is evaluated only on demand, so this imports no torch.

MAX_LAYER = 5
MAX_PIXELS = 2**26
_CACHED_TRUNKS = 16
_loading = threading.Lock()


@dataclass(frozen=True)
class _Request:
    network: Source
    layer: int
    weights: Path | None
    device: str
    precision: Precision


class Trunk:
    """A network cut after one layer. Get one from `load_trunk`; threads may share it.

    Cell `i` of the output, along either axis, is centred on pixel index `offset + stride * i`.
    """

    def __init__(self, request: _Request, library: str) -> None:
        self._request = request
        source: Any = request.network
        network = open_network(source, request.layer, request.weights) if isinstance(source, str) else source
        if isinstance(network, Network):
            engine = fastest(network, library, request.device, allow_integers=request.precision == "auto")
        else:
            network = CutModule(network, request.layer, usable_device(request.device))
            engine = Engine(network)
        self._geometry = network.geometry
        self._forward = engine.forward
        self.is_quantised: bool = engine.is_quantised
        self.stride: int = self._geometry.stride
        self.offset: float = self._geometry.offset
        self.channels: int = network.channels

    def output_size(self, pixels: int) -> int:
        """The number of cells along an axis of `pixels` pixels; 0 if that is too few for the network."""
        return self._geometry.output_size(pixels)

    def __call__(self, patches: NDArray[np.uint8]) -> NDArray[np.float32]:
        """(N, H, W, 3) BGR patches to C-contiguous (N, rows, cols, channels) activations."""
        patches = np.asarray(patches)
        if patches.dtype != np.uint8 or patches.ndim != 4 or patches.shape[3] != 3:
            raise ValueError(
                f"patches must be uint8 of shape (N, H, W, 3), got {patches.dtype} of shape {patches.shape}"
            )
        count, height, width, _ = patches.shape
        rows, columns = self.output_size(height), self.output_size(width)
        if rows == 0 or columns == 0:
            raise ValueError(f"patches of {width}×{height} pixels are too small for {self!r}")
        if count * height * width > MAX_PIXELS:
            raise ValueError(
                f"{count} patches of {width}×{height} pass the limit of {MAX_PIXELS:,} pixels a call"
            )
        if count == 0:
            return np.empty((0, rows, columns, self.channels), np.float32)
        return self._forward(patches)

    def __reduce__(self) -> tuple[Callable[[], Trunk], tuple[()]]:
        return partial(load_trunk, **vars(self._request)), ()

    def __deepcopy__(self, memo: dict[int, Any]) -> Trunk:
        return self

    def __repr__(self) -> str:
        network = self._request.network
        name = network if isinstance(network, str) else type(network).__name__
        return f"<Trunk: layer {self._request.layer} of {name}>"


def load_trunk(
    network: Source = "resnet18",
    layer: int = 1,
    *,
    weights: str | Path | None = None,
    device: str = "cpu",
    precision: Precision = "float32",
) -> Trunk:
    """Load a network up to one layer. Equal arguments give the same, shared object.

    Args:
        network: The name of a torchvision classifier, "vgg-m", or a module, which is copied.
        layer: 0 for the normalised input, 1 to 5 for the activations at strides 2 to 32
            (for "vgg-m", those of conv1 to conv5).
        weights: A safetensors, `torch.save` or MatConvNet file. The default comes from the folder
            that CVCF_MODELS names, or else from the Hugging Face hub.
        device: A torch device such as "cuda" or "cuda:1".
        precision: "auto" computes in 8-bit integers where that is faster and nearly exact.

    Raises:
        ValueError: for a bad argument or a damaged file.
        OSError: if the weights can be neither found nor downloaded.
        ImportError: if the network, the file or the device needs torch, and it is not installed.
    """
    if not isinstance(network, str):
        if not (sys.modules.get("torch") and isinstance(network, nn.Module)):
            raise ValueError(f"network must be a name or a torch.nn.Module, got {network!r}")
        if weights is not None:
            raise ValueError("weights= is for networks given by name; load them into the module yourself")
    if isinstance(layer, bool) or not isinstance(layer, int | np.integer) or not 0 <= layer <= MAX_LAYER:
        raise ValueError(f"layer must be an integer from 0 to {MAX_LAYER}, got {layer!r}")
    if precision not in get_args(Precision):
        raise ValueError(f"precision must be 'float32' or 'auto', got {precision!r}")
    path = None if weights is None else given_file(weights)
    request = _Request(network, int(layer), path, str(device), precision)
    with _loading:
        return _shared_trunk(request, preferred_library(), _revision(request))


@lru_cache(_CACHED_TRUNKS)
def _shared_trunk(request: _Request, library: str, revision: Hashable) -> Trunk:
    return Trunk(request, library)


def _revision(request: _Request) -> Hashable:
    """Changes with the weights, so that a rewritten file or a retrained module is not served stale."""
    if request.weights is not None:
        status = request.weights.stat()
        return status.st_mtime_ns, status.st_size
    if isinstance(request.network, str):
        return None
    tensors = (*request.network.parameters(), *request.network.buffers())
    return repr(request.network), *(
        zlib.crc32(t.cpu().float().contiguous().detach().numpy().data) for t in tensors
    )
