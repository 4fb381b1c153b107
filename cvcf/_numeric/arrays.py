"""Names for the arrays that flow through a tracker."""

import numpy as np
from numpy.typing import NDArray

type Pixels = NDArray[np.uint8]
type Floats = NDArray[np.float32]
type Spectrum = NDArray[np.complex64]
