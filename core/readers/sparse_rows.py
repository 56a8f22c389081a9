"""Feature tables as the gas sensor drift set writes them: `class;ppm 1:value 2:value ...`."""

import re

import numpy as np
import xarray as xr

from enose.core.limits import MAX_LOG_COLUMNS
from enose.core.readers.account import quoted
from enose.core.readers.concentrations import ppm_by_label
from enose.core.readers.endings import CUT_OFF, is_cut_short
from enose.core.readers.log import Source
from enose.core.readers.numbers import as_float32
from enose.core.recording import make_recording

SPARSE_ROW = re.compile(rb"\s*[-+]?\d+(;[\d.]+)?[ \t]+1:[-+\d.eE]+[ \t]+2:")
_DRIFT_FEATURES = [
    f"s{sensor:02}_{feature}"
    for sensor in range(1, 17)
    for feature in [
        "dR",
        "dR_norm",
        *(f"ema_{side}_{alpha}" for side in ("rise", "decay") for alpha in (0.001, 0.01, 0.1)),
    ]
]


def read_sparse_rows(source: Source, data: bytes) -> xr.Dataset:
    """The class is the label, and the number in the file's name is the domain."""
    lines = data.decode().removesuffix("\n").split("\n")
    width = max(line.count(":") for line in lines[:10])
    if width > MAX_LOG_COLUMNS:
        raise source.error(f"it has {width:,} features; the limit is {MAX_LOG_COLUMNS:,}.")
    indices = [str(index) for index in range(1, width + 1)]
    labels, ppm, rows = [], [], []
    for number, line in enumerate(lines, 1):
        if not (cells := line.replace(":", " ").split()):
            source.leave_out("lines", "blank", where=f"line {number}")
            continue
        if number == len(lines) > 1 and not data.endswith(b"\n"):
            earlier = [above.rpartition(":")[2] for above in lines[-50:-1] if above]
            if len(cells) <= 2 * width or is_cut_short(cells[-1], earlier):
                source.leave_out("lines", CUT_OFF, where=f"line {number}")
                continue
        label, _, level = cells[0].partition(";")
        try:
            if cells[1::2] != indices or len(cells) != 2 * width + 1:
                raise ValueError(f"it should number its values 1 to {width}")
            rows.append(np.array(cells[2::2], dtype=float))
            ppm.append(float(level or "nan"))
        except ValueError as error:
            raise source.error(f"line {number}, {quoted(line)}, cannot be read: {error}.") from error
        labels.append(label)
    batch = re.fullmatch(r"\D*0*(\d+)", source.path.stem)
    is_drift_set, has_ppm = width == len(_DRIFT_FEATURES), not np.isnan(ppm).all()
    recording = make_recording(
        as_float32(np.array(rows), source),
        origin="imported",
        names=_DRIFT_FEATURES if is_drift_set else None,
        per_cycle={"label": labels, "domain": batch[1] if batch else source.path.stem, "ppm": ppm},
        concentration_ppm=ppm_by_label(np.array(labels), np.array(ppm)) if has_ppm else None,
    )
    if not is_drift_set:
        return recording
    return recording.assign_coords(sensor=("feature", [name.partition("_")[0] for name in _DRIFT_FEATURES]))
