"""Working out from a sample of lines how a text log is laid out."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from enose.core.lines import MISSING_WORDS, UNIT_PATTERN, WHITESPACE, split_cells
from enose.core.readers.text import Text

SAMPLE_LINES = 48
CellKind = Literal["number", "stamp", "text", "missing", "blank", "crowded"]

_DIGITS = r"[-+−]?(?:\d{1,3}(?:[.,\s'’]\d{3})+(?:[.,]\d+)?|\d+(?:[.,]\d+)?|[.,]\d+|\d+\.)(?:[eE][-+]?\d+)?"
_NUMBER = re.compile(rf"{_DIGITS}-?\s*(?:{UNIT_PATTERN}|[kM])?|\({_DIGITS}\)")
STAMP = re.compile(
    r"\d:\d\d|\b\d{1,4}([-/.])(\d\d?|[A-Za-z]{3})\1\d{1,4}\b|\d{8}[T_]\d{6}|\d [A-Z][a-z]+ \d{4}"
)
_CROWDED = re.compile(r"[-+\d.eE]+[\s,;|][-+\d.eE\s,;|]*")
_AS_ONE = str.maketrans("23456789", "11111111")


def cell_kind(cell: str) -> CellKind:
    """'crowded' is several numbers in one cell, the sign of a wrong delimiter."""
    return _kind_of_form(number_form(cell))


def number_form(text: str) -> str:
    """With its digits made alike, so that the same question is not asked of every number."""
    return text.translate(_AS_ONE)


@lru_cache(maxsize=16384)
def _kind_of_form(cell: str) -> CellKind:
    if not (cell := cell.strip()[:100]):
        return "blank"
    if _NUMBER.fullmatch(cell):
        return "number"
    if cell.lower() in MISSING_WORDS:
        return "missing"
    if STAMP.search(cell):
        return "stamp"
    return "crowded" if _CROWDED.fullmatch(cell) else "text"


def sample_lines(data: Text) -> list[str]:
    """Lines from all through the file, in short runs. A last line that may be cut off is not among them."""
    end = data.rfind(b"\n") + 1 or len(data)
    lines, position = list[str](), 0
    for start in range(0, end, max(1, end // (SAMPLE_LINES // 3))):
        if start > position:
            position = data.find(b"\n", start - 1, end) + 1 or end
        wanted = len(lines) + 3
        for _ in range(12):
            if position >= end or len(lines) == wanted:
                break
            stop = data.find(b"\n", position, end) + 1 or end
            line, position = data[position:stop].decode().rstrip("\r\n").rpartition("\r")[2], stop
            if line.strip(" \t,;") and not is_comment(line):
                lines.append(line)
    return lines


def is_comment(line: str) -> bool:
    opening = line.lstrip()
    return opening.startswith(("#", "//")) and not opening.startswith(("#N/A", "#DIV/", "#VALUE!", "#NUM!"))


@dataclass(frozen=True)
class Shape:
    """The sample's lines that look like rows under one delimiter, and their cells."""

    delimiter: str
    lines: list[str]
    rows: list[list[str]]
    kinds: list[list[CellKind]]


def find_shape(lines: list[str], delimiter: str | None) -> Shape | None:
    """Commas and spaces also occur inside cells, so they count only where the rarer delimiters fail."""
    candidates = [delimiter] if delimiter else ["\t", ";", "|", ",", WHITESPACE]
    shapes = []
    for candidate in candidates:
        shapes.append(_shape(lines, candidate, is_given=bool(delimiter)))
        if len(shapes[-1].rows) >= 0.7 * len(lines):
            break
    most = max(len(shape.rows) for shape in shapes)
    return next((shape for shape in shapes if len(shape.rows) >= 0.7 * most), None) if most else None


def _shape(lines: list[str], delimiter: str, is_given: bool) -> Shape:
    found, weights = [], Counter[int]()
    for line in lines:
        if delimiter not in line and delimiter != WHITESPACE and not is_given:
            continue
        cells = split_cells(line, delimiter)
        kinds = list(map(_kind_of_form, split_cells(number_form(line), delimiter)))
        numbers = kinds.count("number")
        if not numbers or 4 * kinds.count("crowded") > numbers:
            continue
        if delimiter == WHITESPACE and not is_given and kinds.count("text") > numbers + 1:
            continue
        found.append((line, cells, kinds))
        weights[len(cells)] += numbers
    width = max(weights, key=lambda width: (weights[width], width), default=0)
    kept = [entry for entry in found if len(entry[1]) == width]
    return Shape(
        delimiter, [entry[0] for entry in kept], [entry[1] for entry in kept], [entry[2] for entry in kept]
    )
