"""A delimited or fixed-width table's columns, and the judgement of whether one line is a row of it."""

import re
from collections import Counter
from dataclasses import dataclass, field

from enose.core.limits import MAX_LOG_COLUMNS
from enose.core.lines import PADDING, WHITESPACE, Skip, split_cells
from enose.core.readers.account import NoReadings, quoted
from enose.core.readers.header import find_header, is_numbered_header
from enose.core.readers.headings import NAMING_ROLES, name_and_unit, role_of
from enose.core.readers.log import Source
from enose.core.readers.numbers import Spelling, are_bare, are_like_names, find_spelling
from enose.core.readers.shapes import CellKind, Shape, cell_kind, is_comment
from enose.core.readers.text import Text

TOO_FEW, TOO_MANY, HEADER = "too few cells", "too many cells", "header"
_WORD = re.compile(r"\S+")


@dataclass
class Layout:
    delimiter: str
    kinds: list[CellKind]
    spelling: Spelling
    least_cells: int
    spans: list[tuple[int, int]]
    """Where each column stands, if the table is of fixed width."""
    is_bare: list[bool]
    names: list[str] = field(default_factory=list)
    units: list[str] = field(default_factory=list)

    def judge(self, line: str) -> tuple[list[str], list[str]] | str:
        """A row's cells, with those that should be numbers and are not blanked and listed; or why not."""
        if not line.strip(PADDING + ',;"' + self.delimiter):
            return Skip.BLANK
        if is_comment(line if self.kinds[0] == "text" else line.lstrip('"')):
            return Skip.COMMENT
        cells, width = self._cells(line), len(self.kinds)
        if not self.least_cells <= len(cells) <= width:
            if 2 * sum(cell_kind(cell) in ("number", "stamp") for cell in cells) < len(cells):
                return Skip.TEXT
            return TOO_FEW if len(cells) < width else TOO_MANY
        cells += [""] * (width - len(cells))
        readings, unreadable = 0, []
        for index, (cell, kind) in enumerate(zip(cells, self.kinds, strict=True)):
            if kind not in ("number", "stamp"):
                continue
            found = cell_kind(cell)
            if found == "text" and (index == 0 or kind == "stamp") and not re.search(r"\d", cell):
                return Skip.TEXT
            if kind == "stamp":
                readings += found == "stamp"
            elif found in ("blank", "missing"):
                readings += cell.strip().lower() in ("nan", "ovf")
                cells[index] = ""
            elif self.spelling.read(cell, self.is_bare[index]) is None:
                unreadable.append(cell)
                cells[index] = ""
            else:
                readings += 1
        return (cells, unreadable) if readings > len(unreadable) else Skip.TEXT

    def _cells(self, line: str) -> list[str]:
        cells = split_cells(line := line.rstrip("\r"), self.delimiter)
        while len(cells) > len(self.kinds) and not cells[-1].strip():
            cells.pop()
        if self.spans and len(self.spans) / 2 <= len(cells) < len(self.spans):
            return _by_position(line, self.spans) or cells
        return cells


def _by_position(line: str, spans: list[tuple[int, int]]) -> list[str] | None:
    """A fixed-width row with gaps. One that merely stops early was cut."""
    cells = [""] * len(spans)
    for word in _WORD.finditer(line):
        at = [i for i, (start, stop) in enumerate(spans) if word.start() == start or word.end() == stop]
        if len(at) != 1:
            return None
        cells[at[0]] = word[0]
    return cells if cells[-1] or len(line) >= spans[-1][1] else None


def find_layout(shape: Shape, data: Text, source: Source) -> tuple[Layout, list[tuple[str, str]], int]:
    """The layout, the lines above the first row with the reason for each, and that row's offset."""
    columns = list(zip(*shape.rows, strict=True))
    if len(columns) > MAX_LOG_COLUMNS:
        raise source.error(f"it has {len(columns):,} columns; the limit is {MAX_LOG_COLUMNS:,}.")
    kinds = [_column_kind(column) for column in zip(*shape.kinds, strict=True)]
    if "number" not in kinds:
        raise NoReadings(f"{source.name} has no column of numbers.")
    numeric = [column for column, kind in zip(columns, kinds, strict=True) if kind == "number"]
    least = max(index for index, kind in enumerate(kinds) if kind != "blank") + 1
    spelling = find_spelling(numeric, source, shape.delimiter)
    layout = Layout(shape.delimiter, kinds, spelling, least, _spans(shape), list(map(are_bare, columns)))
    above, offset = _preamble(layout, data)
    layout.names, layout.units, used = find_header([line for line, _ in above], kinds, shape.delimiter)
    if not used and is_numbered_header(
        split_cells((first := _line_at(data, offset)).rstrip("\r"), shape.delimiter)
    ):
        used, offset = [len(above)], offset + len(first.encode()) + 1
        above.append((first, HEADER))
    if layout.names and len(layout.names) < least:
        _fit_short_header(layout, shape, source)
    elif not used and above and not source.recipe.delimiter:
        _refuse_split_column(above[-1][0], shape, source)
    if shape.delimiter != WHITESPACE:
        kinds += ["blank"] * (len(layout.names) - len(kinds))
    for index, name in enumerate(layout.names[: len(columns)]):
        if role_of(name) in NAMING_ROLES and are_like_names(columns[index]):
            kinds[index] = "text"
    return layout, [(line, HEADER if i in used else why) for i, (line, why) in enumerate(above)], offset


def _column_kind(cells: tuple[CellKind, ...]) -> CellKind:
    counts = Counter(cells)
    words = counts["text"] + counts["crowded"]
    if counts["stamp"] > max(counts["number"], words):
        return "stamp"
    if words > counts["number"] + counts["missing"]:
        return "text"
    return "blank" if counts["blank"] + words == len(cells) else "number"


def _spans(shape: Shape) -> list[tuple[int, int]]:
    if shape.delimiter != WHITESPACE or not all("  " in line for line in shape.lines):
        return []
    rows = [[word.span() for word in _WORD.finditer(line)] for line in shape.lines]
    if any(len(row) != len(shape.rows[0]) for row in rows):
        return []
    spans = []
    for column in zip(*rows, strict=True):
        starts, stops = map(set, zip(*column, strict=True))
        if len(starts) > 1 and len(stops) > 1:
            return []
        spans.append((min(starts), max(stops)))
    return spans


def _line_at(data: Text, offset: int) -> str:
    stop = data.find(b"\n", offset)
    return data[offset : stop if stop >= 0 else None].decode()


def _preamble(layout: Layout, data: Text) -> tuple[list[tuple[str, str]], int]:
    above, offset = [], 0
    while offset < len(data):
        verdict = layout.judge(line := _line_at(data, offset))
        if not isinstance(verdict, str):
            if not verdict[1] or not _names_a_role(line, layout.delimiter):
                break
            verdict = Skip.TEXT
        above.append((line.rstrip("\r"), verdict))
        offset += len(line.encode()) + 1
    return above, offset


def _names_a_role(line: str, delimiter: str) -> bool:
    return any(role_of(name_and_unit(cell)[0]) for cell in split_cells(line, delimiter) if cell.strip())


def _fit_short_header(layout: Layout, shape: Shape, source: Source) -> None:
    firsts = [int(row[0]) for row in shape.rows if row[0].isascii() and row[0].isdigit()]
    if len(layout.names) == layout.least_cells - 1 and firsts[:2] == [1, 2] and not role_of(layout.names[0]):
        layout.names, layout.units = (
            ["", *layout.names],
            ["", *layout.units],
        )  # R numbers rows under no heading
        return
    has_groups = any(re.search(r"(^|,)\d{1,3},0\d\d\.", line) for line in shape.lines)
    if shape.delimiter == "," and not source.recipe.delimiter and (has_groups or not _has_points(shape)):
        raise source.error(
            f"rows such as {quoted(shape.lines[0])} have more cells than the header has names. If commas "
            "stand inside the numbers, save it with semicolons between cells; if not, give --delimiter ,"
        )
    source.note(
        f"The header names {len(layout.names)} columns and the rows have {layout.least_cells}; names were "
        "given from the left. --channels renames them."
    )


def _refuse_split_column(heading: str, shape: Shape, source: Source) -> None:
    is_pair = shape.delimiter == "," and all(re.fullmatch(r"-?\d+,\d+", line) for line in shape.lines)
    if is_pair and re.fullmatch(r"\w+", heading):
        raise source.error(
            f"{quoted(shape.lines[0])} may be one number or two. "
            "Give --decimal , for one, or --delimiter , for two."
        )


def _has_points(shape: Shape) -> bool:
    return any("." in cell and cell_kind(cell) == "number" for row in shape.rows for cell in row)
