import copy
import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from cvcf.features.networks import load_trunk

each_precision = pytest.mark.parametrize("precision", ["float32", "auto"])


def test_trunks_are_shared_and_pickle_without_weights():
    with ThreadPoolExecutor(4) as pool:
        trunk, *others = pool.map(lambda _: load_trunk("resnet18", 2, precision="auto"), range(4))
    assert all(other is trunk for other in others)
    assert copy.deepcopy(trunk) is trunk
    assert len(pickle.dumps(trunk)) < 500 and pickle.loads(pickle.dumps(trunk)) is trunk


@each_precision
def test_threads_do_not_disturb_each_other(precision, library, patches):
    trunk = load_trunk("resnet18", 3, precision=precision)
    batches = [patches[:, shift:] for shift in range(4)] * 6
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(trunk, batches))
    for found, batch in zip(results, batches, strict=True):
        np.testing.assert_allclose(found, trunk(batch), atol=1e-4)


@each_precision
def test_any_memory_layout_and_batch_size_will_do(precision, library, patches):
    trunk = load_trunk("resnet18", 3, precision=precision)
    expected = trunk(patches)
    frozen = np.frombuffer(patches.tobytes(), np.uint8).reshape(patches.shape)
    for batch in (frozen, np.asfortranarray(patches), patches[:, ::-1].copy()[:, ::-1]):
        np.testing.assert_array_equal(trunk(batch), expected)
    np.testing.assert_allclose(trunk(patches[1:]), expected[1:], atol=1e-3)
    assert trunk(patches[:0]).shape == (0, *expected.shape[1:])


def test_a_fresh_process_keeps_its_settings_and_skips_torchvision():
    pytest.importorskip("torch")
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


def test_the_deep_trackers_follow_a_target_without_torch():
    script = """
import itertools, sys
sys.modules["torch"] = sys.modules["torchvision"] = None
import cvcf
from cvcf.demo import scene
first, *frames = itertools.islice(scene.render_frames(), 16)
for name in ("fusion", "deepdcf", "deepsrdcf"):
    tracker = cvcf.create(name)
    tracker.init(first, scene.true_boxes()[0])
    *_, (found, box) = map(tracker.update, frames)
    assert found and abs(scene.true_boxes()[15] - box).max() < 4, (name, box)
"""
    subprocess.run(
        [sys.executable, "-W", "error", "-c", script], env=os.environ | {"CVCF_ENGINE": ""}, check=True
    )


@pytest.mark.parametrize("arguments", [{"network": "mobilenet_v2"}, {"network": "vgg16"}, {"device": "cuda"}])
def test_without_torch_the_error_names_the_extra(arguments, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    monkeypatch.setitem(sys.modules, "torchvision", None)
    with pytest.raises(ImportError, match=r"needs torch.*pip install '\.\[deep\]'"):
        load_trunk(**arguments)


def test_an_unknown_engine_is_named(monkeypatch):
    monkeypatch.setenv("CVCF_ENGINE", "onnx")
    with pytest.raises(ValueError, match="CVCF_ENGINE must be one of ncnn, torch; got 'onnx'"):
        load_trunk()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"network": "resnet19"}, "Unknown network"),
        ({"network": None}, "network must be"),
        ({"network": "vgg16"}, "needs weights="),
        ({"network": "resnet101"}, "needs weights=.*resnet101.safetensors"),
        ({"network": "vgg-m"}, "needs weights="),
        ({"layer": 6}, "layer must be"),
        ({"layer": 1.0}, "layer must be"),
        ({"precision": "int8"}, "precision must be"),
        ({"device": "gpu"}, "device 'gpu'"),
        ({"device": "cuda:99"}, "device 'cuda:99'"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    if "device" in arguments or arguments.get("network") in ("resnet19", "vgg16"):
        pytest.importorskip("torch")
    with pytest.raises(ValueError, match=message):
        load_trunk(**arguments)


def test_bad_patches_are_refused(patches):
    for bad in (patches[0], patches[..., :1], patches.astype(np.float32)):
        with pytest.raises(ValueError, match="must be uint8"):
            load_trunk()(bad)
    with pytest.raises(ValueError, match="limit"):
        load_trunk()(np.broadcast_to(patches[0], (10_000, *patches.shape[1:])))
