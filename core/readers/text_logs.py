"""Any text file: takes off what a terminal or script wrapped round its lines, and picks the reader."""

import re
from collections.abc import Callable

import xarray as xr

from enose.core.limits import MAX_LINE_CHARACTERS
from enose.core.lines import CLOCK_PATTERN, WHITESPACE
from enose.core.readers.account import NoReadings
from enose.core.readers.delimited import read_delimited
from enose.core.readers.exported import EXPORT_HEADER, read_export
from enose.core.readers.json_document import as_json_lines
from enose.core.readers.log import Log, Source
from enose.core.readers.lvm import LVM_OPENING, read_lvm
from enose.core.readers.named_lines import names_its_values, read_named_lines
from enose.core.readers.shapes import find_shape, sample_lines
from enose.core.readers.sideways import upright
from enose.core.readers.smell_inspector import name_smell_inspector_columns
from enose.core.readers.sparse_rows import SPARSE_ROW, read_sparse_rows
from enose.core.readers.text import Text, read_utf8, with_plain_line_ends

_DELIMITERS = {"tab": "\t", "space": WHITESPACE}
# Kinds of text that their first bytes give away.
_BY_OPENING = ((SPARSE_ROW, read_sparse_rows), (EXPORT_HEADER, read_export), (LVM_OPENING, read_lvm))
_STAMP = rf"(?m)^ *(?:({CLOCK_PATTERN}) ?-?> ?|\[({CLOCK_PATTERN})\] *"
_STAMP += rf"|({CLOCK_PATTERN})[ \t:]+(?=[-\d.]+(?:, ?[-\d.]+){{2}}))"
# A capture that was saved again with every field quoted: its first cell holds more than a reading.
_QUOTED_CAPTURE = (
    rf'(?m)^"(?=(?:{CLOCK_PATTERN} ?-?>|\[{CLOCK_PATTERN}\]|[^"\n]{{0,80}}\b[A-Za-z]\w* ?[:=] ?[-\d.]))'
    r'[^"\n]*"(?:([,;\t])"(?:(?!\1)[^"\n])*")*$'
)
_ESP_LOG = r"(?m)^[IWDV] \((\d+)\) [\w./-]+: "  # ESP-IDF: level, milliseconds since boot, tag
# What stands round the cells of each line, and what to put in its place.
_WRAPPERS: tuple[tuple[str, str | Callable[[re.Match[str]], str]], ...] = (
    (_QUOTED_CAPTURE, lambda line: line[0].replace('"', "")),
    (rf"{_ESP_LOG}\{{", r'{"millis": \1, '),
    (rf"{_ESP_LOG}(?=[A-Za-z][\w -]*[:=] ?[-\d.])", r"millis=\1, "),
    (rf"{_ESP_LOG}(?=[-\d.]+([,;\t ]))", r"\1 ms\2"),
    (r"(?m)^b'(.*?)(?:\\r)?(?:\\n)?'$", r"\1"),  # printed by Python as it came from the port
    (r'(?m)^"([^"\n]*[,;\t][^"\n]*[,;\t][^"\n]*)"$', r"\1"),  # pasted into one column of a spreadsheet
    (r"(?m)^ *[\[(<$]([-+\d][^\[\]\n]*?)[\])>],? *$", r"\1"),
    (r"(?m)^([^;\n]*[, \t][^;\n]*); *$", r"\1"),
    (
        r"(?m)^ *(\d+(?:\.\d+)?(?: ?m?s\b)?)[ ,;:|\t]+(?![A-Za-z]+ \d+ \d)(?=[A-Za-z][\w -]*[:=])",
        r"time=\1, ",
    ),
    (
        r"(?m)^([A-Za-z][\w ]*)[:=>] *(?=[-\d.]+([,;\t ])(?: |[-\d.]+\2)[-\d.,;\t ]+$)",
        r"\1\2",
    ),  # Values: 1, 2
)


def read_text(source: Source) -> list[Log] | xr.Dataset:
    data = read_utf8(source)
    if data.find(b"\0") >= 0 or data[-1:] == b"\x1a":
        data = data[:].rstrip(b"\0\x1a").replace(b"\0", b" ")
    data = as_json_lines(data, source) or data
    _refuse_long_lines(data, source)
    for opening, reader in _BY_OPENING:
        if opening.match(data):
            return reader(source, with_plain_line_ends(data))
    return [read_lines(source, data, _DELIMITERS.get(source.recipe.delimiter or "", source.recipe.delimiter))]


def read_lines(source: Source, data: Text, delimiter: str | None) -> Log:
    lines = sample_lines(data)
    for wrapper, replacement in _WRAPPERS:
        if _most_match(wrapper, lines):
            data = re.sub(wrapper, replacement, with_plain_line_ends(data).decode()).encode()
            lines = sample_lines(data)
    is_stamped = _most_match(_STAMP, lines)
    bare = [re.sub(_STAMP, "", line) for line in lines] if is_stamped else lines
    named = [names_its_values(line) for line in bare]
    shape = find_shape([line for line, is_named in zip(bare, named, strict=True) if not is_named], delimiter)
    if shape and source.recipe.decimal == shape.delimiter and not delimiter and data.find(b'"') < 0:
        shape = find_shape(bare, WHITESPACE)
    if sum(named) > (len(shape.rows) if shape else 0):
        return read_named_lines(source, with_plain_line_ends(data))
    if shape and is_stamped:
        data = _stamp_as_cell(data[:], lines, shape.delimiter)
        shape = find_shape(lines := sample_lines(data), shape.delimiter)
    if shape is None or (len(shape.rows) < 3 and len(lines) > 12 and shape.delimiter == WHITESPACE):
        raise NoReadings(f"{source.name} {'has no rows of readings' if data[:].strip() else 'is empty'}.")
    return name_smell_inspector_columns(upright(read_delimited(source, data, shape)))


def _most_match(pattern: str, lines: list[str]) -> bool:
    """If none of the first half does, the rest need not be tried."""
    half, cut = (len(lines) + 1) // 2, [line[:2000] for line in lines]
    is_possible = re.search(pattern, "\n".join(cut[:half])) is not None
    return is_possible and 2 * len(re.findall(pattern, "\n".join(cut))) > len(lines)


def _stamp_as_cell(data: bytes, lines: list[str], delimiter: str) -> bytes:
    if all(line.count(" -> ") == 1 and "," not in line.partition(" -> ")[0] for line in lines):
        return data.replace(b" -> ", delimiter.encode())
    return re.sub(
        _STAMP, lambda match: match[match.lastindex or 0].replace(",", ".") + delimiter, data.decode()
    ).encode()


def _refuse_long_lines(data: Text, source: Source) -> None:
    start = 0
    while start + MAX_LINE_CHARACTERS < len(data):
        if (end := data.rfind(b"\n", start, start + MAX_LINE_CHARACTERS + 1)) < 0:
            number = data[:start].count(b"\n") + 1
            raise source.error(f"line {number:,} is longer than {MAX_LINE_CHARACTERS:,} bytes, the limit.")
        start = end + 1
