import json
import subprocess
import sys

from serial.tools import list_ports
from serial.tools.list_ports_common import ListPortInfo

from enose.study import emulate
from support.stacks import STACKS, rig_with


def test_usb_boards_are_listed_first_and_recognised(enose, monkeypatch):
    built_in, uno = (ListPortInfo(name, skip_link_detection=True) for name in ("COM1", "COM3"))
    uno.vid, uno.pid, uno.description = 0x2341, 0x43, "[bold]Uno"
    monkeypatch.setattr(list_ports, "comports", lambda: [built_in, uno])
    first, second = json.loads(enose("ports", "--json").out)
    assert first == {"port": "COM3", "description": "[bold]Uno", "usb_id": "2341:0043", "likely": "Arduino"}
    assert second["port"] == "COM1"
    assert "[bold]Uno" in enose("ports").out
    monkeypatch.setattr(list_ports, "comports", list)
    assert "No serial port" in enose("ports").out


def test_listening_tells_what_a_board_prints(enose):
    with emulate(rig_with(STACKS["json lines, two Bronkhorsts on a bus"]), speed=20) as emulation:
        heard = enose("ports", "--listen", emulation.rig_file.devices.sensors.port, "--seconds", 1.5)
    assert "Lines of 3 numbers (MQ-2, MQ-3, MQ135)" in heard.out


def test_a_port_that_is_not_there_is_named(enose):
    failed = enose("ports", "--listen", "no-such-port", "--baud", 9600)
    assert (failed.code, "no-such-port at 9600 baud: cannot open" in failed.err) == (3, True)


def test_listing_loads_nothing_heavy():
    code = "import atexit, sys; from enose.cli.main import main; atexit.register(lambda: print(*sys.modules))"
    loaded = subprocess.check_output([sys.executable, "-c", f"{code}; main(['ports'])"], text=True).split()
    assert {"serial", "numpy", "rich", "filelock"}.intersection(loaded) == {"serial"}
