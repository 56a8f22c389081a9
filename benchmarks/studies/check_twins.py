"""Checks against a twin that was fitted to a campaign on the same simulated rig, for docs/check.md.

    python benchmarks/studies/check_twins.py

Samples vary by 10 %, in the campaign and in the checks. The checks are on the day after.
"""

import tempfile
from pathlib import Path

from check import print_rows

from enose.rig.health.judging import judge
from enose.rig.health.settings import CheckSettings
from enose.rig.health.trace import Trace
from enose.rig.plan import SECONDS_PER_DAY
from enose.sim.spec import Simulation
from enose.study import Scenario, acquire, load_rig, make_twin
from enose.study.checkup.measuring import fitted_to, measure, plan_for, plumbing_of
from enose.study.checkup.references import read_references

RIGS, SAMPLES = ("wound", "arduino"), ("ethanol", "acetone")
FIRST_SEED, HEALTHY_RUNS, FAULT_RUNS = 300_000, 50, 10
FAULTS = ("leak", "blockage")
STEPS = [
    {"name": "baseline", "duration_s": 60},
    {"name": "sample", "duration_s": 60, "route": "sample"},
    {"name": "purge", "duration_s": 180},
]


def twin_of(rig_file, folder):
    samples = [{"counts": dict.fromkeys(SAMPLES, 10)}]
    campaign = Scenario.model_validate({"name": "campaign", "protocol": {"steps": STEPS}, "samples": samples})
    make_twin(acquire(campaign, rig=rig_file, seed=FIRST_SEED), folds=0).save(folder)
    return read_references([folder])


def alarms(rig_file, references, settings, runs, faults):
    settings, count = settings.model_copy(update={"preheat_s": SECONDS_PER_DAY}), 0
    for seed in range(FIRST_SEED + 1, FIRST_SEED + 1 + runs):
        run = measure(rig_file, settings, plan_for(rig_file, settings, seed), Simulation(faults=faults))
        verdicts = judge(Trace(run.recording), run.pace, plumbing_of(rig_file), references, settings)
        count += any(verdict.status == "failed" for verdict in verdicts)
    return f"{count}/{runs}"


if __name__ == "__main__":
    rows = []
    for name in RIGS:
        rig_file = load_rig(name, {"imperfections.unit_seed": FIRST_SEED})
        with tempfile.TemporaryDirectory() as scratch:
            twin = twin_of(rig_file, Path(scratch))
        for sample in SAMPLES:
            settings = fitted_to(rig_file, CheckSettings(sample=sample))
            case = rig_file, twin.references(rig_file, settings), settings
            faulty = [alarms(*case, FAULT_RUNS, [{"kind": kind}]) for kind in FAULTS]
            rows.append([f"{name}, {sample}", alarms(*case, HEALTHY_RUNS, []), *faulty])
    print_rows(["Runs with an alarm", "Healthy", *(f"`{kind}`" for kind in FAULTS)], rows)
