"""A check of a simulated rig, without its files."""

from functools import cache

from enose.rig.health.judging import judge
from enose.rig.health.references import References
from enose.rig.health.settings import CheckSettings
from enose.rig.health.trace import Trace
from enose.sim.spec import Simulation
from enose.study import load_rig
from enose.study.checkup.faults import fault_table
from enose.study.checkup.measuring import REFERENCE_GAS_SPREAD, fitted_to, measure, plan_for, plumbing_of


def measured(rig, *faults, seed=1, rig_keys=None, **keys):
    rig_file = load_rig(rig, rig_keys)
    settings = fitted_to(rig_file, CheckSettings(**keys))
    simulation = Simulation(faults=list(map(fault_table, faults)), vapour_spread=REFERENCE_GAS_SPREAD)
    return measure(rig_file, settings, plan_for(rig_file, settings, seed), simulation)


@cache
def good_run(rig, **keys):
    return References([Trace(measured(rig, seed=0, **keys).recording)])


def verdicts_on(rig, measurement, references=None, **keys):
    """By the check's name."""
    rig_file, settings = load_rig(rig), CheckSettings(**keys)
    trace = Trace(measurement.recording, settings.ignore)
    found = judge(trace, measurement.pace, plumbing_of(rig_file), references or References(), settings)
    return {verdict.name: verdict for verdict in found}


def alarms(verdicts):
    """Each failed check with its channels, or the part that it names first."""
    return [(v.name, *(v.channels or v.parts[:1])) for v in verdicts.values() if v.status == "failed"]
