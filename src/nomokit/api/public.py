"""Every public name. Those that need the compiled fitters import them only when called."""

from nomokit.errors import (
    DataError,
    FormulaError,
    LimitError,
    ModelError,
    NomokitError,
    OptionError,
    OutputError,
)
from nomokit.metrics.estimate import Estimate

__all__ = [
    "DataError",
    "Estimate",
    "FormulaError",
    "LimitError",
    "ModelError",
    "NomokitError",
    "OptionError",
    "OutputError",
]
