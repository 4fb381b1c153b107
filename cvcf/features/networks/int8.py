"""Runs a network of convolutions, ReLUs and max pools in 8-bit integers through oneDNN.

Activations are unsigned bytes with one step size for each channel. oneDNN takes only one for a whole
tensor, so the steps are folded into the neighbouring weights and the operators see unit scales.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from cvcf.features.networks import kernels
from cvcf.features.networks.geometry import Geometry
from cvcf.features.networks.layers import Conv, Layer, MaxPool, Network, Residual, main_path, map_convs, run
from cvcf.features.networks.onednn import Packer, per_shape, window_arguments

_SIGNED_ZERO = 128  # The byte that stands for 0 in a shortcut, which has no ReLU.
# Real images may pass the calibration's peaks by a factor that grows with depth: rounding
# hurts most in the first layer, and the deep ones respond more to objects than to generated shapes.
_HEADROOM_GROWTH = 1.1
_MOST_HEADROOM = 4.0
_LEAST_RANGE = 1.3  # Of the layer's median range: for channels that the calibration hardly excites.
_MOST_CONVOLUTIONS = 13  # ResNet-18 up to layer3.

Ranges = dict[Conv, Tensor]


def can_quantise(network: Network) -> bool:
    """Deep networks, and those with 1×1 bottlenecks, correlate under 0.99 with float32 on real frames."""
    path = [layer for layer in main_path(network.layers) if not isinstance(layer, MaxPool)]
    return len(path) <= _MOST_CONVOLUTIONS and all(
        isinstance(layer, Conv) and layer.activation == "relu" and layer.groups == 1 and layer.window.size > 1
        for layer in path
    )


@dataclass(frozen=True, eq=False, kw_only=True)
class _ObservedConv(Conv):
    original: Conv
    ranges: Ranges

    def __call__(self, x: Tensor, skip: Tensor | None = None) -> Tensor:
        y = self.original(x, skip)
        peaks = y.abs().amax((0, 2, 3))
        headroom = min(_HEADROOM_GROWTH ** len(self.ranges), _MOST_HEADROOM)
        self.ranges[self.original] = peaks.clamp(min=_LEAST_RANGE * float(peaks.median()) + 1e-12) * headroom
        return y


@dataclass(frozen=True, eq=False, kw_only=True)
class _IntegerConv(Conv):
    packed: Packer
    weight_scales: tuple[Tensor, Tensor]
    output: tuple[Any, ...]
    skip_scale: tuple[float, int]

    def __call__(self, x: Tensor, skip: Tensor | None = None) -> Tensor:
        convolve = torch.ops.onednn.qconv2d_pointwise
        operands = (x, 1.0, 0, self.packed(x.shape), *self.weight_scales)
        if skip is None:
            return convolve.default(*operands, *self.output, self.activation, [], "")
        summing = (*self.skip_scale, "sum", 1.0, self.activation)
        return convolve.binary(*operands, skip, *self.output, *summing, [], "")


def _round_keeping_sums(weight: Tensor) -> Tensor:
    """Round so that each kernel's errors cancel, as they then do on the smooth maps that it meets."""
    exact = weight.flatten(2)
    rounded = exact.floor()
    remainders = exact - rounded
    ranks = remainders.argsort(dim=2, descending=True, stable=True).argsort(dim=2)
    rounded += ranks < remainders.sum(2, keepdim=True).round()
    return rounded.clamp(-127, 127).to(torch.int8).reshape(weight.shape).contiguous()


def _integer_conv(
    conv: Conv,
    steps_in: Tensor,
    steps_out: Tensor | None,
    zero: int = 0,
    skip_scale: tuple[float, int] = (1.0, 0),
) -> Conv:
    """`conv` from bytes of size `steps_in` to bytes of size `steps_out`, or to float32 if that is None."""
    weight = conv.weight * steps_in[:, None, None]
    scales = weight.abs().amax((1, 2, 3)).clamp(min=1e-30) / 127
    integers = _round_keeping_sums(weight / scales[:, None, None, None])
    bias = conv.bias
    if steps_out is not None:
        scales, bias = scales / steps_out, bias / steps_out
    padding, stride, dilation, groups = window_arguments(conv)
    window = (stride, padding, dilation, groups)
    return _IntegerConv(
        **vars(conv),
        packed=per_shape(partial(torch.ops.onednn.qconv_prepack, integers, scales, 1.0, 0, *window)),
        weight_scales=(scales, torch.zeros_like(scales, dtype=torch.int64)),
        output=(bias, *window, 1.0, zero, torch.float32 if steps_out is None else None),
        skip_scale=skip_scale,
    )


class _BytePool(MaxPool):
    """torch's max pool refuses channels-last bytes on all but tiny maps."""

    def __call__(self, x: Tensor) -> Tensor:
        window = self.window
        count, channels, *sides = x.shape
        output = np.empty((count, *map(Geometry((window,)).output_size, sides), channels), np.uint8)
        cells = x.permute(0, 2, 3, 1).contiguous().numpy()
        kernels.max_pool(cells, output, window.size, window.stride, window.before)
        return torch.from_numpy(output).permute(0, 3, 1, 2)


def _stream_ranges(layers: Sequence[Layer], ranges: Ranges) -> Ranges:
    """Ranges widened to be proportional along each chain of identity skips, which take a single scale."""
    streams: list[list[Conv]] = []
    for layer in layers:
        if isinstance(layer, Residual) and layer.shortcut is None:
            streams[-1].append(layer.last)
        elif isinstance(layer, Residual):
            streams.append([layer.last])
        elif isinstance(layer, Conv):
            streams.append([layer])
    widened = dict(ranges)
    for stream in streams:
        profile = torch.stack([ranges[conv] / ranges[conv].mean() for conv in stream]).amax(0)
        widened |= {conv: profile * ranges[conv].mean() for conv in stream}
    return widened


def _integer_layers(layers: Sequence[Layer], ranges: Ranges, steps: Tensor) -> tuple[list[Layer], Tensor]:
    """The layers on bytes of size `steps`, and the size of the bytes that they return."""
    result: list[Layer] = []
    for layer in layers:
        match layer:
            case Conv():
                result.append(_integer_conv(layer, steps, ranges[layer] / 255))
                steps = ranges[layer] / 255
            case MaxPool(window):
                result.append(_BytePool(window))
            case Residual(body, last, shortcut):
                inner, inner_steps = _integer_layers(body, ranges, steps)
                steps_out = ranges[last] / 255
                if shortcut is None:
                    skip_scale = (float(steps[0] / steps_out[0]), 0)
                else:
                    ratio = float((ranges[shortcut] / 127 / steps_out).quantile(0.9))
                    shortcut = _integer_conv(shortcut, steps, steps_out * ratio, _SIGNED_ZERO)
                    skip_scale = (ratio, _SIGNED_ZERO)
                last = _integer_conv(last, inner_steps, steps_out, skip_scale=skip_scale)
                result.append(Residual(tuple(inner), last, shortcut))
                steps = steps_out
    return result, steps


class IntegerNetwork:
    """`network` with activation ranges taken from the `calibration` patches."""

    def __init__(self, network: Network, calibration: NDArray[np.uint8]) -> None:
        first, *rest = network.layers
        assert isinstance(first, Conv)
        # Pixels are bytes already. Padding them with the mean colour lets the mean move into the bias.
        self._padding = first.padding
        self._border = np.rint(network.mean).astype(np.uint8)
        bias = first.bias - first.weight.sum((2, 3)) @ first.bias.new_tensor(network.mean)
        stem = replace(first, bias=bias, padding=0)
        pixel_steps = first.bias.new_ones(3)
        self._layers: list[Layer]
        self._steps: Tensor | None
        if not rest:
            self._layers, self._steps = [_integer_conv(stem, pixel_steps, None)], None
            return
        ranges: Ranges = {}
        observed = map_convs(
            network.layers, lambda conv: _ObservedConv(**vars(conv), original=conv, ranges=ranges)
        )
        replace(network, layers=observed)(calibration)
        ranges = _stream_ranges(network.layers, ranges)
        self._layers, self._steps = _integer_layers(
            [stem, *rest], ranges | {stem: ranges[first]}, pixel_steps
        )

    def __call__(self, patches: NDArray[np.uint8]) -> Tensor:
        count, height, width, _ = patches.shape
        margin = self._padding
        padded = np.empty((count, height + 2 * margin, width + 2 * margin, 3), np.uint8)
        padded[:] = np.tile(self._border, (width + 2 * margin, 1))
        padded[:, margin : margin + height, margin : margin + width] = patches
        output = run(self._layers, torch.from_numpy(padded).permute(0, 3, 1, 2))
        return output if self._steps is None else output.float().mul_(self._steps[:, None, None])
