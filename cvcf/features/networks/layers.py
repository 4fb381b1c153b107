"""The description of a network: a few kinds of layer, with their weights. The engines run it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from cvcf._numeric.arrays import Floats
from cvcf.features.networks.geometry import Geometry, Window

type Activation = Literal["none", "relu", "relu6", "hardswish", "hardsigmoid"]
type Colour = tuple[float, float, float]

IMAGENET_MEAN: Colour = (0.485 * 255, 0.456 * 255, 0.406 * 255)
IMAGENET_DEVIATION: Colour = (0.229 * 255, 0.224 * 255, 0.225 * 255)


@dataclass(frozen=True, eq=False)
class Conv:
    """activation(convolution(x) + bias + skip), with any batch norm already in the weights."""

    weight: np.ndarray  # (outputs, inputs of one group, size, size)
    bias: Floats
    stride: int = 1
    padding: int = 0
    groups: int = 1
    activation: Activation = "none"

    @property
    def window(self) -> Window:
        """The kernel's size, stride and padding."""
        return Window(self.weight.shape[-1], self.stride, self.padding, self.padding)


@dataclass(frozen=True)
class MaxPool:
    """The largest value in each window."""

    window: Window


@dataclass(frozen=True)
class LocalNorm:
    """x / (kappa + alpha · Σx²)^beta, summed over `depth` neighbouring channels."""

    depth: int
    kappa: float
    alpha: float
    beta: float
    window = Window(1)


@dataclass(frozen=True)
class SqueezeExcite:
    """Scales each channel by a gate that is computed from the channel means."""

    squeeze: Conv
    gate: Conv
    window = Window(1)


@dataclass(frozen=True)
class Residual:
    """A block whose input, or the `shortcut` of it, is added before the activation of `last`."""

    body: tuple[Layer, ...]
    last: Conv
    shortcut: Conv | None = None


type Layer = Conv | MaxPool | LocalNorm | SqueezeExcite | Residual


def main_path(layers: Sequence[Layer]) -> list[Conv | MaxPool | LocalNorm | SqueezeExcite]:
    """The layers in running order, without the shortcuts."""
    path = []
    for layer in layers:
        path += main_path((*layer.body, layer.last)) if isinstance(layer, Residual) else [layer]
    return path


def _output_channels(layers: Sequence[Layer], channels: int) -> int:
    """Raises ValueError if the layers do not fit together, which ncnn would not notice."""
    for layer in layers:
        match layer:
            case Conv(weight, bias):
                if weight.shape[1] * layer.groups != channels or bias.shape != weight.shape[:1]:
                    raise ValueError(f"filters of shape {weight.shape} do not fit {channels} channels")
                channels = len(bias)
            case SqueezeExcite(squeeze, gate):
                if _output_channels((squeeze, gate), channels) != channels:
                    raise ValueError(f"{len(gate.bias)} gates do not fit {channels} channels")
            case Residual(body, last, shortcut):
                skipped = _output_channels([shortcut] if shortcut else [], channels)
                channels = _output_channels((*body, last), channels)
                if skipped != channels:
                    raise ValueError(f"a block of {channels} channels has a skip of {skipped}")
    return channels


class Network:
    """Layers that take BGR pixel values minus `mean`."""

    def __init__(self, layers: Sequence[Layer], mean: Colour) -> None:
        self.layers = tuple(layers)
        self.mean = mean
        self.channels = _output_channels(layers, 3)
        self.geometry = Geometry(tuple(layer.window for layer in main_path(layers)))

    @classmethod
    def from_rgb(
        cls, layers: Sequence[Layer], mean: Colour = IMAGENET_MEAN, deviation: Colour = IMAGENET_DEVIATION
    ) -> Network:
        """Adapt layers that were trained on (RGB - mean) / deviation. No layers give that input itself.

        The mean stays out of the bias, where it would turn the zero padding from the mean colour to black.
        """
        first, *rest = layers or [Conv(np.eye(3, dtype=np.float32)[..., None, None], np.zeros(3, np.float32))]
        assert isinstance(first, Conv)
        _output_channels([first], 3)  # One input channel would broadcast to three.
        weight = first.weight[:, ::-1] / np.array(deviation[::-1], np.float32)[:, None, None]
        return cls((replace(first, weight=weight), *rest), mean[::-1])
