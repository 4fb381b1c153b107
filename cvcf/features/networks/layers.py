"""The few kinds of layer that the built-in networks are made of. They run on any torch device."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from cvcf.features.networks.geometry import Geometry, Window

Activation = Literal["none", "relu", "relu6", "hardswish", "hardsigmoid"]
Colour = tuple[float, float, float]

IMAGENET_MEAN: Colour = (0.485 * 255, 0.456 * 255, 0.406 * 255)
IMAGENET_DEVIATION: Colour = (0.229 * 255, 0.224 * 255, 0.225 * 255)


@dataclass(frozen=True, eq=False)
class Conv:
    """activation(convolution(x) + bias + skip), with any batch norm already in the weights."""

    weight: Tensor
    bias: Tensor
    stride: int = 1
    padding: int = 0
    groups: int = 1
    activation: Activation = "none"

    @property
    def window(self) -> Window:
        return Window(self.weight.shape[-1], self.stride, self.padding, self.padding)

    def to(self, device: torch.device) -> Conv:
        weight = self.weight.to(device, memory_format=torch.channels_last, copy=True)
        return replace(self, weight=weight, bias=self.bias.to(device, copy=True))

    def __call__(self, x: Tensor, skip: Tensor | None = None) -> Tensor:
        y = functional.conv2d(x, self.weight, self.bias, self.stride, self.padding, 1, self.groups)
        if skip is not None:
            y += skip
        return y if self.activation == "none" else getattr(functional, self.activation)(y, inplace=True)


@dataclass(frozen=True)
class MaxPool:
    window: Window

    def __call__(self, x: Tensor) -> Tensor:
        window = self.window
        if window.before == window.after <= window.size // 2:
            return functional.max_pool2d(x, window.size, window.stride, window.before)
        padded = functional.pad(x, (window.before, window.after) * 2, value=-torch.inf)
        return functional.max_pool2d(padded, window.size, window.stride)


@dataclass(frozen=True)
class LocalNorm:
    """x / (kappa + alpha · Σx²)^beta, summed over `depth` neighbouring channels."""

    depth: int
    kappa: float
    alpha: float
    beta: float
    window = Window(1)

    def __call__(self, x: Tensor) -> Tensor:
        squares = functional.pad(x.permute(0, 2, 3, 1).square(), ((self.depth - 1) // 2, self.depth // 2))
        energy = squares[..., : x.shape[1]].clone()
        for start in range(1, self.depth):
            energy += squares[..., start : start + x.shape[1]]
        return x * energy.mul_(self.alpha).add_(self.kappa).log_().mul_(-self.beta).exp_().permute(0, 3, 1, 2)


@dataclass(frozen=True)
class SqueezeExcite:
    """Scales each channel by a gate that is computed from the channel means."""

    squeeze: Conv
    gate: Conv
    window = Window(1)

    def __call__(self, x: Tensor) -> Tensor:
        return x.mul_(self.gate(self.squeeze(x.mean((2, 3), keepdim=True))))


@dataclass(frozen=True)
class Residual:
    """A block whose input, or the `shortcut` of it, is added before the activation of `last`."""

    body: tuple[Layer, ...]
    last: Conv
    shortcut: Conv | None = None

    def __call__(self, x: Tensor) -> Tensor:
        return self.last(run(self.body, x), x if self.shortcut is None else self.shortcut(x))


Layer = Conv | MaxPool | LocalNorm | SqueezeExcite | Residual


def run(layers: Sequence[Layer], x: Tensor) -> Tensor:
    for layer in layers:
        x = layer(x)
    return x


def map_convs(layers: Sequence[Layer], change: Callable[[Conv], Conv]) -> tuple[Layer, ...]:
    """The same layers with `change` applied to every convolution."""

    def changed(layer: Layer) -> Layer:
        match layer:
            case Conv():
                return change(layer)
            case SqueezeExcite(squeeze, gate):
                return SqueezeExcite(change(squeeze), change(gate))
            case Residual(body, last, shortcut):
                return Residual(map_convs(body, change), change(last), shortcut and change(shortcut))
        return layer

    return tuple(map(changed, layers))


def main_path(layers: Sequence[Layer]) -> list[Conv | MaxPool | LocalNorm | SqueezeExcite]:
    """The layers in running order, without the shortcuts."""
    path = []
    for layer in layers:
        path += main_path((*layer.body, layer.last)) if isinstance(layer, Residual) else [layer]
    return path


def centred(patches: NDArray[np.uint8], mean: Sequence[float], device: torch.device) -> Tensor:
    """(N, H, W, 3) pixels minus a colour, as a channels-last (N, 3, H, W) float32 tensor."""
    count, height, width, _ = patches.shape
    # Whole rows at a time: broadcasting over an axis of three is several times slower.
    rows = patches.reshape(count, height, width * 3) - np.tile(np.array(mean, np.float32), width)
    return torch.from_numpy(rows).reshape(patches.shape).to(device).permute(0, 3, 1, 2)


@dataclass(frozen=True)
class Network:
    """Layers that take BGR pixel values minus `mean`."""

    layers: tuple[Layer, ...]
    mean: Colour
    device: torch.device

    @classmethod
    def from_rgb(cls, layers: Sequence[Layer], mean: Colour, deviation: Colour) -> Network:
        """Adapt layers that were trained on (RGB - mean) / deviation. No layers give that input itself.

        The mean stays out of the bias, where it would turn the zero padding from the mean colour to black.
        """
        identity = torch.eye(3, dtype=torch.float32)
        first, *rest = layers or [Conv(identity[:, :, None, None], identity.new_zeros(3))]
        assert isinstance(first, Conv)
        weight = (first.weight / first.weight.new_tensor(deviation)[:, None, None]).flip(1)
        return cls((replace(first, weight=weight), *rest), mean[::-1], torch.device("cpu"))

    @property
    def geometry(self) -> Geometry:
        return Geometry(tuple(layer.window for layer in main_path(self.layers)))

    @property
    def channels(self) -> int:
        return [len(layer.bias) for layer in main_path(self.layers) if isinstance(layer, Conv)][-1]

    def to(self, device: torch.device) -> Network:
        """A copy on `device` that no longer depends on the memory-mapped weights file."""
        return Network(map_convs(self.layers, lambda conv: conv.to(device)), self.mean, device)

    def __call__(self, patches: NDArray[np.uint8]) -> Tensor:
        return run(self.layers, centred(patches, self.mean, self.device))
