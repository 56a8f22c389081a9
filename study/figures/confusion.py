"""Confusion matrices."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure as Canvas

from enose.core.arrays import Array
from enose.core.wording import by_number
from enose.study.figures.comparison import shade_cells
from enose.study.report.blocks import Figure
from enose.study.report.plotting import panel_grid

MAX_CLASSES_SIDE_BY_SIDE = 12


def confusion_figure(
    counts: Mapping[str, Array], classes: Sequence[str], *, name: str = "confusion", about: str = ""
) -> Figure:
    """A panel for each titled matrix of [true class, predicted class] counts. `about` ends the caption."""
    order = sorted(range(len(classes)), key=lambda index: by_number(str(classes[index])))
    names = [str(classes[index]) for index in order]
    counts = {title: matrix[np.ix_(order, order)] for title, matrix in counts.items()}
    columns = min(3, len(counts)) if len(names) <= MAX_CLASSES_SIDE_BY_SIDE else 1

    def draw(canvas: Canvas) -> None:
        panels = panel_grid(canvas, len(counts), "Named as", "True class", columns)
        for index, (axes, (title, matrix)) in enumerate(zip(panels, counts.items(), strict=True)):
            if len(counts) == 1 and len(names) <= MAX_CLASSES_SIDE_BY_SIDE:
                axes.set_box_aspect(1)
            with np.errstate(invalid="ignore"):
                percent = 100 * matrix / matrix.sum(axis=1, keepdims=True)
            shade_cells(axes, percent, names, names, write_zeros=False)
            axes.tick_params(labelleft=index % columns == 0)
            axes.set_title(title)

    def numbers() -> pd.DataFrame:
        index = pd.MultiIndex.from_product(
            [list(counts), names, names], names=["Panel", "True class", "Named as"]
        )
        return pd.DataFrame({"Count": np.ravel(list(counts.values()))}, index).reset_index()

    panel_in = 3.0 if len(names) <= MAX_CLASSES_SIDE_BY_SIDE else min(7.2, 3 + 0.08 * len(names))
    caption = f"What each class was named as, in percent of its cycles; the diagonal is right. {about}"
    return Figure(name, caption.strip(), draw, numbers, panel_in * -(-len(counts) // columns))
