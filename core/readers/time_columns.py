"""Which of a log's columns tell the time, and in what unit."""

from dataclasses import dataclass

import numpy as np

from enose.core.arrays import Floats
from enose.core.readers.dates import SECONDS_PER_DAY, read_moments, read_split_moments, seconds_since_1970
from enose.core.readers.headings import NAMING_ROLES, role_of, words
from enose.core.readers.log import Column, Source
from enose.core.readers.shapes import cell_kind

MIN_MILLISECOND_STEP = 100
MIN_CLOSING_STEPS = 5
_SECONDS_PER = {
    word: seconds
    for spellings, seconds in {
        "ns": 1e-9,
        "us µs μs micros microseconds": 1e-6,
        "ms msec millis milliseconds": 1e-3,
        "s sec secs second seconds seg": 1.0,
        "min mins minute minutes": 60.0,
        "h hr hrs hour hours": 3600.0,
        "d day days": SECONDS_PER_DAY,
    }.items()
    for word in spellings.split()
}
_UNIX_YEARS_S = (9.5e8, 4.1e9)  # 2000 to 2100
_SPREADSHEET_YEARS, _SPREADSHEET_1970 = (36_526, 73_000), 25_569


@dataclass(frozen=True)
class Times:
    """`doubt` is what had to be assumed, to be said if these times are the ones used."""

    name: str
    seconds: Floats
    is_dated: bool = False
    doubt: str = ""


def find_times(columns: list[Column], source: Source) -> tuple[list[Times], list[Column]]:
    """The times that the columns hold, and the columns that are neither times nor row counters."""
    split, columns = read_split_moments(columns)
    stamps = [column for column in columns if _is_stamps(column)]
    found, rest = _stamp_times(stamps, source), list[Column]()
    found += [Times("", split.seconds, split.is_dated)] if split else []
    has_clock = any(_steps(times.seconds).any() for times in found)
    has_header, counted = any(column.is_named for column in columns), False
    for place, column in enumerate(column for column in columns if not _is_stamps(column)):
        role = role_of(column.name) if column.is_named else None
        is_leading = not column.is_named and not any(earlier.is_numeric for earlier in rest) and place < 3
        may_count = role == "counter" or (
            not column.is_named and (has_header or (is_leading and not counted))
        )
        if not column.is_numeric or role not in (None, "time", "counter"):
            rest.append(column)
        elif len(column.name) == 1 and column.name.isupper() and place and column.unit not in _SECONDS_PER:
            rest.append(column)  # T is a temperature, unless it comes first
        elif (
            may_count
            and not column.unit
            and _counts_rows(column.values, 1 if role or (has_header and not place) else 3)
        ):
            source.note(f"'{column.name}' counts the rows, and is not a channel.")
            counted = True
        elif _is_time(
            column, role, is_leading and not has_clock and (not counted or _is_like_a_timer(column))
        ):
            found.append(numeric_times(column, source))
            has_clock = True
        else:
            rest.append(column)
    numeric = [column for column in rest if column.is_numeric]
    if not has_clock and not has_header and len(numeric) > 1 and _is_closing_time(numeric[-1], source):
        return [*found, numeric_times(numeric[-1], source)], [c for c in rest if c is not numeric[-1]]
    return found, rest


def _is_closing_time(column: Column, source: Source) -> bool:
    """A sensor may rise steadily too, so the last column must also be like a timer, or step exactly."""
    steps = _steps(column.values)
    if steps.size < MIN_CLOSING_STEPS or not _is_time(column, None, may_be_unnamed=True):
        return False
    if _is_like_a_timer(column) or np.allclose(steps, steps[0]):
        return True
    source.note(f"'{column.name}' rises steadily, and was read as a channel. If it is the time, give --time.")
    return False


def named_times(column: Column, source: Source) -> Times:
    if column.is_numeric:
        return numeric_times(column, source)
    if not (found := _stamp_times([column], source)):
        raise source.error(f"the column '{column.name}' holds no times that can be read.")
    return found[0]


def _is_stamps(column: Column) -> bool:
    if column.values.dtype != object or role_of(column.name) in NAMING_ROLES:
        return column.values.dtype.kind == "M"
    kinds = [cell_kind(str(cell)) for cell in column.values[:: len(column.values) // 15 + 1]]
    return 2 * kinds.count("stamp") > len(kinds) - kinds.count("blank")


def _stamp_times(stamps: list[Column], source: Source) -> list[Times]:
    """A column of dates and one of times of day are read together."""
    texts = {column.name: column.values for column in stamps if column.values.dtype == object}
    moments = {column.name: column.values for column in stamps if column.name not in texts}
    for name, values in list(moments.items()):
        if texts and (values == values.astype("datetime64[D]")).all():  # a spreadsheet's dates
            texts[name] = moments.pop(name).astype("datetime64[D]").astype(str).astype(object)
    dates = [
        name
        for name, cells in texts.items()
        if ":" not in str(cells[len(cells) // 2]).removesuffix(" 00:00:00")
    ]
    clocks = [
        name for name, cells in texts.items() if name not in dates and len(str(cells[len(cells) // 2])) < 16
    ]
    if dates and clocks:
        pairs = zip(texts.pop(dates[0]), texts[clocks[0]], strict=True)
        joined = [f"{day.strip().removesuffix(' 00:00:00')} {time.strip()}" for day, time in pairs]
        texts[clocks[0]] = np.array(joined, dtype=object)
    found = [Times(name, seconds_since_1970(values), True) for name, values in moments.items()]
    for name, cells in texts.items():
        read = read_moments(cells, source)
        if np.isnan(read.seconds).all():
            source.note(f"The times in '{name}' cannot be read. Write them as 2031-04-28 14:05:09.")
            continue
        is_short = str(cells[0]).count(":") == 1 and len(str(cells[0]).strip()) <= 5
        if is_short and source.recipe.time_unit == "s":
            found.append(Times(name, read.seconds / 60))
            continue
        doubt = f"'{name}' was read as hours:minutes. For minutes:seconds give --time-unit s." * is_short
        found.append(Times(name, read.seconds, read.is_dated, doubt))
    return found


def _steps(values: Floats) -> Floats:
    early = values[:5000]
    return np.diff(early[np.isfinite(early)])


def _counts_rows(values: Floats, least_steps: int) -> bool:
    steps = _steps(values)
    is_by_ones = steps.size >= least_steps and max(np.mean(steps == 1), np.mean(steps == -1)) >= 0.8
    return bool(is_by_ones and not _unix_scale(values))


def _is_like_a_timer(column: Column) -> bool:
    steps = _steps(column.values)
    return bool(steps.size and (np.median(steps) >= MIN_MILLISECOND_STEP or column.values[0] == 0))


def _is_time(column: Column, role: str | None, may_be_unnamed: bool) -> bool:
    if column.is_named and role != "time":
        return False
    steps = _steps(column.values)
    if not np.isfinite(column.values[:5000]).any():
        return False
    is_plainly_named = role == "time" and len(column.name) > 1 and words(column.name) != "data"
    if not steps.size or not steps.any():
        return is_plainly_named
    moves = steps[steps != 0]
    is_one_way = max(np.mean(moves > 0), np.mean(moves < 0)) >= 0.8
    if is_plainly_named:
        return bool(is_one_way or np.mean(moves > 0) > 0.5)
    usual = np.median(steps)
    is_steady = usual > 0 and np.mean(np.abs(steps - usual) <= 0.2 * usual) >= 0.8
    if role == "time":
        is_seconds = column.name.islower() or column.unit.lower() in _SECONDS_PER
        return bool(
            is_one_way
            and column.unit[:1] not in ("°", "C")
            and (is_steady or (is_seconds and (moves > 0).all()))
        )
    if _unix_scale(column.values):
        return bool(np.mean(moves > 0) >= 0.8)
    return bool(may_be_unnamed and is_steady and steps.size >= 3 and column.unit in ("", "s", "ms"))


def _middle(values: Floats) -> float:
    early = values[:5000][np.isfinite(values[:5000])]
    return float(np.median(early)) if early.size else 0.0


def _unix_scale(values: Floats) -> float | None:
    middle = _middle(values)
    return next(
        (s for s in (1.0, 1e-3, 1e-6, 1e-9) if _UNIX_YEARS_S[0] < middle * s < _UNIX_YEARS_S[1]), None
    )


def numeric_times(column: Column, source: Source) -> Times:
    name, values = column.name, np.where(np.isfinite(column.values), column.values, np.nan)
    stated = [source.recipe.time_unit or "", column.unit.lower(), *words(name).split()[::-1]]
    scale = next((_SECONDS_PER[word] for word in stated if word in _SECONDS_PER), None)
    steps = np.abs(_steps(values))
    step = float(np.median(steps[steps > 0])) if steps.any() else 0.0
    if (unix := _unix_scale(values)) and scale in (None, unix) and step * unix < SECONDS_PER_DAY:
        return Times(name, values * unix, True)
    if (
        scale in (None, SECONDS_PER_DAY)
        and _SPREADSHEET_YEARS[0] < _middle(values) < _SPREADSHEET_YEARS[1]
        and step < 0.01
    ):
        return Times(name, np.round((values - _SPREADSHEET_1970) * SECONDS_PER_DAY, 3), True)
    if scale:
        return Times(name, values * scale)
    unit = "ms" if step >= MIN_MILLISECOND_STEP else "s"
    doubt = f"'{name}' was taken for time in {unit}, as it states no unit. If not, give --time-unit"
    return Times(
        name, values * _SECONDS_PER[unit], False, f"{doubt}{'' if column.is_named else ' or --time none'}."
    )
