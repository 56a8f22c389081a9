"""A scenario and its rig, checked against each other before anything runs."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from enose.core.errors import InputError, choices_hint
from enose.core.limits import MAX_CYCLE_FRAMES, MAX_CYCLE_VALUES, MAX_CYCLES, MAX_VALUES_ON_DISK
from enose.core.schema import SettingsError, validate
from enose.rig.protocol import Protocol
from enose.rig.samples import lay_out
from enose.study.catalog import Reference, find
from enose.study.overrides import split_overrides
from enose.study.rig_file import AnyRigFile, RigFile, load_rig
from enose.study.scenario import Scenario, read_scenario_tables


@dataclass(frozen=True)
class Setup:
    scenario: Scenario
    rig_file: AnyRigFile | None
    """None where recordings stand in for a rig."""


def load_setup(
    scenario: Reference,
    rig: Reference | None = None,
    overrides: Mapping[str, Any] | None = None,
    needs_rig: bool = True,
) -> Setup:
    """Read both files, and raise one error with all that is wrong in them."""
    scenario_overrides, rig_overrides = split_overrides(overrides or {})
    if rig_overrides and not needs_rig:
        raise InputError(f"Cannot set rig.{min(rig_overrides)}: with --data there is no rig.")
    path, tables = read_scenario_tables(scenario, scenario_overrides)
    loaded, problems = _as_much_as_is_valid(path, tables)
    faulty = {_top_key(problem) for problem in problems}
    if loaded and not faulty & {"analyses", "damage", "repeats", "seed"}:
        problems += loaded.check_problems()
    rig_file, errors = None, []
    if needs_rig and (rig := rig or (loaded.rig if loaded else None)):
        try:
            rig_file = load_rig(rig, rig_overrides)
        except InputError as error:
            errors.append(error)
    if loaded and rig_file and "simulation" not in faulty:
        found = mismatches(loaded, rig_file)
        in_rig_file = [problem for problem in found if _top_key(problem) in RigFile.model_fields]
        problems += [problem for problem in found if problem not in in_rig_file]
        errors += [SettingsError(find("rig", rig), in_rig_file)] if rig and in_rig_file else []
    if problems:
        errors.insert(0, SettingsError(path, problems))
    if errors or loaded is None:
        raise InputError("\n".join(map(str, errors)))
    return Setup(loaded, rig_file)


def _top_key(problem: str) -> str:
    return problem.partition(":")[0].partition(".")[0].partition("[")[0]


def _as_much_as_is_valid(path: Path, tables: dict[str, Any]) -> tuple[Scenario | None, list[str]]:
    """The scenario less its faulty tables, so that the sound ones can still be checked against the rig."""
    try:
        return validate(Scenario, tables, path, path.parent), []
    except SettingsError as error:
        faulty = {_top_key(problem) for problem in error.problems}
        sound = {key: value for key, value in tables.items() if key not in faulty}
        with suppress(SettingsError):
            return validate(Scenario, sound, path, path.parent), error.problems
        return None, error.problems


def can_inject_faults(rig_file: AnyRigFile) -> bool:
    return isinstance(rig_file, RigFile) and (rig_file.kind == "simulated" or bool(rig_file.devices.emulator))


def mismatches(scenario: Scenario, rig_file: AnyRigFile) -> list[str]:
    """Why this rig cannot run this scenario, as 'key: what is wrong'."""
    problems = []
    if scenario.simulation.fault_kinds and not can_inject_faults(rig_file):
        problems.append(
            f"simulation.faults: only a simulator can inject faults, and this rig is {rig_file.kind}."
        )
    if not isinstance(rig_file, RigFile):
        return problems
    if scenario.protocol:
        steps = [step.name for step in scenario.protocol.steps]
        problems += [
            f"simulation.step_shift_s: the protocol has no step '{name}'. {choices_hint(name, steps)}"
            for name in scenario.simulation.step_shift_s
            if name not in steps
        ]
        problems += _timing_problems(scenario.protocol, rig_file.rate_hz)
        problems += _size_problems(
            scenario, scenario.protocol.cycle_frames(rig_file.rate_hz), len(rig_file.channels)
        )
    if not rig_file.devices.mixes:
        problems += _humidity_problems(scenario)
    if rig_file.kind == "simulated":
        from enose.sim import rig as simulator

        one_of_each = [
            each.model_copy(update={"counts": {label: min(n, 1) for label, n in each.counts.items()}})
            for each in scenario.samples
        ]
        samples = [sample for sitting in lay_out(one_of_each, "listed", 0) for sample in sitting.samples]
        problems += simulator.problems(
            rig_file, scenario.simulation, [] if rig_file.devices.mixes else samples
        )
    return problems


def _humidity_problems(scenario: Scenario) -> list[str]:
    stated = {"protocol": scenario.protocol and scenario.protocol.humidity_percent}
    stated |= {
        f"dilutions.{n}": max(d.humidity_percent, default=0) for n, d in enumerate(scenario.dilutions, 1)
    }
    stated |= {f"designs.{n}": max(d.humidity_percent or [0]) for n, d in enumerate(scenario.designs, 1)}
    return [
        f"{key}.humidity_percent: this rig has no humidifier." for key, percent in stated.items() if percent
    ]


def _timing_problems(protocol: Protocol, rate_hz: float) -> list[str]:
    return [
        f"protocol.steps.{number}.duration_s: {step.duration_s:g} s is less than a frame at {rate_hz:g} Hz."
        for number, step in enumerate(protocol.steps, 1)
        if step.frames(rate_hz) < 1
    ]


def _size_problems(scenario: Scenario, frames: int, channels: int) -> list[str]:
    """From the counts alone, since a plan past the limits would be slow to lay out."""
    samples = sum(sum(each.counts.values()) for each in scenario.samples)
    samples += sum(rule.count for rule in scenario.dilutions) + sum(rule.count for rule in scenario.designs)
    cycles = samples + sum(math.ceil(samples / control.every) for control in scenario.controls)
    sizes = [
        ("protocol.steps: a cycle has {:,} frames", frames, MAX_CYCLE_FRAMES),
        ("protocol.steps: a cycle has {:,} values (frames × channels)", frames * channels, MAX_CYCLE_VALUES),
        ("samples: with mixtures and controls there are {:,} cycles", cycles, MAX_CYCLES),
        (
            "samples: the run has {:,} values (cycles × frames × channels)",
            cycles * frames * channels,
            MAX_VALUES_ON_DISK,
        ),
    ]
    return [f"{text.format(size)}; the limit is {limit:,}." for text, size, limit in sizes if size > limit][
        :1
    ]
