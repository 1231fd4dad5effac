"""Simulations that check the statistics rather than the speed: python benchmarks/simulations.py"""

import logging

import numpy as np
import pandas as pd
from cases import estimate

import nomokit as nk


def patients(rng, rows, effects):
    """Simulated: normal predictors, a binary outcome `y`, and follow-up `years` with `died`."""
    table = pd.DataFrame(rng.normal(size=(rows, len(effects)))).add_prefix("x")
    if len(effects) == 2:
        table["x0"] += 0.5 * table.x1
    score = table.to_numpy() @ effects
    failure, end = rng.exponential(15 / np.exp(score)), rng.uniform(0, 8, rows)
    y = rng.random(rows) < 1 / (1 + np.exp(0.8 - score))
    return table.assign(y=y * 1, years=np.minimum(failure, end), died=(failure < end) * 1)


def on_noise():
    print(
        "| 300 rows of noise, 30 candidates, 20 cohorts | Apparent AUC | Corrected |\n|---|--:|--:|"
    )
    for select in ("backward", "forward", "lasso"):
        cohorts = (patients(np.random.default_rng(seed), 300, np.zeros(30)) for seed in range(20))
        studies = [nk.develop(each, "y ~ . - years - died", select=select) for each in cohorts]
        means = (
            np.mean([estimate(s, name) for s in studies]) for name in ("apparent", "corrected")
        )
        print(f"| {select} | {' | '.join(f'{mean:.3f}' for mean in means)} |")


def corrected_coverage():
    print("\n| Corrected 95% intervals, 10 predictors, 300 cohorts | AUC | Slope |\n|---|--:|--:|")
    effects = np.append([0.7, 0.5, 0.3], np.zeros(7))
    future = patients(np.random.default_rng(10**6), 50_000, effects)
    for rows in (200, 1000):
        covered = []
        for seed in range(300):
            study = nk.develop(
                patients(np.random.default_rng(seed), rows, effects), "y ~ . - years - died"
            )
            own = study.performance.query("cohort == 'corrected'").set_index("metric")
            truth = nk.validate(study.model, future).performance.set_index("metric").estimate
            covered.append([own.lower[m] <= truth[m] <= own.upper[m] for m in ("auc", "slope")])
        print(
            f"| {rows:,} rows | "
            f"{' | '.join(f'{share:.0%}' for share in np.mean(covered, axis=0))} "
            "|"
        )


def imputation():
    print(
        "\n| 30% missing at random, 500 rows, 500 cohorts; "
        "the truth is 1 | All data | Imputed | Coverage |"
    )
    print("|---|--:|--:|--:|")
    for name, left, event in (("Logistic", "y", "y"), ("Cox", "Surv(years, died)", "died")):
        found = []
        for seed in range(500):
            rng = np.random.default_rng(seed)
            full = patients(rng, 500, np.array([1.0, 0.5]))
            lost = rng.random(500) < 1 / (1 + np.exp(1.3 - 0.6 * full.x1 - full[event]))
            fits = (
                nk.fit(table, f"{left} ~ x0 + x1")
                for table in (full, full.assign(x0=full.x0.mask(lost)))
            )
            whole, imputed = (fit.coefficients.set_index("term").loc["x0"] for fit in fits)
            found.append(
                [whole.estimate, imputed.estimate, abs(imputed.estimate - 1) < 1.96 * imputed.se]
            )
        whole, imputed, coverage = np.mean(found, axis=0)
        print(f"| {name} | {whole:.3f} | {imputed:.3f} | {coverage:.1%} |")


if __name__ == "__main__":
    logging.getLogger("nomokit").setLevel(logging.ERROR)
    on_noise()
    corrected_coverage()
    imputation()
