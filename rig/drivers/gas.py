"""The valves and flow controllers together: set in a safe order, read back, and watched."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

from enose.rig.devices import Devices
from enose.rig.drivers.ability import flow_of
from enose.rig.drivers.calling import Attendant, call_all, cause_of, listed
from enose.rig.drivers.manual import ManualValves
from enose.rig.drivers.port import NoReply
from enose.rig.drivers.roles import Device, FlowController, Outputs
from enose.rig.drivers.tables import FlowTable
from enose.rig.drivers.wiring import Wiring
from enose.rig.errors import RigError
from enose.rig.protocol import Route, Settings

SAFE_STATE_S = 6.0
WATCH_EVERY_S = 2.0
RETRY_S = 0.05

log = logging.getLogger("enose.rig")
ResultT = TypeVar("ResultT")


@dataclass
class Flow:
    table: FlowTable
    device: FlowController
    safe_sccm: float
    setpoint_sccm: float | None = None
    astray_since_s: float | None = None

    @property
    def name(self) -> str:
        return f"flow controller '{self.table.name}' ({self.table.where})"


class GasControl:
    def __init__(self, devices: Devices, wiring: Wiring, on_wait: Callable[[], None]) -> None:
        """`on_wait` is called whenever a flow has to be waited for."""
        self._spec, self._max_gap_s, self._on_wait = wiring.spec, devices.max_gap_s, on_wait
        self._table = devices.valves
        self._valves = devices.valves.build(wiring)
        self._valves_name = f"valves ({devices.valves.where})"
        self._has_valves, safe_sccm = devices.has_valves, devices.safe_flows(wiring.spec)
        self.flows = {
            table.name: Flow(table, table.build(wiring), safe_sccm[table.name]) for table in devices.flow
        }
        self.outputs: Outputs | None = None
        """As last confirmed."""
        self._mixed_route: Route | None = None
        self._attendants = {name: Attendant() for name in self.devices}
        self._silent_since_s: dict[str, float] = {}
        self._next_watch_s = 0.0

    @property
    def devices(self) -> dict[str, Device]:
        return {**{flow.name: flow.device for flow in self.flows.values()}, self._valves_name: self._valves}

    @property
    def route(self) -> Route | None:
        """Without valves, the flow controllers alone decide it."""
        return self.outputs.route if self.outputs else self._mixed_route

    def apply(self, settings: Settings) -> None:
        total_sccm = flow_of(settings, self._spec)
        setpoints = {name: total_sccm if index == 0 else 0.0 for index, name in enumerate(self.flows)}
        for name, sccm in setpoints.items():
            self.flows[name].table.check_setpoint(sccm)
        before, wanted = self.outputs or self._table.safe, self._outputs_for(settings)
        # The sample is shut before the flow changes, and opened only once the flow is right.
        self._switch(replace(wanted, route=before.route) if wanted.route == "sample" else wanted)
        self.set_flows(setpoints)
        self._switch(wanted)

    def mix(self, settings: Settings, setpoints_sccm: dict[str, float]) -> None:
        """Any valves shut off the analyte lines, so they move first. Analytes are never left undiluted."""

        def turn(name: str) -> int:
            flow = self.flows[name]
            if not (flow.table.cylinder or flow.table.bubbler):
                return 0
            return 1 if setpoints_sccm[name] > (flow.setpoint_sccm or 0) else -1

        if self._has_valves:
            self._switch(self._outputs_for(settings))
        self.set_flows({name: setpoints_sccm[name] for name in sorted(setpoints_sccm, key=turn)})
        self._mixed_route = None if self._has_valves else settings.route

    def measured_flows(self) -> dict[str, float] | None:
        """By controller, or None while one of them is silent."""
        flows = {}
        for name, flow in self.flows.items():
            if (answer := self._if_it_answers(flow.name, flow.device.read_flow_sccm)) is None:
                return None
            flows[name] = answer[0]
        return flows

    def _outputs_for(self, settings: Settings) -> Outputs:
        return Outputs(
            route=settings.route,
            pump=self._table.has_pump and settings.pump and flow_of(settings, self._spec) > 0,
            heater=1.0 if self._table.highest_heater is None else settings.heater,
            position=(self.outputs or self._table.safe).position,
        )

    def select(self, position: str | None) -> None:
        self._switch(replace(self.outputs or self._table.safe, position=position))

    def set_flows(self, setpoints_sccm: dict[str, float]) -> None:
        """Send the set-points that have changed, by controller, and wait for those flows."""
        changed = [name for name, sccm in setpoints_sccm.items() if sccm != self.flows[name].setpoint_sccm]
        for name in changed:
            flow, sccm = self.flows[name], setpoints_sccm[name]
            flow.setpoint_sccm = None
            self._patiently(flow.name, partial(flow.device.set_flow, sccm))
            flow.setpoint_sccm = sccm
        for name in changed:
            self._wait_for_flow(self.flows[name], setpoints_sccm[name])

    def watch(self) -> None:
        """Raise if a device has left its state, or has been silent too long. Cheap to call often."""
        if time.monotonic() < self._next_watch_s:
            return
        if self.outputs is not None:
            self._if_it_answers(self._valves_name, partial(self._confirm, self.outputs))
        for flow in self.flows.values():
            self._if_it_answers(flow.name, partial(self._watch_flow, flow))
        self._next_watch_s = time.monotonic() + WATCH_EVERY_S

    def make_safe(self) -> None:
        valves = self._attendants[self._valves_name]
        jobs = {self._valves_name: partial(valves.call, self._make_valves_safe, SAFE_STATE_S)}
        jobs |= {flow.name: partial(self._make_flow_safe, flow) for flow in self.flows.values()}
        self.outputs = self._mixed_route = None
        longest_s = 3 * SAFE_STATE_S + max((flow.table.settle_s for flow in self.flows.values()), default=0)
        if unconfirmed := call_all(jobs, longest_s):
            raise RigError(f"Check these by hand, as their safe state is not confirmed:{listed(unconfirmed)}")

    def _make_flow_safe(self, flow: Flow) -> None:
        """A controller that should be shut must also measure no flow."""
        flow.setpoint_sccm, call = None, self._attendants[flow.name].call
        call(partial(flow.device.set_flow, flow.safe_sccm), SAFE_STATE_S)
        deadline_s = time.monotonic() + flow.table.settle_s
        while flow.safe_sccm == 0:
            if flow.table.has_arrived(measured := call(flow.device.read_flow_sccm, SAFE_STATE_S), 0):
                return
            if time.monotonic() > deadline_s:
                raise RigError(f"it was shut, but still gives {measured:.4g} sccm")
            time.sleep(RETRY_S)

    def _make_valves_safe(self) -> None:
        safe = self._table.safe
        if isinstance(self._valves, ManualValves):  # nobody may be there to answer a prompt
            if self._valves.may_be_open:
                raise RigError("turn them so that the gas passes by the sample")
            return
        self._valves.set(safe)
        if self._confirm(safe) is None:
            log.warning("The safe state was sent to the %s, which cannot report it.", self._valves_name)

    def _switch(self, outputs: Outputs) -> None:
        def set_and_confirm() -> None:
            self._valves.set(outputs)
            self._confirm(outputs)

        if outputs == self.outputs:
            return
        self.outputs = None
        if isinstance(self._valves, ManualValves):
            self._valves.set(outputs)  # what the prompt raises is the operator's, and passes unchanged
        else:
            self._patiently(self._valves_name, set_and_confirm)
        self.outputs = outputs

    def _confirm(self, outputs: Outputs) -> bool | None:
        holds = self._valves.holds(outputs)
        if holds is not None and not holds:
            raise RigError(f"they do not read back as they were set, which was to {outputs.route}")
        return holds

    def _wait_for_flow(self, flow: Flow, sccm: float) -> None:
        deadline_s = time.monotonic() + flow.table.settle_s
        while not flow.table.has_arrived(
            measured := self._patiently(flow.name, flow.device.read_flow_sccm), sccm
        ):
            if time.monotonic() > deadline_s:
                raise RigError(
                    f"The {flow.name} was set to {sccm:g} sccm, but gives {measured:.4g} sccm after "
                    f"{flow.table.settle_s:g} s. Check the gas supply and the line."
                )
            self._on_wait()
            time.sleep(RETRY_S)

    def _watch_flow(self, flow: Flow) -> None:
        sccm = flow.setpoint_sccm
        if sccm is None or flow.table.has_arrived(measured := flow.device.read_flow_sccm(), sccm):
            flow.astray_since_s = None
        elif flow.astray_since_s is None:  # a valve that has just switched upsets the flow for a moment
            flow.astray_since_s = time.monotonic()
        elif time.monotonic() - flow.astray_since_s > flow.table.settle_s:
            raise RigError(f"it is set to {sccm:g} sccm, but now gives {measured:.4g} sccm")

    def _if_it_answers(self, name: str, action: Callable[[], ResultT]) -> tuple[ResultT] | None:
        """Silence is borne for `max_gap_s`. Any other error is raised at once, under the device's name."""
        asked_s = time.monotonic()
        try:
            result = self._attendants[name].call(action, max(self._max_gap_s, SAFE_STATE_S))
        except (NoReply, OSError) as error:
            silent_s = time.monotonic() - self._silent_since_s.setdefault(name, asked_s)
            if silent_s > self._max_gap_s:
                raise RigError(f"The {name}: silent for {silent_s:.0f} s: {cause_of(error)}.") from error
            return None
        except Exception as error:
            raise RigError(f"The {name}: {cause_of(error)}") from error
        self._silent_since_s.pop(name, None)
        return (result,)

    def _patiently(self, name: str, action: Callable[[], ResultT]) -> ResultT:
        while (answer := self._if_it_answers(name, action)) is None:
            time.sleep(RETRY_S)
        return answer[0]
