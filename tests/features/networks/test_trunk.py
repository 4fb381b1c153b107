import copy
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

torch = pytest.importorskip("torch")

import huggingface_hub  # noqa: E402
from safetensors.torch import save_file  # noqa: E402

from cvcf.features.networks import load_trunk  # noqa: E402
from cvcf.features.networks.weights import hub_file, read_state  # noqa: E402

ENGINES = [("resnet18", "float32"), ("resnet18", "auto"), ("mobilenet_v3_small", "float32")]


@pytest.fixture(scope="module")
def stem():
    return {
        key: value for key, value in read_state(hub_file("resnet18")).items() if key[:3] in ("con", "bn1")
    }


def test_trunks_are_shared_and_pickle_without_weights():
    with ThreadPoolExecutor(4) as pool:
        trunk, *others = pool.map(lambda _: load_trunk("resnet18", 2, precision="auto"), range(4))
    assert all(other is trunk for other in others)
    assert copy.deepcopy(trunk) is trunk
    assert len(pickle.dumps(trunk)) < 500 and pickle.loads(pickle.dumps(trunk)) is trunk


@pytest.mark.parametrize(("name", "precision"), ENGINES)
def test_threads_do_not_disturb_each_other(name, precision, patches):
    trunk = load_trunk(name, 3, precision=precision)
    batches = [patches[:, shift:] for shift in range(4)] * 6
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(trunk, batches))
    for found, batch in zip(results, batches, strict=True):
        np.testing.assert_allclose(found, trunk(batch), atol=1e-4)


@pytest.mark.parametrize(("name", "precision"), ENGINES)
def test_any_memory_layout_and_batch_size_will_do(name, precision, patches):
    trunk = load_trunk(name, 3, precision=precision)
    expected = trunk(patches)
    frozen = np.frombuffer(patches.tobytes(), np.uint8).reshape(patches.shape)
    for batch in (frozen, np.asfortranarray(patches), patches[:, ::-1].copy()[:, ::-1]):
        np.testing.assert_array_equal(trunk(batch), expected)
    np.testing.assert_allclose(trunk(patches[1:]), expected[1:], atol=1e-3)
    assert trunk(patches[:0]).shape == (0, *expected.shape[1:])


def test_a_fresh_process_keeps_its_settings_and_skips_torchvision():
    script = """
import sys, numpy, torch
def settings():
    engine, generator = torch.backends.quantized.engine, torch.get_rng_state().tolist()
    return torch.get_num_threads(), torch.is_grad_enabled(), engine, generator
before = settings()
from cvcf.features.networks import load_trunk
load_trunk("resnet18", 2, precision="auto")(numpy.zeros((1, 32, 32, 3), "uint8"))
assert settings() == before and "torchvision" not in sys.modules
"""
    subprocess.run([sys.executable, "-W", "error", "-c", script], check=True)


def test_without_torch_the_error_names_the_extra():
    script = "import sys; sys.modules['torch'] = None; import cvcf.features.networks"
    errors = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr
    assert "ImportError" in errors and "pip install '.[deep]'" in errors


def test_weights_files_as_users_save_them(stem, patches, tmp_path):
    save_file(stem, tmp_path / "download")
    torch.save({"epoch": 3, "state_dict": {f"module.{k}": v for k, v in stem.items()}}, tmp_path / "run.PT")
    torch.save(stem, tmp_path / "legacy.pth", _use_new_zipfile_serialization=False)
    for path in list(tmp_path.iterdir()):
        np.testing.assert_array_equal(load_trunk(weights=str(path))(patches), load_trunk()(patches))


def test_a_rewritten_file_is_read_again(stem, patches, tmp_path):
    save_file(stem, tmp_path / "weights")
    first = load_trunk(weights=tmp_path / "weights")
    save_file(stem | {"bn1.bias": stem["bn1.bias"] + 1}, tmp_path / "weights", {"version": "2"})
    assert load_trunk(weights=tmp_path / "weights")(patches).mean() > first(patches).mean()
    np.testing.assert_array_equal(first(patches), load_trunk()(patches))


def test_unusable_files_are_refused(stem, tmp_path):
    (tmp_path / "cut").write_bytes(hub_file("resnet18").read_bytes()[:100_000])
    (tmp_path / "empty").touch()
    torch.save(torch.nn.Conv2d(3, 3, 1), tmp_path / "object")
    torch.save([1, 2], tmp_path / "list")
    save_file(stem | {"bn1.bias": stem["bn1.bias"] * torch.nan}, tmp_path / "nan")
    save_file(stem | {"bn1.running_var": -1 - stem["bn1.running_var"]}, tmp_path / "negative")
    save_file({"other": torch.ones(1)}, tmp_path / "other")
    causes = {"cut": "damaged", "empty": "damaged", "object": "never loaded", "list": "no state dict"}
    for name, cause in (causes | {"nan": "NaN", "negative": "variance", "other": "missing"}).items():
        with pytest.raises(ValueError, match=f"{name} .*{cause}"):
            load_trunk(weights=tmp_path / name)
    for name in ("resnet34", "resnet50", "squeezenet1_1"):
        with pytest.raises(ValueError, match=f"sound weights of {name}"):
            load_trunk(name, 2, weights=hub_file("resnet18"))


def test_without_a_connection_the_error_says_what_to_do(monkeypatch, tmp_path):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(OSError, match=r"timm/resnet152\.tv_in1k.*weights="):
        load_trunk("resnet152")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"network": "resnet19"}, "Unknown network"),
        ({"network": None}, "network must be"),
        ({"network": "vgg16"}, "needs weights="),
        ({"network": "vgg-m"}, "needs weights="),
        ({"network": torch.nn.ReLU(), "weights": __file__}, "by name"),
        ({"layer": 6}, "layer must be"),
        ({"layer": 1.0}, "layer must be"),
        ({"precision": "int8"}, "precision must be"),
        ({"device": "gpu"}, "device 'gpu'"),
        ({"device": "cuda:99"}, "device 'cuda:99'"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        load_trunk(**arguments)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"):
        load_trunk(weights=tmp_path / "absent")


def test_bad_patches_are_refused(patches):
    for bad in (patches[0], patches[..., :1], patches.astype(np.float32)):
        with pytest.raises(ValueError, match="must be uint8"):
            load_trunk()(bad)
    with pytest.raises(ValueError, match="limit"):
        load_trunk()(np.broadcast_to(patches[0], (10_000, *patches.shape[1:])))
