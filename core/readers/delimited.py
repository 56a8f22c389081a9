"""Delimited and fixed-width tables, with or without a header."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from enose.core.arrays import Array
from enose.core.lines import Skip, is_unit, split_cells
from enose.core.readers.account import NoReadings, quoted
from enose.core.readers.blocks import BlockReader
from enose.core.readers.endings import CUT_OFF, is_cut_short
from enose.core.readers.header import find_header
from enose.core.readers.headings import name_and_unit, role_of
from enose.core.readers.layout import HEADER, TOO_FEW, Layout, find_layout
from enose.core.readers.log import Column, Log, Source
from enose.core.readers.numbers import numeric_if_possible
from enose.core.readers.shapes import Shape
from enose.core.readers.text import Text

TAIL_BYTES = 2**14
_SUMMARY = re.compile(
    r'(?:^|[,;\t| ])"?((grand )?totals?|sum|summe|mean|average|avg|median|min|max|std|stdev)'
    r':?"?($|[,;\t\r| ])',
    re.I,
)


def read_delimited(source: Source, data: Text, shape: Shape) -> Log:
    layout, above, start = find_layout(shape, data, source)
    for number, (line, reason) in enumerate(above, 1):
        if reason != HEADER:
            source.leave_out("lines", reason, where=f"line {number}: {quoted(line)}")
    marks = [(0, line) for line, reason in above if reason not in (HEADER, Skip.BLANK)]
    reader = BlockReader(layout, shape, source)
    parts, rows, line_number = [], 0, len(above) + 1
    for block in reader.blocks(data, start, _body_end(data, start, layout, source)):
        reader.count_left_out(block, line_number)
        marks += [(rows + before, line) for _, before, line, why in block.others if why != Skip.BLANK]
        parts.append(block.columns)
        rows, line_number = rows + len(block.columns[0]), line_number + block.lines
    if not rows:
        raise NoReadings(f"{source.name} has no rows of readings.")
    names = _names(layout, [line for row, line in marks if row], reader.parser.units, source)
    columns = []
    for index, (name, unit, values) in enumerate(
        zip(names, reader.parser.units, _joined(parts, rows), strict=False)
    ):
        column = Column(name or f"column {index + 1}", values, unit, is_named=bool(name))
        columns.append(column if column.is_numeric else _text_column(column, layout, index, source))
    return Log(source, columns if layout.names else _named_by_neighbours(columns), marks)


def _joined(parts: list[list[Array]], rows: int) -> Iterator[Array]:
    """The readings become the rows of one array, which can then serve as the signal."""
    room = iter(np.empty((sum(values.dtype == np.float32 for values in parts[0]), rows), np.float32))
    for _ in range(len(parts[0])):
        pieces = [part.pop(0) for part in parts]
        yield np.concatenate(pieces, out=next(room) if pieces[0].dtype == np.float32 else None)


def _body_end(data: Text, start: int, layout: Layout, source: Source) -> int:
    """The offset of a last line that was cut off, or of a spreadsheet's totals below the rows."""
    opening = max(
        start, data.rfind(b"\n", 0, max(0, len(data) - max(TAIL_BYTES, 64 * len(layout.kinds)))) + 1
    )
    *lines, last = data[opening:].decode().split("\n")
    end = len(data)
    if last.strip() and _is_cut_off(last, lines[-60:], layout):
        source.leave_out("lines", CUT_OFF, where=f"the last line: {quoted(last)}")
        end, last = end - len(last.encode()), ""
    lines, position, totals = [*lines, last], end + 1, []
    while lines and (_SUMMARY.search(lines[-1]) or not lines[-1].strip(" \t\r,;")):
        position -= len(lines[-1].encode()) + 1
        totals.append(lines.pop())
    if not any(map(_SUMMARY.search, totals)) or not lines or any(map(_SUMMARY.search, lines[-20:])):
        return end
    if sum(bool(line.strip(" \t\r,;")) for line in totals) > 8:
        return end  # a label, such as "max"
    for line in filter(None, totals):
        source.leave_out("lines", "totals" if line.strip(" \t\r,;") else Skip.BLANK, where=quoted(line))
    return position


def _is_cut_off(line: str, above: list[str], layout: Layout) -> bool:
    if isinstance(verdict := layout.judge(line), str):
        return verdict == TOO_FEW
    last = layout.least_cells - 1
    if len(cells := split_cells(line, layout.delimiter)) != last + 1:
        return False
    rows = [row[0] for row in map(layout.judge, above) if not isinstance(row, str)]
    earlier = [row[last] for row in rows if row[last] or not cells[last].strip()]
    return bool(verdict[1]) or is_cut_short(cells[last], earlier)


def _names(layout: Layout, later_lines: list[str], units: list[str], source: Source) -> list[str]:
    """A capture that began before the board was reset has its header further down."""
    names = layout.names
    for line in dict.fromkeys(later_lines):
        if line.startswith("#") or layout.delimiter not in line:
            continue
        cells = [name_and_unit(cell)[0] for cell in split_cells(line, layout.delimiter)]
        if len(cells) != len(layout.kinds) or layout.judge(line) != Skip.TEXT:
            continue
        if not names and (layout.delimiter != " " or all(role_of(c) or c[-1:].isdigit() for c in cells)):
            names, stated, _ = find_header([line], layout.kinds, layout.delimiter)
            units[: len(stated)] = [own or unit for own, unit in zip(units, stated, strict=False)]
        elif cells != names and sorted(cells) == sorted(names):
            raise source.error(f"a second header, {quoted(line)}, has another order. Split the file there.")
    return [*names, *[""] * len(layout.kinds)]


def _text_column(column: Column, layout: Layout, index: int, source: Source) -> Column:
    if layout.kinds[index] != "blank":
        return column
    column.values = np.where(pd.isna(column.values), "", column.values)
    return numeric_if_possible(column, layout.spelling, source)


def _named_by_neighbours(columns: list[Column]) -> list[Column]:
    """In 'MQ2,62,MQ3,48' each word names the number after it."""
    words = [_only_word(column.values) for column in columns[:-1]]
    naming = [index for index, word in enumerate(words) if word and columns[index + 1].is_numeric]
    if len(naming) < 2:
        return columns
    for index in naming:
        columns[index + 1].name, columns[index + 1].is_named = words[index].rstrip(":= "), True
    return [column for index, column in enumerate(columns) if index not in naming]


def _only_word(values: Array) -> str:
    is_constant = values.dtype == object and (values == values[0]).all()
    return str(values[0]).strip() if is_constant and not is_unit(str(values[0])) else ""
