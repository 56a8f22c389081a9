"""`enose check`."""

from pathlib import Path
from typing import Annotated

import typer

from enose.cli.terminal import (
    ExitCode,
    JsonOption,
    OutOption,
    OverwriteOption,
    print_json,
    print_lines,
    print_table,
)


def check(
    rig: Annotated[str, typer.Option(help="A rig file, or the name of one that ships.")],
    more_references: Annotated[list[Path] | None, typer.Argument(metavar="[DIR]...", hidden=True)] = None,
    reference: Annotated[
        list[Path] | None,
        typer.Option(metavar="DIR...", help="Earlier good checks of this rig, or its twin, to compare with."),
    ] = None,
    sample: Annotated[
        str | None, typer.Option(help="The reference sample's name. Default: the reference's, or ethanol.")
    ] = None,
    no_sample: Annotated[
        bool, typer.Option("--no-sample", help="Check only what needs no sample and no valve.")
    ] = False,
    quick: Annotated[
        bool, typer.Option("--quick", help="End after the purge, in 5 to 8 minutes. Rare faults are missed.")
    ] = False,
    fault: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KIND[:CHANNEL][,KEY=VALUE]", help="Inject a fault into a simulated or emulated rig."
        ),
    ] = None,
    out: OutOption = None,
    seed: Annotated[int, typer.Option(min=0, max=2**31 - 1, help="The simulator's seed.")] = 0,
    assignments: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Change a time or limit, or with rig.KEY a rig key."),
    ] = None,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Check in 20 minutes that a rig is fit to measure, and say what to look at if not.

    Writes recording.nc, results.json, report.html and junit.xml.
    """
    if more_references and not reference:
        raise typer.BadParameter(f"'{more_references[0]}' is extra. A good check goes after --reference.")
    if sample and no_sample:
        raise typer.BadParameter("give --sample or --no-sample, not both.")

    from enose.rig.health.settings import QUICK
    from enose.rig.operator import say_on_stderr
    from enose.rig.stopping import Stopped
    from enose.study.checkup.run import check_rig
    from enose.study.output_folder import REPORT
    from enose.study.overrides import parse_assignments
    from enose.study.report.verdicts import checks_table

    overrides = (QUICK if quick else {}) | parse_assignments(assignments or [])
    overrides |= {"sample": sample or ""} if sample or no_sample else {}
    try:
        checkup = check_rig(
            rig,
            out,
            references=[*(reference or []), *(more_references or [])],
            overrides=overrides,
            faults=fault or [],
            seed=seed,
            overwrite=overwrite,
            say=(lambda message: None) if as_json else say_on_stderr,
        )
    except Stopped as stop:
        say_on_stderr(stop.account)
        raise typer.Exit(stop.exit_code) from None
    if as_json:
        print_json({**checkup.as_json(), "folder": checkup.folder})
    else:
        title = f"Check of {checkup.rig}{' (simulated)' * checkup.simulated}"
        print_table(checks_table(checkup.checks).rows, title)
        print_lines(*checkup.closing_lines, f"Report: {(checkup.folder / REPORT).resolve()}")
    if checkup.trace is None:
        raise typer.Exit(ExitCode.RIG_FAILED)
    raise typer.Exit(ExitCode.PASSED if checkup.passed else ExitCode.CHECK_FAILED)
