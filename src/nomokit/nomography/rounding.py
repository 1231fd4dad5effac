"""Round numbers: the only values worth printing on an axis."""

from collections.abc import Iterator
from itertools import count
from math import ceil, floor, log10

import numpy as np

from nomokit.arrays import Bools, Floats
from nomokit.wording import number


def power_below(amount: float) -> float:
    """The largest power of ten that does not pass a positive amount."""
    return 10.0 ** floor(log10(amount) + 1e-9)


def steps_from(least: float) -> Iterator[float]:
    """1, 2, 5, 10, 20 and so on, at any scale, from the first that reaches `least`."""
    for exponent in count(floor(log10(least))):
        steps = (digit * 10.0**exponent for digit in (1, 2, 5))
        yield from (step for step in steps if step >= least * (1 - 1e-9))


def multiples(low: float, high: float, step: float) -> Floats:
    """The multiples of a round step from `low` to `high`, each as its decimal would be read."""
    counts = np.arange(ceil(low / step - 1e-9), floor(high / step + 1e-9) + 1, dtype=np.float64)
    return counts * step if step >= 1 else counts / round(1 / step)


def outward(value: float, step: float, direction: int) -> float:
    """The nearest multiple of `step` at or below (direction −1) or above (+1) the value."""
    near = multiples(value - step, value + step, step)
    beyond = near[(near - value) * direction >= -1e-9 * step]
    return float(beyond[0] if direction > 0 else beyond[-1])


def round_grid(low: float, high: float) -> Floats:
    """Round values across a range: an even run, and a finer one toward zero for skewed scales."""
    if high <= low:
        return np.array([low])
    step = power_below((high - low) / 40)
    runs = [multiples(low, high, step)]
    for finer in (step / 10**places for places in range(1, 5)):
        start, stop = max(low, -100 * finer), min(high, 100 * finer)
        runs += [multiples(start, stop, finer)] if start < stop else []
    return np.unique(np.concatenate(runs))


def roundness(values: Floats) -> Floats:
    """The largest of 1, 5, 10, 50 and so on, at any scale, that divides each value."""
    top = power_below(float(np.abs(values).max()) or 1.0)
    steps = np.outer(top / 10.0 ** np.arange(13), [5, 1]).ravel()
    quotients = values[:, None] / steps
    divides = np.abs(quotients - np.rint(quotients)) <= 1e-13 * np.abs(quotients)
    largest: Floats = np.where(divides, steps, 0).max(axis=1)
    return largest


def tick_text(value: float) -> str:
    """A value as an axis prints it, with a true minus sign, and an exponent if that is shorter."""
    plain = number(value, 12)
    if "e" in plain or len(plain) > 7:
        short = np.format_float_scientific(float(plain), trim="-", exp_digits=1).replace("+", "")
        plain = min(short, plain, key=len)
    return plain.replace("-", "−")


def simple(values: Floats) -> Bools:
    """Which values have a single significant digit from 0 to 5, as 0.2 and 300 do."""
    mantissas = (f"{abs(value):.9e}"[:11] for value in values.tolist())
    return np.array([float(mantissa) in range(6) for mantissa in mantissas])
