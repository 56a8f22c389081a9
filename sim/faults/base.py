"""What every fault has: when it acts, and the two ways in which it can."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Literal, Self

from pydantic import Field, PositiveInt, model_validator

from enose.core.arrays import Array
from enose.core.limits import MAX_DURATION_S
from enose.core.schema import Schema

if TYPE_CHECKING:
    from enose.sim.faults.hit import Hit

LAYERS = ("gas", "sensor", "clock", "analogue", "converter", "data", "link")
"""In the order in which a measurement passes through them."""


@dataclass
class Disturbance:
    """What the faults that are acting do to gas and heaters. A sound rig has the defaults."""

    heater_share: Array
    """Of each channel's heater voltage."""
    unblocked_share: float = 1.0
    sealed_share: float = 1.0
    bypassed_share: float = 1.0
    """Of the flow that should go past the sample."""
    valves_move: bool = True
    valve_lag_s: float = 0.0
    water_ppm: float = 0.0


class TimedFault(Schema):
    """With none of these keys, a fault acts for the whole run."""

    layer: ClassVar[str]
    needs_valves: ClassVar[bool] = False

    kind: str
    cycle: PositiveInt | Literal["each"] | None = None
    """The cycle, counted from 1, from whose start `start_s` counts. Left out, from the run's start."""
    start_s: float = Field(0.0, ge=0, le=MAX_DURATION_S)
    """When it begins."""
    duration_s: float | None = Field(None, gt=0, le=MAX_DURATION_S)
    """How long it lasts. Left out, to the end of the run."""
    per_hour: float | None = Field(None, gt=0, le=3600)
    """From `start_s` on, it strikes at random this often, for `duration_s` each time."""

    @model_validator(mode="after")
    def _repeats_end(self) -> Self:
        if self.duration_s is None and (self.per_hour or self.cycle == "each"):
            raise ValueError("a fault that repeats needs duration_s.")
        if self.per_hour and self.cycle == "each":
            raise ValueError('per_hour already repeats, so it cannot go with cycle = "each".')
        return self

    def disturb(self, state: Disturbance, channels: Array) -> None:
        """For the gas and sensor layers: change what the rig does."""

    def strike(self, hit: "Hit") -> Array | bool:
        """For the other layers: change the readings, and return where among [frame, struck channel]."""
        return True


class ChannelFault(TimedFault):
    channels: tuple[str, ...] | None = Field(None, min_length=1)
    """The channels that it can strike. Left out, every gas channel that it applies to."""
    pick: PositiveInt | None = None
    """Strike only this many of them, drawn anew each time."""
