"""A log's columns sorted by the part they play."""

import re
from collections import Counter
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from enose.core.errors import choices_hint
from enose.core.readers.account import NoReadings
from enose.core.readers.headings import NAMING_ROLES, is_level, kind_of, role_of, told_apart, words
from enose.core.readers.log import Column, Log, Source
from enose.core.readers.recipe import NOTHING
from enose.core.readers.time_columns import Times, find_times, named_times

TAG_ROLES = (*NAMING_ROLES, "phase", "cycle", "sensor", "heater_step")
HELD_ROWS = 20
HEALTH_WORD = re.compile(r"\s*(ok|err|fail|lost|warn)", re.IGNORECASE)
_SWITCH = dict.fromkeys(["true", "on", "high", "open"], 1.0) | dict.fromkeys(
    ["false", "off", "low", "closed"], 0.0
)


class Roles(NamedTuple):
    readings: list[Column]
    times: list[Times]
    """The best first."""
    tags: dict[str, Column]
    empty_columns: list[str]
    names: list[str]


def sort_columns(log: Log) -> Roles:
    source, recipe = log.source, log.source.recipe
    names = told_apart([column.name for column in log.columns])
    columns = [
        _with_switches(replace(column, name=name)) for column, name in zip(log.columns, names, strict=True)
    ]
    columns, empty = _without_empty([c for c in columns if not _is_listed(c, recipe.ignore)], source)
    forced = [c for c in columns if _is_listed(c, [*recipe.gas, *recipe.ambient, *recipe.readback])]
    tags = _take_named_tags(columns, source)
    times, rest = _take_times([c for c in columns if not _is_among(c, [*forced, *tags.values()])], source)
    tags = _with_recognised_tags(tags, rest, source)
    readings = [c for c in columns if _is_among(c, [*forced, *rest]) and not _is_among(c, [*tags.values()])]
    if text := next((column for column in readings if not column.is_numeric), None):
        raise source.error(f"'{text.name}' holds text, so it cannot be a channel.")
    if not readings:
        raise NoReadings(f"{source.name} has only times and text. If not, give --time none.")
    return Roles(readings, times, tags, empty, names)


def _with_switches(column: Column) -> Column:
    """A valve that is logged as on and off reads 1 and 0."""
    if column.values.dtype != object or kind_of(column.name) != "readback":
        return column
    codes, states = pd.factorize(column.values)
    levels = [_SWITCH.get(state.strip().lower()) for state in states]
    return column if None in levels else replace(column, values=np.array(levels)[codes])


def _is_listed(column: Column, names: list[str]) -> bool:
    return any(column.name.casefold() == name.casefold() for name in names)


def _is_among(column: Column, others: list[Column]) -> bool:
    return id(column) in map(id, others)


def _without_empty(columns: list[Column], source: Source) -> tuple[list[Column], list[str]]:
    filled = {c.name: c for c in columns if c.is_numeric or any(str(cell).strip() for cell in c.values)}
    empty = [column.name for column in columns if column.name not in filled and column.is_named]
    if empty:
        source.note(f"Columns with nothing in them: {', '.join(empty)}.")
    return list(filled.values()), empty


def _column_named(name: str, columns: list[Column], source: Source) -> Column:
    for column in columns:
        if _is_listed(column, [name]):
            return column
    raise source.error(
        f"it has no column '{name}'. {choices_hint(name, (column.name for column in columns))}"
    )


def _take_named_tags(columns: list[Column], source: Source) -> dict[str, Column]:
    """Labels, domains and groups may also come from elsewhere, so their absence is no error yet."""
    tags = {}
    for role in TAG_ROLES:
        name = getattr(source.recipe, role)
        if name in (None, NOTHING):
            continue
        if role not in NAMING_ROLES or any(_is_listed(column, [name]) for column in columns):
            tags[role] = column = _column_named(name, columns, source)
            if role in NAMING_ROLES:
                tags.setdefault(column.name, column)
    return tags


def _take_times(columns: list[Column], source: Source) -> tuple[list[Times], list[Column]]:
    if (name := source.recipe.time) == NOTHING:
        return [], columns
    if name is None:
        found, rest = find_times(columns, source)
        return sorted(found, key=_fineness, reverse=True), rest
    column = _column_named(name, columns, source)
    others, rest = find_times([other for other in columns if other is not column and other.is_named], source)
    times = named_times(column, source)
    rest += [other for other in columns if other is not column and not other.is_named]
    return [times, *(other for other in others if other.is_dated)], rest


def _fineness(times: Times) -> tuple[bool, bool, int]:
    distinct = len(np.unique(times.seconds[:2000]))
    return distinct > 1, not times.doubt, distinct


def _with_recognised_tags(
    tags: dict[str, Column], columns: list[Column], source: Source
) -> dict[str, Column]:
    tags = dict(tags)
    if columns and not (last := columns[-1]).is_named and not last.is_numeric and source.recipe.label is None:
        distinct = {
            text
            for text, uses in Counter(last.values[:: len(last.values) // 200 + 1]).items()
            if text and uses > 1
        }
        if 1 < len(distinct) <= len(last.values) / 2 and not any(map(HEALTH_WORD.match, distinct)):
            source.note(f"The text in '{last.name}' was taken for labels. If not, give --label.")
            tags["label"], columns = last, columns[:-1]
    for column in columns:
        role = role_of(column.name) if column.is_named else None
        if (
            role in TAG_ROLES
            and role not in tags
            and getattr(source.recipe, role) is None
            and _can_be(role, column)
        ):
            tags[role] = column
        elif (
            not column.is_numeric
            or role == "concentration"
            or (role in TAG_ROLES and _can_be(role, column))
            or (len(columns) > 2 and _is_set_level(column))
        ):
            tags[f"logged {column.name}" if column.name in TAG_ROLES else column.name] = column
    gas = next((name for name in tags if name.casefold() == "gas"), None)
    if gas and "label" not in tags and source.recipe.label is None and not tags[gas].is_numeric:
        tags["label"] = tags[gas]
    return tags


def _is_set_level(column: Column) -> bool:
    """A column headed ppm may also be what a sketch works out from a sensor, but that does not hold still."""
    if not is_level(column.name) or len(early := column.values[:5000]) < HELD_ROWS:
        return False
    return HELD_ROWS * int(np.count_nonzero(np.diff(early))) <= len(early)


def _can_be(role: str, column: Column) -> bool:
    """Whether the values bear the heading out: `y` may be an axis, and `step` may count rows."""
    early = column.values[:5000]
    if column.is_numeric and not np.array_equal(early, np.round(early), equal_nan=True):
        return role == "label" and words(column.name) in ("label", "class")
    codes, distinct = pd.factorize(early)
    if role in ("sensor", "heater_step"):
        return 1 < len(distinct) <= len(early) / 2
    return (
        role in NAMING_ROLES
        or not column.is_numeric
        or 2 * int(np.count_nonzero(np.diff(codes))) <= len(early)
    )
