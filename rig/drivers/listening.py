"""What a board prints on a port, and how fast. Nothing is ever sent."""

import time
from contextlib import closing
from dataclasses import dataclass

from enose.core.lines import Skip, parse_line
from enose.rig.drivers.holding import hold
from enose.rig.drivers.port import LinkDown, Port
from enose.rig.errors import RigError

LINES_SHOWN = 5


@dataclass(frozen=True)
class Heard:
    lines: list[str]
    """The last few, with anything unprintable escaped."""
    numbers: int | None
    """How many numbers the last line of readings has."""
    names: tuple[str, ...]
    rate_hz: float | None
    """Of the lines like that one."""


def listen(name: str, baud: int, seconds: float) -> Heard:
    arrivals: list[tuple[float, str]] = []
    with hold([name]), closing(Port(name, baud)) as port:
        try:
            port.open()
            partial, end_s = b"", time.monotonic() + seconds
            while time.monotonic() < end_s:
                *lines, partial = (partial[-4096:] + port.read()).replace(b"\r", b"\n").split(b"\n")
                arrivals += [(time.monotonic(), line.decode(errors="replace")) for line in lines if line]
        except LinkDown as error:
            raise RigError(f"{name} at {baud} baud: {error}") from error
    texts = [text for _, text in arrivals] or ([partial.decode(errors="replace")] if partial else [])
    shown = [repr(text[:200])[1:-1] for text in texts[-LINES_SHOWN:]]
    parsed = [(arrived_s, parse_line(text)) for arrived_s, text in arrivals[1:]]  # the first may be cut
    shapes = [(at_s, (len(line.values), line.names)) for at_s, line in parsed if not isinstance(line, Skip)]
    if not shapes:
        return Heard(shown, None, (), None)
    times_s = [at_s for at_s, shape in shapes if shape == shapes[-1][1]]
    span_s = times_s[-1] - times_s[0]
    return Heard(shown, *shapes[-1][1], (len(times_s) - 1) / span_s if span_s > seconds / 10 else None)
