"""Checks of each channel's baseline and response against the references."""

import numpy as np

from enose.core.arrays import Floats, Mask
from enose.rig.health.channels import is_shared
from enose.rig.health.references import References, nearest
from enose.rig.health.settings import EMPTY, CheckSettings
from enose.rig.health.trace import LEVEL_S, Trace
from enose.rig.health.verdict import Verdict, failed, failed_on, passed, skipped

BASELINE, RESPONSE, CARRIER = "Baseline", "Response", "Carrier gas"
COMMON_SHARE = 0.6
"""The median channel has only the drift that all share, which is about half of the variance."""
RESPONSE_SPREADS = 8
DRY_PERCENT, WETTER_POINTS = 10.0, 3.0


def shifts_in_limits(trace: Trace, level: Floats, usual: Floats, settings: CheckSettings) -> Floats:
    """In units of each channel's limit. For a resistance, a rise is positive."""
    in_resistance = trace.log_resistance(level) - trace.log_resistance(usual)
    return 100 * np.where(
        np.isfinite(in_resistance),
        in_resistance / settings.max_resistance_shift_percent,
        (level - usual) / trace.span / settings.max_offset_shift_percent,
    )


def shared_shift(name: str, found: str, common: float) -> Verdict:
    if common > 0:
        advice = "Resistances have risen: look at the heaters' supply, or for drier air."
        return failed(name, f"{found} {advice}", "heater supply")
    advice = "Look at the carrier gas, its dryer and filter, and let the rig warm up."
    return failed(name, f"{found} {advice}", "carrier gas")


def baseline(trace: Trace, sound: Mask, references: References, settings: CheckSettings) -> Verdict:
    usual = nearest(trace.baseline, references.usual_baselines)
    rounded = usual + np.clip(trace.baseline - usual, -trace.resolution / 2, trace.resolution / 2)
    shifts = (
        sound * shifts_in_limits(trace, trace.baseline, rounded, settings) / references.drift_slack(trace)
    )
    resists = sound & trace.is_resistance
    common = float(np.median(shifts[resists])) if is_shared(resists) else 0.0
    channel = int(np.abs(shifts).argmax())
    found = f"{trace.amount(trace.baseline[channel], channel)}, from {trace.amount(usual[channel], channel)}"
    moved = np.abs(shifts) > 1
    if is_shared(moved) or abs(common) > COMMON_SHARE:
        together = f"The baselines have moved together; {trace.names[channel]} is at {found}."
        return shared_shift(BASELINE, together, common)
    if moved.any():
        advice = "Look at the sensor's heater voltage and its socket."
        return failed_on(BASELINE, trace.names[moved].tolist(), f"the baseline is at {found}. {advice}")
    return passed(BASELINE, f"Furthest on {trace.names[channel]}: {found}.")


def carrier(trace: Trace, references: References, is_stated_dry: bool) -> Verdict:
    """Room air may be as humid as it likes. A gas that was dry, or is stated to be, must stay dry."""
    if (humidity := _humidity_percent(trace)) is None:
        return skipped(CARRIER, "The rig has no ambient channel in %RH.")
    usual = [levels[0] for old in references.traces if (levels := _humidity_percent(old))]
    usual_percent = max(usual, default=min(humidity[0], WETTER_POINTS) if is_stated_dry else humidity[0])
    if usual_percent > DRY_PERCENT or (not usual and usual_percent > WETTER_POINTS):
        return skipped(CARRIER, f"At {humidity[0]:.0f} %RH, the gas is not known to be meant to be dry.")
    if humidity[1] > usual_percent + WETTER_POINTS:
        found = f"{humidity[1]:.1f} %RH; the limit is {usual_percent + WETTER_POINTS:.1f}."
        return failed(CARRIER, f"{found} Look at the dryer, and for a leak.", "carrier gas")
    return passed(CARRIER, f"Dry, at {humidity[1]:.1f} %RH.")


def _humidity_percent(trace: Trace) -> tuple[float, float] | None:
    """At the start, and at the end of the time before the sample goes in."""
    if (humidity := trace.gauge("ambient", "%RH")) is None:
        return None
    quiet, frames = humidity[trace.during(EMPTY)], trace.frames_in(LEVEL_S)
    return float(np.median(quiet[:frames])), float(np.median(quiet[-frames:]))


def response_ratios(trace: Trace, references: References) -> Floats:
    """Each channel's response over the references'. NaN where those are too weak to compare with."""
    usual = nearest(trace.response, [old.response for old in references.traces])
    return np.asarray(trace.response / np.where(references.is_strong, usual, np.nan))


def sample_strength(trace: Trace, sound: Mask, references: References) -> float:
    """How much gas the median channel has met, over that in the references."""
    compared = sound & references.is_strong
    doses = trace.dose[compared]
    return float(np.median(doses / nearest(doses, [old.dose[compared] for old in references.traces])))


def response(trace: Trace, sound: Mask, references: References, settings: CheckSettings) -> Verdict:
    strength = sample_strength(trace, sound, references)
    most = (1 + settings.max_sample_change_percent / 100) ** references.slack
    if not 1 / most <= strength <= most:
        found = f"The sample seems to have {100 * strength:.0f} % of its strength in the reference."
        advice = "Look at how it was made, then at the flow, and for sensors that are all poisoned."
        return failed(RESPONSE, f"{found} {advice}", "sample")
    ratios = response_ratios(trace, references)
    gain = float(np.nanmedian(ratios[sound]))
    limit = references.slack * settings.max_response_change_percent / 100
    usual_size = np.abs(references.traces[0].response) + 1e-30
    errors = np.where(
        sound, np.abs(ratios - np.clip(ratios, min(gain, strength, 1), max(gain, strength, 1))), np.nan
    )
    is_out = errors > np.maximum(limit, RESPONSE_SPREADS * trace.spread / usual_size)
    if is_out.any():
        shares = ", ".join(f"{100 * ratio:.0f} %" for ratio in ratios[is_out][:6])
        advice = "Look at the sensor's heater; it may also be poisoned or worn out."
        return failed_on(
            RESPONSE, trace.names[is_out].tolist(), f"{shares} of the reference's response. {advice}"
        )
    compared = ratios[sound & references.is_strong]
    found = f"{100 * compared.min():.0f} to {100 * compared.max():.0f} % of the reference's"
    return passed(RESPONSE, f"{found}, on {len(compared)} of {sound.sum()} channels.")
