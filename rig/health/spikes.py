"""Small spikes in the steps where the signal is smooth, by a filter that is matched to them."""

import numpy as np
from scipy.ndimage import correlate1d
from scipy.special import stdtrit

from enose.core.arrays import Floats
from enose.core.detectors.traces import MAX_SPIKE_FRAMES
from enose.rig.health.settings import EMPTY, LOADED, SOAK, SWITCHING
from enose.rig.health.trace import Trace

FLANK = np.array([0.2, 0.3, 0.5])
"""Weights of the frames before a spike. With 1/f noise, the nearest says most."""
BLOCK_S, BLOCK_FRAMES = 100.0, 200
"""A divider's noise changes with its level, so it is measured anew after both of these."""
CHANCE_SPIKES = 3e-4
"""How many white noise alone would give in a whole check."""
INDEPENDENT_SHARE, TRIMMED_SPREADS = 0.6, 4.5
CONTEXT_FRAMES, CONTEXT_RATIO = 15, 1.8


def tallest_spikes(trace: Trace, least: Floats) -> Floats:
    """[channel]: the height of the tallest spike above `least`, or 0."""
    tallest, chance = np.zeros(len(least)), CHANCE_SPIKES / (MAX_SPIKE_FRAMES * trace.values.size)
    blocks, is_searched = [], np.ones(len(trace.values), bool)
    is_searched[:CONTEXT_FRAMES] = is_searched[-CONTEXT_FRAMES - MAX_SPIKE_FRAMES :] = False
    is_searched[np.flatnonzero(trace.during(LOADED))[:MAX_SPIKE_FRAMES]] = False  # the lid was just open
    for steps in ((EMPTY, LOADED), (SWITCHING, SOAK)):
        if len(frames := np.flatnonzero(trace.during(*steps) & is_searched)) >= CONTEXT_FRAMES:
            blocks += np.array_split(
                frames, max(len(frames) // max(trace.frames_in(BLOCK_S), BLOCK_FRAMES), 1)
            )
    for width in range(1, MAX_SPIKE_FRAMES + 1):
        heights = np.abs(_heights(trace.values, width))
        for frames in blocks:
            spreads = -stdtrit(INDEPENDENT_SHARE * len(frames), chance / 2)
            block = heights[frames]
            for row, channel in np.argwhere(block > np.maximum(spreads * _scatter(block), least)):
                near = slice(frames[row] - CONTEXT_FRAMES, frames[row] + width + CONTEXT_FRAMES)
                is_taller = block[row, channel] > tallest[channel]
                if is_taller and _stands_alone(trace.values[near, channel], heights[near, channel]):
                    tallest[channel] = block[row, channel]
    return tallest


def _heights(values: Floats, width: int) -> Floats:
    """Row t: the mean of `width` frames from t on, less that of the frames on both sides."""
    weights = np.concatenate([-FLANK / 2, np.full(width, 1 / width), -FLANK[::-1] / 2])
    origin = len(FLANK) - len(weights) // 2
    return np.asarray(correlate1d(values, weights, axis=0, mode="nearest", origin=origin))


def _scatter(heights: Floats) -> Floats:
    """The root mean square, without the spikes themselves."""
    is_noise = heights <= TRIMMED_SPREADS * np.sqrt(np.pi / 2) * heights.mean(axis=0)
    return np.asarray(np.sqrt((heights**2).mean(axis=0, where=is_noise)))


def _stands_alone(values: Floats, heights: Floats) -> bool:
    """Whether the middle of these frames is a spike, and no burst of noise, corner or edge."""
    height, reach = heights[CONTEXT_FRAMES], len(FLANK) + MAX_SPIKE_FRAMES
    is_aside = np.abs(np.arange(len(heights)) - CONTEXT_FRAMES) >= reach
    before, top, after = np.split(values, [CONTEXT_FRAMES, -CONTEXT_FRAMES])
    slopes = np.array([np.median(side[reach:] - side[:-reach]) / reach for side in (before, after)])
    rise = slopes.mean() * (len(top) + len(FLANK)) / 2
    up = top.mean() - before[-len(FLANK) :] @ FLANK - rise
    down = top.mean() - after[: len(FLANK)] @ FLANK[::-1] + rise
    comes_back = up * down > 0 and min(abs(up), abs(down)) > height / 2
    is_straight = np.ptp(slopes) < height / reach
    return bool(comes_back and is_straight and height > CONTEXT_RATIO * heights[is_aside].max())
