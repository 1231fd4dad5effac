"""The insides of a study, for tests of the layers beneath the verbs."""

import numpy as np
from from_r import OUTCOMES, PATIENTS

from nomokit.cohort.development import development_cohort
from nomokit.evaluation.bootstrap import Resampler
from nomokit.evaluation.judging import plan_for, predict_sets
from nomokit.evaluation.modelling import run_recipe, set_up
from nomokit.model.parser import parse_formula
from nomokit.spec.study import StudySpec


def setup_for(kind, right, table=PATIENTS, **given):
    """The set-up and its options. Patients keep their order as far as the likelihood allows."""
    left, shared = OUTCOMES[kind]
    options = StudySpec.of("develop", data=table, formula=f"{left} ~ {right}", **shared | given)
    read = development_cohort(table, parse_formula(options.new.formula), options.cohort)
    return set_up(read.cohort, read.formula, options), options


def positions(setup):
    """Each analysed patient's position in the table."""
    rows = setup.space.patients.cohort.rows
    return rows - rows.min()


def resampler_for(setup, options):
    model = run_recipe(setup, setup.recipe, options).model
    patients = setup.space.patients
    predictions = predict_sets(model, patients, model.horizons)[0]
    plan = plan_for(patients, predictions, model.horizons, options)
    everyone = np.arange(len(patients.sample))
    return Resampler(
        setup.space, setup.recipe, plan, None, everyone, 1, options.resampling.correction
    )
