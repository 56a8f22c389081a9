"""A log's times as a clock that only runs forwards, and its rate."""

from dataclasses import dataclass

import numpy as np

from enose.core.arrays import Floats, Ints
from enose.core.limits import MAX_RATE_HZ
from enose.core.readers.log import Source

PAUSE_PERIODS = 5


@dataclass(frozen=True)
class Clock:
    """`seconds` count from the first row. `restarts` are the rows at which the logged time jumped back."""

    seconds: Floats
    period_s: float
    restarts: Ints
    is_logged: bool


def row_clock(rows: int, source: Source) -> Clock:
    if (period_s := source.recipe.period_s) is None and source.recipe.cut != "rows":
        source.note("No times are logged, so rows were taken to be 1 s apart. If not, give --period-s.")
    return Clock(np.arange(rows) * (period_s or 1.0), period_s or 1.0, np.empty(0, int), False)


def runs_backwards(seconds: Floats) -> bool:
    steps = np.diff(seconds[:5000])
    return bool(np.sum(steps < 0) > max(1, 4 * int(np.sum(steps > 0))))


def steady_clock(logged_s: Floats, source: Source) -> Clock:
    """Unreadable times are interpolated, and rows that share a stamp are spread over it."""
    seconds = _without_strays(logged_s, source)
    steps = np.diff(seconds)
    if not (steps > 0).any():
        return row_clock(len(seconds), source)
    restarts = np.flatnonzero(steps < 0) + 1
    if is_coarse := 10 * np.count_nonzero(steps == 0) > len(steps):
        steps = _spread(steps)
    period_s = _period_s(steps)
    if period_s < 1 / MAX_RATE_HZ:
        raise source.error(
            f"its rows are {period_s:g} s apart; the limit is {MAX_RATE_HZ:g} Hz. Check --time-unit."
        )
    if not is_coarse and not restarts.size:
        return Clock(seconds - seconds[0], period_s, restarts, True)
    steps[restarts - 1] = period_s
    return Clock(np.r_[0.0, np.cumsum(steps)], period_s, restarts, True)


def _without_strays(seconds: Floats, source: Source) -> Floats:
    """A garbled time lies outside its neighbours, which agree with each other."""
    is_stray = np.isnan(seconds)
    steps = np.diff(seconds)
    if len(steps) > 3 and (steps < 0).any():
        across, usual = steps[1:] + steps[:-1], abs(np.nanmedian(steps[:5000]))
        is_stray[1:-1] |= (steps[1:] * steps[:-1] < 0) & (across >= 0) & (across <= PAUSE_PERIODS * usual)
    if not is_stray.any():
        return seconds
    source.leave_out("cells", "an unreadable time, placed between its neighbours", int(is_stray.sum()))
    known = np.flatnonzero(~is_stray)
    if known.size < 2:
        return np.zeros(len(seconds))
    rows, step = np.arange(len(seconds)), np.median(np.diff(seconds[known]) / np.diff(known))
    return np.asarray(np.interp(rows, known, seconds[known]) + step * (rows - rows.clip(known[0], known[-1])))


def _spread(steps: Floats) -> Floats:
    """Stamps to the second, say, on five rows a second."""
    ticks = np.flatnonzero(steps != 0)
    rows_per_tick = np.diff(ticks, prepend=-1)
    usual = np.median(steps[steps > 0])
    is_plain = (steps[ticks] > 0) & (steps[ticks] < PAUSE_PERIODS * usual)
    whole = np.flatnonzero(is_plain)[1:] if is_plain.sum() > 1 else np.flatnonzero(is_plain)
    period_s = steps[ticks[whole]].sum() / rows_per_tick[whole].sum()
    spread = np.full(len(steps), period_s)
    spread[ticks[~is_plain]] = steps[ticks[~is_plain]]
    return spread


def _period_s(steps: Floats) -> float:
    """The mean step, pauses aside; the round figure if the clock's jitter allows it."""
    some = steps[:100_000] if (steps[:100_000] > 0).any() else steps
    usual = np.quantile(some[some > 0], 0.5, method="lower")
    plain = some[(some >= 0) & (some < 1.75 * usual)]
    mean = float(plain.mean())
    is_round = abs((rounded := float(f"{mean:.2g}")) - mean) <= min(float(plain.std()) / 2, 0.005 * mean)
    return rounded if is_round else float(f"{mean:.6g}")
