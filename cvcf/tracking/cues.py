"""What a patch and a response say of one place, in one call so that other threads can run meanwhile."""

from typing import Any

from cvcf.arrays import Pixels, Spectrum
from cvcf.compiled import compiled
from cvcf.filters.fourier import added, deviation, peak, value_at
from cvcf.tracking.colour import MODEL, colour_response
from cvcf.tracking.thumbnail import THUMBNAILS, compare

_MEASURED = "Tuple((f4[:,:,:,::1], f8, UniTuple(f8, 5)))"


@compiled(f"{_MEASURED}(u1[:,:,::1], c8[:,::1], c8[:,::1], {THUMBNAILS}, f8, f8)")
def measure(patch: Pixels, response: Spectrum, colours: Spectrum, thumbnails: Any, x: float, y: float) -> Any:
    """The thumbnails at a position, the response's height there, and the values of the ``Cues``."""
    pictures, likeness, wider_likeness, steadiness = compare(thumbnails, patch, x, y)
    height = value_at(response, x, y)
    sharpness = height / (deviation(response) + 1e-6)
    return pictures, height, (sharpness, value_at(colours, x, y), likeness, wider_likeness, steadiness)


@compiled(
    f"Tuple((u2[:,::1], c8[:,::1], c8[:,::1], UniTuple(f8, 2), {_MEASURED}))"
    f"(u1[:,:,::1], c8[:,::1], {MODEL}, f8, {THUMBNAILS})"
)
def sight(patch: Pixels, response: Spectrum, model: Any, colour_weight: float, thumbnails: Any) -> Any:
    """The patch's colour bins, their response, the sum of both responses, its peak, and ``measure`` there."""
    colours, bins = colour_response(model, patch)
    fused = added(response, colours, colour_weight)
    _, x, y = peak(fused)
    return bins, colours, fused, (x, y), measure(patch, response, colours, thumbnails, x, y)
