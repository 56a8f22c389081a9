import numpy as np
import pytest

from enose.core.errors import InputError
from enose.core.features.table import feature_table
from enose.core.schema import validate
from enose.rig import Protocol, record
from enose.rig.observer import Observer
from enose.study import acquire, analyse, emulate, load_scenario
from enose.study.rig_file import build_rig
from support.stacks import STACKS, rig_with, short_plan

PROFILE = [{"heater": 1, "duration_s": 60}, {"heater": 0.28, "duration_s": 90}]


def protocol(*steps, profile=PROFILE):
    return validate(Protocol, {"heater_cycle": profile, "steps": list(steps)}, "the test")


def test_the_profile_runs_on_through_the_steps_that_set_no_heater():
    cut = protocol(
        {"name": "baseline", "duration_s": 100},
        {"name": "sample", "duration_s": 120, "route": "sample"},
        {"name": "clean", "duration_s": 200, "heater": 1.2},
    )
    assert [(step.name, step.duration_s, step.heater) for step in cut.steps] == [
        ("baseline", 60, 1),
        ("baseline", 40, 0.28),
        ("sample", 50, 0.28),
        ("sample", 60, 1),
        ("sample", 10, 0.28),
        ("clean", 200, 1.2),
    ]
    assert Protocol.model_validate_json(cut.model_dump_json()) == cut


def test_what_cannot_work_is_refused():
    with pytest.raises(InputError, match="until_stable"):
        protocol({"name": "purge", "duration_s": 600, "until_stable": {}})
    with pytest.raises(InputError, match="would switch over"):
        protocol({"name": "purge", "duration_s": 1e6}, profile=[{"heater": 1, "duration_s": 0.01}])


def test_the_shipped_scenario_passes_on_features_of_each_step():
    scenario = load_scenario("heater-cycle")
    recording = acquire(scenario)
    table = feature_table(recording.sel(channel=["MQ-7"]), ["peak"])
    assert table.names == ["MQ-7 at heater 0.28 peak", "MQ-7 at heater 1 peak"]
    low_over_high, labels = table.values[:, 0] / table.values[:, 1], recording["label"].values
    assert np.median(low_over_high[labels == "CO"]) > 2 * abs(np.median(low_over_high[labels == "methane"]))
    assert analyse(scenario, recording).metrics["classify.default.accuracy"] >= 90


def test_a_swing_of_the_heater_is_no_response():
    scenario = load_scenario(
        "heater-cycle", {"samples.1.counts": {"blank": 3}, "analyses": [{"kind": "curves"}]}
    )
    assert analyse(scenario, acquire(scenario)).metrics["curves.response_percent"] < 5


@pytest.mark.parametrize("stack", ["firmware", "Modbus RTU", "DAQ"])
def test_each_heater_output_gives_what_the_simulator_gives(stack):
    changes = {f"protocol.steps.{number}.duration_s": 10 for number in (1, 2, 3)}
    changes |= {f"protocol.heater_cycle.{number}.duration_s": 5 for number in (1, 2)}
    scenario, rig = (
        load_scenario("heater-cycle", changes | {"samples.1.counts": {"CO": 1}}),
        rig_with(STACKS[stack]),
    )
    simulated = acquire(scenario, rig=rig)
    with emulate(rig) as served:
        emulated = acquire(scenario, rig=served.rig_file)
    np.testing.assert_array_equal(emulated["heater"], simulated["heater"])
    assert np.ptp(simulated["signal"].values[0, :20, 0]) > 0.1
    np.testing.assert_allclose(emulated["signal"], simulated["signal"], atol=0.011)


class Switches(Observer):
    """The heater's level in every second of the run, and the second in which each cycle starts."""

    def __init__(self):
        self.levels, self.starts, self._since = [], [], (0, None)

    def settings_applied(self, settings, tick):
        self.levels += [self._since[1]] * (tick - self._since[0])
        self._since = (tick, settings.heater)
        if getattr(settings, "name", "") == "baseline":
            self.starts.append(tick)


def switches(**keys):
    profile = [{"heater": 1, "duration_s": 2}, {"heater": 0.5, "duration_s": 3}]
    steps = [{"name": "baseline", "duration_s": 2}, {"name": "sample", "duration_s": 8, "route": "sample"}]
    plan = short_plan(validate(Protocol, {"steps": steps}, "the test").steps, heater_cycle=profile, **keys)
    recording = record(build_rig(rig_with(STACKS["firmware"], rate_hz=1)), plan, [seen := Switches()])
    return seen, plan, recording


def test_the_profile_runs_through_the_waits_and_leads_into_each_cycle():
    seen, plan, _ = switches(preheat_s=13, heater_lead_in_s=6)
    period = [1, 1, 0.5, 0.5, 0.5]
    assert seen.levels == (period * 3)[:13] + period * 8
    assert (seen.starts, plan.sitting_s(plan.sittings[0])) == ([23, 43], 53)
    assert switches(heater_lead_in_s=0)[0].starts == [0, 10]


def test_rests_allow_for_the_lead_in():
    assert switches(rest_s=45, heater_lead_in_s=6)[2]["rested_s"].values.tolist() == [45, 45]


def test_the_first_cycle_starts_as_warm_as_the_later_ones():
    def first_over_last(lead_in_s):
        keys = {"samples.1.counts": {"blank": 3}, "protocol.heater_lead_in_s": lead_in_s}
        first_frames = acquire(load_scenario("heater-cycle", keys))["signal"].sel(channel="MQ-7")[:, 0]
        return float(first_frames[0] / first_frames[-1])

    assert first_over_last(0) > 1.5
    assert first_over_last(30) == pytest.approx(1, abs=0.15)
