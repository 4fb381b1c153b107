import cv2
import numpy as np
import pytest

torch = pytest.importorskip("torch")

from cvcf.features.networks import engines, load_trunk  # noqa: E402
from cvcf.features.networks.calibration import generated_patches  # noqa: E402
from cvcf.features.networks.depthwise import DepthwiseNetwork  # noqa: E402
from cvcf.features.networks.geometry import Window  # noqa: E402
from cvcf.features.networks.int8 import _BytePool  # noqa: E402
from cvcf.features.networks.layers import MaxPool, Network  # noqa: E402
from cvcf.features.networks.sources import open_network  # noqa: E402

CPU = torch.device("cpu")
needs_onednn = pytest.mark.skipif(not engines.has_onednn(), reason="needs oneDNN on x86")
needs_vnni = pytest.mark.skipif(
    not (engines.has_onednn() and engines.has_integer_dot_products()), reason="needs VNNI"
)


def least_correlation(layer, patches):
    quantised = load_trunk("resnet18", layer, precision="auto")
    assert quantised.is_quantised
    found, exact = quantised(patches), load_trunk("resnet18", layer)(patches)
    assert found.shape == exact.shape and found.dtype == np.float32 and found.flags.c_contiguous
    assert np.linalg.norm(found) == pytest.approx(np.linalg.norm(exact), rel=0.05)
    return min(np.corrcoef(a.ravel(), b.ravel())[0, 1] for a, b in zip(found, exact, strict=True))


@needs_vnni
@pytest.mark.parametrize("layer", [1, 2, 3, 4])
def test_integers_follow_floats_at_any_size(layer):
    images = generated_patches(3, 131, seed=7)
    for batch in (images, images[:1, :64, :97], images[:, :1, :1], images[:, :40, :3]):
        assert least_correlation(layer, batch) > 0.99


@needs_vnni
@pytest.mark.parametrize("layer", [1, 4])
def test_integers_follow_floats_on_real_frames(layer, data):
    frames = [cv2.VideoCapture(str(path)).read()[1] for path in sorted(data.glob("*/*/video.mp4"))[::2]]
    assert least_correlation(layer, np.array([cv2.resize(frame, (160, 160)) for frame in frames])) > 0.99


@needs_vnni
def test_calibration_is_repeatable(patches):
    again = engines.fastest(open_network("resnet18", 4, None, CPU), allow_integers=True)
    first = load_trunk("resnet18", 4, precision="auto")
    np.testing.assert_array_equal(again(patches).permute(0, 2, 3, 1), first(patches))


@pytest.mark.parametrize(("name", "layer"), [("resnet18", 0), ("resnet18", 5), ("mobilenet_v3_small", 4)])
def test_auto_keeps_floats_where_integers_are_inexact(name, layer):
    assert not load_trunk(name, layer, precision="auto").is_quantised


def test_auto_keeps_floats_without_vnni(monkeypatch):
    monkeypatch.setattr(engines, "has_integer_dot_products", lambda: False)
    assert isinstance(engines.fastest(open_network("resnet18", 1, None, CPU), allow_integers=True), Network)


@needs_onednn
def test_the_fast_float_engines_pass_their_trial():
    resnet = open_network("resnet18", 3, None, CPU)
    assert engines.fastest(resnet, allow_integers=False) is not resnet
    mobilenet = open_network("mobilenet_v3_small", 4, None, CPU)
    assert isinstance(engines.fastest(mobilenet, allow_integers=False), DepthwiseNetwork)


@pytest.mark.parametrize(
    "broken", [lambda network: network.missing, lambda network: lambda x: 2 * network(x)]
)
def test_an_engine_that_fails_its_trial_is_not_used(broken, monkeypatch):
    monkeypatch.setattr(engines, "fused", broken)
    network = open_network("resnet18", 1, None, CPU)
    assert engines.fastest(network, allow_integers=False) is network


@pytest.mark.parametrize("name", ["resnet18", "mobilenet_v3_small"])
def test_every_tensor_moves_to_the_device(name, patches):
    """The meta device, like a GPU, refuses to mix its tensors with the CPU's."""
    network = engines.fastest(open_network(name, 4, None, torch.device("meta")), allow_integers=True)
    output = network(patches)
    assert output.is_meta and output.shape == (2, network.channels, 5, 6)


@pytest.mark.parametrize("window", [Window(3, 2, 1, 1), Window(3, 2, 0, 1), Window(2, 2), Window(3, 1, 1, 1)])
def test_byte_pool_equals_float_pool(window):
    random = np.random.default_rng(0)
    for rows, columns in random.integers(3, 12, (8, 2)):
        x = torch.tensor(random.integers(0, 256, (2, 5, rows, columns), np.uint8))
        assert torch.equal(_BytePool(window)(x).float(), MaxPool(window)(x.float()))


@needs_onednn
@pytest.mark.parametrize("precision", ["float32", "auto"])
def test_weights_are_packed_once_for_each_input_shape(precision, capfd):
    trunk = load_trunk("resnet18", 4, precision=precision)
    for side in (96, 144):
        batch = np.zeros((1, side, side, 3), np.uint8)
        trunk(batch)
        with torch.backends.mkldnn.verbose(torch.backends.mkldnn.VERBOSE_ON):
            trunk(batch)
        log = capfd.readouterr().out
        assert ",convolution," in log and ",reorder," not in log
