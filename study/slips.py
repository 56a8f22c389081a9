"""Valid scenarios that would not do what their author meant, found before the rig's time is spent."""

import difflib
from collections import defaultdict
from collections.abc import Iterator

from enose.core.schema import SettingsError
from enose.core.wording import listed
from enose.rig.plan import Plan
from enose.sim.library import Library, shipped_tables
from enose.sim.parts import part_name
from enose.sim.schemas.shipped import folded
from enose.study.analyses.calibration.settings import MIN_LEVELS, Calibration
from enose.study.rig_file import AnyRigFile, RigFile
from enose.study.scenario import Scenario

NEAR_MISS = 0.75


def refuse_slips(scenario: Scenario, plan: Plan, rig_file: AnyRigFile) -> None:
    if not isinstance(rig_file, RigFile):
        return
    problems = [
        *_sample_never_let_in(plan),
        *_too_few_levels(scenario, plan),
        *_misspelt_carriers(scenario, plan, rig_file),
    ]
    if problems:
        raise SettingsError(f"The scenario '{scenario.name}'", problems)


def idle_sensors(scenario: Scenario, rig_file: AnyRigFile | None) -> list[str]:
    """A caution and no error, since the same scenario may be run on a rig that has them."""
    if not (isinstance(rig_file, RigFile) and rig_file.kind == "simulated" and scenario.simulation.sensors):
        return []
    used = [part_name(channel) for channel in rig_file.channels]
    used += [
        part.like for part in Library(rig_file, scenario.simulation).sensors.entries.values() if part.like
    ]
    idle = [f"'{name}'" for name in scenario.simulation.sensors if folded(name) not in map(folded, used)]
    advice = "Add a sensor to the `channels` of the rig file to measure with it."
    return [f"The rig has no channel for {listed(idle)} of [simulation.sensors]. {advice}"] if idle else []


def _sample_never_let_in(plan: Plan) -> Iterator[str]:
    has_gas = any(sample.role != "blank" and sample.label != "blank" for sample in plan.samples)
    if has_gas and all(step.route != "sample" for step in plan.protocol.steps):
        yield 'protocol.steps: no gas would reach the sensors. Give the exposure\'s step route = "sample".'


def _too_few_levels(scenario: Scenario, plan: Plan) -> Iterator[str]:
    levels = defaultdict(set)
    for sample in plan.samples:
        if not sample.ppm and sample.role == "sample":
            return  # the rig may choose its level
        if len(present := [(gas, ppm) for gas, ppm in sample.ppm.items() if ppm > 0]) == 1:
            levels[folded(present[0][0])].add(present[0][1])
    most = max(map(len, levels.values()), default=0)
    for number, analysis in enumerate(scenario.analyses, 1):
        if isinstance(analysis, Calibration) and most < MIN_LEVELS:
            yield (
                f"analyses.{number}: a calibration needs one gas alone at {MIN_LEVELS} or more levels above "
                f"zero, and the samples have {most}."
            )


def _misspelt_carriers(scenario: Scenario, plan: Plan, rig_file: RigFile) -> Iterator[str]:
    """Any name makes a new carrier, so a change to 'rats' would leave 'rat' as it was."""
    simulation = scenario.simulation
    if rig_file.kind != "simulated" or not simulation.carriers:
        return
    domains = {simulation.domains.get(sample.domain, sample.domain) for sample in plan.samples}
    known = {folded(name) for tables in shipped_tables() for name in tables.carriers}
    known |= {folded(name) for name in domains}
    unchanged = {folded(name): name for name in domains}
    for name in simulation.carriers:
        unchanged.pop(folded(name), None)
    for name in simulation.carriers:
        close = difflib.get_close_matches(folded(name), unchanged, 1, NEAR_MISS)
        if close and folded(name) not in known:
            yield f"simulation.carriers.{name}: no sample is in it. Did you mean '{unchanged[close[0]]}'?"
