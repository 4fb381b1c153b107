"""The small models' work on a patch, joined into few calls so that other threads can run meanwhile."""

from typing import Any

import numpy as np

from cvcf._numeric.arrays import Floats, Pixels, Spectrum
from cvcf._numeric.compiled import compiled
from cvcf.appearance.colour import COLOURS, Bins, colour_response, learn_colours
from cvcf.appearance.thumbnail import THUMBNAILS, compare, learn_thumbnails
from cvcf.confidence.continuity import CUES, weigh
from cvcf.confidence.review import HISTORY, remember
from cvcf.filters.fourier import added, deviation, peak, recentred, value_at

_PATCH, _BINS, _RESPONSE, _PICTURES = "u1[:,:,::1]", "u2[:,::1]", "c8[:,::1]", "f4[:,:,:,::1]"


@compiled(f"Tuple(({_PICTURES}, {CUES}))({_PATCH}, {_RESPONSE}, {_RESPONSE}, {THUMBNAILS}, f8, f8)")
def measure(patch: Pixels, response: Spectrum, colours: Spectrum, thumbnails: Any, x: float, y: float) -> Any:
    """The thumbnails at a position, and the ``Cues`` there."""
    pictures, likeness, wider_likeness, steadiness = compare(thumbnails, patch, x, y)
    height = value_at(response, x, y)
    sharpness = height / (deviation(response) + 1e-6)
    return pictures, (height, sharpness, value_at(colours, x, y), likeness, wider_likeness, steadiness)


@compiled(
    f"Tuple(({_BINS}, {_RESPONSE}, {_RESPONSE}, UniTuple(f8, 2), {_PICTURES}, {CUES}, UniTuple(f8, 3)))"
    f"({_PATCH}, {_RESPONSE}, {COLOURS}, f8, {THUMBNAILS}, f8[::1])"
)
def sight(patch: Pixels, response: Spectrum, colours: Any, weight: float, thumbnails: Any, usual: Any) -> Any:
    """The colours' bins and response, both responses summed, the peak, ``measure`` there, and a verdict."""
    by_colour, bins = colour_response(colours, patch)
    fused = added(response, by_colour, weight)
    _, x, y = peak(fused)
    pictures, cues = measure(patch, response, by_colour, thumbnails, x, y)
    return bins, by_colour, fused, (x, y), pictures, cues, weigh(usual, cues, 0, 1.0, np.inf)


@compiled(
    f"c8[:,:,::1](c8[:,:,::1], {_PATCH}, {_BINS}, {_PICTURES}, f8, f8, {COLOURS}, {THUMBNAILS}, {HISTORY})"
)
def absorb(
    sample: Spectrum, patch: Pixels, bins: Bins, pictures: Floats, x: float, y: float,
    colours: Any, thumbnails: Any, history: Any,
) -> Spectrum:  # fmt: skip
    """Teach the models that the target is at a position. Returns the sample centred on it, for the filter."""
    learn_colours(colours, bins, x, y, False)
    learn_thumbnails(thumbnails, pictures)
    remember(history, patch, x, y)
    return recentred(sample, x, y)
