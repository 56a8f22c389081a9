"""The protocol: the named steps of one cycle, and the waits around it."""

import math
from collections.abc import Iterable, Iterator
from itertools import cycle, takewhile
from typing import Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from enose.core.limits import MAX_DURATION_S, MAX_HEATER_STEPS
from enose.core.schema import Schema

Route = Literal["bypass", "sample"]
ROUNDING_S = 1e-6


class Settings(Schema):
    """What a rig is told to do."""

    route: Route = "bypass"
    """Where the valves send the carrier gas: past the sample chamber, or through it."""
    flow_sccm: float | None = Field(None, ge=0)
    """Total flow. 0 stops it. Left out, the rig's own flow applies."""
    pump: bool = True
    """Whether the pump runs, on a rig that has one."""
    heater: float = Field(1.0, ge=0, le=1.5)
    """Heater voltage as a fraction of its nominal value."""


class Stability(Schema):
    """When the baseline counts as stable."""

    window_s: float = Field(60.0, gt=0, le=86_400)
    """The mean over each such window is compared with the mean over the one before."""
    change_percent: float = Field(0.2, gt=0, le=100)
    """The most that any gas channel may change between them, beyond its noise."""
    min_s: float = Field(0.0, ge=0, le=MAX_DURATION_S)
    """The wait lasts at least this long."""


class Step(Settings):
    """Settings held for a time. Its name is the phase of its frames."""

    name: str = Field(min_length=1)
    """The phase name, such as baseline, sample or purge."""
    duration_s: float = Field(gt=0, le=MAX_DURATION_S)
    """How long the step lasts."""
    until_stable: Stability | None = None
    """Ends the step once the baseline is stable. `duration_s` is then the time limit."""

    def frames(self, rate_hz: float) -> int:
        return round(self.duration_s * rate_hz)


class HeaterStep(Schema):
    """One level of a repeating heater profile."""

    heater: float = Field(ge=0, le=1.5)
    """Heater voltage as a fraction of its nominal value."""
    duration_s: float = Field(ge=0.001, le=MAX_DURATION_S)
    """How long it is held."""


def _duration_s(steps: Iterable[Step | HeaterStep]) -> float:
    return sum(step.duration_s for step in steps)


def _cut_by(profile: tuple[HeaterStep, ...], steps: tuple[Step, ...]) -> Iterator[Step]:
    """The steps in pieces of one heater level each. The profile runs on from step to step."""
    levels = cycle(profile)
    level_left_s, level = 0.0, profile[0]
    for step in steps:
        if "heater" in step.model_fields_set:
            yield step
            continue
        left_s = step.duration_s
        while left_s > ROUNDING_S:
            if level_left_s <= ROUNDING_S:
                level = next(levels)
                level_left_s = level.duration_s
            piece_s = min(left_s, level_left_s)
            yield step.model_copy(update={"duration_s": round(piece_s, 9), "heater": level.heater})
            left_s, level_left_s = left_s - piece_s, level_left_s - piece_s


class Protocol(Schema):
    """How each sample is measured."""

    heater_cycle: tuple[HeaterStep, ...] = ()
    """A heater profile that starts with each cycle and repeats, through the steps that set no `heater`."""
    heater_lead_in_s: float = Field(30.0, ge=0, le=86_400)
    """How long that profile runs between a sample change and its cycle, rounded up to whole periods."""
    steps: tuple[Step, ...] = Field(min_length=1)
    """The steps of one cycle, in order."""
    preheat_s: float = Field(0.0, ge=0, le=MAX_DURATION_S)
    """Warm-up in carrier gas at the start of each day."""
    preheat_until_stable: Stability | None = None
    """Ends the warm-up once the baseline is stable. `preheat_s` is then the time limit."""
    rest_s: float = Field(0.0, ge=0, le=MAX_DURATION_S)
    """How long a sample rests outside the chamber before its cycle."""
    overlap_rest: bool = True
    """A sample rests during the cycles before it. Off, the rig waits out each rest, purging."""
    humidity_percent: float | None = Field(None, ge=0, le=100)
    """On a mixing rig: the relative humidity, unless a sample has its own. Left out, the gas is dry."""

    @field_validator("steps")
    @classmethod
    def _follow_the_heater_cycle(cls, steps: tuple[Step, ...], info: ValidationInfo) -> tuple[Step, ...]:
        if not (profile := info.data.get("heater_cycle")):
            return steps
        if any(step.until_stable and "heater" not in step.model_fields_set for step in steps):
            raise ValueError("a step cannot wait until_stable while heater_cycle keeps moving the signal.")
        periods = _duration_s(steps) / _duration_s(profile)
        if periods * len(profile) > MAX_HEATER_STEPS:
            raise ValueError(
                f"heater_cycle would switch over {MAX_HEATER_STEPS:,} times in one cycle, the limit."
            )
        return tuple(_cut_by(profile, steps))

    @model_validator(mode="after")
    def _stable_waits_have_room(self) -> Self:
        waits = [("preheat_s", self.preheat_s, self.preheat_until_stable)]
        waits += [(f"the duration_s of '{s.name}'", s.duration_s, s.until_stable) for s in self.steps]
        for key, limit_s, rule in waits:
            if rule and limit_s < (needed_s := max(2 * rule.window_s, rule.min_s)):
                raise ValueError(
                    f"{key} is the time limit of a wait until stable, so it must cover min_s and two "
                    f"windows ({needed_s:g} s). It is {limit_s:g} s."
                )
        return self

    @property
    def standby(self) -> Settings:
        """The settings between cycles: carrier gas past the sample, at the first step's flow."""
        return Settings(flow_sccm=self.steps[0].flow_sccm or None)

    @property
    def lead_in_periods(self) -> int:
        if not self.heater_cycle:
            return 0
        return math.ceil((self.heater_lead_in_s - ROUNDING_S) / _duration_s(self.heater_cycle))

    @property
    def lead_in_s(self) -> float:
        return self.lead_in_periods * _duration_s(self.heater_cycle)

    @property
    def cycle_s(self) -> float:
        """The longest that a sample keeps the rig."""
        return self.lead_in_s + _duration_s(self.steps)

    @property
    def phase_names(self) -> list[str]:
        return list(dict.fromkeys(step.name for step in self.steps))

    @property
    def purge_s(self) -> float:
        """How long the steps after the last exposure take, or the whole cycle if it ends on one."""
        purging = takewhile(lambda step: step.route == "bypass", reversed(self.steps))
        return _duration_s(list(purging) or self.steps)

    def heater_frames(self, rate_hz: float) -> list[int]:
        """Of each level of the profile, as it runs between cycles."""
        return [max(round(level.duration_s * rate_hz), 1) for level in self.heater_cycle]

    def lead_in_frames(self, rate_hz: float) -> int:
        return self.lead_in_periods * sum(self.heater_frames(rate_hz))

    def cycle_frames(self, rate_hz: float) -> int:
        """The most that a cycle can have."""
        return sum(step.frames(rate_hz) for step in self.steps)


OVERNIGHT = Settings(flow_sccm=0.0, pump=False, heater=0.0)
"""The settings between days. A rig that cannot switch its heaters or its flow leaves them on."""
