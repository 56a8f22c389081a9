"""NumPy archives: `X` as [cycle, time, channel] or [cycle, feature], with what is known about it."""

import math
import zipfile
import zlib
from typing import Any

import numpy as np
import xarray as xr
from numpy.lib.format import read_array_header_1_0, read_array_header_2_0, read_magic

from enose.core.arrays import Array, Floats
from enose.core.errors import InputError
from enose.core.limits import (
    MAX_CHANNELS,
    MAX_CYCLES,
    MAX_DURATION_S,
    MAX_FEATURES,
    MAX_NPZ_BYTES,
    MAX_RATE_HZ,
    MAX_VALUES_IN_MEMORY,
)
from enose.core.readers.concentrations import ppm_by_label
from enose.core.readers.headings import NAMING_ROLES, kind_of
from enose.core.readers.log import Source
from enose.core.readers.numbers import as_float32
from enose.core.recording import RESERVED_NAMES, make_recording

_OTHER_NAMES = {"x": "X", "y": "label", "Y": "label", "labels": "label", "groups": "group"}


def read_npz(source: Source) -> xr.Dataset:
    arrays = _arrays(source)
    values = arrays.pop("X", None)
    if values is None:
        raise source.error(f"it has no array X. Its arrays are: {', '.join(arrays) or 'none'}.")
    if values.ndim not in (2, 3) or values.dtype.kind not in "fiub" or not 0 < len(values) <= MAX_CYCLES:
        raise source.error(
            f"X must be numbers as [cycle, time, channel] or [cycle, feature], with 1 to {MAX_CYCLES:,} "
            f"cycles, not {values.dtype} of shape {values.shape}."
        )
    values = as_float32(values, source)
    given_names = arrays.pop("channels" if "channels" in arrays else "features", None)
    names = source.recipe.channels or (None if given_names is None else given_names.astype(str).ravel())
    period_s = _period_s(arrays, source, values.ndim == 3)
    sensors = arrays.pop("sensor") if np.shape(arrays.get("sensor", ())) == values.shape[1:] else None
    per_channel = _per_channel(arrays, names, values) if values.ndim == 3 else {}
    per_cycle = _per_cycle(arrays, values, source)
    ppm = per_cycle.get("ppm") if "label" in per_cycle else None
    if arrays:
        source.note(f"Arrays that were not read: {', '.join(arrays)}.")
    try:
        recording = make_recording(
            values,
            origin="imported",
            names=None if names is None else list(names),
            period_s=period_s,
            per_cycle=per_cycle,
            per_channel=per_channel,
            concentration_ppm=None if ppm is None else ppm_by_label(per_cycle["label"], ppm),
        )
    except ValueError as error:
        raise source.error(str(error)) from error
    return recording if sensors is None else recording.assign_coords(sensor=("feature", sensors))


def _refuse_too_large(archive: zipfile.ZipFile, source: Source) -> None:
    """By the sizes that the archive declares, before anything is unpacked."""
    if sum(member.file_size for member in archive.infolist()) > MAX_NPZ_BYTES:
        raise source.error(f"it unpacks to more than {MAX_NPZ_BYTES >> 30} GiB, the limit for an .npz.")
    for name in {"X.npy", "x.npy"} & set(archive.namelist()):
        with archive.open(name) as file:
            shape = (read_array_header_1_0 if read_magic(file) == (1, 0) else read_array_header_2_0)(file)[0]
        columns, most = ("channels", MAX_CHANNELS) if len(shape) == 3 else ("features", MAX_FEATURES)
        for count, what, limit in (
            (math.prod(shape[-1:]), columns, most),
            (math.prod(shape), "values", MAX_VALUES_IN_MEMORY),
        ):
            if count > limit:
                raise source.error(f"X of shape {shape} has {count:,} {what}; the limit is {limit:,}.")


def _arrays(source: Source) -> dict[str, Array]:
    try:
        with zipfile.ZipFile(source.path) as archive:
            _refuse_too_large(archive, source)
        with np.load(source.path, allow_pickle=False) as stored:
            return {_OTHER_NAMES.get(name, name): np.asarray(stored[name]) for name in stored.files}
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise source.error(f"not an .npz archive, or a damaged one ({error}).") from error
    except ValueError as error:
        if "pickle" not in str(error):
            raise source.error(f"a damaged archive ({error}).") from error
        raise source.error(f"{error}. Save text with `.astype(str)` and pad cycles with NaN.") from error


def _period_s(arrays: dict[str, Array], source: Source, is_timed: bool) -> float:
    stored = arrays.pop("period_s", None)
    if source.recipe.period_s:
        return source.recipe.period_s
    if stored is None:
        if is_timed:
            source.note("No period_s, so frames were taken to be 1 s apart. Give --period-s if not.")
        return 1.0
    if (
        stored.size != 1
        or stored.dtype.kind not in "fiu"
        or not 1 / MAX_RATE_HZ <= stored.item() <= MAX_DURATION_S
    ):
        raise source.error(
            f"period_s must be one number of at least {1 / MAX_RATE_HZ:g} s, up to a year, not {stored}."
        )
    return float(stored.item())


def _per_channel(arrays: dict[str, Array], names: Any, values: Floats) -> dict[str, Any]:
    known: dict[str, Any] = {} if names is None else {"kind": [kind_of(name) for name in names]}
    for key, name in (("unit", "unit"), ("units", "unit"), ("kind", "kind"), ("load_ohm", "load_ohm")):
        if key in arrays:
            known[name] = arrays.pop(key)
    if np.shape(arrays.get("load_kohm", ())) == values.shape[2:] and arrays["load_kohm"].dtype.kind in "fiu":
        known["load_ohm"] = 1000.0 * arrays.pop("load_kohm")
    return known


def _per_cycle(arrays: dict[str, Array], values: Floats, source: Source) -> dict[str, Array]:
    """Takes out of `arrays` each that has one value per cycle."""
    columns, class_names = {}, arrays.pop("gases", None)
    for name, array in list(arrays.items()):
        if array.shape in ((len(values),), (len(values), 1)) and array.dtype.kind in "fiubUSM":
            columns[f"source {name}" if name in RESERVED_NAMES else name] = arrays.pop(name).ravel()
        elif name in ("label", "domain", "batch", "group", "length"):
            if array.size != 1:
                raise source.error(f"its {name} array has shape {array.shape}, for {len(values)} cycles.")
            columns[name] = np.repeat(arrays.pop(name), len(values))
    if "batch" in columns:
        columns.setdefault("domain", columns["batch"])
    for name in set(columns).intersection(NAMING_ROLES):
        if columns[name].dtype.kind == "f":  # class 1.0 is class 1
            columns[name] = np.array([f"{value:.15g}".replace("nan", "") for value in columns[name]])
    if "ppm" in columns and columns["ppm"].dtype.kind not in "fiu":
        raise source.error("its ppm array must hold numbers.")
    numbers = columns.get("label", np.empty(0))
    if class_names is not None and numbers.dtype.kind in "iu" and np.ptp(numbers) + 1 == class_names.size:
        columns["gas"] = class_names.ravel()[numbers - numbers.min()]
    if values.ndim == 3 and values.size:
        columns["length"] = _lengths(columns.get("length"), values, source)
    return columns


def _lengths(stated: Array | None, values: Floats, source: Source) -> Array:
    frames = values.shape[1]
    if stated is None:
        return np.asarray(frames - np.argmin(np.isnan(values[:, ::-1]).all(axis=2), axis=1))
    if stated.dtype.kind not in "fiu" or not ((stated >= 1) & (stated <= frames)).all():
        raise source.error(f"each length must be from 1 to {frames}, the frames in X.")
    values[np.arange(frames) >= stated[:, None]] = np.nan
    return stated.astype(int)
