"""Drift, from the times of the cycles."""

from dataclasses import replace

import numpy as np
from scipy.optimize import nnls

from enose.core.arrays import Array
from enose.core.features.windows import divide
from enose.rig.plan import SECONDS_PER_DAY
from enose.sim.spec import SHIFTS
from enose.sim.twin.departures import Departures
from enose.sim.twin.parts import Parts
from enose.sim.twin.scenario_tables import protocol_table
from enose.sim.twin.timing import stated_protocol

LEAST_CYCLES_FOR_DRIFT = 10


def with_drift(parts: Parts, departures: Departures) -> Parts:
    """Moves variation that grows with time into drift, unless the twin's run outlasts the real one."""
    observed = parts.observed
    started = observed.recording["started_at"].values[departures.cycles]
    days = (started - np.datetime64("2000-01-01")) / np.timedelta64(1, "D")
    baseline, sensitivity = (fit_drift(days, departures.changes[name]) for name in SHIFTS[:2])
    if not (baseline and sensitivity):
        return parts
    rest_days = (
        0 if stated_protocol(observed) else protocol_table(observed, parts.shapes)["rest_s"] / SECONDS_PER_DAY
    )
    if rest_days * len(observed.signal) > np.nanmax(days) - np.nanmin(days):
        return parts
    left = {SHIFTS[0]: np.sqrt(1 - baseline[1]), SHIFTS[1]: np.sqrt(1 - sensitivity[1])}
    variation = parts.variation.scaled(left)
    return replace(parts, variation=variation, baseline_drift=baseline[0], sensitivity_drift=sensitivity[0])


def fit_drift(days: Array, departures: Array) -> tuple[Array, Array] | None:
    """A random walk in departures[cycle, channel]: its size per root day, and its share of their variance.

    The squared change between two cycles grows with the time between them. None without enough times.
    """
    timed = np.flatnonzero(np.isfinite(days))
    if len(np.unique(days[timed])) < LEAST_CYCLES_FOR_DRIFT:
        return None
    first, second = (timed[each] for each in np.triu_indices(len(timed), 1))
    gaps = np.abs(days[first] - days[second])
    bins = np.array_split(np.argsort(gaps), np.geomspace(len(timed), len(gaps), 8)[:-1].astype(int))
    changes = np.array([((departures[first[b]] - departures[second[b]]) ** 2).mean(axis=0) for b in bins])
    design = np.array([(1, gaps[b].mean()) for b in bins])
    # A record holds few long gaps that do not overlap, so they say less.
    independent = np.minimum(gaps.max() / np.maximum(design[:, 1:], 1e-9), len(timed))
    weights = np.sqrt(independent) / np.maximum(changes, 1e-18)
    rates = np.array([nnls(design * w[:, None], c * w)[0] for c, w in zip(changes.T, weights.T, strict=True)])
    walked = rates[:, 1] * gaps.mean()
    return np.sqrt(rates[:, 1]), np.nan_to_num(divide(walked, walked + rates[:, 0]))
