"""Every public name. Those that need the compiled fitters import them only when called."""

from nomokit.api.compare import Comparison, compare
from nomokit.api.demo import demo, example
from nomokit.api.export import export
from nomokit.api.inspect import Inspection, inspect
from nomokit.api.metrics import AucDifference, auc, concordance
from nomokit.api.model import Model, load
from nomokit.api.models import models
from nomokit.api.nomogram import nomogram
from nomokit.api.predict import predict
from nomokit.api.run import run
from nomokit.api.sample_size import SampleSize, sample_size
from nomokit.api.studies import Development, MetaAnalysis, Update, Validation
from nomokit.api.verbs import develop, fit, pool, update, validate
from nomokit.errors import (
    CancelledError,
    DataError,
    FormulaError,
    LimitError,
    ModelError,
    NomokitError,
    OptionError,
    OutputError,
)
from nomokit.metrics.estimate import Estimate
from nomokit.monitor import Monitor
from nomokit.problems import Problem, Remedy

__all__ = [
    "AucDifference",
    "CancelledError",
    "Comparison",
    "DataError",
    "Development",
    "Estimate",
    "FormulaError",
    "Inspection",
    "LimitError",
    "MetaAnalysis",
    "Model",
    "ModelError",
    "Monitor",
    "NomokitError",
    "OptionError",
    "OutputError",
    "Problem",
    "Remedy",
    "SampleSize",
    "Update",
    "Validation",
    "auc",
    "compare",
    "concordance",
    "demo",
    "develop",
    "example",
    "export",
    "fit",
    "inspect",
    "load",
    "models",
    "nomogram",
    "pool",
    "predict",
    "run",
    "sample_size",
    "update",
    "validate",
]
