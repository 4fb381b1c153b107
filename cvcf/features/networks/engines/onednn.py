"""Convolutions on x86 in float32 or 8 bits, with packed weights, and the skip and ReLU in the same pass.

These are the operators that `torch.compile` emits; calling them directly needs no compiler.
"""

import os
from functools import lru_cache, partial, reduce

import numpy as np
import torch
from torch import Tensor

from cvcf._numeric.arrays import Pixels
from cvcf.features.networks.engines.eager import EagerEngine, Step, TorchEngine, chain, tensors
from cvcf.features.networks.engines.quantisation import IntegerConv, IntegerNetwork
from cvcf.features.networks.geometry import Window
from cvcf.features.networks.layers import Conv, Network

# oneDNN picks a weight layout by input shape. Weights packed for another are converted on every call,
# which can take ten times as long as the convolution.
_per_shape = lru_cache(32)
_SIGNED_ZERO = 128  # The byte that stands for 0 in a shortcut, which has no ReLU.


def is_available() -> bool:
    """Whether this is an x86 processor with AVX2, and torch has oneDNN."""
    is_x86 = torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
    return is_x86 and torch.backends.mkldnn.is_available()


def weight_limit() -> int:
    """The largest integer weight. Without VNNI, oneDNN's sum of two products must fit 16 bits."""
    capabilities = torch.cpu.get_capabilities()
    is_held = any(os.environ.get(f"{prefix}_MAX_CPU_ISA") for prefix in ("ONEDNN", "DNNL"))
    return 127 if (capabilities.get("avx512_vnni") or capabilities.get("avx_vnni")) and not is_held else 63


def _float_convolution(conv: Conv, device: torch.device) -> Step:
    weight, bias = tensors(conv, device)
    window = ([conv.padding] * 2, [conv.stride] * 2, [1, 1], conv.groups)
    packed = _per_shape(partial(torch.ops.mkldnn._reorder_convolution_weight, weight, *window))
    convolve = torch.ops.mkldnn._convolution_pointwise.default
    accumulate = torch.ops.mkldnn._convolution_pointwise_.binary  # Into the skip, which nothing reads again.

    def step(x: Tensor, skip: Tensor | None = None) -> Tensor:
        operands = (x, packed(x.shape), bias, *window)
        if skip is None:
            return convolve(*operands, conv.activation, [], "")
        return accumulate(skip, *operands, "add", 1.0, conv.activation, [], "")

    return step


def float_engine(network: Network) -> EagerEngine:
    """`network` in float32, on oneDNN's convolutions."""
    return EagerEngine(network, convolution=_float_convolution)


def _integer_convolution(conv: IntegerConv) -> Step:
    """From unsigned bytes to unsigned bytes, or to float32 where the output's peak is unknown."""

    def coding(peak: float, is_signed: bool) -> tuple[float, int]:
        """The step from one byte to the next, and the byte for 0."""
        return (peak / 127, _SIGNED_ZERO) if is_signed else (peak / 255, 0)

    step_out, zero = coding(conv.output_peak or 255, conv.activation == "none")
    skip_step, skip_zero = coding(conv.skip_peak, conv.is_skip_signed)
    # The steps go into the weights' scales and the bias, so that the operators see unit scales.
    scales = torch.from_numpy(conv.scales * (conv.input_peak / 255 / step_out))
    window = ([conv.stride] * 2, [conv.padding] * 2, [1, 1], conv.groups)
    weight, bias = torch.from_numpy(conv.weight), torch.from_numpy(conv.bias / step_out)
    packed = _per_shape(partial(torch.ops.onednn.qconv_prepack, weight, scales, 1.0, 0, *window))
    zeros = torch.zeros_like(scales, dtype=torch.int64)
    output = (bias, *window, 1.0, zero, None if conv.output_peak else torch.float32)
    summing = (skip_step / step_out, skip_zero, "sum", 1.0)
    convolve = torch.ops.onednn.qconv2d_pointwise

    def step(x: Tensor, skip: Tensor | None = None) -> Tensor:
        operands = (x, 1.0, 0, packed(x.shape), scales, zeros)
        if skip is None:
            return convolve.default(*operands, *output, conv.activation, [], "")
        return convolve.binary(*operands, skip, *output, *summing, conv.activation, [], "")

    return step


def byte_pool(window: Window, x: Tensor) -> Tensor:
    """torch's max pool refuses channels-last bytes on all but tiny maps."""
    cells = x.permute(0, 2, 3, 1).numpy()
    count, height, width, channels = cells.shape
    before, margin = window.before, window.before + window.after
    padded = np.zeros((count, height + margin, width + margin, channels), np.uint8)
    padded[:, before : before + height, before : before + width] = cells
    spans = [slice(start, start + 1 - window.size or None) for start in range(window.size)]
    rows = reduce(np.maximum, (padded[:, span][:, :: window.stride] for span in spans))
    # Whole rows are quicker to compare than every other cell of them.
    pooled = reduce(np.maximum, (rows[:, :, span] for span in spans))[:, :, :: window.stride]
    return torch.from_numpy(pooled.copy()).permute(0, 3, 1, 2)


class IntegerEngine(TorchEngine):
    """`network` on unsigned bytes throughout."""

    def __init__(self, network: IntegerNetwork) -> None:
        self._padded = network.padded
        self._run = chain(network.layers, _integer_convolution, byte_pool)
        self._steps = torch.from_numpy(network.gains * (network.output_peak / 255))[:, None, None]

    def tensor(self, patches: Pixels) -> Tensor:
        """The (N, channels, rows, columns) activations."""
        output = self._run(torch.from_numpy(self._padded(patches)).permute(0, 3, 1, 2))
        return output if output.is_floating_point() else output.float().mul_(self._steps)
