"""The gas path: sample chamber, valves, tube, sensor chamber and walls."""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from enose.core.arrays import Array
from enose.sim.kernels import gas as kernel
from enose.sim.kernels.gas import CHAMBER, HEADSPACE, LIQUID, WALL
from enose.sim.library import Library
from enose.sim.spec import GasPathSpec, WallMaterial
from enose.sim.vapour import saturation_ppm

WALL_UPTAKE: dict[WallMaterial, float] = {
    "none": 0,
    "PFA": 1e5,
    "FEP": 2.4e5,
    "PEEK": 1e6,
    "PTFE": 1.4e6,
    "glass": 1e7,
    "steel": 1e7,
    "silicone": 1e9,
}
"""Estimates, in cm·µg/m³. Times area over a species' saturation, it is a capacity in mL of gas."""
ZERO_AIR_PPM = {"water": 100.0, "CO2": 400.0}


@dataclass(frozen=True)
class Source:
    """What is in the sample chamber. Levels are above the carrier gas, for each species."""

    ppm: Array
    """A steady stream's levels, or those in equilibrium with a liquid."""
    exchange_ml_s: Array | None = None
    """Between a liquid and its headspace. None for a stream."""
    capacity_ml: Array | None = None
    """The volume of gas that would hold as much as the liquid."""


@dataclass(frozen=True)
class _Front:
    """A change at the valves, on its way down the tube, and the state of things behind it."""

    tick: int
    arrives_at_ml: float
    flow_ml_s: float
    sample_share: float
    carrier_ppm: Array
    source: Source


def supply_ppm(spec: GasPathSpec, library: Library) -> Array:
    levels = dict(ZERO_AIR_PPM)
    if spec.supply == "room_air":
        levels["water"] = spec.room_humidity_percent / 100 * water_saturation_ppm(library, spec.room_c)
    stated = library.by_species(spec.carrier_ppm, np.nan)
    return np.where(np.isnan(stated), library.by_species(levels), stated)


def water_saturation_ppm(library: Library, celsius: float) -> float:
    return saturation_ppm(library.species["water"], celsius) or 0.0


class GasPath:
    """Exact plug flow with no history: the sample chamber is computed late, as the tube's far end sees it.

    Gas made at one flow may be delivered at another, so the sample chamber's clock runs at their ratio.
    Time that it spent with no flow passes all at once.
    """

    def __init__(self, spec: GasPathSpec, library: Library, rate_hz: float) -> None:
        self._spec, self._rate_hz = spec, rate_hz
        self.supply_ppm = supply_ppm(spec, library)
        self.empty = Source(np.zeros_like(self.supply_ppm))
        self.gases = np.zeros(len(self.supply_ppm), kernel.GAS)
        self.excess = self.gases["excess"]
        wall_ml = spec.wall_cm2 * WALL_UPTAKE[spec.wall] / library.column("saturation_ug_m3", math.inf)
        wall_ml += library.column("cling_ml") * (spec.wall != "none")
        self.gases["carrier"], self.gases["wall_rate"] = self.supply_ppm, spec.wall_rate_per_s
        self.gases["uptake_rate"] = spec.wall_rate_per_s * wall_ml / spec.sensor_chamber_ml
        self.tick = 0
        self._at_valves = self._at_outlet = _Front(0, 0.0, 0.0, 0.0, self.supply_ppm, self.empty)
        self._tube: deque[_Front] = deque()
        self._flow_since, self._passed_by_then_ml = 0, 0.0
        self._flows = np.zeros(4)
        self._steps_are_stale = True

    def set_flow(self, flow_ml_s: float, sample_share: float, carrier_ppm: Array) -> bool:
        """Returns whether `most_ppm` must be asked again."""
        old = self._at_valves
        same_carrier = carrier_ppm is old.carrier_ppm or np.array_equal(carrier_ppm, old.carrier_ppm)
        if same_carrier and (flow_ml_s, sample_share) == (old.flow_ml_s, old.sample_share):
            return False
        if flow_ml_s != old.flow_ml_s:
            self._flow_since, self._passed_by_then_ml = self.tick, self._passed_ml()
        self._send(flow_ml_s, sample_share, old.carrier_ppm if same_carrier else carrier_ppm, old.source)
        return flow_ml_s != old.flow_ml_s or not same_carrier

    def load(self, source: Source) -> None:
        old = self._at_valves
        if source is not old.source:
            self._send(old.flow_ml_s, old.sample_share, old.carrier_ppm, source)

    def advance(self, ticks: int) -> Array:
        """The sensor chamber's levels, [species, tick], from now until `ticks` later inclusive."""
        ppm = np.empty((len(self.gases), ticks + 1), np.float32)
        start, end = self.tick, self.tick + ticks
        while True:
            steps = math.floor(min(self._next_arrival(), end)) - self.tick
            if steps and self._steps_are_stale:
                kernel.prepare_steps(self.gases, self._flows, 1 / self._rate_hz)
                self._steps_are_stale = False
            kernel.run_steps(self.gases, ppm, self.tick - start, steps)
            self.tick += steps
            if self.tick == end:
                return ppm
            self.jump(1)

    def jump(self, ticks: int) -> None:
        now, end = float(self.tick), self.tick + ticks
        while (arrival := self._next_arrival()) < end:
            if arrival > now:
                kernel.jump(self.gases, self._flows, (arrival - now) / self._rate_hz)
                now = arrival
            self._arrive(self._tube.popleft())
        kernel.jump(self.gases, self._flows, (end - now) / self._rate_hz)
        self.tick = end

    def washout_ticks(self, most: int) -> int:
        """For how long from now the sensor chamber takes in nothing but the same carrier gas."""
        if self._flows[kernel.FEED]:
            return 0
        for front in self._tube:
            if front.sample_share or front.carrier_ppm is not self._at_outlet.carrier_ppm:
                return math.floor(min(self._arrival(front) - self.tick, most))
        return most

    def ticks_to_next_change(self, most: int) -> int:
        return math.floor(min(self._next_arrival() + 1 - self.tick, most))

    def washout(self) -> Array:
        return kernel.washout(self.gases, self._flows[kernel.FLUSH])

    def most_ppm(self) -> Array:
        """Levels that the sensor chamber will not pass, until the flow or the sample is changed."""
        uptake, fronts = self.gases["uptake_rate"], (self._at_outlet, *self._tube)
        from_wall = self.excess[:, WALL] * uptake / (uptake + self._flows[kernel.FLUSH] + 1e-30)
        sources = np.max([front.source.ppm + front.carrier_ppm for front in fronts], axis=0)
        return np.asarray(sources + np.abs(self.excess[:, CHAMBER]) + np.abs(from_wall))

    def _passed_ml(self) -> float:
        seconds = (self.tick - self._flow_since) / self._rate_hz
        return self._passed_by_then_ml + self._at_valves.flow_ml_s * seconds

    def _send(self, flow_ml_s: float, sample_share: float, carrier_ppm: Array, source: Source) -> None:
        passed_ml = self._passed_ml() if flow_ml_s == self._at_valves.flow_ml_s else self._passed_by_then_ml
        front = _Front(
            self.tick, passed_ml + self._spec.tube_ml, flow_ml_s, sample_share, carrier_ppm, source
        )
        flow_changes, self._at_valves = flow_ml_s != self._at_valves.flow_ml_s, front
        self._tube.append(front)
        if flow_changes:
            self._update_flows()

    def _next_arrival(self) -> float:
        return self._arrival(self._tube[0]) if self._tube else math.inf

    def _arrival(self, front: _Front) -> float:
        """In ticks, with their fraction."""
        if not (flow_ml_s := self._at_valves.flow_ml_s):
            return math.inf
        seconds = (front.arrives_at_ml - self._passed_by_then_ml) / flow_ml_s
        return max(self._flow_since + seconds * self._rate_hz, self.tick)

    def _arrive(self, front: _Front) -> None:
        old = self._at_outlet
        if not old.flow_ml_s:
            self._let_source_stand((front.tick - old.tick) / self._rate_hz)
        if front.carrier_ppm is not old.carrier_ppm:
            first = CHAMBER if old.source.exchange_ml_s is None else LIQUID
            self.excess[:, first:] -= (front.carrier_ppm - old.carrier_ppm)[:, None]
            self.gases["carrier"] = front.carrier_ppm
        if front.source is not old.source:
            self._fill_sample_chamber(front.source, front.carrier_ppm)
        self._at_outlet = front
        self._update_flows()

    def _let_source_stand(self, seconds: float) -> None:
        downstream = self.excess[:, CHAMBER:].copy()
        kernel.jump(self.gases, np.array([0.0, 0.0, 0.0, 1.0]), seconds)
        self.excess[:, CHAMBER:] = downstream

    def _fill_sample_chamber(self, source: Source, carrier_ppm: Array) -> None:
        if source.exchange_ml_s is None or source.capacity_ml is None:
            self.excess[:, LIQUID], self.excess[:, HEADSPACE] = 0, source.ppm
            self.gases["liquid_rate"] = self.gases["headspace_rate"] = 0
        else:
            self.excess[:, LIQUID], self.excess[:, HEADSPACE] = (
                source.ppm + (self.supply_ppm - carrier_ppm),
                0,
            )
            self.gases["liquid_rate"] = source.exchange_ml_s / source.capacity_ml
            self.gases["headspace_rate"] = source.exchange_ml_s / self._spec.sample_chamber_ml

    def _update_flows(self) -> None:
        made, flow_ml_s, spec = self._at_outlet, self._at_valves.flow_ml_s, self._spec
        drains = made.source.exchange_ml_s is not None
        self._flows[kernel.DRAIN] = drains * made.sample_share * made.flow_ml_s / spec.sample_chamber_ml
        self._flows[kernel.FEED] = made.sample_share * flow_ml_s / spec.sensor_chamber_ml
        self._flows[kernel.FLUSH] = flow_ml_s / spec.sensor_chamber_ml
        self._flows[kernel.SOURCE_PACE] = flow_ml_s / made.flow_ml_s if made.flow_ml_s else 0.0
        self._steps_are_stale = True
