"""How strong a simulated rig's reference sample is made. On a real rig, the user makes that choice."""

from bisect import bisect_left

import numpy as np

from enose.rig.health.channels import headroom, saturated
from enose.rig.health.settings import QUICK, CheckSettings
from enose.rig.health.trace import Trace
from enose.sim.spec import Simulation
from enose.study.checkup.measuring import measure, plan_for
from enose.study.preflight import can_inject_faults
from enose.study.rig_file import RigFile

STRENGTHS = (1.0, 1.5, 2.0, 3.0, 5.0, 7.0, 10.0, 15.0, 20.0, 30.0, 40.0, 50.0)
HEADROOM = 1.5


def with_strongest_sample(rig_file: RigFile, settings: CheckSettings, seed: int) -> CheckSettings:
    """A clip shows only if the sample reaches it, so the healthy rig is tried for how much it can take."""
    has_own_level = settings.strength or settings.ppm or rig_file.devices.mixes
    if has_own_level or not settings.sample or not can_inject_faults(rig_file):
        return settings
    flaws = rig_file.imperfections
    if rig_file.kind != "simulated" and flaws.unit_seed is None:
        flaws = flaws.model_copy(update={"unit_seed": seed})
    healthy = rig_file.model_copy(update={"kind": "simulated", "imperfections": flaws})

    def saturates(strength: float) -> bool:
        trial = settings.model_copy(update={**QUICK, "preheat_s": 0.0, "strength": HEADROOM * strength})
        run = measure(healthy, trial, plan_for(healthy, trial, seed), Simulation(vapour_spread=0))
        trace = Trace(run.recording, settings.ignore)
        every = np.ones(len(trace.names), bool)
        return any(check(trace, every).status == "failed" for check in (saturated, headroom))

    fitting = bisect_left(STRENGTHS, True, lo=1, key=saturates) - 1
    return settings.model_copy(update={"strength": STRENGTHS[fitting]})
