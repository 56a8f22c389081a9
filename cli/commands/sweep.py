"""`enose sweep`."""

import shlex
from typing import Annotated, Any

import typer

from enose.cli.terminal import (
    DataOption,
    ExitCode,
    FiguresOption,
    JsonOption,
    MoreDataArgument,
    OutOption,
    OverwriteOption,
    RigOption,
    SeedOption,
    SetOption,
    data_files,
    print_json,
    print_lines,
    print_table,
    progress_bar,
)

MAX_FAILURES_PRINTED = 10


def sweep(
    scenario: Annotated[str, typer.Argument(help="A scenario file, or a scenario or study that ships.")],
    more_data: MoreDataArgument = None,
    vary: Annotated[
        list[str] | None, typer.Option(metavar="KEY=A,B,C", help="Values of a scenario key, or of a rig.KEY.")
    ] = None,
    on: Annotated[
        str | None,
        typer.Option(
            metavar="SCENARIO", help="Take rig, protocol and samples from a scenario or a twin's folder."
        ),
    ] = None,
    rig: RigOption = None,
    data: DataOption = None,
    out: OutOption = None,
    seed: SeedOption = None,
    repeats: Annotated[
        int | None, typer.Option(help="Seeds for each point, in place of the scenario's.")
    ] = None,
    assignments: SetOption = None,
    jobs: Annotated[
        int | None, typer.Option(min=1, help="Worker processes. Default: one for each core.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on the workers of this Dask scheduler.")
    ] = None,
    figures: FiguresOption = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Carry on the latest sweep in runs/. The same --out always does.")
    ] = False,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Run a scenario at many settings, or a design study.

    The studies: sensor-selection, timing, sample-size, recalibration, carrier-sweep and loss-sweep.
    Writes table.csv, summary.csv, results.json and report.html. Exits with 1 if a run failed.
    """
    files = data_files(data, more_data, rig)
    if jobs and scheduler:
        raise typer.BadParameter("give --jobs or --scheduler, not both.")
    if resume and overwrite:
        raise typer.BadParameter("give --resume or --overwrite, not both.")

    from enose.rig.operator import say_on_stderr
    from enose.rig.stopping import Stopped
    from enose.study.output_folder import REPORT
    from enose.study.overrides import parse_assignments, parse_variations
    from enose.study.sweep.run import run_sweep

    counts = {key: value for key, value in (("seed", seed), ("repeats", repeats)) if value is not None}
    given: dict[str, Any] = {
        "--on": [on],
        "--rig": [rig],
        "--data": files,
        "--vary": vary,
        "--set": assignments,
    }
    given |= {f"--{key}": [value] for key, value in counts.items()}
    words = [
        str(w) for flag, values in given.items() for v in values or [] if v is not None for w in (flag, v)
    ]
    try:
        with progress_bar(hidden=as_json) as progress:
            result = run_sweep(
                scenario,
                out,
                vary=parse_variations(vary or []),
                on=on,
                rig=rig,
                data=files,
                overrides=parse_assignments(assignments or []) | counts,
                jobs=jobs,
                scheduler=scheduler,
                resume=resume,
                overwrite=overwrite,
                figures=figures,
                command=shlex.join(["enose", "sweep", scenario, *words]),
                progress=progress,
                say=(lambda message: None) if as_json else say_on_stderr,
            )
    except Stopped as stop:
        say_on_stderr(f"{stop} Finished runs are kept: give the same command with --resume.")
        raise typer.Exit(stop.exit_code) from None
    if as_json:
        print_json({**result.account(), "folder": result.folder})
    else:
        for table in result.advice[0][1].tables if len(result.advice) == 1 else []:
            print_table(
                table.rows, f"{table.caption}{' (simulated)' if result.simulated else ''}", table.note
            )
        if not result.failures.empty:
            print_table(result.failures.head(MAX_FAILURES_PRINTED), "Runs that failed")
        lines = [*result.findings, *result.cautions, result.verdict]
        print_lines(*lines, f"Report: {(result.folder / REPORT).resolve()}")
    raise typer.Exit(ExitCode.PASSED if result.failures.empty else ExitCode.CHECK_FAILED)
