"""A rig file's devices, emulated, and the rig file that points at them."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from enose.core.errors import InputError
from enose.core.files import refuse_existing, write_text
from enose.core.schema import toml_text
from enose.rig.drivers.tables import FlowTable
from enose.sim.emulators.bench import Speed
from enose.sim.emulators.emulator import Emulator
from enose.study.catalog import Reference
from enose.study.rig_file import AnyRigFile, RigFile, load_rig

HEADING = "# Written by `enose emulate`. It holds only while that command runs.\n"


@dataclass(frozen=True)
class Emulation:
    rig_file: RigFile
    """A hardware rig file whose devices are the emulated ones."""
    emulator: Emulator

    @property
    def places(self) -> dict[str, str]:
        """Where each device is served, by its key in the rig file."""
        devices = self.rig_file.devices
        return {key: t.where for key, t in devices.tables.items() if key != "valves" or devices.has_valves}

    @property
    def summary(self) -> str:
        """A line for each port, with the devices that share it."""
        sharing = defaultdict(list)
        for key, where in self.places.items():
            table = self.rig_file.devices.tables[key]
            sharing[where].append(table.name if isinstance(table, FlowTable) else key)
        return "\n".join(f"{', '.join(names)}: {where}" for where, names in sharing.items())

    def write(self, path: Path, overwrite: bool = False) -> None:
        refuse_to_replace(path, overwrite)
        write_text(path, HEADING + toml_text(self.rig_file))


def refuse_to_replace(path: Path, overwrite: bool) -> None:
    """An earlier emulator's file is worthless, and may go. A file without its heading is the user's."""
    is_ours = path.is_file() and path.read_bytes().startswith(HEADING.rstrip().encode())
    refuse_existing(path, overwrite or is_ours)


@contextmanager
def emulate(
    rig: Reference | AnyRigFile, speed: Speed = "stepped", prompts: bool = False
) -> Iterator[Emulation]:
    """Serve the rig's devices on loopback, from a thread of this process.

    `speed` is emulated seconds per second. A stepped clock moves only when a run asks for frames, so the run
    is quick, and the same every time. With `prompts`, a run asks the operator as it would on hardware.
    """
    rig_file = rig if isinstance(rig, AnyRigFile) else load_rig(rig)
    if not isinstance(rig_file, RigFile):
        raise InputError(f"'{rig_file.name}' replays a recording, and has no devices to emulate.")
    with Emulator(rig_file, rig_file.devices, speed, prompts) as emulator:
        yield Emulation(
            rig_file.model_copy(update={"kind": "hardware", "devices": emulator.devices}), emulator
        )
