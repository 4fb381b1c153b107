"""The steps that all filters share: a sum of products over channels, and a running mean."""

import numpy as np

from cvcf._numeric.arrays import Spectrum
from cvcf._numeric.compiled import compiled, inlined
from cvcf._numeric.lanes import LANES, Lanes, load, load_one, shuffle, spread, store

_swapped = shuffle(i ^ 1 for i in range(LANES))
_real_and_imaginary = shuffle(i + i % 2 * LANES for i in range(LANES))
_firsts, _seconds = (shuffle(i & -2 | part for i in range(LANES)) for part in (0, 1))


@inlined
def real_parts(numbers: Lanes) -> Lanes:
    """Each in both lanes of its complex number."""
    return _firsts(numbers, numbers)


@inlined
def complex_product(a: Lanes, b: Lanes) -> Lanes:
    straight, crossed = _firsts(a, a) * b, _seconds(a, a) * _swapped(b, b)
    return _real_and_imaginary(straight - crossed, straight + crossed)


@compiled("c8[:,:,::1](c8[:,:,:,::1], c8[:,:,::1])")
def correlate(samples: Spectrum, template: Spectrum) -> Spectrum:
    """Σ conj(template) · sample over channels, for each of (count, channels, rows, columns)."""
    count, channels, rows, columns = samples.shape
    sums, size = np.empty((count, rows, columns), np.complex64), 2 * rows * columns
    if size < LANES or template.size != channels * rows * columns:
        raise ValueError("samples and template must have the same shape, of at least 4 cells a side")
    for n in range(count):
        for start in range(0, size, LANES):
            at = min(start, size - LANES)  # The last vector overlaps.
            straight = crossed = spread(0)
            for channel in range(channels):
                z, x = (
                    load(samples, (n * channels + channel) * size + at),
                    load(template, channel * size + at),
                )
                straight, crossed = straight + z * x, crossed + z * _swapped(x, x)
            real, imag = straight + _swapped(straight, straight), crossed - _swapped(crossed, crossed)
            store(sums, n * size + at, _real_and_imaginary(real, imag))
    return sums


@compiled("void(c8[:,:,::1], f4, c8[:,:,::1], f4)", brief=True)
def mix(total: Spectrum, keep: float, sample: Spectrum, share: float) -> None:
    """total = keep · total + share · sample."""
    for i in range(2 * total.size):
        store(total, i, keep * load_one(total, i) + share * load_one(sample, i))
