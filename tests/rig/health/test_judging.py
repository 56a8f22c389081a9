import numpy as np
import pytest

from enose.rig.health.curve import Curve
from enose.rig.health.judging import CHECKS
from enose.rig.health.link import measured_rate_hz
from enose.rig.health.references import References
from enose.rig.health.settings import QUICK
from enose.rig.health.trace import Trace
from enose.sim.faults.kinds import FAULTS
from enose.study.checkup.measuring import Measurement
from support.checkups import alarms, good_run, measured, verdicts_on

SEEN_ALONE = [
    ("arduino", "dropout:MQ-5", "Spikes, zeros", "MQ-5"),
    ("voc", "noise:PEO", "Noise", "PEO"),
    ("arduino", "stuck_channel:MQ-7", "Stuck channels", "MQ-7"),
    ("wound", "stuck_channel:MP4,start_s=20,duration_s=15", "Stuck channels", "MP4"),
    ("wound", "spike:MP4,every_s=30", "Spikes, zeros", "MP4"),
    ("wound", "saturation:MQ3B", "Saturated channels", "MQ3B"),
    ("arduino", "open_sensor:MQ-2", "Dead channels", "MQ-2"),
    ("arduino", "shorted_sensor:MQ-2", "Saturated channels", "MQ-2"),
    ("wound", "mains_hum:TGS822", "Hum", "TGS822"),
    ("arduino", "heater_failure:MQ-6,start_s=150", "Dead channels", "MQ-6"),
    ("wound", "supply_sag:MQ135,start_s=30", "Drift", "MQ135"),
    ("arduino", "supply_sag:all,start_s=30", "Drift", "carrier gas"),
    ("arduino", "stuck_valve", "Valve action", "valves"),
    ("wound", "stuck_valve,start_s=150", "Valve action", "valves"),
    ("arduino", "slow_valve", "Valve delay", "valves"),
    ("voc", "passing_valve", "Valve seal", "valves"),
    ("wound", "blockage", "Flow", "gas line"),
    ("wound", "wet_carrier", "Carrier gas", "carrier gas"),
    ("arduino", "clock", "Jitter", "clock"),
    ("voc", "clock,jitter_s=0,stall_chance=0,skew_ppm=30000", "Rate", "clock"),
    ("voc", "lost_frames", "Lost frames", "link"),
    ("voc", "repeated_frames,chance=0.01", "Lost frames", "link"),
    ("arduino", "cut_frames,chance=0.02", "Lost frames", "link"),
]
SEEN_AGAINST_A_REFERENCE = [
    ("arduino", "leak", "Leak", "gas line"),
    ("voc", "leak", "Leak", "gas line"),
    ("arduino", "blockage", "Leak", "gas line"),
    ("voc", "slow_valve,start_s=150", "Valve delay", "valves"),
    ("voc", "passing_valve,start_s=150", "Carry-over", "valves"),
]


@pytest.mark.parametrize("rig", ["wound", "voc", "arduino"])
def test_a_healthy_rig_raises_no_alarm(rig, long_profile):
    for seed in range(1, 21 if long_profile else 2):
        measurement = measured(rig, seed=seed)
        assert alarms(verdicts_on(rig, measurement)) == []
        verdicts = verdicts_on(rig, measurement, good_run(rig))
        assert tuple(verdicts) == CHECKS
        assert alarms(verdicts) == []
        assert {verdicts[name].status for name in ("Leak", "Baseline", "Response")} == {"passed"}


@pytest.mark.parametrize(("rig", "fault", "check", "suspect"), SEEN_ALONE)
def test_a_fault_is_named_with_no_reference(rig, fault, check, suspect):
    assert alarms(verdicts_on(rig, measured(rig, fault, **QUICK)))[0] == (check, suspect)


@pytest.mark.parametrize(("rig", "fault", "check", "suspect"), SEEN_AGAINST_A_REFERENCE)
def test_a_fault_is_named_against_a_reference(rig, fault, check, suspect):
    assert alarms(verdicts_on(rig, measured(rig, fault), good_run(rig))) == [(check, suspect)]


@pytest.mark.parametrize(
    ("fault", "suspect"),
    [("supply_sag:MQ-5", "MQ-5"), ("supply_sag:all", "heater supply"), ("wet_carrier", "carrier gas")],
)
def test_a_settled_shift_shows_against_the_reference_alone(fault, suspect):
    measurement = measured("arduino", fault, preheat_s=3600)
    assert alarms(verdicts_on("arduino", measurement)) == []
    assert alarms(verdicts_on("arduino", measurement, good_run("arduino")))[0] == ("Baseline", suspect)


def test_every_kind_of_fault_has_a_case():
    cases = SEEN_ALONE + SEEN_AGAINST_A_REFERENCE
    assert {case[1].split(",")[0].split(":")[0] for case in cases} == set(FAULTS)


def test_what_a_rig_cannot_show_is_skipped_with_its_reason():
    verdicts = verdicts_on("arduino", measured("arduino"))
    for name in ("Flow", "Flow step", "Carrier gas", "Baseline", "Leak", "Response"):
        assert verdicts[name].status == "skipped"
        assert verdicts[name].note
    without_sample = verdicts_on("arduino", measured("arduino", sample=""))
    assert alarms(without_sample) == []
    assert without_sample["Valve action"].note == "Needs a sample."


def test_a_slow_flow_controller_fails_its_step():
    assert verdicts_on("wound", measured("wound"))["Flow step"].status == "passed"
    for lag_s in (4, 30):
        slow = measured("wound", rig_keys={"gas_path.flow_lag_s": lag_s})
        assert alarms(verdicts_on("wound", slow)) == [("Flow step", "flow")]


def test_a_sensor_that_has_lost_sensitivity_is_named():
    signal = (measurement := measured("voc")).recording["signal"].values[0]
    signal[:, 1] = (signal[:, 1] + signal[:100, 1].mean()) / 2
    assert alarms(verdicts_on("voc", measurement, good_run("voc"))) == [("Response", "PVP")]


def test_anything_within_the_range_of_several_references_passes():
    weak, usual, strong = (measured("arduino", ppm={"ethanol": ppm}) for ppm in (100, 200, 400))
    traces = [Trace(run.recording) for run in (weak, strong)]
    assert alarms(verdicts_on("arduino", usual, References(traces[:1]))) == [("Response", "sample")]
    assert alarms(verdicts_on("arduino", usual, References(traces))) == []


def test_nothing_is_concluded_from_a_long_gap():
    verdicts = verdicts_on("arduino", measured("arduino", "lost_frames,enter=1,duration_s=100"))
    assert alarms(verdicts) == [("Lost frames", "link")]
    assert verdicts["Drift"].status == "skipped"


def test_an_ignored_channel_raises_nothing():
    measurement = measured("arduino", "open_sensor:MQ-2")
    assert alarms(verdicts_on("arduino", measurement, ignore=("MQ-2",))) == []


def test_a_noisy_rig_passes_with_the_limit_that_its_verdict_offers():
    measurement = measured("arduino", "noise:MQ-5", "noise:MQ-6,sd_v=0.04")
    offered = float(verdicts_on("arduino", measurement)["Noise"].note.rpartition("=")[2])
    assert alarms(verdicts_on("arduino", measurement, max_noise_percent=offered)) == []


def test_a_reference_says_what_noise_and_level_are_usual():
    keys = {"adc.high_v": 100, "adc.bits": 16}
    old, new = (measured("arduino", "noise:MQ-3,sd_v=0.05", seed=seed, rig_keys=keys) for seed in (1, 2))
    verdicts = verdicts_on("arduino", new, References([Trace(old.recording)]))
    assert (verdicts["Noise"].status, verdicts["Dead channels"].status) == ("passed", "passed")


def test_a_silent_channel_is_dead_and_a_silent_board_fails_the_link():
    signal = (measurement := measured("arduino")).recording["signal"].values
    signal[..., 2] = np.nan
    assert alarms(verdicts_on("arduino", measurement)) == [("Dead channels", "MQ-4")]
    signal[:] = np.nan
    verdicts = verdicts_on("arduino", measurement)
    assert [verdict.status for verdict in verdicts.values()] == ["failed"] + ["skipped"] * (len(CHECKS) - 1)


@pytest.mark.parametrize("fault", ["open_sensor:all", "stuck_channel:all"])
def test_with_no_sound_channel_the_gas_is_not_judged(fault):
    verdicts = verdicts_on("arduino", measured("arduino", fault), good_run("arduino"))
    assert len(alarms(verdicts)) == 1
    assert verdicts["Valve action"].status == "skipped"


@pytest.mark.parametrize(("faults", "expected"), [((), []), (("blockage",), [("Leak", "gas line")])])
def test_frames_missed_at_a_prompt_do_not_look_like_a_leak(faults, expected):
    """The operator takes 12 s over each valve, and presses Enter 6 s after turning it."""
    measurement = measured("arduino", *faults)
    recording, time_s = measurement.recording, measurement.recording["time"].values
    recording["elapsed_s"] = (("cycle", "time"), time_s[None])
    seen = recording.isel(time=(np.abs(time_s - 120) > 6) & (np.abs(time_s - 180) > 6))
    verdicts = verdicts_on("arduino", Measurement(seen, measurement.pace), good_run("arduino"))
    assert [alarm for alarm in alarms(verdicts) if alarm[0] != "Valve delay"] == expected
    assert verdicts["Leak"].status != "skipped"


def test_a_curve_that_never_was_low_has_no_rise_time():
    curve = Curve(np.arange(-1.0, 4), np.array([0.9, 0.1, 0.5, 1, 0.2]), shut_s=2, spread=0.01)
    assert np.isnan(curve.rise_s(curve))


def test_the_rate_is_not_moved_by_a_stall_of_the_computer():
    ticks = np.arange(300.0)
    arrivals_s = 1.7e9 + ticks / 1.96
    arrivals_s[250:] = np.maximum(arrivals_s[250:], arrivals_s[280])
    assert measured_rate_hz(ticks, arrivals_s) == pytest.approx(1.96, rel=1e-4)
