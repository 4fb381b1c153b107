"""Runs MobileNets on NumPy arrays. Their many tiny layers leave torch spending most of its time on calls."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch
from numpy.typing import NDArray

from cvcf.features.networks import kernels
from cvcf.features.networks.kernels import Curve, Floats
from cvcf.features.networks.layers import Activation, Conv, Layer, Network, Residual, SqueezeExcite
from cvcf.features.networks.onednn import fused

Step = Callable[[Floats], Floats]

_LARGEST = np.finfo(np.float32).max
_CURVES: dict[Activation, Curve] = {
    "none": (-_LARGEST, _LARGEST, False),
    "relu": (np.float32(0), _LARGEST, False),
    "relu6": (np.float32(0), np.float32(6), False),
    "hardswish": (-_LARGEST, _LARGEST, True),
}


def is_depthwise(network: Network) -> bool:
    return any(isinstance(layer, Conv) and layer.weight.shape[1] == 1 for layer in network.layers)


def _pointwise(conv: Conv) -> Step:
    matrix, bias, curve = conv.weight.flatten(1).numpy().T.copy(), conv.bias.numpy(), _CURVES[conv.activation]

    def step(x: Floats) -> Floats:
        output = x.reshape(-1, len(matrix)) @ matrix
        kernels.add_bias_and_activate(output, bias, curve)
        return output.reshape(*x.shape[:3], -1)

    return step


def _depthwise(conv: Conv) -> Step:
    weight = conv.weight[:, 0].permute(1, 2, 0).numpy().copy()
    arguments = (weight, conv.bias.numpy(), tuple(range(len(weight))), conv.stride, _CURVES[conv.activation])
    return lambda x: kernels.depthwise(x, *arguments)


def _squeeze_excite(layer: SqueezeExcite) -> Step:
    squeeze, gate = layer.squeeze, layer.gate
    tensors = (squeeze.weight.flatten(1), squeeze.bias, gate.weight.flatten(1), gate.bias)
    arguments = [tensor.numpy().copy() for tensor in tensors]

    def step(x: Floats) -> Floats:
        kernels.squeeze_excite(x.reshape(len(x), -1, x.shape[3]), *arguments)
        return x

    return step


def _chain(layers: tuple[Layer, ...]) -> Step:
    steps = [_step(layer) for layer in layers]

    def step(x: Floats) -> Floats:
        for each in steps:
            x = each(x)
        return x

    return step


def _step(layer: Layer) -> Step:
    if isinstance(layer, Residual):
        block = _chain((*layer.body, layer.last))
        return lambda x: np.add(block(x), x, out=x)
    if isinstance(layer, SqueezeExcite):
        return _squeeze_excite(layer)
    assert isinstance(layer, Conv)
    return _pointwise(layer) if layer.groups == 1 else _depthwise(layer)


class DepthwiseNetwork:
    """A MobileNet: one full convolution, then depthwise and 1×1 ones with identity skips."""

    def __init__(self, network: Network) -> None:
        self._stem = fused(replace(network, layers=network.layers[:1]))
        self._rest = _chain(network.layers[1:])

    def __call__(self, patches: NDArray[np.uint8]) -> torch.Tensor:
        x = self._stem(patches).permute(0, 2, 3, 1).contiguous().numpy()
        return torch.from_numpy(self._rest(x)).permute(0, 3, 1, 2)
