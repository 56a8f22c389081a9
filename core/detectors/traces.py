"""Compiled tests on one channel of one cycle. NaN stands for a value that is already ruled out."""

import numpy as np
from numba import njit

from enose.core.arrays import Floats, Mask

# The ends of 32-bit integers, as float64 and float32 hold them; and SCPI's overload reading of 9.9e37.
LARGE_CODES = (2.0**32 - 1, 2.0**32, 2.0**31 - 1, 2.0**31)
OVERLOAD = 9.8e37
# Readings that loggers write for "no value", and that a real signal can also reach.
SMALL_CODES = (65535.0, 32767.0, -32768.0, -9999.0, -999.0)
MAX_SPIKE_FRAMES = 3
SPIKE_NOISES = 6.5
SPIKE_CONTEXT_STEPS = 4


@njit(cache=True)
def smallest_step(trace: Floats) -> float:
    """The least change between non-zero neighbours, which bounds the resolution; infinite without one."""
    least = np.inf
    for t in range(1, len(trace)):
        step = abs(trace[t] - trace[t - 1])
        if 0 < step < least and trace[t] != 0 and trace[t - 1] != 0:
            least = step
    return least


@njit(cache=True, fastmath={"reassoc"})
def _mean_up_to(sizes: Floats, limit: float) -> float:
    total = count = 0.0
    for i in range(len(sizes)):
        total += sizes[i] if sizes[i] <= limit else 0.0
        count += 1.0 if sizes[i] <= limit else 0.0
    return total / max(count, 1.0)


@njit(cache=True)
def white_noise(trace: Floats) -> float:
    """The standard deviation of white noise, from second differences, with edges and spikes trimmed off."""
    bends, mean = np.empty(max(len(trace) - 2, 0)), np.inf
    for t in range(len(bends)):
        bend = abs(trace[t + 2] - 2 * trace[t + 1] + trace[t])
        bends[t] = bend if trace[t] * trace[t + 1] * trace[t + 2] != 0 else np.nan
    for _ in range(3):
        mean = _mean_up_to(bends, 5 * mean)
    return float(mean / np.sqrt(12 / np.pi))


@njit(cache=True)
def run_end(trace: Floats, start: int) -> int:
    stop = start + 1
    while stop < len(trace) and trace[stop] == trace[start]:
        stop += 1
    return stop


@njit(cache=True)
def _leap(trace: Floats, level: float, beside: int, outward: int) -> float:
    """How far short of `level` the signal stops on one side, after allowing for its trend."""
    if not 0 <= beside < len(trace) or np.isnan(trace[beside]):
        return 0.0
    distance, further = trace[beside] - level, beside + outward
    if 0 <= further < len(trace) and not np.isnan(trace[further]):
        approach = (trace[further] - trace[beside]) * np.sign(distance)
        return float(abs(distance) - 1.5 * max(approach, 0.0))
    return float(abs(distance))


@njit(cache=True)
def leaps_to_code(trace: Floats) -> Mask:
    """Runs of a logger's code that the signal jumps to from far away."""
    found, start = np.zeros(len(trace), np.bool_), 0
    while start < len(trace):
        level, stop = trace[start], start + 1
        if abs(level) >= 999 and level in SMALL_CODES:
            stop = run_end(trace, start)
            leap = max(_leap(trace, level, start - 1, -1), _leap(trace, level, stop, 1))
            found[start:stop] = leap > abs(level) / 4
        start = stop
    return found


@njit(cache=True)
def leaps_to_zero(trace: Floats, resolution: float, zero_is_usual: bool) -> Mask:
    """Runs of zeros that the signal did not travel to. Where zero is usual, noise may carry it there."""
    found = np.zeros(len(trace), np.bool_)
    zeros = (trace == 0).sum()
    if zeros == 0:
        return found
    is_at_rest = zero_is_usual and 2 * zeros > len(trace) - np.isnan(trace).sum()
    noise = white_noise(trace)
    reach = max(2.5 * resolution, 6 * noise - resolution) if zero_is_usual else 1.5 * resolution
    can_rest_at_zero = resolution > noise / 4 or not ((trace < 0).any() and (trace > 0).any())
    start = 0
    while start < len(trace):
        stop = start + 1
        if trace[start] == 0:
            stop = run_end(trace, start)
            into, out_of = _leap(trace, 0.0, start - 1, -1), _leap(trace, 0.0, stop, 1)
            has_two_ends = start > 0 and stop < len(trace)
            # A pulse may leap up from rest, and noise from a lone zero: those need a leap on both sides.
            needs_both = is_at_rest or (zero_is_usual and stop - start == 1)
            leap = min(into, out_of) if needs_both and has_two_ends else max(into, out_of)
            found[start:stop] = leap > reach or (stop - start > 2 and not can_rest_at_zero)
        start = stop
    return found


@njit(cache=True)
def _is_spike(steps: Floats, first: int, last: int, least: float) -> bool:
    """Whether steps[first] leaves the curve and steps[last] comes back to it."""
    before = steps[max(0, first - SPIKE_CONTEXT_STEPS) : first]
    around = np.concatenate((before, steps[last + 1 : last + 1 + SPIKE_CONTEXT_STEPS]))
    around = around[~np.isnan(around)]
    if len(around) < 3 or np.isnan(steps[first:last].sum()):
        return False
    slope = np.median(around)
    heights = np.cumsum(steps[first : last + 1] - slope)
    lowest = (heights[:-1] * np.sign(heights[0])).min()
    back = (heights[-2] - heights[-1]) * np.sign(heights[0])
    unrest = 2.5 * np.abs(around - slope).max()
    return bool(min(lowest, back) > max(least, unrest) and abs(heights[-1]) < 0.2 * lowest + 0.4 * least)


@njit(cache=True)
def spikes(trace: Floats, resolution: float) -> Mask:
    """Brief excursions far beyond the noise, the resolution and the curve's own movement."""
    found, steps = np.zeros(len(trace), np.bool_), trace[1:] - trace[:-1]
    least = max(SPIKE_NOISES * white_noise(trace), 4.5 * resolution)
    for first in range(len(steps) - 1):
        turn = 0.0
        for last in range(first + 1, min(first + 1 + MAX_SPIKE_FRAMES, len(steps))):
            size = abs(steps[first] - steps[last])
            turn = size if size > turn else turn
        if turn <= 1.5 * least:
            continue
        # On a slope a spike shows as a change of step, not as a large one.
        bend = steps[first] - steps[first - 1] if first and not np.isnan(steps[first - 1]) else steps[first]
        if found[first] or not abs(bend) > least / 2:
            continue
        for last in range(first + 1, min(first + 1 + MAX_SPIKE_FRAMES, len(steps))):
            comes_back = (steps[first] - steps[last]) * np.sign(bend) > 1.5 * least
            if comes_back and _is_spike(steps, first, last, least):
                found[first + 1 : last + 1] = True
                break
    return found
