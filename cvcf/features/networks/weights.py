"""Finding and reading weights files. No reader here runs code from a file."""

from pathlib import Path

import torch
from torch import Tensor
lazy from huggingface_hub import hf_hub_download, try_to_load_from_cache
lazy from safetensors.torch import load_file

State = dict[str, Tensor]

HUB_REPOSITORIES = {
    **{
        name: f"timm/{name}.tv_in1k"
        for name in (
            *("resnet18", "resnet34", "resnet50", "resnet101", "resnet152"),
            *("resnext50_32x4d", "resnext101_32x8d", "wide_resnet50_2", "wide_resnet101_2"),
        )
    },
    "mobilenet_v2": "timm/mobilenetv2_100.ra_in1k",
    "mobilenet_v3_small": "timm/mobilenetv3_small_100.lamb_in1k",
    "mobilenet_v3_large": "timm/mobilenetv3_large_100.ra_in1k",
}
_HUB_FILE = "model.safetensors"


def hub_file(name: str) -> Path:
    """The ImageNet weights of a network. Only the first call on a machine needs a connection."""
    repository = HUB_REPOSITORIES[name]
    cached = try_to_load_from_cache(repository, _HUB_FILE)
    if isinstance(cached, str):
        return Path(cached)
    try:
        return Path(hf_hub_download(repository, _HUB_FILE))
    except Exception as error:  # The types differ between versions of the hub's HTTP client.
        raise OSError(
            f"Could not download the weights of {name} ({type(error).__name__}: {error}). Check the "
            f"connection, or fetch https://huggingface.co/{repository}/resolve/main/{_HUB_FILE} "
            "on another machine and pass its path as weights="
        ) from error


def read_state(path: Path) -> State:
    """The tensors of a safetensors file or of a `torch.save`d state dict, whatever the file's name."""
    with path.open("rb") as file:
        is_safetensors = file.read(9)[8:] == b"{"  # Its JSON header follows an 8-byte length.
    try:
        state = load_file(path) if is_safetensors else torch.load(path, "cpu", weights_only=True)
    except Exception as error:  # Damage surfaces as almost any type of exception.
        raise ValueError(
            f"{path} is damaged, or holds something other than tensors (pickled objects are never loaded). "
            "Delete it and fetch it again, or save the weights with torch.save(model.state_dict(), path)"
        ) from error
    if isinstance(state, dict):  # Training scripts wrap the state dict in a checkpoint.
        state = state.get("state_dict", state.get("model", state))
    if not isinstance(state, dict) or not all(isinstance(value, Tensor) for value in state.values()):
        raise ValueError(f"{path} holds no state dict. Save one with torch.save(model.state_dict(), path)")
    return {
        key.removeprefix("module.").removeprefix("_orig_mod."): value.detach() for key, value in state.items()
    }
