"""A table saved on its side: a row for each sensor, which its first cell names."""

from dataclasses import replace

import numpy as np

from enose.core.readers.headings import name_and_unit, role_of
from enose.core.readers.log import Column, Log
from enose.core.readers.shapes import cell_kind


def upright(log: Log) -> Log:
    first, *rest = log.columns
    if not _is_sideways(log):
        return log
    log.source.note("Each row was taken for a channel. If each is a sample, give --cut rows.")
    headings = [str(cell).strip() for cell in first.values]
    if role_of(headings[0]) in ("counter", "sensor"):  # the corner above the names
        headings[0] = "time"
    table = np.array([column.values for column in rest]).T
    named = zip(map(name_and_unit, headings), table, strict=True)
    return replace(log, columns=[Column(name, values, unit) for (name, unit), values in named], marks=[])


def _is_sideways(log: Log) -> bool:
    first, *rest = log.columns
    if log.source.recipe.cut == "rows" or first.values.dtype != object or not 1 < len(log) < len(rest) / 2:
        return False
    names = [str(cell) for cell in first.values]
    has_names = len(set(names)) == len(names) and all(cell_kind(name) == "text" for name in names[1:])
    return has_names and all(column.is_numeric and not (column.is_named or column.unit) for column in rest)
