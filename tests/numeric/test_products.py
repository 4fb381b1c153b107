import numpy as np
import pytest

from cvcf._numeric.products import inner_products, product


@pytest.mark.parametrize("seed", range(30))
def test_products_of_any_shape_are_numpys(seed):
    rng = np.random.default_rng(seed)
    rows, depth, columns = rng.integers(0, [50, 50, 150 if seed % 2 else 50])
    left, right = (rng.standard_normal(shape, np.float32) for shape in ((rows, depth), (depth, columns)))
    exact = left.astype(float) @ right
    np.testing.assert_allclose(product(left, right), exact, atol=1e-4)
    np.testing.assert_allclose(product(np.asfortranarray(left), right), exact, atol=1e-4)
    np.testing.assert_allclose(inner_products(left, right.T.copy()), exact, atol=1e-4)
    np.testing.assert_allclose(inner_products(left, left), left.astype(float) @ left.T, atol=1e-4)
