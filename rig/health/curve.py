"""The response of several channels as one curve, whose timing is that of the gas."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import uniform_filter1d

from enose.core.arrays import Floats, Mask
from enose.rig.health.settings import LOADED, PURGE, SAMPLE
from enose.rig.health.trace import Trace

SMOOTHING_S = 0.5
ONSET_SPREADS, LEAST_ONSET = 5, 0.005
RISE = (0.15, 0.7)
FALL_FROM, FALL_TO = 0.85, 0.3
MARGIN, LEAST_WAY = 0.03, 0.15
CLEAR_SHARE = 0.2
"""Channels with less than this share of the best ratio of response to noise would only blur the timing."""


@dataclass(frozen=True)
class Curve:
    """From 0 before the valves open to 1 at the peak."""

    time_s: Floats
    """From the command to open."""
    share: Floats
    shut_s: float
    spread: float

    @classmethod
    def of(cls, trace: Trace, channels: Mask) -> "Curve":
        frames, opened_s = trace.during(LOADED, SAMPLE, PURGE), trace.start_s(SAMPLE)
        response = trace.response[channels]
        shares = (trace.excursion[frames][:, channels] / response).mean(axis=1)
        smooth = uniform_filter1d(shares, trace.frames_in(SMOOTHING_S) | 1, mode="nearest")
        spread = float(np.linalg.norm(trace.spread[channels] / response)) / len(response)
        return cls(trace.time_s[frames] - opened_s, smooth, trace.start_s(PURGE) - opened_s, spread)

    @property
    def onset_s(self) -> float:
        """When the curve leaves its noise. A rise that began with the valves shut is carried on."""
        before = self.time_s < 0
        recent = before & (self.time_s >= self.time_s[before][-1] + self.time_s[0] / 3)
        return self.rises_past_s(self.share[recent].max() + max(ONSET_SPREADS * self.spread, LEAST_ONSET))

    @property
    def left(self) -> float:
        """At the end of the purge."""
        return float(np.median(self.share[-max(len(self.share) // 30, 1) :]))

    def rises_past_s(self, share: float) -> float:
        """For the last time before the curve first reaches half-way from there to its peak."""
        top = int(np.argmax(self.share >= (1 + share) / 2))
        below = np.flatnonzero(self.share[:top] < share)
        return self._crossing_s(int(below[-1]), share) if len(below) else float(self.time_s[0])

    def falls_past_s(self, share: float) -> float:
        """From the command to shut. Infinite if it never does."""
        peak = int(self.share.argmax())
        below = np.flatnonzero(self.share[peak:] < share)
        return self._crossing_s(peak + int(below[0]) - 1, share) - self.shut_s if len(below) else math.inf

    def rise_s(self, other: "Curve") -> float:
        """Over the part of the way up that both curves show: a hand on a valve hides some. Else NaN."""
        first = max(RISE[0], *(curve.share[curve.time_s >= 0][0] + MARGIN for curve in (self, other)))
        if RISE[1] - first < LEAST_WAY:
            return math.nan
        return (self.rises_past_s(RISE[1]) - self.rises_past_s(first)) or math.nan

    def fall_s(self, other: "Curve") -> float:
        """The same for the way down."""
        tops = [curve.share[curve.time_s >= curve.shut_s].max() - MARGIN for curve in (self, other)]
        first, last = min(FALL_FROM, *tops), max(FALL_TO, self.left + MARGIN, other.left + MARGIN)
        if first - last < LEAST_WAY:
            return math.nan
        return (self.falls_past_s(last) - self.falls_past_s(first)) or math.nan

    def _crossing_s(self, frame: int, share: float) -> float:
        (start, stop), (start_s, stop_s) = self.share[frame : frame + 2], self.time_s[frame : frame + 2]
        return float(start_s + (stop_s - start_s) * (share - start) / (stop - start))


def timing_channels(trace: Trace, usable: Mask) -> Mask:
    """The quicker half of the clearest channels: they follow the gas, not their own chemistry."""
    clarity = np.where(usable, np.abs(trace.response) / trace.spread, 0)
    clear = np.flatnonzero(usable & (clarity >= CLEAR_SHARE * clarity.max()))
    early = trace.excursion[trace.during(SAMPLE)][:, clear].mean(axis=0) / trace.response[clear]
    return np.isin(np.arange(len(usable)), clear[early >= np.median(early)])
