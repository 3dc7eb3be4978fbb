"""The best split of one node, by squared error.

Both searches try up to sixteen features, and return (score, lane, bin): rows whose code is at most `bin`
go left. `pulls` are the rows' weighted deviations from the node's mean. A negative score means no split.
"""

from typing import Any

import numpy as np

from forecasting_lib.compiled import inner_kernel
from forecasting_lib.forest.lanes import (
    WIDTH,
    add_triple,
    first_largest,
    if_at_most,
    load,
    repeat,
    take_triples,
)

# Up to here, comparing all pairs of rows is faster than sweeping a histogram.
FEW_ROWS = 40
_LANE_NUMBERS = np.arange(WIDTH, dtype=np.float32)


@inner_kernel
def _score(pull: Any, weight: Any, count: Any, node_weight: float, node_count: int, min_leaf: int) -> Any:
    """The fall in squared error over the node's weight, from the sums of the left side."""
    # The small term keeps rounding from making an almost weightless side look decisive.
    balance = weight * (repeat(node_weight) - weight) + repeat(1e-7 * node_weight * node_weight)
    score = if_at_most(repeat(min_leaf), count, pull * pull / balance, repeat(-1))
    return if_at_most(count, repeat(node_count - min_leaf), score, repeat(-1))


@inner_kernel
def _best_lane(scores: Any, bins: Any, used: int) -> tuple[float, int, float]:
    return first_largest(if_at_most(load(_LANE_NUMBERS, 0), repeat(used - 1), scores, repeat(-1)), bins)


@inner_kernel
def split_by_pairs(
    codes: np.ndarray,
    rows: np.ndarray,
    features: np.ndarray,
    pulls: np.ndarray,
    weights: np.ndarray,
    node_weight: float,
    min_leaf: int,
    table: np.ndarray,
) -> tuple[float, int, float]:
    """Try each row's own codes as the thresholds."""
    for place, row in enumerate(rows):
        for lane in range(len(features)):
            table[np.uint64(place * WIDTH + lane)] = codes[row, features[lane]]
    best, best_bin = repeat(-1), repeat(0)
    for place in range(len(rows)):
        threshold = load(table, place * WIDTH)
        pull = weight = count = repeat(0)
        for other in range(len(rows)):
            code = load(table, other * WIDTH)
            pull = if_at_most(code, threshold, pull + repeat(pulls[other]), pull)
            weight = if_at_most(code, threshold, weight + repeat(weights[other]), weight)
            count = if_at_most(code, threshold, count + repeat(1), count)
        score = _score(pull, weight, count, node_weight, len(rows), min_leaf)
        best_bin, best = if_at_most(score, best, best_bin, threshold), if_at_most(score, best, best, score)
    return _best_lane(best, best_bin, len(features))


@inner_kernel
def split_by_histogram(
    codes: np.ndarray,
    rows: np.ndarray,
    features: np.ndarray,
    pulls: np.ndarray,
    weights: np.ndarray,
    node_weight: float,
    min_leaf: int,
    histogram: np.ndarray,
) -> tuple[float, int, float]:
    """Sum the rows by bin, then sweep the bins, which leaves the histogram empty again."""
    for place, row in enumerate(rows):
        row_codes, row_pull, row_weight = codes[row], pulls[place], weights[place]
        for lane in range(len(features)):
            add_triple(histogram, 4 * (row_codes[features[lane]] * WIDTH + lane), row_pull, row_weight, 1)
    best, best_bin = repeat(-1), repeat(0)
    pull = weight = count = threshold = repeat(0)
    for position in range(0, len(histogram), 4 * WIDTH):
        bin_pull, bin_weight, bin_count = take_triples(histogram, position)
        pull, weight, count = pull + bin_pull, weight + bin_weight, count + bin_count
        score = _score(pull, weight, count, node_weight, len(rows), min_leaf)
        best_bin, best = if_at_most(score, best, best_bin, threshold), if_at_most(score, best, best, score)
        threshold = threshold + repeat(1)
    return _best_lane(best, best_bin, len(features))
