"""Real curves beside a twin's."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure as Canvas

from enose.core.arrays import Array
from enose.sim.twin.observed import Observed
from enose.study.figures.curves import MAX_POINTS, channel_title
from enose.study.report.blocks import Figure
from enose.study.report.plotting import COLOURS, panel_grid

REAL, TWIN = COLOURS[:2]
CYCLES_SHOWN = 6


def overlay_figure(real: Observed, twin: Observed, kind: int, channels: Sequence[int]) -> Figure:
    step = -(-real.signal.shape[1] // MAX_POINTS)
    times_s, title = real.recording["time"].values[::step], real.titles[kind]
    shown = min(len(real.cycles_of(kind)), CYCLES_SHOWN)

    def some_cycles(observed: Observed) -> Array:
        cycles = observed.cycles_of(kind)
        return np.asarray(cycles[np.linspace(0, len(cycles) - 1, shown).astype(int), ::step])

    def draw(canvas: Canvas) -> None:
        panels = panel_grid(canvas, len(channels), "Time (s)", "Reading")
        for channel, axes in zip(channels, panels, strict=True):
            means = []
            for observed, colour, style in ((real, REAL, "-"), (twin, TWIN, "--")):
                axes.plot(times_s, some_cycles(observed)[..., channel].T, c=colour, lw=0.5, alpha=0.4)
                means += axes.plot(
                    times_s, observed.means[kind, ::step, channel], style, c=colour, lw=1.6, zorder=3
                )
            axes.set_title(channel_title(real.recording, channel))
            axes.margins(x=0)
        canvas.legend(means, ["Recorded", "Twin (simulated)"], loc="outside upper right", ncols=2)

    def numbers() -> pd.DataFrame:
        names = real.recording["channel"].values
        columns = {
            f"{names[channel]}, {source}": observed.means[kind, ::step, channel]
            for channel in channels
            for source, observed in (("recorded", real), ("twin", twin))
        }
        return pd.DataFrame({"Time (s)": times_s} | columns)

    caption = f"{title}: the mean curves (thick) and some single cycles (thin)."
    return Figure(
        f"overlay-{kind + 1}", caption, draw, numbers, height_in=0.8 + 1.65 * -(-len(channels) // 4)
    )
