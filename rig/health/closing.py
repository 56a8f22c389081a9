"""The baseline at the end of the check against that at its start, which shows what began in between."""

import numpy as np

from enose.core.arrays import Floats, Mask
from enose.rig.health.channels import is_shared
from enose.rig.health.comparison import shared_shift, shifts_in_limits
from enose.rig.health.references import References, nearest
from enose.rig.health.settings import SOAK, CheckSettings
from enose.rig.health.trace import Trace
from enose.rig.health.verdict import Verdict, failed_on, passed, skipped

CLOSING = "Closing baseline"
OPENING_S, CLOSING_S = 10.0, 30.0
COMMON_SHARE = 0.5
"""Less than overnight: there has been no time to drift."""
TAIL_SHARE, OWN_TAIL_SHARE = 0.2, 0.06
"""What is left of a response may differ by the first, as the sample does, or by the second from others'."""
TAILING_RATIO = 3


class Closing:
    """Shifts are in units of each channel's limit, and beyond what the references show."""

    def __init__(self, trace: Trace, references: References, settings: CheckSettings) -> None:
        self._trace = trace
        alike = [old for old in references.traces if trace.during(SOAK).any() and old.has_same_ending(trace)]
        self.can_tell = bool(alike)
        if alike:
            change = _change(trace, settings)
            self._tails = nearest(change, [_change(old, settings) for old in alike])
            self._shifts = change - self._tails

    def of_all(self, sound: Mask) -> Verdict | None:
        """A slow purge shows on the channels with a long tail. Wet gas or a sag shows on the others too."""
        if not self.can_tell:
            return None
        recovers = sound & (np.abs(self._tails) < COMMON_SHARE)
        resists = recovers & self._trace.is_resistance
        shifts = self._shifts[resists if is_shared(resists) else recovers]
        common = float(np.median(shifts)) if is_shared(resists) else 0.0
        if not is_shared(np.abs(shifts) > 1) and abs(common) < COMMON_SHARE:
            return None
        tailing = np.abs(self._shifts[sound & ~recovers])
        if len(tailing) and np.median(tailing) > TAILING_RATIO * np.median(np.abs(shifts)):
            return None
        found = f"The baselines have moved together during the check; {self._furthest(recovers)}."
        return shared_shift(CLOSING, found, common)

    def of_each(self, sound: Mask) -> Verdict:
        if not self.can_tell:
            return skipped(CLOSING, "Needs a soak, and a reference with the same.")
        shifts, share = self._shifts, TAIL_SHARE
        if is_shared(tailing := sound & (np.abs(self._tails) > 1)):
            shifts = shifts - self._tails * np.median(shifts[tailing] / self._tails[tailing])
            share = OWN_TAIL_SHARE
        if (moved := sound & (np.abs(shifts) > 1 + share * np.abs(self._tails))).any():
            names = self._trace.names[moved].tolist()
            found = self._furthest(moved, "" if names[1:] else "the baseline")
            return failed_on(CLOSING, names, f"{found}. Look at the sensor's heater voltage and its socket.")
        return passed(CLOSING, f"As in the reference. At worst, {self._furthest(sound)}.")

    def _furthest(self, channels: Mask, subject: str = "") -> str:
        trace, channel = self._trace, int(np.abs(self._shifts * channels).argmax())
        start, end = (trace.amount(level[channel], channel) for level in _levels(trace))
        return f"{subject or trace.names[channel]} went from {start} to {end}"


def _levels(trace: Trace) -> tuple[Floats, Floats]:
    start, end = trace.values[: trace.frames_in(OPENING_S)], trace.values[-trace.frames_in(CLOSING_S) :]
    return start.mean(axis=0), end.mean(axis=0)


def _change(trace: Trace, settings: CheckSettings) -> Floats:
    start, end = _levels(trace)
    return shifts_in_limits(trace, end, start, settings)
