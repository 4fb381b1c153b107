import sys
import tarfile

import numpy as np
import pytest
from huggingface_hub import constants
from safetensors.numpy import load_file, save_file
lazy from safetensors.torch import save_file as save_tensors

from cvcf.features.networks import load_trunk
from cvcf.features.networks.weights import default_file


@pytest.fixture(scope="module")
def state():
    return load_file(default_file("resnet18"))


@pytest.fixture(scope="module")
def stem(state):
    return {key: value for key, value in state.items() if key[:3] in ("con", "bn1")}


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def tensors(stem, torch):
    return {key: torch.tensor(value) for key, value in stem.items()}


def test_weights_files_as_users_save_them(stem, tensors, torch, patches, tmp_path):
    save_file(stem, tmp_path / "download")
    checkpoint = {"epoch": 3, "state_dict": {f"module.{key}": value for key, value in tensors.items()}}
    torch.save(checkpoint, tmp_path / "run.PT")
    for path in list(tmp_path.iterdir()):
        np.testing.assert_array_equal(load_trunk(weights=str(path))(patches), load_trunk()(patches))


@pytest.mark.parametrize("kind", ["float16", "bfloat16", "float64"])
def test_other_floats_are_read(kind, tensors, torch, patches, tmp_path):
    save_tensors({key: value.to(getattr(torch, kind)) for key, value in tensors.items()}, tmp_path / "file")
    np.testing.assert_allclose(
        load_trunk(weights=tmp_path / "file")(patches), load_trunk()(patches), atol=0.05
    )


def test_the_formats_before_torch_1_6_are_called_old_and_not_damaged(tensors, torch, tmp_path):
    for protocol in (2, 4):
        torch.save(
            tensors,
            tmp_path / f"{protocol}.pth",
            pickle_protocol=protocol,
            _use_new_zipfile_serialization=False,
        )
    with tarfile.open(tmp_path / "oldest.pth", "w") as archive:
        archive.addfile(tarfile.TarInfo("sys_info"))
    for path in tmp_path.iterdir():
        with pytest.raises(ValueError, match=rf"{path.name} is in the format .* before version 1\.6"):
            load_trunk(weights=path)


def test_the_advice_converts_an_old_file(tensors, torch, patches, tmp_path):
    torch.save(tensors, tmp_path / "old", _use_new_zipfile_serialization=False)
    torch.save(torch.load(tmp_path / "old", weights_only=False), tmp_path / "new")
    np.testing.assert_array_equal(load_trunk(weights=tmp_path / "new")(patches), load_trunk()(patches))


def test_a_checkpoint_without_torch_names_the_extra(tensors, torch, monkeypatch, tmp_path):
    torch.save(tensors, tmp_path / "weights.pth")
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(ImportError, match=r"weights\.pth.*needs torch"):
        load_trunk(weights=tmp_path / "weights.pth")


def test_a_rewritten_file_is_read_again(stem, patches, tmp_path):
    save_file(stem, tmp_path / "weights")
    first = load_trunk(weights=tmp_path / "weights")
    save_file(stem | {"bn1.bias": stem["bn1.bias"] + 1}, tmp_path / "weights", {"version": "2"})
    assert load_trunk(weights=tmp_path / "weights")(patches).mean() > first(patches).mean()
    np.testing.assert_array_equal(first(patches), load_trunk()(patches))


def test_unusable_files_are_refused(stem, tmp_path):
    (tmp_path / "cut").write_bytes(default_file("resnet18").read_bytes()[:100_000])
    (tmp_path / "empty").touch()
    (tmp_path / "zeros").write_bytes(bytes(20_000))
    (tmp_path / "page").write_text("<!doctype html><title>Sign in</title>")
    save_file(stem | {"bn1.bias": stem["bn1.bias"] * np.nan}, tmp_path / "nan")
    save_file(stem | {"bn1.running_var": -1 - stem["bn1.running_var"]}, tmp_path / "negative")
    save_file({"other": np.ones(1)}, tmp_path / "other")
    causes = dict.fromkeys(["cut", "empty", "zeros", "page"], "damaged")
    for name, cause in (causes | {"nan": "NaN", "negative": "variance", "other": "missing"}).items():
        with pytest.raises(ValueError, match=f"{name} .*{cause}"):
            load_trunk(weights=tmp_path / name)


def test_checkpoints_of_anything_but_tensors_are_refused(torch, tmp_path):
    torch.save(torch.nn.Conv2d(3, 3, 1), tmp_path / "object")
    torch.save([1, 2], tmp_path / "list")
    for name, cause in {"object": "never loaded", "list": "no state dict"}.items():
        with pytest.raises(ValueError, match=f"{name} .*{cause}"):
            load_trunk(weights=tmp_path / name)


@pytest.mark.parametrize("name", ["resnet34", "resnet50", "squeezenet1_1"])
def test_another_networks_file_is_refused(name):
    if name == "squeezenet1_1":
        pytest.importorskip("torch")
    with pytest.raises(ValueError, match=f"sound weights of {name}"):
        load_trunk(name, 2, weights=default_file("resnet18"))


def test_no_misshapen_tensor_reaches_an_engine(state, tmp_path):
    used = {key: value for key, value in state.items() if not key.startswith(("layer3", "layer4", "fc"))}
    for key in [
        "conv1.weight",
        "bn1.bias",
        *(key for key in used if key.startswith("layer2.0") and "weight" in key),
    ]:
        for axis in range(min(used[key].ndim, 3)):
            if axis < 2 or used[key].shape[axis] > 1:
                path = tmp_path / f"{key}{axis}"
                save_file(used | {key: used[key].take([0], axis)}, path)
                with pytest.raises(ValueError, match="sound weights"):
                    load_trunk("resnet18", 3, weights=path)


def test_a_relative_path_is_also_tried_in_the_models_folder(stem, patches, monkeypatch, tmp_path):
    save_file(stem, tmp_path / "mine.safetensors")
    monkeypatch.setenv("CVCF_MODELS", str(tmp_path))
    np.testing.assert_array_equal(load_trunk(weights="mine.safetensors")(patches), load_trunk()(patches))
    with pytest.raises(FileNotFoundError, match=r"absent or .*absent"):
        load_trunk(weights="absent")


def test_offline_the_named_file_in_the_models_folder_is_enough(monkeypatch, tmp_path):
    downloaded = default_file("resnet18")
    monkeypatch.setenv("CVCF_MODELS", str(tmp_path))
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(OSError, match=r"timm/resnet18\.tv_in1k.*resnet18\.safetensors"):
        default_file("resnet18")
    assert downloaded.copy(tmp_path / "resnet18.safetensors") == default_file("resnet18")
