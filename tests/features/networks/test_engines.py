import os
import subprocess
import sys

import cv2
import numpy as np
import pytest
lazy import torch

from cvcf.features.networks import load_trunk
from cvcf.features.networks.engines import choice, ncnn
from cvcf.features.networks.engines.calibration import generated_patches
from cvcf.features.networks.engines.quantisation import _round_keeping_sums
from cvcf.features.networks.geometry import Window
from cvcf.features.networks.layers import Conv, MaxPool, Network
from cvcf.features.networks.sources import open_network
lazy from cvcf.features.networks.engines import eager


@pytest.fixture
def onednn(monkeypatch):
    module = pytest.importorskip("cvcf.features.networks.engines.onednn", exc_type=ModuleNotFoundError)
    if not module.is_available():
        pytest.skip("needs oneDNN on x86")
    monkeypatch.setenv("CVCF_ENGINE", "torch")
    return module


@pytest.fixture
def integer_library(library, request):
    if library == "torch":
        request.getfixturevalue("onednn")
    return library


def least_correlation(layer, patches):
    quantised = load_trunk("resnet18", layer, precision="auto")
    assert quantised.is_quantised
    found, exact = quantised(patches), load_trunk("resnet18", layer)(patches)
    assert found.shape == exact.shape and found.dtype == np.float32 and found.flags.c_contiguous
    assert np.linalg.norm(found) == pytest.approx(np.linalg.norm(exact), rel=0.05)
    return min(np.corrcoef(a.ravel(), b.ravel())[0, 1] for a, b in zip(found, exact, strict=True))


@pytest.mark.parametrize("layer", [1, 2, 3, 4])
def test_integers_follow_floats_at_any_size(layer, integer_library):
    images = generated_patches(3, 131, seed=7)
    for batch in (images, images[:1, :64, :97], images[:, :1, :1], images[:, :40, :3]):
        assert least_correlation(layer, batch) > 0.99


@pytest.mark.parametrize("layer", [1, 4])
def test_integers_follow_floats_on_real_frames(layer, integer_library, data):
    frames = [cv2.VideoCapture(str(path)).read()[1] for path in sorted(data.glob("*/*/video.mp4"))[::2]]
    assert least_correlation(layer, np.array([cv2.resize(frame, (160, 160)) for frame in frames])) > 0.99


def test_integers_follow_floats_on_black_and_white(integer_library):
    patches = np.zeros((2, 48, 48, 3), np.uint8)
    patches[1, :, 20:] = 255
    assert least_correlation(1, patches) > 0.999 and least_correlation(4, patches) > 0.99


def test_integers_do_not_overflow_on_a_processor_without_vnni(onednn):
    code = f"exec(open({__file__!r}).read()); print(least_correlation(4, generated_patches(1, 96, seed=7)))"
    command = [sys.executable, "-c", code]
    assert float(subprocess.check_output(command, env=os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"})) > 0.99


def test_calibration_is_repeatable(integer_library, patches):
    again = choice.fastest(open_network("resnet18", 4), integer_library, allow_integers=True)
    np.testing.assert_array_equal(
        again.forward(patches), load_trunk("resnet18", 4, precision="auto")(patches)
    )


@pytest.mark.parametrize("size", [1, 3, 7])
def test_rounding_raises_the_largest_remainders_until_the_sum_is_kept(size):
    exact = np.random.default_rng(0).integers(-1000, 1000, (5, 4, size, size)).astype(np.float32) / 8
    kernels = zip(exact.reshape(20, -1), _round_keeping_sums(exact).reshape(20, -1), strict=True)
    for kernel, found in kernels:
        expected = np.floor(kernel)
        expected[np.argsort(expected - kernel, stable=True)[: round((kernel % 1).sum())]] += 1
        np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("layer", [0, 5])
def test_auto_keeps_floats_where_integers_are_inexact(layer, library):
    assert not load_trunk("resnet18", layer, precision="auto").is_quantised


def test_ncnns_integers_are_not_used_if_they_fail_their_trial(monkeypatch):
    monkeypatch.setattr(ncnn, "_MIDDLE", 0)  # Bright pixels now saturate.
    engine = choice.fastest(open_network("resnet18", 1), "ncnn", allow_integers=True)
    assert isinstance(engine.forward, ncnn.FloatEngine) and not engine.is_quantised


@pytest.mark.parametrize("broken", [lambda network: network.missing, lambda _: lambda patches: 0.0])
def test_plain_torch_replaces_an_engine_that_fails_its_trial(broken, onednn, patches, monkeypatch):
    monkeypatch.setattr(onednn, "float_engine", broken)
    network = open_network("resnet18", 1)
    found = choice.fastest(network, "torch").forward(patches)
    np.testing.assert_array_equal(found, eager.EagerEngine(network)(patches))


@pytest.mark.parametrize("name", ["resnet18", "mobilenet_v3_small"])
def test_every_tensor_moves_to_the_device(name, patches):
    """The meta device, like a GPU, refuses to mix its tensors with the CPU's."""
    pytest.importorskip("torch")
    network = open_network(name, 4)
    output = eager.EagerEngine(network, torch.device("meta")).tensor(patches)
    assert output.is_meta and output.shape == (2, network.channels, 5, 6)


@pytest.mark.parametrize("window", [Window(3, 2, 1, 1), Window(3, 2, 0, 1), Window(2, 2), Window(3, 1, 1, 1)])
def test_the_pools_of_all_engines_agree(window, onednn):
    random = np.random.default_rng(0)
    identity = Conv(np.eye(3, dtype=np.float32)[..., None, None], np.zeros(3, np.float32))
    engine = ncnn.FloatEngine(Network([identity, MaxPool(window)], (0, 0, 0)))
    for rows, columns in random.integers(3, 12, (8, 2)):
        pixels = random.integers(0, 256, (2, rows, columns, 3), np.uint8)
        x = torch.tensor(pixels).permute(0, 3, 1, 2)
        expected = eager.max_pool(window, x.float())
        assert torch.equal(onednn.byte_pool(window, x).float(), expected)
        np.testing.assert_array_equal(engine(pixels), expected.permute(0, 2, 3, 1))


@pytest.mark.parametrize("precision", ["float32", "auto"])
def test_weights_are_packed_once_for_each_input_shape(precision, onednn, capfd):
    trunk = load_trunk("resnet18", 4, precision=precision)
    batches = [np.zeros((count, side, side, 3), np.uint8) for side in (64, 96, 144) for count in (1, 2, 3, 4)]
    for batch in batches:
        trunk(batch)
    with torch.backends.mkldnn.verbose(torch.backends.mkldnn.VERBOSE_ON):
        for batch in batches:
            trunk(batch)
    log = capfd.readouterr().out
    assert ",convolution," in log and ",reorder," not in log
    assert "attr-post-ops:sum" in log  # The fused operators passed their trial.
