"""Grows trees whose every random choice depends only on the seed, the tree's number and the path to the node.

That is why a small forest is exactly a cut of a larger one, and why threads cannot change a result.
"""

import heapq
from typing import Any, NamedTuple

import numpy as np

from forecasting_lib.compiled import inner_kernel, kernel
from forecasting_lib.forest.binning import BINS, Binned
from forecasting_lib.forest.lanes import WIDTH
from forecasting_lib.forest.splits import FEW_ROWS, split_by_histogram, split_by_pairs

UNLIMITED = 2**31 - 1

# Nodes are numbered within their tree, in the order they were made: split r makes nodes 2r + 1 and 2r + 2.
# A leaf's `left` is 0. A node's training rows are members[start : start + count].
ROUTE = np.dtype([("threshold", "f4"), ("feature", "u4"), ("left", "u4"), ("parent", "u4")], align=True)
CONTENT = np.dtype([("value", "f8"), ("start", "u4"), ("count", "u4")], align=True)


class Growth(NamedTuple):
    """The settings that change which splits are made."""

    min_leaf: int
    features: int  # tried at each split
    draws: int  # of groups, with replacement; 0 takes every row once
    seed: int


class Cut(NamedTuple):
    """The settings that only stop growth early."""

    depth: int = UNLIMITED
    min_split: int = 2
    leaves: int = UNLIMITED


class Training(NamedTuple):
    binned: Binned
    target: np.ndarray
    weight: np.ndarray  # mean 1
    group: np.ndarray  # 0, 1, ...: rows of one group enter a bootstrap sample together
    spread: float  # of the target; keeps float32 sums in range


class _Scratch(NamedTuple):
    weight: np.ndarray  # by training row, in this tree's sample
    pulls: np.ndarray  # this and the next two: by place in the node
    weights: np.ndarray
    right_rows: np.ndarray
    features: np.ndarray
    table: np.ndarray
    histogram: np.ndarray


@inner_kernel
def _mix(key: int, salt: int) -> np.uint64:
    """SplitMix64's finaliser: an unrelated 64-bit number for each key and salt."""
    bits = np.uint64(key) + np.uint64(salt + 1) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inner_kernel
def _below(key: int, salt: int, limit: int) -> np.uint64:
    return ((_mix(key, salt) >> np.uint64(32)) * np.uint64(limit)) >> np.uint64(32)


@kernel
def sample_rows(data: Training, growth: Growth, tree: int, weight: np.ndarray, rows: np.ndarray) -> int:
    """Write each row's weight in a tree's sample, list the rows that have any, and return their number."""
    times = np.full(data.group.max() + 1, growth.draws == 0, np.uint32)
    key = _mix(_mix(growth.seed, tree), 0)
    for draw in range(growth.draws):
        times[_below(key, draw, len(times))] += 1
    count = 0
    for row in range(len(weight)):
        weight[row] = times[data.group[row]] * data.weight[row]
        rows[count] = row
        count += weight[row] > 0
    return count


@inner_kernel
def _mean(target: np.ndarray, weight: np.ndarray, rows: np.ndarray) -> tuple[float, float, bool]:
    """The rows' weighted mean and total weight, and whether their targets differ."""
    first, total, total_weight, differ = target[rows[0]], 0.0, 0.0, False
    for row in rows:
        total += weight[row] * (target[row] - first)
        total_weight += weight[row]
        differ |= target[row] != first
    return first + total / total_weight, total_weight, differ


@inner_kernel
def _best_split(
    data: Training, growth: Growth, work: _Scratch, rows: np.ndarray, key: int, mean: float, weight: float
) -> tuple[float, int, int]:
    """(gain, feature, bin) among random features. More are drawn only while none can split the node."""
    unit, order, codes = 1 / data.spread, work.features, data.binned.codes
    for place, row in enumerate(rows):
        work.weights[place] = work.weight[row]
        work.pulls[place] = work.weight[row] * (data.target[row] - mean) * unit
    for feature in range(len(order)):
        order[feature] = feature
    best, best_feature, best_bin, tried = -1.0, 0, 0, 0
    while tried < growth.features or (best < 0 and tried < len(order)):
        wanted = growth.features - tried if tried < growth.features else 1
        block = order[tried : tried + min(WIDTH, wanted)]
        for place in range(tried, tried + len(block)):
            other = np.uint64(place) + _below(key, place + 2, len(order) - place)
            order[place], order[other] = order[other], order[place]
        node = (codes, rows, block, work.pulls, work.weights, weight, growth.min_leaf)
        if len(rows) <= FEW_ROWS:
            score, lane, last_bin = split_by_pairs(*node, work.table)
        else:
            score, lane, last_bin = split_by_histogram(*node, work.histogram)
        if score > best:
            best, best_feature, best_bin = score, block[lane], int(last_bin)
        tried += len(block)
    return best * weight, best_feature, best_bin


@inner_kernel
def _partition(
    binned: Binned, rows: np.ndarray, feature: int, last_bin: int, right_rows: np.ndarray
) -> tuple[np.int64, np.float32]:
    """Move the left rows to the front. Return their number, and a threshold halfway to the right rows."""
    left, right, gap = np.uint64(0), np.uint64(0), np.uint8(BINS - 1)
    for place in range(len(rows)):
        row = rows[place]
        code = binned.codes[row, np.uint64(feature)]
        rows[left] = right_rows[right] = row
        left += np.uint64(code <= last_bin)
        right += np.uint64(code > last_bin)
        gap = min(gap, np.uint8(code - last_bin - 1))  # a left row wraps round to a larger byte
    for place in range(right):
        rows[left + np.uint64(place)] = right_rows[place]
    below, above = binned.highest[feature, last_bin], binned.lowest[feature, last_bin + 1 + gap]
    halfway = np.float32(below / 2 + above / 2)
    return np.int64(left), halfway if halfway < above else below


@kernel
def _grow_tree(
    data: Training,
    growth: Growth,
    cut: Cut,
    work: _Scratch,
    key: int,
    rows: np.ndarray,
    routes: np.ndarray,
    contents: np.ndarray,
    importance: np.ndarray,
) -> int:
    """Grow one tree on `rows`, best split first if its leaves are limited, and return its node count."""
    ranked = cut.leaves != UNLIMITED
    frontier: list[Any] = [(0.0, 0, 0, np.uint64(0), 0, 0) for _ in range(0)]

    def open_node(node: int, parent: int, start: Any, stop: Any, depth: int, key: int) -> None:
        mean, weight, differ = _mean(data.target, work.weight, rows[start:stop])
        route, content = routes[node], contents[node]
        route.threshold, route.feature, route.left, route.parent = 0, 0, 0, parent
        content.value, content.start, content.count = mean, start, stop - start
        if differ and depth < cut.depth and stop - start >= max(cut.min_split, 2 * growth.min_leaf):
            gain, feature, last_bin = _best_split(data, growth, work, rows[start:stop], key, mean, weight)
            if gain >= 0 and ranked:
                heapq.heappush(frontier, (-gain, node, depth, key, feature, last_bin))
            elif gain >= 0:
                frontier.append((-gain, node, depth, key, feature, last_bin))

    open_node(0, 0, 0, len(rows), 0, key)
    size = 1
    while frontier and size < 2 * cut.leaves - 1:
        loss, node, depth, path, feature, last_bin = heapq.heappop(frontier) if ranked else frontier.pop()
        start = np.int64(contents[node].start)
        stop = start + contents[node].count
        left, threshold = _partition(data.binned, rows[start:stop], feature, last_bin, work.right_rows)
        routes[node].threshold, routes[node].feature, routes[node].left = threshold, feature, size
        importance[feature] -= loss
        ends = (start, start + left, stop)
        for side in range(2):
            open_node(size + side, node, ends[side], ends[side + 1], depth + 1, _mix(path, side))
        size += 2
    return size


@kernel
def grow_trees(
    data: Training,
    growth: Growth,
    cut: Cut,
    first_tree: int,
    routes: np.ndarray,
    contents: np.ndarray,
    members: np.ndarray,
    importance: np.ndarray,
) -> np.ndarray:
    """Grow a tree for each row of `importance`, end to end in `routes` and `contents`; return their sizes.

    `members` has a row for each tree, or a single one that they take turns to use.
    """
    count, width = data.binned.codes.shape
    cells = 4 * WIDTH * data.binned.most_bins
    padded = np.zeros(cells + WIDTH, np.float32)
    aligned = -(np.int64(padded.ctypes.data) // 4) % WIDTH  # a vector across two cache lines costs double
    work = _Scratch(
        np.empty(count, np.float32),
        np.empty(count, np.float32),
        np.empty(count, np.float32),
        np.empty(count, np.uint32),
        np.empty(width, np.uint32),
        np.zeros(FEW_ROWS * WIDTH, np.float32),
        padded[aligned : aligned + cells],
    )
    sizes, used = np.empty(len(importance), np.int64), 0
    for place in range(len(importance)):
        tree, rows = first_tree + place, members[place % len(members)]
        drawn = sample_rows(data, growth, tree, work.weight, rows)
        key = _mix(_mix(growth.seed, tree), 1)
        sizes[place] = _grow_tree(
            data, growth, cut, work, key, rows[:drawn], routes[used:], contents[used:], importance[place]
        )
        used += sizes[place]
    return sizes
