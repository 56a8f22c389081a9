"""A log as frames: its channels on one clock, with what is said about each row."""

from dataclasses import dataclass, replace

import numpy as np

from enose.core.arrays import Array, Floats
from enose.core.limits import MAX_CHANNELS
from enose.core.readers.channels import Channel, describe_channels
from enose.core.readers.dates import seconds_since_1970
from enose.core.readers.log import Log, Source
from enose.core.readers.numbers import as_float32
from enose.core.readers.roles import sort_columns
from enose.core.readers.scans import as_scans
from enose.core.readers.timing import Clock, row_clock, runs_backwards, steady_clock


@dataclass(frozen=True)
class Frames:
    source: Source
    values: Floats
    """[row, channel]"""
    channels: list[Channel]
    clock: Clock
    dated_s: Floats | None
    """Each row's seconds since 1970, where the log is dated."""
    tags: dict[str, Array]
    """The other columns, under their role if they have one, and else their name."""
    marks: list[tuple[int, str]]
    empty_columns: list[str]

    def __len__(self) -> int:
        return len(self.values)


def as_frames(log: Log) -> Frames:
    source, recipe = log.source, log.source.recipe
    source.account.rows += len(log)
    readings, times, tags, empty, names = sort_columns(log)
    best = times[0] if times else None
    dated = next((found.seconds for found in times if found.is_dated), None)
    table = {role: column.values for role, column in tags.items()}
    seconds, marks = None if best is None else best.seconds, log.marks
    if best and best.doubt and recipe.cut != "rows":
        source.note(best.doubt)
    if seconds is not None and runs_backwards(seconds):
        source.note("The newest row came first, so the rows were turned round.")
        readings = [replace(column, values=column.values[::-1]) for column in readings]
        table, seconds = {role: values[::-1] for role, values in table.items()}, seconds[::-1]
        dated, marks = (
            None if dated is None else dated[::-1],
            [(len(log) - row, text) for row, text in marks[::-1]],
        )
    if "sensor" in table or "heater_step" in table:
        readings, rows = as_scans(
            readings, table.pop("sensor", None), table.pop("heater_step", None), seconds, source
        )
        table = {role: values[rows] for role, values in table.items()}
        seconds, dated = (None if values is None else values[rows] for values in (seconds, dated))
        marks = [(int(np.searchsorted(rows, row)), text) for row, text in marks]
    if len(readings) > MAX_CHANNELS:
        raise source.error(f"it has {len(readings):,} channels; the limit is {MAX_CHANNELS:,}.")
    clock = row_clock(len(readings[0].values), source) if seconds is None else steady_clock(seconds, source)
    if dated is None and log.started_at is not None:
        dated = seconds_since_1970(log.started_at) + clock.seconds
    before_time = names[: names.index(best.name)] if best and best.name else []
    channels, readings = describe_channels(readings, before_time, names, source)
    values = as_float32(_stacked([column.values for column in readings]), source).T
    return Frames(source, values, channels, clock, dated, table, marks, empty)


def _stacked(columns: list[Array]) -> Array | list[Array]:
    """A large table's columns are usually the rows of one array already, and need no copy."""
    whole = columns[0].base
    if not isinstance(whole, np.ndarray) or whole.shape != (len(columns), len(columns[0])):
        return columns
    pairs = zip(whole, columns, strict=True)
    return whole if all(a.__array_interface__ == b.__array_interface__ for a, b in pairs) else columns
