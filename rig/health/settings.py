"""What `enose check` does to a rig, and the limits that it holds the rig to."""

import math
from typing import Annotated, Any

from pydantic import Field, field_validator

from enose.core.limits import MAX_DURATION_S
from enose.core.schema import Schema
from enose.rig.protocol import Step

EMPTY, LOADED, SAMPLE, PURGE, LOW_FLOW, FULL_FLOW = (
    "empty",
    "loaded",
    "sample",
    "purge",
    "low flow",
    "full flow",
)
SWITCHING, SOAK = "switching", "soak"
LOW_FLOW_SHARE = 0.6
FLOW_STEP_S = 15.0
LONGEST_STEP_S, LONGEST_SOAK_S = 3600, 4 * 3600
PURGE_WASHOUTS, SHORTEST_PURGE_S, LONGEST_PURGE_S = 4, 90.0, 240.0
USUAL_SWITCHES, SWITCH_S, SWITCH_FRAMES = 100, 1.0, 2
LONGEST_SWITCHING_S, USUAL_LENGTH_S = 200.0, 1200.0
LEAST_SOAK_S = 120.0
QUICK: dict[str, Any] = {"switches": 0, "soak_s": 0.0}

Limit = Annotated[float, Field(gt=0)]


class Routine(Schema):
    """What is measured up to the end of the purge. It must be as in a stored reference."""

    sample: str = "ethanol"
    """The reference sample's name. Empty for a check without a sample."""
    ppm: dict[str, Annotated[float, Field(ge=0, le=1e6)]] = Field(default_factory=dict)
    """Its levels, for a rig that mixes its gas, or for the simulator."""
    strength: float | None = Field(None, gt=0, le=1000)
    """Simulated rigs: a factor on the rig's vapour level. Left out, as high as the range allows."""
    empty_s: float = Field(90.0, ge=30, le=LONGEST_STEP_S)
    """Time in carrier gas before the sample goes in."""
    loaded_s: float = Field(30.0, ge=10, le=LONGEST_STEP_S)
    """Time with the sample in its chamber and the valves still shut."""
    sample_s: float = Field(60.0, ge=10, le=LONGEST_STEP_S)
    """The exposure."""
    purge_s: float | None = Field(None, ge=30, le=LONGEST_STEP_S)
    """The purge. Left out, four times the sensor chamber's volume over the flow, within 90 to 240 s."""


class CheckSettings(Routine):
    """The routine and the limits of `enose check`."""

    switches: int | None = Field(None, ge=0, le=1000)
    """Switches of the valves with the sample out. Left out, up to 100; 0 for hand valves or a manifold."""
    soak_s: float | None = Field(None, ge=0, le=LONGEST_SOAK_S)
    """The closing time in carrier gas: 0, or at least 120 s. Left out, what makes the check 20 minutes."""
    preheat_s: float = Field(0.0, ge=0, le=MAX_DURATION_S)
    """A warm-up in carrier gas before the check."""
    ignore: tuple[str, ...] = ()
    """Channels that are left out of every check."""
    max_lost_percent: float = Field(0.0, ge=0, le=100)
    """The share of frames that may be lost, cut short or repeated."""
    max_rate_error_percent: Limit = 1.0
    """How far the frame rate may be from the rig file's."""
    max_jitter_s: Limit = 0.008
    """The standard deviation of the sampling times' error."""
    max_flow_error_percent: Limit = 5.0
    """How far the measured flow may be from the set flow."""
    max_flow_settling_s: float = Field(8.0, gt=0, le=10)
    """How long the flow may take to come within that error after a step."""
    max_valve_delay_s: Limit = 7.0
    """From the valves' command to the first response, beyond the gas's time in the tube."""
    max_passing_percent: Limit = 1.5
    """The response while the valves are shut, as a share of that while they are open."""
    max_carry_over_percent: Limit = 60.0
    """With no reference: what may be left of the median channel's response after the purge."""
    max_noise_percent: Limit | None = None
    """With no reference: white noise, of the range. Left out, 1.5 and `max_noise_ratio`; with no range, 5."""
    max_noise_ratio: Limit = 3.0
    """A channel's noise over that in the reference, or else over the median channel's."""
    max_spike_percent: Limit = 0.15
    """The height of a spike, of the converter's range."""
    max_hum_percent: Limit = 0.05
    """The amplitude of a steady wave, of the converter's range or of 5 V, whichever is less."""
    max_drift_percent: Limit = 2.0
    """The baseline's change before the sample goes in, as a share of its level."""
    max_resistance_shift_percent: Limit = 5.0
    """A baseline's shift from a reference of the day before. It grows with the root of the age in days."""
    max_offset_shift_percent: Limit = 2.0
    """The same for a channel whose resistance is not known, as a share of the converter's range."""
    max_slowing_percent: Limit = 15.0
    """How much longer than in the reference the response may take to rise or fall."""
    max_dilution_percent: Limit = 22.0
    """With a pump: how much weaker than in the reference the sample may seem, as a leak lets room air in."""
    max_sample_change_percent: Limit = 40.0
    """How much stronger than in the reference the sample may seem, or the reference than it."""
    max_response_change_percent: Limit = 30.0
    """The change from the reference in one channel's response, beyond that of the others."""

    @field_validator("soak_s")
    @classmethod
    def _long_enough_to_judge(cls, soak_s: float | None) -> float | None:
        if soak_s and soak_s < LEAST_SOAK_S:
            raise ValueError(f"must be 0, or at least {LEAST_SOAK_S:g}.")
        return soak_s


def usual_purge_s(chamber_ml: float, flow_sccm: float) -> float:
    washout_s = 60 * chamber_ml / flow_sccm
    return float(round(min(max(PURGE_WASHOUTS * washout_s, SHORTEST_PURGE_S), LONGEST_PURGE_S)))


def usual_switches(rate_hz: float) -> int:
    return min(USUAL_SWITCHES, int(LONGEST_SWITCHING_S / _switch_s(rate_hz)))


def _switch_s(rate_hz: float) -> float:
    return max(SWITCH_S, SWITCH_FRAMES / rate_hz)


def check_steps(settings: CheckSettings, rate_hz: float, controlled_sccm: float | None) -> tuple[Step, ...]:
    """The flow is stepped only if a controller sets it to `controlled_sccm`."""
    assert settings.purge_s is not None
    steps = [Step(name=EMPTY, duration_s=settings.empty_s)]
    if settings.sample:
        steps += [
            Step(name=LOADED, duration_s=settings.loaded_s),
            Step(name=SAMPLE, duration_s=settings.sample_s, route="sample"),
            Step(name=PURGE, duration_s=settings.purge_s),
        ]
    if controlled_sccm:
        steps += [
            Step(name=LOW_FLOW, duration_s=FLOW_STEP_S, flow_sccm=LOW_FLOW_SHARE * controlled_sccm),
            Step(name=FULL_FLOW, duration_s=FLOW_STEP_S),
        ]
    held = Step(name=SWITCHING, duration_s=_switch_s(rate_hz))
    steps += [held.model_copy(update={"route": "sample"}), held] * math.ceil((settings.switches or 0) / 2)
    if settings.soak_s:
        steps.append(Step(name=SOAK, duration_s=settings.soak_s))
    return tuple(steps)
