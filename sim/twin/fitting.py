"""From cycles to a twin: the mean curves, their variation and noise, then corrections for how they add up."""

from dataclasses import replace

import numpy as np

from enose.core.arrays import Array
from enose.core.features.windows import divide
from enose.sim.spec import SHIFTS
from enose.sim.twin.departures import fit_departures, punctual_means, shifted
from enose.sim.twin.drift import with_drift
from enose.sim.twin.noise import fit_noise
from enose.sim.twin.observed import Observed
from enose.sim.twin.parts import Parts
from enose.sim.twin.readout import resolutions
from enose.sim.twin.selection import best_timing, enriched, plain_shapes
from enose.sim.twin.timing import runs_back_to_back, stated_protocol
from enose.sim.twin.twin import Twin
from enose.sim.twin.variation import no_variation, summarise
from enose.sim.twin.warping import is_lateness

ROUNDS = 3
DRAWN_VALUES, LEAST_PAIRS, MOST_PAIRS = 1_000_000, 16, 64


def fit_twin(observed: Observed) -> Twin:
    gas = observed.channels(observed.responds)
    timing = best_timing(gas)
    shapes = plain_shapes(gas, timing)
    rough = None if stated_protocol(gas) else fit_departures(gas, shapes)
    if rough and any(late.std() > shapes.bench.stride / 2 for late in rough.lateness.values()):
        shapes = plain_shapes(gas, timing, punctual_means(gas, shapes, rough))
    shapes = enriched(gas, shapes)
    departures = fit_departures(gas, shapes, rough)
    variation = no_variation(len(gas.kinds))
    if departures:
        # Back to back, the residue varies with the cycle before, and the twin makes that by itself.
        left_out = "residue_shift" * runs_back_to_back(gas)
        changes = {name: change for name, change in departures.changes.items() if name != left_out}
        variation = summarise(gas, shapes, replace(departures, changes=changes))
    steps = resolutions(observed)
    parts = Parts(observed, shapes, variation, fit_noise(observed, shapes, departures, steps), steps)
    for _ in range(ROUNDS):
        parts = _corrected(parts, gas, shapes.target)
    return Twin(with_drift(parts, departures) if departures else parts)


def _corrected(parts: Parts, gas: Observed, target: Array) -> Parts:
    """The mean of varying cycles with carry-over is not the curve of one clean cycle. Aim off by the gap."""
    shapes, points = parts.shapes, slice(None, None, parts.shapes.bench.stride)
    if runs_back_to_back(gas):
        # The twin makes its own carry-over, so a correction that went into the fitted one would be lost.
        shapes = replace(shapes, priors={name: p for name, p in shapes.priors.items() if name != "carried"})
    values = {name: value for name, value in shapes.values.items() if name != "chance"}
    calm, clean = Twin(parts).calm_run(), shapes.bench.curves(values)
    gaps, variances = calm.means[:, points] - clean, calm.variances[:, points]
    pairs = int(np.clip(DRAWN_VALUES // clean.size, LEAST_PAIRS, MOST_PAIRS))
    for kind in range(len(clean)) if parts.variation.loadings else ():
        changes, rows = parts.variation.draw(kind, pairs), np.full(2 * pairs, kind)
        drawn = shapes.bench.curves(shifted(values, changes, rows), rows)
        variances[kind] += drawn.var(axis=0, dtype=float)
        if any(map(is_lateness, changes)):  # the target is that of punctual cycles
            punctual = {name: change for name, change in changes.items() if not is_lateness(name)}
            drawn = shapes.bench.curves(shifted(values, punctual, rows), rows)
        gaps[kind] += drawn.mean(axis=0) - clean[kind]
    spread = spread_like(gas, variances + parts.noise.variances[parts.observed.responds], points)
    factors = np.clip(np.nan_to_num(divide(gas.spread, spread), nan=1), 0.5, 1.5)
    variation = parts.variation.scaled(dict.fromkeys(SHIFTS, factors))
    return replace(parts, shapes=replace(shapes, target=target - gaps).solved(8), variation=variation)


def spread_like(real: Observed, variances: Array, points: slice = slice(None)) -> Array:
    """[channel]: the spread for variances[kind, point, channel], weighted as in the real spread."""
    weights = real.counts[:, points] * (real.group_counts > 1)[:, None, None]
    return np.asarray(np.sqrt(divide((variances * weights).sum(axis=(0, 1)), weights.sum(axis=(0, 1)))))
