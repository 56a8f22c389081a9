"""Finding the names and units of a table's columns among the lines above it."""

import re

from enose.core.lines import WHITESPACE, is_unit, split_cells
from enose.core.readers.headings import name_and_unit, role_of
from enose.core.readers.shapes import CellKind, cell_kind, is_comment

LINES_SEARCHED = 12
_LEAD = re.compile(r'^ *("?)(?:#+(?!")|//|%) *(?:(?:header|columns|fields) *: *)?', re.IGNORECASE)
_REST_OF_A_READING = re.compile(r"^\d*\.\d+(?=[A-Za-z])")
_NO_NAME = re.compile(r"[-=_*+#~ ]*")


def find_header(
    above: list[str], kinds: list[CellKind], delimiter: str
) -> tuple[list[str], list[str], list[int]]:
    """Names, units, and which of the lines gave them. All are empty if the table has no header."""
    if len(above) == 4 and above[0].startswith('"TOA5"'):
        return _campbell_header(above, delimiter)
    worded = [index for index, line in enumerate(above) if re.search(r"[^\W_]|[%°]", line)]
    tables = [(index, _headings(above[index], kinds, delimiter)) for index in worded[-LINES_SEARCHED:]]
    full = [(index, cells) for index, cells in tables if _fits(cells, kinds, delimiter)]
    plain = [entry for entry in full if not is_comment(above[entry[0]])]
    if not (found := plain or full or _narrow(tables, above, kinds, delimiter)):
        return [], [], []
    (at, names), units = found.pop(), []
    used = [at]
    if found and _are_units(names):
        units, (at, names) = [cell.strip("()[]- ") for cell in names], found.pop()
        used.append(at)
    if len(set(filter(None, names))) < sum(map(bool, names)) and at:
        names = _with_groups(names, split_cells(above[at - 1], delimiter))
    parsed = [name_and_unit(name) for name in names]
    units += [""] * len(names)
    return [name for name, _ in parsed], [own or units[i] for i, (_, own) in enumerate(parsed)], used


def _campbell_header(above: list[str], delimiter: str) -> tuple[list[str], list[str], list[int]]:
    """Its four lines are the station, the names, the units, and how each value was averaged."""
    names, units = ([cell.strip('"') for cell in split_cells(line, delimiter)] for line in above[1:3])
    units += [""] * len(names)
    return names, ["" if unit in ("TS", "RN") else unit for unit in units[: len(names)]], [1, 2, 3]


def is_numbered_header(cells: list[str]) -> bool:
    """Whether a first row is the numbers that pandas writes for columns without names."""
    numbers = [cell.strip() for cell in cells[not "".join(cells[:1]).strip() :]]
    return len(numbers) > 2 and numbers == [str(number) for number in range(len(numbers))]


def _headings(line: str, kinds: list[CellKind], delimiter: str) -> list[str]:
    line = _REST_OF_A_READING.sub("", line if re.match(r"#[,;\t]", line) else _LEAD.sub(r"\1", line))
    ways = [split_cells(line, delimiter)]
    if delimiter == WHITESPACE or len(ways[0]) == 1:
        ways += [re.split(r"\s{2,}|\t", line.strip()), re.split(r"\s+(?![\d(\[\s])", line.strip())]
        ways += [split_cells(line, other) for other in ",;|"]
    ways = [_placed([cell.strip(" \t\"'") for cell in way], kinds) for way in ways]
    return next((way for way in ways if len(way) == len(kinds)), ways[0])


def _placed(names: list[str], kinds: list[CellKind]) -> list[str]:
    """Lines a header up with rows that have a column more, or empty ones that only make room."""
    if names and cell_kind(names[0]) == "stamp" and kinds[0] == "stamp":
        names[0] = "time"  # the serial monitor stamps the header too
    while len(names) > len(kinds) and not names[-1]:
        names.pop()
    filled, named = [i for i, kind in enumerate(kinds) if kind != "blank"], list(filter(None, names))
    if len(named) == len(filled) and (len(names) != len(kinds) or not all(names[i] for i in filled)):
        by_column = dict(zip(filled, named, strict=True))
        if not any(role_of(name) == "counter" for name in names[:1]):
            return [by_column.get(index, "") for index in range(len(kinds))]
    if names and len(names) == len(kinds) - 1:
        if kinds[:2] == ["stamp", "stamp"]:
            return ["date", *names]
        if kinds[0] == "stamp" and role_of(names[0]) != "time":
            return ["time", *names]
    return names


def _is_wordy(cells: list[str], kinds: list[CellKind]) -> bool:
    """Whether the columns of readings have names, rather than the 'key, value' of a title."""
    over_numbers = [cell for cell, kind in zip(cells, kinds, strict=False) if kind in ("number", "stamp")]
    named = [cell for cell in over_numbers if cell_kind(cell) not in ("blank", "stamp")]
    words = [cell for cell in named if cell_kind(cell) != "number" and not _NO_NAME.fullmatch(cell)]
    if not cells or cells[-1].endswith(("...", "!")) or cells[0].endswith(":"):
        return False
    if len(named) == len(over_numbers) > 2 and role_of(cells[0]) == "time":
        return True  # sensors may be named by their numbers alone
    if 2 * sum(bool(re.search(r"[:=] ?\w", cell)) for cell in cells) > len(cells):
        return False  # a board's boot message
    return 2 * len(words) > len(named) and 2 * len(named) >= len(over_numbers)


def _fits(cells: list[str], kinds: list[CellKind], delimiter: str) -> bool:
    needed = max(index for index, kind in enumerate(kinds) if kind != "blank") + 1
    fits = len(cells) == len(kinds) if delimiter == WHITESPACE else len(cells) >= needed
    return fits and (_is_wordy(cells, kinds) or _are_units(cells))


def _narrow(
    tables: list[tuple[int, list[str]]], above: list[str], kinds: list[CellKind], delimiter: str
) -> list[tuple[int, list[str]]]:
    """A header that was not brought up to date when columns were added."""
    if not tables or is_comment(line := above[tables[-1][0]]):
        return []
    if delimiter == WHITESPACE and not line.startswith('"'):
        return []  # any sentence splits at spaces; R's write.table quotes its names
    cells = tables[-1][1]
    if not any(re.search(r"\d", cell) or role_of(cell) or len(cell) < 3 for cell in cells):
        return []  # such as "Warming up, please wait"
    return tables[-1:] if 2 * len(cells) >= len(kinds) and len(cells) > 1 and _is_wordy(cells, kinds) else []


def _are_units(cells: list[str]) -> bool:
    filled = list(filter(None, cells))
    units = [cell for cell in filled if is_unit(cell) or cell[0] in "([" or cell in ("-", "a.u.")]
    return bool(filled) and 2 * len(units) >= len(filled)


def _with_groups(names: list[str], groups: list[str]) -> list[str]:
    """Under merged cells such as 'Board 1' and 'Board 2', the same name means different sensors."""
    if len(groups) != len(names):
        return names
    group, joined = "", []
    for name, over in zip(names, groups, strict=True):
        group = over.strip() or group
        joined.append(f"{group} {name}".strip() if names.count(name) > 1 else name)
    return joined
