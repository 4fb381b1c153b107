"""The step that all filters share: a sum of products over channels."""

import numpy as np

from cvcf._numeric.arrays import Spectrum
from cvcf._numeric.compiled import compiled


@compiled("c8[:,:,::1](c8[:,:,:,::1], c8[:,:,::1])")
def correlate(samples: Spectrum, template: Spectrum) -> Spectrum:
    """Σ conj(template) · sample over channels, for each of (count, channels, rows, columns)."""
    count, channels, rows, columns = samples.shape
    sums = np.zeros((count, rows, columns), np.complex64)
    for n in range(count):
        out = sums[n].reshape(-1)
        for channel in range(channels):
            z, x = samples[n, channel].reshape(-1), template[channel].reshape(-1)
            for i in range(out.size):
                out[i] += z[i] * x[i].conjugate()
    return sums
