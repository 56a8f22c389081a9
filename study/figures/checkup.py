"""Each channel during a check of the rig, over its references."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure as Canvas
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from enose.core.arrays import Floats
from enose.rig.health.settings import EMPTY, LOADED, SAMPLE, SOAK, SWITCHING
from enose.rig.health.trace import Trace, detrended
from enose.study.figures.curves import channel_title
from enose.study.figures.traces import MAX_PANELS
from enose.study.report.blocks import Figure
from enose.study.report.plotting import COLOURS, FAINT, INK, panel_grid

MAX_POINTS, MAX_REFERENCES = 600, 5
MAX_RIPPLES, RIPPLE_TREND_DEGREE = 6, 7
EXPOSURE = "#fdf1d6"


def check_traces(trace: Trace, references: Sequence[Trace], named: Sequence[str]) -> Figure:
    """Channels that are `named` are never among those left out."""
    recording = trace.recording
    names = recording["channel"].values
    is_named = np.isin(names, named)
    shown = np.sort(np.argsort(~is_named, kind="stable")[:MAX_PANELS])
    columns = 4 if len(shown) <= 24 else 6

    def draw(canvas: Canvas) -> None:
        exposed = _times_s(trace)[trace.during(SAMPLE)]
        for channel, axes in zip(shown, panel_grid(canvas, len(shown), "Time (s)", "", columns), strict=True):
            if len(exposed):
                axes.axvspan(exposed[0], exposed[-1], color=EXPOSURE, linewidth=0)
            for old in references[:MAX_REFERENCES]:
                if names[channel] in old.recording["channel"].values:
                    axes.plot(*_extremes(old, names[channel]), color=FAINT, linewidth=2.2)
            colour = COLOURS[int(is_named[channel])]
            axes.plot(*_extremes(trace, names[channel]), color=colour, linewidth=0.9)
            title = "✕ " * int(is_named[channel]) + channel_title(recording, int(channel))
            axes.set_title(title, fontsize=8, color=colour if is_named[channel] else INK)
            axes.locator_params(nbins=3)
        keys = {
            "This check": (Line2D([], [], color=COLOURS[0]), True),
            "Failed": (Line2D([], [], color=COLOURS[1]), is_named.any()),
            "Reference": (Line2D([], [], color=FAINT, linewidth=2.2), bool(references)),
            "Valves open": (Patch(color=EXPOSURE), trace.has_sample),
        }
        used = {label: handle for label, (handle, is_used) in keys.items() if is_used}
        canvas.legend(used.values(), used, loc="outside upper right", ncols=len(used), fontsize=8)

    def numbers() -> pd.DataFrame:
        table = pd.DataFrame(recording["signal"].values[0], pd.Index(trace.time_s, name="Time (s)"), names)
        return table.reset_index(allow_duplicates=True)

    caption = (
        "Each channel as read." if len(shown) == len(names) else f"{len(shown)} of {len(names)} channels."
    )
    height_in = 0.9 + (1.5 if columns == 4 else 1.15) * -(-len(shown) // columns)
    return Figure("channels", caption, draw, numbers, height_in)


def check_ripples(trace: Trace, named: Sequence[str]) -> Figure:
    """A spike or hum of millivolts cannot be seen beside a response of volts."""
    shown = np.flatnonzero(np.isin(trace.names, named))[:MAX_RIPPLES]
    times_s, ripples = _times_s(trace), np.full((len(trace.raw), len(shown)), np.nan)
    for steps, degree in (((EMPTY, LOADED), 1), ((SWITCHING, SOAK), RIPPLE_TREND_DEGREE)):
        if (frames := trace.during(*steps)).any():
            mended = trace.values[frames][:, shown]
            ripples[frames] = trace.raw[frames][:, shown] - mended + detrended(mended, degree)

    def draw(canvas: Canvas) -> None:
        panels = panel_grid(canvas, len(shown), "Time (s)", "", columns)
        for channel, ripple, axes in zip(shown, ripples.T, panels, strict=True):
            axes.plot(*_thinned(times_s, ripple), color=COLOURS[1], linewidth=0.7)
            axes.set_title(channel_title(trace.recording, int(trace.columns[channel])), fontsize=8)

    def numbers() -> pd.DataFrame:
        table = pd.DataFrame(ripples, pd.Index(times_s, name="Time (s)"), trace.names[shown])
        return table.reset_index(allow_duplicates=True)

    columns, caption = (
        min(len(shown), 2),
        "Channels with spikes, noise or hum, in carrier gas and less their trend.",
    )
    return Figure("ripples", caption, draw, numbers, 0.6 + 1.6 * -(-len(shown) // columns))


def _times_s(trace: Trace) -> Floats:
    """Without the waits at prompts, so that the steps of two checks lie over each other."""
    return np.asarray(trace.recording["time"].values)


def _extremes(trace: Trace, name: str) -> tuple[Floats, Floats]:
    return _thinned(_times_s(trace), trace.recording["signal"].sel(channel=name).values[0])


def _thinned(times_s: Floats, values: Floats) -> tuple[Floats, Floats]:
    """To the least and greatest of each stretch, so that a spike stays."""
    if len(values) <= MAX_POINTS:
        return times_s, values
    starts = np.arange(0, len(values), -(-2 * len(values) // MAX_POINTS))
    ends = np.column_stack([np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)])
    return times_s[starts].repeat(2), ends.ravel()
