"""What a set of patients is to a model."""

from enum import StrEnum


class Role(StrEnum):
    APPARENT = "apparent"
    """The patients that it was fitted to."""
    CORRECTED = "corrected"
    """The same patients, with the figures corrected for optimism."""
    HOLDOUT = "holdout"
    EXTERNAL = "external"
