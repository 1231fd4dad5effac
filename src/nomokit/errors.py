"""Every error that a user can cause. Each message gives the finding and the remedy."""

from typing import Any, Self, Unpack

from nomokit.problems import Details, Problem, Severity, problem


class NomokitError(Exception):
    """The root of nomokit's errors. The command line prints it and exits with status 2.

    `problem` holds its code, what it concerns, and its remedies.
    """

    def __init__(self, message: str, **details: Unpack[Details]) -> None:
        super().__init__(message)
        self.problem: Problem = problem(Severity.ERROR, message, **details)

    def restated(self, other: Problem) -> Self:
        """An error of the same kind about the problem as it is restated."""
        error = type(self).__new__(type(self), other.message)
        error.problem = other
        return error

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).__new__, (type(self), *self.args), vars(self)


class DataError(NomokitError):
    """The table cannot be read, or cannot support what was asked of it."""


class FormulaError(NomokitError):
    """The formula is not in nomokit's notation."""


class ModelError(NomokitError):
    """The model file is wrong, or the model cannot do what was asked."""


class OptionError(NomokitError):
    """An option is unknown, out of range or does not apply."""


class OutputError(NomokitError):
    """The results cannot be written safely."""


class LimitError(NomokitError):
    """The input is past a stated limit."""


class CancelledError(NomokitError):
    """The run's monitor asked it to stop."""
