"""The time that drivers go by: the host's monotonic clock, or an emulator's, which moves when asked."""

import sys
import threading
import time

LATENCY_S = 0.05
"""How late the operating system and a USB adapter may hand over bytes, in the ordinary way."""


def _steady_s() -> float:
    """Unlike `time.monotonic` on Linux and macOS, it goes on while the computer sleeps."""
    if sys.platform == "win32":
        return time.perf_counter()  # before Python 3.13, `monotonic` moves there in steps of 16 ms
    return time.clock_gettime(getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC))


class Clock:
    """The rig's time in ticks since `start`. Changing the date or the time of day does not move it."""

    def __init__(self, rate_hz: float, speed: float = 1.0) -> None:
        self.wall_rate_hz = rate_hz * speed
        self.start()

    def start(self) -> None:
        self._started_s = _steady_s()

    def ticks(self) -> float:
        return (_steady_s() - self._started_s) * self.wall_rate_hz

    def wait_for(self, tick: int, timeout_s: float) -> bool:
        """Whether the time for taking frame `tick` has come."""
        time.sleep(min(max((tick - self.ticks()) / self.wall_rate_hz, 0), timeout_s))
        return self.ticks() >= tick


class SteppedClock(Clock):
    """Stands at the last frame that the emulator was asked for."""

    def __init__(self, rate_hz: float) -> None:
        self._moved = threading.Condition()
        super().__init__(rate_hz)

    def start(self) -> None:
        self._tick = -1

    def advance(self, frames: int) -> None:
        with self._moved:
            self._tick += frames
            self._moved.notify_all()

    def ticks(self) -> float:
        return self._tick

    def wait_for(self, tick: int, timeout_s: float) -> bool:
        with self._moved:
            return self._moved.wait_for(lambda: self._tick >= tick, timeout_s)
