"""Recordings on disk: netCDF-4 with a format version."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from enose.core.errors import InputError
from enose.core.files import written_whole
from enose.core.hdf5_output import Hdf5Output
from enose.core.limits import MAX_CHANNELS, MAX_CYCLE_FRAMES, MAX_CYCLES, MAX_FEATURES, MAX_VALUES_IN_MEMORY
from enose.core.recording import FORMAT_VERSION, cycle_columns

CHUNK_BYTES = 2**20
_LONGEST = {"cycle": MAX_CYCLES, "time": MAX_CYCLE_FRAMES, "channel": MAX_CHANNELS}


def save_recording(recording: xr.Dataset, path: str | PathLike[str]) -> None:
    """Write it whole or not at all."""
    with written_whole(Path(path)) as scratch, Hdf5Output(scratch, "w+") as output:
        output.run(lambda: _storable(recording).to_netcdf(output, engine="h5netcdf"))


def _storable(recording: xr.Dataset) -> xr.Dataset:
    # netCDF lists coordinates with spaces between them, so a name with a space goes as a plain variable.
    return recording.reset_coords([name for name in recording.coords if " " in str(name)]).drop_encoding()


class GrowingRecording:
    """A file that takes its large variables a few cycles at a time. It is a recording only after `finish`."""

    def __init__(self, path: Path) -> None:
        import h5netcdf

        self._path, self._cycles = path, 0
        self._output = Hdf5Output(path, "w+")
        self._file = h5netcdf.File(self._output, "w")
        self._file.dimensions["cycle"] = None

    def append(self, variables: Mapping[str, xr.Variable]) -> None:
        """Cycles from before a variable first came hold zeros in it."""
        self._output.run(partial(self._append, variables))

    def close(self) -> None:
        with self._output:
            self._output.run(self._file.close)

    def finish(self, rest: xr.Dataset) -> None:
        """After `close`, add the other variables and the attributes."""
        with Hdf5Output(self._path, "r+") as output:
            output.run(lambda: _storable(rest).to_netcdf(output, mode="a", engine="h5netcdf"))

    def _append(self, variables: Mapping[str, xr.Variable]) -> None:
        rows = slice(self._cycles, self._cycles + len(variables["signal"]))
        self._cycles = rows.stop
        self._file.resize_dimension("cycle", self._cycles)
        for name, variable in variables.items():
            if name not in self._file.variables:
                self._create(name, variable)
            self._file.variables[name][rows] = variable.values

    def _create(self, name: str, like: xr.Variable) -> None:
        for dim, size in like.sizes.items():
            if dim not in self._file.dimensions:
                self._file.dimensions[dim] = size
        # A chunk that is written whole is never read back first, so chunks divide what is appended.
        most = max(1, CHUNK_BYTES // like[0].nbytes)
        cycles = max(count for count in range(1, min(most, len(like)) + 1) if len(like) % count == 0)
        created = self._file.create_variable(name, like.dims, like.dtype, chunks=(cycles, *like.shape[1:]))
        created.attrs.update(like.attrs)


def load_recording(path: str | PathLike[str]) -> xr.Dataset:
    """Read a whole recording into memory."""
    with _opened(path) as stored:
        if (values := max(variable.size for variable in stored.variables.values())) > MAX_VALUES_IN_MEMORY:
            raise InputError(
                f"{path} holds {values:,} values; the limit is {MAX_VALUES_IN_MEMORY:,}. In Python, "
                "enose.core.load_part reads a part of it, and xarray.open_dataset reads it piece by piece."
            )
        return _loaded(stored)


def load_part(path: str | PathLike[str], values: int) -> xr.Dataset:
    """About that many values: the same share of each label, domain and role, spread evenly over the run.

    If any are left out, the attribute `recorded_cycles` counts them all.
    """
    with _opened(path) as stored:
        share = values / _values(stored).size
        if share >= 1:
            return _loaded(stored)
        kinds = pd.DataFrame({name: stored[name].values for name in ("label", "domain", "role")})
        rows = [
            members[np.linspace(0, len(members) - 1, math.ceil(share * len(members))).astype(int)]
            for members in kinds.groupby(list(kinds)).indices.values()
        ]
        chosen = np.sort(np.concatenate(rows))
        # Small variables are read whole, since HDF5 is slow to pick scattered items.
        for variable in stored.variables.values():
            if "time" not in variable.dims:
                variable.load()
        return _loaded(stored.isel(cycle=chosen)).assign_attrs(recorded_cycles=len(kinds))


@contextmanager
def _opened(path: str | PathLike[str]) -> Iterator[xr.Dataset]:
    if not Path(path).is_file():
        raise InputError(f"{path}: no such file.")
    try:
        _refuse_long_dimensions(path)
        with xr.open_dataset(path, engine="h5netcdf", decode_timedelta=False, phony_dims="access") as stored:
            _refuse_unreadable(stored, path)
            yield stored
    except OSError as error:
        raise InputError(
            f"{path} is not a recording, or is cut short ({error}). `enose import` makes one from logs."
        ) from error


def _refuse_long_dimensions(path: str | PathLike[str]) -> None:
    """A small file can declare any size, and xarray reads the coordinates as it opens one."""
    import h5py

    with h5py.File(path) as file:
        for name, variable in file.items():
            limit = _LONGEST.get(name, MAX_FEATURES)
            if isinstance(variable, h5py.Dataset) and variable.is_scale and variable.size > limit:
                raise InputError(f"{path} is {variable.size:,} long in '{name}'; the limit is {limit:,}.")


def _loaded(stored: xr.Dataset) -> xr.Dataset:
    recording = stored.load().set_coords(cycle_columns(stored))
    texts = [name for name, column in recording.coords.items() if column.dtype == object]
    return recording.assign_coords({name: recording[name].variable.astype(str) for name in texts})


def _values(stored: xr.Dataset) -> xr.DataArray:
    return stored["signal" if "signal" in stored else "features"]


def _refuse_unreadable(stored: xr.Dataset, path: str | PathLike[str]) -> None:
    version = stored.attrs.get("format_version")
    if version is None or not {"signal", "features"} & set(stored.data_vars):
        raise InputError(f"{path} is a netCDF file, but not a recording of enose-bench.")
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} is a recording of format version {version}; this enose-bench reads up to "
            f"version {FORMAT_VERSION}. Upgrade enose-bench."
        )
    needed = ["label", "domain", "group", "role", "started_at", "origin", "period_s"]
    needed += ["time", "channel", "length", "unit", "kind"] if "signal" in stored else ["feature"]
    if lacking := [name for name in needed if name not in stored.variables and name not in stored.attrs]:
        raise InputError(f"{path} lacks {', '.join(lacking)}, which every recording has.")
