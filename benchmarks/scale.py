"""How each step's time grows from 100,000 rows to a million, with peak memory and report size."""

import json
import resource
import sys
import time
from collections import Counter
from functools import wraps
from importlib import import_module
from pathlib import Path

from harness import process

from nomokit.examples import simulated

COHORTS = {
    "logistic": (simulated.colposcopy, "hsil ~ . - age + rcs(age, 4)", {}),
    "Cox": (simulated.endometrial, "Surv(months, died) ~ . - age + rcs(age, 4)", {"horizons": 36}),
}
STEPS = {
    "reading": ("studies.develop", "development_cohort"),
    "ordering": ("studies.develop", "decide_on_gaps"),
    "design": ("studies.develop", "set_up"),
    "fit": ("studies.develop", "run_recipe"),
    "metrics and smoothers": ("evaluation.optimism", "judge"),
    "200 resamples": ("evaluation.optimism", "bootstrap"),
    "univariable fits": ("studies.develop", "univariable"),
    "proportional hazards": ("studies.develop", "check_hazards"),
    "table of patients": ("studies.develop", "by_outcome"),
}


def measure(name, path, out):
    """Run in a process of its own, set up as the command's is, so that the peak is this study's."""
    import nomokit as nk
    from nomokit.api.memory import keep_freed_memory

    keep_freed_memory()
    make, formula, options = COHORTS[name]
    make(2000, 1).to_csv(f"{out}.csv", index=False)
    nk.develop(f"{out}.csv", formula, bootstrap=2, **options).save(out)
    seconds = Counter()

    def watched(step, function):
        @wraps(function)
        def run(*arguments, **keywords):
            start = time.perf_counter()
            result = function(*arguments, **keywords)
            seconds[step] += time.perf_counter() - start
            return result

        return run

    for step, (module, function) in STEPS.items():
        owner = import_module(f"nomokit.{module}")
        setattr(owner, function, watched(step, getattr(owner, function)))
    study = watched("all but saving", nk.develop)(path, formula, **options)
    watched("figures and reports", study.save)(out)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    size = max(report.stat().st_size for report in Path(out).glob("report.*")) / 1e6
    print(json.dumps({"seconds": seconds, "peak": peak, "size": size}))


def scale(bench):
    """Print a table for each regression, and return whether every limit held."""
    held = True
    for name, (make, _, _) in COHORTS.items():
        runs = []
        for rows in (100_000, 1_000_000):
            words = [
                sys.executable,
                __file__,
                name,
                bench.csv(make(rows, bench.seed)),
                bench.folder / "scale",
            ]
            runs.append(json.loads(process(words)[1].stdout))
        small, large = runs
        print(f"\n| {name} | 100,000 rows | A million | Growth |\n|---|--:|--:|--:|")
        for step, before in small["seconds"].items():
            if (after := large["seconds"][step]) > 0.001:
                print(f"| {step} | {before:.3g} s | {after:.3g} s | {after / before:.1f} |")
                held &= after / before <= 15
        print(
            f"\nAt a million rows: peak {large['peak']:.2f} "
            f"GB, largest report {large['size']:.2f} MB."
        )
        held &= large["peak"] < 4 and large["size"] < 5
    return held


if __name__ == "__main__":
    measure(*sys.argv[1:])
