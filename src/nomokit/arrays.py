"""Names for the array types that pass between packages."""

from collections.abc import Mapping
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Bools: TypeAlias = NDArray[np.bool_]

Statuses: TypeAlias = NDArray[np.int8]
"""One code a patient: NO_EVENT (or censored), EVENT or COMPETING."""
NO_EVENT, EVENT, COMPETING = 0, 1, 2

Columns: TypeAlias = Mapping[str, Floats]
"""Predictor values by name. A category holds the position of its level; NaN is missing."""
