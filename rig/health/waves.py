"""Sampling turns mains hum into a slow wave. Two ways to tell that from a sensor's own wander."""

from typing import NamedTuple

import numpy as np
from scipy.fft import next_fast_len, rfft

from enose.core.arrays import Floats, Ints
from enose.rig.health.settings import EMPTY, LOADED, PURGE, SOAK
from enose.rig.health.trace import Trace, detrended

VARIANCE_SHARE, LONE_VARIANCE_SHARE, LEAST_PERIODS = 0.7, 0.8, 2.0
WINDOW_S = 120.0
TREND_DEGREE, OVERSAMPLING = 5, 4
CHANCE_LINES = 1e-3
"""How many noise alone would give in a whole check."""
BAND_BINS, BAND_SHARE = 20, 0.15
LEVEL_PERIODS, OWN_RATIO, QUIET_RATIO = 200, 1.6, 1.5
FIT_MARGIN = 0.6
"""For the error of a curve that is fitted to one channel."""


class Waves(NamedTuple):
    """[channel]. The amplitude is 0 where there is none."""

    amplitude: Floats
    period_s: Floats


def strongest_waves(trace: Trace) -> Waves:
    """Smooth wander looks like a sine now and then, so a sine counts only if most windows hold one."""
    opening, soak = np.flatnonzero(trace.during(EMPTY, LOADED)), np.flatnonzero(trace.during(SOAK))
    if len(soak) < 3 * BAND_BINS:
        return _clean_sines(trace, opening, LONE_VARIANCE_SHARE)
    windows = np.array_split(soak, max(len(soak) // max(trace.frames_in(WINDOW_S), 2 * BAND_BINS), 1))
    sines = np.array([_clean_sines(trace, frames, VARIANCE_SHARE) for frames in (opening, *windows)])
    middle = np.argsort(sines[:, 0], axis=0)[(len(sines) - 1) // 2]
    usual, lines = sines[middle, :, np.arange(len(middle))].T, _lines(trace, soak)
    return Waves(*np.where(usual[0] > lines.amplitude, usual, lines))


def _clean_sines(trace: Trace, frames: Ints, share: float) -> Waves:
    """One sine that is most of the variance. Two periods do, so the grid's frequency may wander."""
    ticks = np.rint((trace.time_s[frames] - trace.time_s[frames].min()) / trace.period_s).astype(int)
    frames, ticks = frames[ticks < 2 * len(frames)], ticks[ticks < 2 * len(frames)]  # a prompt leaves a gap
    quiet, padded = detrended(trace.values[frames]), next_fast_len(8 * len(frames), real=True)
    lowest = round(LEAST_PERIODS * padded / len(frames))
    on_ticks = np.zeros((quiet.shape[1], ticks.max() + 1), np.float32)
    on_ticks[:, ticks] = quiet.T
    spectra = np.abs(rfft(on_ticks, padded))[:, lowest:-lowest]
    heights, bins = spectra.max(axis=1), spectra.argmax(axis=1)
    amplitude = 2 * heights / len(frames)
    is_clean = amplitude**2 / 2 > share * quiet.var(axis=0)
    return Waves(amplitude * is_clean, padded * trace.period_s / (lowest + bins))


def _lines(trace: Trace, soak: Ints) -> Waves:
    """A line in the spectrum that stands out of the noise at its frequency, however small its share."""
    quiet, counts = _quiet_stretches(trace, soak)
    padded = next_fast_len(OVERSAMPLING * len(quiet), real=True)
    periods = np.arange(padded // 2 + 1) * len(soak) / padded
    is_searched = (periods > TREND_DEGREE) & (periods < len(soak) / 2 - 1)
    periods = periods[is_searched]
    powers = np.array([np.abs(rfft(column, padded)[is_searched]) ** 2 + 1e-30 for column in quiet.T])
    # Each octave gets the same chance of a false line, as the slow ones are few and the likeliest hum.
    tries = 2 * len(powers) * periods * np.log(periods[-1] / periods[0])
    excess = powers / (np.log(tries / CHANCE_LINES) * _floors(periods, powers))
    best = excess.argmax(axis=1)
    amplitude = 2 * np.sqrt(powers[np.arange(len(best)), best]) / counts
    return Waves(amplitude * (excess.max(axis=1) > 1), len(soak) * trace.period_s / periods[best])


def _quiet_stretches(trace: Trace, soak: Ints) -> tuple[Floats, Floats]:
    """[tick, channel] without trends, and each channel's count of values. The rest is zero.

    Beside the soak, they are the time before the exposure and that after it, where a channel is as quiet.
    """
    stretches = [np.flatnonzero(trace.during(EMPTY, LOADED))]
    if len(purge := np.flatnonzero(trace.during(PURGE))):
        stretches.append(np.arange(purge[len(purge) // 4], soak[0]))
    ticks = np.rint((trace.time_s - trace.time_s[soak[0]]) / trace.period_s).astype(int)
    ticks = np.minimum(ticks + soak[0] + len(soak), len(ticks) + len(soak) - 1)  # room for waits at prompts
    quiet = np.zeros((len(ticks) + len(soak), len(trace.names)), np.float32)
    quiet[-len(soak) :] = steady = detrended(trace.values[soak], TREND_DEGREE)
    counts = np.full(len(trace.names), float(len(soak)))
    for frames in stretches:
        if ticks[frames].min() >= 0:
            stretch = detrended(trace.values[frames])
            is_quiet = stretch.var(axis=0) <= QUIET_RATIO * steady.var(axis=0)
            quiet[ticks[frames]] = stretch * is_quiet
            counts += len(frames) * is_quiet
    return quiet[max(ticks.min(), 0) :], counts


def _floors(periods: Floats, powers: Floats) -> Floats:
    """[channel, frequency]: the mean power of noise.

    The shape that the channels share is known best. A channel's own smooth curve, or its power nearby,
    counts where it is clearly higher.
    """
    apart = slice(None, None, OVERSAMPLING)
    basis, weights = np.vander(np.log(periods), 3), periods[apart, None] ** -0.25
    fits = np.linalg.lstsq(basis[apart] * weights, np.log(powers[:, apart].T) * weights, rcond=None)[0]
    own = (basis @ fits).T + np.euler_gamma
    levels = own[:, periods < LEVEL_PERIODS].mean(axis=1, keepdims=True)
    shared = levels + np.median(own - levels, axis=0)
    shared += np.log1p(FIT_MARGIN / len(powers))
    smooth = np.where(own > shared + np.log(OWN_RATIO), own + np.log1p(FIT_MARGIN), shared)
    return np.asarray(np.maximum(np.exp(smooth), _nearby(periods, powers)))


def _nearby(periods: Floats, powers: Floats) -> Floats:
    """The mean power in bands, less what chance may have added. It follows a spectrum of any shape."""
    edges = [0]
    while (width := max(BAND_BINS * OVERSAMPLING, int(BAND_SHARE * edges[-1]))) * 2 <= len(periods) - edges[
        -1
    ]:
        edges.append(edges[-1] + width)
    bands = np.split(powers, edges[1:], axis=1)
    bins = np.array([band.shape[1] / OVERSAMPLING for band in bands])
    means = np.array([np.median(band, axis=1) for band in bands]).T / np.log(2) / (1 + 2 / np.sqrt(bins))
    middles = edges + bins * OVERSAMPLING / 2
    return np.array([np.interp(np.arange(len(periods)), middles, mean) for mean in means])
