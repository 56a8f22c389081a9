"""Lines that are known to be rows, as columns of values. This is where pandas parses."""

import io
import re
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from enose.core.arrays import Array, Mask
from enose.core.lines import WHITESPACE, is_unit
from enose.core.readers.dates import read_plain_stamps
from enose.core.readers.headings import is_level, role_of
from enose.core.readers.layout import Layout
from enose.core.readers.log import Source
from enose.core.readers.numbers import to_numbers
from enose.core.readers.shapes import Shape
from enose.core.readers.text import Text
from enose.core.readers.window import Window

Table = list[Array]
"""Columns as pandas parsed them, with numbers as floats."""

_PLAIN_STAMP = re.compile(r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(\.\d{1,9})?Z?")


class RowParser:
    def __init__(self, layout: Layout, shape: Shape, source: Source) -> None:
        self.layout, self.source = layout, source
        self.units = [*layout.units, *[""] * len(layout.kinds)][: len(layout.kinds)]
        self.numeric = [index for index, kind in enumerate(layout.kinds) if kind == "number"]
        self.missing_words = {
            row[index]
            for row, kinds in zip(shape.rows, shape.kinds, strict=True)
            for index in self.numeric
            if kinds[index] in ("missing", "blank")
        }
        # Times and tags need double precision; readings do not, and take half the memory without it.
        chosen = {value.casefold() for _, value in source.recipe if isinstance(value, str)}
        self.readings = {
            index
            for index, name in enumerate(layout.names)
            if not (role_of(name) or is_level(name)) and name.casefold() not in chosen
        }
        self.endings: dict[int, str] = {}
        for index in (index for index in self.numeric if not layout.is_bare[index]):
            ending, *others = {row[index].strip().lstrip("-+0123456789.,") for row in shape.rows}
            if not others and is_unit(ending.strip()) and self.units[index] in ("", ending.strip()):
                self.endings[index], self.units[index] = ending, ending.strip()
        # As bytes, stamps take half the time that they take as Python strings.
        self.dtypes = {
            index: "S40"
            if kind == "stamp" and all(_PLAIN_STAMP.fullmatch(row[index]) for row in shape.rows)
            else "O"
            for index, kind in enumerate(layout.kinds)
            if kind != "number"
        }
        is_bare = all(layout.is_bare[index] for index in self.numeric)
        self.expects_only_numbers = (
            is_bare and not self.missing_words and layout.kinds[-1] in ("number", "text")
        )

    def clean_table(self, data: Text, start: int, end: int) -> Table | None:
        """None unless every line is a full row of plain numbers. Safe to call from several threads."""
        window, width = Window(data, start, end, self.layout.delimiter), len(self.units)
        floats = {index: "f4" if index in self.readings else "f8" for index in self.numeric}
        try:
            with np.errstate(over="ignore"):
                table = self._parsed(window, dtype=self.dtypes | floats, na_filter=False)
        except ValueError:
            return None
        # pandas parses a piece at a time, and lets extra cells pass on the first line of each.
        if (len(table[0]), len(table), window.cells) != (window.lines, width, window.lines * width):
            return None
        return None if self.layout.kinds[-1] == "text" and (table[-1] == "").any() else table

    def table(self, text: bytes, rows: int, has_blanked_cells: bool) -> Table | None:
        """None if there are no rows. Safe to call from several threads."""
        if not rows:
            return None
        missing_words = sorted(self.missing_words | {""}) if self.missing_words or has_blanked_cells else []
        table = self._table_without_units(text, rows, missing_words) if self.endings else None
        if table is None:
            table = self._table(text, missing_words)
        if len(table[0]) != rows:
            raise self.source.error("stray quotes or control characters keep its rows from being told apart.")
        return table

    def _table_without_units(self, text: bytes, rows: int, missing_words: list[str]) -> Table | None:
        """Blanking the usual units out is quick. None if they may also stand anywhere else."""
        has_words = any(kind in ("text", "blank") for kind in self.layout.kinds)
        codes = np.frombuffer(text, np.uint8).copy()
        for ending, columns in sorted(Counter(self.endings.values()).items(), key=lambda item: -len(item[0])):
            found = _blank_out(ending.encode(), codes)
            if found > rows * columns or (has_words and found < rows * columns):
                return None
        table = self._table(codes.tobytes(), missing_words)
        return table if all(table[index].dtype.kind == "f" for index in self.endings) else None

    def columns(self, table: Table | None) -> tuple[list[Array], Mask]:
        """The columns, and the rows in which a number could not be read. Call it in the order of the file."""
        if table is None:
            kinds = {None: "f8", "O": "O", "S40": "datetime64[us]"}
            empty = [np.empty(0, kinds[self.dtypes.get(index)]) for index in range(len(self.units))]
            return empty, np.zeros(0, bool)
        columns, is_text = [], np.zeros(len(table[0]), dtype=bool)
        for index, values in enumerate(table):
            if self.dtypes.get(index) == "S40":
                values = read_plain_stamps(values.astype("S40", copy=False), self.source)
            elif index not in self.dtypes and values.dtype.kind != "f":
                self.missing_words |= {"", "nan"} & set(values[:100_000].tolist())
                values, self.units[index], failed = to_numbers(
                    values, self.layout.spelling, self.units[index], self.layout.is_bare[index], self.source
                )
                values, is_text = self._as_floats(index, values), is_text | failed
            columns.append(values)
        return columns, is_text

    def _table(self, text: bytes, missing_words: list[str]) -> Table:
        return self._parsed(
            io.BytesIO(text),
            names=range(len(self.units)),
            index_col=False,
            dtype=self.dtypes or None,
            na_filter=bool(missing_words),
            na_values=dict.fromkeys(self.numeric, missing_words) if missing_words else None,
            low_memory=False,
        )

    def _parsed(self, file: io.BytesIO | Window, **options: Any) -> Table:
        table = pd.read_csv(
            file,
            sep=r"\s+" if self.layout.delimiter == WHITESPACE else self.layout.delimiter,
            header=None,
            decimal=self.layout.spelling.decimal,
            keep_default_na=False,
            **options,
        )
        return [self._as_floats(index, column.to_numpy()) for index, column in table.items()]

    def _as_floats(self, index: int, values: Array) -> Array:
        if values.dtype.kind not in "fiu":
            return values
        with np.errstate(over="ignore"):
            return values.astype(np.float32 if index in self.readings else float, copy=False)


def _blank_out(word: bytes, codes: Array) -> int:
    """Puts spaces in its place, and counts. Unlike `bytes.replace`, it lets other threads run."""
    starts = np.flatnonzero(codes[len(word) - 1 :] == word[-1])
    for offset, code in enumerate(word[:-1]):
        starts = starts[codes[starts + offset] == code]
    codes[starts[:, None] + np.arange(len(word))] = ord(" ")
    return len(starts)
