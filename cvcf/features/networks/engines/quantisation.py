"""A network of convolutions, ReLUs and max pools in 8-bit integers, for either engine.

Each channel of the activations needs a step size of its own, and the engines take one for a whole tensor.
So every channel is scaled to the same peak, by gains that are folded into the neighbouring weights.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cvcf._numeric.arrays import Floats, Pixels
from cvcf.features.networks.layers import Conv, Layer, MaxPool, Network, Residual, main_path

# Real images may pass the calibration's peaks by a factor that grows with depth: rounding
# hurts most in the first layer, and the deep ones respond more to objects than to generated shapes.
_HEADROOM_GROWTH = 1.1
_MOST_HEADROOM = 4.0
_LEAST_RANGE = 1.3  # Of the layer's median range: for channels that the calibration hardly excites.
_MOST_CONVOLUTIONS = 13  # ResNet-18 up to layer3.

type Peaks = dict[Conv, Floats]  # Of each channel of each convolution's output, in running order.


class _Range(NamedTuple):
    """A tensor's true values are its `gains` times values that stay under `peak`."""

    gains: Floats
    peak: float


@dataclass(frozen=True, eq=False, kw_only=True)
class IntegerConv(Conv):
    """A convolution whose weights are the int8 `weight` times the `scales` of its outputs."""

    scales: Floats
    input_peak: float
    output_peak: float  # 0 if it was not measured.
    skip_peak: float = 0.0
    is_skip_signed: bool = False


def can_quantise(network: Network) -> bool:
    """Deep networks, and those with 1×1 bottlenecks, correlate under 0.99 with float32 on real frames."""
    path = [layer for layer in main_path(network.layers) if not isinstance(layer, MaxPool)]
    return len(path) <= _MOST_CONVOLUTIONS and all(
        isinstance(layer, Conv) and layer.activation == "relu" and layer.groups == 1 and layer.window.size > 1
        for layer in path
    )


class IntegerNetwork:
    """Layers that take `padded` pixels, and whose output times `gains` is nearly that of `network`.

    `calibrate` measures the peaks. A single convolution needs none. No integer weight passes `limit`.
    """

    def __init__(self, network: Network, calibrate: Callable[[], Peaks], limit: int = 127) -> None:
        first, *rest = network.layers
        assert isinstance(first, Conv)
        # Pixels are bytes already. Padding them with the mean colour lets the mean move into the bias.
        self._margin = first.padding
        self._border = np.rint(network.mean).astype(np.uint8)
        bias = first.bias - (first.weight.sum((2, 3)) * np.array(network.mean, np.float32)).sum(1)
        stem = replace(first, bias=bias, padding=0)
        ranges = _ranges(network.layers, calibrate()) if rest else {first: _Range(np.ones_like(bias), 0.0)}
        pixels = _Range(np.ones(3, np.float32), 255.0)
        self.layers, output = _integer_layers([stem, *rest], ranges | {stem: ranges[first]}, pixels, limit)
        self.gains, self.output_peak = output

    def padded(self, patches: Pixels) -> Pixels:
        """The patches with the first convolution's margin around them."""
        count, height, width, _ = patches.shape
        margin = self._margin
        padded = np.empty((count, height + 2 * margin, width + 2 * margin, 3), np.uint8)
        padded[:] = np.tile(self._border, (width + 2 * margin, 1))
        padded[:, margin : margin + height, margin : margin + width] = patches
        return padded


def _ranges(layers: Sequence[Layer], peaks: Peaks) -> dict[Conv, _Range]:
    """Tensors that skips add together share their gains."""
    widths = {
        conv: np.maximum(peak, _LEAST_RANGE * np.median(peak) + 1e-12)
        * min(_HEADROOM_GROWTH**depth, _MOST_HEADROOM)
        for depth, (conv, peak) in enumerate(peaks.items())
    }
    streams: list[list[Conv]] = []
    for layer in layers:
        if isinstance(layer, Residual) and layer.shortcut is None:
            streams[-1].append(layer.last)
        elif isinstance(layer, Residual | Conv):
            streams.append([layer.last if isinstance(layer, Residual) else layer])
    gains: dict[Conv, np.ndarray] = {conv: width / width.mean() for conv, width in widths.items()}
    for stream in streams:
        gains |= dict.fromkeys(stream, np.max([gains[conv] for conv in stream], axis=0))
    ranges = {conv: _Range(gains[conv], float(width.mean())) for conv, width in widths.items()}
    for layer in layers:
        if isinstance(layer, Residual) and layer.shortcut:
            shared = gains[layer.last]
            ranges[layer.shortcut] = _Range(shared, float(np.quantile(widths[layer.shortcut] / shared, 0.9)))
    return ranges


def _integer_layers(
    layers: Sequence[Layer], ranges: dict[Conv, _Range], current: _Range, limit: int
) -> tuple[tuple[Layer, ...], _Range]:
    """The layers for an input of range `current`, and the range of their output."""
    result: list[Layer] = []
    for layer in layers:
        match layer:
            case Conv():
                result.append(_integer_conv(layer, current, ranges[layer], limit))
                current = ranges[layer]
            case Residual(body, last, shortcut):
                inner, inner_range = _integer_layers(body, ranges, current, limit)
                closing = replace(
                    _integer_conv(last, inner_range, ranges[last], limit),
                    skip_peak=(ranges[shortcut] if shortcut else current).peak,
                    is_skip_signed=shortcut is not None,
                )
                skip = shortcut and _integer_conv(shortcut, current, ranges[shortcut], limit)
                result.append(Residual(inner, closing, skip))
                current = ranges[last]
            case _:
                result.append(layer)
    return tuple(result), current


def _integer_conv(conv: Conv, source: _Range, target: _Range, limit: int) -> IntegerConv:
    weight = conv.weight.reshape(len(conv.bias), -1) * np.repeat(source.gains, conv.window.size**2)
    scales = np.abs(weight).max(1).clip(min=1e-30) / limit
    integers = _round_keeping_sums((weight / scales[:, None]).reshape(conv.weight.shape))
    return IntegerConv(
        **vars(replace(conv, weight=integers, bias=conv.bias / target.gains)),
        scales=scales / target.gains,
        input_peak=source.peak,
        output_peak=target.peak,
    )


def _round_keeping_sums(weight: Floats) -> NDArray[np.int8]:
    """Round so that each kernel's errors cancel, as they then do on the smooth maps that it meets."""
    exact = weight.reshape(-1, weight[0, 0].size).T.copy()  # A row for each tap keeps NumPy's loops long.
    rounded = np.floor(exact)
    remainders = exact - rounded
    ranks = np.zeros(exact.shape, np.int16)
    for tap, remainder in enumerate(remainders):
        ranks[:tap] += remainder > remainders[:tap]
        ranks[tap + 1 :] += remainder >= remainders[tap + 1 :]
    rounded += ranks < np.rint(remainders.sum(0)).astype(np.int16)
    return np.ascontiguousarray(rounded.clip(-127, 127).astype(np.int8).T).reshape(weight.shape)
