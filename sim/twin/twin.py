"""A fitted twin: its tables, and runs of it in the whole simulator."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import xarray as xr

from enose.core.arrays import Ints
from enose.rig.acquisition import record
from enose.rig.plan import Plan, Sample, Sitting
from enose.rig.protocol import Protocol
from enose.sim.rig import SimRig
from enose.sim.spec import SimulatedRigSpec, Simulation
from enose.sim.twin.observed import Observed
from enose.sim.twin.parts import Parts
from enose.sim.twin.rig_tables import Tables, rig_tables
from enose.sim.twin.scenario_tables import protocol_table, sample_tables, simulation_table
from enose.sim.twin.timing import runs_back_to_back, stated_protocol

VALUES_PER_TRIAL = 4_000_000
MOST_TRIAL_CYCLES, LEAST_CYCLES_PER_KIND, ENOUGH_CYCLES_PER_KIND = 1_000, 20, 100
USUAL_RUNS, MOST_RUNS = 4, 12


@dataclass(frozen=True)
class Twin:
    parts: Parts
    name: str = "twin"

    @cached_property
    def rig(self) -> Tables:
        """The tables of its rig file."""
        return rig_tables(self.parts, self.name)

    @cached_property
    def scenario(self) -> Tables:
        """The protocol, samples and simulation of its scenario."""
        observed = self.parts.observed
        return {
            "protocol": protocol_table(observed, self.parts.shapes),
            "samples": sample_tables(observed),
            "simulation": simulation_table(self.parts),
        }

    def simulate(self, seed: int = 0) -> Observed:
        """Many cycles of every kind, on the responding channels. Being so many, they vary and do not drift.

        Where one cycle carries over into the next, they are in the recorded order, run after run.
        """
        observed = self.parts.observed
        affordable = min(VALUES_PER_TRIAL // observed.signal[0].size, MOST_TRIAL_CYCLES)
        # At least as many as were recorded, so that each real cycle can be paired with one.
        enough = max(ENOUGH_CYCLES_PER_KIND, np.bincount(observed.kind_of).max()) * len(observed.kinds)
        cycles = max(min(affordable, int(enough)), LEAST_CYCLES_PER_KIND * len(observed.kinds))
        # Slow noise gives each run an offset of its own, so there are several.
        shuffled = np.random.default_rng(seed).permutation(np.arange(cycles) % len(observed.kinds))
        orders: list[Ints] = np.array_split(shuffled, USUAL_RUNS)
        if runs_back_to_back(observed):
            order = observed.kind_of[:cycles]
            order = np.concatenate(
                [order, np.setdiff1d(observed.kind_of, order).repeat(LEAST_CYCLES_PER_KIND)]
            )
            orders = [order] * int(np.clip(cycles // len(order), 2, MOST_RUNS))
        runs = [self._measure(order, seed * MOST_RUNS + run) for run, order in enumerate(orders)]
        joined = xr.concat(
            runs, "cycle", data_vars="minimal", coords="minimal", compat="override", join="override"
        )
        return Observed(joined).channels(observed.responds)

    def calm_run(self) -> Observed:
        """With no noise or variation: the recorded order if that matters, or else one cycle of each kind."""
        observed = self.parts.observed
        order: Ints = np.arange(len(observed.kinds))
        if stated_protocol(observed):
            order = observed.kind_of[
                : max(VALUES_PER_TRIAL // observed.signal[0].size, LEAST_CYCLES_PER_KIND * len(order))
            ]
            order = np.concatenate([order, np.setdiff1d(observed.kind_of, order)])
        return Observed(self._measure(order, 0, is_calm=True)).channels(observed.responds)

    def _measure(self, order: Ints, seed: int, is_calm: bool = False) -> xr.Dataset:
        kinds = [self.parts.observed.kinds[kind] for kind in order]
        samples = tuple(Sample(k.label, k.domain, "", k.role, f"#{place}") for place, k in enumerate(kinds))
        tables = rig_tables(replace(self.parts, drift=None), self.name)
        del tables["kind"]
        tables["imperfections"] = tables["imperfections"] | {"drift": False, "noise": not is_calm}
        if is_calm:  # with no noise to dither it, rounding would show
            tables["channels"] = [
                each | {"resolution": each["resolution"] / 100} for each in tables["channels"]
            ]
        simulation = Simulation.model_validate(
            self.scenario["simulation"] | {"variation": float(not is_calm)}
        )
        rig = SimRig(SimulatedRigSpec.model_validate(tables), simulation)
        return record(
            rig, Plan(Protocol.model_validate(self.scenario["protocol"]), (Sitting(0, samples),), seed)
        )
