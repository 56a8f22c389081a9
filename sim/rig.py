"""The simulated rig: simpy keeps the events, and whole blocks between them are computed at once."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import simpy

from enose.core.arrays import Array
from enose.core.schema import SettingsError
from enose.rig.errors import RigError
from enose.rig.interface import ANY_BLOCK_FRAMES, ROUTE_CODES, Frames, RigInfo
from enose.rig.plan import Plan, Sample
from enose.rig.protocol import Settings
from enose.sim.conditions import Conditions
from enose.sim.controls import Controls
from enose.sim.faults.hit import Block, SignalFaults
from enose.sim.faults.schedule import Schedule
from enose.sim.gas_path import GasPath
from enose.sim.labels import sample_problems
from enose.sim.library import Library
from enose.sim.problems import faults_out_of_reach, find_problems
from enose.sim.samples import Chemistry
from enose.sim.sensor_array import SensorArray
from enose.sim.spec import SimulatedRigSpec, Simulation
from enose.sim.switching import Switching

START_UNIX_S = 1_735_718_400.0  # 2025-01-01 08:00 UTC
MAX_READ_VALUES = 2**24
PIECE_FRAMES = 1200  # its working arrays stay in the processor's cache


def problems(spec: SimulatedRigSpec, simulation: Simulation, samples: Iterable[Sample]) -> list[str]:
    """Every reason why these cannot be simulated, as 'key: what is wrong'."""
    try:
        return find_problems(spec, simulation, samples, Library(spec, simulation))
    except SettingsError as error:
        return [f"simulation.libraries: {error.source}: {problem}" for problem in error.problems]
    except ValueError as error:
        return [f"simulation.libraries: {error}"]


class SimRig:
    """A `Rig` whose clock moves only when it is read or idled. `open` starts afresh from the plan's seed."""

    def __init__(self, spec: SimulatedRigSpec, simulation: Simulation | None = None) -> None:
        self.spec, self.simulation = spec, simulation or Simulation()
        self._run: Run | None = None

    @property
    def run(self) -> "Run":
        """The model's state, for those who study it."""
        if self._run is None:
            raise RigError(f"The simulated rig '{self.spec.name}' is not open.")
        return self._run

    def open(self, plan: Plan) -> RigInfo:
        library = Library(self.spec, self.simulation)
        found = find_problems(self.spec, self.simulation, plan.samples, library)
        if found := found + faults_out_of_reach(self.simulation, len(plan.samples)):
            raise SettingsError(f"The simulation of '{self.spec.name}'", found)
        self._run = run = Run(self.spec, self.simulation, library, plan)
        channels = run.sensors.describe()
        return RigInfo(
            self.spec.name, "simulated", channels, self.spec.rate_hz, ANY_BLOCK_FRAMES, run.faults.names
        )

    def present(self, sample: Sample | None) -> None:
        self.run.present(sample)

    def apply(self, settings: Settings) -> None:
        self.run.switching.command(settings)

    def read(self, frames: int) -> Frames:
        return self.run.read(min(frames, MAX_READ_VALUES // len(self.spec.channels)))

    def idle(self, frames: int) -> Frames:
        return self.run.idle(frames)

    def make_safe(self) -> None:
        if self._run is not None:
            self.apply(Settings())

    def close(self) -> None:
        self._run = None


class Run:
    """One run of the model, from its first tick."""

    def __init__(self, spec: SimulatedRigSpec, simulation: Simulation, library: Library, plan: Plan) -> None:
        seed = plan.seed
        self._spec, self._simulation, self.library = spec, simulation, library
        self._env = env = simpy.Environment()
        self.gas = GasPath(spec.gas_path, library, spec.rate_hz)
        self.sensors = SensorArray(spec, library, seed, self.gas.supply_ppm, simulation.cold_start)
        self.chemistry = Chemistry(spec.gas_path, simulation, library, seed)
        self._conditions = Conditions(spec, simulation, library, self.sensors.units, seed)
        self.controls = Controls(env, spec, library, self.gas, self.sensors, seed)
        self.switching = Switching(env, self.controls, plan.protocol.steps, spec.rate_hz)
        self.faults = Schedule(env, simulation.faults, spec, self.sensors.is_mos, seed, self._faults_changed)
        self._signal_faults = SignalFaults(spec, self.sensors.channels)
        self._has_clock_faults = any(fault.layer == "clock" for fault in simulation.faults)
        self._lead_in_frames = plan.protocol.lead_in_frames(spec.rate_hz)
        self._samples_presented = 0

    def present(self, sample: Sample | None) -> None:
        if sample is None:
            self.gas.load(self.gas.empty)
            return
        if found := list(sample_problems(sample, self._spec, self._simulation, self.library)):
            raise SettingsError(f"The sample '{sample.label}'", found)
        tick = self.gas.tick
        self._samples_presented += 1
        if not sample.specimen:  # or all replicates would be alike
            sample = replace(sample, specimen=f"#{self._samples_presented}")
        self.gas.load(self.chemistry.source(sample, self.sensors.room_c(tick), self.gas.supply_ppm))
        self.sensors.age(tick, self._samples_presented)
        if self._conditions.move_anything:
            shifts, self.switching.late_s = self._conditions.shifts(sample, self._samples_presented)
            self.sensors.shift(shifts)
        if self.sensors.has_films:
            self.sensors.expect(self.gas.most_ppm())
        self._signal_faults.cycle_start_tick = tick + self._lead_in_frames
        self.faults.cycle_begins(self._lead_in_frames)

    def read(self, count: int) -> Frames:
        frames = self._blank_frames(count)
        frames.route = np.full(count, ROUTE_CODES[self.controls.settings.route], np.int8)
        if self.faults.names:
            frames.truth, frames.fault = (
                np.empty_like(frames.values),
                np.zeros(frames.values.shape, np.uint32),
            )
            frames.time_error_s = np.zeros(count) if self._has_clock_faults else None
        for ticks in self._spans_between_events(count, PIECE_FRAMES):
            start = self.gas.tick - frames.first_tick
            self._sense(frames.values[start : start + ticks])
            self._damage(frames, slice(start, start + ticks))
        return frames

    def idle(self, count: int) -> Frames:
        frames = self._blank_frames(0)
        for ticks in self._spans_between_events(count, count):
            while ticks:
                ticks -= self._skip(ticks)
        self._signal_faults.forget()
        return frames

    def _blank_frames(self, count: int) -> Frames:
        tick = self.gas.tick
        values = np.empty((count, len(self._spec.channels)), np.float32)
        return Frames(tick, START_UNIX_S + tick / self._spec.rate_hz, values)

    def _spans_between_events(self, count: int, longest: int) -> Iterator[int]:
        """Lets the events that are due happen, then yields how many ticks to advance by."""
        env, end = self._env, self.gas.tick + count
        while (tick := self.gas.tick) < end:
            while env.peek() <= tick:
                env.step()
            yield int(min(env.peek(), end, tick + longest)) - tick
        # Events due now happen too, so that a command meets the same rig however the reads were cut.
        env.timeout(end - env.now)
        while env.peek() <= end:
            env.step()

    def _sense(self, out: Array) -> None:
        tick = self.gas.tick
        self.sensors.sense(self.gas.advance(len(out)), tick, out)

    def _skip(self, most: int) -> int:
        """Jump while the chamber only washes out and the plates are steady. Else compute and discard."""
        if unsteady := self.sensors.ticks_until_steady(self.gas.tick):
            most = min(most, unsteady)
        elif ticks := self.gas.washout_ticks(most):
            self.sensors.jump(self.gas.washout(), ticks / self._spec.rate_hz)
            self.gas.jump(ticks)
            return ticks
        ticks = self.gas.ticks_to_next_change(min(most, PIECE_FRAMES))
        self._sense(self._blank_frames(ticks).values)
        return ticks

    def _damage(self, frames: Frames, span: slice) -> None:
        if frames.truth is None or frames.fault is None:
            return
        frames.truth[span] = frames.values[span]
        errors_s = (
            np.zeros(span.stop - span.start) if frames.time_error_s is None else frames.time_error_s[span]
        )
        first_tick = frames.first_tick + span.start
        block = Block(first_tick, frames.truth[span], frames.values[span], frames.fault[span], errors_s)
        self._signal_faults.apply(self.faults.acting, block, self.controls.last_switch_tick)

    def _faults_changed(self) -> None:
        self.controls.suffer(self.faults.acting)
