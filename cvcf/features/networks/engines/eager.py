"""Runs a network in plain torch, on any device. The oneDNN engines replace its convolutions."""

import ctypes
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from cvcf._numeric.arrays import Floats, Pixels
from cvcf.features.networks.cores import own_share
from cvcf.features.networks.geometry import Window
from cvcf.features.networks.layers import Conv, Layer, LocalNorm, MaxPool, Network, Residual, SqueezeExcite

type Step = Callable[..., Tensor]  # Of a tensor; a convolution's also takes a skip to add.

CPU = torch.device("cpu")
# Threads wait for each other after every layer. With less work each, one that must share its core makes
# the call many times slower.
_PIXELS_A_THREAD = 2**16
# This acts on the calling thread alone. torch.set_num_threads also changes the default of every later
# thread, and empties oneDNN's cache. Where torch's OpenMP cannot be reached, its threads stay as they are.
_set_threads = getattr(ctypes.CDLL(torch._C.__file__), "omp_set_num_threads", lambda count: None)


def usable_device(name: str) -> torch.device:
    """The torch device of this name. Raises ValueError if it does not work here."""
    try:
        # Allocating resolves "cuda" to one GPU, which other threads then use too.
        probe = torch.zeros(1, device=name)
        probe.cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise ValueError(
            f"device {name!r} cannot be used: {error}. Install a build of torch and a driver "
            "that support it, or pass device='cpu'"
        ) from error
    return probe.device


def tensors(conv: Conv, device: torch.device) -> tuple[Tensor, Tensor]:
    """The weight, channels-last, and the bias."""
    weight = torch.from_numpy(conv.weight).to(device, memory_format=torch.channels_last, copy=True)
    return weight, torch.tensor(conv.bias, device=device)


def _convolution(conv: Conv, device: torch.device) -> Step:
    weight, bias = tensors(conv, device)

    def step(x: Tensor, skip: Tensor | None = None) -> Tensor:
        y = functional.conv2d(x, weight, bias, conv.stride, conv.padding, 1, conv.groups)
        if skip is not None:
            y += skip
        return y if conv.activation == "none" else getattr(functional, conv.activation)(y, inplace=True)

    return step


def max_pool(window: Window, x: Tensor) -> Tensor:
    """torch's max pool, for uneven padding too."""
    if window.before == window.after <= window.size // 2:
        return functional.max_pool2d(x, window.size, window.stride, window.before)
    padded = functional.pad(x, (window.before, window.after) * 2, value=-torch.inf)
    return functional.max_pool2d(padded, window.size, window.stride)


def _local_norm(norm: LocalNorm, x: Tensor) -> Tensor:
    squares = functional.pad(x.permute(0, 2, 3, 1).square(), ((norm.depth - 1) // 2, norm.depth // 2))
    energy = squares[..., : x.shape[1]].clone()
    for start in range(1, norm.depth):
        energy += squares[..., start : start + x.shape[1]]
    return x * energy.mul_(norm.alpha).add_(norm.kappa).log_().mul_(-norm.beta).exp_().permute(0, 3, 1, 2)


def chain(layers: Sequence[Layer], convolution: Callable[..., Step], pool: Step = max_pool) -> Step:
    """The layers as one function, in which `convolution(conv)` stands for each convolution."""

    def step_of(layer: Layer) -> Step:
        match layer:
            case Conv():
                return convolution(layer)
            case MaxPool(window):
                return partial(pool, window)
            case LocalNorm():
                return partial(_local_norm, layer)
            case SqueezeExcite(squeeze, gate):
                gates = chain((squeeze, gate), convolution)
                return lambda x: x.mul_(gates(x.mean((2, 3), keepdim=True)))
            case Residual(body, last, shortcut):
                inner, closing = chain(body, convolution, pool), convolution(last)
                skip = chain([shortcut] if shortcut else [], convolution)
                return lambda x: closing(inner(x), skip(x))

    steps = [step_of(layer) for layer in layers]

    def run(x: Tensor) -> Tensor:
        for step in steps:
            x = step(x)
        return x

    return run


@contextmanager
def _own_threads(pixels: int) -> Iterator[None]:
    usual = torch.get_num_threads()
    _set_threads(min(own_share(usual), max(pixels // _PIXELS_A_THREAD, 1)))
    try:
        yield
    finally:
        _set_threads(usual)


class TorchEngine:
    """The base of the engines that compute tensors."""

    def tensor(self, patches: Pixels) -> Tensor:
        """The (N, channels, rows, columns) activations, on the engine's device."""
        raise NotImplementedError

    def __call__(self, patches: Pixels) -> Floats:
        with torch.inference_mode(), _own_threads(patches.size // 3):
            return self.tensor(patches).permute(0, 2, 3, 1).float().contiguous().cpu().numpy()


class EagerEngine(TorchEngine):
    """`network` in float32, with torch's own convolutions unless `convolution` makes others."""

    def __init__(
        self,
        network: Network,
        device: torch.device = CPU,
        convolution: Callable[[Conv, torch.device], Step] = _convolution,
    ) -> None:
        self._mean, self._device = np.array(network.mean, np.float32), device
        self._run = chain(network.layers, lambda conv: convolution(conv, device))

    def tensor(self, patches: Pixels) -> Tensor:
        """The (N, channels, rows, columns) activations."""
        count, height, width, _ = patches.shape
        # Whole rows at a time: broadcasting over an axis of three is several times slower.
        rows = patches.reshape(count, height, width * 3) - np.tile(self._mean, width)
        return self._run(torch.from_numpy(rows).reshape(patches.shape).to(self._device).permute(0, 3, 1, 2))
