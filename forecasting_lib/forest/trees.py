"""A grown forest, and what can be read from it."""

from typing import NamedTuple

import numpy as np

from forecasting_lib.compiled import batches, in_threads, inner_kernel, kernel
from forecasting_lib.forest.binning import bin_features
from forecasting_lib.forest.grower import CONTENT, ROUTE, Cut, Growth, Training, grow_trees, sample_rows

# Many rows go down one tree before the next, which keeps the tree in the cache; a few at a time, which keeps them.
_ROWS_PER_TREE, _ROWS_AT_ONCE = 250_000, 256
_NODES_AT_ONCE = 2_000_000


class Trees(NamedTuple):
    routes: np.ndarray
    contents: np.ndarray
    bounds: np.ndarray  # tree t has the nodes bounds[t] : bounds[t + 1]
    importance: np.ndarray  # trees × features: the fall in squared error
    members: np.ndarray  # trees × training rows, or empty

    @property
    def feature_shares(self) -> np.ndarray:
        """Each feature's share of the fall in squared error, averaged over the trees that split."""
        totals = self.importance.sum(axis=1, keepdims=True)
        shares = (self.importance / np.where(totals > 0, totals, 1)).sum(axis=0)
        return shares / (shares.sum() or 1)


def as_features(features: np.ndarray) -> np.ndarray:
    """The one array type that kernels are compiled for."""
    return np.require(features, np.float32, ["C", "W"])


def prepare(
    features: np.ndarray,
    target: np.ndarray,
    weight: np.ndarray | None = None,
    group: np.ndarray | None = None,
    n_jobs: int | None = None,
) -> Training:
    """Bin rows for growing. Weights must be positive. Rows with the same `group` are sampled together."""
    target = np.array(target, np.float64)
    weight = np.ones(len(target)) if weight is None else weight / weight.mean()
    group = np.arange(len(target)) if group is None else np.unique(group, return_inverse=True)[1]
    return Training(
        bin_features(as_features(features), n_jobs),
        target,
        np.maximum(weight, 1e-12).astype(np.float32),
        group.astype(np.uint32),
        float(np.ptp(target)) or 1.0,
    )


def grow(
    data: Training,
    growth: Growth,
    cut: Cut,
    numbers: range,
    n_jobs: int | None = None,
    *,
    members: bool = False,
) -> Trees:
    """Grow the trees with these numbers. With `members`, remember which rows each leaf holds."""
    rows, width = data.binned.codes.shape
    most_nodes = 2 * min(max(rows // growth.min_leaf, 1), cut.leaves, 2 ** min(cut.depth, 31)) - 1
    importance = np.zeros((len(numbers), width))
    kept = np.zeros((len(numbers) if members else 0, rows), np.uint32)
    # Pages that are never written cost nothing, so each batch gets room for its largest possible trees.
    routes, contents = (np.empty(len(numbers) * most_nodes, kind) for kind in (ROUTE, CONTENT))

    def grow_batch(part: slice) -> np.ndarray:
        start = part.start * most_nodes
        lists = kept[part] if members else np.empty((1, rows), np.uint32)
        first = numbers[part.start]
        return grow_trees(data, growth, cut, first, routes[start:], contents[start:], lists, importance[part])

    parts = batches(len(numbers), n_jobs, largest=_NODES_AT_ONCE // most_nodes)
    sizes, used = in_threads(grow_batch, parts, n_jobs), 0
    for part, batch in zip(parts, sizes, strict=True):
        start, size = part.start * most_nodes, batch.sum()
        for nodes in (routes, contents):
            nodes.view("V16")[used : used + size] = nodes.view("V16")[start : start + size]
        used += size
    for nodes in (routes, contents):
        nodes.resize(used, refcheck=False)
    return Trees(routes, contents, np.concatenate([[0], *sizes]).cumsum(), importance, kept)


@inner_kernel
def descend(routes: np.ndarray, features: np.ndarray, nodes: np.ndarray, moving: np.ndarray) -> None:
    """Write the leaf of each row to `nodes`. Rows move a level at a time, so no branch is mispredicted."""
    for first in range(0, len(features), _ROWS_AT_ONCE):
        count = np.uint64(min(_ROWS_AT_ONCE, len(features) - first))
        for place in range(count):
            row = np.uint64(first) + place
            nodes[row], moving[place] = 0, row
        while count and routes[0].left:
            still_moving = np.uint64(0)
            for place in range(count):
                row = moving[place]
                route = routes[nodes[row]]
                child = np.uint32(route.left + (features[row, route.feature] > route.threshold))
                nodes[row], moving[still_moving] = child, row
                still_moving += np.uint64(routes[child].left != 0)
            count = still_moving


@kernel
def _average(trees: Trees, features: np.ndarray, out: np.ndarray) -> None:
    nodes, moving = np.empty((2, len(features)), np.uint32)
    for tree in range(len(trees.importance)):
        descend(trees.routes[trees.bounds[tree] :], features, nodes, moving)
        contents = trees.contents[trees.bounds[tree] :]
        for row in range(len(features)):
            out[row] += contents[nodes[row]].value
    out /= len(trees.importance)


@kernel
def _apply(trees: Trees, features: np.ndarray) -> np.ndarray:
    leaves = np.empty((len(trees.importance), len(features)), np.uint32)
    moving = np.empty(len(features), np.uint32)
    for tree in range(len(leaves)):
        descend(trees.routes[trees.bounds[tree] :], features, leaves[tree], moving)
    return leaves


def predict(trees: Trees, features: np.ndarray, n_jobs: int | None = None) -> np.ndarray:
    """The mean of the trees."""
    features, out = as_features(features), np.zeros(len(features))
    n_jobs = n_jobs if len(features) > 256 else 1
    parts = batches(len(features), n_jobs, largest=_ROWS_PER_TREE)
    in_threads(lambda part: _average(trees, features[part], out[part]), parts, n_jobs)
    return out


def apply(trees: Trees, features: np.ndarray) -> np.ndarray:
    """Trees × rows: the leaf that each row reaches, numbered within its tree."""
    return _apply(trees, as_features(features))


def predict_out_of_bag(trees: Trees, data: Training, growth: Growth, features: np.ndarray) -> np.ndarray:
    """For each training row, the mean of the trees that never saw it; NaN if all did."""
    return _out_of_bag(trees, data, growth, as_features(features))


@kernel
def _out_of_bag(trees: Trees, data: Training, growth: Growth, features: np.ndarray) -> np.ndarray:
    total, votes = np.zeros((2, len(features)))
    nodes, scratch = np.empty((2, len(features)), np.uint32)
    weight = np.empty(len(features), np.float32)
    for tree in range(len(trees.importance)):
        sample_rows(data, growth, tree, weight, scratch)
        descend(trees.routes[trees.bounds[tree] :], features, nodes, scratch)
        for row in range(len(features)):
            total[row] += (weight[row] == 0) * trees.contents[trees.bounds[tree] + nodes[row]].value
            votes[row] += weight[row] == 0
    return total / votes
