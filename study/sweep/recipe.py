"""All that a worker needs to make any point's scenario and rig. Files are read once, when a sweep starts."""

import hashlib
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from enose.core.errors import InputError
from enose.core.schema import SettingsError, stated_keys, validate
from enose.study.acquiring import resolve_rig, versions
from enose.study.catalog import Reference, find, shipped
from enose.study.overrides import overridden, split_overrides
from enose.study.preflight import Setup, mismatches
from enose.study.recordings import recording_files
from enose.study.rig_file import RigFile, load_rig
from enose.study.scenario import Scenario, load_scenario, read_scenario_tables
from enose.study.sweep.settings import Point

MEASURING_KEYS = (
    "rig",
    "order",
    "protocol",
    "samples",
    "dilutions",
    "designs",
    "sample_sheet",
    "controls",
    "simulation",
)
"""The scenario's keys that shape its recording. The others only say how it is analysed."""
DAMAGE_LEVELS = tuple(f"damage.{kind}" for kind in ("loss", "outage", "dead", "occlusion", "noise"))
_NO_EFFECT_ON_A_RUN = ("name", "title", "description", "sweep", "checks", "health", "seed", "repeats", "rig")
SEEDS_ON_DATA = 2
"""For the studies that ship. Further seeds would only reshuffle the same cycles."""
_OWN_CLASS = re.compile(r"([\w.]+):\w+")


@dataclass(frozen=True)
class Recipe:
    path: Path
    tables: dict[str, Any]
    rigs: dict[str | None, dict[str, Any]]
    """Each rig's tables, by the value of the key `rig` at a point. None stands for the scenario's own."""
    data: tuple[Path, ...]
    versions: dict[str, str]

    @cached_property
    def scenario(self) -> Scenario:
        """As it is with nothing varied."""
        return validate(Scenario, self.tables, self.path, self.path.parent)

    def setup_at(self, point: Point) -> Setup:
        for_scenario, for_rig = split_overrides(point)
        rig_name = for_scenario.pop("rig", None)
        listed = {k: [v] for k, v in for_scenario.items() if k in DAMAGE_LEVELS and not isinstance(v, list)}
        tables = overridden(self.tables, for_scenario | listed)
        scenario = validate(Scenario, tables, self.path.name, self.path.parent)
        problems, rig_file = scenario.damage.problems(scenario.analyses), None
        if self.rigs:
            rig_file = validate(RigFile, overridden(self.rigs[rig_name], for_rig), "The rig file")
            _refuse_unless_simulated(rig_file.kind, rig_file.name)
            problems += mismatches(scenario, rig_file)
        if problems:
            raise SettingsError(self.path.name, problems)
        if scenario.study:
            scenario = _by_smell_alone(scenario)
        # A sweep would send an alarm for each point.
        return Setup(scenario.model_copy(update={"health": None}), rig_file)

    @cached_property
    def fingerprint(self) -> str:
        """Changes with anything that could change a result, so that no stale point is reused."""
        tables = {key: value for key, value in self.tables.items() if key not in _NO_EFFECT_ON_A_RUN}
        digest = hashlib.sha256(to_json([tables, self.versions]))
        for file in self._files():
            with file.open("rb") as opened:
                digest.update(hashlib.file_digest(opened, "sha256").digest())
        return digest.hexdigest()

    def _files(self) -> Iterator[Path]:
        scenario = self.scenario
        inputs = [] if self.data else [scenario.sample_sheet, *scenario.simulation.libraries]
        for text in _texts(self.tables):
            if (own := _OWN_CLASS.fullmatch(text)) and (
                file := getattr(sys.modules.get(own[1]), "__file__", "")
            ):
                inputs.append(Path(file))
        return (file for file in [*recording_files(self.data), *inputs] if file and file.is_file())


def read_recipe(
    scenario: Reference,
    vary: Mapping[str, Sequence[Any]],
    on: Reference | None,
    rig: Reference | None,
    data: Sequence[Path],
    overrides: Mapping[str, Any],
) -> Recipe:
    path, tables = read_scenario_tables(scenario, None)
    if on is not None:
        tables = _laid_on(tables, load_scenario(Path(on, "scenario.toml") if _is_folder(on) else on))
    if data and path in shipped("scenario").values() and "study" in tables:
        tables["repeats"] = SEEDS_ON_DATA
    for_scenario, for_rig = split_overrides(overrides)
    tables = overridden(tables, for_scenario)
    if vary:
        given = {key: [_from_here(v) if key == "rig" else v for v in values] for key, values in vary.items()}
        sweep = stated_keys(validate(Scenario, tables, path, path.parent).sweep)
        tables["sweep"] = sweep | {"grid": sweep.get("grid", {}) | given}
    recipe = Recipe(path.resolve(), tables, {}, tuple(file.resolve() for file in data), versions())
    loaded = recipe.scenario
    if not loaded.study and (problems := loaded.check_problems()):
        raise SettingsError(path, problems)
    if data or loaded.dataset:
        _refuse_what_needs_a_rig(loaded, [*(f"rig.{key}" for key in for_rig), *(["--rig"] if rig else [])])
        for file in recording_files(data):
            if not file.is_file():
                raise InputError(f"{file}: no such file.")
        return recipe
    loaded.plan()
    if rig and "rig" in loaded.sweep.grid:
        raise InputError("The sweep varies the rig, so it takes no --rig.")
    references: dict[Any, Reference | None] = {
        name: find("rig", str(name), path.parent) for name in loaded.sweep.grid.get("rig", ())
    }
    for name, reference in (references or {None: rig or loaded.rig}).items():
        rig_file = load_rig(reference, for_rig) if reference else resolve_rig(loaded, None)
        _refuse_unless_simulated(rig_file.kind, rig_file.name)
        recipe.rigs[name] = stated_keys(rig_file)
    return recipe


def shapes_recording(key: str) -> bool:
    return key.partition(".")[0] in MEASURING_KEYS


def _from_here(rig: object) -> str:
    """A path that is typed starts at the working folder, and one in a file at that file's."""
    return str(rig) if rig in shipped("rig") else str(find("rig", str(rig)).resolve())


def _is_folder(reference: Reference) -> bool:
    return Path(reference, "scenario.toml").is_file()


def _laid_on(tables: dict[str, Any], theirs: Scenario) -> dict[str, Any]:
    """The other scenario's rig, protocol and samples, and its analysis of each kind that both have."""
    stated, taken = stated_keys(theirs), (*MEASURING_KEYS, "correction")
    by_kind = {analysis["kind"]: analysis for analysis in reversed(stated.get("analyses", []))}
    kept = {key: value for key, value in tables.items() if key not in (*taken, "description")}
    analyses = [by_kind.get(analysis.get("kind"), analysis) for analysis in tables.get("analyses", [])]
    return kept | {key: stated[key] for key in taken if key in stated} | {"analyses": analyses}


def _by_smell_alone(scenario: Scenario) -> Scenario:
    """A twin keeps the conditions that each class happened to be measured in. No design may rest on them."""
    simulation = scenario.simulation
    mixtures = {
        name: each.model_copy(update={"conditions": each.own_conditions})
        for name, each in simulation.mixtures.items()
    }
    return scenario.model_copy(update={"simulation": simulation.model_copy(update={"mixtures": mixtures})})


def _refuse_unless_simulated(kind: str, name: str) -> None:
    if kind == "hardware":
        raise InputError(
            f"The rig '{name}' is hardware, which a sweep never drives. Fit a twin to it with `enose twin`, "
            "give its recordings with --data, or simulate its parts with --set rig.kind=simulated."
        )
    if kind == "replay":
        raise InputError(f"The rig '{name}' is a replay. Give its recording with --data instead.")


def _refuse_what_needs_a_rig(scenario: Scenario, given: list[str]) -> None:
    if scenario.study and not scenario.study.takes_data:
        raise InputError(
            f"The study '{scenario.name}' needs cycles that no recording holds. Fit a twin with "
            f"`enose twin FILE.nc --out twin`, then run `enose sweep {scenario.name} --on twin`."
        )
    for key in [*given, *filter(shapes_recording, scenario.sweep.keys)]:
        raise InputError(f"{key} would change nothing, as the data are already recorded.")


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
