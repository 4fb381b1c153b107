"""The real file is too large to keep here, so these tests write files in its documented layouts."""

from itertools import islice

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from scipy.io import savemat

from cvcf.features.networks import load_trunk

MEAN = np.array([123.66, 116.77, 103.93])
CONVS = [(7, 3, 96, 2, 0), (5, 96, 256, 2, 1), (3, 256, 512, 1, 1), (3, 512, 512, 1, 1), (3, 512, 512, 1, 1)]
POOL_PADS = {1: [0, 0, 0, 0], 2: [0, 1, 0, 1], 5: [0, 0, 0, 0]}


def cell(items):
    array = np.empty((1, len(items)), object)
    for index, item in enumerate(items):
        array[0, index] = item
    return array


@pytest.fixture(scope="module")
def parameters():
    random = np.random.default_rng(0)
    return [
        (
            random.standard_normal((size, size, inputs, outputs), np.float32) * (2 / size**2 / inputs) ** 0.5,
            random.standard_normal((1, outputs), np.float32),
        )
        for size, inputs, outputs, _, _ in CONVS
    ]


def write(path, parameters, layout):
    layers = []
    for number, ((filters, biases), (*_, stride, pad)) in enumerate(zip(parameters, CONVS, strict=False), 1):
        held = (
            {"filters": filters, "biases": biases}
            if layout == "old"
            else {"weights": cell([filters, biases.T])}
        )
        layers.append(
            {"name": f"conv{number}", "type": "conv", "stride": [stride] * 2, "pad": [pad] * 4, **held}
        )
        layers.append({"name": f"relu{number}", "type": "relu", "weights": cell([])})
        if number < 3:
            layers.append({"type": "normalize" if layout == "old" else "lrn", "param": [5, 2, 1e-4, 0.75]})
        if number in POOL_PADS:
            pad = np.array(POOL_PADS[number], float)
            layers.append({"type": "pool", "method": "max", "pool": [3.0, 3.0], "stride": 2.0, "pad": pad})
    layers.append({"name": "prob", "type": "softmax"})
    if layout == "old":
        image = MEAN + np.linspace(-9, 9, 224)[:, None, None] * np.ones((224, 224, 3))
        rest = {"normalization": {"averageImage": image, "imageSize": [224, 224, 3]}}
    else:
        rest = {
            "meta": {"normalization": {"averageImage": MEAN.reshape(1, 1, 3), "imageSize": [224, 224, 3, 10]}}
        }
    savemat(path, {"layers": cell(layers), **rest})
    return path


@pytest.fixture(scope="module", params=["old", "new"])
def file(request, parameters, tmp_path_factory):
    return write(tmp_path_factory.mktemp("vgg") / "vgg-m.mat", parameters, request.param)


def windows(x, size, stride, pad, fill):
    padded = np.pad(x, (pad[:2], pad[2:], (0, 0)), constant_values=fill)
    return sliding_window_view(padded, (size, size), (0, 1))[::stride, ::stride]


def forward(patch, parameters):
    """Layers 0 to 5 by MatConvNet's formulas, in NumPy."""
    x = patch[..., ::-1] - MEAN
    yield x
    for number, ((filters, biases), (size, *_, stride, pad)) in enumerate(
        zip(parameters, CONVS, strict=True), 1
    ):
        x = np.maximum(
            np.tensordot(windows(x, size, stride, [pad] * 4, 0), filters, ((3, 4, 2), (0, 1, 2))) + biases, 0
        )
        yield x
        if number < 3:
            energy = np.stack([(x[..., max(c - 2, 0) : c + 3] ** 2).sum(2) for c in range(x.shape[2])], 2)
            x = windows(x / (2 + 1e-4 * energy) ** 0.75, 3, 2, POOL_PADS[number], -np.inf).max((3, 4))


def test_every_layer_equals_an_independent_forward_pass(file, library, parameters, patches):
    for layer, expected in enumerate(forward(patches[0], parameters)):
        if layer > 1 and library == "ncnn":  # The local normalisation runs in torch alone.
            break
        found = load_trunk("vgg-m", layer, weights=file)(patches)[0]
        np.testing.assert_allclose(found, expected, atol=1e-4 * np.abs(expected).max())


def test_sizes_are_those_of_table_1(file):
    pytest.importorskip("torch")
    trunks = [load_trunk("vgg-m", layer, weights=file) for layer in range(6)]
    assert [trunk.output_size(224) for trunk in trunks] == [224, 109, 26, 13, 13, 13]
    assert [trunk.channels for trunk in trunks] == [3, 96, 256, 512, 512, 512]
    assert [trunk.stride for trunk in trunks] == [1, 2, 8, 16, 16, 16]
    assert [trunk.offset for trunk in trunks] == [0, 3, 9, 17, 17, 17]
    with pytest.raises(ValueError, match="too small"):
        trunks[1](np.zeros((1, 6, 50, 3), np.uint8))


@pytest.mark.parametrize("layer", [1, 2, 3])
def test_offset_is_the_centre_of_the_pixels_that_a_cell_sees(layer, parameters, tmp_path):
    pytest.importorskip("torch")
    positive = [(np.abs(filters) / 50, 0 * biases) for filters, biases in parameters[:layer]]
    trunk = load_trunk("vgg-m", layer, weights=write(tmp_path / "positive.mat", positive, "new"))
    cell_index = 4
    probes = np.empty((150, 150, 27, 3), np.uint8)
    probes[:] = np.ceil(MEAN[::-1])
    probes[np.arange(150), np.arange(150)] = 255
    responses = trunk(probes)[:, cell_index, 0, 0]
    seen = np.flatnonzero(responses > responses.min() * 1.001)
    assert (seen[0] + seen[-1]) / 2 == trunk.offset + trunk.stride * cell_index


def test_the_file_is_found_in_the_models_folder(parameters, library, patches, monkeypatch, tmp_path):
    write(tmp_path / "imagenet-vgg-m-2048.mat", parameters[:1], "new")
    monkeypatch.setenv("CVCF_MODELS", str(tmp_path))
    _, expected = islice(forward(patches[0], parameters), 2)
    found = load_trunk("vgg-m", precision="auto")(patches)[0]
    assert np.linalg.norm(found - expected) < 0.02 * np.linalg.norm(expected)


def test_bad_files_are_named(file, parameters, tmp_path):
    (tmp_path / "cut.mat").write_bytes(file.read_bytes()[:100_000])
    with pytest.raises(ValueError, match=r"cut\.mat is damaged"):
        load_trunk("vgg-m", weights=tmp_path / "cut.mat")
    savemat(tmp_path / "other.mat", {"w2c": np.ones((4, 11))})
    with pytest.raises(ValueError, match="no field 'normalization'"):
        load_trunk("vgg-m", weights=tmp_path / "other.mat")
    with pytest.raises(ValueError, match="'softmax' is not supported"):
        load_trunk("vgg-m", 2, weights=write(tmp_path / "short.mat", parameters[:1], "new"))
