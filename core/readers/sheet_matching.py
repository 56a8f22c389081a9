"""Finding each cycle's row of a sample sheet."""

import unicodedata
from collections import defaultdict
from pathlib import Path, PurePosixPath

import numpy as np
import pandas as pd

from enose.core.arrays import Array
from enose.core.errors import InputError, choices_hint
from enose.core.readers.account import Account
from enose.core.readers.file_names import stem_of
from enose.core.readers.headings import NAMING_ROLES, role_of
from enose.core.readers.recipe import Recipe
from enose.core.readers.sample_sheet import FILE_HEADINGS, read_sample_sheet


def sheet_columns(
    path: Path, files: list[Path], codes: Array, recipe: Recipe, account: Account
) -> dict[str, Array]:
    sheet = read_sample_sheet(path, recipe)
    if sheet.columns.str.casefold().has_duplicates:
        raise InputError(f"{path} has two columns with the same heading.")
    key = next((name for name in sheet.columns if name.casefold() in FILE_HEADINGS), None)
    if key is None and len(sheet) != len(codes):
        raise InputError(
            f"{path} has {len(sheet)} rows for {len(codes)} cycles. "
            "Give it a column headed 'file', or a row each."
        )
    rows = np.arange(len(codes)) if key is None else _sheet_rows(list(sheet[key]), files, codes, path)
    if unused := len(sheet) - len(set(rows.tolist())):
        account.note(f"{unused} row(s) of {path.name} name files that were not imported.")
    columns = {name: sheet[name].to_numpy(str)[rows] for name in sheet.columns if name != key}
    # In a log, a column of this name is a sensor.
    gas_column = next((name for name in columns if name.casefold() == "gas"), None)
    for name in sorted(columns, key=lambda name: name == gas_column):
        role = "label" if name == gas_column else role_of(name)
        if role in NAMING_ROLES and role not in map(str.casefold, columns):
            columns[str(role)] = columns[name]
        if name.casefold() == "role":
            columns[name] = np.array([text.casefold() or "sample" for text in columns[name]])
            if wrong := set(columns[name]) - {"sample", "blank", "reference"}:
                raise InputError(f"{path}: '{min(wrong)}' is not a role. Allowed: sample, blank, reference.")
    return columns


def _sheet_rows(keys: list[str], files: list[Path], codes: Array, sheet: Path) -> Array:
    """A file is named by any end of its path, or of its folder's. It has one row, or one for each cycle."""
    rows_of = defaultdict(list)
    for row, key in enumerate(keys):
        rows_of[str(PurePosixPath(key.replace("\\", "/"))).casefold()].append(row)
    rows, owners = np.empty(len(codes), int), dict[str, Path]()
    for file, cycles in zip(files, pd.Series(codes).groupby(codes).indices.values(), strict=True):
        ends = [end.parts for end in (file, file.with_name(stem_of(file)), file.parent)]
        names = [
            unicodedata.normalize("NFC", "/".join(e[at:])).casefold() for e in ends for at in range(len(e))
        ]
        if (name := next((name for name in names if name in rows_of), None)) is None:
            raise InputError(f"{sheet} has no row for {file}. {choices_hint(file.name, keys[:2000])}")
        if (
            name in (file.name.casefold(), file.stem.casefold())
            and owners.setdefault(name, file).parent != file.parent
        ):
            raise InputError(f"{sheet}: '{name}' could be {owners[name]} or {file}. Write its folder too.")
        if len(rows_of[name]) not in (1, len(cycles)):
            raise InputError(
                f"{sheet} has {len(rows_of[name])} rows for {file.name}, which has {len(cycles)} cycle(s)."
            )
        rows[cycles] = rows_of[name]
    return rows
