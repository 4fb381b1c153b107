"""Each filter against the same problem written out as matrices of cyclic shifts."""

import itertools

import numpy as np
import pytest

from cvcf._numeric import transforms
from cvcf.filters import fourier
from cvcf.filters.dcf import Dcf
from cvcf.filters.kcf import Kcf, coupled_duals
from cvcf.filters.kernels import Kernel
from cvcf.filters.normal_equations import split
from cvcf.filters.penalty import apply_penalty, sparse_penalty, spatial_weights
from cvcf.filters.srdcf import Srdcf

SIDE = 8
LABEL = fourier.gaussian_label(SIDE, 0.8)
Y = transforms.inverse(LABEL).ravel().astype(float)
TARGET = (3.0, 4.0)


def samples(count, channels=3, seed=0):
    return np.random.default_rng(seed).standard_normal((count, channels, SIDE, SIDE), np.float32)


def shifts(x):
    """One row for each cyclic shift: its product with a filter is their correlation there."""
    moves = itertools.product(range(SIDE), repeat=2)
    return np.array([np.roll(x, (-dy, -dx), axis=(1, 2)).ravel() for dy, dx in moves], float)


def trained(settings, xs):
    spectra = transforms.forward(xs)
    model = settings.train(spectra[0], LABEL, TARGET)
    for spectrum in spectra[1:]:
        model.learn(spectrum)
    return model


def response(model, z):
    return transforms.inverse(model.respond(transforms.forward(z[None])))[0].ravel()


def weighted_solve(xs, weights, penalty):
    matrix = sum(a * shifts(x).T @ shifts(x) for a, x in zip(weights, xs, strict=True)) + np.diag(penalty)
    return np.linalg.solve(matrix, sum(a * shifts(x).T @ Y for a, x in zip(weights, xs, strict=True)))


@pytest.mark.parametrize(("channels", "weights"), [(3, [1.0]), (1, [0.64, 0.16, 0.2])])
def test_dcf_is_exact_for_one_sample_or_one_channel(channels, weights):
    *xs, z = samples(len(weights) + 1, channels)
    model = trained(Dcf(learning_rate=0.2, ridge=0.1), np.array(xs))
    exact = weighted_solve(xs, weights, np.full(z.size, 0.1 * SIDE**2))
    np.testing.assert_allclose(response(model, z), shifts(z) @ exact, atol=1e-5)


@pytest.mark.parametrize("solver", ["cg", "gauss-seidel"])
@pytest.mark.parametrize("harmonics", [1, 2, 3])
def test_srdcf_converges_to_equation_4(solver, harmonics):
    *xs, z = samples(4)
    bowl = {"penalty_floor": 1.5, "penalty_edge": 5.0, "harmonics": harmonics}
    model = trained(Srdcf(learning_rate=0.2, solver=solver, iterations=2000, **bowl), np.array(xs))
    w = spatial_weights(SIDE, TARGET, *bowl.values())
    exact = weighted_solve(xs, [0.64, 0.16, 0.2], np.tile(w.ravel() ** 2, 3))
    np.testing.assert_allclose(response(model, z), shifts(z) @ exact, atol=1e-4)


@pytest.mark.parametrize(("side", "harmonics"), [(8, 4), (10, 1), (32, 1), (50, 2)])
def test_the_penalty_multiplies_a_filter_by_the_squared_weights(side, harmonics):
    w = spatial_weights(side, (side / 3, side / 4), 1, 5, harmonics)
    f = np.random.default_rng(0).standard_normal((2, side, side), np.float32)
    parts = split(transforms.forward(f))
    apply_penalty(sparse_penalty(w), parts, result := np.zeros_like(parts))
    expected = split(np.fft.rfft2(f * (w / side) ** 2, norm="ortho").astype(np.complex64))
    np.testing.assert_allclose(result, expected, atol=1e-5 * np.abs(expected).max())


@pytest.mark.parametrize("kind", [Dcf, Kcf, Srdcf])
def test_including_a_variant_is_learning_it_at_that_share(kind):
    first, variant, z = samples(3)
    extra = {Kcf: {"last_rate": 0.5}, Srdcf: {"iterations": 500, "first_iterations": 1000}}.get(kind, {})
    settings = kind(learning_rate=0.5, **extra)
    model = trained(settings, first[None])
    model.include(transforms.forward(variant), 0.5)
    expected = response(trained(settings, np.array([first, variant])), z)
    np.testing.assert_allclose(response(model, z), expected, atol=1e-5)


def test_srdcf_trains_on_the_mean_of_an_interval():
    first, a, b, z = samples(4)
    settings = Srdcf(learning_rate=0.2, train_interval=2, iterations=500, penalty_floor=1, penalty_edge=4)
    w = spatial_weights(SIDE, TARGET, 1, 4, 1)
    exact = weighted_solve([first, (a + b) / 2], [0.64, 0.36], np.tile(w.ravel() ** 2, 3))
    np.testing.assert_allclose(
        response(trained(settings, np.array([first, a, b])), z), shifts(z) @ exact, atol=1e-4
    )


def test_the_penalty_is_the_papers_bowl_near_the_target():
    w = spatial_weights(50, (12, 8), 0.1, 3.0, 2)
    assert (w[0, 0], w[0, 6], w[4, 0], w[-2, 0]) == pytest.approx((0.1, 3, 3, 0.1 + 2.9 / 4), rel=0.01)


def kernel_matrix(kind, z, x):
    a, b = shifts(z), shifts(x)
    if kind == "gaussian":
        return np.exp(-((a[:, None] - b) ** 2).mean(axis=2) / 1.5**2)
    products = a @ b.T / x.size
    return products if kind == "linear" else (1 + products / 3) ** 3


@pytest.mark.parametrize("kind", ["linear", "polynomial", "gaussian"])
def test_one_template_is_kernel_ridge_regression(kind):
    x, z = samples(2)
    model = trained(Kcf(kernel=kind, kernel_sigma=1.5, degree=3, templates=1, ridge=0.05), x[None])
    duals = np.linalg.solve(kernel_matrix(kind, x, x) + 0.05 * np.eye(SIDE**2), Y)
    np.testing.assert_allclose(response(model, z), kernel_matrix(kind, z, x) @ duals, atol=1e-4)


@pytest.mark.parametrize("count", [2, 3, 5])
def test_every_fixed_point_step_equals_a_dense_primal_solve(count):
    *xs, z = samples(count + 1)
    ridge, couplings = 0.05, [0.1, 0.2, 0.4]
    phis = [shifts(x) / np.sqrt(x.size) for x in xs]
    identity = np.eye(z.size)
    ws = [np.linalg.solve(phi.T @ phi + ridge * identity, phi.T @ Y) for phi in phis]
    for mu in couplings:
        for i, phi in enumerate(phis):
            matrix = phi.T @ phi + (ridge + mu * (count - 1)) * identity
            ws[i] = np.linalg.solve(matrix, phi.T @ Y + mu * (sum(ws) - ws[i]))
    kernel, spectra = Kernel(kernel="linear"), transforms.forward(np.array(xs))
    gram = kernel(spectra, spectra).reshape(count, count, -1)
    duals = coupled_duals(gram, LABEL.ravel(), ridge, np.float32(couplings)).reshape(count, count, SIDE, -1)
    to_z = kernel(transforms.forward(z[None]), spectra)[:, 0]
    for w, own in zip(ws, duals, strict=True):
        ours = transforms.inverse((to_z * own).sum(axis=0)).ravel()
        np.testing.assert_allclose(ours, shifts(z) / np.sqrt(z.size) @ w, atol=1e-4)


@pytest.mark.parametrize("kind", ["polynomial", "gaussian"])
def test_the_iteration_converges_to_the_joint_kernel_problem(kind):
    """With equal filters, min ‖Φ₁w − y‖² + ‖Φ₂w − y‖² + 2λ‖w‖²; a stiff coupling comes close to it."""
    a, b, z = samples(3)
    kernel, spectra = Kernel(kernel=kind, kernel_sigma=1.5, degree=3), transforms.forward(np.array([a, b]))
    gram = np.block([[kernel_matrix(kind, p, q) for q in (a, b)] for p in (a, b)])
    exact = np.hstack([kernel_matrix(kind, z, q) for q in (a, b)]) @ np.linalg.solve(
        gram + np.eye(2 * SIDE**2), np.tile(Y, 2)
    )
    couplings = np.geomspace(0.1, 300, 5000, dtype=np.float32)
    duals = coupled_duals(kernel(spectra, spectra).reshape(2, 2, -1), LABEL.ravel(), 0.5, couplings)
    ours = transforms.inverse(
        (kernel(transforms.forward(z[None]), spectra)[:, 0] * duals[0].reshape(2, SIDE, -1)).sum(0)
    )
    np.testing.assert_allclose(ours.ravel(), exact, atol=0.01 * np.abs(exact).max())
