"""Running the `calibration` analysis."""

import math
from collections.abc import Iterator

import numpy as np
import xarray as xr

from enose.core.errors import InputError
from enose.core.recording import is_simulated
from enose.study.analyses.base import Context, Outcome
from enose.study.analyses.calibration import report
from enose.study.analyses.calibration.fitting import fit_trace, is_chamber_slower
from enose.study.analyses.calibration.humidity import humidity_of
from enose.study.analyses.calibration.merit import Sensor
from enose.study.analyses.calibration.sensor_file import can_be_simulated, sensor_file
from enose.study.analyses.calibration.series import Series, series_of
from enose.study.analyses.calibration.settings import MIN_LEVELS, PER_SENSOR, Calibration
from enose.study.analyses.calibration.switching import with_switches_found
from enose.study.analyses.calibration.traces import Timing, Trace, traces_of
from enose.study.analyses.choosing import chosen_channels
from enose.study.output_folder import SENSORS


def calibrate(settings: Calibration, recording: xr.Dataset, context: Context) -> Outcome:
    if "signal" not in recording:
        raise InputError("The recording is a feature table, and a calibration needs each sensor's curves.")
    series = series_of(recording, settings.gas)
    timing, traces = traces_of(
        chosen_channels(recording, settings.channels), settings.exposure, settings.exposure_s
    )
    left_out = {trace.name: why for trace in traces if (why := _why_not_fitted(trace, timing, series))}
    usable = [trace for trace in traces if trace.name not in left_out]
    timing = with_switches_found(timing, usable, series)

    def responding(slow_chamber: bool) -> Iterator[Sensor]:
        for done, trace in enumerate(usable):
            context.progress("Fitting sensors", done, len(usable))
            if (
                sensor := Sensor(trace, timing, series, fit_trace(trace, timing, series, slow_chamber))
            ).responds:
                yield sensor

    fitted = list(responding(slow_chamber=False))
    if is_chamber_slower([sensor.fit for sensor in fitted], recording.attrs["period_s"]):
        fitted = list(responding(slow_chamber=True))
    sensors = [(sensor, humidity_of(sensor)) for sensor in fitted]
    for name in sorted({trace.name for trace in usable} - {sensor.trace.name for sensor in fitted}):
        left_out[name] = f"no response to {series.gas} stands out from the scatter"
    metrics = {f"{trace.name}.{name}": math.nan for trace in traces for name in PER_SENSOR}
    for sensor, humidity in sensors:
        cross = {f"cross.{gas}": ratio for gas, ratio in zip(series.others, sensor.fit.relative, strict=True)}
        figures = sensor.figures | humidity.figures | cross
        metrics |= {f"{sensor.trace.name}.{name}": float(value) for name, value in figures.items()}
    metrics |= {
        "unresponsive_channels": len(left_out),
        "worst_misfit_percent": max((s.figures["misfit_percent"] for s, _ in sensors), default=math.nan),
        "best_lod_ppm": min((s.figures["lod_ppm"] for s, _ in sensors), default=math.nan),
    }
    files = {}
    if simulable := [pair for pair in sensors if can_be_simulated(pair[0])]:
        source = f"{'simulated ' * is_simulated(recording)}calibration with {report.range_text(series)}"
        name = SENSORS.replace(".", f"-{settings.name}.") if settings.name else SENSORS
        files[name] = sensor_file(simulable, source)
    return report.outcome(
        settings.title or f"Calibration with {series.gas}", sensors, left_out, metrics, files
    )


def _why_not_fitted(trace: Trace, timing: Timing, series: Series) -> str:
    responses = trace.change[timing.first + 1]
    is_measured = (series.level > 0) & ~np.isnan(responses)
    if len(set(series.level[is_measured])) < MIN_LEVELS:
        return f"lost or saturated at all but {MIN_LEVELS - 1} levels or fewer"
    return "" if responses[is_measured].any() else "the signal never changes"
