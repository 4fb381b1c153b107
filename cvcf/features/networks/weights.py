"""Finding and reading weights files. No reader here runs code from a file."""

from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
lazy import torch
lazy from safetensors.torch import load_file as load_with_torch

from cvcf.features.networks import extra
from cvcf.models import HubFile, models_folder

type State = dict[str, np.ndarray]

# What `torch.save` wrote first before it wrote zip files: this number, pickled.
_LEGACY_MAGIC = 0x1950A86A20F9469CFC6C.to_bytes(10, "little")
_SAVING = "torch.save(model.state_dict(), path)"


def _file_name(network: str) -> str:
    return "imagenet-vgg-m-2048.mat" if network == "vgg-m" else f"{network}.safetensors"


PINNED = frozendict(
    (
        network,
        HubFile(
            repository=f"timm/{model}",
            filename="model.safetensors",
            revision=revision,
            sha256=sha256,
            local_name=_file_name(network),
        ),
    )
    for network, model, revision, sha256 in (
        (
            "resnet18",
            "resnet18.tv_in1k",
            "bbd144b3e5565108aad885f145491d11bc6ce807",
            "694f673df6520a3158624e8a89af086f59923ee4cd7436fe5bc3bc71d295ad81",
        ),
        (
            "resnet34",
            "resnet34.tv_in1k",
            "1b7b21cca82ff974d341713f777bf740c2db38c4",
            "0bb82595a564991a9d424708b33f5d843f5aaed7f6c0886ff10849ff97022235",
        ),
        (
            "resnet50",
            "resnet50.tv_in1k",
            "78f3ecfdb38e06d9b8397f662e7ab8fee96026fa",
            "5d061a3c593d795bfe682d9b152bafbcf550579873492def3515b46db1189888",
        ),
        (
            "wide_resnet50_2",
            "wide_resnet50_2.tv_in1k",
            "343c5fa59ca8a131e0cdf42144a641b36a0387c2",
            "df6fb6c4824769769de18e14088475fd6ee94236849aa4e5d8022ba9d9a9a16c",
        ),
        (
            "mobilenet_v2",
            "mobilenetv2_100.ra_in1k",
            "5afa12513b048c79b9147a5d210e9bdc50035481",
            "55ea4fb3a96010b933710ebf44fc965b070d5cd054d3f35e44f2d1320b4a714e",
        ),
        (
            "mobilenet_v3_small",
            "mobilenetv3_small_100.lamb_in1k",
            "76b303ec28c466e9df37f4745dfb7aef20ab87ae",
            "46d2c063b18125884c48937afa4c49e18128869e52e8db96df48bf0a4d7ff697",
        ),
        (
            "mobilenet_v3_large",
            "mobilenetv3_large_100.ra_in1k",
            "96f46a1c52932f27492dff66c72378eb99b443a7",
            "f425af34cc1cead2b5d6211f789a1f30b94835dc32f9c0fcc5a916e4fd2dde85",
        ),
    )
)


def given_file(weights: str | Path) -> Path:
    """The file that a user named. A relative path that leads nowhere is also tried in CVCF_MODELS."""
    path = Path(weights).expanduser()
    places = dict.fromkeys([path.absolute(), (models_folder() or Path.cwd()) / path])
    for place in places:
        if place.is_file():
            return place
    raise FileNotFoundError(f"weights must name a file, and there is none at {' or '.join(map(str, places))}")


def default_file(network: str) -> Path:
    """The pinned ImageNet weights of a network, or else the file of its name in CVCF_MODELS."""
    if network in PINNED:
        return PINNED[network].path()
    if (folder := models_folder()) and (path := folder / _file_name(network)).is_file():
        return path
    raise ValueError(
        f"{network} needs weights=, the path of its file, or {_file_name(network)} in the folder that "
        f"CVCF_MODELS names. These networks download their own: {', '.join(PINNED)}"
    )


def read_state(path: Path) -> State:
    """The tensors of a safetensors file or of a `torch.save`d state dict, whatever the file's name."""
    with path.open("rb") as file:
        start = file.read(512)
    if start[8:9] == b"{":  # The JSON header of safetensors follows an 8-byte length.
        state = _read_safetensors(path)
    elif start.startswith(b"PK"):
        state = _read_checkpoint(path)
    elif _LEGACY_MAGIC in start[:32] or start[257:262] == b"ustar":  # Earlier still, it wrote tar files.
        raise ValueError(
            f"{path} is in the format that torch wrote before version 1.6, which it no longer reads safely. "
            "If you trust the file, convert it: torch.save(torch.load(path, weights_only=False), new_path)"
        )
    else:
        raise _damaged(path)
    return {key.removeprefix("module.").removeprefix("_orig_mod."): value for key, value in state.items()}


def _read_safetensors(path: Path) -> State:
    try:
        with safe_open(path, "numpy") as file:
            kinds = {key: file.get_slice(key).get_dtype() for key in file.offset_keys()}
            if not any(kind.startswith(("BF", "F8")) for kind in kinds.values()):  # NumPy has neither.
                return {key: file.get_tensor(key) for key in kinds}
    except SafetensorError as error:
        raise _damaged(path) from error
    extra.require("torch", f"Reading the bfloat16 or 8-bit floats of {path}")
    return _arrays(load_with_torch(path))


def _read_checkpoint(path: Path) -> State:
    extra.require("torch", f"Reading {path}, which is not a safetensors file,")
    try:
        state = torch.load(path, "cpu", weights_only=True)
    except Exception as error:  # Damage surfaces as almost any type of exception.
        raise _damaged(path) from error
    if isinstance(state, dict):  # Training scripts wrap the state dict in a checkpoint.
        state = state.get("state_dict", state.get("model", state))
    if not isinstance(state, dict) or not all(isinstance(value, torch.Tensor) for value in state.values()):
        raise ValueError(f"{path} holds no state dict. Save one with {_SAVING}")
    return _arrays(state)


def _arrays(tensors: dict[str, Any]) -> State:
    return {key: tensor.detach().float().numpy() for key, tensor in tensors.items()}


def _damaged(path: Path) -> ValueError:
    return ValueError(
        f"{path} is damaged, or holds something other than tensors (pickled objects are never loaded). "
        f"Delete it and fetch it again, or save the weights with {_SAVING}"
    )
