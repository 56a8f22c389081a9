"""Valves, flow and heaters: from what is commanded, through the faults that are acting, to what happens."""

import math
from collections.abc import Sequence

import numpy as np
import simpy

from enose.core.arrays import Array
from enose.rig.protocol import Route, Settings
from enose.sim.faults.base import Disturbance
from enose.sim.faults.schedule import Episode
from enose.sim.gas_path import GasPath, water_saturation_ppm
from enose.sim.kernels.noise import normals
from enose.sim.library import Library
from enose.sim.randomness import key, keys
from enose.sim.sensor_array import SensorArray
from enose.sim.spec import SimulatedRigSpec

FLOW_GAIN_SPREAD = 0.01


class Controls:
    """At first the heaters are on and carrier gas flows past the sample."""

    def __init__(
        self,
        env: simpy.Environment,
        spec: SimulatedRigSpec,
        library: Library,
        gas: GasPath,
        sensors: SensorArray,
        seed: int,
    ) -> None:
        self._env, self._spec, self._gas, self._sensors = env, spec, gas, sensors
        self._water = library.by_species({"water": 1.0})
        self._saturation_ppm = water_saturation_ppm(library, spec.gas_path.room_c)
        flaws = spec.imperfections
        [draw] = normals(key(seed if flaws.unit_seed is None else flaws.unit_seed, "flow"), keys(["gain"]))
        self._flow_gain = math.exp(FLOW_GAIN_SPREAD * flaws.spread * draw)
        self.settings = Settings()
        self.last_switch_tick = -1
        self._episodes: list[Episode] = []
        self._disturbance = Disturbance(np.ones(len(spec.channels)))
        self._driven_route: Route = "bypass"
        self._route: Route = "bypass"
        self._commands = self._driven_command = 0
        self._flow_sccm = self._commanded_sccm = spec.flow_sccm
        self._measured_sccm = math.nan
        self._mixed_ppm: tuple[Array, Array] | None = None
        self._update_flow()
        self._update_measured_flow()
        self._update_heaters()

    def command(self, settings: Settings) -> None:
        old, self.settings = self.settings, settings
        if settings.route != old.route:
            self._commands += 1
            lag_s = self._disturbance.valve_lag_s
            self._after(lag_s, (self._commands, settings.route)).callbacks.append(self._valves_move)
        sccm = self._spec.flow_sccm if settings.flow_sccm is None else settings.flow_sccm
        if self._spec.gas_path.supply == "room_air" and not settings.pump:
            sccm = 0.0
        if sccm != self._commanded_sccm:
            self._commanded_sccm = sccm
            self._update_measured_flow()
            # To the gas, an exponential ramp is nearly a step that comes one time constant late.
            self._after(self._spec.gas_path.flow_lag_s, sccm).callbacks.append(self._flow_arrives)
        if settings.heater != old.heater:
            self._update_heaters()

    def mix(self, always_ppm: Array, behind_valves_ppm: Array) -> None:
        """What a mixing rig's lines add to the carrier gas, once their controllers have followed."""
        mixed = (always_ppm, behind_valves_ppm)
        self._after(self._spec.gas_path.flow_lag_s, mixed).callbacks.append(self._mixture_arrives)

    @property
    def unblocked(self) -> float:
        """The share of the commanded flow that a flow meter reads."""
        return self._disturbance.unblocked_share

    def suffer(self, episodes: Sequence[Episode]) -> None:
        """The faults that act from now on."""
        physical = [episode for episode in episodes if episode.fault.layer in ("gas", "sensor")]
        if physical == self._episodes:
            return
        self._episodes, self._disturbance = physical, Disturbance(np.ones(len(self._spec.channels)))
        for episode in physical:
            episode.fault.disturb(self._disturbance, episode.channels)
        self._update_flow()
        self._update_measured_flow()
        self._update_heaters()

    def _after(self, seconds: float, value: object) -> simpy.Event:
        return self._env.timeout(round(seconds * self._spec.rate_hz), value)

    def _valves_move(self, event: simpy.Event) -> None:
        assert isinstance(event.value, tuple)
        if event.value[0] > self._driven_command:  # a late command does not undo a newer one
            self._driven_command, self._driven_route = event.value
            self.last_switch_tick = self._gas.tick
            self._update_flow()

    def _flow_arrives(self, event: simpy.Event) -> None:
        assert isinstance(event.value, float)
        self._flow_sccm = event.value
        self._update_flow()

    def _mixture_arrives(self, event: simpy.Event) -> None:
        assert isinstance(event.value, tuple)
        self._mixed_ppm = event.value
        self._update_flow()

    def _update_flow(self) -> None:
        if self._disturbance.valves_move:
            self._route = self._driven_route
        flow_ml_s = self._flow_sccm / 60 * self._flow_gain * self._disturbance.unblocked_share
        share = 1.0 if self._route == "sample" else 1 - self._disturbance.bypassed_share
        if self._spec.gas_path.supply == "room_air":
            share *= self._disturbance.sealed_share
        else:
            flow_ml_s *= self._disturbance.sealed_share
        carrier_ppm = self._gas.supply_ppm
        if self._mixed_ppm:
            carrier_ppm, share = carrier_ppm + self._mixed_ppm[0] + share * self._mixed_ppm[1], 0.0
        if wet_ppm := self._disturbance.water_ppm:
            room_for_ppm = max(self._saturation_ppm - carrier_ppm @ self._water, 0)
            carrier_ppm = carrier_ppm + min(wet_ppm, room_for_ppm) * self._water
        if self._gas.set_flow(flow_ml_s, share, carrier_ppm) and self._sensors.has_films:
            self._sensors.expect(self._gas.most_ppm())

    def _update_measured_flow(self) -> None:
        sccm = self._commanded_sccm * self.unblocked
        if sccm != self._measured_sccm:
            self._measured_sccm = sccm
            self._sensors.set_measured_flow(sccm, self._gas.tick)

    def _update_heaters(self) -> None:
        voltage = np.where(self._sensors.follows_heater, self.settings.heater, 1.0)
        voltage *= self._disturbance.heater_share
        self._sensors.set_heaters(self.settings.heater, voltage, self._gas.tick)
