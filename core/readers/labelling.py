"""Each cycle's label, domain and group, from its log, its path or a sample sheet."""

import unicodedata
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from enose.core.arrays import Array
from enose.core.errors import InputError, choices_hint
from enose.core.readers.account import Account
from enose.core.readers.concentrations import gas_and_level, with_concentrations
from enose.core.readers.file_names import (
    FILE_NAMES,
    Evident,
    evident_names,
    file_names,
    folder_names,
    pattern_fields,
    stem_of,
)
from enose.core.readers.headings import NAMING_ROLES
from enose.core.readers.recipe import NOTHING, Recipe
from enose.core.readers.sheet_matching import sheet_columns
from enose.core.recording import RESERVED_NAMES, cycle_columns


def with_labels(recording: xr.Dataset, paths: list[Path], recipe: Recipe, account: Account) -> xr.Dataset:
    """`paths` has each cycle's file. A sheet overrules the pattern, which overrules the log's columns."""
    columns = {name: recording[name].values for name in cycle_columns(recording)}
    codes, distinct = pd.factorize(np.array(paths, dtype=object))
    files: list[Path] = list(distinct)
    stated: dict[str, Array] = {}
    if recipe.pattern:
        stated |= {
            name: np.array(texts)[codes] for name, texts in pattern_fields(recipe.pattern, files).items()
        }
    if recipe.sheet:
        stated |= sheet_columns(recipe.sheet, files, codes, recipe, account)
    columns |= {_storable(name): values for name, values in stated.items()}
    evident = evident_names(files) if len(files) > 1 and not stated and not any(columns["label"]) else {}
    if "label" in evident and recipe.label is None and "ppm" not in columns:
        evident, levels = _without_levels(evident, files)
        if any(levels):
            columns["ppm"] = np.array(levels)[codes]
            account.note("The levels in the names were taken for concentrations of the labelled gas.")
    chosen = {}
    for role in NAMING_ROLES:
        if (choice := getattr(recipe, role)) in ("folder", "file"):
            chosen[role] = np.array(_from_paths(choice, role, files))[codes]
        elif choice is not None:
            chosen[role] = _from_column(choice, role, columns)
        elif role in evident and recipe.label is None and not any(columns[role]):
            chosen[role] = np.array(evident[role][0])[codes]
            account.note(f"The {role}s are {evident[role][1]}. --{role}, --pattern or --sheet give others.")
    columns |= chosen
    columns["label"] = _one_spelling(columns["label"], account)
    if "run" in columns and recipe.group is None and not any(columns["group"]):
        columns["group"] = _groups(columns, account)
    runs = ["run"] if "run" in recording.coords and "run" not in stated else []
    labelled = recording.assign_coords({name: ("cycle", values) for name, values in columns.items()})
    return with_concentrations(labelled.drop_vars(runs), columns, stated, account)


def _without_levels(evident: Evident, files: list[Path]) -> tuple[Evident, list[str]]:
    """'acetone 10ppm' and 'acetone 50ppm' are one class. Where a name is a level alone, its folder is."""
    names, place = evident["label"]
    gases, levels = zip(*map(gas_and_level, names), strict=True)
    if all(gases):
        return evident | {"label": (list(gases), place)}, list(levels)
    folders = [(file.parent if place == FILE_NAMES else file.parent.parent).name for file in files]
    labels = [gas or folder for gas, folder in zip(gases, folders, strict=True)]
    return {"label": (labels, "the folder names")}, list(levels)


def _storable(name: str) -> str:
    name = name.casefold() if name.casefold() in (*NAMING_ROLES, "role") else name.replace("/", " per ")
    return f"sample {name}" if name in RESERVED_NAMES | {"length", "started_at", "file"} else name


def _from_paths(choice: str, role: str, files: list[Path]) -> list[str]:
    if role == "label":
        return folder_names(files) if choice == "folder" else file_names(files)
    if choice == "folder":
        return [file.parent.name for file in files]
    stems = [stem_of(file) for file in files]
    return stems if len(set(stems)) == len(files) else [f"{file.parent.name}/{file.name}" for file in files]


def _from_column(choice: str, role: str, columns: dict[str, Array]) -> Array:
    if choice == NOTHING:
        return np.full(len(columns[role]), "")
    for name, values in columns.items():
        if name.casefold() in (choice.casefold(), _storable(choice).casefold()):
            return values.astype(str)
    raise InputError(
        f"--{role} names '{choice}'. {choices_hint(choice, ['folder', 'file', NOTHING, *columns])}"
    )


def _one_spelling(labels: Array, account: Account) -> Array:
    codes, distinct = pd.factorize(labels)
    names = [unicodedata.normalize("NFC", str(label)) for label in distinct]
    first: dict[str, str] = {}
    for name in names:
        if (other := first.setdefault(name.casefold(), name)) != name:
            account.note(f"'{other}' and '{name}' differ only in case, and are two classes.")
    return np.asarray(np.array(names)[codes])


def _groups(columns: dict[str, Array], account: Account) -> Array:
    """A run ends where the label changes, wherever the label came from."""
    runs, labels = np.where(columns["run"] == "", columns["file"], columns["run"]), columns["label"]
    parts = (
        pd.Series(np.r_[True, (labels[1:] != labels[:-1]) | (runs[1:] != runs[:-1])]).groupby(runs).cumsum()
    )
    account.note("Back-to-back cycles of one sample form a group. --cycles-per-group or --group give others.")
    return np.array([run if part == 1 else f"{run}.{part}" for run, part in zip(runs, parts, strict=True)])
