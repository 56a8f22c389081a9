"""`enose run`."""

import shlex
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Annotated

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
from enose.core.progress import Progress


def run(
    scenario: Annotated[str, typer.Argument(help="A scenario file, or the name of one that ships.")],
    more_data: MoreDataArgument = None,
    rig: RigOption = None,
    data: DataOption = None,
    out: OutOption = None,
    seed: SeedOption = None,
    assignments: SetOption = None,
    figures: FiguresOption = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Carry on a run on hardware that broke off.")
    ] = False,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Run a scenario on a rig or on recordings.

    Writes recording.nc, results.json, report.html and junit.xml.
    """
    files = data_files(data, more_data, rig)
    if resume and (data or overwrite):
        raise typer.BadParameter("--resume carries a run on, so it goes with neither --data nor --overwrite.")

    from enose.rig.operator import say_on_stderr
    from enose.rig.stopping import Stopped
    from enose.study.output_folder import REPORT
    from enose.study.overrides import parse_assignments
    from enose.study.preflight import load_setup
    from enose.study.report.verdicts import checks_table
    from enose.study.run import run_scenario

    overrides = parse_assignments(assignments or []) | ({} if seed is None else {"seed": seed})
    setup = load_setup(scenario, rig, overrides, needs_rig=not files)
    if rig and setup.scenario.dataset:
        raise typer.BadParameter(f"'{scenario}' analyses a built-in data set, and takes no --rig.")
    words = ["enose", "run", scenario, "--seed", str(setup.scenario.seed)]
    words += [*(["--rig", rig] if rig else []), *(["--data", *map(str, files)] if files else [])]
    words += [word for assignment in assignments or [] for word in ("--set", assignment)]
    is_attended = setup.rig_file is not None and setup.rig_file.kind == "hardware"
    try:
        with _bar_when_needed(hidden=as_json) as progress:
            finished = run_scenario(
                setup,
                out,
                data=files,
                overwrite=overwrite,
                resume=resume,
                figures=figures,
                command=shlex.join(words),
                progress=progress,
                say=say_on_stderr if is_attended or not as_json else lambda message: None,
            )
    except Stopped as stop:
        say_on_stderr(stop.account)
        raise typer.Exit(stop.exit_code) from None
    results = finished.results
    if as_json:
        print_json({**results.model_dump(), "folder": finished.folder})
    else:
        for table in finished.outcome.tables:
            print_table(
                table.rows, f"{table.caption}{' (simulated)' if results.simulated else ''}", table.note
            )
        if results.checks:
            print_table(checks_table(results.checks).rows.drop(columns="Quantity"), "Checks")
        print_lines(*results.findings, results.verdict, f"Report: {(finished.folder / REPORT).resolve()}")
    raise typer.Exit(ExitCode.PASSED if results.passed else ExitCode.CHECK_FAILED)


@contextmanager
def _bar_when_needed(hidden: bool) -> Iterator[Progress]:
    """A campaign prints lines of its own, and no bar may be drawn over its prompts."""
    with ExitStack() as stack:
        bar = cache(lambda: stack.enter_context(progress_bar(hidden)))
        yield lambda activity, done, total: bar()(activity, done, total)
