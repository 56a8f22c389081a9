import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

from enose.study import check_rig, emulate, load_rig
from enose.study.checkup import references
from enose.study.checkup import run as running

STORED = Path(__file__).parents[1] / "formats" / "check-1.nc"
"""`enose check --rig arduino`, as format 1 wrote it."""


@pytest.fixture
def no_page(monkeypatch):
    """Drawing takes most of a check's time."""
    monkeypatch.setattr(running, "write_page", lambda page, path: None)


def by_name(checkup):
    return {verdict.name: verdict for verdict in checkup.verdicts}


def test_a_good_check_becomes_the_reference_that_finds_a_leak(enose):
    first = enose("check", "--rig", "arduino", "--sample", "acetone", "--out", "good")
    assert first.code == 0
    assert "--reference good" in first.out
    assert "Needs a reference" in first.out
    faults = ["--fault", "leak", "--fault", "noise:MQ-6"]
    second = enose("check", "--rig", "arduino", "--reference", "good", "--seed", 1, *faults, "--json")
    results = json.loads(second.out)
    assert second.code == 1
    assert results["settings"]["sample"] == "acetone"
    assert results["injected"] == ["leak", "noise on MQ-6"]
    failed = [
        (c["name"], c["channels"], c["parts"][:1]) for c in results["checks"] if c["status"] == "failed"
    ]
    assert failed == [("Noise", ["MQ-6"], []), ("Leak", [], ["gas line"])]
    folder = Path(results.pop("folder"))
    assert json.loads((folder / "results.json").read_text(encoding="utf-8")) == results
    suite = ElementTree.parse(folder / "junit.xml").find("testsuite")
    assert suite.get("failures") == "2"
    assert "no flow controller" in suite.find(".//skipped").get("message")
    assert "Look first at MQ-6" in (folder / "report.html").read_text(encoding="utf-8")


def test_a_quick_check_ends_after_the_purge_and_compares_with_a_full_one(enose, no_page):
    assert "20 min of rig time" in enose("check", "--rig", "arduino", "--out", "good").err
    quick = json.loads(enose("check", "--rig", "arduino", "--reference", "good", "--quick", "--json").out)
    statuses = {check["name"]: check["status"] for check in quick["checks"]}
    assert (statuses["Leak"], statuses["Closing baseline"]) == ("passed", "skipped")
    assert quick["settings"]["strength"] > 1


def test_a_check_stored_by_the_first_format_serves_as_a_reference(enose, no_page):
    assert enose("check", "--rig", "arduino", "--reference", STORED, "--fault", "blockage").code == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--fault", "leek"], "leak"),
        (["--fault", "leak:MQ-2"], "takes no channel"),
        (["--fault", "noise:MQ-99"], "is not a channel"),
        (["--fault", "leak,0.5"], "KEY=VALUE"),
        (["--fault", "leak,share=2"], "share"),
        (["--sample", "coffee"], "does not know what 'coffee' smells of"),
        (["--set", "max_nose_ratio=2"], "max_noise_ratio"),
        (["--set", "ignore=['MQ2']"], "MQ-2"),
        (["--set", "soak_s=60"], "at least 120"),
        (["--set", "rig.rate_hz=0.01"], "at least 0.2 Hz"),
        (["--reference", "nowhere"], "does not exist"),
        (["--reference", STORED.with_name("recording-1.nc")], "is no reference"),
        (["--reference", STORED, "--set", "sample_s=30"], "sample_s = 60"),
        (["--reference", STORED, "--set", "rig.flow_sccm=400"], "flow_sccm = 500"),
        (["--reference", STORED, "--set", "rig.channels.1.name=MQ-9"], "MQ-2 and MQ-9 are in only one"),
        (["--reference", STORED, "--set", "rig.channels.1.unit=mV", "--set", "rig.devices={}"], "MQ-2 in V"),
    ],
)
def test_bad_input_is_refused_before_anything_is_measured(enose, arguments, message):
    finished = enose("check", "--rig", "arduino", *arguments)
    assert finished.code == 2
    assert message in finished.err
    assert not Path("runs").exists()


def test_a_failed_check_is_no_reference_and_a_reference_is_never_replaced(enose, no_page):
    assert enose("check", "--rig", "arduino", "--fault", "stuck_valve", "--out", "bad").code == 1
    assert "it fails Valve action" in enose("check", "--rig", "arduino", "--reference", "bad").err
    assert "holds an earlier run" in enose("check", "--rig", "arduino", "--out", "bad").err
    shutil.copy(STORED, "bad/recording.nc")
    refused = enose("check", "--rig", "arduino", "--reference", "bad", "--out", "bad", "--overwrite")
    assert "holds the reference" in refused.err
    assert Path("bad/recording.nc").read_bytes() == STORED.read_bytes()


def test_a_rig_that_does_not_answer_fails_the_link(enose):
    Path("mine.toml").write_text(
        'extends = "arduino"\nkind = "hardware"\n[devices.sensors]\nport = "no-such-port"\n'
    )
    assert "needs a simulated" in enose("check", "--rig", "mine.toml", "--fault", "leak").err
    assert "needs a simulated" in enose("check", "--rig", "mine.toml", "--set", "strength=2").err
    assert "simulated check" in enose("check", "--rig", "mine.toml", "--reference", STORED).err
    finished = enose("check", "--rig", "mine.toml", "--out", "out", "--json")
    link, *others = json.loads(finished.out)["checks"]
    assert finished.code == 3
    assert link["status"] == "failed"
    assert "no-such-port" in link["note"]
    assert {check["status"] for check in others} == {"skipped"}
    assert "no-such-port" in Path("out/report.html").read_text(encoding="utf-8")


def test_an_emulated_rig_gets_the_verdicts_of_the_simulator(tmp_path, no_page):
    options = {"faults": ["heater_failure:MQ135", "passing_valve"], "say": print}
    direct = by_name(check_rig("wound", tmp_path / "direct", **options))
    with emulate("wound") as emulation:
        emulated = by_name(check_rig(emulation.rig_file, tmp_path / "emulated", **options))
    assert emulated.pop("Rate").status == emulated.pop("Jitter").status == "skipped"
    assert all((v.status, v.channels) == (direct[n].status, direct[n].channels) for n, v in emulated.items())
    assert (emulated["Flow step"].status, emulated["Valve seal"].status) == ("passed", "failed")


def test_valves_turned_by_hand_are_prompted_for_and_not_timed(tmp_path, no_page):
    prompts = []
    with emulate(load_rig("arduino", {"devices.valves": {"driver": "manual"}})) as emulation:
        devices = emulation.rig_file.devices
        attended = devices.model_copy(
            update={"emulator": devices.emulator.model_copy(update={"prompts": True})}
        )
        rig_file = emulation.rig_file.model_copy(update={"devices": attended})
        checkup = check_rig(rig_file, tmp_path, prompt=prompts.append)
    assert checkup.passed
    assert by_name(checkup)["Valve delay"].status == "skipped"
    assert len(prompts) == 5
    assert "Put ethanol" in prompts[1]
    assert "Take out ethanol" in prompts[4]
    assert checkup.settings.switches == 0


def test_a_manifold_serves_its_sample_or_none(tmp_path, no_page):
    keys = {"devices.samples": "manifold", "devices.valves.manifold": {"acetone": 3}}
    with emulate(load_rig("arduino", keys)) as emulation:
        for sample, status in (("acetone", "passed"), ("", "skipped")):
            checkup = check_rig(emulation.rig_file, tmp_path / status, overrides={"sample": sample})
            assert (checkup.passed, by_name(checkup)["Valve action"].status) == (True, status)


def test_a_flow_controller_that_cannot_deliver_is_named(tmp_path, no_page):
    with emulate(load_rig("wound", {"devices.flow.1.settle_s": 1})) as emulation:
        checkup = check_rig(emulation.rig_file, tmp_path, faults=["blockage"])
    assert "flow controller" in checkup.verdict


def test_a_twin_serves_as_the_reference(enose, no_page, monkeypatch):
    monkeypatch.setattr(references, "TWIN_RUNS", 3)
    Path("twin").mkdir()
    Path("twin/rig.toml").write_text('extends = "arduino"\n')
    Path("twin/scenario.toml").write_text(
        'extends = "smoke"\nrig = "rig.toml"\nsamples = [{ counts = { tea = 2 } }]\n'
        "[simulation.mixtures.tea]\nppm = { ethanol = 100 }\n"
    )
    command = ["check", "--rig", "arduino", "--reference", "twin"]
    healthy = json.loads(enose(*command, "--json").out)
    assert healthy["passed"]
    assert healthy["settings"]["sample"] == "tea"
    assert healthy["checks"][-1]["status"] == "passed"
    assert "Look first at the gas line" in enose(*command, "--fault", "blockage").out
    assert "not fitted to 'coffee'" in enose(*command, "--sample", "coffee").err
