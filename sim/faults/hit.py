"""Faults meeting readings: what a fault's `strike` is given to work with."""

from dataclasses import dataclass

import numpy as np

from enose.core.arrays import Array
from enose.sim.faults.schedule import Episode
from enose.sim.kernels.noise import normals, uniforms
from enose.sim.kernels.sensors import POLYMER
from enose.sim.randomness import key, keys
from enose.sim.spec import SimulatedRigSpec

SLOPE_WINDOW_S = 2.0


@dataclass
class Block:
    """Consecutive frames during which no fault begins or ends. Faults change all but `truth` in place."""

    first_tick: int
    truth: Array
    values: Array
    mask: Array
    time_error_s: Array


class SignalFaults:
    """Lets the faults that are acting strike each block of a run."""

    def __init__(self, spec: SimulatedRigSpec, channels: Array) -> None:
        self.rate_hz, self.channels = spec.rate_hz, channels
        self.converters = np.array([channels["low"], channels["step"], channels["rail"]])
        self.channel_keys = keys([channel.name for channel in spec.channels]) >> 1
        self._slope_frames = max(round(SLOPE_WINDOW_S * spec.rate_hz), 1)
        self.cycle_start_tick = 0
        self.forget()

    def forget(self) -> None:
        """Frames have been skipped."""
        self._recent_truth: Array | None = None

    def apply(self, episodes: list[Episode], block: Block, last_switch_tick: int) -> None:
        for episode in episodes:
            struck = episode.fault.strike(Hit(self, episode, block, last_switch_tick))
            if np.any(struck):
                block.mask[:, episode.columns] |= np.asarray(struck) * episode.bit
        frames = self._slope_frames
        self._recent_truth = self._after_recent(block.truth[-frames:], block)[-frames:]

    def slope_v_s(self, block: Block) -> Array:
        earlier = self._after_recent(block.truth, block)[: len(block.truth)]
        return np.asarray((block.truth - earlier) * (self.rate_hz / self._slope_frames))

    def _after_recent(self, truth: Array, block: Block) -> Array:
        """`truth` after the frames that came before the block."""
        if self._recent_truth is None:
            return np.concatenate([np.repeat(block.truth[:1], self._slope_frames, axis=0), truth])
        return np.concatenate([self._recent_truth, truth])


class Hit:
    """One episode on one block. Every draw is a function of the tick, so chunking cannot change it."""

    def __init__(self, run: SignalFaults, episode: Episode, block: Block, last_switch_tick: int) -> None:
        self._run, self.episode, self.block, self.last_switch_tick = run, episode, block, last_switch_tick
        self.rate_hz, self.cycle_start_tick = run.rate_hz, run.cycle_start_tick
        self.ticks = np.arange(block.first_tick, block.first_tick + len(block.values))

    @property
    def values(self) -> Array:
        """[frame, struck channel], in volts."""
        return self.block.values[:, self.episode.columns]

    @values.setter
    def values(self, volts: Array) -> None:
        self.block.values[:, self.episode.columns] = volts

    @property
    def channels(self) -> Array:
        return self._run.channels[self.episode.columns]

    @property
    def is_polymer(self) -> Array:
        return np.asarray(self.channels["family"] == POLYMER)

    def slope_v_s(self) -> Array:
        return self._run.slope_v_s(self.block)

    def add(self, volts: Array) -> Array:
        """Ahead of the converter. Returns where anything was added."""
        before, acts = self.values, np.asarray(volts != 0)
        self.values = np.where(acts, self.digitised(before + volts, self.episode.columns), before)
        return acts

    def digitised(self, volts: float | Array, columns: slice | Array) -> Array:
        low, step, rail = self._run.converters[:, columns]
        return np.asarray(np.minimum(low + step * np.rint((np.maximum(volts, low) - low) / step), rail))

    def cells(self, ticks: Array) -> Array:
        """[tick, struck channel]: a number for each, to draw by."""
        return np.asarray(ticks[:, None] + self._run.channel_keys[self.episode.columns])

    def uniforms(self, places: Array, *purpose: object) -> Array:
        """A draw for each tick or cell."""
        return uniforms(self._stream(purpose), places.ravel()).reshape(places.shape)

    def normals(self, places: Array, *purpose: object) -> Array:
        return normals(self._stream(purpose), places.ravel()).reshape(places.shape)

    def _stream(self, purpose: tuple[object, ...]) -> int:
        return key(self.episode.key, *purpose) if purpose else self.episode.key
