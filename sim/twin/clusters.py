"""Whether the repeats of a kind fall into clusters, as those from a few batches or sittings do."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, ward

from enose.core.arrays import Array, Ints

MOST_CLUSTERS, LEAST_MEMBERS, REPEATS_PER_CLUSTER = 4, 2, 3
TRIALS, BY_CHANCE = 60, 0.1


def find_clusters(rows: Array) -> Ints:
    """A code for each of the centred rows: all 0, unless one normal cloud would seldom split as well."""
    codes, most = np.zeros(len(rows), int), min(-(-len(rows) // REPEATS_PER_CLUSTER), MOST_CLUSTERS)
    if len(rows) < 2 * REPEATS_PER_CLUSTER or not rows.any():
        return codes
    scores, sizes, _ = np.linalg.svd(rows, full_matrices=False)
    sizes = sizes[sizes > 1e-6 * sizes[0]]
    tree, rng = ward(scores[:, : len(sizes)] * sizes), np.random.default_rng(0)
    clouds = rng.standard_normal((TRIALS, len(rows), len(sizes)))
    # Each has just the spread of the rows along each axis, so only its shape differs.
    clouds = np.linalg.qr(clouds - clouds.mean(axis=1, keepdims=True))[0] * sizes
    by_chance, left = np.array([_left(ward(cloud)) for cloud in clouds]), _left(tree)
    best = np.inf
    for count in range(2, most + 1):
        found, usual = fcluster(tree, count, "maxclust") - 1, by_chance[:, count - 1]
        is_real = (usual <= left[count - 1]).mean() <= BY_CHANCE and np.bincount(found).min() >= LEAST_MEMBERS
        if is_real and (ratio := left[count - 1] / np.median(usual)) < best:
            codes, best = found, ratio
    return codes


def _left(tree: Array) -> Array:
    """Twice the sum of squares within 1, 2, ... clusters."""
    return np.cumsum(tree[:, 2] ** 2)[::-1]
