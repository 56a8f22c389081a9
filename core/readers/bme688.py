"""Bosch's BME688 development kit: JSON with a row for each reading of each sensor."""

from dataclasses import replace
from typing import Any

import numpy as np

from enose.core.arrays import Array
from enose.core.readers.account import NoReadings
from enose.core.readers.endings import CUT_OFF
from enose.core.readers.json_document import load_json
from enose.core.readers.log import Column, Log, Source
from enose.core.readers.text import read_utf8

# The kit's key for each column that is read, with our name and unit.
_COLUMNS = {
    "sensor_index": ("sensor", ""),
    "heater_profile_step_index": ("heater step", ""),
    "timestamp_since_poweron": ("time", "ms"),
    "real_time_clock": ("unix time", "s"),
    "resistance_gassensor": ("resistance", "ohm"),
    "temperature": ("temperature", "°C"),
    "pressure": ("pressure", "hPa"),
    "relative_humidity": ("humidity", "%"),
}


def read_bme688(source: Source) -> list[Log]:
    document = _document(source)
    try:
        body = document["rawDataBody"]
        keys = [column["key"] for column in body["dataColumns"]]
        rows = [row for row in body["dataBlock"] if len(row) == len(keys)]
        table = dict(zip(keys, np.array(rows, dtype=float).reshape(-1, len(keys)).T, strict=True))
        is_sound = table.get("error_code", np.zeros(len(rows))) == 0
        columns = [Column(name, table[key][is_sound], unit) for key, (name, unit) in _COLUMNS.items()]
    except (LookupError, TypeError, ValueError) as error:
        raise source.error(f"not a BME688 kit's raw data ({type(error).__name__}: {error}).") from error
    source.leave_out("rows", "too few or too many cells", len(body["dataBlock"]) - len(rows))
    source.leave_out("rows", "the kit's error code is set", int((~is_sound).sum()))
    if not is_sound.any():
        raise NoReadings(f"{source.name} has no rows of readings.")
    columns = [column for column in columns if column.name != "unix time" or column.values.all()]
    if (tags := table.get("label_tag", np.zeros(len(rows)))[is_sound]).any():
        columns.append(Column("label", _labels(tags, source)))
    return [Log(source, columns)]


def _document(source: Source) -> Any:
    """The kit closes the JSON only when it is switched off in good order."""
    data = read_utf8(source)[:].rstrip(b"\0 \t\r\n")
    if (document := load_json(data, source)) is not None:
        return document
    end = data.rfind(b"]") + 1
    if data[end:].strip(b", \t\r\n"):
        source.leave_out("lines", CUT_OFF, where="the last line")
    for closing in (b"]}}", b"}}"):
        if (document := load_json(data[:end] + closing, source)) is not None:
            return document
    raise source.error("it is not valid JSON.")


def _labels(tags: Array, source: Source) -> Array:
    """By the names in the .bmelabelinfo file beside it, where there is one."""
    beside, names = replace(source, path=source.path.with_suffix(".bmelabelinfo")), {}
    if beside.path.is_file():
        try:
            listed = load_json(read_utf8(beside), beside)["labelInformation"]
            names = {entry["labelTag"]: str(entry["labelName"]) for entry in listed}
        except (LookupError, TypeError):
            source.note(f"{beside.path.name} cannot be read, so labels are the kit's numbers.")
    distinct, codes = np.unique(tags, return_inverse=True)
    return np.array([names.get(tag, f"{tag:g}") for tag in distinct.tolist()], dtype=object)[codes]
