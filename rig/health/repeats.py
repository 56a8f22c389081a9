"""Frames that are copies of the one before, told from those that a quiet converter repeats by itself."""

import numpy as np
from scipy.special import ndtr

from enose.core.arrays import Floats, Mask

CHANCE_REPEATS = 1e-3
"""Repeats are counted only in frames where chance would give fewer than this in the whole check."""
NOISE_FRAMES, SLOPE_FRAMES = 30, 4
LEAST_SCATTER_CODES = 0.5


def repeated_frames(values: Floats, resolution: Floats) -> tuple[int, float]:
    """How many frames equal the one before on every channel, and in what share of frames that would show."""
    steps = np.diff(values[:, ~np.isnan(values).all(axis=0)], axis=0)
    is_same = steps == 0
    is_repeat = np.asarray(is_same.all(axis=1))
    chance = _chance_in_noise(is_same | np.isnan(steps), is_repeat)
    if chance.sum() > CHANCE_REPEATS:
        code = resolution[~np.isnan(values).all(axis=0)]
        chance = np.minimum(chance, _chance_on_a_slope(np.nan_to_num(steps[:, code > 0] / code[code > 0])))
    order = np.argsort(chance)
    telling = order[np.cumsum(chance[order]) <= CHANCE_REPEATS]
    return int(is_repeat[telling].sum()), len(telling) / len(steps)


def _chance_in_noise(is_same: Mask, is_repeat: Mask) -> Floats:
    """From how often each channel holds by itself, on the quieter side of the frame."""
    holds = _sums_beside(is_same & ~is_repeat[:, None], NOISE_FRAMES)
    frames = _sums_beside(~is_repeat[:, None], NOISE_FRAMES)
    return np.asarray(np.prod((holds + 1) / (frames + 1), axis=2).max(axis=0))


def _chance_on_a_slope(codes: Floats) -> Floats:
    """A channel that moves by a few codes in each frame, before and after, does not hold for one."""
    before, after = speeds = _sums_beside(codes, SLOPE_FRAMES) / SLOPE_FRAMES
    variances = _sums_beside(codes**2, SLOPE_FRAMES) / SLOPE_FRAMES - speeds**2
    speed = np.where(before * after > 0, np.abs(speeds).min(axis=0), 0)
    # Only the side before: the step after a repeat is a double one.
    scatter = np.sqrt(np.maximum(variances[0], LEAST_SCATTER_CODES**2))
    return np.asarray(np.where(speed > 0, ndtr((0.5 - speed) / scatter), 1).prod(axis=1))


def _sums_beside(rows: Floats | Mask, frames: int) -> Floats:
    """[2, row, column]: the sums of that many rows before each, and after it."""
    total = np.cumsum(np.pad(rows, ((frames + 1, frames), (0, 0))), axis=0, dtype=float)
    sums = total[frames:] - total[:-frames]
    return np.stack([sums[: len(rows)], sums[frames + 1 :]])
