"""Compiled loops over channels-last arrays, for layers so small that a torch call costs more than they do."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Bytes = NDArray[np.uint8]
# (low, high, is_gate): clip to [low, high], or multiply by the hard sigmoid, which is hardswish.
Curve = tuple[np.float32, np.float32, bool]

_compiled = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")


@_compiled
def _hard_sigmoid(value: np.float32) -> np.float32:
    return min(max(value * np.float32(1 / 6) + np.float32(0.5), np.float32(0)), np.float32(1))


@_compiled
def _activated(value: np.float32, curve: Curve) -> np.float32:
    low, high, is_gate = curve
    return value * _hard_sigmoid(value) if is_gate else min(max(value, low), high)


@_compiled
def _copy(source: Floats, target: Floats) -> None:
    for index in range(source.size):  # Numba's slice assignment is several times slower.
        target[index] = source[index]


@_compiled
def add_bias_and_activate(x: Floats, bias: Floats, curve: Curve) -> None:
    """In place on (cells, channels)."""
    for cell in range(x.shape[0]):
        for channel in range(x.shape[1]):
            x[cell, channel] = _activated(x[cell, channel] + bias[channel], curve)


@_compiled
def depthwise(
    x: Floats, weight: Floats, bias: Floats, taps: tuple[int, ...], stride: int, curve: Curve
) -> Floats:
    """Convolve with (k, k, channels) weights. `taps` has length k, so the compiler knows k and unrolls."""
    count, height, width, channels = x.shape
    size, margin = len(taps), len(taps) // 2
    output = np.empty((count, (height - 1) // stride + 1, (width - 1) // stride + 1, channels), np.float32)
    ring = np.zeros((size, width + 2 * margin, channels), np.float32)  # The last k rows, zero-padded.
    rotated = np.empty((size, size, size, channels), np.float32)  # The weights for each turn of the ring.
    for turn in range(size):
        for down in range(size):
            _copy(weight[down].ravel(), rotated[turn, (turn + down) % size].ravel())
    blank = np.zeros(width * channels, np.float32)
    for image in range(count):
        loaded = 0
        for row in range(output.shape[1]):
            while loaded < row * stride + size:
                source = x[image, loaded - margin].ravel() if margin <= loaded < height + margin else blank
                _copy(source, ring[loaded % size, margin:].ravel())
                loaded += 1
            kernel = rotated[row * stride % size]
            for column in range(output.shape[2]):
                left = np.uintp(column * stride)  # Unsigned indices need no test for wrapping around.
                for channel in range(channels):
                    total = bias[channel]
                    for down in range(len(taps)):
                        for across in range(len(taps)):
                            total += (
                                ring[down, left + np.uintp(across), channel] * kernel[down, across, channel]
                            )
                    output[image, row, column, channel] = _activated(total, curve)
    return output


@_compiled
def _dense(x: Floats, weight: Floats, bias: Floats) -> Floats:
    output = np.empty_like(bias)
    for unit in range(weight.shape[0]):
        total = bias[unit]
        for index in range(weight.shape[1]):
            total += weight[unit, index] * x[index]
        output[unit] = total
    return output


@_compiled
def squeeze_excite(x: Floats, squeeze: Floats, squeeze_bias: Floats, gate: Floats, gate_bias: Floats) -> None:
    """In place on (images, cells, channels): ReLU after `squeeze`, hard sigmoid after `gate`."""
    count, cells, channels = x.shape
    for image in range(count):
        means = np.zeros(channels, np.float32)
        for cell in range(cells):
            for channel in range(channels):
                means[channel] += x[image, cell, channel] * np.float32(1 / cells)
        hidden = _dense(means, squeeze, squeeze_bias)
        for unit in range(hidden.size):
            hidden[unit] = max(hidden[unit], np.float32(0))
        gains = _dense(hidden, gate, gate_bias)
        for channel in range(channels):
            gains[channel] = _hard_sigmoid(gains[channel])
        for cell in range(cells):
            for channel in range(channels):
                x[image, cell, channel] *= gains[channel]


@_compiled
def _raise_to(target: Bytes, source: Bytes) -> None:
    for index in range(source.size):
        target[index] = max(target[index], source[index])


@_compiled
def max_pool(x: Bytes, output: Bytes, size: int, stride: int, before: int) -> None:
    """Pool (images, rows, columns, channels) bytes into `output`. The padding counts as 0."""
    count, height, width, channels = x.shape
    line = np.empty((before + width + size + output.shape[2] * stride) * channels, np.uint8)
    widest = np.empty_like(line)
    for image in range(count):
        for row in range(output.shape[1]):
            line[:] = 0
            widest[:] = 0
            top = row * stride - before
            for source in range(max(top, 0), min(top + size, height)):
                _raise_to(line[before * channels :], x[image, source].ravel())
            for across in range(size):
                _raise_to(widest, line[across * channels : (across + output.shape[2] * stride) * channels])
            for column in range(output.shape[2]):
                start = np.uintp(column * stride * channels)
                for channel in range(channels):
                    output[image, row, column, channel] = widest[start + np.uintp(channel)]
