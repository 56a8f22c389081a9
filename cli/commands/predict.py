"""`enose predict`."""

from pathlib import Path
from typing import Annotated

import typer

from enose.cli.terminal import JsonOption, OverwriteOption, print_json, print_lines, print_table

MAX_ROWS_SHOWN = 200


def predict(
    model_file: Annotated[Path, typer.Argument(metavar="MODEL", help="A file from `enose train`.")],
    data: Annotated[
        list[Path] | None, typer.Argument(help="Recordings, run folders, or raw logs and their folders.")
    ] = None,
    domain: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Take this domain of the data only. Repeatable.")
    ] = None,
    recipe: Annotated[
        Path | None, typer.Option(metavar="FILE", help="How to import raw logs. Default: as in training.")
    ] = None,
    adapt: Annotated[
        bool, typer.Option("--adapt", help="First adapt to the data, as a new batch, carrier or device.")
    ] = False,
    save_adapted: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Adapt, and keep that model for later cycles.")
    ] = None,
    rig: Annotated[str | None, typer.Option(help="Measure on this rig, in place of reading data.")] = None,
    sample: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="With --rig: a sample to ask for. Repeatable.")
    ] = None,
    cycles: Annotated[int, typer.Option(min=1, help="With --rig: cycles for each sample.")] = 1,
    scenario: Annotated[
        str | None, typer.Option(help="With --rig: its protocol and samples. Default: the training protocol.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE.csv", help="Also write every figure here.")
    ] = None,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Give each cycle a label with its confidence, or "unknown", and any concentrations."""
    if bool(data) == bool(rig):
        raise typer.BadParameter("give either data or --rig.")
    if data and (sample or scenario or cycles > 1):
        raise typer.BadParameter("--sample, --cycles and --scenario go with --rig.")
    if rig and (adapt or save_adapted or domain or recipe):
        raise typer.BadParameter(
            "--adapt, --save-adapted, --domain and --recipe go with data, not with --rig."
        )
    if scenario and cycles > 1 and not sample:
        raise typer.BadParameter("a scenario counts its own samples, so with it --cycles needs --sample.")
    if out and out.suffix.lower() != ".csv":
        raise typer.BadParameter("the name must end in .csv.", param_hint="--out")
    if {path.resolve() for path in (out, save_adapted) if path} & set(map(Path.resolve, data or [])):
        raise typer.BadParameter("the output would replace the data.")

    from enose.core.files import refuse_existing
    from enose.core.model.storage import load_model, save_model
    from enose.core.readers.recipe import load_recipe
    from enose.core.spreadsheets import write_csv
    from enose.rig.operator import say_on_stderr
    from enose.rig.stopping import Stopped
    from enose.study.data import in_domains, read_data
    from enose.study.models.answers import answers_for, cautions, full_table, short_table, tally

    for path in filter(None, (out, save_adapted)):
        refuse_existing(path, overwrite)
    model = load_model(model_file)
    if rig:
        from enose.study.models.live import predict_live

        def tell(answer: object) -> None:
            say_on_stderr(str(answer)) if as_json else print_lines(answer)

        try:
            answers = predict_live(
                model, rig, scenario=scenario, samples=sample or [], cycles=cycles, tell=tell
            )
        except Stopped as stop:
            say_on_stderr(stop.account)
            raise typer.Exit(stop.exit_code) from None
    else:
        choices = load_recipe(recipe) if recipe else model.recipe
        recording = in_domains(read_data(data or [], choices, say_on_stderr), domain or [])
        model = model.adapted(recording) if adapt or save_adapted else model
        if save_adapted:
            save_model(model, save_adapted)
        answers = answers_for(model, recording)
    if out:
        write_csv(full_table(model, answers), out)
    warnings = cautions(model, answers)
    if as_json:
        print_json({"predictions": [answer.as_json() for answer in answers], "warnings": warnings})
        return
    if not rig:
        is_cut = len(answers) > MAX_ROWS_SHOWN
        note = f"These are the first {MAX_ROWS_SHOWN}; --out and --json give all." if is_cut else ""
        print_table(short_table(model, answers[:MAX_ROWS_SHOWN]), note=note)
    print_lines(tally(model, answers), *(f"Warning: {text}" for text in warnings))
