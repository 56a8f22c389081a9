"""Concentrations, from the columns that a log or a sample sheet has for each cycle."""

import re

import numpy as np
import xarray as xr

from enose.core.arrays import Array, Floats
from enose.core.errors import InputError
from enose.core.lines import MISSING_WORDS
from enose.core.readers.account import Account
from enose.core.readers.headings import is_level, name_and_unit
from enose.core.readers.numbers import Spelling, unit_factor

_LEVEL = re.compile(r"(.+?)[ _]+[(\[]?(pp[mb])[)\]]?", re.IGNORECASE)
_LEVEL_IN_NAME = re.compile(r"(?<![^\W_])(?<![.,])(\d+(?:[.,]\d+)?)[ _]?(pp[mb])(?![^\W_])", re.IGNORECASE)


def ppm_by_label(labels: Array, ppm: Array) -> dict[str, Floats]:
    """For samples of one gas each, which the label names."""
    return {str(label): np.where(labels == label, ppm.astype(float), 0.0) for label in np.unique(labels)}


def gas_and_level(name: str) -> tuple[str, str]:
    """'acetone_25ppm' as ('acetone', '25 ppm'). A name with no level, or several, stays whole."""
    if len(matches := list(_LEVEL_IN_NAME.finditer(name))) != 1 or not Spelling().read(matches[0][1]):
        return name, ""
    [match] = matches
    parts = (part.strip(" _-()") for part in (name[: match.start()], name[match.end() :]))
    return " ".join(filter(None, parts)), f"{match[1]} {match[2].lower()}"


def with_concentrations(
    recording: xr.Dataset, columns: dict[str, Array], stated: dict[str, Array], account: Account
) -> xr.Dataset:
    """From `ethanol_ppm` columns, or from one column of the labelled gas's level."""
    levels: dict[str, Array] = {}
    empty: dict[str, Array] = {}
    for name, values in columns.items():
        if values.dtype.kind != "U":
            continue
        if is_level(name):
            ppm = _ppm(values, name_and_unit(name)[1] or "ppm")
            if not np.isnan(ppm).all():
                levels |= ppm_by_label(np.where(columns["label"] == "", name, columns["label"]), ppm)
        elif name in stated and (match := _LEVEL.fullmatch(name)):
            levels[match[1]], empty[match[1]] = _ppm(values, match[2]), np.isin(values, ["", "-", "--"])
            if unread := [v for v in values[np.isnan(levels[match[1]])] if v.lower() not in MISSING_WORDS]:
                raise InputError(
                    f"{name} is '{unread[0]}'. Write a number, with a decimal point, such as 12.5."
                )
    if not levels or "concentration" in recording:
        return recording
    table = np.column_stack(list(levels.values()))
    is_absent = np.column_stack([empty.get(gas, np.zeros(len(table), bool)) for gas in levels])
    if (is_absent := is_absent & np.isfinite(table).any(axis=1, keepdims=True)).any():
        account.note(
            "An empty level beside another gas's was taken for 0. Write n/a for one that is not known."
        )
        table[is_absent] = 0
    return recording.assign(concentration=(("cycle", "species"), table, {"units": "ppm"})).assign_coords(
        species=np.array(list(levels))
    )


def _ppm(texts: Array, unit: str) -> Array:
    read = [Spelling().read(text) or (np.nan, "") for text in texts]
    return np.array([value * (unit_factor(own or unit, "ppm") or np.nan) for value, own in read])
