"""Faults of the heaters and the gas path, which the sensors really meet."""

from typing import Literal

from pydantic import Field

from enose.core.arrays import Array
from enose.core.limits import MAX_DURATION_S
from enose.sim.faults.base import ChannelFault, Disturbance, TimedFault
from enose.sim.schemas.chemistry import Ppm
from enose.sim.schemas.sensor import Share


class HeaterFailure(ChannelFault):
    """A MOS sensor cools and goes deaf. It warms up again when the fault ends."""

    layer = "sensor"
    kind: Literal["heater_failure"]

    def disturb(self, state: Disturbance, channels: Array) -> None:
        state.heater_share[channels] = 0


class SupplySag(ChannelFault):
    """The heaters' supply drops."""

    layer = "sensor"
    kind: Literal["supply_sag"]
    share: Share = 0.05
    """The share of the voltage that is lost."""

    def disturb(self, state: Disturbance, channels: Array) -> None:
        state.heater_share[channels] *= 1 - self.share


class Leak(TimedFault):
    """Pushed gas escapes before the sensors; a pump draws in room air. The measured flow stays normal."""

    layer = "gas"
    kind: Literal["leak"]
    share: float = Field(0.3, ge=0, lt=1)
    """The leak's share of the flow."""

    def disturb(self, state: Disturbance, channels: Array) -> None:
        state.sealed_share *= 1 - self.share


class StuckValve(TimedFault):
    """The valves ignore commands. Their read-back, which is electrical, does not show it."""

    layer = "gas"
    needs_valves = True
    kind: Literal["stuck_valve"]

    def disturb(self, state: Disturbance, channels: Array) -> None:
        state.valves_move = False


class SlowValve(TimedFault):
    """The valves move late."""

    layer = "gas"
    needs_valves = True
    kind: Literal["slow_valve"]
    lag_s: float = Field(10.0, ge=0, le=MAX_DURATION_S)
    """How late."""

    def disturb(self, state: Disturbance, channels: Array) -> None:
        state.valve_lag_s += self.lag_s


class PassingValve(TimedFault):
    """Some gas goes through the sample chamber while it is bypassed."""

    layer = "gas"
    needs_valves = True
    kind: Literal["passing_valve"]
    share: Share = 0.05
    """Its share of the flow."""

    def disturb(self, state: Disturbance, channels: Array) -> None:
        state.bypassed_share *= 1 - self.share


class Blockage(TimedFault):
    """The flow falls, and is measured to."""

    layer = "gas"
    kind: Literal["blockage"]
    share: Share = 0.7
    """The share of the flow that is lost."""

    def disturb(self, state: Disturbance, channels: Array) -> None:
        state.unblocked_share *= 1 - self.share


class WetCarrier(TimedFault):
    """The carrier gas's dryer is spent."""

    layer = "gas"
    kind: Literal["wet_carrier"]
    water_ppm: Ppm = 5000.0
    """The water that is added."""

    def disturb(self, state: Disturbance, channels: Array) -> None:
        state.water_ppm += self.water_ppm
