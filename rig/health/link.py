"""Checks of the way from the converter to the computer: frames that are lost, and their timing."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import theilslopes

from enose.core.arrays import Floats, Mask
from enose.rig.health.repeats import repeated_frames
from enose.rig.health.settings import CheckSettings
from enose.rig.health.trace import Trace
from enose.rig.health.verdict import Verdict, failed, passed, skipped

LINK, LOST_FRAMES, RATE, JITTER = "Link", "Lost frames", "Rate", "Jitter"
SILENT_SHARE = 0.5
MOSTLY = 0.9
STALL_S = 0.1
MAX_ARRIVALS = 500


@dataclass(frozen=True)
class Pace:
    """What a rig shows of its clock. Each is a measurement, or the reason why there is none."""

    rate_hz: float | str
    time_errors_s: Floats | str


def measured_rate_hz(ticks: Floats, times_s: Floats) -> float:
    """A stall of the computer delays some arrivals, so the slope is a median."""
    thinned = slice(None, None, -(-len(ticks) // MAX_ARRIVALS))
    return float(1 / theilslopes(times_s[thinned] - times_s[0], ticks[thinned]).slope)


def is_silent(trace: Trace) -> Mask:
    """Channels that are missing from most frames which did arrive. That is no fault of the link."""
    missing = np.isnan(trace.raw)
    arrived = ~missing.all(axis=1)
    return np.asarray(missing[arrived].sum(axis=0) >= SILENT_SHARE * arrived.sum())


def link(trace: Trace) -> Verdict:
    if np.isnan(trace.raw).all():
        return failed(LINK, "No frame could be read. Look at the baud rate and the columns.", "link")
    frames, channels = trace.recording["signal"].shape[1:]
    return passed(LINK, f"Every device answered: {frames:,} frames of {channels} channels.")


def lost_frames(trace: Trace, settings: CheckSettings) -> Verdict:
    values = trace.recording["signal"].values[0][:, trace.is_used]
    is_polled_aside = trace.recording["kind"].values[trace.is_used] == "readback"
    missing = np.isnan(values[:, ~is_polled_aside])
    missing = missing[:, missing.mean(axis=0) <= max(SILENT_SHARE, missing.mean(axis=0).min())]
    repeats, telling_share = repeated_frames(trace.raw, trace.resolution)
    counts = {
        "lost": missing.all(axis=1).sum(),
        "cut short": (missing.any(axis=1) & ~missing.all(axis=1)).sum(),
        "repeated": repeats,
    }
    found = ", ".join(f"{count:,} {how}" for how, count in counts.items() if count) or "none lost"
    if 100 * sum(counts.values()) > settings.max_lost_percent * len(values):
        advice = "Look at the cable, the baud rate and the board's power."
        return failed(LOST_FRAMES, f"Of {len(values):,} frames, {found}. {advice}", "link")
    blind = f" A repeat would show in {100 * telling_share:.0f} % of them." * (telling_share < MOSTLY)
    return passed(LOST_FRAMES, f"Of {len(values):,} frames, {found}.{blind}")


def rate(trace: Trace, pace: Pace, settings: CheckSettings) -> Verdict:
    if isinstance(pace.rate_hz, str):
        return skipped(RATE, pace.rate_hz)
    found = f"{pace.rate_hz:.4g} Hz; the rig file says {1 / trace.period_s:g} Hz."
    if 100 * abs(pace.rate_hz * trace.period_s - 1) > settings.max_rate_error_percent:
        return failed(RATE, f"{found} Correct rate_hz, or the board's timing.", "clock")
    return passed(RATE, found)


def jitter(trace: Trace, pace: Pace, settings: CheckSettings) -> Verdict:
    if isinstance(pace.time_errors_s, str):
        return skipped(JITTER, pace.time_errors_s)
    errors_s = pace.time_errors_s - np.median(pace.time_errors_s)
    jitter_s, worst_s = max(part.std() for part in np.array_split(errors_s, 3)), np.abs(errors_s).max()
    found = f"{1000 * jitter_s:.1f} ms, and {1000 * worst_s:.0f} ms at worst."
    if jitter_s > settings.max_jitter_s or worst_s > max(
        STALL_S, trace.period_s / 2, 10 * settings.max_jitter_s
    ):
        return failed(JITTER, f"{found} Look at what keeps the computer or the bus busy.", "clock")
    return passed(JITTER, found)
