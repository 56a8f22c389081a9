"""Whether a rig's devices can do all that a plan asks. Checked before anything is opened."""

import logging

from enose.core.errors import InputError, choices_hint
from enose.rig.devices import Devices
from enose.rig.plan import Plan, Sample
from enose.rig.protocol import Settings
from enose.rig.spec import RigSpec

log = logging.getLogger("enose.rig")


def check_plan(plan: Plan, spec: RigSpec, devices: Devices) -> None:
    steps = plan.protocol.steps
    for sample in plan.samples:
        position_of(sample, devices)
    for level in plan.protocol.heater_cycle:
        _check_heater("heater_cycle", level.heater, devices)
    for step in steps:
        _check_heater(f"The step '{step.name}'", step.heater, devices)
        if not (step.pump or devices.valves.has_pump or devices.flow):
            raise InputError(f"The step '{step.name}' stops the pump, but this rig cannot switch one.")
    flows = {flow_of(settings, spec) for settings in (*steps, plan.protocol.standby)}
    if devices.flow:
        for sccm in [] if devices.mixes else sorted(flows):
            devices.flow[0].check_setpoint(sccm)
        for table in devices.flow:
            table.check_setpoint(devices.safe_flows(spec)[table.name])
    else:
        _check_flow_by_hand(flows - {0} if devices.valves.has_pump else flows, spec, devices)


def _check_heater(what: str, level: float, devices: Devices) -> None:
    highest = devices.valves.highest_heater
    if highest is None and level != 1:
        raise InputError(f"{what} sets the heaters, but this rig has no heater output.")
    if highest is not None and level > highest:
        raise InputError(f"{what} sets the heaters to {level:g}; {highest:g} is the most.")


def _check_flow_by_hand(flows: set[float], spec: RigSpec, devices: Devices) -> None:
    if len(flows) > 1:
        levels = ", ".join(f"{sccm:g}" for sccm in sorted(flows))
        raise InputError(f"The steps ask for flows of {levels} sccm, but this rig has no flow controller.")
    if flows - {spec.flow_sccm} and devices.emulator is None:
        log.warning("This rig has no flow controller. Set its flow to %g sccm by hand.", min(flows))


def flow_of(settings: Settings, spec: RigSpec) -> float:
    return spec.flow_sccm if settings.flow_sccm is None else settings.flow_sccm


def position_of(sample: Sample | None, devices: Devices) -> str | None:
    """Where the sample stands on the manifold, if there is one."""
    if sample is None or devices.samples != "manifold":
        return None
    positions = devices.valves.positions
    for name in (sample.specimen, sample.label):
        if name in positions:
            return name
    raise InputError(
        f"The manifold has no position for '{sample.label}'. {choices_hint(sample.label, positions)}"
    )
