import re
import socket
import struct
import subprocess
import threading
from contextlib import closing, suppress

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from enose.rig import RigError, Settings
from enose.rig.drivers import modbus
from enose.rig.drivers.modbus import Bus, ModbusInputs, ModbusRelays
from enose.rig.drivers.modbus_tables import ModbusSensorsTable, ModbusValvesTable
from enose.rig.drivers.port import NoReply
from enose.rig.drivers.roles import Outputs
from enose.sim.emulators.bench import Bench
from enose.sim.emulators.modbus import ModbusEndpoint
from enose.study import emulate
from support.cable import Cable
from support.scripted import answer_of
from support.stacks import STACKS, opened, rewired, rig_with
from support.tools import require, require_pty

pytest.importorskip("pymodbus")
hexed = bytes.fromhex
MODULES = {"sensors": {"driver": "modbus"}, "valves": {"driver": "modbus", "sample": [0]}}
# From the manual of Waveshare's Modbus RTU Relay.
COIL_ON, COIL_OFF = hexed("01 05 00 00 FF 00 8C 3A"), hexed("01 05 00 00 00 00 CD CA")


def test_the_emulator_answers_the_published_frames():
    rig_file = rig_with(MODULES)
    bench = Bench(rig_file, rig_file.devices, "stepped")
    answer = answer_of(ModbusEndpoint(bench, list(rig_file.devices.tables.values())))
    assert answer(b"\xff\x00" + COIL_ON) == COIL_ON
    assert bench.outputs.route == "sample"
    assert answer(hexed("01 01 00 00 00 08 3D CC")) == hexed("01 01 01 01 90 48")
    assert answer(COIL_OFF) == COIL_OFF
    assert answer(COIL_ON[:-1] + b"\x00") == b""
    assert bench.outputs.route == "bypass"


def test_the_driver_sends_the_published_frames():
    requests = []

    def relay(listener):
        with listener.accept()[0] as line:
            while request := line.recv(8):
                requests.append(request)
                line.sendall(request)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=relay, args=(listener,), daemon=True).start()
        port = f"socket://127.0.0.1:{listener.getsockname()[1]}"
        table = ModbusValvesTable(driver="modbus", sample=(0,), port=port)
        with closing(ModbusRelays(table, Bus(table))) as relays:
            relays.set(Outputs("sample"))
            relays.set(Outputs("bypass"))
    assert list(dict.fromkeys(requests)) == [COIL_ON, COIL_OFF]


def mbpoll(*arguments):
    done = subprocess.run(["mbpoll", "-0", "-1", "-o", "10", *arguments], capture_output=True, text=True)
    return done.returncode, [float(value) for value in re.findall(r"^\[\d+\]:\s+(\S+)", done.stdout, re.M)]


def test_mbpoll_reads_and_switches_the_emulator_over_rtu(tmp_path):
    require("mbpoll")
    require_pty()
    with (
        emulate(rig_with(MODULES)) as emulation,
        Cable(emulation.rig_file.devices.sensors.port, tmp_path / "tty") as cable,
    ):
        bench, rtu = emulation.emulator.bench, ("-m", "rtu", "-b", "9600", "-P", "none")
        millivolts = [round(volts * 1000) for volts in bench.latest]
        assert mbpoll(*rtu, "-t", "3", "-r", "0", "-c", "3", cable.port) == (0, millivolts)
        assert mbpoll(*rtu, "-t", "0", "-r", "0", cable.port, "1")[0] == 0
        assert bench.outputs.route == "sample"
        assert mbpoll(*rtu, "-t", "0", "-r", "0", "-c", "2", cable.port) == (0, [1, 0])
        assert mbpoll(*rtu, "-t", "3", "-r", "9", cable.port)[0] == 1


def test_mbpoll_reads_floats_from_the_emulator_over_tcp():
    require("mbpoll")
    with emulate(rig_with(STACKS["Modbus TCP"])) as emulation:
        port = emulation.rig_file.devices.sensors.port.rpartition(":")[2]
        code, volts = mbpoll("-m", "tcp", "-p", port, "-t", "4:float", "-r", "0", "-c", "3", "127.0.0.1")
        assert (code, volts) == (0, pytest.approx(emulation.emulator.bench.latest, rel=1e-5))


def test_the_driver_works_over_a_serial_port_and_after_it_was_unplugged(tmp_path):
    require_pty()
    with emulate(rig_with(MODULES)) as emulation:
        bench, port = emulation.emulator.bench, emulation.rig_file.devices.sensors.port
        with (
            Cable(port, tmp_path / "tty") as cable,
            opened(rewired(emulation.rig_file, {port: cable.port})) as rig,
        ):
            assert rig.read(1).values[0] == pytest.approx(bench.latest, abs=0.001)
            cable.pull()
            threading.Timer(0.2, cable.plug).start()
            rig.apply(Settings(route="sample"))
            assert bench.outputs.route == "sample"


@pytest.fixture
def inputs():
    with emulate(rig_with(MODULES)) as emulation, Cable(emulation.rig_file.devices.sensors.port) as cable:
        buses = []

        def connect(**keys):
            table = ModbusSensorsTable(driver="modbus", port=cable.port, **keys)
            buses.append(Bus(table))
            return ModbusInputs(table, buses[-1], 3)

        yield emulation.emulator.bench, cable, connect
        buses[-1].close()


def test_a_stray_reply_is_not_taken_for_the_next_reading(inputs):
    bench, cable, connect = inputs
    replies, reader = [], connect()
    cable.to_host = lambda data: replies.append(data) or data
    reader.open()
    cable.interject(replies[-1])
    bench.latest = bench.latest * 0 + 1.25
    assert reader.read(attempts=5) == [1.25] * 3


def test_a_refusal_names_the_unit_and_register(inputs):
    with pytest.raises(RigError, match="unit 1 refused read_input_registers at 40: it has no such address"):
        inputs[2](modules=({"first_register": 40},)).open()


def test_a_damaged_reply_gives_the_right_reading_or_none(inputs, monkeypatch):
    monkeypatch.setattr(modbus, "REPLY_TIMEOUT_S", 0.05)
    bench, cable, connect = inputs
    reader = connect()

    @given(st.integers(0, 11), st.integers(0, 1), st.binary(max_size=1))
    def check(place, removed, added):
        cable.to_host = lambda reply: reply[:place] + added + reply[place + removed :]
        with suppress(RigError):
            assert reader.read() == pytest.approx(bench.latest, abs=0.001)

    check()
    cable.to_host = bytes
    assert reader.read(attempts=100) == pytest.approx(bench.latest, abs=0.001)


@pytest.fixture
def gateway(monkeypatch):
    """`devices(pdu)` gives inputs and relays on a Modbus TCP link, where every request gets that reply."""
    monkeypatch.setattr(modbus, "REPLY_TIMEOUT_S", 0.05)
    with (
        emulate(rig_with(STACKS["Modbus TCP"])) as emulation,
        Cable(emulation.rig_file.devices.sensors.port) as cable,
    ):
        table = ModbusSensorsTable(driver="modbus", port=cable.port, number="float32")
        relays = ModbusValvesTable(driver="modbus", port=cable.port, sample=(0, 9), heater={})

        def devices(pdu):
            def replaced(reply):
                body = reply[6:7] + pdu(reply[7] & 0x7F)
                return reply[:4] + len(body).to_bytes(2) + body

            cable.to_host = replaced
            return ModbusInputs(table, bus, 1), ModbusRelays(relays, bus)

        with closing(bus := Bus(table)):
            yield devices


@pytest.mark.parametrize(("code", "words"), [(6, "it is busy"), (11, "it does not answer its gateway")])
def test_a_busy_module_and_one_lost_behind_a_gateway_count_as_silent(gateway, monkeypatch, code, words):
    monkeypatch.setattr(modbus, "REPLY_TIMEOUT_S", 30)
    with pytest.raises(NoReply, match=words):
        gateway(lambda function: bytes([function | 0x80, code]))[1].set(Outputs())


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_sound_replies_with_senseless_contents(gateway):
    @given(st.sampled_from([0, 0, 0x80]), st.none() | st.integers(0, 5), st.binary(max_size=5))
    @example(0, None, b"\x01")  # eight coils, where ten were asked for
    @example(0, None, b"")
    @example(0, None, b"\x7f\x80\x00\x01")  # a signalling NaN
    def check(flag, count, data):
        counted = bytes([len(data) if count is None else count]) + data
        inputs, relays = gateway(lambda function: bytes([function | flag]) + counted)
        with suppress(RigError):
            np.testing.assert_equal(inputs.read(), [struct.unpack(">f", data[:4])[0] * 0.001])
        with suppress(RigError):
            relays.open()

    check()


def test_a_serial_port_that_cannot_be_opened_says_why():
    table = ModbusValvesTable(driver="modbus", port="COM250")
    with pytest.raises(NoReply, match="it is not there"):
        ModbusRelays(table, Bus(table)).open()
