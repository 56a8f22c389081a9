"""Rigs wired from every driver, and a short plan to run on them."""

import ctypes
from contextlib import closing, contextmanager

import numpy as np

from enose.core.schema import validate
from enose.rig import Plan, Protocol, Sample, Sitting, Step
from enose.study.rig_file import RigFile, build_rig

CHANNELS = [
    {"name": "MQ-2", "load_ohm": 20_000, "supply_v": 5},
    {"name": "MQ-3", "load_ohm": 20_000, "supply_v": 5},
    {"name": "MQ135", "load_ohm": 20_000, "supply_v": 5},
]
SEVENSTAR = {"driver": "sevenstar", "full_scale_sccm": 800}
ALICAT = {"driver": "alicat", "full_scale_sccm": 1000}
BRONKHORST = {"driver": "bronkhorst", "full_scale_sccm": 1000}
COMMANDS = {"driver": "lines", "sample": "OPEN", "bypass": "SHUT"}
FIRMWARE = {
    "sensors": {"driver": "firmware"},
    "valves": {"driver": "firmware", "pump": 2, "heater": True},
}
STACKS = {
    "firmware": FIRMWARE,
    "firmware, low relays, manifold, Alicat": {
        "sensors": {"driver": "firmware", "inputs": "direct"},
        "valves": {
            "driver": "firmware",
            "sample": [0],
            "active": "low",
            "manifold": {"ethanol": 3, "acetone": 4},
        },
        "samples": "manifold",
        "flow": [ALICAT],
    },
    "csv lines, Sevenstar": {
        "sensors": {"driver": "lines", "counter": {"column": "ms", "unit": "ms"}, "route_column": "valve"},
        "valves": COMMANDS | {"reply": "ok"},
        "flow": [SEVENSTAR],
    },
    "named counts over two lines, by hand": {
        "sensors": {
            "driver": "lines",
            "style": "pairs",
            "readings": "counts",
            "lines_per_frame": 2,
            "labels": {"MQ-2": "Smoke"},
        },
    },
    "json lines, two Bronkhorsts on a bus": {
        "sensors": {"driver": "lines", "style": "json"},
        "valves": COMMANDS | {"pump_on": "P1", "pump_off": "P0"},
        "flow": [BRONKHORST | {"unit": 3}, BRONKHORST | {"unit": 16, "name": "analyte"}],
    },
    "decimal commas in another order": {
        "sensors": {"driver": "lines", "decimal": ",", "columns": ["MQ135", "spare", "MQ-2", "MQ-3"]},
        "valves": COMMANDS,
    },
    "Modbus RTU": {
        "sensors": {
            "driver": "modbus",
            "modules": [{"unit": 1, "channels": 2}, {"unit": 2, "first_register": 4, "channels": 1}],
        },
        "valves": {"driver": "modbus", "unit": 3, "pump": 7, "heater": {"unit": 4}},
    },
    "Modbus TCP": {
        "sensors": {
            "driver": "modbus",
            "port": "tcp://127.0.0.1:1",  # the emulator keeps the framing, and replaces the address
            "registers": "holding",
            "number": "float32-swapped",
            "volts_per_count": 1,
        },
        "valves": {"driver": "modbus", "sample": [16]},
    },
    "DAQ": {
        "sensors": {"driver": "daqmx", "inputs": [5, 0, 2]},
        "valves": {"driver": "daqmx", "pump": 4, "heater": {"output": 1, "nominal_v": 2.5}},
    },
}
STEPS = (
    Step(name="baseline", duration_s=2),
    Step(name="sample", duration_s=8, route="sample"),
    Step(name="purge", duration_s=4),
)


def rig_with(devices, **keys):
    """A simulated rig file with these devices."""
    tables = {
        "name": "bench",
        "kind": "simulated",
        "rate_hz": 2,
        "flow_sccm": 500,
        "channels": CHANNELS,
        "adc": {"bits": 10},
        "gas_path": {"vapour_ppm": 200, "sensor_chamber_ml": 20},
        "devices": devices,
    }
    return validate(RigFile, tables | keys, "the test's rig")


def short_plan(steps=STEPS, labels=("ethanol", "acetone"), **protocol):
    samples = tuple(Sample(label, specimen=f"{label} #{number}") for number, label in enumerate(labels, 1))
    return Plan(Protocol(steps=steps, **protocol), (Sitting(0, samples),), seed=3)


def rewired(rig_file, ports=None, **changes):
    """The rig file with some ports, by their old names, or keys of [devices] replaced."""

    def moved(table):
        port = (ports or {}).get(table.address)
        return table.model_copy(update={"port": port}) if port else table

    devices = rig_file.devices
    tables = {"sensors": moved(devices.sensors), "valves": moved(devices.valves)}
    tables["flow"] = tuple(map(moved, devices.flow))
    return rig_file.model_copy(update={"devices": devices.model_copy(update=tables | changes)})


@contextmanager
def opened(rig_file, plan=None):
    with closing(build_rig(rig_file)) as rig:
        rig.open(plan or short_plan())
        yield rig


def number_the_frames(bench, taken=None):
    """From now on the first channel's reading counts the frames, so that any shift shows."""
    pass_on, taken = bench.on_frames, ctypes.c_int64() if taken is None else taken

    def numbered(readings):
        readings[:, 0] = taken.value + np.arange(len(readings))
        taken.value += len(readings)
        return pass_on(readings)

    bench.on_frames = numbered
