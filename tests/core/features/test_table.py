from typing import get_args

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from enose.core import InputError, butterworth, feature_table, make_recording
from enose.core.features import table
from enose.core.features.phases import find_phases

ALL = get_args(table.Feature)
STEPS = np.repeat([0, 1, 2], [20, 20, 20])
PULSE = np.interp(np.arange(60), [20, 30, 40, 45], [0, 1, 1, 0])


def pulses(names=("baseline", "sample", "purge"), **extras):
    """Three cycles of a rising and a falling sensor, with a thermometer between them."""
    cycle = np.column_stack([10 + 4 * PULSE, np.full(60, 25), 100 - 50 * PULSE])
    return make_recording(
        np.tile(cycle, (3, 1, 1)),
        origin="imported",
        names=["up", "temperature", "down"],
        period_s=0.5,
        per_channel={"kind": ["gas", "ambient", "gas"]},
        phase=(np.tile(STEPS, (3, 1)), names) if names else None,
        **extras,
    )


def first_row(recording, features=ALL, **options):
    made = feature_table(recording, features, **options)
    return dict(zip(made.names, made.values[0], strict=True))


def test_every_feature_of_a_known_pulse():
    row = first_row(pulses())
    expected = {"maximum": 100, "extreme": 50, "peak": -50, "steady_state": 50, "area": -350, "t90": 4.5}
    expected |= {"slope_rise": 20, "slope_fall": -10, "mean_slope": -10, "mean_2": 50, "mean_4": 100}
    expected |= {"ema_onset_0.1": -10, "ema_recovery_0.1": 20}
    assert {name: row[f"down {name}"] for name in expected} == pytest.approx(expected, rel=1e-5)
    assert (row["up extreme"], row["up ema_onset_0.1"]) == pytest.approx((14, 0.8), rel=1e-5)
    assert [name.split()[0] for name in row] == ["up"] * 19 + ["down"] * 19


def test_smoothing_and_correction_come_first():
    smooth = butterworth(pulses()["signal"].values, 0.2, 0.5)[0, :, 0]
    row = first_row(pulses(), ["maximum"], correction="fractional", cutoff_hz=0.2)
    assert row["up maximum"] == pytest.approx(smooth.max() / smooth[:20].mean() - 1, rel=1e-5)


def test_padding_and_the_size_of_blocks_change_nothing(monkeypatch):
    recording = pulses()
    recording["signal"] *= np.array([1, 2, 3], np.float32)[:, None, None]
    padded = recording.pad(time=(0, 9))
    padded["phase"] = padded["phase"].fillna(-1).astype(np.int16)
    expected = feature_table(recording, ALL, cutoff_hz=0.3).values
    monkeypatch.setattr(table, "BLOCK_VALUES", 1)
    assert_allclose(feature_table(padded, ALL, cutoff_hz=0.3).values, expected, atol=1e-9)


def test_an_uneven_clock_gives_the_features_of_real_time():
    even = pulses()
    kept = np.delete(np.arange(60), [5, 22, 23, 24, 33, 50])
    uneven = even.isel(time=kept).assign(elapsed_s=(("cycle", "time"), np.tile(kept * 0.5, (3, 1))))
    uneven = uneven.assign_coords(length=("cycle", [len(kept)] * 3))
    assert first_row(uneven) == pytest.approx(first_row(even), rel=1e-4)


def test_a_lost_channel_is_missing_until_filled_from_training_rows():
    recording = pulses()
    recording["signal"][0, :, 0], recording["signal"][2] = np.nan, 1
    assert np.isnan(feature_table(recording, ALL).values[0, :19]).all()
    assert feature_table(recording).filled(np.array([0, 1])).tolist() == [[14, 50], [14, 50], [1, 1]]


def test_a_table_of_features_passes_through():
    made = feature_table(make_recording([[1, 2]], origin="imported", names=["a", "b"]), ["area"], cutoff_hz=9)
    assert (made.names, made.values.tolist()) == (["a", "b"], [[1, 2]])


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"features": ["maximun"]}, "Did you mean 'maximum'"),
        ({"features": []}, "at least one feature"),
        ({"exposure": "smaple"}, "Did you mean 'sample'"),
    ],
)
def test_a_wrong_name_is_refused(options, complaint):
    with pytest.raises(InputError, match=complaint):
        feature_table(pulses(), **options)


@pytest.mark.parametrize(
    ("names", "exposure"),
    [(("baseline", "sample", "purge"), None), (("air", "Exposure", "flush"), None), (("a", "b", "c"), "b")],
)
def test_marked_phases_are_used(names, exposure):
    phases = find_phases(pulses(names), exposure)
    assert phases.has_baseline
    assert_array_equal([phases.baseline[0], phases.exposure[0], phases.recovery[0]], np.eye(3)[:, STEPS])


def test_a_purge_before_the_baseline_is_no_part_of_it():
    assert_array_equal(find_phases(pulses(("purge", "baseline", "sample"))).baseline[0], STEPS == 1)


def test_a_marked_baseline_serves_when_the_exposure_has_an_unknown_name():
    phases = find_phases(pulses(("baseline", "coffee", "baseline 2")))
    assert_array_equal([phases.baseline[0], phases.exposure[0]], [STEPS == 0, STEPS > 0])


@pytest.mark.parametrize("noise", [0, 0.3])
def test_an_unmarked_baseline_is_found_before_the_response(noise):
    recording = pulses(None)
    recording["signal"] += np.random.default_rng(0).normal(0, noise, (3, 60, 3)).astype(np.float32)
    phases = find_phases(recording)
    assert phases.has_baseline
    assert 5 <= phases.baseline[0].sum() <= 20


@pytest.mark.parametrize("frames", [45, 50, 55, 200])
def test_a_straight_ramp_has_no_baseline(frames):
    ramp = np.linspace(1, 2, frames)[None, :, None]
    assert not find_phases(make_recording(ramp, origin="imported")).has_baseline


def test_a_response_from_the_first_frame_has_no_baseline():
    phases = find_phases(pulses(None).isel(time=slice(21, None)))
    assert not phases.has_baseline
    assert np.flatnonzero(phases.baseline[0]).tolist() == [0]


def test_a_small_response_has_the_features_of_a_large_one_in_proportion():
    small, linear = pulses(), ["extreme", "peak", "area", "slope", "mean_slope", "ema"]
    small["signal"] /= 1024
    assert_allclose(
        1024 * feature_table(small, linear).values, feature_table(pulses(), linear).values, atol=1e-6
    )
