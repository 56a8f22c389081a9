"""A `Page` as one self-contained HTML file, and its figures as files of their own."""

import base64
import re
from pathlib import Path

import jinja2

from enose.core.files import write_text, written_whole
from enose.core.spreadsheets import write_csv
from enose.study.report.blocks import Figure, Page
from enose.study.report.rendering import FigureFormat, render


def write_page(page: Page, path: Path) -> None:
    def image_url(figure: Figure) -> str:
        return "data:image/svg+xml;base64," + base64.b64encode(render(figure, "svg", page.simulated)).decode()

    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "image_url": image_url,
        "kind": lambda block: type(block).__name__,
    }
    write_text(path, templates.get_template("page.html").render(page=page))


def save_figures(page: Page, folder: Path, file_format: FigureFormat) -> None:
    """Each figure as SVG or PDF, beside a CSV file of its numbers."""
    for number, figure in enumerate(page.figures(), 1):
        stem = f"{number:02}-" + re.sub(r"\W+", "-", figure.name).strip("-")[:60]
        try:
            suffix, drawn = file_format, render(figure, file_format, page.simulated)
        except UserWarning:  # in an SVG, the viewer's fonts set the text
            suffix, drawn = "svg", render(figure, "svg", page.simulated)
        with written_whole(folder / f"{stem}.{suffix}") as scratch:
            scratch.write_bytes(drawn)
        numbers = figure.numbers()
        write_csv(numbers.assign(Origin="simulated") if page.simulated else numbers, folder / f"{stem}.csv")
