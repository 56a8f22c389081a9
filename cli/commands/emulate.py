"""`enose emulate`."""

import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from enose.cli.terminal import JsonOption, OverwriteOption, print_json, print_lines


def emulate(
    rig: Annotated[str, typer.Argument(help="A rig file, or the name of one that ships.")],
    write: Annotated[Path, typer.Option(metavar="FILE", help="The rig file to write, for `--rig`.")],
    speed: Annotated[
        str,
        typer.Option(metavar="X", help="Emulated seconds per second, or 'stepped': as fast as the run asks."),
    ] = "1",
    prompts: Annotated[
        bool, typer.Option("--prompts", help="Have runs ask for sample changes and hand valves, to rehearse.")
    ] = False,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Serve a rig's devices on loopback, fed by the simulator, until Ctrl-C."""
    try:
        factor = None if speed == "stepped" else float(speed)
    except ValueError:
        raise typer.BadParameter(f"--speed takes a number or 'stepped', not '{speed}'.") from None

    from enose.rig.stopping import Stopped, StopSignals
    from enose.study import emulation

    emulation.refuse_to_replace(write, overwrite)
    try:
        with (
            StopSignals(),
            emulation.emulate(rig, "stepped" if factor is None else factor, prompts) as running,
        ):
            running.write(write, overwrite)
            if as_json:
                print_json({"rig_file": write, "speed": factor or speed, "devices": running.places})
            else:
                print_lines(running.summary)
                named = shlex.quote(write.as_posix())
                print(f"In another terminal: enose run SCENARIO --rig {named}\nCtrl-C stops the emulator.")
            sys.stdout.flush()
            while True:
                running.emulator.raise_if_failed(wait_s=0.2)
    except Stopped:
        return
