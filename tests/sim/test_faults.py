import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from enose.rig.plan import Sample
from enose.rig.protocol import Settings
from enose.sim.faults.kinds import FAULTS
from enose.study import acquire, load_scenario
from support.simulator import IDEAL, NO_PLUMBING, expose, hold, open_rig, over_load, time_to

CHANNELS = ("TGS2602", "MQ135", "4HS", "PVP", {"name": "flow", "kind": "readback"})
FLOW = 4
STEPS = [
    (30, Settings()),
    (40, Settings(route="sample")),
    (20, Settings(heater=0.5, flow_sccm=40)),
    (30, Settings()),
]
CYCLE_FRAMES = 120
LOUD = {
    "dropout": {"share": 0.4},
    "noise": {},
    "stuck_channel": {"pick": 2},
    "spike": {"every_s": 8, "valve_chance": 0.5},
    "saturation": {"rail_v": 0.6},
    "open_sensor": {"pick": 1},
    "shorted_sensor": {"channels": ["MQ135"]},
    "mains_hum": {},
    "heater_failure": {"pick": 1},
    "supply_sag": {},
    "leak": {},
    "stuck_valve": {},
    "slow_valve": {},
    "passing_valve": {},
    "blockage": {},
    "wet_carrier": {},
    "clock": {"jitter_s": 0.2, "stall_chance": 0.1},
    "lost_frames": {"enter": 0.1},
    "repeated_frames": {"chance": 0.3},
    "cut_frames": {"chance": 0.3},
}
PHYSICAL = {"heater_failure", "supply_sag", "leak", "blockage", "wet_carrier"}
PHYSICAL |= {"stuck_valve", "slow_valve", "passing_valve"}


def fault(kind, **timing):
    return {"kind": kind} | LOUD[kind] | timing


def two_cycles(faults=(), cuts=(10_000,), seed=0):
    """Values, truth, mask and time errors. Steps are read in pieces of the sizes in `cuts`, in turn."""
    rig = open_rig(*CHANNELS, simulation={"faults": faults}, flaws={}, adc={"bits": 16}, seed=seed)
    blocks = []
    for label in ("E. coli", "S. aureus"):
        rig.present(Sample(label))
        for frames, settings in STEPS:
            while frames:
                rig.apply(settings)  # after the first time, an event that does nothing
                blocks.append(rig.read(min(frames, cuts[len(blocks) % len(cuts)])))
                frames -= len(blocks[-1])
    return [
        None
        if getattr(blocks[0], name) is None
        else np.concatenate([getattr(block, name) for block in blocks])
        for name in ("values", "truth", "fault", "time_error_s")
    ]


@pytest.fixture(scope="module")
def sound():
    return two_cycles()[0]


@st.composite
def timed_faults(draw):
    repeats = st.sampled_from([{}, {"cycle": 2}, {"cycle": "each"}, {"per_hour": 200}])
    timing = {"start_s": draw(st.integers(0, 110)), "duration_s": draw(st.integers(1, 150))} | draw(repeats)
    return fault(draw(st.sampled_from(list(LOUD))), **timing)


def test_every_kind_is_tested_here():
    assert sorted(FAULTS) == sorted(LOUD)


@given(st.lists(timed_faults(), max_size=4), st.lists(st.integers(1, 45), min_size=1), st.integers(0, 99))
def test_the_chunking_of_reads_changes_nothing(faults, cuts, seed):
    for whole, cut in zip(two_cycles(faults, seed=seed), two_cycles(faults, cuts, seed), strict=True):
        assert_array_equal(cut, whole)


def test_chunking_changes_nothing_with_every_fault_at_once():
    faults = [fault(kind, start_s=3 * n, duration_s=100) for n, kind in enumerate(LOUD)]
    for whole, cut in zip(two_cycles(faults), two_cycles(faults, [1]), strict=True):
        assert_array_equal(cut, whole)


@given(st.lists(timed_faults(), max_size=2), timed_faults())
def test_a_fault_changes_nothing_before_its_onset(others, added):
    onset = added["start_s"] + CYCLE_FRAMES * (added.get("cycle") == 2)
    assert_array_equal(two_cycles([added, *others])[0][:onset], two_cycles(others)[0][:onset])


@given(timed_faults())
def test_a_fault_changes_no_random_draw(added):
    """The flow meter has noise of its own, and a dropout there draws its own blocks."""
    marker = {"kind": "dropout", "channels": ["flow"], "share": 0.5}
    _, truth, mask, _ = two_cycles([marker, added])
    _, truth_alone, mask_alone, _ = two_cycles([marker])
    assert_array_equal(mask[:, FLOW] & 1, mask_alone[:, FLOW])
    if added["kind"] != "blockage":
        assert_array_equal(truth[:, FLOW], truth_alone[:, FLOW])
    if added["kind"] not in PHYSICAL:
        assert_array_equal(truth, truth_alone)


@pytest.mark.parametrize("kind", LOUD)
def test_the_mask_matches_what_was_altered(kind, sound):
    values, truth, mask, _ = two_cycles([fault(kind, start_s=20, duration_s=60)])
    altered, marked = values != sound, mask != 0
    assert altered.any()
    assert not marked[:20].any()
    assert not marked[80:].any()
    if kind in PHYSICAL:
        assert_array_equal(values, truth)
        assert not altered[:20].any()
        assert marked[20:80].any(axis=1).all()
    else:
        assert_array_equal(truth, sound)
        assert not (altered & ~marked).any()
        assert altered[marked].mean() > 0.5


@pytest.mark.parametrize(
    "nothing",
    [{"kind": kind, "share": 0} for kind in ("dropout", "supply_sag", "leak", "passing_valve", "blockage")]
    + [{"kind": kind, "chance": 0} for kind in ("repeated_frames", "cut_frames")]
    + [
        {"kind": "noise", "sd_v": 0},
        {"kind": "spike", "height_v": 0, "every_s": 5},
        {"kind": "mains_hum", "amplitude_v": 0},
        {"kind": "saturation", "rail_v": 5},
        {"kind": "slow_valve", "lag_s": 0},
        {"kind": "wet_carrier", "water_ppm": 0},
        {"kind": "clock", "jitter_s": 0, "skew_ppm": 0, "stall_chance": 0},
        {"kind": "lost_frames", "enter": 0},
    ],
    ids=lambda nothing: nothing["kind"],
)
def test_a_fault_of_size_zero_changes_nothing(nothing, sound):
    assert_array_equal(two_cycles([nothing | {"start_s": 35, "duration_s": 70}])[0], sound)


def faulty(*faults, channels=("MQ135", "TGS2600"), gas_path=NO_PLUMBING, **rig):
    return open_rig(*channels, simulation={"faults": faults}, gas_path=gas_path, **rig)


@pytest.mark.parametrize("together", [False, True])
def test_dropout_zeroes_whole_blocks_of_two_seconds(together):
    blocks = hold(faulty({"kind": "dropout", "share": 0.2, "together": together}, rate_hz=10), 40_000)
    lost = blocks.reshape(-1, 20, 2) == 0
    assert_array_equal(lost.any(axis=1), lost.all(axis=1))
    assert lost.mean() == pytest.approx(0.2, abs=0.03)
    assert (lost[..., 0] == lost[..., 1]).all() == together


def test_random_faults_come_at_their_rate():
    mask = faulty({"kind": "stuck_channel", "per_hour": 20, "duration_s": 10, "pick": 1}).read(72_000).fault
    assert mask.sum(axis=1).max() == 1
    assert_allclose(mask.sum(axis=0) / 10, 190, rtol=0.25)


def test_spikes_have_their_rate_length_and_height():
    frames = faulty({"kind": "spike", "every_s": 200}).read(100_000)
    volts = (frames.values - frames.truth)[frames.fault != 0]
    assert len(volts) == pytest.approx(2 * 500 * 2, rel=0.15)  # channels × spikes × mean length
    assert np.quantile(np.abs(volts), [0.02, 0.5, 0.98]) == pytest.approx([0.0105, 0.032, 0.096], rel=0.15)
    assert (volts > 0).mean() == pytest.approx(0.5, abs=0.07)


def test_valves_set_off_spikes():
    rig = faulty({"kind": "spike", "every_s": 1e9, "valve_chance": 1})
    rig.read(5)
    rig.apply(Settings(route="sample"))
    assert rig.read(3).fault.tolist() == [[1, 1], [0, 0], [0, 0]]


def test_frames_are_lost_in_bursts():
    lost = np.isnan(hold(faulty({"kind": "lost_frames"}), 200_000)).all(axis=1)
    bursts = (lost[1:] & ~lost[:-1]).sum()
    assert (bursts / len(lost), lost.sum() / bursts) == pytest.approx((0.002, 1 / 0.3), rel=0.2)


def test_hum_is_aliased_below_the_sampling_rate():
    volts = hold(faulty({"kind": "mains_hum", "frequency_hz": 50.03}), 1000)[:, 0]
    spectrum = np.abs(np.fft.rfft(volts - volts.mean())) / 500
    assert (spectrum.argmax(), spectrum.max()) == pytest.approx((30, 0.005), rel=0.01)


def test_a_late_frame_is_off_by_the_slope_times_the_delay():
    rig = faulty({"kind": "clock", "jitter_s": 0.1}, gas_path={})
    expose(rig, 60, ethanol=20)
    frames = rig.read(60)
    expected = np.gradient(frames.truth, axis=0) * frames.time_error_s[:, None]
    assert_allclose(frames.values - frames.truth, expected, rtol=0.1, atol=1e-6)


def test_broken_sensors_read_a_rail():
    for kind, rails in [("open_sensor", [0, 5]), ("shorted_sensor", [5, 0])]:
        assert_array_equal(hold(faulty({"kind": kind}, channels=("MQ135", "PVP")), 1), [rails])


def test_a_failed_heater_sinks_goes_deaf_and_warms_up_again():
    failure = {"kind": "heater_failure", "channels": ["MQ135"], "start_s": 10, "duration_s": 990}
    rig = faulty(failure, flaws=IDEAL | {"warm_up": True}, gas_path=NO_PLUMBING | {"heating_k": 0})
    air = over_load(hold(rig, 500))
    assert_allclose(air[-1] / air[0], [100, 1], rtol=0.03)
    gas = over_load(expose(rig, 200, ethanol=50, water=10_000))[-1] / air[-1]
    assert gas[0] == pytest.approx(1, abs=1e-3)
    assert gas[1] < 0.3
    assert over_load(hold(rig, 600))[-1, 0] < 0.9 * air[0, 0]


def test_a_sagging_supply_raises_every_mos_resistance_by_a_tenth():
    resistance = over_load(hold(faulty({"kind": "supply_sag"}), 100))
    assert_allclose(resistance[-1] / resistance[0], 1.1, atol=0.01)


def cell_response(*faults, supply="zero_air"):
    """The share of a step that a fast linear cell has seen, and the measured flow."""
    cell = {"name": "4HS", "lag_s": 0.01, "temperature_per_k": 0}
    rig = faulty(*faults, channels=(cell, CHANNELS[FLOW]), gas_path={"tube_ml": 0, "supply": supply})
    rig.present(Sample("gas", ppm={"H2S": 40}))
    volts, flow = np.concatenate([hold(rig, 3000), hold(rig, 3000, "sample")]).T
    return volts[2999:] - 0.5, flow[-1]


@pytest.mark.parametrize(("kind", "measured_sccm"), [("leak", 100), ("blockage", 50)])
def test_lost_flow_slows_the_response_and_only_a_blockage_shows_on_the_meter(kind, measured_sccm):
    response, flow = cell_response({"kind": kind, "share": 0.5})
    assert (time_to(response[1:], 0.632), flow) == pytest.approx((180, measured_sccm), rel=0.01)


def test_a_leak_before_a_pump_dilutes_the_sample():
    assert cell_response({"kind": "leak"}, supply="room_air")[0][-1] == pytest.approx(0.7, rel=0.01)


def test_valves_that_stick_lag_or_pass():
    assert np.ptp(cell_response({"kind": "stuck_valve"})[0]) == 0
    assert time_to(cell_response({"kind": "slow_valve", "lag_s": 25})[0][1:], 0.632) == pytest.approx(
        115, rel=0.01
    )
    assert cell_response({"kind": "passing_valve"})[0][0] == pytest.approx(0.05, rel=0.01)


def test_a_wet_carrier_shifts_every_baseline():
    resistance = over_load(hold(faulty({"kind": "wet_carrier"}), 300))
    assert_allclose(resistance[-1] / resistance[0], (6.1 / 1.1) ** -np.array([0.13, 0.2]), rtol=1e-3)


def test_the_recording_names_each_fault_in_its_mask():
    faults = [{"kind": "dropout", "cycle": 2, "duration_s": 10, "share": 1}, {"kind": "leak", "cycle": 4}]
    recording = acquire(load_scenario("smoke", {"simulation.faults": faults}))
    mask = recording["fault"]
    assert mask.attrs["flag_meanings"] == "dropout leak"
    assert mask.max(["time", "channel"]).values.tolist() == [0, 1, 0, 2]
    assert_array_equal(recording["signal"] == 0, mask == 1)
    assert (recording["truth"] > 0).all()
