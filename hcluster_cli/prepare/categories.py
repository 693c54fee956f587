"""Text columns as numbers, for Gower's distance: categories, TRUE and FALSE, and dates."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from hcluster_cli.metrics.measure import Level

from .dates import are_dates, read_dates


def encode(cells: np.ndarray, place: Callable[[int], str]) -> tuple[np.ndarray, Level]:
    """Return a column's cells as numbers, with NaN for None, and say what the numbers mean.

    Categories are numbered in sorted order, FALSE and TRUE are 0 and 1, and dates are days.
    `place` names the cell in a row, for errors.
    """
    codes, distinct = pd.factorize(cells, sort=True)
    words = [word.strip() for word in distinct]
    spellings = {word.lower() for word in words}
    if spellings <= {"true", "false"} or set(words) <= {"T", "F"}:
        numbers, level = np.array([word[0] in "Tt" for word in words], float), Level.LOGICAL
    elif are_dates(words, np.bincount(codes[codes >= 0])):
        # As among numbers, a stray word among dates is an error.
        numbers = read_dates(words, lambda code: place(int(np.argmax(codes == code))))
        level = Level.INTERVAL
    else:
        numbers, level = np.arange(float(len(words))), Level.NOMINAL
    return np.append(numbers, np.nan)[codes], level  # A missing cell has the code -1.
