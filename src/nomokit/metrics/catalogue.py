"""Each metric, declared once."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Metric:
    """`chance` is a measure of ranking's value with no information; `ideal` is the best value."""

    label: str
    ideal: float
    chance: float | None = None
    places: int = 2

    @property
    def is_concordance(self) -> bool:
        return self.chance == 0.5


def _concordance(label: str) -> Metric:
    return Metric(label, ideal=1, chance=0.5, places=3)


METRICS = {
    "auc": _concordance("AUC"),
    "c_harrell": _concordance("Harrell's C"),
    "c_uno": _concordance("Uno's C"),
    "c_gonen_heller": _concordance("Gönen-Heller concordance"),
    "brier": Metric("Brier score", ideal=0, places=3),
    "brier_scaled": Metric("Scaled Brier score", ideal=1, places=3),
    "oe_ratio": Metric("O/E ratio", ideal=1),
    "citl": Metric("Calibration-in-the-large", ideal=0),
    "slope": Metric("Calibration slope", ideal=1),
    "ici": Metric("ICI", ideal=0, places=3),
    "net_benefit": Metric("Net benefit", ideal=1, places=3),
    "nri": Metric("Continuous NRI", ideal=2, places=3),
    "nri_bands": Metric("NRI between the cut-offs", ideal=2, places=3),
    "idi": Metric("IDI", ideal=1, places=3),
    "r2": Metric("Nagelkerke R²", ideal=1, chance=0, places=3),
}
RANKING = tuple(name for name, metric in METRICS.items() if metric.chance is not None)
"""The metrics that a change of intercept or slope leaves as they are."""
