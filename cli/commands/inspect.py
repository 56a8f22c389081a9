"""`enose inspect`."""

from pathlib import Path
from typing import Annotated

import typer

from enose.cli.terminal import JsonOption, OverwriteOption, RecipeOption, print_json, print_lines, print_table

MAX_ROWS_PRINTED = 16


def inspect(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", help="Recordings, run folders, logs or folders of logs."),
    ],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="The page. Default: NAME-inspection.html.")
    ] = None,
    recipe: RecipeOption = None,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Say what a recording holds and what is wrong with it.

    Finds dead, stuck, saturated, overflowed, spiking and missing stretches, and flaws of design.
    """
    if out and out.suffix.lower() not in (".html", ".htm"):
        raise typer.BadParameter("the name must end in .html.", param_hint="--out")

    from enose.core.files import refuse_existing
    from enose.core.readers.recipe import load_recipe
    from enose.core.wording import listed
    from enose.study.data import read_data
    from enose.study.inspection.page import affected_columns, findings_table, free_page_path, inspection_page
    from enose.study.inspection.run import inspect_recording
    from enose.study.report.html import write_page

    page = out or free_page_path(files[0])
    refuse_existing(page, overwrite)
    recording = read_data(
        files, load_recipe(recipe) if recipe else None, (lambda _: None) if as_json else print
    )
    inspection = inspect_recording(recording)
    write_page(inspection_page(inspection, listed([file.resolve().name for file in files], 3)), page)
    if as_json:
        print_json({**inspection.as_json(), "page": page})
        return
    print_lines(inspection.contents, "")
    table = affected_columns(inspection)
    if 0 < len(table.rows) <= MAX_ROWS_PRINTED:
        print_table(table.rows, table.caption)
    if inspection.findings:
        print_table(findings_table(inspection).rows)
    print_lines(inspection.verdict, f"Page: {page.resolve()}")
