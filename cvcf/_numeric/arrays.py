"""Names for the arrays that flow through a tracker."""

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]
Floats = NDArray[np.float32]
Spectrum = NDArray[np.complex64]
