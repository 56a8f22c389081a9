"""The driver always goes through NI's own client. Here that client also meets the stand-in by itself."""

import time

import numpy as np
import pytest

from enose.rig import RigError
from enose.rig.drivers.clock import SteppedClock
from enose.rig.drivers.wiring import Wiring
from enose.study import emulate
from support.stacks import STACKS, number_the_frames, opened, rewired, rig_with

nidaqmx = pytest.importorskip("nidaqmx")
grpc = pytest.importorskip("grpc")


def test_the_vendors_client_reads_and_switches_the_stand_in():
    with emulate(rig_with(STACKS["DAQ"])) as emulation:
        bench, server = emulation.emulator.bench, emulation.rig_file.devices.sensors.server
        with grpc.insecure_channel(server, [("grpc.enable_http_proxy", 0)]) as channel:
            options = nidaqmx.GrpcSessionOptions(channel, "")
            with nidaqmx.Task(grpc_options=options) as inputs, nidaqmx.Task(grpc_options=options) as lines:
                inputs.ai_channels.add_ai_voltage_chan("Dev1/ai0:2")
                inputs.timing.cfg_samp_clk_timing(2)
                inputs.start()
                with bench.lock:
                    volts = bench.advance(4)[0].values
                np.testing.assert_allclose(inputs.read(4), [volts[:, 1], np.zeros(4), volts[:, 2]])
                with pytest.raises(nidaqmx.errors.DaqReadError) as error:
                    inputs.read(1)
                assert error.value.error_code == nidaqmx.error_codes.DAQmxErrors.SAMPLES_NOT_YET_AVAILABLE
                lines.do_channels.add_do_chan(
                    "Dev1/port0/line0:1", line_grouping=nidaqmx.constants.LineGrouping.CHAN_PER_LINE
                )
                lines.write([True, True])
                assert (lines.read(), bench.outputs.route) == ([True, True], "sample")


def test_an_unknown_board_fails_at_the_start():
    with emulate(rig_with(STACKS["DAQ"])) as emulation:
        sensors = emulation.rig_file.devices.sensors.model_copy(update={"device": "Dev7"})
        with (
            pytest.raises(RigError, match=r"Dev7\): Device identifier is invalid"),
            opened(rewired(emulation.rig_file, sensors=sensors)),
        ):
            pass


def test_an_overrun_leaves_a_marked_gap_and_the_board_carries_on():
    with emulate(rig_with(STACKS["DAQ"]), speed=20) as emulation:
        emulator = emulation.emulator
        number_the_frames(emulator.bench)
        with opened(emulation.rig_file) as rig:
            numbers = list(rig.read(5).values[:, 0])
            with emulator.bench.lock:
                for task in emulator.daq.tasks.values():
                    task.has_overrun = True
            deadline = time.monotonic() + 60
            while not (np.isnan(numbers).any() and np.isfinite(numbers[-5:]).all()):
                assert time.monotonic() < deadline
                numbers += list(rig.read(5).values[:, 0])
    steps = np.diff(numbers)
    assert (steps[np.isfinite(steps)] == 1).all()
    assert numbers[-1] > numbers[0]


def test_the_task_that_a_killed_run_left_on_the_server_is_cleared():
    with emulate(rig_with(STACKS["DAQ"])) as emulation:
        rig_file = emulation.rig_file
        killed = rig_file.devices.sensors.build(Wiring(rig_file, SteppedClock(rig_file.rate_hz), print))
        killed.open()
        killed._task.start()
        with opened(rig_file) as rig:
            assert np.isfinite(rig.read(3).values).all()
        assert not emulation.emulator.daq.tasks
        killed.close()
