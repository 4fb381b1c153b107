"""Float32 convolutions on the CPU with packed weights, and the skip and activation in the same pass.

These are the operators that `torch.compile` emits; calling them directly needs no compiler.
"""

from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor

from cvcf.features.networks.layers import Conv, Network, map_convs

_TYPICAL_SIDE = 32  # oneDNN picks the weight layout by input shape, and repacks if a call needs another.


def window_arguments(conv: Conv) -> tuple[list[int], list[int], list[int], int]:
    """Padding, stride, dilation and groups."""
    return [conv.padding] * 2, [conv.stride] * 2, [1, 1], conv.groups


def typical_input(conv: Conv) -> list[int]:
    return [1, conv.weight.shape[1] * conv.groups, _TYPICAL_SIDE, _TYPICAL_SIDE]


@dataclass(frozen=True, eq=False, kw_only=True)
class _FusedConv(Conv):
    arguments: tuple[Any, ...]
    post_operation: tuple[str, list[float], str]

    def __call__(self, x: Tensor, skip: Tensor | None = None) -> Tensor:
        if skip is None:
            return torch.ops.mkldnn._convolution_pointwise.default(x, *self.arguments, *self.post_operation)
        # Accumulates into `skip`, which nothing reads after its block.
        accumulate = torch.ops.mkldnn._convolution_pointwise_.binary
        return accumulate(skip, x, *self.arguments, "add", 1.0, *self.post_operation)


def _fuse(conv: Conv) -> Conv:
    window = window_arguments(conv)
    packed = torch.ops.mkldnn._reorder_convolution_weight(conv.weight, *window, typical_input(conv))
    post_operation = ("hardtanh", [0.0, 6.0], "") if conv.activation == "relu6" else (conv.activation, [], "")
    return _FusedConv(**vars(conv), arguments=(packed, conv.bias, *window), post_operation=post_operation)


def fused(network: Network) -> Network:
    return replace(network, layers=map_convs(network.layers, _fuse))
