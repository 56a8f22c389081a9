"""`enose ports`."""

from dataclasses import astuple
from typing import Annotated

import typer

from enose.cli.terminal import JsonOption, print_json


def ports(
    listen: Annotated[
        str | None, typer.Option(metavar="PORT", help="Show what this port prints. It may reset the board.")
    ] = None,
    baud: Annotated[int, typer.Option(min=1, help="The speed to listen at.")] = 115_200,
    seconds: Annotated[float, typer.Option(min=0.1, max=600, help="How long to listen.")] = 6.0,
    as_json: JsonOption = False,
) -> None:
    """List the serial ports, or show what a board prints on one."""
    if listen is None:
        _show_ports(as_json)
    else:
        _show_lines(listen, baud, seconds, as_json)


def _show_ports(as_json: bool) -> None:
    from enose.rig.drivers.discovery import find_ports

    found = find_ports()
    if as_json:
        print_json(found)
    elif found:  # not by `print_table`, whose imports would take most of the time
        rows = [("Port", "Description", "USB ID", "Likely"), *map(astuple, found)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        print(*("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows), sep="\n")
        print("\nTo see what a board prints: enose ports --listen PORT")
    else:
        print("No serial port was found. Check that the cable carries data, and the board's USB driver.")


def _show_lines(port: str, baud: int, seconds: float, as_json: bool) -> None:
    from enose.rig.drivers.listening import listen

    heard = listen(port, baud, seconds)
    if as_json:
        print_json(heard)
    elif heard.numbers is not None:
        names = f" ({', '.join(heard.names)})" if heard.names else ""
        rate = f", at {heard.rate_hz:.3g} Hz" if heard.rate_hz else ""
        print(*heard.lines, f"Lines of {heard.numbers} numbers{names}{rate}.", sep="\n")
    elif heard.lines:
        print(*heard.lines, "No line holds readings. If they look garbled, try another --baud.", sep="\n")
    else:
        print("Nothing came. Flow controllers, Modbus modules and our sketch speak only when asked.")
