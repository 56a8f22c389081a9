"""The heater profile outside the cycles, so that a modulated sensor starts each in its rhythm."""

from bisect import bisect_right
from itertools import accumulate

from enose.rig.feed import Feed
from enose.rig.protocol import Protocol, Settings


class HeaterRhythm:
    """Runs the profile from its start, with the gas as between cycles."""

    def __init__(self, feed: Feed, protocol: Protocol) -> None:
        profile = protocol.heater_cycle
        self._feed, self._first_tick = feed, feed.tick
        self._levels = [protocol.standby.model_copy(update={"heater": level.heater}) for level in profile]
        self._ends = list(accumulate(protocol.heater_frames(feed.info.rate_hz)))
        self._applied: Settings | None = None

    def idle(self, frames: int) -> None:
        """As `Feed.idle`, at the level that is due and no further than its end."""
        place = (self._feed.tick - self._first_tick) % self._ends[-1]
        index = bisect_right(self._ends, place)
        if self._levels[index] == self._applied:
            self._feed.idle(min(frames, self._ends[index] - place))
        else:  # frames may pass while it is set, so the caller counts again
            self._applied = self._levels[index]
            self._feed.apply(self._applied)
