"""Simulated cohorts, shaped like published nomogram studies.

No row is a real patient, and the effects are invented: these tables are for demonstration,
testing and timing, and mean nothing clinically. The same rows and seed give the same table.
"""

from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.random import Generator, default_rng
from numpy.typing import NDArray

from nomokit.arrays import COMPETING, EVENT, NO_EVENT, Floats, Ints
from nomokit.model.outcome import Logit

Category: TypeAlias = dict[str, tuple[float, float]]
"""Each level's relative frequency and its effect on the linear predictor."""
Table: TypeAlias = dict[str, NDArray[Any]]

_COLPOSCOPY: dict[str, Category] = {
    "cytology": {
        "NILM": (38, 0),
        "ASC-US": (27, 0.3),
        "LSIL": (20, 0.5),
        "ASC-H": (6, 1.5),
        "HSIL": (9, 2.2),
    },
    "hpv": {"negative": (10, 0), "other": (52, 0.7), "16/18": (38, 1.6)},
    "tz": {"TZ1": (35, 0), "TZ2": (20, -0.2), "TZ3": (45, -0.5)},
    "impression": {"normal": (30, 0), "low": (48, 1.0), "high": (22, 3.6)},
    "lesion": {"small": (60, 0), "medium": (30, 0.6), "large": (10, 1.2)},
    "menopause": {"no": (80, 0), "yes": (20, 0)},
    "visible": {"no": (12, 0), "yes": (88, 0)},
}
_HOSPITALS: Category = {"A": (40, 0), "B": (28, 0.15), "C": (20, -0.2), "D": (12, 0.05)}
_ENDOMETRIAL: dict[str, Category] = {
    "stage": {
        "IA": (501, 0),
        "IB": (590, 0.4),
        "IC": (141, 0.7),
        "IIA": (36, 0.8),
        "IIB": (75, 1.0),
        "IIIA": (116, 1.1),
        "IIIB": (6, 1.6),
        "IIIC": (135, 1.5),
        "IVA": (7, 2.0),
        "IVB": (128, 2.3),
    },
    "grade": {"G1": (471, 0), "G2": (622, 0.35), "G3": (634, 0.75)},
    "histology": {
        "adenocarcinoma": (1376, 0),
        "serous or clear cell": (259, 0.3),
        "carcinosarcoma": (100, 0.8),
    },
}
_RENAL: dict[str, Category] = {
    "stage": {"T1": (55, 0), "T2": (18, 0.5), "T3": (27, 1.1)},
    "symptoms": {"incidental": (55, 0), "local": (33, 0.3), "systemic": (12, 0.9)},
    "centre": {"A": (30, 0), "B": (25, 0.15), "C": (20, -0.15), "D": (15, 0.1), "E": (10, -0.1)},
}
_REGISTRY: dict[str, Category] = {
    "sex": {"1": (55, 0), "2": (45, -0.25)},
    "stage": {"1": (38, 0), "2": (30, 0.45), "3": (22, 1.0), "4": (10, 1.8)},
}


def colposcopy(
    rows: int, seed: int, *, case_mix: float = 0.0, logit_shift: float = 0.0, hospital: bool = False
) -> pd.DataFrame:
    """Simulated: the binary outcome `hsil` in about 22%; four of ten candidates are noise.

    For an external cohort, a positive `case_mix` (try 0.2) brings older patients with worse
    findings, and leaves the true model as it is; `logit_shift` moves its intercept. `hospital`
    adds a column of four hospitals, whose intercepts differ a little.
    """
    rng = default_rng(seed)
    age = rng.normal(42 + 10 * case_mix, 11, rows).clip(18, 85).round()
    findings, effect = _categories(rng, rows, _COLPOSCOPY, case_mix)
    table = {"age": age, **findings}
    table |= {"gravidity": rng.poisson(2.4, rows), "parity": rng.poisson(1.3, rows)}
    site, site_effect = _categories(rng, rows, {"hospital": _HOSPITALS} if hospital else {})
    log_odds = -4.6 + logit_shift + 0.02 * (age - 42) + effect + site_effect
    return pd.DataFrame(table | site | {"hsil": _events(rng, log_odds)})


def endometrial(rows: int, seed: int) -> pd.DataFrame:
    """Simulated: survival (`months`, `died`) with tied times, rare stages and many zero `nodes`."""
    rng = default_rng(seed)
    age = rng.normal(62, 11, rows).clip(25, 96).round()
    dissected = rng.random(rows) < 0.61
    nodes = dissected * rng.gamma(2.6, 7.5, rows).clip(1, 92).round()
    pathology, effect = _categories(rng, rows, _ENDOMETRIAL)
    log_hazard = 0.03 * (age - 62) + 0.0005 * (age - 62) ** 2 - 0.15 * np.log1p(nodes) + effect
    death = rng.exponential(650 / np.exp(log_hazard))
    last_visit = np.minimum(rng.exponential(48, rows), 162)
    months = (np.minimum(death, last_visit) + 0.1).round(1)
    outcome: Table = {"months": months, "died": (death <= last_visit).astype(np.int64)}
    return pd.DataFrame({"age": age, "nodes": nodes, **pathology, **outcome})


def wide(rows: int, seed: int) -> pd.DataFrame:
    """Simulated: the binary outcome `y` and 200 features in correlated tens, as in radiomics.

    Only x0, x20, ..., x180 have an effect.
    """
    rng = default_rng(seed)
    own, shared = rng.normal(size=(rows, 20, 10)), rng.normal(size=(rows, 20, 1))
    features = (own + 0.8 * shared).reshape(rows, 200).round(4)
    table: Table = {f"x{place}": feature for place, feature in enumerate(features.T)}
    return pd.DataFrame(table | {"y": _events(rng, 0.35 * features[:, ::20].sum(axis=1) - 1)})


def prostate(
    rows: int, seed: int, *, missing: float = 0.0, logit_shift: float = 0.0
) -> pd.DataFrame:
    """Simulated: the binary outcome `cancer` at biopsy, in men like those of a Prague series.

    The true log odds are Chun's numerical model with that series' intercept. `missing` is the
    share of `fpsa` (percent free PSA), and of `volume`, that is left empty completely at random.
    `logit_shift` moves the intercept.
    """
    rng = default_rng(seed)
    gland = rng.normal(size=rows)
    age = rng.normal(64.6 + 1.5 * gland, 7.5).clip(33, 86).round()
    dre = (rng.random(rows) < 0.36).astype(np.int64)
    psa = (6.57 * np.exp(rng.normal(0.1 * gland, 0.54))).clip(0.5, 50).round(2)
    fpsa = (16 * np.exp(rng.normal(0.15 * gland, 0.4))).clip(2, 60).round()
    volume = (43 * np.exp(0.5 * gland)).clip(10, 200).round()
    cores = rng.normal(12.5 + 0.6 * gland, 1.2).clip(10, 20).round().astype(np.int64)
    log_odds = 0.05 * age + 1.05 * dre + 0.08 * psa - 0.06 * fpsa - 0.17 * volume / cores - 3.37
    log_odds += logit_shift
    cancer = _events(rng, log_odds)
    for values in (fpsa, volume):
        values[rng.random(rows) < missing] = np.nan
    table: Table = {"age": age, "dre": dre, "psa": psa, "fpsa": fpsa, "volume": volume}
    return pd.DataFrame(table | {"cores": cores, "cancer": cancer})


def renal_competing(rows: int, seed: int) -> pd.DataFrame:
    """Simulated: `years` to death from kidney cancer (`status` 1) or another cause (2).

    Status 0 is censored. Times are tied, and there are five centres. Death from cancer follows a
    Fine-Gray model: its cumulative incidence is 1 − (1 − 0.15 (1 − exp(−years / 5))) ^ exp(score).
    """
    rng = default_rng(seed)
    age = rng.normal(63, 11, rows).clip(25, 92).round()
    size = rng.lognormal(1.6, 0.5, rows).clip(0.8, 21).round(1)
    findings, effect = _categories(rng, rows, _RENAL)
    score = 0.01 * (age - 63) + 0.12 * (size - 5) + effect
    # The share of the baseline curve that a patient must climb; past 1, cancer never kills.
    climb = -np.expm1(-rng.exponential(size=rows) / np.exp(score)) / 0.15
    of_cancer = climb < 1
    other_death = rng.exponential(22 / np.exp(0.05 * (age - 63)))
    death = np.where(of_cancer, -5 * np.log1p(-climb * of_cancer), other_death)
    last_visit = rng.uniform(1, 15, rows)
    outcome: Table = {
        "years": np.ceil(10 * np.minimum(death, last_visit)) / 10,
        "status": np.where(death > last_visit, NO_EVENT, np.where(of_cancer, EVENT, COMPETING)),
    }
    return pd.DataFrame({"age": age, "size": size, **findings, **outcome})


def registry(rows: int, seed: int) -> pd.DataFrame:
    """Simulated: a cancer registry's raw export, with a row for each of `rows` tumours.

    Categories are numbered, 9 and 999 mean unknown, sizes are text, and follow-up is split
    between two columns. About 6% of the rows are a patient's second tumour.
    """
    rng = default_rng(seed)
    age = rng.normal(63, 14, rows).clip(12, 95).round()
    size = rng.lognormal(3.6, 0.5, rows).clip(5, 200).round()
    height = rng.normal(170, 9, rows).round()
    weight = (rng.lognormal(3.28, 0.16, rows) * (height / 100) ** 2).round()
    coded, effect = _categories(rng, rows, _REGISTRY)
    score = 0.025 * (age - 63) + 0.5 * np.log(size / 37) + effect
    death = rng.exponential(7000 / np.exp(score - 0.03 * (weight / (height / 100) ** 2 - 27)))
    year = rng.integers(2008, 2020, rows)
    contact = np.minimum(rng.exponential(9000, rows), (2026 - year - rng.random(rows)) * 365.25)
    died, days = death <= contact, np.ceil(np.minimum(death, contact))

    def unknown(values: NDArray[Any], code: object, share: float) -> "pd.Series[Any]":
        return pd.Series(values, dtype=object).mask(rng.random(rows) < share, code)

    second = (rng.random(rows) < 0.12) & (np.arange(rows) % 2 == 1)
    table = pd.DataFrame(
        {
            "patient": [f"R{number:05d}" for number in np.cumsum(~second)],
            "tumour": 1 + second,
            "year": year,
            "age": unknown(age.astype(np.int64), 999, 0.005),
            "sex": coded["sex"],
            "stage": unknown(coded["stage"], "9", 0.02),
            "size": unknown(np.array([f"{mm:.0f} mm" for mm in size]), "unknown", 0.015),
            "weight": weight.astype(np.int64),
            "height": height.astype(np.int64),
            "vital_status": np.where(died, "Dead", "Alive"),
            "days_to_death": pd.Series(days, dtype="Int64").where(died),
            "days_to_last_contact": pd.Series(days, dtype="Int64").where(~died),
        }
    )
    own = ["year", "age", "sex", "weight", "height", *table.columns[-3:]]
    first = table.iloc[np.arange(rows) - second].reset_index(drop=True)
    return table.assign(**{name: first[name] for name in own})


def _categories(
    rng: Generator, rows: int, categories: dict[str, Category], tilt: float = 0.0
) -> tuple[Table, Floats]:
    """Independent columns and their summed effect. `tilt` favours the levels of higher risk."""
    table, total = {}, np.zeros(rows)
    for name, category in categories.items():
        frequencies, effects = np.array(list(category.values())).T
        weights = frequencies * np.exp(tilt * effects)
        drawn = rng.choice(len(category), rows, p=weights / weights.sum())
        table[name] = np.array(list(category), object)[drawn]
        total += effects[drawn]
    return table, total


def _events(rng: Generator, log_odds: Floats) -> Ints:
    return (rng.random(len(log_odds)) < Logit().risk(log_odds)).astype(np.int64)
