"""Checks of the measured flow."""

import numpy as np

from enose.rig.health.settings import (
    EMPTY,
    FULL_FLOW,
    LOADED,
    LOW_FLOW,
    LOW_FLOW_SHARE,
    PURGE,
    SAMPLE,
    SOAK,
    CheckSettings,
)
from enose.rig.health.trace import LEVEL_S, Trace
from enose.rig.health.verdict import Verdict, failed, passed, skipped

FLOW, FLOW_STEP = "Flow", "Flow step"
NO_METER = "The rig has no flow controller, and no readback channel in sccm."


def flow(trace: Trace, set_sccm: float, settings: CheckSettings) -> Verdict:
    """Each step is judged at its end, as a valve that has just switched upsets the flow."""
    if (sccm := trace.gauge("readback", "sccm")) is None:
        return skipped(FLOW, NO_METER)
    levels = [
        float(np.median(sccm[trace.during(step)][-trace.frames_in(LEVEL_S) :]))
        for step in (EMPTY, LOADED, SAMPLE, PURGE, SOAK)
        if trace.during(step).any()
    ]
    worst = max(levels, key=lambda level: abs(level - set_sccm))
    found = f"{worst:.4g} sccm; it is set to {set_sccm:g}."
    if 100 * abs(worst / set_sccm - 1) > settings.max_flow_error_percent:
        advice = "Look for a blocked line or filter, and at the gas supply."
        return failed(FLOW, f"{found} {advice}", "gas line", "flow")
    return passed(FLOW, found)


def flow_step(trace: Trace, set_sccm: float, settings: CheckSettings) -> Verdict:
    if not trace.during(LOW_FLOW).any() or (sccm := trace.gauge("readback", "sccm")) is None:
        return skipped(FLOW_STEP, "The rig has no flow controller.")
    slowest_s = trace.period_s
    for step, wanted_sccm in ((LOW_FLOW, LOW_FLOW_SHARE * set_sccm), (FULL_FLOW, set_sccm)):
        frames = np.flatnonzero(trace.during(step))
        astray = frames[100 * np.abs(sccm[frames] / wanted_sccm - 1) > settings.max_flow_error_percent]
        if len(astray) and astray[-1] == frames[-1]:
            found = f"Set to {wanted_sccm:g} sccm, the flow is {sccm[frames[-1]]:.4g} sccm at the step's end."
            return failed(FLOW_STEP, f"{found} Look at the controller and its supply pressure.", "flow")
        # A driver waits for its controller, and that time lies between the steps' frames.
        arrived = astray[-1] + 1 if len(astray) else frames[0]
        slowest_s = max(slowest_s, trace.time_s[arrived] - trace.time_s[frames[0] - 1] - trace.period_s)
    found = f"Settles within {slowest_s:.2g} s; the limit is {settings.max_flow_settling_s:g} s."
    if slowest_s > settings.max_flow_settling_s:
        return failed(FLOW_STEP, f"{found} Look at the controller and its supply pressure.", "flow")
    return passed(FLOW_STEP, found)
