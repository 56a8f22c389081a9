"""The one cycle of a check, with what several checks need to know of each gas channel."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import xarray as xr
from scipy.ndimage import uniform_filter1d

from enose.core.arrays import Floats, Mask
from enose.core.detectors.faults import LOST, Fault, has
from enose.core.detectors.finding import find_faults
from enose.core.detectors.norms import learn_norms
from enose.core.detectors.traces import white_noise
from enose.rig.health.settings import EMPTY, LOADED, PURGE, SAMPLE, SOAK, SWITCHING

LEVEL_S = 10.0
"""A level is the median over this long."""
PEAK_S = 5.0
STRONG_SPREADS = 15
"""A response this far above the baseline's spread can be measured to a few per cent."""
NOISE_WINDOW_FRAMES = 45
QUIET_JUMP_CODES = 2.5


class Trace:
    """Arrays are [time, channel] or [channel], over the gas channels that are not ignored."""

    def __init__(self, recording: xr.Dataset, ignore: Sequence[str] = ()) -> None:
        self.recording = recording
        self.period_s = float(recording.attrs["period_s"])
        self._phases = recording["phase_name"].values[recording["phase"].values[0]]
        self.time_s: Floats = (
            recording["elapsed_s"].values[0] if "elapsed_s" in recording else recording["time"].values
        )
        self.is_used = ~np.isin(recording["channel"].values, ignore)
        self.columns = np.flatnonzero(self.is_used & (recording["kind"].values == "gas"))
        self.names, self.units, self.low, self.high, resolution = (
            recording[name].values[self.columns] for name in ("channel", "unit", "low", "high", "resolution")
        )
        self.raw: Floats = recording["signal"].values[0][:, self.columns]
        norms = learn_norms(self.raw[None])
        self.faults = find_faults(self.raw[None], norms, low=self.low, high=self.high)[0]
        self.resolution = np.where(np.isnan(resolution), norms.resolution, resolution)
        self.faults[self._rests_on_a_code()] &= ~np.uint8(Fault.STUCK)
        # A flat channel's values are kept: it may be quiet, and it has a level to compare.
        self.is_lost = has(self.faults, LOST) & ~has(self.faults, Fault.CONSTANT)
        self.values = np.column_stack(list(map(_bridged, self.raw.T, self.is_lost.T)))
        self.has_range: Mask = ~np.isnan(self.high - self.low)
        self.span = np.where(self.has_range, self.high - self.low, np.abs(self.values).max(axis=0) + 1e-30)
        self.has_sample = SAMPLE in self._phases

    def _rests_on_a_code(self) -> Mask:
        """A baseline that moves by a step or two of the converter at a time may also hold one for minutes."""
        quiet = self.raw[self.during(EMPTY, LOADED)]
        lowest, highest = np.fmin.reduce(quiet), np.fmax.reduce(quiet)
        is_coarse = np.fmax.reduce(np.abs(np.diff(quiet, axis=0))) < QUIET_JUMP_CODES * self.resolution
        is_at_rest = ((self.raw >= lowest) & (self.raw <= highest)) | self.during(SWITCHING, SOAK)[:, None]
        return np.asarray(is_coarse & is_at_rest)

    def has_same_ending(self, other: "Trace") -> bool:
        """To within a level's length, as the valves' read-back may move a frame between steps."""
        ends_s = [
            np.array([t.during(step).sum() * t.period_s for step in (SWITCHING, SOAK)]) for t in (self, other)
        ]
        return bool(np.abs(ends_s[0] - ends_s[1]).max() < LEVEL_S)

    def during(self, *steps: str) -> Mask:
        return np.isin(self._phases, steps)

    def frames_in(self, seconds: float) -> int:
        return max(round(seconds / self.period_s), 1)

    def start_s(self, step: str) -> float:
        return float(self.time_s[self.during(step)][0])

    def level_ending(self, step: str) -> Floats:
        return np.asarray(np.median(self.values[self.during(step)][-self.frames_in(LEVEL_S) :], axis=0))

    def gauge(self, kind: str, unit: str) -> Floats | None:
        """The last channel of that kind and unit, if there is one that has readings."""
        recording = self.recording
        is_it = self.is_used & (recording["kind"].values == kind) & (recording["unit"].values == unit)
        readings = recording["signal"].values[0][:, is_it]
        if not is_it.any() or np.isnan(readings[:, -1]).all():
            return None
        return _bridged(readings[:, -1], np.isnan(readings[:, -1]))

    @cached_property
    def baseline(self) -> Floats:
        return self.level_ending(EMPTY)

    @cached_property
    def noise_by_window(self) -> Floats:
        """[window, channel]: white noise, in all steps but the exposure, whose edges would count."""
        windows = []
        kept = np.where(self.is_lost, np.nan, self.raw).astype(float)
        for steps in ((EMPTY, LOADED), (PURGE,), (SOAK,)):
            values = kept[self.during(*steps)]
            values = values[len(values) // 3 :] if PURGE in steps else values
            count = min(max(len(values) // NOISE_WINDOW_FRAMES, 1), 3)
            windows += np.array_split(values, count) if len(values) else []
        return np.array([[white_noise(column.copy()) for column in window.T] for window in windows])

    @cached_property
    def noise(self) -> Floats:
        return np.asarray(np.median(self.noise_by_window, axis=0))

    @cached_property
    def spread(self) -> Floats:
        """The baseline's scatter about its trend: noise, slow wander and the converter's steps."""
        quiet = detrended(self.values[self.during(EMPTY)])
        return np.asarray(
            np.maximum(quiet.std(axis=0), np.maximum(self.resolution / 2, 1e-6 * self.span) + 1e-30)
        )

    @cached_property
    def excursion(self) -> Floats:
        """From the level just before the valves opened. A resistance's is that of its conductance.

        A divider flattens a strong response. That is undone, in the channel's unit as it is at the baseline.
        """
        level = self.level_ending(LOADED)
        straight = self._unit_gain * np.expm1(self.log_resistance(level) - self.log_resistance(self.values))
        return np.where(np.isfinite(straight).all(axis=0), straight, self.values - level)

    @cached_property
    def _unit_gain(self) -> Floats:
        """The reading's rise over that of ln conductance, before the valves open."""
        level, supply_v = self.level_ending(LOADED), self.recording["supply_v"].values[self.columns]
        return np.where(self.units == "ohm", -level, level * (1 - level / supply_v))

    @cached_property
    def dose(self) -> Floats:
        """The response, made to grow as the gas does: a MOS sensor's conductance goes about as its root."""
        with np.errstate(all="ignore"):
            growth = np.fmax(self.response / self._unit_gain, 0)
        return np.asarray(self.response * (1 + growth / 2))

    @cached_property
    def is_resistance(self) -> Mask:
        return np.isfinite(self.log_resistance(self.baseline))

    @cached_property
    def response(self) -> Floats:
        return self._furthest(self.excursion)

    @cached_property
    def response_as_read(self) -> Floats:
        return self._furthest(self.values - self.level_ending(LOADED))

    def _furthest(self, excursion: Floats) -> Floats:
        """The peak of the exposure and the purge, with its sign."""
        exposed = excursion[self.during(SAMPLE, PURGE)]
        smooth = uniform_filter1d(exposed, self.frames_in(PEAK_S), axis=0, mode="nearest")
        return np.asarray(np.take_along_axis(smooth, np.abs(smooth).argmax(axis=0)[None], axis=0)[0])

    @cached_property
    def is_strong(self) -> Mask:
        """Channels that clearly respond, beyond what their drift would give."""
        if not self.has_sample:
            return np.zeros(len(self.names), bool)
        quiet = self.during(EMPTY)
        slope = np.polyfit(self.time_s[quiet], self.values[quiet], 1)[0]
        drift = slope * (self.time_s[self.during(PURGE)][-1] - self.start_s(SAMPLE))
        along = np.maximum(drift * np.sign(self.response), 0)
        return np.asarray(np.abs(self.response) > np.maximum(STRONG_SPREADS * self.spread, 1.5 * along))

    def log_resistance(self, level: Floats) -> Floats:
        """Up to a constant. NaN for a channel that is no known divider, and is not read in ohms."""
        supply_v = self.recording["supply_v"].values[self.columns]
        with np.errstate(all="ignore"):
            logs = np.log(np.where(self.units == "ohm", level, supply_v / level - 1))
        return np.where(np.isinf(logs), np.nan, logs)

    def amount(self, value: float, channel: int) -> str:
        unit = self.units[channel]
        if unit == "V" and abs(value) < 0.1:
            return f"{1000 * value:.2g} mV"
        return f"{value:{'.3g' if abs(value) < 999 else ',.0f'}} {unit}".strip()

    def days_since(self, earlier: "Trace") -> float:
        age = self.recording["started_at"].values[0] - earlier.recording["started_at"].values[0]
        days = abs(float(age / np.timedelta64(1, "D")))
        return 0.0 if math.isnan(days) else days


def detrended(values: Floats, degree: int = 1) -> Floats:
    basis, _ = np.linalg.qr(np.polynomial.legendre.legvander(np.linspace(-1, 1, len(values)), degree))
    return np.asarray(values - basis @ (basis.T @ values))


def _bridged(values: Floats, is_lost: Mask) -> Floats:
    kept = np.flatnonzero(~is_lost)
    return np.interp(np.arange(len(values)), kept, values[kept]) if len(kept) else np.zeros(len(values))
