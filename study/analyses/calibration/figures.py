"""A calibration's response curves and transients, a panel for each sensor."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas
from matplotlib.ticker import FuncFormatter, NullFormatter

from enose.study.analyses.calibration.merit import Sensor
from enose.study.report.blocks import Figure
from enose.study.report.plotting import INK, MUTED, colour, panel_grid

PANELS, COLUMNS, ROW_IN = 16, 4, 2.2
CURVE_POINTS, MAX_VECTOR_POINTS = 60, 500


def response_curves(sensors: list[Sensor]) -> Iterator[Figure]:
    caption = (
        "The response at the end of each exposure, from that cycle's own baseline. The line is the fit for a "
        "sensor that starts clean, and the band its 95 % interval. Carry-over puts points below it."
    )
    return _figures(
        "calibration-curves", caption, sensors, f"{sensors[0].series.gas} (ppm)", _draw_curve, _curve_numbers
    )


def transients(sensors: list[Sensor]) -> Iterator[Figure]:
    caption = "Every repeat of the middle level, with the fit to the first. The gas is on in the shaded span."
    return _figures(
        "calibration-transients",
        caption,
        sensors,
        "Time from gas on (s)",
        _draw_transient,
        _transient_numbers,
    )


def _figures(
    name: str,
    caption: str,
    sensors: list[Sensor],
    x_label: str,
    draw_panel: Callable[[Axes, Sensor], None],
    numbers: Callable[[Sensor], pd.DataFrame],
) -> Iterator[Figure]:
    def draw(some: list[Sensor], canvas: Canvas) -> None:
        legend: dict[str, Artist] = {}
        for axes, sensor in zip(panel_grid(canvas, len(some), x_label, "", COLUMNS), some, strict=True):
            draw_panel(axes, sensor)
            axes.set_ylabel(
                sensor.trace.unit
                if sensor.trace.is_resistor
                else f"Change ({sensor.trace.unit or 'as logged'})"
            )
            legend |= {label: handle for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)}
        canvas.legend(
            list(legend.values()), list(legend), loc="outside lower center", ncols=len(legend), fontsize=8
        )

    def table(some: list[Sensor]) -> pd.DataFrame:
        return pd.concat(
            [numbers(sensor).assign(Sensor=sensor.trace.name, Unit=sensor.trace.unit) for sensor in some]
        )

    for start in range(0, len(sensors), PANELS):
        some, suffix = sensors[start : start + PANELS], f"-{start // PANELS + 1}" * (start > 0)
        height_in = 0.7 + ROW_IN * -(-len(some) // COLUMNS)
        yield Figure(name + suffix, caption, partial(draw, some), partial(table, some), height_in)


def _draw_curve(axes: Axes, sensor: Sensor) -> None:
    series, lod_ppm = sensor.series, sensor.figures["lod_ppm"]
    least_ppm = max(min(series.lowest_ppm, lod_ppm), series.lowest_ppm / 1000) / 1.5
    ppm = np.geomspace(least_ppm, series.highest_ppm * 1.1, CURVE_POINTS)
    curve, margin = sensor.curve(ppm), sensor.fit.margin(partial(sensor.curve, ppm))
    axes.fill_between(ppm, curve - margin, curve + margin, color=MUTED, alpha=0.3, linewidth=0)
    axes.plot(ppm, curve, color=INK, linewidth=1, label="Fit")
    for index, (label, marker) in enumerate((("Rising levels", "^"), ("Falling levels", "v"))):
        if (cycles := (series.level > 0) & (series.falls == index)).any():
            points = series.ppm[cycles], sensor.responses[cycles]
            look: dict[str, Any] = {
                "color": colour(index),
                "markersize": 4,
                "markerfacecolor": "none",
                "linewidth": 0.8,
            }
            axes.errorbar(*points, xerr=2 * series.uncertainty_ppm[cycles], fmt=marker, label=label, **look)
    if lod_ppm > least_ppm:
        axes.axvline(lod_ppm, color=colour(2), linestyle="--", linewidth=1, label="Limit of detection")
    axes.set_xscale("log")
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    if ppm[-1] > 100 * ppm[0]:  # the decades give the scale, and minor ticks are slow to draw
        axes.minorticks_off()
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.set_title(f"{sensor.trace.name}\nLOD {lod_ppm:.2g} ppm")


def _curve_numbers(sensor: Sensor) -> pd.DataFrame:
    series, cycles = sensor.series, sensor.series.is_usual
    ppm = series.ppm[cycles]
    return pd.DataFrame(
        {
            "Cycle": np.flatnonzero(cycles) + 1,
            "Level (ppm)": ppm,
            "Standard uncertainty (ppm)": series.uncertainty_ppm[cycles],
            "Response": sensor.responses[cycles],
            "Fit": sensor.curve(ppm),
            "95 % margin": sensor.fit.margin(partial(sensor.curve, ppm)),
        }
    )


def _draw_transient(axes: Axes, sensor: Sensor) -> None:
    rows = _transient_numbers(sensor)
    first = rows[rows["Cycle"] == rows["Cycle"].iloc[0]]
    cycle = first["Cycle"].iloc[0] - 1
    axes.axvspan(0, sensor.timing.exposure_s[cycle], color=MUTED, alpha=0.12, linewidth=0)
    axes.plot(
        rows["Time (s)"],
        rows["Change"],
        ".",
        color=colour(5),
        markersize=3,
        label="Measured",
        rasterized=len(rows) > MAX_VECTOR_POINTS,
    )
    axes.plot(first["Time (s)"], first["Fit"], color=INK, linewidth=0.9, label="Fit")
    axes.set_title(f"{sensor.trace.name}\nat {sensor.series.ppm[cycle]:.3g} ppm")


def _transient_numbers(sensor: Sensor) -> pd.DataFrame:
    timing = sensor.timing
    points = sensor.measured(sensor.series.level == sensor.middle_level)[timing.cycle]
    points[timing.first] = points[timing.first + 1] = False
    columns = {
        "Cycle": timing.cycle + 1,
        "Time (s)": timing.since_on_s,
        "Change": sensor.trace.change,
        "Fit": sensor.fitted,
    }
    return pd.DataFrame(columns)[points]
