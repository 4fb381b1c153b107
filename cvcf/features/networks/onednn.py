"""Float32 convolutions on the CPU with packed weights, and the skip and activation in the same pass.

These are the operators that `torch.compile` emits; calling them directly needs no compiler.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any

import torch
from torch import Tensor

from cvcf.features.networks.layers import Conv, Network, map_convs

_KEPT_SHAPES = 8

Packer = Callable[[torch.Size], Tensor]


def per_shape(pack: Packer) -> Packer:
    """oneDNN picks a weight layout by input shape. Weights packed for another are converted on every call,
    which can take ten times as long as the convolution.
    """
    return lru_cache(_KEPT_SHAPES)(pack)


def window_arguments(conv: Conv) -> tuple[list[int], list[int], list[int], int]:
    """Padding, stride, dilation and groups."""
    return [conv.padding] * 2, [conv.stride] * 2, [1, 1], conv.groups


@dataclass(frozen=True, eq=False, kw_only=True)
class _FusedConv(Conv):
    packed: Packer
    arguments: tuple[Any, ...]
    post_operation: tuple[str, list[float], str]

    def __call__(self, x: Tensor, skip: Tensor | None = None) -> Tensor:
        arguments = (x, self.packed(x.shape), *self.arguments)
        if skip is None:
            return torch.ops.mkldnn._convolution_pointwise.default(*arguments, *self.post_operation)
        # Accumulates into `skip`, which nothing reads after its block.
        accumulate = torch.ops.mkldnn._convolution_pointwise_.binary
        return accumulate(skip, *arguments, "add", 1.0, *self.post_operation)


def _fuse(conv: Conv) -> Conv:
    window = window_arguments(conv)
    packed = per_shape(partial(torch.ops.mkldnn._reorder_convolution_weight, conv.weight, *window))
    post_operation = ("hardtanh", [0.0, 6.0], "") if conv.activation == "relu6" else (conv.activation, [], "")
    return _FusedConv(
        **vars(conv), packed=packed, arguments=(conv.bias, *window), post_operation=post_operation
    )


def fused(network: Network) -> Network:
    return replace(network, layers=map_convs(network.layers, _fuse))
