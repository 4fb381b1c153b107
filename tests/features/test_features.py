import itertools

import cv2
import numpy as np
import pytest
from scipy.io import loadmat, savemat

from cvcf._numeric import transforms
from cvcf.features.colour_names import ColourNames
from cvcf.features.conv import Conv
from cvcf.features.hog import Hog
from cvcf.features.intensity import Intensity
from cvcf.features.stack import FeatureStack, cells_needed, hann
from tests.scenes import texture


def patches(count, side):
    return np.array([texture(seed, side, side, grain=3) for seed in range(count)])


def plain_hog(patch):
    """Felzenszwalb's definition, pixel by pixel, with a ring of cells around the patch."""
    gray = patch @ [0.114, 0.587, 0.299]
    cells = len(gray) // 4
    votes = np.zeros((18, cells + 2, cells + 2))
    centres = 4 * np.arange(-1, cells + 1) + 1.5
    for y, x in itertools.product(range(1, len(gray) - 1), repeat=2):
        dx, dy = gray[y, x + 1] - gray[y, x - 1], gray[y + 1, x] - gray[y - 1, x]
        shares = [np.maximum(1 - np.abs(centres - at) / 4, 0) for at in (y, x)]
        votes[round(np.degrees(np.arctan2(dy, dx)) / 20) % 18] += np.hypot(dx, dy) * np.outer(*shares)
    unsigned = votes[:9] + votes[9:]
    energy = (unsigned**2).sum(axis=0)
    maps = np.zeros((31, cells, cells))
    for y, x in itertools.product(range(cells), repeat=2):
        for k, (v, u) in enumerate(itertools.product((0, 1), repeat=2)):
            norm = np.sqrt(energy[y + v : y + v + 2, x + u : x + u + 2].sum() + 1)
            clipped = np.minimum(np.concatenate([votes, unsigned])[:, y + 1, x + 1] / norm, 0.2)
            maps[:27, y, x] += clipped / 2
            maps[27 + k, y, x] = clipped[:18].sum() / np.sqrt(18)
    return maps


@pytest.mark.parametrize(("count", "side"), [(2, 4), (2, 12), (3, 20), (2, 68)])
def test_hog_matches_its_definition(count, side):
    batch = patches(count, side)
    np.testing.assert_allclose(Hog()(batch), [plain_hog(patch) for patch in batch], atol=1e-4)
    np.testing.assert_array_equal(Hog(texture=False)(batch), Hog()(batch)[:, :27])


def test_intensity_is_the_mean_gray_of_a_cell():
    batch = patches(2, 12)
    expected = (batch @ [0.114, 0.587, 0.299]).reshape(2, 1, 3, 4, 3, 4).mean(axis=(3, 5)) / 255
    np.testing.assert_allclose(Intensity()(batch), expected, atol=2e-3)


PLAIN_COLOURS = {0: (0, 0, 0), 1: (200, 60, 20), 4: (40, 170, 40), 8: (20, 20, 220), 9: (255, 255, 255)}


def likeliest_names(feature):
    batch = np.array([np.full((4, 4, 3), colour, np.uint8) for colour in PLAIN_COLOURS.values()])
    probabilities = feature(batch)[:, :, 0, 0]
    np.testing.assert_allclose(probabilities.sum(axis=1), 1, atol=1e-4)
    return probabilities.argmax(axis=1).tolist()


def test_plain_colours_get_their_names():
    assert likeliest_names(ColourNames()) == list(PLAIN_COLOURS)


def test_the_published_table_is_read_in_its_own_order(data):
    path = data.parent / "formats/samples/w2c.mat"
    feature = ColourNames(colour_table=path)
    assert likeliest_names(feature) == list(PLAIN_COLOURS)
    patch = patches(1, 4)
    blue, green, red = patch.mean(axis=(0, 1, 2)).astype(int) // 8
    np.testing.assert_allclose(
        feature(patch).ravel(), loadmat(path)["w2c"][red + 32 * green + 1024 * blue], 1e-5
    )


def test_a_wrong_colour_table_is_named(tmp_path):
    (tmp_path / "text.mat").write_text("no table")
    savemat(tmp_path / "small.mat", {"w2c": np.ones((4, 11))})
    for file, message in (("text.mat", "not a MATLAB file"), ("small.mat", "32768 x 11")):
        with pytest.raises(ValueError, match=message):
            ColourNames(colour_table=tmp_path / file)


@pytest.mark.parametrize("layer", range(6))
def test_conv_maps_are_pooled_activations(layer):
    from cvcf.features.networks import load_trunk

    feature, trunk = Conv(layer=layer), load_trunk("resnet18", layer)
    batch = patches(2, feature.patch_side(3))
    pooling = feature.stride // trunk.stride
    expected = trunk(batch).reshape(2, 3, pooling, 3, pooling, -1).mean(axis=(2, 4)).transpose(0, 3, 1, 2)
    np.testing.assert_allclose(feature(batch), expected, atol=1e-5)


def test_the_scales_of_one_frame_share_a_gain():
    maps = Intensity()(patches(1, 44))
    first, second = transforms.inverse(
        FeatureStack([Intensity()], 12, [maps])([np.concatenate([maps, maps / 2])])
    )
    np.testing.assert_allclose(second, first / 2, atol=1e-5)


def test_a_stack_keeps_the_first_frames_strongest_directions():
    feature = Hog(components=5, gain=0.5)
    first, later = feature(patches(2, 44))[:, None]
    sample = transforms.inverse(FeatureStack([feature], 12, [first])([later]))[0]
    centred = [
        maps.reshape(31, -1) - maps.reshape(31, -1).mean(axis=1, keepdims=True) for maps in (first, later)
    ]
    weights = np.outer(hann(12)[1:], hann(12)[1:]).ravel() ** 2
    expected = np.linalg.svd(centred[0] * weights)[0][:, :5].T @ centred[1]
    expected = np.pad((0.5 * expected / expected.std()).reshape(5, 11, 11), ((0, 0), (1, 0), (1, 0)))
    np.testing.assert_allclose(np.abs(sample), np.abs(expected) * np.outer(hann(12), hann(12)), atol=1e-3)


def test_coarse_and_fine_features_of_a_stack_line_up():
    features = [Intensity(cell=2), Intensity(cell=8)]
    maps = []
    for feature in features:
        side = feature.patch_side(cells_needed(32, feature.cell / 2))
        at = np.arange(side) - (side - 1) / 2
        spot = (255 * np.exp(-((at - 8) ** 2 + (at[:, None] + 8) ** 2) / 40)).astype(np.uint8)
        maps.append(feature(cv2.cvtColor(spot, cv2.COLOR_GRAY2BGR)[None]))
    for channel in transforms.inverse(FeatureStack(features, 32, maps)(maps))[0]:
        assert np.unravel_index(channel.argmax(), channel.shape) == (12, 20)


@pytest.mark.parametrize("components", [0, 3])
def test_the_usual_pair_in_one_call_gives_the_same_spectra(components):
    features, batch = (
        [Hog(components=components), ColourNames(components=components, gain=0.5)],
        patches(3, 44),
    )
    maps = [feature(batch) for feature in features]
    stack = FeatureStack(features, 12, maps)
    np.testing.assert_allclose(stack.of_usual_pair(batch, stack.window), stack(maps), atol=1e-5)


@pytest.mark.parametrize("shape", [(1, 1, 12, 12), (1, 1, 11, 10), (1, 11, 11)])
def test_maps_of_the_wrong_shape_are_refused(shape):
    with pytest.raises(ValueError, match=r"Intensity must give maps \(count, channels, 11, 11\)"):
        FeatureStack([Intensity()], 12, [np.zeros(shape, np.float32)])
