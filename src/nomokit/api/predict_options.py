"""Options for predicting. Each docstring is that option's help on the command line."""

from dataclasses import dataclass

from nomokit.spec.reading import PatientOptions


@dataclass(frozen=True, kw_only=True)
class PredictOptions(PatientOptions):
    """How to read new patients, and what to carry over from their table."""

    id: str | None = None
    """A column, such as the patient's number, to copy to the end of the output."""
