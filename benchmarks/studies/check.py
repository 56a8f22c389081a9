"""Each injected fault against the checks that catch it, for docs/check.md.

    python benchmarks/studies/check.py [--rounds 30] [--first-seed 200000] [--routines]

Every run has its own array of sensors. Its reference is a healthy check of that array on the day before.
The limits were developed on seeds below 100000. --routines compares shorter and longer routines instead.
"""

import argparse
from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from enose.rig.health.judging import judge
from enose.rig.health.references import References
from enose.rig.health.settings import QUICK, CheckSettings
from enose.rig.health.trace import Trace
from enose.rig.plan import SECONDS_PER_DAY
from enose.sim.faults.kinds import FAULTS
from enose.sim.spec import Simulation
from enose.study import load_rig
from enose.study.checkup.faults import takes_channels
from enose.study.checkup.measuring import REFERENCE_GAS_SPREAD, fitted_to, measure, plan_for, plumbing_of
from enose.study.checkup.strength import with_strongest_sample

RIGS = ("wound", "voc", "arduino")
EARLIEST_ONSET_S = 3600
ARRAYS_PER_ROUND = 8
ROUTINES = {
    "`--quick`": QUICK,
    "`--set soak_s=120`": {"soak_s": 120},
    "`--set strength=1`, the rig's usual sample": {"strength": 1},
    "The default": {},
    "`--set soak_s=3000`": {"soak_s": 3000},
}
PARTS = {
    "leak": "gas line",
    "blockage": "gas line",
    "stuck_valve": "valves",
    "slow_valve": "valves",
    "passing_valve": "valves",
    "wet_carrier": "carrier gas",
    "clock": "clock",
    "lost_frames": "link",
    "repeated_frames": "link",
    "cut_frames": "link",
}


@dataclass
class Bench:
    """One array of sensors, with yesterday's check."""

    name: str
    seed: int
    keys: dict = field(default_factory=dict)

    def __post_init__(self):
        rig_file = load_rig(self.name)
        flaws = rig_file.imperfections.model_copy(update={"unit_seed": self.seed})
        self.rig_file = rig_file.model_copy(update={"imperfections": flaws})
        settings = fitted_to(self.rig_file, CheckSettings(**self.keys))
        self.settings = with_strongest_sample(self.rig_file, settings, self.seed)
        self.references = References([Trace(self._measure(self.seed, 0).recording)])

    def _measure(self, seed, days, faults=(), spread=REFERENCE_GAS_SPREAD):
        settings = self.settings.model_copy(update={"preheat_s": days * SECONDS_PER_DAY})
        simulation = Simulation(faults=faults, vapour_spread=spread)
        return measure(self.rig_file, settings, plan_for(self.rig_file, settings, seed), simulation)

    def check(self, seed, days=1, **options):
        """The recording, and the failed checks with and without the reference."""
        measured = self._measure(seed, days, **options)
        trace, plumbing = Trace(measured.recording), plumbing_of(self.rig_file)
        alarms = [
            [
                v
                for v in judge(trace, measured.pace, plumbing, references, self.settings)
                if v.status == "failed"
            ]
            for references in (self.references, References())
        ]
        return measured.recording, *alarms

    def channels_for(self, kind):
        names = [channel.name for channel in self.rig_file.channels if channel.kind == "gas"]
        if kind in ("heater_failure", "supply_sag"):
            return names[: {"wound": 24, "voc": 0, "arduino": 8}[self.name]]
        return names


def is_named(alarms, kind, channel):
    """The first alarm names the part first. For a channel, it names that one, and no alarm another."""
    if not alarms:
        return False
    if channel is None:
        return alarms[0].parts[:1] == (PARTS[kind],)
    return bool(alarms[0].channels) and {name for alarm in alarms for name in alarm.channels} == {channel}


def fault_runs(bench, rng, onsets=("before", "during")):
    settings = bench.settings
    valves_shut_s = settings.empty_s + settings.loaded_s + settings.sample_s
    for kind in FAULTS:
        if takes_channels(kind) and not bench.channels_for(kind):
            continue
        for onset in onsets:
            span_s = (-EARLIEST_ONSET_S, 0) if onset == "before" else (0, valves_shut_s)
            channel = str(rng.choice(bench.channels_for(kind))) if takes_channels(kind) else None
            fault = {"kind": kind, "start_s": SECONDS_PER_DAY + rng.uniform(*span_s)}
            fault |= {"channels": [channel]} if channel else {}
            recording, alarms, alone = bench.check(int(rng.integers(2**31)), faults=[fault])
            yield {
                "rig": bench.name,
                "kind": kind,
                "onset": onset,
                "minutes": recording.sizes["time"] / bench.rig_file.rate_hz / 60,
                "struck": bool(recording["fault"].values.any()),
                "caught": bool(alarms),
                "named": is_named(alarms, kind, channel),
                "named alone": is_named(alone, kind, channel),
                "check": alarms[0].name if alarms else "",
                "notes": " | ".join(f"{alarm.name}: {alarm.note}" for alarm in alarms),
            }


def healthy_runs(bench, rng, with_variants):
    variants = {"A day-old reference": {}}
    if with_variants:
        variants |= {"A week-old reference": {"days": 7}, "A sample that varies by 10 %": {"spread": 0.1}}
    for case, options in variants.items():
        _, alarms, alone = bench.check(int(rng.integers(2**31)), **options)
        for name, found in {case: alarms, **({} if options else {"No reference": alone})}.items():
            notes = " | ".join(f"{alarm.name}: {alarm.note}" for alarm in found)
            yield {"rig": bench.name, "case": name, "alarm": bool(found), "notes": notes}


def one_round(first_seed):
    """On each rig: every fault at both onsets on one array, and a healthy check of each of several."""
    faults, healthy = [], []
    for name in RIGS:
        for number in range(ARRAYS_PER_ROUND):
            bench, rng = Bench(name, first_seed + number), np.random.default_rng([first_seed, number])
            healthy += healthy_runs(bench, rng, with_variants=number % 2 == 0)
        faults += fault_runs(bench, rng)
    return pd.DataFrame(faults), pd.DataFrame(healthy)


def print_surprises(faults, healthy):
    for run in faults[faults["caught"] & ~faults["named"] & (faults["onset"] == "before")].itertuples():
        print(f"Misnamed: {run.kind} on {run.rig}. {run.notes}")
    for run in healthy[healthy["alarm"]].itertuples():
        print(f"False alarm: {run.case}, on {run.rig}. {run.notes}")


def print_rows(heading, rows):
    for row in (heading, ["---"] * len(heading), *rows):
        print(f"| {' | '.join(map(str, row))} |")
    print()


def share(flags):
    return f"{100 * flags.mean():.1f} % ({flags.sum()} of {len(flags)})"


def print_tables(faults, healthy):
    def count(runs, column="named"):
        return f"{runs[column].sum()}/{len(runs)}" if len(runs) else "–"

    rows = []
    for kind, runs in faults.groupby("kind", sort=False):
        before, during = (runs[runs["onset"] == onset] for onset in ("before", "during"))
        checks = Counter(runs.loc[runs["named"], "check"])
        usual = ", ".join(name for name, uses in checks.most_common() if 20 * uses >= checks.total())
        by_rig = [count(before[before["rig"] == rig]) for rig in RIGS]
        rows.append([f"`{kind}`", usual or "none", *by_rig, count(before, "named alone"), count(during)])
    print_rows(["Fault", "First check to fail", *RIGS, "No reference", "Begins mid-check"], rows)

    rows = []
    for title, runs in (
        ("Before the check", faults[faults["onset"] == "before"]),
        ("Mid-check", faults[faults["onset"] == "during"]),
    ):
        struck = runs.loc[runs["struck"], "named"]
        rows.append([title, *map(share, (runs["named"], runs["caught"], struck, runs["named alone"]))])
    print_rows(
        ["The fault begins", "Named", "Any alarm", "Named, if it struck", "Named with no reference"], rows
    )
    rows = [
        [
            case,
            *(f"{by_rig['alarm'].sum()}/{len(by_rig)}" for _, by_rig in runs.groupby("rig", sort=False)),
            share(runs["alarm"]),
        ]
        for case, runs in healthy.groupby("case", sort=False)
    ]
    print_rows(["Healthy runs with an alarm", *RIGS, "All"], rows)


def print_routines(seeds):
    rows = []
    for title, keys in ROUTINES.items():
        benches = (Bench(name, seed, keys) for seed in seeds for name in RIGS)
        runs = pd.DataFrame(
            run
            for bench in benches
            for run in fault_runs(bench, np.random.default_rng(bench.seed), ["before"])
        )
        minutes = dict.fromkeys(f"{length:.0f}" for length in runs["minutes"].agg(["min", "max"]))
        rows.append([title, " to ".join(minutes), share(runs["named"])])
    print_rows(["Routine", "Minutes", "Named"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=30)
    parser.add_argument("--first-seed", type=int, default=200_000)
    parser.add_argument("--routines", action="store_true")
    arguments = parser.parse_args()
    seeds = [arguments.first_seed + ARRAYS_PER_ROUND * done for done in range(arguments.rounds)]
    if arguments.routines:
        print_routines(seeds)
    else:
        runs = [pd.concat(tables, ignore_index=True) for tables in zip(*map(one_round, seeds), strict=True)]
        print_tables(*runs)
        print_surprises(*runs)
