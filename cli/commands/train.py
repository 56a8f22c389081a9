"""`enose train`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from enose.cli.terminal import (
    JsonOption,
    OverwriteOption,
    RecipeOption,
    print_json,
    print_lines,
    print_table,
    progress_bar,
)


def train(
    data: Annotated[
        list[Path], typer.Argument(help="Recordings, run folders, or raw logs and their folders.")
    ],
    out: Annotated[
        Path, typer.Option(metavar="FILE", help="The model file. Its report goes beside it, as .html.")
    ] = Path("nose.model"),
    label: Annotated[
        str, typer.Option(metavar="COLUMN", help="The column that holds the classes.")
    ] = "label",
    group: Annotated[
        str, typer.Option(metavar="COLUMN", help="What must not be split, such as animal or day; or none.")
    ] = "group",
    domain: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Train on this domain only. Repeatable.")
    ] = None,
    channel: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Use this channel only. Repeatable.")
    ] = None,
    concentration: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Also learn this column of ppm. Repeatable.")
    ] = None,
    exposure: Annotated[
        str | None, typer.Option(metavar="PHASE", help="The exposure's phase, if its name does not say.")
    ] = None,
    recipe: RecipeOption = None,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Compare pipelines on held-out groups, and save the best as a model for `enose predict`."""
    from enose.core.files import refuse_existing
    from enose.core.model.storage import save_model
    from enose.core.model.training import train_model
    from enose.core.readers.recipe import NOTHING, load_recipe
    from enose.core.recording import is_simulated
    from enose.rig.operator import say_on_stderr
    from enose.study.data import in_domains, read_data
    from enose.study.models import account
    from enose.study.models.page import training_page
    from enose.study.report.html import write_page

    if out.is_dir() or out.suffix.lower() in (".html", ".nc") or out.resolve() in map(Path.resolve, data):
        raise typer.BadParameter("name a new file for the model, such as nose.model.", param_hint="--out")
    report = out.with_suffix(".html")
    for path in (out, report):
        refuse_existing(path, overwrite)
    recording = in_domains(
        read_data(data, load_recipe(recipe) if recipe else None, say_on_stderr), domain or []
    )
    with progress_bar(hidden=as_json) as progress:
        training = train_model(
            recording,
            label=label,
            group=None if group == NOTHING else group,
            channels=channel or [],
            exposure=exposure,
            concentrations=concentration or [],
            progress=progress,
        )
    save_model(training.model, out)
    source, usage = (
        ", ".join(path.resolve().name for path in data[:3]),
        f"enose predict {shlex.quote(out.name)}",
    )
    commands = [f"{usage} NEW_DATA", f"{usage} NEW_BATCH --adapt", f"{usage} --rig RIG"]
    write_page(training_page(training, out.name, source, commands, is_simulated(recording)), report)
    if as_json:
        print_json({**account.as_json(training), "model": out, "report": report})
        return
    for table in account.tables(training):
        print_table(table.rows, table.caption)
    print_lines(account.verdict(training), *(f"Warning: {text}" for text in account.cautions(training)))
    print_lines(f"Model: {out}", f"Report: {report.resolve()}")
