"""What each cycle of a recording was given: the gas, its level, other gases and humidity."""

import json
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
import xarray as xr

from enose.core.arrays import Floats, Ints, Mask
from enose.core.errors import InputError, choices_hint
from enose.core.features.windows import window_mean
from enose.rig.assembly import DISCARDED
from enose.rig.mixing.sources import MixingTable
from enose.rig.plan import HUMIDITY_COLUMN
from enose.study.analyses.calibration.settings import MIN_LEVELS

SAME_LEVEL = 0.03
"""Measured levels that differ by less than this share are repeats."""
SAME_HUMIDITY_PERCENT = 4.0


@dataclass(frozen=True)
class Series:
    gas: str
    ppm: Floats
    """[cycle]. This and the other levels are 0 where they are not known."""
    uncertainty_ppm: Floats
    others: list[str]
    others_ppm: Floats
    """[cycle, other]."""
    is_known: Mask
    is_alone: Mask
    """Known, and without other gases."""
    is_usual: Mask
    """Alone and at the usual humidity: the cycles of the dilution series, with its blanks."""
    level: Ints
    """Counts the series' levels from 1 upwards. 0 for its blanks, and −1 for all other cycles."""
    falls: Mask
    """Whether the level was come to from a higher one."""
    humidity_percent: Floats
    """NaN where it is not known."""
    humidity_c: float
    """The temperature at which that is stated."""

    @property
    def highest_ppm(self) -> float:
        return float(self.ppm[self.is_usual].max())

    @property
    def lowest_ppm(self) -> float:
        return float(self.ppm[self.level > 0].min())


def series_of(recording: xr.Dataset, gas: str | None) -> Series:
    if "concentration" not in recording:
        raise InputError(
            "The recording states no concentrations. Give its sample sheet a column such as `ethanol ppm`."
        )
    names, table = list(map(str, recording["species"].values)), recording["concentration"].values
    if gas is not None and gas not in names:
        raise InputError(f"The recording has no levels of '{gas}'. {choices_hint(gas, names)}")
    roles, labels = recording["role"].values, np.char.lower(recording["label"].values)
    is_known = (~np.isnan(table).all(axis=1) | (roles == "blank") | (labels == "blank")) & (
        roles != DISCARDED
    )
    table = np.nan_to_num(table)
    if (table < 0).any():
        raise InputError(f"A concentration is negative: {table.min():g} ppm.")
    alone = is_known[:, None] & (np.count_nonzero(table, axis=1)[:, None] == (table > 0))
    counts = [_levels(ppm, is_alone).max() for ppm, is_alone in zip(table.T, alone.T, strict=True)]
    place = int(np.argmax(counts)) if gas is None else names.index(gas)
    ppm, is_alone, (humidity, celsius) = table[:, place], alone[:, place], _humidity(recording)
    is_usual = is_alone & _at_usual_humidity(humidity, is_alone & (ppm > 0))
    if (level := _levels(ppm, is_usual)).max() < MIN_LEVELS:
        raise InputError(
            f"A calibration needs one gas alone at {MIN_LEVELS} or more levels above zero, at one humidity. "
            f"{names[place]} has {max(level.max(), 0)}."
        )
    others = [index for index in range(len(names)) if index != place and table[is_known, index].any()]
    doubts = recording.get("concentration_uncertainty")
    return Series(
        names[place],
        ppm,
        np.zeros(len(ppm)) if doubts is None else np.nan_to_num(doubts.values[:, place]),
        [names[index] for index in others],
        table[:, others],
        is_known,
        is_alone,
        is_usual,
        level,
        _falls(ppm, recording),
        humidity,
        celsius,
    )


def _levels(ppm: Floats, among: Mask) -> Ints:
    level, lowest, count = np.where(among, 0, -1), 0.0, 0
    for value in np.unique(ppm[among & (ppm > 0)]):
        if value > lowest * (1 + SAME_LEVEL):
            lowest, count = value, count + 1
        level[among & (ppm == value)] = count
    return level


def _falls(ppm: Floats, recording: xr.Dataset) -> Mask:
    """A repeat keeps the direction of the cycle before it."""
    falls, order = np.zeros(len(ppm), bool), np.argsort(recording["started_at"].values, kind="stable")
    for before, cycle in pairwise(order):
        is_repeat = abs(ppm[cycle] - ppm[before]) <= SAME_LEVEL * ppm[before]
        falls[cycle] = falls[before] if is_repeat else ppm[cycle] < ppm[before]
    return falls


def _humidity(recording: xr.Dataset) -> tuple[Floats, float]:
    """From the mixer or the sample sheet, or else from a gauge in the chamber."""
    mixing = json.loads(recording.attrs.get("rig", "{}")).get("devices", {}).get("mixing", {})
    celsius = MixingTable.model_validate(mixing).celsius
    if HUMIDITY_COLUMN in recording.variables:
        return np.asarray(pd.to_numeric(recording[HUMIDITY_COLUMN].values, errors="coerce"), float), celsius
    gauges = {}
    for index in np.flatnonzero(recording["kind"].values == "ambient")[::-1]:
        unit = str(recording["unit"].values[index]).replace(" ", "").upper()
        gauges[unit] = window_mean(recording["signal"].values[..., index : index + 1])[:, 0].astype(float)
    if "°C" in gauges and np.isfinite(gauges["°C"]).any():
        celsius = float(np.nanmean(gauges["°C"]))
    return gauges.get("%RH", np.full(recording.sizes["cycle"], np.nan)), celsius


def _at_usual_humidity(percent: Floats, among: Mask) -> Mask:
    """The commonest humidity is the usual one. Cycles that state none are taken to have it."""
    known = np.sort(percent[among & ~np.isnan(percent)])
    near = np.searchsorted(known, known + SAME_HUMIDITY_PERCENT) - np.searchsorted(
        known, known - SAME_HUMIDITY_PERCENT
    )
    if near.max(initial=0) <= np.isnan(percent[among]).sum():
        return np.isnan(percent)
    return np.asarray(~(np.abs(percent - known[near.argmax()]) > SAME_HUMIDITY_PERCENT))
