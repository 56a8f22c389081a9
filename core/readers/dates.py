"""Dates and times of day, as people's loggers and spreadsheets spell them."""

import re
import warnings
from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np
import pandas as pd
from dateutil import parser

from enose.core.arrays import Array, Floats
from enose.core.readers.account import quoted
from enose.core.readers.log import Column, Source

SECONDS_PER_DAY = 86_400.0
_ISO = re.compile(r"\s*(\d{4}([-/.])\d\d\2\d\d([ T]|$)|\d{8}T)")
_COMPACT = re.compile(r"(\d{4})-?(\d\d)-?(\d\d)[_ ](\d\d)[-_.]?(\d\d)[-_.]?(\d\d)")
_TIME_OF_DAY = re.compile(
    r"T?(\d+):(\d\d)(?::(\d\d))?(?:[.,:](\d+))?\s*(?:([ap])\.?\s?m\b\.?)?"
    r"(?:\s*(?:Z|UTC|GMT)?(?:([-+]\d\d):?(\d\d))?$)?",
    re.IGNORECASE,
)
_PARTS = {"min": "minute", "sec": "second"}
_DATE_PARTS, _CLOCK_PARTS_S = ("year", "month", "day"), {"hour": 3600, "minute": 60, "second": 1}
_DAY_OR_MONTH = re.compile(r"\D*(\d\d?)([-/.])(\d\d?)\2\d{2,4}\D*")


@dataclass(frozen=True)
class Moments:
    """Seconds, NaN where a cell cannot be read. They count from 1970 if `is_dated`."""

    seconds: Floats
    is_dated: bool


def read_moments(cells: Array, source: Source) -> Moments:
    """Times with an offset become UTC; others stay as written."""
    first = next(filter(None, cells), "")
    seconds = np.full(len(cells), np.nan)
    if _ISO.match(first):
        moments = pd.to_datetime(cells, format="ISO8601", errors="coerce", utc=True, cache=False)
        seconds = seconds_since_1970(moments.tz_localize(None).to_numpy())
    if not (unread := np.isnan(seconds)).any():
        return Moments(seconds, True)
    codes, distinct = pd.factorize(cells[unread], use_na_sentinel=False)
    dates, of_day = zip(*(_split(str(cell)) for cell in distinct), strict=True)
    date_codes, spellings = pd.factorize(np.array(dates, dtype=object))
    if unread.all() and 2 * np.count_nonzero(spellings[date_codes] == "") > len(dates):
        return Moments(_past_midnight(np.array(of_day)[codes]), False)
    days, is_sure = _days(spellings.tolist(), source)
    seconds[unread] = (days[date_codes] * SECONDS_PER_DAY + np.nan_to_num(of_day))[codes]
    return Moments(seconds, is_sure)


def read_split_moments(columns: list[Column]) -> tuple[Moments | None, list[Column]]:
    """A real-time clock that is logged in a column for each part, and the other columns."""
    names = [column.name.casefold().removesuffix("s") if column.is_numeric else "" for column in columns]
    names = [_PARTS.get(name, name) for name in names]
    parts = {name: column.values for name, column in zip(names, columns, strict=True)}
    # Hours, minutes and seconds may also be one elapsed time, in three units.
    if not all(name in parts and not (parts[name] % 1 > 0).any() for name in ("hour", "minute")):
        return None, columns
    if "second" not in parts or (parts["second"] > 60).any():
        return None, columns
    seconds = np.sum([parts[name].astype(float) * each_s for name, each_s in _CLOCK_PARTS_S.items()], axis=0)
    rest = [c for c, name in zip(columns, names, strict=True) if name not in (*_DATE_PARTS, *_CLOCK_PARTS_S)]
    if all(name in parts for name in _DATE_PARTS):
        dates = {name: parts[name] for name in _DATE_PARTS}
        dates["year"] = np.where(dates["year"] < 100, dates["year"] + 2000, dates["year"])
        days_s = seconds_since_1970(pd.to_datetime(pd.DataFrame(dates), errors="coerce").to_numpy())
        if not np.isnan(days_s).all():
            return Moments(days_s + seconds, True), rest
    return Moments(_past_midnight(seconds), False), rest


def read_plain_stamps(cells: Array, source: Source) -> Array:
    """Bytes that are nearly always spelt 2031-04-28 14:05:09, as datetime64."""
    letters = cells.view(np.uint8).reshape(len(cells), -1)
    has_zone = cells[0].endswith(b"Z")
    try:
        if (letters[:, 4] == ord("-")).all() and letters[:, 18].all():
            with warnings.catch_warnings(action="error"):  # numpy warns of offsets from UTC
                return (np.strings.rstrip(cells, b"Z") if has_zone else cells).astype("datetime64[us]")
    except (ValueError, Warning):
        pass
    moments = read_moments(np.strings.decode(cells, errors="replace").astype(object), source)
    return np.round(moments.seconds * (1e6 if moments.is_dated else np.nan)).astype("datetime64[us]")


def seconds_since_1970(moments: Any) -> Floats:
    return np.asarray((moments - np.datetime64(0, "s")) / np.timedelta64(1, "s"))


def _split(cell: str) -> tuple[str, float]:
    """The date as written, and the seconds since its midnight."""
    if (match := _TIME_OF_DAY.search(cell := cell.strip()[:100])) is None:
        compact = _COMPACT.fullmatch(cell)
        return _split(compact.expand(r"\1-\2-\3 \4:\5:\6")) if compact else (cell, np.nan)
    hours, minutes, seconds, fraction, half, offset_h, offset_min = match.groups("")
    if not seconds and fraction:  # a spreadsheet shows 14:05:09.3 as 05:09.3
        hours, minutes, seconds = "0", hours, minutes
    hour = int(hours) % 12 + 12 * (half.lower() == "p") if half else int(hours)
    total = 3600 * hour + 60 * int(minutes) + float(f"{seconds or 0}.{fraction or 0}")
    if offset_h:
        total -= 3600 * int(offset_h) + 60 * int(offset_h[0] + offset_min)
    return f"{cell[: match.start()]} {cell[match.end() :]}".strip(" ,-_[]"), total


def _past_midnight(seconds: Floats) -> Floats:
    known = np.flatnonzero(~np.isnan(seconds))
    span_s = 3600.0 if known.size and 3500 < seconds[known].max() < 3600 else SECONDS_PER_DAY
    steps = np.diff(seconds[known], prepend=seconds[known[:1]])
    seconds[known] += span_s * np.cumsum((steps < -0.75 * span_s).astype(int) - (steps > 0.99 * span_s))
    return seconds


def as_iso_dates(cells: list[str], source: Source) -> list[str]:
    """The cells as 2031-04-28; unchanged unless all are dates that can be read only one way."""
    written = list(set(cells) - {""})
    if not written or any(":" in cell for cell in written):
        return cells
    ways = [np.array([_day(cell, order) for cell in written]) for order in (True, False)]
    if source.recipe.dates or "." in written[0]:
        ways = [ways[source.recipe.dates == "month-first"]]
    ways = [days for days in ways if not np.isnan(days).any()]
    if not ways or not np.array_equal(ways[0], ways[-1]):
        return cells
    spelt = dict(zip(written, ways[0].astype(int).astype("datetime64[D]").astype(str).tolist(), strict=True))
    return [spelt.get(cell, "") for cell in cells]


def _days(spellings: list[str], source: Source) -> tuple[Floats, bool]:
    """Days since 1970, and whether day and month could be told apart."""
    day_first, month_first = (np.array([_day(text, order) for text in spellings]) for order in (True, False))
    if source.recipe.dates:
        chosen = day_first if source.recipe.dates == "day-first" else month_first
        if np.isnan(chosen).all() and not np.isnan(np.fmin(day_first, month_first)).all():
            raise source.error(f"{quoted(spellings[0])} is not a {source.recipe.dates} date.")
        return chosen, True
    unread = [int(np.isnan(days).sum()) for days in (day_first, month_first)]
    if unread[0] != unread[1] or np.array_equal(day_first, month_first, equal_nan=True):
        return (day_first if unread[0] <= unread[1] else month_first), True
    if "." in spellings[0]:
        return day_first, True  # nobody writes the month first with points
    spans = [np.nanmax(days) - np.nanmin(days) for days in (day_first, month_first)]
    advice = (
        f"{quoted(spellings[0])} may have the day or the month first. Give --dates day-first or month-first"
    )
    if not any(spans):
        source.note(f"The date was not kept: {advice}.")
        return day_first, False
    if max(spans) < 10 * min(spans):
        raise source.error(f"{advice}.")
    order = "day" if spans[0] < spans[1] else "month"
    source.note(f"Dates were read {order} first, as they then run on from day to day. If not, give --dates.")
    return (day_first if order == "day" else month_first), True


def _day(text: str, day_first: bool) -> float:
    numbers = _DAY_OR_MONTH.fullmatch(text)
    if len(re.findall(r"\d+|[A-Za-z]{3,}", text)) < 3 or (
        numbers and int(numbers[3 if day_first else 1]) > 12
    ):
        return np.nan
    try:
        moment = parser.parse(text, dayfirst=day_first and bool(numbers), ignoretz=True)
    except (ValueError, OverflowError):
        return np.nan
    return float(moment.toordinal() - date(1970, 1, 1).toordinal())
