"""`enose run` on hardware in a process of its own, which is typed at and signalled."""

import os
import signal

import pytest

from enose.cli.main import main
from enose.core.storage import load_recording
from support import desk_rig

Terminal = pytest.importorskip("support.terminal", exc_type=ImportError).Terminal  # it needs a pty
pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


@pytest.fixture(scope="module", autouse=True)
def warmed_up(tmp_path_factory):
    folder = tmp_path_factory.mktemp("warm")
    with pytest.raises(SystemExit, match="0"):
        main(["run", str(desk_rig.write_files(folder)), "--out", str(folder / "out")])


def test_an_operator_at_a_terminal(tmp_path):
    terminal = Terminal("run", desk_rig.write_files(tmp_path, 2, prompts=True), "--out", tmp_path / "out")
    terminal.wait_for("4 sample changes")
    terminal.wait_for("press Enter")
    terminal.type("skip\n")
    terminal.wait_for("press Enter")
    terminal.type("\n")
    terminal.wait_for("Take out")
    terminal.type("note 5 µl spilt\nadd X1, acetone\n")
    terminal.wait_for("Put X1")
    terminal.answer_prompts()
    assert terminal.exit_code() == 0, terminal.screen
    recording = load_recording(tmp_path / "out" / "recording.nc")
    assert (recording.sizes["cycle"], recording["specimen"].values[1]) == (4, "X1")
    assert recording["operator_note"].values[0] == "5 µl spilt"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_during_an_exposure_shuts_the_valves(tmp_path, number):
    scenario = desk_rig.write_files(tmp_path)
    terminal = Terminal(
        "run", scenario, "--out", tmp_path / "out", "--set", "protocol.steps.2.duration_s=900"
    )
    terminal.answer_prompts(until=lambda: "sample" in desk_rig.routes_set(tmp_path))
    terminal.type("\x03") if number == signal.SIGINT else os.kill(terminal.pid, number)
    assert terminal.exit_code() == 128 + number, terminal.screen
    assert "The rig is in its safe state" in terminal.screen
    assert desk_rig.routes_set(tmp_path)[-2:] == ["sample", "bypass"]
