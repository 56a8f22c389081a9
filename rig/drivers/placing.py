"""Which tick a line belongs to: by the board's counter if it prints one, else by when the line arrived."""

import math
from collections import deque
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple, Protocol

import numpy as np

from enose.rig.drivers.clock import LATENCY_S
from enose.rig.errors import RigError

CONFIRM_S = 0.3
"""How long lines must stay late before that is taken for a gap, and not for a stall of the host."""
MAX_SKIP_S = 10.0
"""How much more than the host's clock has seen a counter may skip, and still be believed."""
SLOWEST_PACE = 1.1
"""The most ticks that a counted frame may take. A slower board is stopped for its rate."""
MAX_DRIFT = 0.02
"""How much slower than stated a board without a counter may run, before gaps make up for it."""
REGULAR_GAPS = 10
"""So many gaps in quick succession mean that the rate is wrong."""


class Row(NamedTuple):
    values: Sequence[float]
    route: int | None = None
    counter: float = 0.0
    """The board's counter, in frames."""


class Placer(Protocol):
    def place(self, rows: list[Row], now: float) -> list[tuple[int, Row]]:
        """Rising ticks for rows that arrived together. A row may be dropped, or given out by a later call."""

    def interrupt(self) -> None:
        """The link broke, or the board restarted."""


class AsCounted:
    """For a stepped emulator's lines, whose time of arrival means nothing. Without a count, in order."""

    def __init__(self, count_before: float | None) -> None:
        self._tick, self._count_before = -1, count_before

    def place(self, rows: list[Row], now: float) -> list[tuple[int, Row]]:
        if self._count_before is not None:
            return [(round(row.counter - self._count_before) - 1, row) for row in rows]
        first, self._tick = self._tick + 1, self._tick + len(rows)
        return list(enumerate(rows, first))

    def interrupt(self) -> None:
        """Nothing is held back."""


class ByCounter:
    """A count that does not fit is believed only once the next line follows on from it."""

    def __init__(self, wall_rate_hz: float, count_before: float | None = None) -> None:
        self._slack = 2 + LATENCY_S * wall_rate_hz
        self._max_skip = MAX_SKIP_S * wall_rate_hz
        self._tick, self._count = -1, count_before
        self._anchor_tick, self._anchor_time = -1, -1.0
        self._recent: deque[Row] = deque(maxlen=64)
        self._doubtful: tuple[Row, float] | None = None
        self._may_have_restarted = False

    def place(self, rows: list[Row], now: float) -> list[tuple[int, Row]]:
        placed: list[tuple[int, Row]] = []
        for index, row in enumerate(rows):
            step = 1 if self._count is None else round(row.counter - self._count)
            if step <= 0 and row in self._recent:
                continue
            if self._doubtful and round(row.counter - self._doubtful[0].counter) == 1:
                placed += [self._accept_jump(*self._doubtful), self._accept(row, 1)]
            elif self._fits(step, now):
                placed.append(self._accept(row, step))
            elif step != 0 or self._may_have_restarted:
                self._doubtful = (row, now - (len(rows) - 1 - index))
        if placed:  # rows that a stall of the host has held up were taken before `now`
            on_time = self._anchor_time + (self._tick - self._anchor_tick) * SLOWEST_PACE
            self._anchor_time = now if self._anchor_tick < 0 else min(now, on_time)
            self._anchor_tick = self._tick
        return placed

    def interrupt(self) -> None:
        self._recent.clear()
        self._doubtful, self._may_have_restarted = None, self._count is not None

    def _fits(self, step: int, now: float) -> bool:
        return not self._may_have_restarted and (step == 1 or 1 < step <= self._due(now) * 1.1 + self._slack)

    def _due(self, now: float) -> float:
        """How many frames the host's clock has seen pass since the last that was placed."""
        return now - self._anchor_time - (self._tick - self._anchor_tick)

    def _accept_jump(self, row: Row, arrived: float) -> tuple[int, Row]:
        """A counter that has gone on gives the gap. For one that began anew, the host's clock does."""
        step, due = round(row.counter - (self._count or 0)), self._due(arrived)
        has_gone_on = max(due * 0.9 - self._slack, 0) < step <= max(due, 0) + self._max_skip
        return self._accept(row, step if has_gone_on else max(round(due), 1))

    def _accept(self, row: Row, step: int) -> tuple[int, Row]:
        self._tick += step
        self._count, self._doubtful, self._may_have_restarted = row.counter, None, False
        self._recent.append(row)
        return self._tick, row


class ByArrival:
    """After a stall of the host, lines come late and then catch up. After a loss, they all stay late."""

    def __init__(self, wall_rate_hz: float) -> None:
        self._rate_hz = wall_rate_hz
        self._tick, self._rows = -1, 0
        self._last: Row | None = None
        self._on_time = math.inf
        """When the row of `_tick` would have come with no delay."""
        self._held: list[tuple[Row, float]] = []
        self._gaps: deque[tuple[int, int, float]] = deque(maxlen=REGULAR_GAPS + 1)
        """At the end of each recent gap: the tick, the rows so far, and the time."""

    def place(self, rows: list[Row], now: float) -> list[tuple[int, Row]]:
        for row in rows:
            is_early = -math.inf < now - self._on_time - len(self._held) < 0.5
            if not (is_early and row == self._last):
                self._held.append((row, now))
            self._last = row
        # A row is no later than the least late of those that follow it.
        starts = [arrived - index for index, (_, arrived) in enumerate(self._held)]
        starts = list(accumulate(reversed(starts), min))[::-1]
        placed = []
        for index, ((row, arrived), start) in enumerate(zip(self._held, starts, strict=True)):
            late = start + index - self._on_time - 1
            if late >= 0.5:
                if now - arrived < CONFIRM_S * self._rate_hz:
                    break
                self._lose(round(late), start + index)
            self._on_time = (
                start + index if late >= 0.5 else min(start + index, self._on_time + 1 + MAX_DRIFT)
            )
            self._tick, self._rows = self._tick + 1, self._rows + 1
            placed.append((self._tick, row))
        del self._held[: len(placed)]
        return placed

    def interrupt(self) -> None:
        self._held = []  # what would have confirmed their place will not come

    def _lose(self, frames: int, ended: float) -> None:
        self._tick += frames
        self._gaps.append((self._tick, self._rows, ended))
        ticks, rows, times = np.diff(self._gaps, axis=0).T
        if len(ticks) == REGULAR_GAPS and np.all(rows < 0.96 * ticks):
            raise RigError(
                f"its lines come at about {rows.sum() / times.sum():.0%} of the rig file's rate_hz. "
                "`enose ports --listen PORT` measures their rate"
            )
