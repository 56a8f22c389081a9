"""Which serial ports there are, and what is likely to be on each."""

from dataclasses import dataclass
from pathlib import Path

from serial.tools import list_ports

USB_MAKERS = {
    0x2341: "Arduino",
    0x303A: "ESP32",
    0x1A86: "CH340 bridge: an Arduino clone or an RS-485 adapter",
    0x10C4: "CP210x bridge: often an ESP32",
    0x0403: "FTDI bridge: an adapter or an instrument's cable",
}
STABLE_NAMES = Path("/dev/serial/by-id")


@dataclass(frozen=True)
class FoundPort:
    port: str
    """Where there is one, the name that stays the same when the cable is plugged in again."""
    description: str
    usb_id: str
    likely: str


def find_ports() -> list[FoundPort]:
    stable = {str(link.resolve()): str(link) for link in STABLE_NAMES.glob("*")}
    return [
        FoundPort(
            stable.get(found.device, found.device),
            "" if found.description == "n/a" else found.description,
            "" if found.vid is None or found.pid is None else f"{found.vid:04X}:{found.pid:04X}",
            USB_MAKERS.get(found.vid, ""),
        )
        for found in sorted(list_ports.comports(), key=lambda found: (found.vid is None, found.device))
    ]
