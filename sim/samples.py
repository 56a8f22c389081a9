"""What a sample smells of: from its label, carrier and identity to what is put in the chamber."""

import functools
import math

import numpy as np
from numpy.typing import ArrayLike

from enose.core.arrays import Array
from enose.rig.plan import Sample
from enose.sim.gas_path import Source, water_saturation_ppm
from enose.sim.kernels.noise import normals, uniforms
from enose.sim.labels import meaning_of
from enose.sim.library import Library
from enose.sim.randomness import key
from enose.sim.schemas.chemistry import Carrier, Spread, Vessel
from enose.sim.spec import GasPathSpec, Simulation
from enose.sim.vapour import saturation_ppm

REFERENCE_VESSEL, REFERENCE_PH = "dish", 7.0
REFERENCE_CHAMBER_ML, REFERENCE_CLOSED_S = 200.0, 180.0
"""The conditions under which the tables' levels hold."""
GAS_SIDE_CM_S, LIQUID_SIDE_CM_S = 0.2, 5e-4
WATER_ACTIVITY = 0.99
ACID_PKA, BASE_PKA = 4.76, 9.25
ANTISEPTIC_PPM = (5.0, 50.0)
SECOND_ORGANISM_LOAD = 0.5
_FIRST_FOUR = np.arange(4)


def day_of(sample: Sample) -> int:
    """The day of the infection, from 1. A day that is not a count, such as a date, is taken as the first."""
    day = str(sample.columns.get("day", 1)).removesuffix(".0")
    return max(int(day), 1) if day.isdecimal() else 1


class Chemistry:
    def __init__(self, path: GasPathSpec, simulation: Simulation, library: Library, seed: int) -> None:
        self._path, self._simulation, self._library, self._seed = path, simulation, library, seed
        self._effects = simulation.carrier_effects
        self._partition, self._water = library.column("partition"), library.position("water")
        self._transfer_cm_s = transfer_cm_s(self._partition)
        ionises = np.array([species.ionises for species in library.species.entries.values()])
        self._acids, self._bases = np.flatnonzero(ionises == "acid"), np.flatnonzero(ionises == "base")
        self._draw_indices = np.append(library.species_keys, 0)
        self._reached = functools.cache(self._share_reached)
        self._emission = functools.cache(self._nominal_emission)
        self._background = functools.cache(self._nominal_background)

    def source(self, sample: Sample, room_c: float, supply_ppm: Array) -> Source:
        library = self._library
        if sample.ppm:
            return Source(library.by_species(sample.ppm))
        meaning = meaning_of(sample, self._simulation, library)
        if meaning.species:
            return Source(library.by_species({meaning.species: self._vapour_ppm(meaning.species, sample)}))
        if meaning.mixture:
            mixture = library.mixtures[meaning.mixture]
            ppm = library.by_species(mixture.ppm) * self._variation(mixture.spread, sample)
            if mixture.vessel is None:
                return Source(ppm)
            return self._in_vessel(ppm / self._reached(mixture.vessel), mixture.vessel, sample)
        if meaning.carrier is None:
            return Source(library.by_species({}))
        ppm = self._culture_ppm(meaning.organism, meaning.carrier, sample)
        ppm[self._water] = WATER_ACTIVITY * water_saturation_ppm(library, room_c) - supply_ppm[self._water]
        vessel = library.carriers[meaning.carrier].vessel if self._effects.geometry else REFERENCE_VESSEL
        return self._in_vessel(ppm, vessel, sample)

    def _key(self, purpose: str, *identity: object) -> int:
        return key(self._seed, purpose, *identity)

    def _vapour_ppm(self, name: str, sample: Sample) -> float:
        path, sigma = self._path, self._simulation.vapour_spread * self._simulation.variation
        saturation = saturation_ppm(self._library.species[name], path.room_c)
        ppm = path.vapour_activity * saturation if path.vapour_activity and saturation else path.vapour_ppm
        ppm *= self._simulation.vapour_strength
        ppm *= math.exp(sigma * normals(self._key("vapour", *specimen_of(sample)), _FIRST_FOUR)[0])
        return min(ppm, saturation or 1e6)

    def _culture_ppm(self, organism: str | None, carrier_name: str, sample: Sample) -> Array:
        """Levels in equilibrium with the liquid."""
        carrier, effects = self._library.carriers[carrier_name], self._effects
        ppm = self._background(organism, carrier_name)
        if organism:
            days = carrier.load_by_day
            load = carrier.load * days[min(day_of(sample), len(days)) - 1] if effects.load else 1.0
            emission = self._emission(organism, carrier_name)
            if effects.extras and (second := self._second_organism(organism, carrier, sample)):
                emission = emission + SECOND_ORGANISM_LOAD * self._emission(second, carrier_name)
            ppm = ppm + load * emission
        ppm = ppm * self._variation(carrier.spread, sample)
        if effects.ph:
            draw = float(normals(self._key("pH", *subject_of(sample)), _FIRST_FOUR)[0])
            ppm *= self._volatility(carrier.ph + carrier.ph_sd * self._simulation.variation * draw)
        if effects.extras and carrier.antiseptic_share:
            self._add_antiseptic(ppm, carrier, sample)
        return ppm

    def _nominal_background(self, organism: str | None, carrier_name: str) -> Array:
        library, carrier = self._library, self._library.carriers[carrier_name]
        left = library.by_species(library.organisms[organism].uptake if organism else {}, 1.0)
        ppm = library.by_species(carrier.ppm) / self._reached(carrier.vessel)
        if self._effects.ph:  # a carrier's own levels are stated at its own mean pH
            ppm /= self._volatility(carrier.ph)
        return np.asarray(self._effects.background * left * ppm)

    def _nominal_emission(self, organism: str, carrier_name: str) -> Array:
        library, carrier = self._library, self._library.carriers[carrier_name]
        ppm = library.by_species(library.organisms[organism].ppm) / self._reached(REFERENCE_VESSEL)
        if self._effects.metabolism:
            ppm *= library.by_species(carrier.metabolism, 1.0)
        if self._effects.interaction:
            draws = normals(key("interaction", carrier_name, organism), library.species_keys)
            ppm *= np.exp(carrier.interaction * draws)
        return np.asarray(ppm)

    def _second_organism(self, organism: str, carrier: Carrier, sample: Sample) -> str | None:
        if not carrier.second_organism_share:
            return None
        others = [name for name in self._library.organisms.entries if name != organism]
        chance, which, *_ = uniforms(self._key("second organism", *subject_of(sample)), _FIRST_FOUR)
        return others[int(which * len(others))] if chance < carrier.second_organism_share else None

    def _add_antiseptic(self, ppm: Array, carrier: Carrier, sample: Sample) -> None:
        chance, size, *_ = uniforms(self._key("antiseptic", *specimen_of(sample)), _FIRST_FOUR)
        if chance < carrier.antiseptic_share:
            ethanol, (least, most) = self._library.position("ethanol"), ANTISEPTIC_PPM
            ppm[ethanol] += least * (most / least) ** size / self._reached(carrier.vessel)[ethanol]

    def _volatility(self, ph: float) -> Array:
        """Relative to that in broth. Only the neutral form of an acid or a base is volatile."""
        factors = np.ones(len(self._partition))
        factors[self._acids] = (1 + 10 ** (REFERENCE_PH - ACID_PKA)) / (1 + 10 ** (ph - ACID_PKA))
        factors[self._bases] = (1 + 10 ** (BASE_PKA - REFERENCE_PH)) / (1 + 10 ** (BASE_PKA - ph))
        return factors

    def _variation(self, spread: Spread, sample: Sample) -> Array:
        """A factor for each species. Samples that share a trial, subject or day share that part of it."""
        trial = (sample.domain, sample.columns.get("trial"))
        day = (*trial, _subject_name(sample), sample.columns.get("day"))
        ln_factor = np.zeros(len(self._partition))
        for level, (together, alone), identity in (
            ("trial", spread.trial, trial),
            ("subject", spread.subject, subject_of(sample)),
            ("day", spread.day, day),
            ("specimen", spread.specimen, specimen_of(sample)),
        ):
            if together or alone:
                draws = normals(self._key(level, *identity), self._draw_indices)
                ln_factor += together * draws[-1] + alone * draws[:-1]
        return np.exp(np.minimum(self._simulation.variation * ln_factor, 20))

    def _in_vessel(self, ppm: Array, vessel_name: str, sample: Sample) -> Source:
        if self._path.source == "direct":
            return Source(ppm * self._reached(vessel_name))
        vessel = self._library.vessels[vessel_name]
        draws = normals(self._key("vessel", *specimen_of(sample)), _FIRST_FOUR)
        area, volume, *_ = np.exp(vessel.spread * self._simulation.variation * draws).tolist()
        return Source(ppm, *self._exchange_and_capacity(vessel, area, volume))

    def _exchange_and_capacity(self, vessel: Vessel, area: float, volume: float) -> tuple[Array, Array]:
        return area * vessel.area_cm2 * self._transfer_cm_s, volume * vessel.liquid_ml / self._partition

    def _share_reached(self, vessel_name: str) -> Array:
        return share_reached(*self._exchange_and_capacity(self._library.vessels[vessel_name], 1, 1))


def transfer_cm_s(partition: ArrayLike) -> Array:
    """Across a liquid's surface, through the still layers on both sides."""
    return np.asarray(1 / (1 / GAS_SIDE_CM_S + np.divide(partition, LIQUID_SIDE_CM_S)))


def share_reached(exchange_ml_s: Array, capacity_ml: Array) -> Array:
    """The headspace's level after the reference time closed, over the liquid's at the start."""
    rate = exchange_ml_s * (1 / capacity_ml + 1 / REFERENCE_CHAMBER_ML)
    return np.asarray(
        capacity_ml / (capacity_ml + REFERENCE_CHAMBER_ML) * -np.expm1(-rate * REFERENCE_CLOSED_S)
    )


def specimen_of(sample: Sample) -> tuple[object, ...]:
    known = (sample.columns.get("trial"), _subject_name(sample), sample.columns.get("day"))
    return (sample.domain, sample.label, sample.specimen, *known)


def subject_of(sample: Sample) -> tuple[object, ...]:
    """A sample of no known subject is its own."""
    return specimen_of(sample) if (name := _subject_name(sample)) is None else (sample.domain, name)


def _subject_name(sample: Sample) -> object:
    return sample.columns.get("subject") or sample.columns.get("animal") or sample.group or None
