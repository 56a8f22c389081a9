import signal

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_array_equal

from enose.core.errors import InputError
from enose.rig import Plan, Protocol, RigError, Sample, Sitting, record
from enose.rig.acquisition import BrokenOffError
from enose.rig.events import events_of
from enose.rig.protocol import OVERNIGHT
from enose.rig.stopping import Stopped
from support.tick_rig import STEPS, Script, TickRig, attended, kinds, order, plan_of, starts


def test_every_frame_lands_in_its_cycle_and_phase():
    recording = record(TickRig(), plan_of("ab", preheat_s=100))
    assert_array_equal(recording["signal"].sel(channel="tick"), 100 + np.arange(120).reshape(2, 60))
    phases = recording["phase_name"].values[recording["phase"].values]
    assert phases[1].tolist() == ["baseline"] * 10 + ["sample"] * 20 + ["purge"] * 30
    assert_array_equal(recording["signal"].sel(channel="open") == 1, phases == "sample")
    assert np.diff(recording["started_at"].values) == np.timedelta64(60, "s")


@pytest.mark.parametrize("block_frames", [1, 7, 1000])
def test_the_size_of_blocks_changes_nothing(block_frames):
    plan = plan_of("abc", preheat_s=33, rest_s=45)
    xr.testing.assert_identical(record(TickRig(block_frames=block_frames), plan), record(TickRig(), plan))


def test_a_later_day_waits_cold_and_preheats_again():
    rig = TickRig(block_frames=10**5)
    assert starts(record(rig, plan_of("a", "b", preheat_s=100))) == [100, 86_500]
    assert (160, OVERNIGHT) in rig.calls


def test_the_chamber_is_bypassed_before_it_is_opened():
    rig = TickRig()
    record(rig, plan_of("ab", steps=STEPS[:2]))
    assert rig.calls[rig.calls.index((30, "b")) - 1][1].route == "bypass"


@pytest.mark.parametrize(
    ("rest_s", "overlap", "set_out", "begun"),
    [
        (45, True, [55, 115, 175], [100, 160, 220]),
        (150, True, [0, 60, 120], [150, 210, 270]),
        (45, False, [100, 205, 310], [145, 250, 355]),
    ],
)
def test_each_sample_rests_exactly_as_long_as_asked(rest_s, overlap, set_out, begun):
    recording, script, _ = attended(
        plan := plan_of("abc", preheat_s=100, rest_s=rest_s, overlap_rest=overlap)
    )
    assert script.when("Set out") == set_out
    assert starts(recording) == begun
    assert recording["rested_s"].values.tolist() == [rest_s] * 3
    assert plan.sitting_s(plan.sittings[0]) == begun[-1] + 60


def test_a_preheat_ends_once_the_baseline_is_stable():
    plan = plan_of("a", preheat_s=5000, preheat_until_stable={"window_s": 50, "change_percent": 0.2})
    recording = record(TickRig(lambda ticks: 1 + np.exp(-ticks / 100)), plan)
    # Window n lies 0.31 exp(-(n - 2) / 2) below the one before, which is first under 0.002 for n = 13.
    assert starts(recording) == [650]
    assert kinds(recording) == []


def test_noise_alone_does_not_hold_up_a_stable_wait():
    rng = np.random.default_rng(0)
    plan = plan_of("a", preheat_s=5000, preheat_until_stable={"window_s": 50, "min_s": 120})
    assert starts(record(TickRig(lambda ticks: rng.normal(1, 0.1, len(ticks))), plan)) == [150]


@pytest.mark.parametrize("level", [lambda ticks: 1 + ticks / 1000, lambda ticks: ticks * np.nan])
def test_a_wait_that_never_settles_ends_at_its_limit_and_names_the_channel(level):
    recording = record(TickRig(level), plan_of("a", preheat_s=400, preheat_until_stable={"window_s": 50}))
    [event] = events_of(recording)
    assert starts(recording) == [400]
    assert (event.kind, event.text.split(". ")[-1]) == ("unsettled", "Still moving: gas.")


def test_a_purge_that_ends_early_leaves_padding_and_no_loss():
    purge = {"name": "purge", "duration_s": 300, "until_stable": {"window_s": 10}}
    rig = TickRig(lambda ticks: 1 + np.clip(ticks, 0, 60) / 100)
    recording = record(rig, plan_of("ab", steps=[*STEPS[:2], purge]))
    assert recording["length"].values.tolist() == [80, 50]
    assert np.isnan(recording["signal"][1, 50:]).all()
    assert "quality" not in recording


def test_a_stable_wait_needs_room_for_two_windows():
    with pytest.raises(ValueError, match=r"two windows \(120 s\)"):
        Protocol(steps=STEPS, preheat_s=100, preheat_until_stable={})


def test_lost_and_saturated_values_are_marked():
    rig = TickRig(lambda ticks: np.select([ticks == 3, ticks == 65], [np.nan, 5], 1))
    quality = record(rig, plan_of("ab"))["quality"].values
    assert {tuple(at): quality[tuple(at)] for at in np.argwhere(quality)} == {(0, 3, 2): 1, (1, 5, 2): 2}


def test_phase_follows_the_valves_as_read_back():
    class LateValves(TickRig):
        def read(self, frames):
            block = super().read(frames)
            block.route = np.isin(block.values[:, 0], range(16, 31)).astype(np.int8)
            return block

    assert np.bincount(record(LateValves(), plan_of("a"))["phase"].values[0]).tolist() == [16, 15, 29]


def test_time_lost_between_steps_is_recorded():
    class SlowSwitch(TickRig):
        def apply(self, settings):
            self.tick += 7 * (settings.route == "sample")

    recording = record(SlowSwitch(), plan_of("a"))
    assert_array_equal(recording["elapsed_s"], recording["signal"].sel(channel="tick"))


def test_what_is_known_of_a_sample_is_kept():
    samples = (
        Sample("x", "rat", "R1", ppm={"ethanol": 5}, columns={"site": "back"}),
        Sample("y", role="blank"),
    )
    recording = record(TickRig(), Plan(Protocol(steps=STEPS), (Sitting(0, samples),)))
    columns = [recording[name].values.tolist() for name in ("label", "domain", "group", "role", "site")]
    assert columns == [["x", "y"], ["rat", ""], ["R1", ""], ["sample", "blank"], ["back", ""]]
    assert_array_equal(recording["concentration"], [[5], [np.nan]])


def test_a_plan_too_large_to_hold_is_refused_before_anything_moves():
    rig = TickRig(rate_hz=1e5)
    with pytest.raises(InputError, match="the limit is"):
        record(rig, plan_of("a" * 200))
    assert rig.calls == ["safe", "closed"]


def fail(error):
    raise error


def test_an_exception_leaves_the_rig_safe():
    rig = TickRig()
    with pytest.raises(ZeroDivisionError):
        record(rig, plan_of("a"), [Script({15: lambda: 1 / 0})])
    assert rig.calls[-2:] == ["safe", "closed"]


def test_a_rig_that_fails_gives_up_its_finished_cycles():
    with pytest.raises(BrokenOffError, match="cable") as raised:
        record(TickRig(), plan_of("abc"), [Script({130: lambda: fail(RigError("cable"))})])
    assert order(raised.value.recording) == "ab"


def test_an_unconfirmed_safe_state_is_told_beside_the_cause():
    rig = TickRig()
    rig.make_safe = lambda: fail(RigError("valves: no answer"))
    with pytest.raises(RigError, match="cable\nvalves: no answer"):
        record(rig, plan_of("a"), [Script({15: lambda: fail(RigError("cable"))})])
    assert rig.calls[-1] == "closed"


@pytest.mark.parametrize(
    "number", [signal.SIGINT, signal.SIGTERM, getattr(signal, "SIGHUP", None) or signal.SIGBREAK]
)
def test_a_second_signal_cannot_interrupt_the_way_to_the_safe_state(number):
    class Impatient(TickRig):
        def make_safe(self):
            signal.raise_signal(number)
            super().make_safe()

    rig, earlier = Impatient(), signal.signal(number, signal.SIG_DFL)  # the test run may be ignoring it
    try:
        with pytest.raises(Stopped) as raised:
            record(rig, plan_of("a"), [Script({15: lambda: signal.raise_signal(number)})])
    finally:
        restored = signal.signal(number, earlier)
    assert (rig.calls[-2:], raised.value.exit_code, restored) == (
        ["safe", "closed"],
        128 + number,
        signal.SIG_DFL,
    )
