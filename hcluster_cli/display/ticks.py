"""Round numbers along an axis."""

import math


def round_values(low: float, high: float, most: int) -> list[float]:
    """Step through a range by 1, 2 or 5 times a power of ten, in at most `most` steps."""
    least_step = high / most - low / most
    if not least_step > 0:
        return [low]
    power = 10.0 ** max(math.floor(math.log10(least_step)), -323)
    step = next(power * factor for factor in (1, 2, 5, 10, 20) if power * factor >= least_step)
    first, last = math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9)
    return [step * count for count in range(first, last + 1)]


def tick_texts(values: list[float]) -> list[str]:
    """Write evenly spaced round values with the digits that tell them apart."""
    return [text.replace("-", "\N{MINUS SIGN}") for text in _spelt(values)]


def _spelt(values: list[float]) -> list[str]:
    if len(values) < 2 or values[0] == values[1]:
        return [f"{value:,.7g}" for value in values]
    last_digit = math.floor(math.log10(values[1] - values[0]) + 0.01)
    first_digit = math.floor(math.log10(max(map(abs, values))) + 1e-9)
    if -5 < first_digit < 7:
        return [f"{value:,.{max(-last_digit, 0)}f}" for value in values]
    return [f"{value:.{first_digit - last_digit + 1}g}" for value in values]
