"""Compares samples."""

import numpy as np


def largest_gap(first, second):
    """The largest distance between two samples' distribution functions (Kolmogorov, Smirnov)."""
    points = np.concatenate([first, second])
    below = [np.searchsorted(np.sort(x), points, side="right") / len(x) for x in (first, second)]
    return np.abs(below[0] - below[1]).max()
