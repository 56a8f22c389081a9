"""Model files: a zip archive of one JSON document and NumPy arrays, with no pickle and no names of code."""

import io
import json
import zipfile
import zlib
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from enose.core.arrays import Array
from enose.core.errors import InputError
from enose.core.files import written_whole
from enose.core.limits import MAX_MODEL_BYTES
from enose.core.model.model import Model

FORMAT, FORMAT_VERSION = "enose-bench model", 1
DOCUMENT = "model.json"
ARRAY_KEY = "npy file"


def save_model(model: Model, path: str | PathLike[str]) -> None:
    with written_whole(Path(path)) as scratch, zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED) as archive:
        members: dict[int, str] = {}

        def stored(array: Array) -> dict[str, str]:
            if id(array) not in members:
                members[id(array)] = f"{len(members)}.npy"
                with archive.open(members[id(array)], "w", force_zip64=True) as file:
                    np.save(file, array, allow_pickle=False)
            return {ARRAY_KEY: members[id(array)]}

        document = {"format": FORMAT, "format_version": FORMAT_VERSION, "model": model.model_dump()}
        archive.writestr(DOCUMENT, json.dumps(document, indent=1, default=stored))


def load_model(path: str | PathLike[str]) -> Model:
    if not Path(path).is_file():
        raise InputError(f"{path}: no such file. `enose train` makes a model.")
    try:
        with zipfile.ZipFile(path) as archive:
            model = _read(archive, path)
        # Parts that do not fit together show here, and the detectors are ready before the first cycle.
        model.answers(model.curves[:1], np.zeros(1))
        model.intake.warm_up()
    except InputError:
        raise
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        LookupError,
        TypeError,
        ValueError,
        RecursionError,
    ) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"{path} is not a model from `enose train`, or is damaged ({cause}).") from error
    return model


def _read(archive: zipfile.ZipFile, path: str | PathLike[str]) -> Model:
    if sum(member.file_size for member in archive.infolist()) > MAX_MODEL_BYTES:
        raise InputError(f"{path} unpacks to more than {MAX_MODEL_BYTES >> 30} GiB, the limit for a model.")
    text = archive.read(DOCUMENT)
    header = json.loads(text)
    if header["format"] != FORMAT:
        raise ValueError(f"its format is '{header['format']}'")
    if header["format_version"] > FORMAT_VERSION:
        raise InputError(
            f"{path} is a model of format version {header['format_version']}; this enose-bench reads up to "
            f"version {FORMAT_VERSION}. Upgrade enose-bench."
        )
    arrays = {
        name: np.load(io.BytesIO(archive.read(name)), allow_pickle=False)
        for name in archive.namelist()
        if name.endswith(".npy")
    }

    def with_array(table: dict[str, Any]) -> Any:
        return arrays[table[ARRAY_KEY]] if list(table) == [ARRAY_KEY] else table

    return Model.model_validate(json.loads(text, object_hook=with_array)["model"])
