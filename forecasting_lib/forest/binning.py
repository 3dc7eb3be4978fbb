"""Features reduced to one byte each, once, for all the trees that are grown on them."""

from typing import NamedTuple

import numpy as np

from forecasting_lib.compiled import batches, in_threads, inner_kernel

BINS = 256
MISSING = np.finfo(np.float32).min


class Binned(NamedTuple):
    """Missing values take a bin of their own, below all others."""

    codes: np.ndarray  # rows × features
    lowest: np.ndarray  # features × bins: the smallest training value in the bin
    highest: np.ndarray
    most_bins: int


def bin_features(features: np.ndarray, n_jobs: int | None = None) -> Binned:
    """Bin a C-ordered float32 matrix. A feature with at most 256 distinct values loses nothing."""
    rows, width = features.shape
    lowest, highest = np.full((2, width, BINS), np.inf, np.float32)
    codes = np.empty((rows, width), np.uint8)

    def find_bins(part: slice) -> int:
        columns = np.fmax(features[:, part].T, MISSING, order="C")
        columns.sort()
        return _find_bins(columns, lowest[part], highest[part])

    n_jobs = n_jobs if features.size > 100_000 else 1
    most_bins = max(in_threads(find_bins, batches(width, n_jobs, largest=16), n_jobs))
    parts = batches(rows, n_jobs, largest=rows)
    in_threads(lambda part: _encode(features[part], lowest, codes[part]), parts, n_jobs)
    return Binned(codes, lowest, highest, most_bins)


@inner_kernel
def _find_bins(columns: np.ndarray, lowest: np.ndarray, highest: np.ndarray) -> int:
    """Fill bins of about equal counts from sorted columns, and return the most that any column took."""
    most = 1
    for feature, column in enumerate(columns):
        unplaced = 0
        for row in range(1, len(column)):
            unplaced += column[row] != column[row - 1]
        current, start = 0, 0
        lowest[feature, 0] = column[0]
        for row in range(1, len(column)):
            if column[row] == column[row - 1]:
                continue
            free = BINS - 1 - current
            full = (row - start) * (free + 1) >= len(column) - start
            if free and (full or unplaced <= free or column[row - 1] == MISSING):
                highest[feature, current] = column[row - 1]
                current, start = current + 1, row
                lowest[feature, current] = column[row]
            unplaced -= 1
        highest[feature, current] = column[-1]
        most = max(most, current + 1)
    return most


@inner_kernel
def _encode(features: np.ndarray, lowest: np.ndarray, codes: np.ndarray) -> None:
    for row in range(features.shape[0]):
        for feature in range(features.shape[1]):
            code = np.uint64(0)
            for power in range(7, -1, -1):
                reached = lowest[feature, code + np.uint64(1 << power)] <= features[row, feature]
                code += np.uint64(reached) << np.uint64(power)
            codes[row, feature] = code
