"""From a driver's buffer to `Frames`: in the channels' units, dated, and checked for pace and route."""

import math
import time

import numpy as np

from enose.rig.drivers.buffer import Block, FrameBuffer
from enose.rig.drivers.calling import cause_of
from enose.rig.drivers.clock import Clock, SteppedClock
from enose.rig.drivers.tables import SensorsTable
from enose.rig.errors import RigError
from enose.rig.interface import ROUTE_CODES, Channel, Frames
from enose.rig.protocol import Route
from enose.rig.spec import RigSpec

GATHER_S = 0.25
"""The longest that frames which have arrived are kept back to make a larger block."""
PACE_WINDOW_S, PACE_WINDOW_FRAMES, PACE_TOLERANCE = 10.0, 20, 0.05
READ_BACK_GRACE_S = 1.0


def channels_of(spec: RigSpec, table: SensorsTable) -> tuple[Channel, ...]:
    channels = []
    for channel, gain, offset in zip(spec.channels, *table.gains_and_offsets(spec), strict=True):
        unit = channel.unit or ("V" if channel.kind == "gas" else "")
        low = high = step = math.nan
        if unit == "V" or table.from_converter(channel):
            gain, offset = (gain, offset) if table.from_converter(channel) else (1.0, 0.0)
            low, high = sorted(volts * gain + offset for volts in (spec.adc.low_v, spec.adc.high_v))
            step = abs(gain) * spec.adc.step_v
        load_ohm, supply_v = channel.load_ohm or math.nan, channel.supply_v or math.nan
        channels.append(Channel(channel.name, unit, channel.kind, low, high, step, load_ohm, supply_v))
    return tuple(channels)


class FrameStream:
    def __init__(self, spec: RigSpec, table: SensorsTable, clock: Clock, max_gap_s: float) -> None:
        self.name = f"sensors ({table.where})"
        self.buffer = FrameBuffer(len(spec.channels))
        self._jumped_ticks = 0
        self._spec, self._clock, self._polled = spec, clock, table.polled
        self._max_gap_s = max_gap_s + 2 / clock.wall_rate_hz
        self._gains, self._offsets = table.conversion(spec)
        self._opened_s = self._last_host_s = time.time()
        self._heard_s = time.monotonic()
        self._route: tuple[Route, int] | None = None
        self._window: Block | None = None
        self._last_pace_error = 0.0

    @property
    def waiting(self) -> int:
        return self.buffer.end_tick - self.buffer.first_tick

    def expect_route(self, route: Route | None) -> None:
        """The valves are confirmed to be there from now on, or with None are about to move."""
        self._route = None
        if route is not None:
            self.buffer.route = ROUTE_CODES[route]
            grace = 2 + math.ceil(READ_BACK_GRACE_S * self._clock.wall_rate_hz)
            self._route = (route, self.buffer.end_tick + grace)

    def wait_for(self, frames: int) -> bool:
        """Wait a moment for that many frames. Raise if there are none, and none have come for too long."""
        try:
            complete = self.buffer.wait_until(self.buffer.first_tick + frames, GATHER_S)
        except Exception as error:
            raise RigError(f"The {self.name}: {cause_of(error)}") from error
        if not self.waiting and time.monotonic() - self._heard_s > self._max_gap_s:
            cause = f": {self.buffer.trouble}" if self.buffer.trouble else ""
            raise RigError(f"The {self.name}: no frame for {self._max_gap_s:.0f} s{cause}.")
        return complete

    def wait_for_all(self, frames: int) -> None:
        while not self.wait_for(frames):
            if time.monotonic() - self._heard_s > self._max_gap_s:
                raise RigError(f"The {self.name}: {self.waiting} of {frames} frames came from the emulator.")

    def jump(self, frames: int) -> Frames:
        """Count ticks that a stepped emulator has passed over, which its devices never saw."""
        first_tick = self.buffer.first_tick + self._jumped_ticks
        self._jumped_ticks += frames
        nothing = np.zeros((0, self.buffer.channels), np.float32)
        return Frames(first_tick, self._opened_s + first_tick / self._spec.rate_hz, nothing)

    def restart_patience(self) -> None:
        self._heard_s = time.monotonic()

    def take(self, frames: int) -> Frames | None:
        if (block := self.buffer.take(frames)) is None:
            return None
        self.restart_patience()
        self._check_route(block)
        stepped, rate_hz = isinstance(self._clock, SteppedClock), self._spec.rate_hz
        if not stepped and self._clock.wall_rate_hz == rate_hz:
            self._check_pace(block)
        first_tick = block.first_tick + self._jumped_ticks
        host_s = self._opened_s + (first_tick if stepped else block.arrived) / rate_hz
        self._last_host_s = max(self._last_host_s, host_s)
        with np.errstate(over="ignore"):
            values = (block.values * self._gains + self._offsets).astype(np.float32)
        values[np.isinf(values)] = np.nan
        late_s = block.late_ticks / rate_hz if self._polled and not stepped else None
        return Frames(first_tick, self._last_host_s, values, block.route, late_s)

    def _check_route(self, block: Block) -> None:
        if self._route is None:
            return
        route, from_tick = self._route
        if np.any(block.route[max(from_tick - block.first_tick, 0) :] == 1 - ROUTE_CODES[route]):
            raise RigError(
                f"The {self.name}: the valves were set to {route}, but have moved. "
                "The board may have rebooted, or its watchdog found the computer asleep."
            )

    def _check_pace(self, block: Block) -> None:
        """A stall of the host spoils one window's figure, and the next one's in the other direction."""
        start = self._window = self._window or block
        elapsed = block.arrived - start.arrived
        if elapsed < max(PACE_WINDOW_S * self._spec.rate_hz, PACE_WINDOW_FRAMES):
            return
        error = (block.first_tick - start.first_tick) / elapsed - 1
        before, self._last_pace_error, self._window = self._last_pace_error, error, block
        if min(error, before) > PACE_TOLERANCE or max(error, before) < -PACE_TOLERANCE:
            raise RigError(
                f"The {self.name}: frames come at {(1 + error) * self._spec.rate_hz:.3g} Hz, but the rig "
                f"file says rate_hz = {self._spec.rate_hz:g}. Every time in the recording would be wrong."
            )
