"""A result against a parameter, a line for each series."""

from collections.abc import Callable
from typing import Any

import pandas as pd
from matplotlib.figure import Figure as Canvas
from matplotlib.ticker import MaxNLocator

from enose.study.report.blocks import Figure
from enose.study.report.plotting import (
    MUTED,
    legend_beside,
    line_look,
    name_ticks,
    panel_grid,
    point_look,
)

MAX_POINTS_MARKED = 16


def line_figure(
    rows: pd.DataFrame | Callable[[], pd.DataFrame],
    caption: str,
    *,
    name: str,
    x: str,
    y: str,
    series: str | None = None,
    panel: str | None = None,
    levels: dict[str, float] | None = None,
) -> Figure:
    """Column `y` against column `x`, split into lines by `series` and into panels by `panel`.

    Columns `Low` and `High`, if present, are drawn as a band. `levels` are named level lines, such as chance.
    Rows that cost time can be given as a function, which is called only if the figure is shown.
    """

    def numbers() -> pd.DataFrame:
        return rows() if callable(rows) else rows

    def draw(canvas: Canvas) -> None:
        table = numbers()
        panels = list(table.groupby(panel, sort=False)) if panel else [("", table)]
        order = list(dict.fromkeys(table[series])) if series else [""]
        handles: dict[str, Any] = dict.fromkeys(map(str, order))
        for axes, (title, part) in zip(
            panel_grid(canvas, len(panels), x, y, share_y=True), panels, strict=True
        ):
            for label, line in part.groupby(series, sort=False) if series else [("", part)]:
                look = line_look(order.index(label))
                if len(line) <= MAX_POINTS_MARKED:
                    look |= point_look(order.index(label)) | {"markersize": 4, "clip_on": False}
                (handles[str(label)],) = axes.plot(line[x], line[y], **look)
                if "Low" in line:
                    axes.fill_between(
                        line[x], line["Low"], line["High"], color=look["color"], alpha=0.12, lw=0
                    )
            for index, (label, level) in enumerate((levels or {}).items()):
                handles[label] = axes.axhline(
                    level, color=MUTED, linestyle=("--", ":", "-.")[index % 3], lw=1
                )
            axes.set_title(str(title))
            axes.grid(axis="y")
            if table[x].dtype.kind not in "fiu":
                name_ticks(axes.xaxis, [label.get_text() for label in axes.get_xticklabels()], 8)
            elif table[x].nunique() == 1:
                axes.set_xticks(table[x].unique())
            else:
                axes.xaxis.set_major_locator(
                    MaxNLocator(6, integer=table[x].dtype.kind in "iu", steps=[1, 2, 5, 10])
                )
        if "%" in y:
            axes.set_ylim(0, 102)
        handles.pop("", None)
        if handles:
            legend_beside(canvas, list(handles.values()), list(handles))

    count = numbers()[panel].nunique() if panel else 1
    height_in = 3.0 if count <= 4 else 0.5 + 2.1 * -(-count // 4)
    return Figure(name, caption, draw, numbers, height_in)
