"""How many patients a study needs."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Unpack

from nomokit.api.keywords import SampleSizeKeywords
from nomokit.output.document.structure import Bullets, Paragraph, Report, Section, Table
from nomokit.spec.sizing import SampleSizeOptions
from nomokit.studies.sizing.plan import SizePlan
from nomokit.wording import count

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True, repr=False)
class SampleSize:
    """The fewest patients that meet all of Riley's criteria."""

    value: SizePlan

    @property
    def patients(self) -> int:
        return self.value.patients

    @property
    def events(self) -> int:
        """The events to be expected among them."""
        return self.value.events

    @property
    def criteria(self) -> "DataFrame":
        """One row for each criterion: its name, its aim, and the patients that it needs."""
        import pandas as pd

        return pd.DataFrame([asdict(each) for each in self.value.criteria])

    @property
    def assumptions(self) -> tuple[str, ...]:
        return self.value.assumptions

    def __repr__(self) -> str:
        return f"<{self.value.title}: {verdict(self.value)}>"

    def _repr_html_(self) -> str:
        from nomokit.output.document.html import report_html

        blocks = (
            Paragraph(verdict(self.value)),
            criteria_table(self.value),
            Bullets(self.assumptions),
        )
        return report_html(Report(self.value.title, "", [Section("Result", blocks)]), {}, False)


def sample_size(**options: Unpack[SampleSizeKeywords]) -> SampleSize:
    """The patients needed to develop a binary or survival model, or to validate a binary one.

    To develop, give `parameters`; `prevalence`, or `rate`, `follow_up` and `horizon`; and, if
    known, one of `c_statistic`, `cox_snell` and `nagelkerke`. To validate, give
    `purpose="validate"`, `prevalence` and `c_statistic`.
    """
    from nomokit.studies.sample_size import plan_sample_size

    return SampleSize(plan_sample_size(SampleSizeOptions(**options)))


def verdict(plan: SizePlan) -> str:
    return f"At least {count(plan.patients, 'patient')}, with about {count(plan.events, 'event')}."


def criteria_table(plan: SizePlan) -> Table:
    rows = [(each.aim, f"{each.patients:,}") for each in plan.criteria]
    return Table("Riley's criteria. The largest sets the size.", ("Aim", "Patients"), rows)
