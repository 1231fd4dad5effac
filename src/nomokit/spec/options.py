"""Options of develop, fit, validate and update. Each docstring is the command line's help."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Literal

from nomokit import limits
from nomokit.errors import OptionError
from nomokit.spec.drawing import NomogramOptions
from nomokit.spec.reading import CohortOptions
from nomokit.wording import flag_of, number


def _number(option: str, given: object, low: float, high: float, wanted: str) -> float:
    """A number strictly between `low` and `high`."""
    try:
        value = float(str(given))
    except ValueError:
        value = math.nan
    if not low < value < high:
        raise OptionError(f"{flag_of(option)} has the value {given}. Give {wanted}.")
    return value


@dataclass(frozen=True, kw_only=True)
class StudyOptions(CohortOptions):
    """Horizons, missing values, censoring and chance."""

    horizons: Sequence[str] = ()
    """The times at which to predict, such as 3,5, in the model's time unit."""
    missing: Literal["auto", "drop", "impute"] = "auto"
    """Rows that lack a predictor. auto drops them if they are 5% or fewer, and else imputes."""
    imputations: int | None = None
    """The number of imputed sets. By default 20 to 50, as more is missing."""
    censoring_weights: Literal["auto", "km", "cox"] = "auto"
    """How to allow for censoring: km treats all patients alike, and cox models it on their risk.
    auto takes cox where censoring depends on risk enough to matter."""
    seed: int = 1
    """The seed of every random choice."""

    def __post_init__(self) -> None:
        # In a class that also has the nomogram's options, theirs is the next check in line.
        getattr(super(), "__post_init__", lambda: None)()
        limits.HORIZONS.check(len(self.times), "--horizons")
        _number("seed", self.seed, -1, 2**63, "a whole number from 0 up")
        if self.imputations is not None:
            _number("imputations", self.imputations, 1, 201, "2 to 200")
        self._needs(self.missing != "drop", "imputation", "imputations", "auxiliary")

    def _needs(self, met: bool, what: str, *names: str) -> None:
        """Refuse options that were given although what they act on was not asked for."""
        for field in fields(self):
            if not met and field.name in names and getattr(self, field.name) != field.default:
                raise OptionError(
                    f"{flag_of(field.name)} applies only with {what}. Leave it out, or add that."
                )

    def refuse_for_binary(self) -> None:
        """Stop at an option that only an outcome with follow-up can use."""
        self._needs(False, "an outcome with follow-up", "censoring_weights", "censor_at")

    @property
    def times(self) -> tuple[float, ...]:
        """The horizons as rising numbers."""
        wanted = "times above zero, such as 3,5"
        return tuple(sorted({_number("horizons", t, 0, math.inf, wanted) for t in self.horizons}))


@dataclass(frozen=True, kw_only=True)
class FollowUpOptions(StudyOptions):
    """The follow-up that a fit uses."""

    censor_at: str = "auto"
    """auto, never, or a time past which follow-up is ignored. auto cuts at the last horizon: in an
    update always, and otherwise if the effects differ after it."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self.stated_end(self.times)

    def stated_end(self, horizons: Sequence[float]) -> float | None:
        """The time at which follow-up is to end: infinite for never, and None for auto."""
        if self.censor_at in ("auto", "never"):
            return None if self.censor_at == "auto" else math.inf
        end = _number("censor_at", self.censor_at, 0, math.inf, "auto, never or a time above zero")
        if end < max(horizons, default=0):
            raise OptionError(
                f"--censor-at {self.censor_at} is before the horizon of {number(max(horizons))}. "
                "Give a later time, or earlier --horizons."
            )
        return end


@dataclass(frozen=True, kw_only=True)
class FitOptions(FollowUpOptions):
    """How a model is chosen and fitted."""

    select: Literal["none", "backward", "forward", "lasso", "lasso-backward"] = "none"
    """How to choose among the terms. lasso-backward refits the LASSO's choice, then steps back."""
    criterion: Literal["aic", "bic", "p"] | None = None
    """What stepwise selection goes by. The default is aic, or p after a LASSO."""
    alpha: float | None = None
    """The level for --criterion p. The default is 0.05."""
    screen: float | None = None
    """First drop the terms whose own p-value is at least this, such as 0.2."""
    keep: Sequence[str] = ()
    """Terms that stay in whatever selection finds, such as age,stage."""
    penalty: str | None = None
    """The LASSO's penalty: min (the default), 1se, or a number on glmnet's scale."""
    refit: bool = False
    """Fit the terms that the LASSO chose again, without the penalty."""

    def __post_init__(self) -> None:
        super().__post_init__()
        lasso, stepwise = "lasso" in self.select, self.select.endswith("ward")
        self._needs(lasso, "--select lasso", "penalty", "refit")
        self._needs(stepwise, "--select backward, forward or lasso-backward", "criterion")
        self._needs(stepwise and self.stepwise_by == "p", "--criterion p", "alpha")
        self._needs(lasso or stepwise or self.screen is not None, "--select or --screen", "keep")
        for name in ("alpha", "screen"):
            if getattr(self, name) is not None:
                _number(name, getattr(self, name), 0, 1, "a p-value between 0 and 1")
        _ = self.lasso_penalty

    @property
    def stepwise_by(self) -> Literal["aic", "bic", "p"]:
        return self.criterion or ("p" if self.select == "lasso-backward" else "aic")

    @property
    def lasso_penalty(self) -> Literal["min", "1se"] | float:
        if self.penalty in (None, "min", "1se"):
            return "1se" if self.penalty == "1se" else "min"
        return _number("penalty", self.penalty, 0, math.inf, "min, 1se or a number above zero")


@dataclass(frozen=True, kw_only=True)
class JudgingOptions(StudyOptions, NomogramOptions):
    """How predictions are judged and reported."""

    thresholds: Sequence[str] = ()
    """Risk cut-offs to report, such as 0.1,0.55. A patient above one is positive."""
    volume: float | None = None
    """Patients a year, to scale each cut-off's impact to."""
    cost: float | None = None
    """The cost of one procedure."""
    complications: Mapping[str, str] | Sequence[str] = ()
    """The rate of each complication of a procedure, as sepsis=0.01,infection=0.05."""
    subgroups: Sequence[str] = ()
    """Columns by whose levels to report performance as well."""
    p_values: bool = False
    """Add p-values to the table of patients."""
    title: str | None = None
    """The title of the report."""

    def __post_init__(self) -> None:
        super().__post_init__()
        limits.THRESHOLDS.check(len(self.cutoffs), "--thresholds")
        for name in ("volume", "cost"):
            if getattr(self, name) is not None:
                _number(name, getattr(self, name), 0, math.inf, "a number above zero")
        _ = self.complication_rates

    @property
    def cutoffs(self) -> tuple[float, ...]:
        wanted = "risks between 0 and 1, such as 0.2 for 20%"
        return tuple(sorted({_number("thresholds", t, 0, 1, wanted) for t in self.thresholds}))

    @property
    def complication_rates(self) -> dict[str, float]:
        given = self.complications
        pairs = (
            given.items() if isinstance(given, Mapping) else [e.rpartition("=")[::2] for e in given]
        )
        wanted = "rates between 0 and 1, as sepsis=0.01"
        return {
            name.strip() or "complications": _number("complications", rate, 0, 1, wanted)
            for name, rate in pairs
        }


@dataclass(frozen=True, kw_only=True)
class ResamplingOptions(JudgingOptions):
    """How optimism is estimated."""

    bootstrap: int = 200
    """The number of resamples. 0 skips them."""
    correction: Literal["auto", "optimism"] = "auto"
    """auto is the .632+ bootstrap, which holds in small cohorts. optimism is Harrell's bootstrap,
    as in rms."""
    jobs: int | None = None
    """The number of threads. By default one a core, up to 8. Results do not depend on it."""
    cluster: str | None = None
    """The address of a Dask scheduler to run the resamples on."""

    def __post_init__(self) -> None:
        super().__post_init__()
        _number("bootstrap", self.bootstrap, -1, math.inf, "0, or a number such as 200")
        limits.RESAMPLES.check(self.bootstrap, "--bootstrap")
        if self.jobs is not None and self.jobs != -1:
            _number("jobs", self.jobs, 0, 1025, "1 to 1024, or -1 for every core")
        self._needs(self.bootstrap > 0, "--bootstrap above 0", "cluster", "shrink", "correction")


@dataclass(frozen=True, kw_only=True)
class DevelopOptions(ResamplingOptions, FitOptions):
    """How a model is developed and validated."""

    shrink: bool = False
    """Multiply every effect by the bootstrap's calibration slope."""
    holdout: float | None = None
    """The share of patients to hold out for testing, such as 0.3."""
    centre: str | None = None
    """The column that names each patient's centre, to leave one out at a time."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.holdout is not None:
            _number("holdout", self.holdout, 0, 1, "a share between 0 and 1, such as 0.3")
        unpenalised = self.select != "lasso" or self.refit
        self._needs(unpenalised, "--refit, as the LASSO has shrunk already", "shrink")


@dataclass(frozen=True, kw_only=True)
class ValidateOptions(JudgingOptions):
    """How a model is tested on other patients."""

    outcome: str | None = None
    """The outcome, as "died" or "Surv(months, died)". By default, the model's own columns."""


@dataclass(frozen=True, kw_only=True)
class UpdateOptions(ValidateOptions, ResamplingOptions, FollowUpOptions):
    """How a model is adapted to other patients."""

    method: Literal["intercept", "slope", "refit", "auto"] = "auto"
    """What to estimate again: the intercept or baseline, that and the slope, or everything.
    auto takes the least that a closed test calls for."""
