"""The size of demand that is mostly zero, which its recent noise says little about."""

import numpy as np

# Demand starts to count as ended once this many expected sales are missing. A typical sale makes up for as many.
_MISSED_SALES = 5


def sparse_size(values: np.ndarray, series: np.ndarray, origin: np.ndarray) -> np.ndarray:
    """By row: its series' mean absolute value up to the origin, times its share of zeros. 0 once demand has ended.

    The missing sales are a cumulative sum, which one stray sale does not reset.
    """
    if not (is_zero := values == 0).any():
        return np.zeros(len(series))
    sizes = np.nan_to_num(abs(values))
    totals, zero_counts, sale_counts = (part.cumsum(axis=1) for part in (sizes, is_zero, sizes > 0))
    counts = (zero_counts + sale_counts).clip(1)
    relative_sizes = np.divide(sizes * sale_counts, totals, out=np.zeros(sizes.shape), where=totals > 0)
    balance = (is_zero * sale_counts / counts - _MISSED_SALES * np.sqrt(relative_sizes)).cumsum(axis=1)
    missed = balance[series, origin] - np.minimum.accumulate(balance, axis=1)[series, origin]
    total, zero_count, count = (part[series, origin] for part in (totals, zero_counts, counts))
    return total / count * zero_count / count * np.exp(np.minimum(_MISSED_SALES - missed, 0))
