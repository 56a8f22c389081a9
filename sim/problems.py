"""Names in a rig file, scenario or plan that the simulator does not know, found before anything runs."""

from collections.abc import Iterable, Iterator

from enose.core.errors import choices_hint
from enose.rig.plan import Sample
from enose.sim.faults.base import ChannelFault
from enose.sim.labels import (
    NO_ORGANISM,
    Meaning,
    blank_problems,
    label_hint,
    level_problems,
    meaning_of,
    sample_problems,
)
from enose.sim.library import Library
from enose.sim.parts import TABLES, foreign_figures, lineage, part_name, power_law
from enose.sim.schemas.chemistry import Tables
from enose.sim.schemas.sensor import SensorFigures
from enose.sim.sensor_models import GAUGES
from enose.sim.spec import BY_CONDITION, SimulatedRigSpec, Simulation


def find_problems(
    spec: SimulatedRigSpec, simulation: Simulation, samples: Iterable[Sample], library: Library
) -> list[str]:
    found = [
        *_in_rig(spec, library),
        *_in_mappings(simulation, library),
        *_in_faults(spec, simulation, library),
    ]
    for step, shifts_s in simulation.step_shift_s.items():
        found += _unknown_conditions(f"simulation.step_shift_s.{step}", shifts_s, spec)
    for prefix, tables in library.own_tables.items():
        found += _in_tables(prefix, tables, spec, library)
    distinct = {(sample.label, sample.domain, sample.role, *sample.ppm.items()): sample for sample in samples}
    for sample in distinct.values():
        found += sample_problems(sample, spec, simulation, library)
    found += blank_problems(distinct.values(), simulation, library)
    return list(dict.fromkeys(found))


def faults_out_of_reach(simulation: Simulation, cycles: int) -> list[str]:
    """A plan with no samples stands for one whose length is not known."""
    return [
        f"simulation.faults.{number}.cycle: there are only {cycles} cycles, so it would never strike."
        for number, fault in enumerate(simulation.faults, 1)
        if isinstance(fault.cycle, int) and 0 < cycles < fault.cycle
    ]


def _in_rig(spec: SimulatedRigSpec, library: Library) -> Iterator[str]:
    yield from level_problems(
        "gas_path.carrier_ppm", spec.gas_path.carrier_ppm, spec.gas_path.room_c, library
    )
    for number, channel in enumerate(spec.channels, 1):
        key, part = f"channels.{number}", part_name(channel)
        for problem in library.sensors.problems(f"{key}.part", [part]):
            yield problem if channel.part else f'{problem} To keep the name, add part = "..." to the channel.'
        yield from _in_figures(key, channel, lineage(part, library), library)
        for table in BY_CONDITION:
            yield from _unknown_conditions(f"{key}.{table}", getattr(channel, table), spec)
        gauge = GAUGES.get(_family([*lineage(part, library), channel]) or "")
        if gauge and channel.kind == "gas":
            yield f'{key}.kind: {channel.name} is no gas sensor. Write kind = "{gauge.kind}".'
        if channel.rail_v is not None and channel.rail_v <= spec.adc.low_v:
            yield f"{key}.rail_v: must be above adc.low_v, which is {spec.adc.low_v:g}."


def _unknown_conditions(key: str, names: Iterable[str], spec: SimulatedRigSpec) -> Iterator[str]:
    for name in names:
        if name not in spec.conditions:
            yield f"{key}: the rig has no condition '{name}'. {choices_hint(name, spec.conditions)}"


def _family(layers: list[SensorFigures]) -> str | None:
    return next((layer.family for layer in reversed(layers) if layer.family), None)


def _in_figures(
    key: str, figures: SensorFigures, parents: list[SensorFigures], library: Library
) -> Iterator[str]:
    if family := _family([*parents, figures]):
        for name in foreign_figures(figures, family):
            yield f"{key}.{name}: does not apply to a sensor of the family '{family}'."
    for table in TABLES:
        yield from _species_or_families(f"{key}.{table}", getattr(figures, table) or (), library)
    yield from _species_or_families(f"{key}.oxidising", figures.oxidising or (), library)
    yield from library.species.problems(f"{key}.datasheet", figures.datasheet or ())
    air_ratio = next((layer.air_ratio for layer in [figures, *parents[::-1]] if layer.air_ratio), 1.0)
    for species, points in (figures.datasheet or {}).items():
        exponent, _, ratio = power_law(points)
        if exponent < 0.01:
            yield f"{key}.datasheet.{species}: Rs/R0 must fall as the ppm rises. Give points as [ppm, Rs/R0]."
        elif ratio >= air_ratio:
            yield (
                f"{key}.datasheet.{species}: Rs/R0 must lie below air_ratio, which is {air_ratio:g}. "
                "Give points as [ppm, Rs/R0], and air_ratio as the datasheet's Rs/R0 in clean air."
            )


def _species_or_families(key: str, names: Iterable[str], library: Library) -> Iterator[str]:
    for name in names:
        if not library.species.find(name) and name not in library.families:
            allowed = dict.fromkeys([*library.species_names, *filter(None, library.families)])
            yield f"{key}: unknown species or family '{name}'. {choices_hint(name, allowed)}"


def _can_be_sensed(name: str, spec: SimulatedRigSpec, library: Library) -> bool:
    species, listed = library.species[name], library.species.find(name)
    if species.like or species.antoine or species.vapour_pressure_kpa or species.poison_ppm_h:
        return True
    return listed == "CO2" or any(
        named == species.family or library.species.find(named) == listed
        for figures in (*spec.channels, *library.sensors.entries.values())
        for table in (*TABLES, "datasheet")
        for named in getattr(figures, table) or ()
    )


def _in_tables(prefix: str, tables: Tables, spec: SimulatedRigSpec, library: Library) -> Iterator[str]:
    for name, sensor in tables.sensors.items():
        key, parents = f"{prefix}sensors.{name}", lineage(name, library)
        yield from library.sensors.problems(f"{key}.like", [sensor.like])
        yield from _in_figures(key, sensor, parents, library)
        if not (family := _family(parents)):
            yield f'{key}: give its family, such as "mos", or another part that it is `like`.'
        elif family == "mos" and not any(layer.knee_ppm or layer.datasheet for layer in parents):
            yield f"{key}: it would sense no gas. Give it `datasheet` points or `knee_ppm`."
        elif family == "cell" and not any(layer.cross for layer in parents):
            yield f"{key}: it would sense no gas. Name its target, as in cross = {{ CO = 1 }}."
    for name, species in tables.species.items():
        yield from library.species.problems(f"{prefix}species.{name}.like", [species.like])
        if not _can_be_sensed(name, spec, library):
            yield (
                f"{prefix}species.{name}: no sensor would respond to it. Name a gas that it is `like`, "
                "give its vapour_pressure_kpa for polymers, or name it among a sensor's figures."
            )
    for name, organism in tables.organisms.items():
        yield from library.species.problems(f"{prefix}organisms.{name}.ppm", organism.ppm)
        yield from _species_or_families(f"{prefix}organisms.{name}.uptake", organism.uptake, library)
    for name, carrier in tables.carriers.items():
        yield from library.species.problems(f"{prefix}carriers.{name}.ppm", carrier.ppm)
        yield from library.vessels.problems(f"{prefix}carriers.{name}.vessel", [carrier.vessel])
        yield from _species_or_families(f"{prefix}carriers.{name}.metabolism", carrier.metabolism, library)
    for name, mixture in tables.mixtures.items():
        yield from level_problems(f"{prefix}mixtures.{name}.ppm", mixture.ppm, spec.gas_path.room_c, library)
        yield from library.vessels.problems(f"{prefix}mixtures.{name}.vessel", [mixture.vessel])
        yield from _unknown_conditions(f"{prefix}mixtures.{name}.conditions", mixture.conditions, spec)
        spreads = mixture.condition_spreads or ()
        yield from _unknown_conditions(f"{prefix}mixtures.{name}.condition_spreads", spreads, spec)
        for number, variant in enumerate(mixture.variants, 1):
            key = f"{prefix}mixtures.{name}.variants.{number}.conditions"
            yield from _unknown_conditions(key, variant.conditions, spec)


def _in_mappings(simulation: Simulation, library: Library) -> Iterator[str]:
    for label, name in simulation.labels.items():
        if meaning_of(Sample(label), simulation, library) == Meaning() and name not in NO_ORGANISM:
            hint = label_hint(name, library)
            yield f"simulation.labels.{label}: '{name}' is no organism, mixture or species. {hint}"
    for domain, name in simulation.domains.items():
        yield from library.carriers.problems(f"simulation.domains.{domain}", [name])


def _in_faults(spec: SimulatedRigSpec, simulation: Simulation, library: Library) -> Iterator[str]:
    families = {c.name: _family([*lineage(part_name(c), library), c]) for c in spec.channels}
    heated = [name for name, family in families.items() if family == "mos"]
    for number, fault in enumerate(simulation.faults, 1):
        if not isinstance(fault, ChannelFault):
            continue
        key, allowed = f"simulation.faults.{number}", heated if fault.layer == "sensor" else list(families)
        if not allowed:
            yield f"{key}: {fault.kind} needs a MOS sensor, and the rig has none."
            continue
        for name in fault.channels or ():
            if name not in allowed:
                what = "has no heater" if name in families else "is not a channel"
                yield f"{key}.channels: '{name}' {what}. {choices_hint(name, allowed)}"
        if fault.pick and fault.pick > (count := len(set(fault.channels or allowed))):
            yield f"{key}.pick: there are only {count} channels to pick from."
