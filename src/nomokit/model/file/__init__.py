"""The model file: JSON that nomokit writes, or TOML that a person types. It never holds code."""

from nomokit.model.file.reading import parse_model, read_model
from nomokit.model.file.writing import model_data, model_json

__all__ = ["model_data", "model_json", "parse_model", "read_model"]
