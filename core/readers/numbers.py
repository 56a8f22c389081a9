"""Cells as numbers, however the file spells them, and the units that come with them."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from enose.core.arrays import Array, Floats, Mask
from enose.core.lines import parse_cell
from enose.core.readers.account import quoted
from enose.core.readers.log import Column, Source
from enose.core.readers.shapes import number_form

_MARKED = re.compile(r"[-+−]?(\d+(?:[.,]\d+)+)(?:[eE][-+]?\d+)?\s*[^\d.,:/-]*")
_PLAIN = re.compile(r"-?[0-9]+(?:\.[0-9]+)?")
_EITHER = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = re.compile(r"([-+−]?[1-9]\d{0,2}([., '’])\d{3}(?:\2\d{3})*)(?!\2)([.,]\d+)?(?![\d.,eE])(.*)")
_NEGATIVE = re.compile(r"\(([\d., ]+)\)|([\d., ]*\d)-")
_SHORTENED = re.compile(r"\s*([-\d.,]*\d) ?([kM])\s*")  # 4.7k, which on a live wire could be noise
_PREFIXED = re.compile(r"([nuµμmhkKMG]?) ?((?i:ohms?|Ω|volts?|V|A|Pa))")
_PREFIXES = {
    "n": 1e-9,
    "u": 1e-6,
    "μ": 1e-6,
    "m": 1e-3,
    "": 1,
    "h": 100,
    "k": 1e3,
    "K": 1e3,
    "M": 1e6,
    "G": 1e9,
}
_BASES = {"ohms": "ohm", "ω": "ohm", "volt": "v", "volts": "v"}
_OTHER_UNITS = {"ppb": ("ppm", 1e-3), "mbar": ("pa", 100.0), "bar": ("pa", 1e5), "%rh": ("%", 1.0)}
_OTHER_UNITS |= dict.fromkeys(["°c", "oc", "*c", "degc", "c"], ("°c", 1.0))


@dataclass(frozen=True)
class Spelling:
    """A file's decimal mark, and what '1.234' or '1,234' means when written with the other mark."""

    decimal: str = "."
    other_mark: str = "unknown"  # or "thousands", or "decimal"

    def read(self, cell: str, is_bare: bool = False) -> tuple[float, str] | None:
        """A cell's value and unit, or None if it is text. Among bare numbers, 12A is garbled, not amps."""
        read = parse_cell(cell, self.decimal) or self._read_unusual(cell)
        if read is None and not is_bare and (short := _SHORTENED.fullmatch(cell)):
            return parse_cell(f"{short[1]} {short[2]}", self.decimal)
        return None if read and is_bare and len(read[1]) == 1 else read

    def _read_unusual(self, cell: str) -> tuple[float, str] | None:
        cell = unicodedata.normalize("NFKC", cell).strip(" \0'")
        if negative := _NEGATIVE.fullmatch(cell):
            cell = f"-{negative[1] or negative[2]}"
        if grouped := _GROUPED.fullmatch(cell):
            whole, mark, fraction, unit = grouped.groups("")
            is_plain = bool(fraction) or mark not in ".," or whole.count(mark) > 1
            if is_plain or (mark != self.decimal and self.other_mark == "thousands"):
                return parse_cell(whole.replace(mark, "") + fraction.replace(",", ".") + unit)
            if mark != self.decimal and self.other_mark == "unknown":
                return None
        return parse_cell(cell, ".") or parse_cell(cell, ",")


def find_spelling(columns: Iterable[Iterable[str]], source: Source, delimiter: str = "") -> Spelling:
    """From sample cells. A file whose numbers could all be read two ways is refused."""
    if source.recipe.decimal:
        return Spelling(source.recipe.decimal, "thousands")
    sure: dict[str, int] = {".": 0, ",": 0}
    unsure: dict[str, str] = {}
    beside_hundreds = False
    for column in columns:
        cells, has_unsure = list(column), False
        forms = re.sub(r"(?<=\d)0", "1", number_form("\0".join(cells))).split("\0")
        cells = [cell.strip() for cell in dict(zip(forms, cells, strict=False)).values()]
        for match in filter(None, map(_MARKED.fullmatch, cells)):
            last = max(".,", key=match[1].rfind)
            if _EITHER.fullmatch(match[1]) and "e" not in match[0].lower():
                unsure[last], has_unsure = match[0], True
            elif match[1].count(last) == 1:
                sure[last] += 1
        beside_hundreds |= has_unsure and any(len(cell) == 3 and cell.isdigit() for cell in cells)
    if any(sure.values()):
        decimal, other = sorted(sure, key=sure.__getitem__, reverse=True)
        return Spelling(decimal, "decimal" if sure[other] else "thousands" if other in unsure else "unknown")
    if "," in unsure and delimiter == ";" and len(unsure) == 1 and not beside_hundreds:
        source.note(f"The comma in {quoted(unsure[','])} was read as a decimal mark. If not: --decimal .")
        return Spelling(",")
    if "," in unsure or (unsure and beside_hundreds and delimiter != ","):
        raise source.error(
            f"{quoted(unsure.get(',') or unsure['.'])} may have decimals or thousands. Give the decimal "
            "mark: --decimal . or --decimal ,"
        )
    return Spelling()


def are_like_names(cells: Iterable[str]) -> bool:
    """Whether a column that may hold labels keeps its spelling: 007 is not 7, nor is 0.1M a resistance."""
    return not any("." in cell and not _SHORTENED.fullmatch(cell) for cell in cells)


def are_bare(cells: Iterable[str]) -> bool:
    """Whether a sample of a column, but for a stray cell, has no units."""
    endings = [bare for cell in cells if (bare := cell.rstrip()[-1:].isdigit()) or re.search(r"\d", cell)]
    return len(endings) > 4 and endings.count(False) <= 1


def to_numbers(
    cells: Array, spelling: Spelling, unit: str, is_bare: bool, source: Source
) -> tuple[Floats, str, Mask]:
    """The values in one unit, that unit, and which cells are no number. `unit` is the one so far, if any."""
    is_plain = spelling.decimal == "."
    if is_plain and (plain := _if_all_plain(cells)) is not None:
        return plain, unit, np.zeros(len(cells), dtype=bool)
    codes, distinct = pd.factorize(cells)
    values, is_text = np.full(len(distinct) + 1, np.nan), np.zeros(len(distinct) + 1, dtype=bool)
    for index, cell in enumerate(distinct.tolist()):
        if is_plain and _PLAIN.fullmatch(cell := str(cell)):
            values[index] = float(cell)
        elif (read := spelling.read(str(cell), is_bare)) is None:
            is_text[index] = True
        elif read[1] in ("", unit := unit or read[1]):
            values[index] = read[0]
        elif factor := unit_factor(read[1], unit):
            values[index] = read[0] * factor
        else:
            raise source.error(f"{quoted(cell)} is in a column of {unit}. Give each column one unit.")
    return values[codes], unit, is_text[codes]


def _if_all_plain(cells: Array) -> Floats | None:
    """Python reads more than we do (1_000, say), so the cells may hold only digits, points and signs."""
    try:
        if "".join(cells.tolist()).encode().translate(None, b"0123456789.-"):
            return None
        return np.where(cells == "", "nan", cells).astype(float)
    except (TypeError, ValueError):  # not all strings, or such as 1.2.3
        return None


def numeric_if_possible(column: Column, spelling: Spelling, source: Source) -> Column:
    """A column of text as numbers, if most of what it holds are numbers."""
    is_filled = column.values != ""
    filled = column.values[is_filled]
    tried = filled[:: len(filled) // 50 + 1]
    if 2 * sum(spelling.read(cell) is not None for cell in tried) <= len(tried):
        return column
    values, unit, is_text = to_numbers(column.values, spelling, column.unit, are_bare(tried), source)
    if is_text.any():
        source.leave_out("cells", "not a number", int(is_text.sum()), quoted(column.values[is_text][0]))
    return Column(column.name, values, unit, column.is_named)


def unit_factor(unit: str, wanted: str) -> float | None:
    """What turns a value in `unit` into one in `wanted`; None if they measure different things."""
    (base, scale), (wanted_base, wanted_scale) = _base_unit(unit), _base_unit(wanted)
    return scale / wanted_scale if base == wanted_base else None


def _base_unit(unit: str) -> tuple[str, float]:
    unit = unicodedata.normalize("NFKC", unit)
    if match := _PREFIXED.fullmatch(unit):
        return _BASES.get(match[2].lower(), match[2].lower()), _PREFIXES[match[1]]
    folded = unit.lower().replace(" ", "")
    return _OTHER_UNITS.get(folded, (folded, 1.0))


def as_float32(values: ArrayLike, source: Source) -> Floats:
    """An infinite or overflowing value is a missing one."""
    with np.errstate(over="ignore"):
        narrow = np.asarray(values, np.float32)
    if (overflowed := np.isinf(narrow)).any():
        source.leave_out("cells", "overflowed", int(overflowed.sum()))
        return np.where(overflowed, np.float32(np.nan), narrow)
    return narrow
