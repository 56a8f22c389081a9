"""One line of a logger's output, as the importer and the serial driver both read it.

A line is delimited cells, `name: value` pairs or a JSON object or list, perhaps after a serial
monitor's timestamp. Numbers may carry a unit.
"""

import csv
import enum
import json
import math
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from enose.core.limits import MAX_LINE_CHARACTERS

WHITESPACE = " "  # as a delimiter: any run of spaces and tabs
PADDING = " \t\r\n\x00\x0b\x0c\x1a\xa0\ufeff"

# What loggers and spreadsheets write for no reading. Arduino prints `ovf` for a float past 2**32.
_NO_READING = "- -- --- ? nan -nan na n/a n.a. null none err error #n/a #div/0! #value! #num!"
_OVERFLOW = "ovf -ovf inf -inf +inf infinity -infinity"
MISSING_WORDS = frozenset(["", *_NO_READING.split(), *_OVERFLOW.split()])

# A closed list, so that a garbled "12x" is not taken for 12.
UNIT_PATTERN = (
    r"(?i:pp[mbt]v?|[kmg]? ?(?:ohms?|Ω|Ω)|[mµμun]?(?:V|A|W)|volts?|[hkm]?Pa|m?bar|atm|psi|mmHg|torr"
    r"|%\s?(?:RH|vol|LEL)?|RH\s?%?|r\.H\.|(?:Â?°|º|\*|deg\s?)[CF]?|℃|[µμum]g/(?:m3|m³|m\^3|L)|g/m3"
    r"|sccm|m?L/min|s?lpm|[mµμu]s|secs?|seconds|min|[kM]?Hz|counts?|raw|adc|lux|rpm|dBm?)|[CFKsmh]"
)
_UNIT = re.compile(UNIT_PATTERN)
_DIGITS = r"[-+−]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d+)?"
_NUMBER = re.compile(rf"({_DIGITS})\s*({UNIT_PATTERN})?", re.ASCII)
_SCALES = {" k": 1e3, " M": 1e6}
_DATE = r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}[ T]|(?:[A-Z][a-z]{2} ){1,2} ?\d\d? |\d\d? [A-Z][a-z]{2} \d{4} "
CLOCK_PATTERN = rf"(?:{_DATE})?\d\d?:\d\d:\d\d(?:[.,:]\d+)?(?: [AP]M|Z|[-+]\d\d:\d\d| 20\d\d(?=\]))?"
_LEVEL = r"(?:\[?(?:INFO|DEBUG|DATA)\b\]?[\s:-]+)?"
_STAMP = re.compile(
    rf"(?:({CLOCK_PATTERN})\s?-?>|\[({CLOCK_PATTERN})\]"
    rf"|({CLOCK_PATTERN})[\s,;:|-]+(?=\[?[A-Za-z{{][^,;]{{0,80}}[:=]))\s*{_LEVEL}"
)
# In "MQ2: raw=5" the first word says whose values follow; in "Reading 12: MQ2=5" it says nothing.
_TAG = re.compile(
    rf"{_LEVEL}(?:(?i:(?:reading|sample)s?\s?#?\d*|data|values|sensors):\s+(?=[^\W\d]\w*\s?[:=])"
    r"|([^\W\d][\w -]{0,30}):\s+(?=[^\W\d]\w*\s?[:=]))?"
)
_WORDS = r"[^\d:=,;|&\t]{0,60}(?![^,;|&\t])"
_PAIR = re.compile(
    r"[\s,;|&]*([^\W\d][^:=,;|\t]{0,60}?)\s*[:=]+\s*"
    rf"(?:({CLOCK_PATTERN}|{_DIGITS}(?: ?(?:{UNIT_PATTERN})| [kM])?(?=[\s,;|&]|$)(?!\s*[:=]))(?: {_WORDS})?"
    rf"|({_WORDS}|[^\s,;|&:=]*(?![^\s,;|&])))"
)
_REMARK = re.compile(r"[^\d:=]*")
_LAST_COMMA = re.compile(r",\s*(?=}$)|,$")
_BARE_MISSING = re.compile(r"(?<=[:,\[ ])-?(?:nan|inf|ovf)(?=\s*[,}\]])")


class Skip(enum.StrEnum):
    """Why a line holds no readings."""

    BLANK = "blank"
    COMMENT = "comment"
    TEXT = "text"
    BROKEN_JSON = "broken JSON"
    TOO_LONG = "too long"


class Fields(NamedTuple):
    """A line cut up but not yet converted. `names` is empty unless the line names its cells."""

    cells: list[str]
    names: tuple[str, ...] = ()
    stamp: str = ""


class Line(NamedTuple):
    """The numbers of a line, NaN where one is missing or overflowed. `texts` are its other cells.

    `names` and `units` match `values`, or are empty when the line gives none.
    """

    values: list[float]
    names: tuple[str, ...] = ()
    units: tuple[str, ...] = ()
    texts: tuple[str, ...] = ()
    stamp: str = ""


def parse_line(text: str, delimiter: str | None = None, decimal: str = ".") -> Line | Skip:
    """Read one finished line. Without a `delimiter` the line's own is used. Never raises."""
    fields = split_line(text, delimiter, decimal)
    if isinstance(fields, Skip):
        return fields
    if decimal == "." and "_" not in text:  # float() would take "1_0" for 10
        try:
            values = list(map(float, fields.cells))
            if math.isfinite(sum(values)):
                return Line(values, fields.names, (), (), fields.stamp)
        except ValueError:
            pass
    return _convert(fields, decimal)


def _convert(fields: Fields, decimal: str) -> Line | Skip:
    parsed = [parse_cell(cell, decimal) for cell in fields.cells]
    numbers = [number for number in parsed if number is not None]
    texts = tuple(cell.strip() for cell, number in zip(fields.cells, parsed, strict=True) if number is None)
    if not numbers or (len(texts) > len(numbers) and not fields.names):
        return Skip.TEXT
    if len(fields.cells) == 1 and not fields.names and math.isnan(numbers[0][0]):
        return Skip.TEXT  # a lone "error" or "---"
    values, units = zip(*numbers, strict=True)
    names = tuple(name for name, number in zip(fields.names, parsed, strict=False) if number is not None)
    return Line(list(values), names, units if any(units) else (), texts, fields.stamp)


def parse_cell(cell: str, decimal: str = ".") -> tuple[float, str] | None:
    """A cell's value and unit, or None if it is text."""
    cell = cell.strip().replace("\xa0", " ").replace("\u202f", " ")
    match = _NUMBER.fullmatch(cell)
    if match is None:
        if (scale := _SCALES.get(cell[-2:])) and re.fullmatch(_DIGITS, cell[:-2], re.ASCII):
            read = parse_cell(cell[:-2], decimal)
            return read and (read[0] * scale if abs(read[0]) < 1e300 else math.nan, "")
        return (math.nan, "") if cell.lower() in MISSING_WORDS else None
    if ("," if decimal == "." else ".") in match[1]:
        return None
    value = float(match[1].replace(",", ".").replace("−", "-"))
    return value if math.isfinite(value) else math.nan, match[2] or ""


def is_unit(text: str) -> bool:
    return _UNIT.fullmatch(text) is not None


def split_line(text: str, delimiter: str | None = None, decimal: str = ".") -> Fields | Skip:
    """Cut a line into cells. One delimiter at the very end closes the line and opens no cell."""
    if len(text) > MAX_LINE_CHARACTERS:
        return Skip.TOO_LONG
    body, stamp = text.strip(PADDING), ""
    if ":" in body and (match := _STAMP.match(body)):
        body, stamp = body[match.end() :], match[1] or match[2] or match[3]
    elif delimiter == "\t":
        body = text.strip(PADDING.replace("\t", "")) if body else ""  # outer tabs are empty cells
    if not body or body.isspace():
        return Skip.BLANK
    if body.startswith(("#", "//")):
        return Skip.COMMENT
    if body[0] in "{[" and not body.startswith(("[INFO", "[DEBUG", "[DATA")):
        return _split_json(body, stamp)
    if (":" in body or "=" in body) and (pairs := _split_pairs(body, stamp)):
        return pairs
    cells = split_cells(body, delimiter or _own_delimiter(body, decimal))
    if len(cells) > 1 and not cells[-1]:
        cells.pop()
    return Fields(cells, (), stamp)


def _own_delimiter(body: str, decimal: str) -> str:
    for delimiter in "\t;,|":
        if delimiter in body and delimiter != decimal:
            return delimiter
    return WHITESPACE


def split_cells(body: str, delimiter: str) -> list[str]:
    """Split at a delimiter, minding quotes. Between spaces, a unit stays with its number."""
    if '"' in body:
        try:
            return next(csv.reader([body], delimiter=delimiter, skipinitialspace=True))
        except csv.Error:
            return [body]
    if delimiter != WHITESPACE:
        return body.split(delimiter)
    cells: list[str] = []
    for word in body.split():
        if cells and not word[0].isdigit() and is_unit(word) and _NUMBER.fullmatch(f"{cells[-1]} {word}"):
            cells[-1] += f" {word}"
        else:
            cells.append(word)
    return cells


def _split_pairs(body: str, stamp: str) -> Fields | None:
    tag = _TAG.match(body)
    assert tag is not None
    names, cells, end = [], [], tag.end()
    while match := _PAIR.match(body, end):
        names.append(f"{tag[1]} {match[1]}" if tag[1] else match[1])
        cells.append((match[2] or match[3]).removesuffix(","))
        end = match.end()
    if not names or not _REMARK.fullmatch(body, end):
        return None
    return Fields(cells, tuple(names), stamp)


def _split_json(body: str, stamp: str) -> Fields | Skip:
    if body.startswith("{'"):  # a dict as Python prints it
        body = body.replace("'", '"').replace(": None", ": null")
    try:
        strict = _BARE_MISSING.sub("null", _LAST_COMMA.sub("", body))
        parsed = json.loads(strict, parse_int=str, parse_float=str)
        leaves = list(_leaves(parsed, ""))
    except (ValueError, RecursionError):
        return Skip.BROKEN_JSON if body[0] == "{" else Skip.TEXT
    if not leaves:
        return Skip.BLANK
    names, cells = zip(*leaves, strict=True)
    return Fields(list(cells), names if isinstance(parsed, dict) else (), stamp)


def _leaves(node: Any, name: str) -> Iterator[tuple[str, str]]:
    """Nested keys are joined by dots, and list items are numbered from 1."""
    if isinstance(node, dict | list):
        for key, child in node.items() if isinstance(node, dict) else enumerate(node, 1):
            yield from _leaves(child, f"{name}.{key}" if name else str(key))
    elif isinstance(node, bool):
        yield name, str(int(node))
    else:
        yield name, "" if node is None else str(node)
