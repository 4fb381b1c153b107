import numpy as np
import pytest

from cvcf._numeric import transforms
from cvcf.filters import fourier


def bump(side, x, y, sigma=1.5):
    cells = np.arange(side) - side / 2
    return np.exp(-((cells - x * side) ** 2 + (cells[:, None] - y * side) ** 2) / (2 * sigma**2)).astype("f4")


@pytest.mark.parametrize("side", [8, 10, 14, 32, 34, 50, 128, 130])
def test_transforms_are_orthonormal_and_single_precision(side):
    maps = np.random.default_rng(0).standard_normal((3, side, side), np.float32)
    spectra = transforms.forward(maps)
    assert spectra.dtype == np.complex64
    np.testing.assert_allclose(
        spectra, np.fft.fft2(maps.astype(float))[..., : side // 2 + 1] / side, atol=1e-5
    )
    np.testing.assert_allclose(transforms.inverse(spectra), maps, atol=1e-5)
    assert fourier.deviation(spectra[0]) == pytest.approx(maps[0].std(), rel=1e-5)


@pytest.mark.parametrize("side", [2, 8, 14, 16, 18, 34])
def test_the_transform_reads_and_writes_nothing_beside_its_arrays(side):
    maps, spectra = np.full((11, side, side), np.nan, "f4"), np.zeros((11, side, side // 2 + 1), "c8")
    maps[1:3] = 1
    transforms.forward(maps[1:3], spectra[1:3])
    assert spectra[1:3, 0, 0] == pytest.approx(side, rel=1e-5) and np.isfinite(spectra).all()
    assert not spectra[0].any() and not spectra[3:].any()


def test_the_label_is_a_central_gaussian():
    np.testing.assert_allclose(transforms.inverse(fourier.gaussian_label(24, 1.5)), bump(24, 0, 0), atol=1e-4)


@pytest.mark.parametrize("seed", range(20))
def test_peak_and_recentring_are_exact_between_cells(seed):
    x, y = np.random.default_rng(seed).uniform(-0.25, 0.25, 2)
    spectrum = transforms.forward(bump(32, x, y))
    assert fourier.peak(spectrum) == pytest.approx((1, x, y), abs=3e-4)
    assert fourier.value_at(spectrum, x + 1.5 / 32, y) == pytest.approx(np.exp(-0.5), abs=1e-3)
    centred = fourier.recentred(spectrum[None], x, y)
    np.testing.assert_allclose(transforms.inverse(centred)[0], bump(32, 0, 0), atol=1e-3)


@pytest.mark.parametrize("seed", range(10))
def test_a_peak_narrower_than_a_cell_is_found(seed):
    x, y = np.random.default_rng(seed).uniform(-0.2, 0.2, 2)
    spectrum = fourier.recentred(fourier.gaussian_label(32, 0.4)[None], -x, -y)[0]
    assert fourier.peak(spectrum) == pytest.approx((1, x, y), abs=1e-3)


def test_a_flat_response_stays_at_the_centre():
    assert fourier.peak(np.zeros((8, 5), np.complex64)) == (0, 0, 0)


def test_functions_on_different_grids_add_up():
    coarse, fine = bump(16, 0.05, -0.1), bump(32, 0.05, -0.1, sigma=3)
    for first, second in ((coarse, fine), (fine, coarse)):
        total = fourier.added(transforms.forward(first), transforms.forward(second), 2)
        np.testing.assert_allclose(transforms.inverse(total), 3 * first, atol=2e-3)
