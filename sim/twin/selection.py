"""Choosing the model of the mean curves: the steps, then the plainest model, then what else they need."""

from dataclasses import replace

import numpy as np

from enose.core.arrays import Array, Mask
from enose.core.features.windows import divide
from enose.sim.twin.guesses import FITTED_STEPS, first_guess, further_parts, liquid
from enose.sim.twin.observed import Observed
from enose.sim.twin.shapes import Shapes
from enose.sim.twin.timing import Timing, possible_timings
from enose.sim.twin.warping import is_lateness, late_name

WORTHWHILE_PART, WORTHWHILE_STEP = 0.97, 0.93
"""Each is added to the model only if it leaves less than this share of the error."""
PROMISING_PART = 0.995
"""One that leaves more after a few iterations is given up."""
TRIAL_KINDS, TRIAL_CHANNELS = 6, 8
FULL_HEADROOM = 0.002
TOLERATED_FOR_FULL = 2.0
"""The factor on a channel's error beyond which its top is not taken for the supply."""


def plain_shapes(observed: Observed, timing: Timing, target: Array | None = None) -> Shapes:
    """The plainest model, fitted to the mean curves or to `target` in their place."""
    first = first_guess(observed, timing)
    return _with_full_dividers(
        _with_best_signs(first if target is None else replace(first, target=target)).solved(20)
    )


def enriched(observed: Observed, shapes: Shapes) -> Shapes:
    shapes = shapes.solved(15)  # or a part would get the credit for these iterations
    for part in further_parts(observed, shapes):
        start = shapes
        if any(map(is_lateness, part)):  # or each would make up for the other
            start = replace(shapes, priors={n: p for n, p in shapes.priors.items() if n not in FITTED_STEPS})
        if (trial := start.solved(5, **part)).score >= PROMISING_PART * shapes.score:
            continue
        if (richer := trial.solved(10)).score < WORTHWHILE_PART * shapes.score:
            shapes = _with_usual_steps(richer)
    return shapes.solved(25)


def _with_usual_steps(shapes: Shapes) -> Shapes:
    """A fitted step moves to where it usually begins, so that kinds are as often early as late."""
    values = dict(shapes.values)
    for stage in shapes.bench.timing(values).stages:
        if stage.name in set(FITTED_STEPS) & set(values) and (late := late_name(stage)) in values:
            usual = np.rint(values[late].mean())
            values[stage.name], values[late] = values[stage.name] + usual, values[late] - usual
    return replace(shapes, values=values)


def _with_full_dividers(shapes: Shapes) -> Shapes:
    """Values that crowd under a top have met the supply. Mean curves stay lower, and hide that."""
    if not (is_crowded := shapes.bench.readout.is_crowded).any():
        return shapes

    def held(chosen: Mask) -> Shapes:
        free = shapes.priors["headroom"]
        return shapes.solved(12, headroom=replace(free, high=np.where(chosen, FULL_HEADROOM, free.high)))

    trial = held(is_crowded)
    agrees = is_crowded & (trial.errors < TOLERATED_FOR_FULL * shapes.errors)
    return trial if (agrees == is_crowded).all() else held(agrees)


def _with_best_signs(first: Shapes) -> Shapes:
    """Recovery from the cycle before can pass for an oxidising gas, so each is also tried as reducing."""
    seen = first.solved(8)
    if (signs := first.values["sign"]).min() > 0:
        return seen
    plain = replace(first, values=first.values | {"sign": np.abs(signs)}).solved(8)
    costs = [(seen.problem.misfit(each.values) ** 2).sum(axis=1) for each in (seen, plain)]
    signs = np.where(costs[0] < WORTHWHILE_STEP**2 * costs[1], signs, 1.0)
    return replace(first, values=first.values | {"sign": signs}).solved(8)


def best_timing(observed: Observed) -> Timing:
    """Each is tried on the kinds and channels that move most. A further step must be worth its while."""
    if len(timings := possible_timings(observed)) == 1:
        return timings[0]
    moves = np.nan_to_num(np.fmax.reduce(observed.means, axis=1) - np.fmin.reduce(observed.means, axis=1))
    kinds = np.argsort(-(moves / np.maximum(moves.max(axis=0), 1e-30)).mean(axis=1))[:TRIAL_KINDS]
    roughness = np.nanmean(np.abs(np.diff(observed.means, 2, axis=1)), axis=(0, 1))
    clearest = np.argsort(-np.nan_to_num(divide(moves[kinds].mean(axis=0), roughness)))[:TRIAL_CHANNELS]
    few = observed.cycles(np.flatnonzero(np.isin(observed.kind_of, kinds)))
    few = few.channels(np.isin(np.arange(moves.shape[1]), clearest) & few.responds)
    trials = [first_guess(few, timing).solved(4) for timing in timings]
    trials = [trial.solved(10, **liquid(trial)) for trial in trials]
    # A hold counts twice, as it brings a draught on every channel with it.
    steps = [len(each.stages) + any(stage.name == "hold" for stage in each.stages) for each in timings]
    scores = [trial.score / WORTHWHILE_STEP**count for trial, count in zip(trials, steps, strict=True)]
    best = trials[int(np.argmin(scores))]
    found = best.bench.timing(best.values)
    guessed = zip(timings[int(np.argmin(scores))].stages, found.stages, strict=True)
    return found._replace(stages=tuple(old._replace(first_frame=new.first_frame) for old, new in guessed))
