"""Logs whose lines name their values: `name: value` pairs and JSON objects."""

import io
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from enose.core.limits import MAX_LOG_COLUMNS, MAX_VALUES_IN_MEMORY
from enose.core.lines import Fields, Skip, split_line
from enose.core.readers.account import NoReadings, quoted
from enose.core.readers.endings import CUT_OFF, is_cut_short
from enose.core.readers.headings import NAMING_ROLES, name_and_unit, role_of, told_apart
from enose.core.readers.line_templates import TemplateSplitter
from enose.core.readers.log import Column, Log, Source
from enose.core.readers.numbers import Spelling, are_like_names, find_spelling, numeric_if_possible
from enose.core.readers.shapes import cell_kind

STAMP_NAME = "monitor time"
MIN_USES_OF_A_NAME = 3
_RARE_NAME = "a name that few lines have"
_ANNOUNCED = (*NAMING_ROLES, "phase", "cycle")


@dataclass(eq=False)
class _Form:
    """The lines that have the same names."""

    names: list[str]
    cells: list[str] = field(default_factory=list)
    stamps: list[str] = field(default_factory=list)
    rows: list[int] = field(default_factory=list)


def names_its_values(line: str) -> bool:
    fields = split_line(line) if ":" in line or "=" in line else Skip.TEXT
    return isinstance(fields, Fields) and bool(fields.names) and "number" in map(cell_kind, fields.cells)


def read_named_lines(source: Source, data: bytes) -> Log:
    """A row may spread over several lines. It ends where a name comes again."""
    forms, entries = _parse(source, data)
    uses = Counter[str]()
    for form in forms:
        uses.update(dict.fromkeys(form.names, len(form.stamps)))
    most = max(uses.values(), default=0)
    names = [
        name
        for name, count in uses.items()
        if count >= min(max(MIN_USES_OF_A_NAME, most / 500), most / 2 + 0.1) or role_of(name) in _ANNOUNCED
    ]
    if len(names) > MAX_LOG_COLUMNS or len(names) * most > MAX_VALUES_IN_MEMORY:
        raise source.error(
            f"its lines have {len(names):,} different names; the limit is {MAX_LOG_COLUMNS:,}."
        )
    rows, marks = _number_rows(entries, {name: uses[name] / most for name in names}, source, data)
    if not rows:
        raise NoReadings(f"{source.name} has no rows of readings.")
    cells = defaultdict(
        lambda: np.full(rows, "", dtype=object), {name: np.full(rows, "", object) for name in names}
    )
    for form in reversed(forms):
        if not form.rows:
            continue
        places = np.minimum(form.rows, rows - 1)
        table = np.array(form.cells, dtype=object).reshape(len(places), -1)
        for name, texts in zip(form.names, table.T, strict=True):
            if name in cells:
                cells[name][places] = texts
        if any(form.stamps):
            cells[STAMP_NAME][places] = form.stamps
    is_json = data.count(b"{", 0, 65536) > 0 and b'":' in data[:65536]
    samples = (column[:: rows // 50 + 1] for column in cells.values())
    spelling = Spelling() if is_json and not source.recipe.decimal else find_spelling(samples, source, ";")
    columns = []
    for heading, values in cells.items():
        name, unit = name_and_unit(heading)
        column, is_name = Column(name, values, unit), role_of(name) in NAMING_ROLES
        keeps_text = is_name and are_like_names(values[:50])
        columns.append(column if keeps_text else numeric_if_possible(column, spelling, source))
    return Log(source, columns, marks)


def _parse(source: Source, data: bytes) -> tuple[list[_Form], list[_Form | tuple[str, str]]]:
    """For each line, its form, or else its text and why it has none."""
    forms: dict[tuple[str, ...], _Form] = {}
    entries: list[_Form | tuple[str, str]] = []
    splitter = TemplateSplitter()
    for line in io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", newline="\n"):
        fields = splitter.split(line)
        if not line.endswith("\n") and _is_cut_off(fields, entries):
            entries.append((line, CUT_OFF))
        elif isinstance(fields, Skip) or not fields.names:
            entries.append((line, fields if isinstance(fields, Skip) else Skip.TEXT))
        else:
            if (form := forms.get(fields.names)) is None:
                form = forms[fields.names] = _Form(told_apart([name.strip() for name in fields.names]))
            form.cells += fields.cells
            form.stamps.append(fields.stamp)
            entries.append(form)
    return list(forms.values()), entries


def _is_cut_off(fields: Fields | Skip, entries: list[_Form | tuple[str, str]]) -> bool:
    if isinstance(fields, Skip):
        return fields == Skip.BROKEN_JSON
    for form in (entry for entry in reversed(entries[-100:]) if isinstance(entry, _Form)):
        if fields.names and form.names[: len(fields.names)] == list(fields.names):
            width = len(form.names)
            earlier = form.cells[-50 * width :][width - 1 :: width]
            return len(fields.names) < width or is_cut_short(fields.cells[-1], earlier)
    return False


def _number_rows(
    entries: list[_Form | tuple[str, str]], shares: dict[str, float], source: Source, data: bytes
) -> tuple[int, list[tuple[int, str]]]:
    """Tell each form the rows of its lines. `shares` say how often each real name occurs."""
    opener, lines = _opening_name(entries, shares), io.BytesIO(data)
    usual = sum(share > 0.5 for share in shares.values())

    @cache
    def weighed(form: _Form) -> tuple[set[str], int, bool]:
        """Its real names, the number of others, and whether it only announces the rows that follow."""
        known = shares.keys() & form.names
        announces = all(shares[name] < 0.5 and role_of(name) in _ANNOUNCED for name in known)
        return known, len(form.names) - len(known), announces

    rows, marks, in_row = 0, [], set[str]()
    for number, (entry, line) in enumerate(zip(entries, lines, strict=True), 1):
        if isinstance(entry, _Form):
            known, strays, announces = weighed(entry)
            if not strays or len(known) >= usual:
                if strays:
                    source.leave_out("cells", _RARE_NAME, strays, f"line {number}")
                if announces:
                    entry.rows.append(rows)
                    continue
                if not rows or opener in known or not in_row.isdisjoint(known):
                    rows, in_row = rows + 1, known
                else:
                    in_row = in_row | known
                entry.rows.append(rows - 1)
                continue
        reason = _RARE_NAME if isinstance(entry, _Form) else entry[1]
        source.leave_out("lines", reason, where=f"line {number}: {quoted(line.decode())}")
        if reason != Skip.BLANK:
            marks.append((rows, line.decode()))
    return rows, marks


def _opening_name(entries: list[_Form | tuple[str, str]], shares: dict[str, float]) -> str:
    """The name after the line that parts rows, if any; a capture may begin in the middle of a row."""
    early = entries[:2000]
    firsts = [
        (entry.names[0], before)
        for before, entry in zip([None, *early], early, strict=False)
        if isinstance(entry, _Form)
    ]
    firsts = [(name, before) for name, before in firsts if shares.get(name, 0) > 0.5]
    parted = Counter(
        name for name, before in firsts if isinstance(before, tuple) and not re.search(r"\w", before[0])
    )
    if parted and (top := parted.most_common(1)[0])[1] > max(2, 0.6 * parted.total()):
        return top[0]
    return firsts[0][0] if firsts else ""
