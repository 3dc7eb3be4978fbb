"""A forest's whole predictive distribution, from the training rows that share a leaf (Meinshausen 2006)."""

from typing import NamedTuple, Self

import numpy as np

from forecasting_lib.compiled import kernel
from forecasting_lib.forest.binning import BINS
from forecasting_lib.forest.trees import Trees, apply

# A leaf keeps this many evenly spaced quantiles of its members, and each tree other ones. Then all that a
# prediction needs of a leaf is 32 bytes, which is one fetch from memory however many members it had.
PICKS = 16
_LEAF = np.dtype([("sums", "f4", 4), ("picks", "u1", PICKS)])
_FIRST_PICK = _LEAF.itemsize - PICKS


class QuantileForest(NamedTuple):
    trees: Trees  # only their routes
    outcomes: np.ndarray  # ascending
    # By node. `picks` are positions in `outcomes`. `sums` are the members' mean weight, mean weight times amount,
    # and mean weight times its square.
    leaves: np.ndarray

    @classmethod
    def of(cls, trees: Trees, outcome: np.ndarray, amount: np.ndarray, weight: np.ndarray) -> Self:
        """`trees` must have their members. Neither `outcome` nor `amount` need be what they were grown on."""
        order, rank = outcome.argsort(kind="stable"), np.empty(len(outcome))
        rank[order] = (np.arange(len(outcome)) + 0.5) / len(outcome)
        # Narrower bins toward both ends, where the values spread out.
        _, codes = np.unique((np.arccos(1 - 2 * rank) / np.pi * BINS).astype(np.uint8), return_inverse=True)
        leaves = np.zeros(len(trees.routes), _LEAF)
        _summarise_leaves(
            trees, order, codes.astype(np.uint8), amount, weight, leaves["sums"], leaves["picks"]
        )
        routes = trees._replace(contents=trees.contents[:0].copy(), members=trees.members[:0].copy())
        return cls(routes, np.bincount(codes, outcome) / np.bincount(codes), leaves)

    def predict(self, features: np.ndarray, levels: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The outcome's quantiles (rows × ascending levels), and the amount's mean and standard deviation."""
        nodes = apply(self.trees, features)
        nodes += self.trees.bounds[:-1, None].astype(np.uint32)
        cells = self.leaves.view(np.uint8).reshape(len(self.leaves), -1)
        codes, sums = _distribution(nodes, cells.view(np.float32), cells, levels)
        # Divided only now: a weighted mean within each small leaf would be biased.
        mean, square = sums.T[1:] / sums.T[0]
        return self.outcomes[codes], mean, np.sqrt(np.maximum(square - mean**2, 0))


@kernel
def _summarise_leaves(
    trees: Trees,
    order: np.ndarray,
    codes: np.ndarray,
    amount: np.ndarray,
    weight: np.ndarray,
    sums: np.ndarray,
    picks: np.ndarray,
) -> None:
    """`order` has the rows from the lowest code to the highest."""
    leaf_of, ordered = np.empty(len(order), np.int32), np.empty(len(order), np.uint8)
    for tree in range(len(trees.members)):
        first, last = trees.bounds[tree], trees.bounds[tree + 1]
        leaves = first + np.flatnonzero(trees.routes["left"][first:last] == 0)
        ends, leaf_of[:] = np.empty(len(leaves), np.uint32), -1
        for place, node in enumerate(leaves):
            leaf = trees.contents[node]
            ends[place], total, product, square = leaf.start, 0.0, 0.0, 0.0
            for member in range(leaf.start, leaf.start + leaf.count):
                row = trees.members[tree, member]
                leaf_of[row], term = place, weight[row] / leaf.count
                total, product, square = (
                    total + term,
                    product + term * amount[row],
                    square + term * amount[row] ** 2,
                )
            sums[node, 0], sums[node, 1], sums[node, 2] = total, product, square
        for row in order:
            if leaf_of[row] >= 0:
                ordered[ends[leaf_of[row]]] = codes[row]
                ends[leaf_of[row]] += 1
        offset = (tree + 0.5) / len(trees.members)
        for node in leaves:
            leaf = trees.contents[node]
            for pick in range(PICKS):
                picks[node, pick] = ordered[leaf.start + int((pick + offset) / PICKS * leaf.count)]


@kernel
def _distribution(
    nodes: np.ndarray, as_floats: np.ndarray, as_bytes: np.ndarray, levels: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """From trees × rows of leaves, and two views of all leaves: each row's code at each level, and its sums."""
    trees, rows = nodes.shape
    found, sums = np.empty((rows, len(levels)), np.uint8), np.empty((rows, 3))
    counts, needed = np.zeros(BINS, np.int32), np.ceil(levels * trees * PICKS).astype(np.int32)
    for row in range(rows):
        total = product = square = 0.0
        for tree in range(trees):  # a loop of its own, so that the processor fetches all the leaves at once
            node = nodes[tree, row]
            total, product, square = (
                total + as_floats[node, 0],
                product + as_floats[node, 1],
                square + as_floats[node, 2],
            )
        sums[row, 0], sums[row, 1], sums[row, 2] = total, product, square
        for tree in range(trees):
            node = nodes[tree, row]
            for pick in range(PICKS):
                counts[as_bytes[node, _FIRST_PICK + pick]] += 1
        reached, code = counts[0], np.uint64(0)
        for which in range(len(levels)):
            while reached < needed[which]:
                code += np.uint64(1)
                reached += counts[code]
            found[row, which] = code
        counts[:] = 0
    return found, sums
