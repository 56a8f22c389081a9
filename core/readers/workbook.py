"""Excel workbooks, as rows of text."""

import datetime
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from typing import Any

from enose.core.errors import choices_hint
from enose.core.limits import MAX_DOCUMENT_BYTES, MAX_LOG_COLUMNS, MAX_WORKSHEET_CELLS
from enose.core.readers.log import Source

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
EXCEL_ROWS = 2**20
_LIKE_THOUSANDS = re.compile(r"-?\d{1,3}\.\d{3}")
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, LookupError, SyntaxError, TypeError, OSError)


def worksheets(source: Source) -> dict[str, list[list[Any]]]:
    """The cells of each visible sheet, or of the one that the recipe names. Formulas give their results."""
    import openpyxl

    try:
        with zipfile.ZipFile(source.path) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        if unpacked > MAX_DOCUMENT_BYTES:
            raise source.error(
                f"it unpacks to more than {MAX_DOCUMENT_BYTES >> 20} MiB, the limit for a workbook. "
                "Save it as CSV."
            )
        with warnings.catch_warnings(action="ignore"), source.path.open("rb") as file:
            sheets = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets
            wanted = chosen_parts(source, [sheet.title for sheet in sheets])
            return {
                sheet.title: list(_rows(sheet, source))
                for sheet in sheets
                if sheet.title in wanted and (sheet.sheet_state == "visible" or len(wanted) == 1)
            }
    except _DAMAGE as error:
        raise source.error(f"not an xlsx workbook, or a damaged one ({error}).") from error


def chosen_parts(source: Source, titles: list[str]) -> list[str]:
    if (wanted := source.recipe.worksheet) is not None and wanted not in titles:
        raise source.error(f"it has no sheet or group '{wanted}'. {choices_hint(wanted, titles)}")
    return titles if wanted is None else [wanted]


def _rows(sheet: Any, source: Source) -> Iterator[list[Any]]:
    sheet.reset_dimensions()  # the stated size is often wrong
    filled_rows, width = 0, 0
    for number, row in enumerate(sheet.iter_rows(values_only=True), 1):
        if number > EXCEL_ROWS:
            raise source.error(f"it goes on past row {EXCEL_ROWS:,}, the last that a worksheet can have.")
        cells = list(row)
        while cells and cells[-1] is None:
            cells.pop()
        if len(cells) > MAX_LOG_COLUMNS:
            raise source.error(f"it has {len(cells):,} columns; the limit is {MAX_LOG_COLUMNS:,}.")
        filled_rows, width = filled_rows + bool(cells), max(width, len(cells))
        if filled_rows * width > MAX_WORKSHEET_CELLS:
            raise source.error(
                f"its {width:,} columns span more than {MAX_WORKSHEET_CELLS:,} cells, the limit. "
                "Delete any stray cell far to the right, or save it as CSV."
            )
        yield cells


def cell_text(cell: Any) -> str:
    """A cell as it would be typed."""
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() else repr(cell)
    if isinstance(cell, datetime.datetime):
        return cell.isoformat(" ")
    return "" if cell is None else " ".join(str(cell).split())


def as_tabbed_text(rows: list[list[Any]]) -> bytes:
    """The sheet as a delimited log. A true number is written so that no point in it looks like grouping."""

    def spelt(cell: Any) -> str:
        text = cell_text(cell).replace('"', "'")
        return f"{text}0" if isinstance(cell, float) and _LIKE_THOUSANDS.fullmatch(text) else text

    width = max(map(len, rows), default=0)
    lines = ("\t".join(map(spelt, row)) + "\t" * (width - len(row)) if row else "" for row in rows)
    return "\n".join([*lines, ""]).encode(errors="replace")
