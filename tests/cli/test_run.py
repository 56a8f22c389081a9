import json
from pathlib import Path

import pytest
from filelock import FileLock

from enose.core.storage import load_recording
from enose.study import emulate

BARE = ["--set", "analyses=[]", "--set", "checks=[]"]
FILES = {"recording.nc", "results.json", "report.html", "junit.xml"}
DEAD_SENSOR = 'simulation.faults=[{kind="open_sensor", cycle=2, channels=["MQ-4"]}]'


def contents(folder):
    return {file.name: file.read_bytes() for file in Path(folder).iterdir() if file.name != ".lock"}


@pytest.fixture
def smoke(enose):
    return lambda *arguments: enose("run", "smoke", *BARE, *arguments)


@pytest.fixture
def emulated(tmp_path):
    with emulate("arduino") as emulation:
        emulation.write(tmp_path / "emulated.toml")
        yield "--rig", tmp_path / "emulated.toml"


def test_a_run_says_its_length_and_never_replaces_an_earlier_one_unasked(smoke):
    assert "4 min of rig time. 4 sample changes" in smoke().err
    first = contents("runs/smoke")
    assert set(first) == FILES
    assert Path(json.loads(smoke("--seed", 1, "--json").out)["folder"]) == Path("runs/smoke-2")
    for more in ([], ["--resume"]):
        refused = smoke("--out", "runs/smoke", "--seed", 1, *more)
        assert (refused.code, "--overwrite" in refused.err, contents("runs/smoke")) == (2, True, first)
    assert smoke("--out", "runs/smoke", "--seed", 1, "--overwrite").code == 0
    assert load_recording("runs/smoke/recording.nc").attrs["seed"] == 1


def test_what_a_killed_run_left_unfinished_is_cleared(smoke):
    (unfinished := Path("out", ".0123abcd.recording.nc")).parent.mkdir()
    unfinished.write_bytes(b"half")
    assert smoke("--out", "out").code == 0
    assert not unfinished.exists()


def test_two_runs_cannot_share_a_folder(smoke):
    with FileLock("out/.lock"):
        assert "Another run is writing to out" in smoke("--out", "out", "--overwrite").err


def test_data_joins_files_and_folders_but_not_one_twice(smoke):
    smoke("--out", "may")
    smoke("--out", "june", "--seed", 1)
    assert smoke("--data", "may", "june/recording.nc", "--out", "both").code == 0
    assert len(set(load_recording("both/recording.nc")["source"].values)) == 2
    assert "same cycles in training and test" in smoke("--data", "may", "may/recording.nc").err


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["a.nc"], "is extra"),
        (["--data", "a.nc", "--rig", "arduino"], "not both"),
        (["--data", "a.nc"], "no such file"),
        (["--resume"], "no run of 'smoke' to resume"),
        (["--resume", "--overwrite"], "neither"),
        (["--set", 'health.notify=["no-such-program"]'], "no program"),
    ],
)
def test_a_wrong_command_line_is_explained(smoke, arguments, complaint):
    refused = smoke(*arguments)
    assert (refused.code, complaint in refused.err) == (2, True)


@pytest.mark.parametrize("on_emulator", [False, True])
def test_a_run_that_a_health_check_stopped_can_be_analysed(smoke, emulated, on_emulator):
    rig = emulated if on_emulator else ()
    stopped = smoke(*rig, "--out", "out", "--set", DEAD_SENSOR, "--set", "health.policy=stop")
    assert (stopped.code, "MQ-4: no signal" in stopped.err) == (3, True)
    assert "it holds 2 of 4 cycles" in smoke("--data", "out").out


def test_only_the_same_scenario_resumes_and_overwriting_leaves_no_old_journal(smoke, emulated):
    faulty = [*emulated, "--set", DEAD_SENSOR]
    smoke(*faulty, "--set", "health.policy=stop")
    stopped = contents("runs/smoke")
    for arguments, complaint in [
        ([*faulty, "--out", "runs/smoke"], "--resume to carry it on"),
        ([*faulty, "--resume", "--set", "protocol.rest_s=5"], "They differ in: protocol"),
        (["--resume"], "was begun on hardware"),
    ]:
        refused = smoke(*arguments)
        assert (refused.code, complaint in refused.err, contents("runs/smoke")) == (2, True, stopped)
    assert "1 break" in smoke(*faulty, "--resume").out
    assert load_recording("runs/smoke/recording.nc").sizes["cycle"] == 4
    smoke("--data", "runs/smoke", "--out", "runs/smoke", "--overwrite")
    assert set(contents("runs/smoke")) == FILES | {"journal.sqlite"}
    smoke("--out", "runs/smoke", "--overwrite")
    assert set(contents("runs/smoke")) == FILES


def test_controls_are_charted_and_left_out_of_the_score(smoke):
    done = smoke(
        *("--out", "out", "--set", "samples=[{counts={ethanol=6, acetone=6}}]"),
        *("--set", 'controls=[{role="blank", every=6}, {role="reference", label="methane", every=6}]'),
        *("--set", 'analyses=[{kind="classify"}]', "--set", "correction.subtract_blanks=true"),
    )
    report = Path("out/report.html").read_text(encoding="utf-8")
    assert "Blanks and references" in report
    assert "Not scored: 4 cycles" in report
    assert "Taken out before the analyses: the blanks' response." in done.out
