import json
import signal
import subprocess
import sys
import threading

import pytest

from enose.core.storage import load_recording
from enose.study import acquire, emulate, load_rig, load_scenario
from support.cable import eventually
from support.stacks import rig_with


@pytest.mark.skipif(sys.platform == "win32", reason="it ends the emulator with a signal")
def test_a_run_on_the_written_file_keeps_its_speed(enose, tmp_path):
    def run_then_stop():
        command = [sys.executable, "-c", "from enose.cli.main import main; main()", "run", "smoke", "--json"]
        try:
            eventually((tmp_path / "emulated.toml").exists)
            arguments = [
                "--rig",
                "emulated.toml",
                "--out",
                "run",
                "--set",
                "analyses=[]",
                "--set",
                "checks=[]",
            ]
            runs.append(subprocess.run([*command, *arguments], stdin=subprocess.DEVNULL, capture_output=True))
        finally:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGTERM)

    runs = []
    threading.Thread(target=run_then_stop, daemon=True).start()
    served = enose("emulate", "arduino", "--write", "emulated.toml", "--speed", 200, "--json")
    assert (served.code, json.loads(served.out)["speed"]) == (0, 200)
    assert runs[0].returncode == 0, runs[0].stderr
    assert load_rig(tmp_path / "emulated.toml").devices.emulator.speed == 200
    recording = load_recording(tmp_path / "run" / "recording.nc")
    assert (recording.attrs["origin"], recording["signal"].shape) == ("emulated", (4, 120, 8))
    assert not recording["signal"].isnull().any()


def test_a_users_file_is_kept_but_an_earlier_emulators_is_replaced(enose, tmp_path):
    (mine := tmp_path / "mine.toml").write_text("# mine")
    assert "already exists" in enose("emulate", "arduino", "--write", mine).err
    assert mine.read_text() == "# mine"
    for _ in range(2):
        with emulate("wound") as emulation:
            emulation.write(tmp_path / "emulated.toml")
            assert load_rig(tmp_path / "emulated.toml") == emulation.rig_file


@pytest.mark.parametrize("speed", ["0", "-1", "nan", "1e9", "fast"])
def test_a_senseless_speed_is_refused(enose, speed):
    refused = enose("emulate", "arduino", "--write", "emulated.toml", "--speed", speed)
    assert (refused.code, "speed" in refused.err) == (2, True)


def test_a_file_whose_speed_was_edited_is_refused(enose, tmp_path):
    with emulate("arduino") as emulation:
        emulation.write(tmp_path / "emulated.toml")
        refused = enose("run", "smoke", "--rig", "emulated.toml", "--set", "rig.devices.emulator.speed=5")
    assert (refused.code, "runs at speed stepped" in refused.err) == (2, True)


def test_devices_that_share_a_port_share_a_line():
    with emulate("mixing") as emulation:
        sensors, flows = emulation.summary.splitlines()
    assert (sensors.startswith("sensors: lines on"), flows.startswith("dry air, wet air,")) == (True, True)


def test_prompts_can_be_rehearsed(tmp_path):
    asked, scenario = [], load_scenario("smoke", {"samples.1.counts": {"ethanol": 1}})
    with emulate(rig_with({"sensors": {"driver": "lines"}}), prompts=True) as emulation:
        emulation.write(tmp_path / "emulated.toml")
        acquire(scenario, rig=tmp_path / "emulated.toml", prompt=asked.append)
    assert [prompt.split()[0] for prompt in asked] == ["Put", "Turn", "Turn", "Turn"]
