"""Checks of the valves and the gas line, from the response to the reference sample."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from enose.core.arrays import Floats, Mask
from enose.rig.health.curve import FALL_FROM, RISE, Curve, timing_channels
from enose.rig.health.references import References, nearest
from enose.rig.health.settings import EMPTY, LOADED, PURGE, SOAK, SWITCHING, CheckSettings
from enose.rig.health.trace import LEVEL_S, Trace
from enose.rig.health.verdict import Verdict, channel_list, failed, passed, skipped

VALVES, VALVE_DELAY, VALVE_SEAL, LEAK, CARRY_OVER = (
    "Valve action",
    "Valve delay",
    "Valve seal",
    "Leak",
    "Carry-over",
)
LEAST_RECOVERY = 0.05
SEAL_STANDARD_ERRORS = 4
QUICKENING, LEAST_QUICKENING = 1.4, 0.8
CARRY_OVER_GROWTH, CARRY_OVER_POINTS = 0.25, 3.0
"""What is left after the purge may grow by this share of what the reference left, plus these points."""


@dataclass(frozen=True)
class Timing:
    """The gas's curve, beside that of the same channels in each reference."""

    curve: Curve
    usual: Sequence[Curve]

    @classmethod
    def of(cls, trace: Trace, strong: Mask, references: References) -> "Timing":
        if (shared := strong & references.is_strong).any():
            channels = timing_channels(references.traces[0], shared)
            return cls(Curve.of(trace, channels), [Curve.of(old, channels) for old in references.traces])
        return cls(Curve.of(trace, timing_channels(trace, strong)), [])

    @property
    def slowing_percent(self) -> float:
        """Against the slowest reference: of the rise or of the fall, whichever has slowed more."""
        curve = self.curve
        ratios = [
            np.fmax(curve.rise_s(usual) / usual.rise_s(curve), curve.fall_s(usual) / usual.fall_s(curve))
            for usual in self.usual
        ]
        return 100 * (float(np.fmin.reduce(ratios)) - 1)


def valves(trace: Trace, strong: Mask, references: References, sound: Mask) -> Verdict:
    """Gas must arrive when they open, and leave when they shut."""
    expected = (references.is_strong & sound).sum()
    if not strong.any() or 3 * strong.sum() < expected:
        found = (
            f"{strong.sum() or 'No'} channel{'s respond' if strong.sum() > 1 else ' responds'} to the sample."
        )
        advice = "Look at the valves and the pump, and see that the sample is in and is not spent."
        return failed(VALVES, f"{found} {advice}", "valves", "sample")
    if np.median(_left_percent(trace, strong)) > 100 * (1 - LEAST_RECOVERY):
        advice = "Look for a valve that is stuck open, or a flow that has stopped."
        return failed(VALVES, f"The response does not fall in the purge. {advice}", "valves")
    weak = trace.names[sound & ~strong].tolist()
    found = f"{strong.sum()} of {sound.sum()} channels respond, and recover."
    return passed(VALVES, found + f" Weak or none: {channel_list(weak)}." * bool(weak))


def valve_delay(timing: Timing, tube_s: float, references: References, settings: CheckSettings) -> Verdict:
    """A slow flow delays the response too, but it also stretches it."""
    curve, limit_s = timing.curve, settings.max_valve_delay_s
    if not timing.usual:
        found = f"The response begins after {curve.onset_s:.1f} s; the limit is {tube_s + limit_s:.1f} s."
        if curve.onset_s > tube_s + limit_s:
            advice = "Look for a sticking valve or a blocked line. For a long tube, state gas_path.tube_ml."
            return failed(VALVE_DELAY, f"{found} {advice}", "valves", "gas line")
        return passed(VALVE_DELAY, found)
    opens_s = min(curve.rises_past_s(RISE[0]) - usual.rises_past_s(RISE[0]) for usual in timing.usual)
    shuts_s = min(curve.falls_past_s(FALL_FROM) - usual.falls_past_s(FALL_FROM) for usual in timing.usual)
    found = f"The response begins {opens_s:+z.1f} s and ends {shuts_s:+z.1f} s from the reference's."
    if max(opens_s, shuts_s) <= limit_s:
        return passed(VALVE_DELAY, found)
    if math.isinf(shuts_s) or timing.slowing_percent > references.slack * settings.max_slowing_percent:
        return skipped(VALVE_DELAY, "The whole response is slow, which hides the valves' delay.")
    return failed(VALVE_DELAY, f"{found} Look for a sticking valve.", "valves")


def valve_seal(trace: Trace, strong: Mask, references: References, settings: CheckSettings) -> Verdict:
    """The baseline must not move towards the response when the sample goes in behind shut valves."""
    quiet, response = trace.during(EMPTY), trace.response[strong]
    slope = np.polyfit(trace.time_s[quiet], trace.values[quiet][:, strong], 1)[0]
    wait_s = trace.time_s[trace.during(LOADED)][-1] - trace.time_s[quiet][-1]
    shift = (trace.level_ending(LOADED) - trace.baseline)[strong] / response
    shift -= np.maximum(slope * wait_s / response, 0)
    percent = 100 * float(np.median(shift))
    error = 100 * float(np.median(trace.spread[strong] / np.abs(response))) / math.sqrt(strong.sum())
    limit = max(settings.max_passing_percent, SEAL_STANDARD_ERRORS * error)
    found = f"{max(percent, 0):.1f} % of the response comes with the valves shut; the limit is {limit:.1f} %."
    advice = "Look at the valves' seats and the sample's lid."
    if percent > limit:
        return failed(VALVE_SEAL, f"{found} {advice}", "valves")
    channels = strong & references.is_strong
    usual = [_quickening(old, channels) for old in references.traces if old.has_same_ending(trace)]
    if usual and (quickening := _quickening(trace, channels)) > QUICKENING * np.max(
        [*usual, LEAST_QUICKENING]
    ):
        found = f"The response falls {quickening:.1f} times as fast once the sample is out."
        return failed(VALVE_SEAL, f"{found} {advice}", "valves")
    return passed(VALVE_SEAL, found)


def _quickening(trace: Trace, channels: Mask) -> float:
    """The rate of the fall after the sample is taken out, over that at the purge's end. NaN if it is over."""
    purge, after = (np.flatnonzero(trace.during(*steps)) for steps in ((PURGE,), (SWITCHING, SOAK)))
    way, wait = len(purge) // 4, trace.frames_in(LEVEL_S)
    if not channels.any() or len(after) <= wait + way:
        return math.nan
    shares = (trace.excursion[:, channels] / trace.response[channels]).mean(axis=1)
    ends = (purge[-1] - way, purge[-1], after[wait], after[wait + way])
    levels = np.array([shares[end - wait // 2 : end + 1].mean() for end in ends])
    if levels.min() < LEAST_RECOVERY or levels[0] < (1 + LEAST_RECOVERY) * levels[1]:
        return math.nan
    return math.log(levels[2] / levels[3]) / math.log(levels[0] / levels[1])


def leak(timing: Timing, undiluted: float, references: References, settings: CheckSettings) -> Verdict:
    """Pushed gas that escapes slows the response. Room air that a pump draws in leaves it `undiluted`."""
    percent, limit = timing.slowing_percent, references.slack * settings.max_slowing_percent
    slowing = f"{abs(percent):.0f} % {'slower' if percent > 0 else 'quicker'} than in the reference"
    if percent > limit:
        advice = "Look for a leak or a blockage: fittings, tubes, filter and pump."
        return failed(LEAK, f"The response is {slowing}. {advice}", "gas line")
    if undiluted < max(1 - settings.max_dilution_percent / 100, 0) ** references.slack:
        found = f"The sample seems {100 * (1 - undiluted):.0f} % weaker than in the reference."
        advice = "Try a fresh sample, then look for a leak that lets room air in."
        return failed(LEAK, f"{found} {advice}", "gas line", "sample")
    if math.isnan(percent):
        return skipped(LEAK, "Too little of the rise and fall was seen. Press Enter as you turn the valves.")
    return passed(LEAK, f"The response is {slowing}.")


def carry_over(trace: Trace, strong: Mask, references: References, settings: CheckSettings) -> Verdict:
    percent = float(np.median(_left_percent(trace, strong)))
    purge_s = trace.during(PURGE).sum() * trace.period_s
    found = f"{max(percent, 0):.0f} % of the response is left after {purge_s:.0f} s"
    if not (shared := strong & references.is_strong).any():
        is_too_much = percent > settings.max_carry_over_percent
        found += f"; the limit is {settings.max_carry_over_percent:g} %."
    else:
        left = _left_percent(trace, shared)
        usual = nearest(left, [_left_percent(old, shared) for old in references.traces])
        limit = references.slack * (CARRY_OVER_GROWTH * max(np.median(usual), 0) + CARRY_OVER_POINTS)
        is_too_much = (more := np.median(left - usual)) > limit
        found += f", {more:+z.0f} points from the reference; the limit is +{limit:.0f}."
    if is_too_much:
        advice = "Look for a valve that does not shut, a weak flow, dirty tubes or wet carrier gas."
        return failed(CARRY_OVER, f"{found} {advice}", "valves", "gas line", "carrier gas")
    return passed(CARRY_OVER, found)


def _left_percent(trace: Trace, channels: Mask) -> Floats:
    left = np.median(trace.excursion[trace.during(PURGE)][-trace.frames_in(LEVEL_S) :], axis=0)
    return np.asarray(100 * left[channels] / trace.response[channels])
