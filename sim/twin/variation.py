"""How repeats differ: the departures of single cycles, summed up as conditions that the simulator draws."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from enose.core.arrays import Array, Ints, Mask
from enose.sim.spec import SHIFTS
from enose.sim.twin.clusters import find_clusters
from enose.sim.twin.departures import Departures, shifted
from enose.sim.twin.observed import Observed, means_by
from enose.sim.twin.shapes import Shapes
from enose.sim.twin.solver import Values

MOST_SHARED_CONDITIONS, MOST_OWN_CONDITIONS = 10, 5
EXPLAINED = 0.98
POOLED_REPEATS = 2
"""The weight, in repeats, of what all kinds show in the variation of one."""
OWN_SHIFTS = SHIFTS[:3]
"""Those in which a channel can also vary by itself."""


class Variants(NamedTuple):
    shares: Array
    levels: Array
    """[variant, condition]."""


@dataclass(frozen=True)
class Variation:
    loadings: Values
    """What a unit of each condition changes: [condition, channel], or [condition, 1] for a step."""
    of_groups: Mask
    """[condition]: it is drawn for each group, and not for each cycle."""
    spreads: Array
    """[kind, condition]: its standard deviation."""
    variants: dict[int, Variants]
    """For the kinds whose groups fall into clusters."""
    own: Values
    """[channel]: the standard deviations that are left."""

    def scaled(self, factors: Values) -> "Variation":
        """By a factor for each channel, on the changes that are named."""
        loadings, own = (
            {name: each * factors.get(name, 1) for name, each in table.items()}
            for table in (self.loadings, self.own)
        )
        return replace(self, loadings=loadings, own=own)

    def variances(self, name: str) -> Array:
        """[kind, channel]: of one change, from repeat to repeat."""
        if name not in self.loadings:
            return np.zeros((len(self.spreads), 1))
        variances = self.spreads**2 @ self.loadings[name] ** 2 + self.own.get(name, 0) ** 2
        for kind, (shares, levels) in self.variants.items():
            variances[kind] += shares @ (levels @ self.loadings[name]) ** 2
        return np.asarray(variances)

    def draw(self, kind: int, pairs: int) -> Values:
        """Changes for cycles of a kind. Opposite pairs, and variants in their shares, keep chance small."""
        rng = np.random.default_rng(kind)

        def normals(width: int) -> Array:
            drawn = rng.standard_normal((pairs, width))
            drawn /= np.sqrt((drawn**2).mean(axis=0))
            return np.vstack([drawn, -drawn])

        levels = self.spreads[kind] * normals(len(self.of_groups))
        if variants := self.variants.get(kind):
            chosen = np.searchsorted(np.cumsum(variants.shares), (np.arange(pairs) + 0.5) / pairs)
            levels += variants.levels[np.tile(chosen, 2)]
        changes = {name: levels @ loadings for name, loadings in self.loadings.items()}
        return changes | {name: changes[name] + sd * normals(len(sd)) for name, sd in self.own.items()}


def no_variation(kinds: int) -> Variation:
    return Variation({}, np.zeros(0, bool), np.zeros((kinds, 0)), {}, {})


class _Found(NamedTuple):
    """Some conditions. A row of `loadings` holds all changes side by side."""

    loadings: Array
    of_groups: bool
    spreads: Array
    variants: dict[int, Variants]


def summarise(observed: Observed, shapes: Shapes, departures: Departures) -> Variation:
    """Principal components between groups, shared and each kind's own, and then within groups."""
    names, count = list(departures.changes), len(observed.kinds)
    changes, to_effects = np.hstack(list(departures.changes.values())), _effects(observed, shapes, departures)
    _, firsts, groups = np.unique(
        observed.group_of[departures.cycles], return_index=True, return_inverse=True
    )
    of_groups, kinds = means_by(groups, changes), departures.kinds[firsts]
    found: list[_Found] = []
    left = np.zeros(changes.shape[1])
    repeats = np.bincount(kinds, minlength=count)
    if (is_repeated := repeats[kinds] > 1).any():
        between = (of_groups - means_by(kinds, of_groups)[kinds])[is_repeated]
        found, left = _between(between, kinds[is_repeated], repeats, to_effects)
    if len(firsts) < len(groups):
        shared, rest = _shared(changes - of_groups[groups], departures.kinds, count, to_effects)
        found, left = [*found, shared._replace(of_groups=False)], left + rest
    if not found:
        return no_variation(count)
    ends = np.cumsum([change.shape[1] for change in departures.changes.values()])[:-1]
    sizes = np.cumsum([0, *(len(each.loadings) for each in found)])
    variants = {
        kind: Variants(shares, np.pad(levels, ((0, 0), (first, sizes[-1] - first - levels.shape[1]))))
        for each, first in zip(found, sizes, strict=False)
        for kind, (shares, levels) in each.variants.items()
    }
    own = dict(zip(names, np.split(np.sqrt(left), ends), strict=True))
    return Variation(
        dict(zip(names, np.hsplit(np.vstack([each.loadings for each in found]), ends), strict=True)),
        np.repeat([each.of_groups for each in found], np.diff(sizes)),
        np.hstack([each.spreads for each in found]),
        variants,
        {name: own[name] for name in OWN_SHIFTS},
    )


def _effects(observed: Observed, shapes: Shapes, departures: Departures) -> Array:
    """A matrix that makes the length of a row of changes its effect on the curves, over their spread.

    Changes that undo each other then count for little, however large they are.
    """
    bench, kinds, nudge = shapes.bench, np.arange(len(observed.kinds)), 0.1
    usual, spread = bench.curves(shapes.values), np.fmax(observed.spread, 1e-6 * bench.readout.top)
    nudged = (
        shifted(shapes.values, {name: np.full((len(kinds), 1), nudge)}, kinds) for name in departures.changes
    )
    slopes = np.array([(bench.curves(values) - usual) / (nudge * spread) for values in nudged])
    products = np.einsum("aktc,bktc->cab", slopes, slopes) / usual[..., 0].size
    widths = [change.shape[1] for change in departures.changes.values()]
    places = np.cumsum([0, *widths[:-1]]) + np.minimum(
        np.arange(len(spread))[:, None], np.subtract(widths, 1)
    )
    gram = np.zeros((sum(widths), sum(widths)))
    np.add.at(gram, (places[:, :, None], places[:, None, :]), products)
    squares, axes = np.linalg.eigh(gram)
    return np.asarray(axes * np.sqrt(np.maximum(squares, 0)) @ axes.T)


def _components(changes: Array, to_effects: Array, most: int) -> tuple[Array, Array]:
    """Those that move the curves most, as scores of unit variance and their loadings."""
    scores, sizes, _ = np.linalg.svd(changes @ to_effects, full_matrices=False)
    needed = int(np.searchsorted(np.cumsum(sizes**2), EXPLAINED * np.sum(sizes**2))) + 1
    scores = scores[:, : min(needed, most)] * np.sqrt(len(changes))
    return scores, scores.T @ changes / len(changes)


def _shared(changes: Array, kinds: Ints, count: int, to_effects: Array) -> tuple[_Found, Array]:
    """Conditions for all kinds, each at its own strength, and the variances that they leave."""
    scores, loadings = _components(changes, to_effects, MOST_SHARED_CONDITIONS)
    squares, repeats = np.zeros((count, len(loadings))), np.bincount(kinds, minlength=count)[:, None]
    np.add.at(squares, kinds, scores**2)
    # A mean of standard deviations, so that one wild kind does not widen all the others.
    seen = repeats[:, 0] > 0
    usual = np.average(np.sqrt(squares[seen] / repeats[seen]), axis=0, weights=np.sqrt(repeats[seen, 0])) ** 2
    spreads = np.sqrt((squares + POOLED_REPEATS * usual) / (repeats + POOLED_REPEATS))
    # Drawn apart, what is left would no longer cancel. So it is cut down to the effect that it had.
    rest = changes - scores @ loadings
    variances = (rest**2).mean(axis=0)
    apart = variances @ (to_effects**2).sum(axis=1)
    together = ((rest @ to_effects) ** 2).sum() / len(rest)
    return _Found(loadings, True, spreads, {}), variances * min(together / max(apart, 1e-30), 1)


def _between(changes: Array, kinds: Ints, repeats: Ints, to_effects: Array) -> tuple[list[_Found], Array]:
    """The more groups a kind has, the more of its variation is its own."""
    changes = changes * np.sqrt(repeats / np.maximum(repeats - 1, 1))[kinds, None]
    own_shares = np.where(repeats > 2, (repeats - 1) / (repeats - 1 + POOLED_REPEATS), 0)
    pooled_shares, found = 1 - own_shares, []
    for kind in np.flatnonzero(own_shares).tolist():
        scores, loadings = _components(changes[kinds == kind], to_effects, MOST_OWN_CONDITIONS)
        spreads, variants = np.zeros((len(repeats), len(loadings))), {}
        spreads[kind] = np.sqrt(own_shares[kind])
        effects = scores @ loadings @ to_effects
        if (clusters := find_clusters(effects)).any():
            centres, freedom = means_by(clusters, scores), len(scores) - clusters.max() - 1
            within = ((scores - centres[clusters]) ** 2).sum(axis=0) / freedom * (1 - 1 / len(scores))
            weights = ((loadings @ to_effects) ** 2).sum(axis=1)
            spreads[kind] *= np.sqrt(within)
            pooled_shares[kind] *= np.average(within, weights=weights)
            variants = {kind: Variants(np.bincount(clusters) / len(clusters), centres)}
        found.append(_Found(loadings, True, spreads, variants))
    shared, left = _shared(changes, kinds, len(repeats), to_effects)
    spreads = np.sqrt(pooled_shares)[:, None] * shared.spreads
    return [shared._replace(spreads=spreads), *found], left * pooled_shares[kinds].mean()
