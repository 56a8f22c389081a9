"""The plan: which samples are measured, in what order, and by what protocol."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import cast, get_args

from enose.core.errors import InputError, choices_hint
from enose.core.lines import parse_cell
from enose.core.recording import RESERVED_NAMES, Role
from enose.rig.protocol import Protocol

SECONDS_PER_DAY = 86_400
KNOWN_COLUMNS = ("specimen", "label", "domain", "group", "role", "animal", "trial", "day", "sitting")
HUMIDITY_COLUMN = "humidity_percent"
"""The relative humidity that a mixing rig gives a sample."""
_RECORDED_COLUMNS = RESERVED_NAMES | {"length", "started_at", "rested_s", "operator_note"}
_LEVEL_COLUMN = re.compile(r"(.+?)[ _]*[ _(\[]ppm[)\]]?", re.IGNORECASE)


@dataclass(frozen=True)
class Sample:
    """One thing to smell, for one cycle."""

    label: str
    domain: str = ""
    group: str = ""
    role: Role = "sample"
    specimen: str = ""
    """What is written on the dish. Unique in a plan, and unchanged by the order of measuring."""
    ppm: Mapping[str, float] = field(default_factory=dict)
    """Species and their levels, where the scenario states them."""
    columns: Mapping[str, str | int | float] = field(default_factory=dict)
    """Anything else known of it, kept in the recording: trial, subject, day, or a sample sheet's columns."""

    @property
    def name(self) -> str:
        """What to call it in a prompt."""
        return self.specimen or self.label


@dataclass(frozen=True)
class Sitting:
    """Samples measured one after another, after one preheat."""

    day: int
    """Whole days after the start of the campaign before which this sitting does not begin."""
    samples: tuple[Sample, ...]


@dataclass(frozen=True)
class Plan:
    protocol: Protocol
    sittings: tuple[Sitting, ...]
    seed: int = 0

    @property
    def samples(self) -> list[Sample]:
        return [sample for sitting in self.sittings for sample in sitting.samples]

    def sitting_s(self, sitting: Sitting) -> float:
        """From the preheat to the last cycle's end, if samples change in no time and no wait ends early."""
        protocol, count = self.protocol, len(sitting.samples)
        cycles_s = count * protocol.cycle_s
        if protocol.overlap_rest:
            return max(protocol.preheat_s, protocol.rest_s) + cycles_s
        return protocol.preheat_s + count * protocol.rest_s + cycles_s


def column_name(heading: str) -> str:
    """A sample sheet's heading as the recording will have it."""
    name = heading.strip()
    if name.casefold() in (*KNOWN_COLUMNS, HUMIDITY_COLUMN):
        return name.casefold()
    return f"sample {name}" if name in _RECORDED_COLUMNS else name


def sample_from_cells(cells: Mapping[str, str]) -> Sample:
    """A row of a sample sheet. An animal's samples form a group, and `ethanol_ppm` states a level."""
    columns = {column_name(heading): text.strip() for heading, text in cells.items()}
    role = columns.pop("role", "").casefold() or "sample"
    if role not in get_args(Role):
        raise InputError(f"'{role}' is not a role. {choices_hint(role, get_args(Role))}")
    ppm = {}
    for name in list(columns):
        if (species := _LEVEL_COLUMN.fullmatch(name)) and (text := columns.pop(name)):
            ppm[species[1]] = _level_ppm(name, text)
    label, domain, group, specimen = (
        columns.pop(key, "") for key in ("label", "domain", "group", "specimen")
    )
    return Sample(label, domain, group or columns.get("animal", ""), cast(Role, role), specimen, ppm, columns)


def _level_ppm(column: str, text: str) -> float:
    level, unit = parse_cell(text) or (math.nan, "")
    if not 0 <= level <= 1e6 or unit.lower() not in ("", "ppm"):
        raise InputError(f"{column} is '{text}'. Write a number of ppm, with a decimal point, such as 12.5.")
    return level
