"""The keys of a `calibration` analysis."""

from typing import Literal

import xarray as xr
from pydantic import field_validator

from enose.study.analyses.base import Analysis, Context, Outcome
from enose.study.damage import Damage

MIN_LEVELS = 3
PER_SENSOR = (
    "lod_ppm",
    "loq_ppm",
    "sensitivity_per_ppm",
    "exponent",
    "knee_ppm",
    "lag_s",
    "tail_s",
    "tail_percent",
    "t90_s",
    "recovery_s",
    "repeatability_percent",
    "hysteresis_percent",
    "misfit_percent",
    "humidity_ppm",
    "humidity_baseline_percent",
    "humidity_response_percent",
)


class Calibration(Analysis):
    """Each sensor's curve, detection limit, speed, repeatability, hysteresis and cross-sensitivities."""

    kind: Literal["calibration"]
    gas: str | None = None
    """The gas to calibrate for. Left out, the one that is given alone at the most levels."""
    channels: tuple[str, ...] = ()
    """The channels to calibrate. Left out, every gas channel."""
    exposure: str | None = None
    """The phase in which the gas is on. Left out, the one named like sample or exposure."""
    exposure_s: tuple[float, float] | None = None
    """When the gas goes on and off, in seconds into each cycle, for a recording without phases."""

    @field_validator("exposure_s")
    @classmethod
    def _on_before_off(cls, times: tuple[float, float] | None) -> tuple[float, float] | None:
        if times and not 0 < times[0] < times[1]:
            raise ValueError("the gas goes on after a baseline, and off later, as in [60, 180].")
        return times

    def metric_names(self, damage: Damage) -> list[str]:
        overall = ["unresponsive_channels", "worst_misfit_percent", "best_lod_ppm"]
        return [*overall, *(f"*.{name}" for name in PER_SENSOR), "*.cross.*"]

    def run(self, recording: xr.Dataset, context: Context) -> Outcome:
        from enose.study.analyses.calibration.run import calibrate

        return calibrate(self, recording, context)
