"""From a name, a file or a module to the description of a network, or else to a torch module."""

import re
from pathlib import Path

import numpy as np
lazy import torch
lazy from torch import nn
lazy from torchvision import models

from cvcf.features.networks import extra
from cvcf.features.networks.backbones import MOBILENETS, RESNETS, mobilenet, resnet
from cvcf.features.networks.layers import Network
from cvcf.features.networks.matconvnet import read_matconvnet
from cvcf.features.networks.weights import PINNED, State, default_file, read_state

_HEADS = ("fc.", "classifier.", "head.", "AuxLogits.", "aux1.", "aux2.")
_DENSENET_DOT = re.compile(r"(?<=\.norm|\.conv)\.(?=[12]\.)")  # torchvision's files spell norm1 as norm.1.


def open_network(name: str, layer: int, weights: Path | None = None) -> Network | nn.Module:
    """The description up to `layer` if cvcf has one, or else torchvision's whole model."""
    if name == "vgg-m":
        return read_matconvnet(weights or default_file(name), layer)
    if name in MOBILENETS:
        extra.require("torch", name)  # Before any download.
    elif name not in RESNETS:
        _check_torchvision_name(name)
    path = weights or default_file(name)
    state = read_state(path)
    try:
        if name in RESNETS or (name in MOBILENETS and "conv_stem.weight" in state):
            return Network.from_rgb((resnet if name in RESNETS else mobilenet)(name, state, layer))
        return _torchvision_model(name, state)
    except (ValueError, RuntimeError) as error:
        raise ValueError(
            f"{path} does not hold sound weights of {name}: {error}. "
            "Check that network= matches the file, or delete the file and fetch it again"
        ) from error


def _check_torchvision_name(name: str) -> None:
    extra.require("torchvision", f"Network {name!r} is not one of {', '.join(RESNETS)} or vgg-m, so it")
    if name not in models.list_models(models):
        raise ValueError(
            f"Unknown network {name!r}. Use 'vgg-m', a torch.nn.Module, or the name of a torchvision "
            f"classifier such as {', '.join(PINNED)}"
        )


def _torchvision_model(name: str, state: State) -> nn.Module:
    extra.require("torchvision", f"{name} with torchvision's keys")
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
    if not all(np.isfinite(value).all() for value in body.values()):
        raise ValueError("it holds NaN or infinity")
    complete = module.state_dict()
    for key in complete:
        if key not in body and not key.startswith(_HEADS) and not key.endswith("num_batches_tracked"):
            raise ValueError(f"{key} is missing")
    complete.update({key: torch.tensor(value) for key, value in body.items()})
    module.load_state_dict(complete)
    return module
