"""From a name, a file or a module to a runnable float32 network."""

import re
from pathlib import Path

import numpy as np
import torch
from torch import nn
lazy from torchvision import models

from cvcf.features.networks.backbones import MOBILENETS, RESNETS, mobilenet, resnet
from cvcf.features.networks.layers import IMAGENET_DEVIATION, IMAGENET_MEAN, Network
from cvcf.features.networks.matconvnet import read_matconvnet
from cvcf.features.networks.modules import CutModule
from cvcf.features.networks.weights import HUB_REPOSITORIES, State, hub_file, read_state

_HEADS = ("fc.", "classifier.", "head.", "AuxLogits.", "aux1.", "aux2.")
_DENSENET_DOT = re.compile(r"(?<=\.norm|\.conv)\.(?=[12]\.)")  # torchvision's files spell norm1 as norm.1.


def open_network(
    network: str | nn.Module, layer: int, weights: Path | None, device: torch.device
) -> Network | CutModule:
    if isinstance(network, nn.Module):
        if weights is not None:
            raise ValueError("weights= is for networks given by name; load them into the module yourself")
        return CutModule(network, layer, device)
    if network == "vgg-m":
        if weights is None:
            raise ValueError("vgg-m needs weights=, the path of MatConvNet's imagenet-vgg-m-2048.mat")
        return read_matconvnet(weights, layer).to(device)
    if network not in RESNETS and network not in MOBILENETS:
        _check_torchvision_name(network)
    if weights is None and network not in HUB_REPOSITORIES:
        raise ValueError(
            f"{network} needs weights=, the path of its state dict. "
            f"These networks download their own: {', '.join(HUB_REPOSITORIES)}"
        )
    path = weights or hub_file(network)
    state = read_state(path)
    try:
        if network in RESNETS or (network in MOBILENETS and "conv_stem.weight" in state):
            layers = (resnet if network in RESNETS else mobilenet)(network, state, layer)
            built = Network.from_rgb(layers, IMAGENET_MEAN, IMAGENET_DEVIATION).to(device)
            built(np.zeros((1, 8, 8, 3), np.uint8))  # Fails if the shapes do not chain.
            return built
        module = _torchvision_model(network, state)
    except (ValueError, RuntimeError) as error:
        raise ValueError(
            f"{path} does not hold sound weights of {network}: {error}. "
            "Check that network= matches the file, or delete the file and fetch it again"
        ) from error
    return CutModule(module, layer, device)


def _check_torchvision_name(name: str) -> None:
    if name not in models.list_models(models):
        raise ValueError(
            f"Unknown network {name!r}. Use 'vgg-m', a torch.nn.Module, or the name of a torchvision "
            f"classifier such as {', '.join(HUB_REPOSITORIES)}"
        )


def _torchvision_model(name: str, state: State) -> nn.Module:
    # torchvision's weights for these two expect the input scaling of the original models.
    options = (
        {"transform_input": True, "init_weights": False} if name in ("googlenet", "inception_v3") else {}
    )
    with torch.random.fork_rng(devices=[]):
        module = models.get_model(name, **options)
    # The head never contributes, and a fine-tuned one has another shape.
    body = {
        _DENSENET_DOT.sub("", key) if "denselayer" in key else key: value
        for key, value in state.items()
        if not key.startswith(_HEADS)
    }
    if not all(value.isfinite().all() for value in body.values()):
        raise ValueError("it holds NaN or infinity")
    complete = module.state_dict()
    for key in complete:
        if key not in body and not key.startswith(_HEADS) and not key.endswith("num_batches_tracked"):
            raise ValueError(f"{key} is missing")
    complete.update(body)
    module.load_state_dict(complete)
    return module
