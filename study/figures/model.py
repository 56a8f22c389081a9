"""How far a trained model's confidence and concentrations can be believed."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure as Canvas

from enose.core.arrays import Floats, Mask
from enose.core.evaluation.scores import grouped_interval
from enose.study.report.blocks import Figure
from enose.study.report.plotting import MUTED, colour, panel_grid

CYCLES_A_BIN, MAX_BINS = 20, 10


def reliability_figure(confidence: Floats, is_right: Mask) -> Figure:
    def numbers() -> pd.DataFrame:
        bins = np.array_split(np.argsort(confidence), np.clip(len(confidence) // CYCLES_A_BIN, 1, MAX_BINS))
        rows = [(confidence[b].mean(), is_right[b].mean(), *grouped_interval(is_right[b])) for b in bins]
        return 100 * pd.DataFrame(rows, columns=["Confidence (%)", "Right (%)", "Low", "High"])

    def draw(canvas: Canvas) -> None:
        axes, (stated, right, low, high) = canvas.subplots(), numbers().to_numpy().T
        axes.plot([0, 100], [0, 100], color=MUTED, linestyle="--", lw=1)
        axes.errorbar(stated, right, [right - low, high - right], fmt="o", color=colour(0), clip_on=False)
        axes.set(xlabel="Confidence (%)", ylabel="Right (%)", xlim=(0, 100), ylim=(0, 100), aspect="equal")

    caption = (
        "Held-out cycles in equal bins. On the dashed line, the confidence is the share that is "
        "right. The bars are 95 % intervals that take the cycles to be independent."
    )
    return Figure("reliability", caption, draw, numbers, 3.2)


def parity_figure(levels: Mapping[str, tuple[Floats, Floats]]) -> Figure:
    """`levels` holds the true and the estimated ppm of each species."""

    def numbers() -> pd.DataFrame:
        return pd.concat(
            pd.DataFrame({"Gas": name, "True (ppm)": true, "Estimated (ppm)": estimated})
            for name, (true, estimated) in levels.items()
        )

    def draw(canvas: Canvas) -> None:
        panels = panel_grid(canvas, len(levels), "True (ppm)", "Estimated (ppm)", columns=3)
        for axes, (name, (true, estimated)) in zip(panels, levels.items(), strict=True):
            top = 1.3 * true.max()
            axes.plot([0, top], [0, top], color=MUTED, linestyle="--", lw=1)
            axes.plot(true, estimated.clip(max=top), ".", alpha=0.5, rasterized=len(true) > 1000)
            axes.set_title(name)

    caption = (
        "Each cycle's concentration, estimated while its group was held out. Far ones are at the top edge."
    )
    return Figure("concentrations", caption, draw, numbers, 0.4 + 2.6 * -(-len(levels) // 3))
