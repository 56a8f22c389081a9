"""A stand-in for NI's gRPC Device Server with one board, enough for the calls that the driver makes."""

import functools
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from enose.core.arrays import Floats
from enose.rig.drivers.daq_tables import DaqSensorsTable, DaqTable, DaqValvesTable
from enose.rig.drivers.wiring import import_extra
from enose.sim.emulators.bench import Bench
from enose.sim.emulators.wire import HOST

# Attribute numbers and error codes of NIDAQmx.h.
TASK_NAME, CHANNEL_TYPE, SAMPLES_AVAILABLE = 0x1276, 0x187F, 0x1223
CHANNEL_TYPES, VOLTAGE = {"ai": 10100, "ao": 10102, "line": 10153}, 10322
OVERRUN, TIMED_OUT, NO_DEVICE, NO_TASK, RESERVED = -200279, -200284, -200220, -200088, -50103
_ERROR_TEXTS = {
    OVERRUN: "The application is not able to keep up with the hardware acquisition.",
    TIMED_OUT: "Some or all of the samples requested have not yet been acquired.",
    NO_DEVICE: "Device identifier is invalid.",
    NO_TASK: "Task specified is invalid or does not exist.",
    RESERVED: "The specified resource is reserved.",
}
_CALLS = """GetSystemInfoAttributeUInt32 CreateTask ClearTask StartTask StopTask IsTaskDone
CreateAIVoltageChan CreateAOVoltageChan CreateDOChan CfgSampClkTiming GetTimingAttributeDouble
GetChanAttributeInt32 GetReadAttributeUInt32 GetReadAttributeString GetWriteAttributeUInt32
GetTaskAttributeString ReadAnalogF64 ReadDigitalLines WriteDigitalLines WriteAnalogF64"""


class DaqError(Exception):
    """Holds one of the error codes."""


@dataclass
class Task:
    channels: list[str] = field(default_factory=list)
    rate_hz: float = 0.0
    buffer_frames: int = 1000
    waiting: list[list[float]] | None = None
    """The frames not yet read, or None unless the task runs."""
    has_overrun: bool = False

    @property
    def kind(self) -> str:
        return self.channels[0].rpartition("/")[2].rstrip("0123456789")

    @property
    def numbers(self) -> list[int]:
        return [int(re.findall(r"\d+", channel)[-1]) for channel in self.channels]


class DaqServer:
    def __init__(self, bench: Bench, tables: list[DaqTable]) -> None:
        self._bench, self._device = bench, tables[0].device
        self._sensors = next((table for table in tables if isinstance(table, DaqSensorsTable)), None)
        self._valves = next((table for table in tables if isinstance(table, DaqValvesTable)), None)
        self.tasks: dict[str, Task] = {}
        self._created = 0
        self._levels: dict[int, bool] = {}
        if self._sensors:
            bench.on_frames = self._acquire
        self._grpc = import_extra("grpc", "ni")
        self._messages = import_extra("nidaqmx._stubs.nidaqmx_pb2", "ni")
        stubs = import_extra("nidaqmx._stubs.nidaqmx_pb2_grpc", "ni")
        servicer = stubs.NiDAQmxServicer()
        for call in _CALLS.split():
            setattr(servicer, call, functools.partial(self._serve, call))
        self._server = self._grpc.server(ThreadPoolExecutor(2))
        stubs.add_NiDAQmxServicer_to_server(servicer, self._server)
        self.address = f"{HOST}:{self._server.add_insecure_port(f'{HOST}:0')}"
        self._server.start()

    def close(self) -> None:
        self._server.stop(None).wait()

    def _acquire(self, readings: Floats) -> int:
        assert self._sensors is not None
        wired = list(self._sensors.inputs or range(readings.shape[1]))
        padded = np.column_stack([readings, np.zeros(len(readings))])
        for task in self.tasks.values():
            if task.waiting is not None and not task.has_overrun:
                task.waiting += padded[
                    :, [wired.index(n) if n in wired else -1 for n in task.numbers]
                ].tolist()
                task.has_overrun = len(task.waiting) > task.buffer_frames and not self._bench.is_stepped
        return len(readings)

    def _serve(self, call: str, request: Any, context: Any) -> Any:
        try:
            with self._bench.lock:
                return getattr(self._messages, f"{call}Response")(**self._answer(call, request))
        except DaqError as error:
            [code] = error.args
            context.set_trailing_metadata((("ni-error", str(code)), ("ni-samps-per-chan-read", "0")))
            context.abort(self._grpc.StatusCode.UNKNOWN, _ERROR_TEXTS[code])

    def _answer(self, call: str, request: Any) -> dict[str, Any]:
        if call == "GetSystemInfoAttributeUInt32":
            return {}
        if call == "CreateTask":
            self._created += 1
            is_new = (name := request.session_name or f"task{self._created}") not in self.tasks
            self.tasks.setdefault(name, Task())
            return {"task": {"name": name}, "new_session_initialized": is_new}
        if (task := self.tasks.get(request.task.name)) is None:
            raise DaqError(NO_TASK)
        if call == "IsTaskDone":
            if task.has_overrun:
                raise DaqError(OVERRUN)
            return {"is_task_done": task.waiting is None}
        if call.startswith("Get"):
            return self._attribute(call, request, task)
        if call.startswith(("Read", "Write")):
            return self._transfer(call, request, task)
        if call.startswith("Create"):
            names = request.lines if call == "CreateDOChan" else request.physical_channel
            task.channels += import_extra("nidaqmx.utils", "ni").unflatten_channel_string(names)
            if not all(channel.startswith(f"{self._device}/") for channel in task.channels):
                raise DaqError(NO_DEVICE)
        elif call == "CfgSampClkTiming":
            task.rate_hz, task.buffer_frames = request.rate, request.samps_per_chan
        elif call == "ClearTask":
            del self.tasks[request.task.name]
        else:
            acquires = call == "StartTask" and task.kind == "ai"
            if acquires and any(other.waiting is not None for other in self.tasks.values()):
                raise DaqError(RESERVED)  # a board has one clock for its inputs
            task.waiting, task.has_overrun = [] if acquires else None, False
        return {}

    def _attribute(self, call: str, request: Any, task: Task) -> dict[str, Any]:
        attribute = request.attribute_raw
        if call == "GetChanAttributeInt32":
            return {"value_raw": CHANNEL_TYPES[task.kind] if attribute == CHANNEL_TYPE else VOLTAGE}
        if call.endswith("String"):
            return {"value": request.task.name if attribute == TASK_NAME else ", ".join(task.channels)}
        if call == "GetTimingAttributeDouble":
            return {"value": task.rate_hz}
        if attribute == SAMPLES_AVAILABLE:
            return {"value": len(task.waiting or ())}
        return {
            "value": 1 if task.kind == "line" else len(task.channels)
        }  # booleans per channel, or channels

    def _transfer(self, call: str, request: Any, task: Task) -> dict[str, Any]:
        valves = self._valves
        if call == "ReadAnalogF64":
            count, waiting = request.num_samps_per_chan, task.waiting or []
            if task.has_overrun or len(waiting) < count:
                raise DaqError(OVERRUN if task.has_overrun else TIMED_OUT)
            block, waiting[:count] = np.array(waiting[:count]), []
            return {"read_array": block.T.ravel().tolist(), "samps_per_chan_read": count}
        if call == "ReadDigitalLines":
            levels = bytes(self._levels.get(number, False) for number in task.numbers)
            return {"read_array": levels, "samps_per_chan_read": 1, "num_bytes_per_samp": 1}
        if call == "WriteDigitalLines":
            self._levels |= dict(zip(task.numbers, map(bool, request.write_array), strict=True))
            if valves:
                self._bench.switch(valves, self._levels)
        elif valves and valves.heater and task.numbers == [valves.heater.output]:
            self._bench.heat(request.write_array[0] / valves.heater.nominal_v)
        return {"samps_per_chan_written": 1}
