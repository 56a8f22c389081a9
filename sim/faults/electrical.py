"""Faults of single channels: at the amplifiers, the converter and the data."""

from typing import TYPE_CHECKING, Literal

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat

from enose.core.arrays import Array
from enose.core.limits import MAX_DURATION_S
from enose.sim.faults.base import ChannelFault
from enose.sim.schemas.sensor import Share

if TYPE_CHECKING:
    from enose.sim.faults.hit import Hit

LONGEST_SPIKE_FRAMES = 3


class Dropout(ChannelFault):
    """Blocks of values read as exactly zero."""

    layer = "data"
    kind: Literal["dropout"]
    share: Share = 0.1
    """The chance that a block is lost."""
    block_s: float = Field(2.0, gt=0, le=MAX_DURATION_S)
    """The length of a block."""
    together: bool = False
    """Whether a block is lost on all its channels at once."""

    def strike(self, hit: "Hit") -> Array | bool:
        """Blocks are aligned with the start of the cycle."""
        frames = max(round(self.block_s * hit.rate_hz), 1)
        numbers = (hit.ticks - hit.cycle_start_tick) // frames
        starts = hit.cycle_start_tick + frames * np.arange(numbers[0], numbers[-1] + 1)
        draws = hit.uniforms(hit.cells(starts)[:, : 1 if self.together else None])
        lost = np.asarray((draws < self.share)[numbers - numbers[0]])
        hit.values = np.where(lost, 0, hit.values)
        return lost


class AddedNoise(ChannelFault):
    """A raised noise floor."""

    layer = "data"
    kind: Literal["noise"]
    sd_v: NonNegativeFloat = 0.02
    """Its standard deviation."""

    def strike(self, hit: "Hit") -> Array | bool:
        return hit.add(self.sd_v * hit.normals(hit.cells(hit.ticks)))


class StuckChannel(ChannelFault):
    """The converter repeats the code that it had at the onset."""

    layer = "converter"
    kind: Literal["stuck_channel"]

    def strike(self, hit: "Hit") -> Array | bool:
        if hit.episode.held is None:
            hit.episode.held = hit.values[0].copy()
        hit.values = hit.episode.held
        return True


class Spikes(ChannelFault):
    """Spikes of one to three frames, of either sign."""

    layer = "analogue"
    kind: Literal["spike"]
    every_s: PositiveFloat = 1000.0
    """The mean time between spikes on one channel."""
    height_v: NonNegativeFloat = 0.1
    """The greatest height. The least is a tenth of it."""
    valve_chance: Share = 0.05
    """The chance of one more on a channel when the valves switch."""

    def strike(self, hit: "Hit") -> Array | bool:
        """A spike at a valve's switch lasts one frame."""
        values, first_tick = hit.block.values, hit.block.first_tick
        earliest = max(first_tick - LONGEST_SPIKE_FRAMES + 1, hit.episode.start_tick)
        cells = hit.cells(np.arange(earliest, first_tick + len(values)))
        draws, chance = hit.uniforms(cells), 1 / (self.every_s * hit.rate_hz)
        begins = draws < chance
        if (switch := hit.last_switch_tick - earliest) >= 0:
            begins[switch] |= draws[switch] >= 1 - self.valve_chance
        rows, columns = np.divmod(np.flatnonzero(begins), cells.shape[1])
        size, sign, length = (hit.uniforms(cells[rows, columns], part) for part in range(3))
        volts = np.copysign(self.height_v * 0.1**size, sign - 0.5)
        lengths = 1 + (length * LONGEST_SPIKE_FRAMES).astype(int) * (draws[rows, columns] < chance)
        struck = np.zeros((len(values), cells.shape[1]), bool)
        for age in range(LONGEST_SPIKE_FRAMES if len(rows) and self.height_v else 0):
            frames = rows + (earliest - first_tick + age)
            now = (age < lengths) & (frames >= 0) & (frames < len(struck))
            places = frames[now], hit.episode.channels[columns[now]]
            values[places] = hit.digitised(values[places] + volts[now], places[1])
            struck[frames[now], columns[now]] = True
        return struck


class Saturation(ChannelFault):
    """An amplifier clips."""

    layer = "analogue"
    kind: Literal["saturation"]
    rail_v: float = 2.5
    """The voltage at which it clips."""

    def strike(self, hit: "Hit") -> Array | bool:
        clipped = np.asarray(hit.values > self.rail_v)
        hit.values = np.where(clipped, hit.digitised(self.rail_v, hit.episode.columns), hit.values)
        return clipped


class BrokenSensor(ChannelFault):
    """An open sensor reads the bottom of its range, and a shorted one the top. Polymers do the reverse."""

    layer = "analogue"
    kind: Literal["open_sensor", "shorted_sensor"]

    def strike(self, hit: "Hit") -> Array | bool:
        is_high = hit.is_polymer == (self.kind == "open_sensor")
        hit.values = np.where(is_high, hit.channels["rail"], hit.channels["low"])
        return True


class MainsHum(ChannelFault):
    """Hum, aliased by the sampling."""

    layer = "analogue"
    kind: Literal["mains_hum"]
    amplitude_v: NonNegativeFloat = 0.005
    """Its amplitude."""
    frequency_hz: PositiveFloat = 50.02
    """The grid's true frequency, which is seldom the nominal one."""

    def strike(self, hit: "Hit") -> Array | bool:
        turns = self.frequency_hz * (hit.ticks / hit.rate_hz + hit.block.time_error_s)
        turns += hit.uniforms(np.zeros(1, np.int64))
        return hit.add(self.amplitude_v * np.sin(2 * np.pi * (turns % 1))[:, None])
