"""Every public name. Those that need the compiled fitters import them only when called."""

from nomokit.api.compare import Comparison, compare
from nomokit.api.demo import demo, example
from nomokit.api.develop import Development, develop, fit
from nomokit.api.export import export
from nomokit.api.inspect import Inspection, inspect
from nomokit.api.metrics import AucDifference, auc, concordance
from nomokit.api.model import Model, load
from nomokit.api.models import models
from nomokit.api.nomogram import nomogram
from nomokit.api.pool import MetaAnalysis, pool
from nomokit.api.predict import predict
from nomokit.api.sample_size import SampleSize, sample_size
from nomokit.api.validate import Update, Validation, update, validate
from nomokit.errors import (
    DataError,
    FormulaError,
    LimitError,
    ModelError,
    NomokitError,
    OptionError,
    OutputError,
)
from nomokit.metrics.estimate import Estimate

__all__ = [
    "AucDifference",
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
    "NomokitError",
    "OptionError",
    "OutputError",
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
    "sample_size",
    "update",
    "validate",
]
