"""Recordings as the user names them: files, journals or the folders of runs."""

from collections.abc import Sequence
from pathlib import Path

import xarray as xr

from enose.core.errors import InputError
from enose.core.join import join_recordings
from enose.core.storage import load_recording
from enose.rig.journal.format import journal_at
from enose.rig.journal.reader import read_recording
from enose.study import output_folder


def is_recording(path: Path) -> bool:
    return (
        path.suffix.lower() == ".nc" or bool(journal_at(path)) or (path / output_folder.RECORDING).is_file()
    )


def recording_files(paths: Sequence[Path]) -> list[Path]:
    """A run's folder stands for its journal, or for its recording if it has none."""
    return [journal_at(path) or (path / output_folder.RECORDING if path.is_dir() else path) for path in paths]


def load_recordings(paths: Sequence[Path]) -> xr.Dataset:
    for path in paths:
        if path.is_dir() and not is_recording(path):
            raise InputError(f"{path} holds no recording. `enose import` makes one from a folder of logs.")
    files = recording_files(paths)
    runs = [
        file.with_name(output_folder.RECORDING) if file.name == output_folder.JOURNAL else file
        for file in files
    ]
    if len({path.resolve() for path in runs}) < len(paths):
        raise InputError(
            "The data name one file twice, which would put the same cycles in training and test."
        )
    stems = [path.stem for path in paths]
    names = stems if len(set(stems)) == len(stems) else [path.as_posix() for path in paths]
    recordings = [read_recording(file) if journal_at(file) else load_recording(file) for file in files]
    return join_recordings(recordings, names)
