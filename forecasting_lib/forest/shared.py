"""Predictions of many forests from a few grown ones.

Tree count, depth, minimum split size and leaf count only cut a forest short, so all candidates that agree
on the other settings read the same trees. The idea comes from scikit-learn's issue 3652.
"""

from collections import OrderedDict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from forecasting_lib.compiled import kernel
from forecasting_lib.forest.grower import UNLIMITED, Cut, Growth, Training
from forecasting_lib.forest.params import resolve
from forecasting_lib.forest.trees import Trees, apply, as_features, grow

CACHE_BYTES = 2**30
_TREES_PER_BLOCK = 32
_CUTTING = ("max_depth", "min_samples_split", "max_leaf_nodes")


class SharedForests:
    """Predicts fixed validation rows exactly as a forest refitted with each candidate's params would.

    `extremes` lists, by parameter, the furthest values that candidates can take. Trees grow on demand, in
    blocks, and the blocks used longest ago make way when the cache would pass `cache_bytes`.
    """

    def __init__(
        self,
        training: Training,
        validation: np.ndarray,
        extremes: Mapping[str, Sequence[Any]],
        *,
        cache_bytes: int = CACHE_BYTES,
        n_jobs: int | None = None,
    ) -> None:
        self._training, self._validation, self._extremes = training, as_features(validation), extremes
        self._groups = int(training.group.max()) + 1
        self._cache_bytes, self._n_jobs = cache_bytes, n_jobs
        self._blocks: OrderedDict[tuple[Growth, Cut, range], tuple[np.ndarray, ...]] = OrderedDict()
        self._loosest: dict[tuple[Any, ...], Cut] = {}
        self.cached_bytes = 0

    def predict(self, params: Mapping[str, Any], seed: int) -> np.ndarray:
        growth, cut = resolve(params, self._training, self._groups, seed)
        count, loosest = int(params["n_estimators"]), self._loosest_cut(params, growth)
        most = max(self._extremes.get("n_estimators", [count]))
        total = np.zeros(len(self._validation))
        for first in range(0, count, _TREES_PER_BLOCK):
            block = self._block(growth, loosest, range(first, min(first + _TREES_PER_BLOCK, most)))
            _add_cut_trees(*block, count - first, *cut, total)
        return total / count

    def _loosest_cut(self, params: Mapping[str, Any], growth: Growth) -> Cut:
        """How far to grow, so that every candidate is a cut of the result."""
        key = (growth.min_leaf, *(params.get(name) for name in _CUTTING if name not in self._extremes))
        if key not in self._loosest:
            ends = [{name: end} for name in _CUTTING for end in self._extremes.get(name, ())]
            cuts = [resolve({**params, **end}, self._training, self._groups, 0)[1] for end in ends or [{}]]
            depths, splits, leaves = map(set, zip(*cuts, strict=True))
            most_leaves = max(leaves)
            # A tighter depth or split size frees leaves for later splits, so all of those must be ranked.
            if leaves != {UNLIMITED} and (most_leaves == UNLIMITED or len(depths) > 1 or len(splits) > 1):
                most_leaves = UNLIMITED - 1
            self._loosest[key] = Cut(max(depths), min(splits), most_leaves)
        return self._loosest[key]

    def _block(self, growth: Growth, cut: Cut, numbers: range) -> tuple[np.ndarray, ...]:
        key = (growth, cut, numbers)
        if block := self._blocks.get(key):
            self._blocks.move_to_end(key)
            return block
        trees = grow(self._training, growth, cut, numbers, self._n_jobs)
        block = self._blocks[key] = _paths(trees, apply(trees, self._validation), cut.leaves != UNLIMITED)
        self.cached_bytes += sum(array.nbytes for array in block)
        while self.cached_bytes > self._cache_bytes:
            self.cached_bytes -= sum(array.nbytes for array in self._blocks.popitem(last=False)[1])
        return block


@kernel
def _paths(trees: Trees, leaves: np.ndarray, ranked: bool) -> tuple[np.ndarray, ...]:
    """The splits as (node, depth, rows) in the order they were made, the nodes' values, bounds and leaves.

    Splits that no validation row passes are dropped, unless they compete for a limited number of leaves.
    """
    splits = np.empty((len(trees.routes) // 2, 3), np.uint32)
    values = np.empty(len(trees.routes))
    bounds = np.zeros(len(leaves) + 1, np.int64)
    for tree in range(len(leaves)):
        routes = trees.routes[trees.bounds[tree] : trees.bounds[tree + 1]]
        contents = trees.contents[trees.bounds[tree] :]
        passed = np.full(len(routes), ranked)
        for leaf in leaves[tree]:
            passed[leaf] = True
        for child in range(len(routes) - 1, 0, -1):
            passed[routes[child].parent] |= passed[child]
        renamed, depth = np.zeros((2, len(routes)), np.uint32)
        own_splits, own_values, kept = splits[bounds[tree] :], values[2 * bounds[tree] + tree :], 0
        own_values[0] = contents[0].value
        for left in range(1, len(routes), 2):
            node = routes[left].parent
            if passed[node]:
                own_splits[kept, 0], own_splits[kept, 1] = renamed[node], depth[node]
                own_splits[kept, 2] = contents[node].count
                for side in range(2):
                    renamed[left + side], depth[left + side] = 2 * kept + 1 + side, depth[node] + 1
                    own_values[2 * kept + 1 + side] = contents[left + side].value
                kept += 1
        bounds[tree + 1] = bounds[tree] + kept
        for row in range(leaves.shape[1]):
            leaves[tree, row] = renamed[leaves[tree, row]]
    return splits[: bounds[-1]].copy(), values[: 2 * bounds[-1] + len(leaves)].copy(), bounds, leaves


@kernel
def _add_cut_trees(
    splits: np.ndarray,
    values: np.ndarray,
    bounds: np.ndarray,
    leaves: np.ndarray,
    trees: int,
    max_depth: int,
    min_split: int,
    max_leaves: int,
    total: np.ndarray,
) -> None:
    """Replay each tree's splits under tighter limits, and add the value at which each row now stops."""
    stop = np.zeros(2 * np.diff(bounds).max() + 1, np.uint32)
    for tree in range(min(trees, len(leaves))):
        own_splits, own_values = splits[bounds[tree] : bounds[tree + 1]], values[2 * bounds[tree] + tree :]
        made = 1
        for rank in range(len(own_splits)):
            node, depth, rows = own_splits[rank, 0], own_splits[rank, 1], own_splits[rank, 2]
            above = stop[node]
            allowed = (depth < max_depth) & (rows >= min_split) & (made < max_leaves)
            made += allowed
            for child in (np.uint32(2 * rank + 1), np.uint32(2 * rank + 2)):
                stop[child] = above + allowed * (child - above)
        for row in range(len(total)):
            total[row] += own_values[stop[leaves[tree, row]]]
