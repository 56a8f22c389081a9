"""`enose export`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from enose.cli.terminal import JsonOption, OverwriteOption, print_json


def export(
    recording: Annotated[Path, typer.Argument(metavar="FILE.nc", help="A recording, or a run's folder.")],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE.csv", help="Where to write. Default: beside the recording.")
    ] = None,
    layout: Annotated[
        Literal["wide", "tidy"], typer.Option(help="A row per frame (wide), or per value (tidy).")
    ] = "wide",
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Write a recording as CSV, which `enose import` reads back."""
    from enose.core.export import export_csv
    from enose.core.files import refuse_existing
    from enose.core.storage import load_recording

    out = out or (recording / "recording.csv" if recording.is_dir() else recording.with_suffix(".csv"))
    if out.suffix.lower() in (".nc", ".xlsx"):
        raise typer.BadParameter(f"the export is CSV, so {out.name} would be misnamed.", param_hint="--out")
    refuse_existing(out, overwrite)
    if recording.suffix.lower() == ".nc":
        loaded = load_recording(recording)
    else:  # apart, as the journal's code is slow to load
        from enose.study.recordings import load_recordings

        loaded = load_recordings([recording])
    rows = export_csv(loaded, out, layout)
    if as_json:
        print_json({"file": out, "layout": layout, "rows": rows})
    else:
        print(f"Wrote {rows:,} rows to {out}")
