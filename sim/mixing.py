"""A mixing rig's lines in the simulator: the sensors get what the controllers really let through."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from enose.core.schema import SettingsError
from enose.rig.devices import Devices
from enose.rig.interface import Frames, RigInfo
from enose.rig.mixing.delivery import Delivery
from enose.rig.mixing.flow_log import FlowLog
from enose.rig.mixing.lines import WATER, blend
from enose.rig.mixing.mixer import Mixer
from enose.rig.plan import Plan, Sample
from enose.rig.protocol import Settings
from enose.rig.spec import RigSpec
from enose.sim.kernels.noise import uniforms
from enose.sim.library import Library
from enose.sim.randomness import key
from enose.sim.rig import Run, SimRig
from enose.sim.spec import SimulatedRigSpec, Simulation
from enose.sim.vapour import ATMOSPHERE_PA, saturation_ppm


def mixer_of(spec: RigSpec, devices: Devices, library: Library) -> Mixer:
    """Vapour pressures come from the species that have Antoine constants. The others are too rough."""

    def vapour_kpa(liquid: str, celsius: float) -> float | None:
        is_known = library.species.find(liquid) and library.species[liquid].antoine
        ppm = saturation_ppm(library.species[liquid], celsius) if is_known else None
        return ppm and ppm * ATMOSPHERE_PA / 1e9

    return Mixer(devices.flow, devices.mixing, spec.flow_sccm, vapour_kpa)


class GasLines:
    """With `spread`, each controller and each source is off by a fixed amount within its stated accuracy."""

    def __init__(
        self, run: Run, spec: SimulatedRigSpec, devices: Devices, simulation: Simulation, seed: int
    ) -> None:
        self._run, self._has_valves, flaws = run, devices.has_valves, spec.imperfections
        self.mixer = mixer_of(spec, devices, run.library)
        gases = [gas for line in self.mixer.lines for gas in line.ppm]
        problems = list(run.library.species.problems("devices.flow", gases))
        for number, fault in enumerate(simulation.faults, 1):
            if fault.needs_valves and not devices.has_valves:
                problems.append(f"simulation.faults.{number}: this rig has no valves, only flow controllers.")
        if problems:
            raise SettingsError(f"The simulation of '{spec.name}'", problems)
        self._flow_errors, lines = {}, []
        for line in self.mixer.lines:
            draws = uniforms(
                key(seed if flaws.unit_seed is None else flaws.unit_seed, "line", line.name), np.arange(4)
            )
            self._flow_errors[line.name], error = (flaws.spread * (2 * draws[:2] - 1)).tolist()
            factor = 1 + error * line.accuracy_percent / 100
            swell = 1 / (1 - factor * (1 - 1 / line.swell))
            lines.append(replace(line, ppm={gas: ppm * factor for gas, ppm in line.ppm.items()}, swell=swell))
        self._lines = tuple(lines)
        self.true_ppm: dict[str, float] = {}
        """What the lines give now."""

    def present(self, sample: Sample | None) -> None:
        """The sensors age by a cycle, but what a sample claims to hold never reaches them."""
        self._run.present(sample and replace(sample, ppm={WATER: 0.0}))

    def apply(self, settings: Settings, setpoints_sccm: Mapping[str, float]) -> None:
        flows = {}
        for line in self._lines:
            sccm = setpoints_sccm[line.name]
            error_sccm = self._flow_errors[line.name] * line.controller.error_limit_sccm(sccm)
            flows[line.name] = max(sccm + error_sccm, 0.0) if sccm else 0.0
        total_sccm, self.true_ppm = blend(self._lines, flows)
        by_species, controls = self._run.library.by_species, self._run.controls
        behind_valves = {gas: ppm for gas, ppm in self.true_ppm.items() if self._has_valves and gas != WATER}
        controls.command(Settings(route=settings.route, flow_sccm=total_sccm, heater=settings.heater))
        if total_sccm:
            controls.mix(by_species(self.true_ppm) - by_species(behind_valves), by_species(behind_valves))


class MixingSimRig(SimRig):
    """A simulated rig whose gas is mixed by the flow controllers in `devices`."""

    def __init__(
        self, spec: SimulatedRigSpec, devices: Devices, simulation: Simulation | None = None
    ) -> None:
        super().__init__(spec, simulation)
        self._devices = devices

    def open(self, plan: Plan) -> RigInfo:
        info = super().open(without_gas(plan))
        self.lines = GasLines(self.run, self.spec, self._devices, self.simulation, plan.seed)
        self._mixer: Mixer = self.lines.mixer
        self._mixer.take_plan(plan)
        self.present(None)
        self.apply(plan.protocol.standby)
        return info

    def present(self, sample: Sample | None) -> None:
        self._sample, self._log = sample, FlowLog(self._mixer)
        self.lines.present(sample)

    def apply(self, settings: Settings) -> None:
        self.setpoints_sccm = self._mixer.setpoints(self._sample, settings)
        self.lines.apply(settings, self.setpoints_sccm)

    def read(self, frames: int) -> Frames:
        block, controls = super().read(frames), self.run.controls
        if controls.settings.route == "sample":
            measured = {name: sccm * controls.unblocked for name, sccm in self.setpoints_sccm.items()}
            self._log.add(measured, self.setpoints_sccm, len(block))
        return block

    def delivery(self) -> Delivery | None:
        return self._log.delivery()

    def make_safe(self) -> None:
        if self._run is not None:
            self.setpoints_sccm = self._devices.safe_flows(self.spec)
            self.lines.apply(Settings(), self.setpoints_sccm)


def without_gas(plan: Plan) -> Plan:
    """The plan as the sample chamber sees it. The mixer, not the simulator, judges its samples."""
    clean = Sample("blank")
    return replace(plan, sittings=tuple(replace(s, samples=(clean,) * len(s.samples)) for s in plan.sittings))
