import numpy as np
import pytest
from hypothesis import find, given, settings

from enose.core import InputError, make_recording
from enose.sim import strategies
from enose.study import acquire, load_scenario

anything = strategies.experiments(fault=strategies.faults()) | strategies.experiments(
    carrier=strategies.carriers()
)


@given(anything)
def test_a_saved_case_repeats_the_recording_exactly(tmp_path_factory, experiment):
    scenario = strategies.save_case(experiment, tmp_path_factory.mktemp("case"))
    drawn, repeated = experiment.record(), acquire(load_scenario(scenario))
    np.testing.assert_array_equal(repeated["signal"], drawn["signal"])
    np.testing.assert_array_equal(repeated["specimen"], drawn["specimen"])


def test_any_runs_recording_can_be_saved_as_a_case(tmp_path):
    recording = acquire(load_scenario("smoke"), seed=7)
    repeated = acquire(load_scenario(strategies.save_case(recording, tmp_path)))
    np.testing.assert_array_equal(repeated["signal"], recording["signal"])
    with pytest.raises(InputError, match="already exists"):
        strategies.save_case(recording, tmp_path)


def test_an_import_cannot(tmp_path):
    with pytest.raises(InputError, match="which scenario and rig"):
        strategies.save_case(make_recording(np.ones((1, 2, 3)), origin="imported"), tmp_path)


@pytest.mark.parametrize("kind", strategies.FAULT_KINDS)
def test_the_plainest_fault_of_each_kind_strikes(kind):
    plainest = settings(max_examples=30, phases=["generate"])
    experiments = strategies.experiments(fault=strategies.faults(kind))
    experiment = find(experiments, bool, settings=plainest)
    assert experiment.record()["fault"].values.any()


@given(strategies.recordings(carrier=strategies.carriers(), rig=strategies.rigs(channels=(3, 3))))
def test_a_carrier_gives_two_domains_of_the_same_labels(recording):
    labels = [sorted(part["label"].values) for _, part in recording.groupby("domain")]
    assert len(labels) == 2
    assert labels[0] == labels[1]
    assert recording.sizes["channel"] == 3


def test_a_misspelt_fault_is_named():
    with pytest.raises(InputError, match="Did you mean 'leak'"):
        strategies.faults("leek")


@given(
    strategies.recordings(
        rig=strategies.rigs(channels=2, parts="MQ-3"),
        protocol=strategies.protocols(baseline_s=5, exposure_s=10, purge_s=5),
        sample_set=strategies.samples(labels=["ethanol"], cycles=3),
        fault=strategies.faults("spike"),
    )
)
def test_one_value_stands_for_a_range_and_a_fault_always_brings_truth(recording):
    assert recording["truth"].shape == (3, round(20 / recording.attrs["period_s"]), 2)


def test_a_name_in_place_of_a_strategy_is_explained():
    with pytest.raises(InputError, match=r"fault takes a strategy, such as strategies\.faults"):
        find(strategies.experiments(fault="dropout"), bool)
