"""A sample sheet, CSV or xlsx, as a table of text."""

import csv
import io
import math
import re
import unicodedata
from collections import Counter
from pathlib import Path

import pandas as pd

from enose.core.errors import InputError
from enose.core.limits import MAX_SHEET_BYTES, MAX_SHEET_LINES
from enose.core.readers.account import Account, quoted
from enose.core.readers.dates import as_iso_dates
from enose.core.readers.headings import role_of, words
from enose.core.readers.log import Source
from enose.core.readers.numbers import Spelling
from enose.core.readers.recipe import Recipe
from enose.core.readers.text import read_utf8, refuse_large, with_plain_line_ends
from enose.core.readers.workbook import WORKBOOK_SUFFIXES, cell_text, worksheets
from enose.core.spreadsheets import unguarded

FILE_HEADINGS = frozenset(["file", "filename", "file name", "file_name", "path", "folder"])
KEY_HEADINGS = FILE_HEADINGS | {"label"}
HEADER_WITHIN_ROWS = 50
_DECIMAL_COMMA = re.compile(r"-?\d+,(\d{1,2}|\d{4,})|-?0,\d+")
_POINTED_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}(\.\d{3})+")
_AMOUNT = re.compile(r"\b(ppm|ppb|conc|concentration)\b")
_CLOSING_ROW = re.compile(r"(grand )?totals?:?|sum|```", re.IGNORECASE)


def read_sample_sheet(path: Path, recipe: Recipe | None = None) -> pd.DataFrame:
    """Every cell is a string, empty where blank. Titles, empty rows and empty columns are passed over."""
    if not path.is_file():
        raise InputError(f"{path}: no such file.")
    refuse_large(path, MAX_SHEET_BYTES, "a sample sheet")
    source = Source(path, str(path), recipe or Recipe(), Account())
    rows = _workbook_rows(source) if path.suffix.lower() in WORKBOOK_SUFFIXES else _text_rows(source)
    numbered = [(number, list(map(_tidied, row))) for number, row in enumerate(rows, 1)]
    numbered = [(number, row) for number, row in numbered if any(row)]
    if not numbered:
        raise source.error("the sample sheet is empty.")
    at = _header_row([row for _, row in numbered[:HEADER_WITHIN_ROWS]])
    header, body = numbered[at][1], [entry for entry in numbered[at + 1 :] if entry[1] != numbered[at][1]]
    if body and _CLOSING_ROW.fullmatch(next(filter(None, body[-1][1]))):
        body.pop()
    if body and all(re.fullmatch(r"[(\[].*[)\]]|-*", cell) for cell in body[0][1]):
        body.pop(0)  # units
    for number, row in body:
        if stray := next(filter(None, row[len(header) :]), None):
            raise source.error(
                f"row {number} has {quoted(stray)} beyond the last heading. Put text with commas in quotes."
            )
    named = [index for index, heading in enumerate(header) if heading]
    columns = {
        index: _plainly_spelt(
            header[index], [row[index] if index < len(row) else "" for _, row in body], source
        )
        for index in named
    }
    return pd.DataFrame(columns, dtype=object).set_axis([header[index] for index in named], axis=1)


def _plainly_spelt(heading: str, cells: list[str], source: Source) -> list[str]:
    """Dates as 2031-04-28 and amounts as 1200.5, where they can be read only one way."""
    if words(heading) == "day" or role_of(heading) == "time":
        return as_iso_dates(cells, source)
    if not _AMOUNT.search(words(heading)):
        return cells
    read = {cell: Spelling().read(cell) for cell in set(cells)}
    spelt = {cell: f"{v[0]:.15g} {v[1]}".strip() for cell, v in read.items() if v and not math.isnan(v[0])}
    return [spelt.get(cell, cell) for cell in cells]


def _tidied(cell: str) -> str:
    return unguarded(unicodedata.normalize("NFC", " ".join(cell.replace("\0", "").split())))


def _has_key(row: list[str]) -> bool:
    return any(cell.strip().casefold() in KEY_HEADINGS for cell in row)


def _header_row(rows: list[list[str]]) -> int:
    """The fullest row with a known heading, or else the first that is as full as most."""
    filled = [sum(map(bool, row)) for row in rows]
    if keyed := [index for index, row in enumerate(rows) if _has_key(row)]:
        return max(keyed, key=filled.__getitem__)
    usual = Counter(filled).most_common(1)[0][0]
    return next(index for index, count in enumerate(filled) if count >= usual)


def _workbook_rows(source: Source) -> list[list[str]]:
    sheets = [
        [[cell_text(cell).removesuffix(" 00:00:00") for cell in row] for row in rows]
        for rows in worksheets(source).values()
        if any(rows)
    ]
    keyed = [rows for rows in sheets if any(map(_has_key, rows[:HEADER_WITHIN_ROWS]))]
    if len(keyed) > 1:
        raise source.error(f"{len(keyed)} of its sheets list samples. Keep one, or save that one as CSV.")
    return next(iter(keyed or sheets), [])


def _text_rows(source: Source) -> list[list[str]]:
    text = with_plain_line_ends(read_utf8(source)).decode()
    if (lines := text.count("\n")) > MAX_SHEET_LINES:
        raise source.error(f"it has {lines:,} lines; the limit for a sample sheet is {MAX_SHEET_LINES:,}.")
    opening = text[:65536].split("\n")[:HEADER_WITHIN_ROWS]

    def fit(delimiter: str) -> tuple[bool, int]:
        rows = [[cell.strip('" ') for cell in line.split(delimiter)] for line in opening if delimiter in line]
        return any(map(_has_key, rows)), len(rows)

    delimiter = max("\t;,|", key=fit)
    if not fit(delimiter)[0] and _has_key(opening):
        delimiter = "\t"  # a single column, whose cells may hold commas
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=False)
    try:
        rows = list(reader)
    except csv.Error as error:
        raise source.error(f"line {reader.line_num} cannot be read ({error}).") from error
    if text.count('"') % 2 and any("\n" in cell for cell in rows[-1]):
        raise source.error(f"a quote opens in row {len(rows)} and never closes.")
    if delimiter == "," or not any(_DECIMAL_COMMA.fullmatch(cell) for row in rows for cell in row):
        return rows
    return [list(map(_with_decimal_point, row)) for row in rows]


def _with_decimal_point(cell: str) -> str:
    """In a sheet that has decimal commas, 1.200 is over a thousand."""
    if _POINTED_THOUSANDS.fullmatch(cell):
        return cell.replace(".", "")
    return cell.replace(",", ".") if _DECIMAL_COMMA.fullmatch(cell) else cell
