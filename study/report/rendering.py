"""Turning a `Figure` block into SVG or PDF."""

import io
import warnings
from typing import Literal

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.text import Text
from matplotlib.ticker import FixedLocator, MaxNLocator
from rich.cells import cell_len

from enose.core.wording import printable
from enose.study.report.blocks import REBUILT_MARK, REBUILT_NOTE, Figure
from enose.study.report.names import two_line_names
from enose.study.report.plotting import COLOURS, LEGEND_PT, MUTED, STYLE, WIDTH_IN, letters_in

FigureFormat = Literal["svg", "pdf"]

STAMP_IN, LINE_EM = 0.2, 1.2


def _stamp(canvas: Canvas, layout: ConstrainedLayoutEngine, simulated: bool) -> None:
    """Inside the image, so that the warnings travel with it."""
    has_rebuilt = any(REBUILT_MARK in text.get_text() for text in canvas.findobj(Text))
    if simulated:
        canvas.text(0.005, 0.995, "Simulated", va="top", fontsize=8, color=COLOURS[1], fontweight="bold")
    if has_rebuilt:
        canvas.text(0.09 if simulated else 0.005, 0.995, REBUILT_NOTE, va="top", fontsize=8, color=MUTED)
    if simulated or has_rebuilt:
        layout.set(rect=(0, 0, 1, 1 - STAMP_IN / canvas.get_figheight()))


def _spare_measuring(axes: Axes) -> None:
    """Ticks are slow, and each spine and axis label, even an empty one, has them measured again."""
    axes.spines[:].set_in_layout(False)
    for axis in (axes.xaxis, axes.yaxis):
        if not axis.get_label_text():
            axis.set_label_coords(0.5, 0.5)
        if isinstance(axis.get_major_locator(), MaxNLocator):  # which also makes ticks beyond the view
            low, high = sorted(axis.get_view_interval())
            slack = 1e-9 * (high - low)
            seen = [tick for tick in axis.get_majorticklocs() if low - slack <= tick <= high + slack]
            axis.set_major_locator(FixedLocator(seen))


def _fit_titles(canvas: Canvas) -> None:
    """After the layout, which ignores a title's width. A panel gives up the room for a further line."""
    panels = [axes for axes in canvas.axes if axes.get_title()]
    if not panels:
        return
    parts = [axes.get_title().partition("\n") for axes in panels]
    room_in = WIDTH_IN * min(axes.get_position(original=True).width for axes in panels) + 0.1
    letters = max(cell_len(name) for name, _, _ in parts)
    if letters <= letters_in(room_in, panels[0].title.get_fontproperties().get_size_in_points()):
        return
    names = two_line_names([name for name, _, _ in parts], max(8, letters_in(room_in, LEGEND_PT)))
    line = any("\n" in name for name in names) * LINE_EM * LEGEND_PT / 72 / canvas.get_figheight()
    for axes, name, (_, *rest) in zip(panels, names, parts, strict=True):
        axes.title.set(text="".join([name, *rest]), fontsize=LEGEND_PT)
        left, bottom, width, height = axes.get_position(original=True).bounds
        axes.set_position((left, bottom, width, height - line))


def render(figure: Figure, file_format: FigureFormat, simulated: bool) -> bytes:
    """A PDF holds its font, so text that the font cannot set raises a `UserWarning`."""
    with mpl.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore" if file_format == "svg" else "error", "Glyph .* missing from font")
        layout = ConstrainedLayoutEngine()
        canvas = Canvas(figsize=(WIDTH_IN, figure.height_in), dpi=72, layout=layout)
        figure.draw(canvas)
        for axes in canvas.axes:
            _spare_measuring(axes)
        _stamp(canvas, layout, simulated)
        # Laid out here, since savefig would draw everything twice to do it.
        layout.execute(canvas)
        canvas.set_layout_engine(None)
        _fit_titles(canvas)
        buffer = io.BytesIO()
        canvas.savefig(
            buffer, format=file_format, metadata={"Date" if file_format == "svg" else "CreationDate": None}
        )
    return printable(buffer.getvalue().decode()).encode() if file_format == "svg" else buffer.getvalue()
