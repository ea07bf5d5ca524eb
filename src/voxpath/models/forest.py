"""A scikit-learn random forest, kept as arrays so that a saved model holds no pickle."""

import numpy as np

from voxpath.arrays import Array, Arrays

MAX_DEPTH = 32


def fit_forest(x: Array, y: Array, weights: Array, *, trees: int, leaf: int, seed: int) -> Arrays:
    """Grow the trees and lay their nodes end to end. A leaf's children are itself."""
    from sklearn.ensemble import RandomForestClassifier

    forest = RandomForestClassifier(
        trees, max_depth=MAX_DEPTH, min_samples_leaf=leaf, random_state=seed
    )
    grown = [estimator.tree_ for estimator in forest.fit(x, y, weights).estimators_]
    roots = np.cumsum([0] + [tree.node_count for tree in grown[:-1]])
    children = []
    for root, tree in zip(roots, grown, strict=True):
        pairs = np.column_stack([tree.children_left, tree.children_right])
        children.append(root + np.where(pairs < 0, np.arange(len(pairs))[:, None], pairs))
    return {
        "roots": roots,
        "children": np.concatenate(children),
        "feature": np.concatenate([tree.feature for tree in grown]).clip(0),
        "threshold": np.concatenate([tree.threshold for tree in grown]),
        "value": np.concatenate([tree.value[:, 0] for tree in grown]),
    }


def forest_probabilities(state: Arrays, x: Array) -> Array:
    """Walk every tree at once."""
    x = x.astype(np.float32)
    rows, nodes = np.arange(len(x))[:, None], np.tile(state["roots"], (len(x), 1))
    for _ in range(MAX_DEPTH):
        right = x[rows, state["feature"][nodes]] > state["threshold"][nodes]
        nodes, before = state["children"][nodes, right.astype(int)], nodes
        if (nodes == before).all():
            break
    return np.asarray(state["value"][nodes].mean(axis=1))
