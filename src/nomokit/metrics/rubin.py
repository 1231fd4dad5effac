"""Rubin's rules: one result from the results of several imputed data sets."""

from collections.abc import Sequence
from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar, cast

import numpy as np
from scipy.special import chdtri, fdtrc, stdtrit

from nomokit.arrays import Floats
from nomokit.metrics.estimate import Band, Estimate
from nomokit.model.model import Z95

Result = TypeVar("Result")


def pooled(results: Sequence[Result]) -> Result:
    """Pool every estimate and band inside like results, and average their other numbers."""
    return results[0] if len(results) == 1 else cast(Result, _pool(results))


def _pool(parts: Sequence[Any]) -> Any:
    first = parts[0]
    if isinstance(first, Estimate | Band):
        return _pool_interval(parts)
    if is_dataclass(first) and not isinstance(first, type):
        names = (field.name for field in fields(first))
        return replace(first, **{name: _pool([getattr(p, name) for p in parts]) for name in names})
    if isinstance(first, dict):
        return {key: _pool([part[key] for part in parts]) for key in first}
    if isinstance(first, tuple):
        return tuple(_pool(each) for each in zip(*parts, strict=True))
    if isinstance(first, float) and all(part == first for part in parts):
        return first
    return np.mean(parts, axis=0) if isinstance(first, float | np.ndarray) else first


def _pool_interval(parts: Sequence[Any]) -> Estimate | Band:
    """Each side of the interval is widened on its own, so that skewed ones keep their shape."""
    values, lowers, uppers = (
        np.array([getattr(part, side) for part in parts]) for side in ("value", "lower", "upper")
    )
    with np.errstate(invalid="ignore", over="ignore"):
        value = values.mean(axis=0)
        between = (1 + 1 / len(parts)) * values.var(axis=0, ddof=1)
        lower = value - _margin(values - lowers, between, len(parts))
        upper = value + _margin(uppers - values, between, len(parts))
    bounds = parts[0].bounds
    lower, upper = np.clip(lower, *bounds), np.clip(upper, *bounds)
    if isinstance(parts[0], Band):
        return Band(value, lower, upper, bounds)
    se = np.sqrt(np.mean([part.se**2 for part in parts]) + between)
    return Estimate(float(value), float(lower), float(upper), float(se), bounds=bounds)


def _margin(margins: Floats, between: Floats, sets: int) -> Floats:
    total = np.mean((margins / Z95) ** 2, axis=0) + between
    freedom = (sets - 1) * np.minimum(
        np.maximum(total, 1e-300) / np.maximum(between, 1e-300), 1e5
    ) ** 2
    return np.asarray(stdtrit(freedom, 0.975) * np.sqrt(total))


def pooled_covariance(estimates: Floats, within: Floats) -> Floats:
    """The total covariance, given one row of estimates and one covariance for each set."""
    sets, deviations = len(estimates), estimates - estimates.mean(axis=0)
    between = deviations.T @ deviations / max(sets - 1, 1)
    return np.asarray(within.mean(axis=0) + (1 + 1 / sets) * between)


def pooled_chi_square(statistics: Sequence[float], df: int) -> float:
    """The χ² whose p is that of Li, Meng, Raghunathan and Rubin's rule (Stat Sin 1991;1:65)."""
    sets, values = len(statistics), np.maximum(statistics, 0)
    excess = (1 + 1 / sets) * np.sqrt(values).var(ddof=1) if sets > 1 else 0.0
    if not (excess > 1e-12 and df):
        return float(values.mean())
    ratio = max(values.mean() / df - excess * (sets + 1) / (sets - 1), 0) / (1 + excess)
    freedom = df ** (-3 / sets) * (sets - 1) * (1 + 1 / excess) ** 2
    return float(min(chdtri(df, fdtrc(df, freedom, ratio)), df * ratio))
