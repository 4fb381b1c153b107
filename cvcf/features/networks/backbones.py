"""ResNets and MobileNets, assembled straight from their weights.

This needs no torchvision, which is slow to import and whose models can be neither folded nor fused.
"""

from dataclasses import dataclass, replace

import numpy as np

from cvcf.features.networks.geometry import Window
from cvcf.features.networks.layers import Activation, Conv, Layer, MaxPool, Residual, SqueezeExcite
from cvcf.features.networks.weights import State

_BATCH_NORM_EPSILON = 1e-5


@dataclass(frozen=True)
class _ResNet:
    blocks: tuple[int, int, int, int]
    width: int = 64  # Of the 3×3 convolutions in layer1.
    is_bottleneck: bool = True
    groups: int = 1


@dataclass(frozen=True)
class _MobileNet:
    stages: tuple[tuple[int, int, int, Activation], ...]  # Blocks, channels, first stride, activation.
    outer_activation: Activation
    head: tuple[str, str]  # The last convolution and its batch norm.


RESNETS = {
    "resnet18": _ResNet((2, 2, 2, 2), is_bottleneck=False),
    "resnet34": _ResNet((3, 4, 6, 3), is_bottleneck=False),
    "resnet50": _ResNet((3, 4, 6, 3)),
    "resnet101": _ResNet((3, 4, 23, 3)),
    "resnet152": _ResNet((3, 8, 36, 3)),
    "resnext50_32x4d": _ResNet((3, 4, 6, 3), 128, groups=32),
    "resnext101_32x8d": _ResNet((3, 4, 23, 3), 256, groups=32),
    "resnext101_64x4d": _ResNet((3, 4, 23, 3), 256, groups=64),
    "wide_resnet50_2": _ResNet((3, 4, 6, 3), 128),
    "wide_resnet101_2": _ResNet((3, 4, 23, 3), 128),
}

MOBILENETS = {
    "mobilenet_v2": _MobileNet(
        (
            *((1, 16, 1, "relu6"), (2, 24, 2, "relu6"), (3, 32, 2, "relu6"), (4, 64, 2, "relu6")),
            *((3, 96, 1, "relu6"), (3, 160, 2, "relu6"), (1, 320, 1, "relu6")),
        ),
        "relu6",
        ("conv_head", "bn2"),
    ),
    "mobilenet_v3_small": _MobileNet(
        (
            *((1, 16, 2, "relu"), (2, 24, 2, "relu")),
            *((3, 40, 2, "hardswish"), (2, 48, 1, "hardswish"), (3, 96, 2, "hardswish")),
        ),
        "hardswish",
        ("blocks.5.0.conv", "blocks.5.0.bn1"),
    ),
    "mobilenet_v3_large": _MobileNet(
        (
            *((1, 16, 1, "relu"), (2, 24, 2, "relu"), (3, 40, 2, "relu")),
            *((4, 80, 2, "hardswish"), (2, 112, 1, "hardswish"), (3, 160, 2, "hardswish")),
        ),
        "hardswish",
        ("blocks.6.0.conv", "blocks.6.0.bn1"),
    ),
}


def _tensor(state: State, key: str) -> np.ndarray:
    if key not in state:
        raise ValueError(f"{key} is missing")
    if not np.isfinite(state[key]).all():
        raise ValueError(f"{key} holds NaN or infinity")
    return state[key].astype(np.float32, copy=False)


def _folded(
    state: State, conv: str, norm: str, activation: Activation, stride: int = 1, groups: int = 1
) -> Conv:
    """A size-preserving convolution and its batch norm as one layer."""
    gain, shift, mean, variance = (
        _tensor(state, f"{norm}.{part}") for part in ("weight", "bias", "running_mean", "running_var")
    )
    weight = _tensor(state, f"{conv}.weight")
    if weight.ndim != 4 or weight.shape[2] != weight.shape[3] or weight.shape[2] % 2 == 0:
        raise ValueError(f"{conv} has the shape {weight.shape}, not that of square filters of odd size")
    if any(part.shape != weight.shape[:1] for part in (gain, shift, mean, variance)):
        raise ValueError(f"{norm} does not have the {len(weight)} channels of {conv}")
    if (variance + _BATCH_NORM_EPSILON <= 0).any():
        raise ValueError(f"{norm} has a negative variance")
    gain = gain / np.sqrt(variance + _BATCH_NORM_EPSILON)
    padding = weight.shape[-1] // 2
    return Conv(weight * gain[:, None, None, None], shift - mean * gain, stride, padding, groups, activation)


def resnet(name: str, state: State, layer: int) -> list[Layer]:
    """conv1 with its ReLU, and `layer - 1` of layer1 to layer4. `state` has torchvision's keys."""
    design = RESNETS[name]
    layers: list[Layer] = [_folded(state, "conv1", "bn1", "relu", stride=2)]
    if layer > 1:
        layers.append(MaxPool(Window(3, 2, 1, 1)))
    for stage, blocks in enumerate(design.blocks[: max(layer - 1, 0)], 1):
        if f"layer{stage}.{blocks}.conv1.weight" in state:
            raise ValueError(f"layer{stage} has more than {blocks} blocks")
        for block in range(blocks):
            stride = 2 if stage > 1 and block == 0 else 1
            width = design.width << (stage - 1)
            layers.append(_resnet_block(design, state, f"layer{stage}.{block}", stride, width))
    return layers if layer else []


def _resnet_block(design: _ResNet, state: State, block: str, stride: int, width: int) -> Residual:
    count, spatial = (3, 2) if design.is_bottleneck else (2, 1)
    convs = []
    for number in range(1, count + 1):
        striding = (stride, design.groups) if number == spatial else (1, 1)
        convs.append(_folded(state, f"{block}.conv{number}", f"{block}.bn{number}", "relu", *striding))
    found = convs[spatial - 1].weight.shape
    if found[0] != width or found[2:] != (3, 3):
        raise ValueError(f"{block}.conv{spatial} has the shape {found}, not {width} filters of 3×3")
    shortcut = None
    if stride > 1 or convs[0].weight.shape[1] != len(convs[-1].bias):
        shortcut = _folded(state, f"{block}.downsample.0", f"{block}.downsample.1", "none", stride)
    return Residual(tuple(convs[:-1]), convs[-1], shortcut)


def mobilenet(name: str, state: State, layer: int) -> list[Layer]:
    """The layers up to the last activation at stride 2^layer. `state` has timm's keys."""
    design = MOBILENETS[name]
    layers: list[Layer] = [_folded(state, "conv_stem", "bn1", design.outer_activation, stride=2)]
    halvings = 1
    for stage, (blocks, channels, stride, activation) in enumerate(design.stages):
        for block in range(blocks):
            prefix = f"blocks.{stage}.{block}"
            halves = stride == 2 and block == 0
            *body, last = _mobilenet_block(state, prefix, activation, 2 if halves else 1, expands=stage > 0)
            assert isinstance(last, Conv) and isinstance(body[0], Conv)
            if len(last.bias) != channels:
                raise ValueError(f"{prefix} has {len(last.bias)} channels, not {channels}")
            if halves and halvings >= layer:
                return (layers + body[: int(stage > 0)]) if layer else []
            halvings += halves
            inputs = body[0].weight.shape[1] * body[0].groups
            layers += [*body, last] if halves or inputs != channels else [Residual(tuple(body), last)]
    return [*layers, _folded(state, *design.head, design.outer_activation)]


def _mobilenet_block(
    state: State, block: str, activation: Activation, stride: int, *, expands: bool
) -> list[Layer]:
    layers: list[Layer] = []
    if expands:
        layers.append(_folded(state, f"{block}.conv_pw", f"{block}.bn1", activation))
    depthwise = _folded(state, f"{block}.conv_dw", f"{block}.bn{1 + expands}", activation, stride)
    layers.append(replace(depthwise, groups=len(depthwise.bias)))
    if f"{block}.se.conv_reduce.weight" in state:

        def dense(name: str, activation: Activation) -> Conv:
            weight, bias = (_tensor(state, f"{block}.se.{name}.{part}") for part in ("weight", "bias"))
            return Conv(weight, bias, activation=activation)

        layers.append(SqueezeExcite(dense("conv_reduce", "relu"), dense("conv_expand", "hardsigmoid")))
    projection = "conv_pwl" if expands else "conv_pw"
    return [*layers, _folded(state, f"{block}.{projection}", f"{block}.bn{2 + expands}", "none")]
