"""Lines are given their ticks on a made-up clock, so every order of events can be tried."""

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from enose.rig import RigError
from enose.rig.drivers.placing import ByArrival, ByCounter, Row

FRAMES = 120
frame_sets = st.sets(st.integers(5, FRAMES - 20), max_size=8)


def placed(placer, arrivals):
    """The frame that each tick was given. `arrivals` are (time, frame, its counter)."""
    ticks = []
    for now, frame, counter in arrivals:
        ticks += [(tick, row.values[0]) for tick, row in placer.place([Row([frame], None, counter)], now)]
    assert [tick for tick, _ in ticks] == sorted(dict(ticks))
    return dict(ticks)


def arrivals(lost=(), repeated=(), stall=(0, 0), delays=(0,), period=1.0, counted=True):
    """During the stall the host reads nothing, and then all that has piled up."""
    now = 0
    for frame in range(FRAMES):
        sent = frame * period + delays[frame % len(delays)]
        now = max(now, sum(stall) if stall[0] <= sent < sum(stall) else sent)
        yield from [(now, frame, frame * counted)] * ((frame not in lost) * (1 + (frame in repeated)))


@given(frame_sets, frame_sets, st.tuples(st.integers(3, 80), st.integers(0, 30)), st.sampled_from([1, 1000]))
@example({5, 6, 8}, set(), (3, 4), 1)  # losses just as a stall ends
def test_a_counter_places_every_line_exactly(lost, repeated, stall, rate_hz):
    result = placed(ByCounter(rate_hz), arrivals(lost, repeated, stall))
    assert result == {frame: frame for frame in range(FRAMES) if frame not in lost}


@pytest.mark.parametrize("garbled", [0, 49, 5_000_000])
def test_a_garbled_counter_costs_one_frame(garbled):
    lines = [(frame, frame, garbled if frame == 50 else frame) for frame in range(FRAMES)]
    assert placed(ByCounter(10), lines) == {frame: frame for frame in range(FRAMES) if frame != 50}


@pytest.mark.parametrize("last_before", [1, 50])
def test_after_a_reboot_the_hosts_clock_measures_the_gap(last_before):
    placer, back = ByCounter(10), last_before + 30
    result = placed(placer, [(frame, frame, frame) for frame in range(last_before + 1)])
    placer.interrupt()
    result |= placed(placer, [(frame, frame, frame - back) for frame in range(back, FRAMES)])
    assert result == {frame: frame for frame in range(FRAMES) if not last_before < frame < back}


@given(
    frame_sets,
    st.booleans(),
    st.lists(st.floats(0, 0.2), min_size=1, max_size=5),
    st.sampled_from([0.5, 1, 10, 30]),
    st.floats(0.995, 1.005),
)
def test_without_a_counter_lost_or_repeated_lines_shift_nothing(odd, are_lost, delays, rate_hz, period):
    lost, repeated = (odd, ()) if are_lost else ((), odd)
    lines = arrivals(lost, repeated, delays=delays, period=period, counted=False)
    assert placed(ByArrival(rate_hz), lines) == {frame: frame for frame in range(FRAMES) if frame not in lost}


@given(st.integers(3, 60), st.integers(1, 40), st.sampled_from([1, 10, 100]))
def test_a_stall_of_the_host_is_not_a_gap(start, length, rate_hz):
    result = placed(ByArrival(rate_hz), arrivals(stall=(start, length), counted=False))
    assert result == {frame: frame for frame in range(FRAMES)}


@pytest.mark.parametrize(("period", "share"), [(2, "50%"), (1.25, "80%"), (10, "10%")])
def test_a_board_slower_than_its_rig_file_says_is_an_error(period, share):
    with pytest.raises(RigError, match=f"about {share} of the rig file's rate_hz"):
        placed(ByArrival(1), arrivals(period=period, counted=False))
