"""Keeping two runs from one rig."""

import hashlib
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

import filelock
import platformdirs

from enose.rig.errors import RigError


def hold(addresses: Iterable[str]) -> ExitStack:
    """Lock every address until the result is closed. A process that dies lets go of its locks."""
    folder = platformdirs.user_cache_path("enose", ensure_exists=True) / "locks"
    with ExitStack() as locks:
        for key, address in {_canonical(address): address for address in addresses}.items():
            name = hashlib.sha256(key.encode()).hexdigest()[:24]
            lock = filelock.FileLock(folder / f"{name}.lock", timeout=0, thread_local=False)
            try:
                locks.enter_context(lock)
            except filelock.Timeout:
                raise RigError(f"{address} is in use by another run. End that one first.") from None
        return locks.pop_all()


def _canonical(address: str) -> str:
    """One name for /dev/ttyUSB0 and its link in /dev/serial/by-id, for com3 and COM3, and so on."""
    if address.startswith("/"):
        return str(Path(address).resolve())
    name = address.casefold().removeprefix("\\\\.\\").replace("localhost", "127.0.0.1")
    return name.removesuffix(":502") if name.startswith("tcp://") else name
