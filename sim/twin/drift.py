"""Drift, from the times of the cycles."""

from dataclasses import replace

import numpy as np
from scipy.optimize import nnls

from enose.core.arrays import Array
from enose.core.features.windows import divide
from enose.rig.plan import SECONDS_PER_DAY
from enose.sim.spec import SHIFTS
from enose.sim.twin.departures import Departures
from enose.sim.twin.parts import Drift, Parts
from enose.sim.twin.scenario_tables import protocol_table, sample_tables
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
    rest_s = protocol_table(observed, parts.shapes).get("rest_s", 0)
    span_days, cycles = np.nanmax(days) - np.nanmin(days), len(observed.signal)
    if not stated_protocol(observed) and rest_s * cycles / SECONDS_PER_DAY > span_days:
        return parts
    # The twin measures on as many days, but one after the other, so it may drift less than the rig did.
    run_days = cycles * (rest_s + observed.signal.shape[1] / observed.rate_hz) / SECONDS_PER_DAY
    run_days = max(run_days, *(table.get("days", 1) - 1 for table in sample_tables(observed)))
    covered = min(run_days / span_days, 1)
    left = {SHIFTS[0]: np.sqrt(1 - covered * baseline[1]), SHIFTS[1]: np.sqrt(1 - covered * sensitivity[1])}
    return replace(parts, drift=Drift(baseline[0], sensitivity[0], left))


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
