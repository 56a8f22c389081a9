import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from enose.core import Fault, InputError, find_faults
from enose.core.detectors.faults import LOST, Stretch, has, stretches
from enose.core.detectors.norms import learn_norms
from support.cycles import response_cycles

CYCLES = response_cycles(8, 200)


@pytest.mark.parametrize(
    ("where", "value", "kind"),
    [
        (slice(50, 60), np.nan, Fault.MISSING),
        (slice(50, 60), 0, Fault.LOST_ZERO),
        (slice(0, 2), 0, Fault.LOST_ZERO),
        (slice(50, 60), 2**32 - 1, Fault.OVERFLOW),
        (slice(50, 51), -np.inf, Fault.OVERFLOW),
        (slice(50, 60), -9999, Fault.OVERFLOW),
        (slice(50, 60), 9.9e37, Fault.OVERFLOW),
        (slice(171, 190), CYCLES[3, 170, 1], Fault.STUCK),
        (slice(35, 55), CYCLES[3, 34, 1], Fault.STUCK),
        (slice(180, 181), 1.2, Fault.SPIKE),
        (slice(180, 183), 0.7, Fault.SPIKE),
        (slice(None), 0, Fault.DEAD),
        (slice(None), 1.3, Fault.DEAD),
    ],
)
@pytest.mark.parametrize("dtype", [np.float32, float])
def test_each_fault_is_found_where_it_is_and_nowhere_else(where, value, kind, dtype):
    damaged, expected = CYCLES.astype(dtype), np.zeros(CYCLES.shape, bool)
    damaged[3, where, 1], expected[3, where, 1] = value, True
    faults = find_faults(damaged)
    assert_array_equal(has(faults, kind), expected)
    assert_array_equal(faults > 0, expected)


@pytest.mark.parametrize("stated", [1.7, np.nan])
def test_a_rail_is_found_whether_or_not_it_is_stated(stated):
    clipped = np.minimum(CYCLES, 1.7)
    faults = find_faults(clipped, high=stated)
    assert has(faults, Fault.RAIL)[clipped == 1.7].mean() > 0.99
    assert not faults[clipped < 1.7].any()
    assert not has(faults, LOST).any()


@given(seed=st.integers(0, 999), step=st.floats(0.004, 0.5), count=st.sampled_from([1, 6]))
def test_a_quiet_coarsely_quantised_channel_is_not_stuck(seed, step, count):
    codes = np.round(response_cycles(count, 400, seed=seed) / step)
    assert not has(find_faults(codes), Fault.STUCK | Fault.DEAD).any()


def test_a_quiet_channel_that_then_steps_is_not_stuck():
    trace = np.r_[np.repeat([20, 21, 20, 21, 20, 21], 6), np.full(80, 20), 8, 10, 12, 13, np.full(9, 14), 15]
    assert not has(find_faults(trace.reshape(1, -1, 1)), Fault.STUCK).any()


def test_a_toggling_baseline_that_rests_and_then_rises_steeply_is_not_stuck():
    trace = np.r_[np.tile([119, 118], 8), np.full(75, 119), 124, 143, 174, 200, 220, 235, 246, 254, 260, 264]
    assert not find_faults(trace.reshape(1, -1, 1)).any()


def test_zeros_between_sharp_pulses_are_sound():
    trace = np.r_[np.zeros(9), 3, 15, np.zeros(4), 37, 5, np.zeros(9)]
    assert not has(find_faults(trace.reshape(1, -1, 1)), Fault.LOST_ZERO).any()


def test_a_flat_baseline_before_a_fast_rise_is_no_rail():
    trace = np.r_[49, 50, np.full(15, 49), 54, 60, 66, 69, 72, 73, 73, 74, 73, 72]
    assert not find_faults(trace.reshape(1, -1, 1)).any()


def test_a_lone_zero_in_noise_that_reaches_zero_is_sound():
    humidity = np.random.default_rng(0).normal(0.2, 0.05, (4, 400, 1)).round(2).clip(0.01)
    humidity[:3, 100:103, 0] = [0.14, 0, 0.16]
    humidity[3, 100:104, 0] = [0.3, 0.35, 0, 0.17]
    assert not find_faults(humidity).any()


def test_zeros_that_the_signal_travels_to_are_sound():
    counts = np.round(np.maximum(CYCLES - 1, 0) * 100)
    assert (counts == 0).mean() > 0.05
    assert not has(find_faults(counts), LOST).any()


def test_a_peak_in_every_cycle_belongs_to_the_protocol():
    pulsed = CYCLES.copy()
    pulsed[:, 180] += 0.5
    assert not find_faults(pulsed).any()


def test_norms_from_other_cycles_show_that_a_lone_flat_trace_is_dead():
    lone = CYCLES[:1].copy()
    lone[..., 0] = 1.3
    assert (find_faults(lone)[..., 0] == Fault.CONSTANT).all()
    assert has(find_faults(lone, learn_norms(CYCLES)), Fault.DEAD)[..., 0].all()


def test_padding_is_no_fault_and_stretches_are_listed():
    padded = CYCLES[:2].copy()
    padded[0, 150:], padded[1, 190:, 2] = np.nan, np.nan
    assert stretches(find_faults(padded, lengths=[150, 200]) > 0) == [Stretch(1, 2, 190, 200)]


@pytest.mark.parametrize("frames", [1, 2, 3, 7, 8])
def test_very_short_cycles(frames):
    assert not find_faults(CYCLES[:, :frames]).any()


def test_wrong_arguments_are_named():
    for settings, cause in [
        ({"lengths": [1]}, "8 lengths"),
        ({"high": [1, 2]}, "one rail or 4"),
        ({"norms": learn_norms(CYCLES[..., :2])}, "for 2 channels"),
    ]:
        with pytest.raises(InputError, match=cause):
            find_faults(CYCLES, **settings)
