"""Whatever a device sends, a driver gives the right value, none, or a `RigError`."""

import contextlib
import math

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from enose.rig import RigError
from enose.rig.drivers import bronkhorst, port, sevenstar
from enose.rig.drivers.alicat import Alicat
from enose.rig.drivers.clock import Clock
from enose.rig.drivers.firmware import fields_of, message
from enose.rig.drivers.line_layout import LineLayout
from enose.rig.drivers.placing import ByArrival, ByCounter
from enose.rig.drivers.stream import FrameStream
from enose.rig.drivers.wiring import Wiring
from enose.sim.emulators.bench import Bench
from enose.sim.emulators.emulator import ENDPOINTS
from support.scripted import ScriptedPort, answer_of
from support.stacks import ALICAT, BRONKHORST, FIRMWARE, SEVENSTAR, STACKS, rig_with

DRIVERS = {"sevenstar": sevenstar.Sevenstar, "alicat": Alicat, "bronkhorst": bronkhorst.Bronkhorst}
edits = st.lists(
    st.tuples(st.integers(0, 60), st.integers(0, 3), st.binary(max_size=4)), min_size=1, max_size=3
)


@pytest.fixture(scope="module", autouse=True)
def no_patience():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(port, "REPLY_TIMEOUT_S", 0)
        yield


def edited(data, changes):
    for place, removed, added in changes:
        place %= len(data) + 1
        data = data[:place] + added + data[place + removed :]
    return data


@pytest.fixture(scope="module", params=[SEVENSTAR, ALICAT, BRONKHORST], ids=lambda flow: flow["driver"])
def controller(request):
    rig_file = rig_with(FIRMWARE | {"flow": [request.param]})
    [table] = rig_file.devices.flow
    return table, answer_of(ENDPOINTS[table.driver](Bench(rig_file, rig_file.devices, "stepped"), [table]))


def exercise(table, answer):
    device = DRIVERS[table.driver](table, ScriptedPort(answer))
    for action in (device.open, lambda: device.set_flow(100)):
        with contextlib.suppress(RigError):
            action()
    with contextlib.suppress(RigError):
        assert math.isfinite(device.read_flow_sccm())


@given(changes=edits)
def test_damaged_replies_of_flow_controllers(controller, changes):
    table, answer = controller
    exercise(table, lambda request: edited(answer(request), changes))


@given(data=st.binary(max_size=8), cells=st.lists(st.sampled_from(["1.5", "nan", "-", "1e999", "x", "+0"])))
def test_sound_frames_with_senseless_contents(controller, data, cells):
    table, _ = controller

    def answer(request):
        if table.driver == "sevenstar":
            return sevenstar.ACK + sevenstar.frame(0, sevenstar.READ, request[4:7], data)
        if table.driver == "alicat":
            return " ".join(["A", *cells * 3, "Air\r"]).encode()
        [(sequence, node, asked, _)] = bronkhorst.frames_in(request)
        return bronkhorst.frame(sequence, node, bytes([bronkhorst.VALUE]) + asked[1:3] + data)

    exercise(table, answer)


@given(st.integers(0, 11), st.integers(1, 255))
def test_no_changed_byte_gets_past_the_sevenstar_checksum(place, change):
    reply = bytearray.fromhex("06 00 02 80 05 68 01 B9 3D 4F 00 35")
    reply[place] ^= change
    assert sevenstar.find_data(bytes(reply), sevenstar.MEASURED_FLOW) == (None if place else b"\x3d\x4f")


@given(edits)
def test_a_damaged_frame_of_the_sketch_is_whole_or_absent(changes):
    assert fields_of(edited(message("F", 7, 3, 512, 1023), changes)) in (None, b"F,7,3,512,1023".split(b","))


@pytest.fixture(scope="module", params=[name for name in STACKS if name != "DAQ"])
def endpoints(request):
    rig_file = rig_with(STACKS[request.param])
    bench, tables = Bench(rig_file, rig_file.devices, "stepped"), rig_file.devices.tables.values()
    drivers = {table.driver for table in tables} - {"manual"}
    return bench, [
        ENDPOINTS[name](bench, [table for table in tables if table.driver == name]) for name in drivers
    ]


@given(noise=st.binary(max_size=80))
def test_noise_moves_nothing_on_an_emulated_device(endpoints, noise):
    bench, devices = endpoints
    for device in devices:
        answer_of(device)(noise)
    assert bench.outputs.route == "bypass"


def layout(**keys):
    rig_file = rig_with({"sensors": {"driver": "lines", **keys}})
    return LineLayout(rig_file.devices.sensors, rig_file)


@pytest.mark.parametrize(
    "line",
    [
        "1.5,2.5,3.5",
        "1.5\t2.5\t3.5\x00\x00",
        "1.5 V; 2.5 V; 3.5 V;",
        "MQ135: 3.5, mq-2: 1.5, Temp: 21 C, MQ-3: 2.5",
        '{"MQ-2": 1.5, "MQ-3": 2.5, "MQ135": 3.5, "ok": true}',
        "12:01:02.345 -> 1.5 2.5 3.5",
    ],
)
def test_lines_as_boards_print_them(line):
    assert layout().row(line).values == [1.5, 2.5, 3.5]


@pytest.mark.parametrize(
    "line",
    [
        "1.5,2.5",
        "1.5,2.5,3.5,4.5",
        "1.5,2.1.5,2.5,3.5",
        "1.5,2\ufffd5,3.5",
        "MQ-2: 1.5, MQ-3: 2.5",
        "MQ-2: 1.5, MQ-3: 2 MQ-2: 1.5, MQ-3: 2.5, MQ135: 3.5",
        '{"MQ-2": 1.5, "MQ-3": 2.5, "MQ135": 3',
        "rst:0x1 (POWERON_RESET),boot:0x13 (SPI_FAST_FLASH_BOOT)",
        "configsip: 0, SPIWP:0xee",
        "ets Jun  8 2016 00:22:57",
    ],
)
def test_broken_lines_and_boot_noise_give_no_frame(line):
    assert layout().row(line) is None


def test_a_word_that_every_line_has_is_passed_over():
    lines = layout()
    assert [lines.row("DATA,1,2,3") for _ in range(2)][-1].values == [1, 2, 3]


def test_a_missing_reading_stays_missing_and_an_impossible_count_is_no_frame():
    np.testing.assert_array_equal(layout().row("1,ovf,3").values, [1, np.nan, 3])
    assert layout(readings="counts").row("51512,512,512") is None


@given(
    st.sampled_from(["7,1.5,2.5,3.5,1", "n:7 MQ-2:1 MQ-3:2 MQ135:3 v:0", '{"n":7,"MQ-2":1,"MQ-3":2}']), edits
)
def test_any_line_gives_a_whole_frame_or_none(line, changes):
    text = edited(line.encode(), changes).decode(errors="replace")
    row = layout(counter={"column": "n"}, route_column="v").row(text)
    assert row is None or (len(row.values) == 3 and math.isfinite(row.counter))


NAMED_LINES = [
    "MQ-2: {} V, MQ-3: {} V, MQ135: {} V",
    '{{"t":"1:2","MQ135":{},"MQ-3":{},"MQ-2":{}}}',
    "MQ-3={} MQ-2={} MQ135={}",
]


@given(st.sampled_from(NAMED_LINES), st.lists(st.floats() | st.integers(), min_size=3, max_size=3))
def test_a_line_reads_the_same_whatever_came_before_it(template, numbers):
    practised, text = layout(), template.format(*numbers)
    assert practised.row(template.format(1, 2.5, -3))
    np.testing.assert_equal(practised.row(text), layout().row(text))


def test_a_sevenstar_reply_of_the_wrong_size_is_no_flow():
    reply = sevenstar.frame(0, sevenstar.READ, sevenstar.MEASURED_FLOW, b"\x4f")
    device = sevenstar.Sevenstar(sevenstar.SevenstarTable(**SEVENSTAR), ScriptedPort(lambda request: reply))
    with pytest.raises(RigError, match="no value"):
        device.read_flow_sccm()


@given(pattern=st.binary(min_size=1, max_size=4))
@example(pattern=b"\x10\x10\x02")  # each repeat looks like the start of a ProPar frame
def test_a_flood_is_no_reply(controller, pattern):
    table, _ = controller
    flood = pattern * (2**18 // len(pattern))
    with pytest.raises(RigError):
        DRIVERS[table.driver](table, ScriptedPort(lambda request: flood, piece=len(flood))).read_flow_sccm()


SENSELESS = ["0", "1", "2", "3", "-1", "1e308", "-1e308", "1e-320", "nan", "9" * 15, "9" * 400, "", "x"]
BOARDS = {
    "sketch": FIRMWARE,
    "counted lines": {
        "sensors": {"driver": "lines", "counter": {"column": "s", "unit": "s"}, "route_column": "v"}
    },
    "plain lines": {"sensors": {"driver": "lines", "columns": ["a", "b", "MQ-2", "MQ-3", "MQ135"]}},
}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", BOARDS)
@given(
    rows=st.lists(st.lists(st.sampled_from(SENSELESS), min_size=5, max_size=5), max_size=8),
    changes=st.just([]) | edits,
    piece=st.integers(1, 200),
)
@example(rows=[["0", *"1111"], ["1e308", *"1111"], ["1", "1e308", *"111"]], changes=[], piece=200)
@example(rows=[["0", "0", "9" * 400, "1", "1"]], changes=[], piece=200)
def test_whatever_a_board_streams_gives_frames_or_gaps(name, rows, changes, piece):
    rig_file = rig_with(BOARDS[name])
    table, clock = rig_file.devices.sensors, Clock(rig_file.rate_hz)
    board, stream = table.build(Wiring(rig_file, clock, print)), FrameStream(rig_file, table, clock, 30)
    board.buffer, board.placer = stream.buffer, (ByArrival if name == "plain lines" else ByCounter)(2)
    lines = [message("F", *row) if name == "sketch" else f"{','.join(row)}\n".encode() for row in rows]
    data = b"\n" * 2 + edited(b"".join(lines), changes)
    board.handle([b"booting"], False)
    for start in range(0, len(data), piece):
        board._cut_into_lines(data[start : start + piece])
    assert stream.waiting <= 30 * len(data.splitlines())
    assert (frames := stream.take(1000)) is None or not np.isinf(frames.values).any()
