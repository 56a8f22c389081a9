"""Faults of whole frames: at the clock and on the link."""

import math
from typing import TYPE_CHECKING, Literal

import numpy as np
from pydantic import Field, NonNegativeFloat

from enose.core.arrays import Array
from enose.sim.faults.base import TimedFault
from enose.sim.schemas.sensor import Share

if TYPE_CHECKING:
    from enose.sim.faults.hit import Hit

STALL_S = (0.2, 2.0)
_BURST_TAIL = 14.0  # longer bursts than this many times the mean are one in a million


class ClockError(TimedFault):
    """Frames are sampled at the wrong times."""

    layer = "clock"
    kind: Literal["clock"]
    jitter_s: NonNegativeFloat = 0.01
    """The standard deviation of each frame's error."""
    skew_ppm: float = 50.0
    """The error in rate. It builds up from the start of each cycle."""
    stall_chance: Share = 0.001
    """The chance at each frame of a stall of 0.2 to 2 s, after which the frames that are due bunch up."""

    def strike(self, hit: "Hit") -> Array | bool:
        """A reading that is late is off by the signal's recent slope times the delay."""
        ticks, rate_hz, (shortest_s, longest_s) = hit.ticks, hit.rate_hz, STALL_S
        starts, draws = _onsets(hit, self.stall_chance, math.ceil(longest_s * rate_hz))
        ends = starts + (shortest_s + (longest_s - shortest_s) * draws) * rate_hz
        late_s = np.maximum(_latest_end(starts, ends, ticks) - ticks, 0) / rate_hz
        late_s += self.jitter_s * hit.normals(ticks, "jitter")
        late_s += 1e-6 * self.skew_ppm * (ticks - max(hit.cycle_start_tick, hit.episode.start_tick)) / rate_hz
        hit.block.time_error_s += late_s
        hit.add(hit.slope_v_s() * late_s[:, None])
        return np.asarray(late_s != 0)[:, None]


class LostFrames(TimedFault):
    """Bursts of frames never arrive, and are NaN."""

    layer = "link"
    kind: Literal["lost_frames"]
    enter: Share = 0.002
    """The chance at each frame that a burst begins."""
    leave: float = Field(0.3, ge=0.001, le=1)
    """The chance at each frame that it ends."""

    def strike(self, hit: "Hit") -> Array | bool:
        longest = math.ceil(_BURST_TAIL / self.leave)
        starts, draws = _onsets(hit, self.enter, longest)
        lengths = np.minimum(1 + np.log1p(-draws) // math.log(max(1 - self.leave, 1e-300)), longest)
        lost = _latest_end(starts, starts + lengths, hit.ticks) > hit.ticks
        hit.block.values[lost] = np.nan
        return lost[:, None]


class BadFrames(TimedFault):
    """A frame is a copy of the one before, or is cut short so that its last channels are NaN."""

    layer = "link"
    kind: Literal["repeated_frames", "cut_frames"]
    chance: Share = 0.001
    """The chance for each frame."""

    def strike(self, hit: "Hit") -> Array | bool:
        bad = hit.uniforms(hit.ticks) < self.chance
        return _cut(hit, bad) if self.kind == "cut_frames" else _repeat(hit, bad)


def _cut(hit: "Hit", bad: Array) -> Array:
    count = hit.block.values.shape[1]
    kept = (hit.uniforms(hit.ticks, "size") * count).astype(int)
    missing = bad[:, None] & (np.arange(count) >= kept[:, None])
    hit.block.values[missing] = np.nan
    return np.asarray(missing)


def _repeat(hit: "Hit", bad: Array) -> Array:
    episode, values = hit.episode, hit.block.values
    if episode.held is None:
        bad[0] = False
    for row in np.flatnonzero(bad):
        values[row] = values[row - 1] if row else episode.held
    episode.held = values[-1].copy()
    return bad[:, None]


def _onsets(hit: "Hit", chance: float, reach_frames: int) -> tuple[Array, Array]:
    """Ticks at which something began that could last into the block, and a uniform draw for each."""
    starts = np.arange(max(hit.ticks[0] - reach_frames, hit.episode.start_tick), hit.ticks[-1] + 1)
    starts = starts[hit.uniforms(starts) < chance]
    return starts, hit.uniforms(starts, "size")


def _latest_end(starts: Array, ends: Array, ticks: Array) -> Array:
    """For each tick, the latest end among the spans that have begun by then."""
    latest = np.maximum.accumulate(np.append(-1, ends))
    return np.asarray(latest[np.searchsorted(starts, ticks, side="right")])
