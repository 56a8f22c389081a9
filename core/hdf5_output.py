"""A file for HDF5 to write to. Once a write of its own has failed, HDF5 can crash the process."""

import io
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

LARGEST_KEPT_BYTES = 2**22
"""A larger write holds only values, which HDF5 does not need again to close the file."""

ResultT = TypeVar("ResultT")


class Hdf5Output(io.FileIO):
    """Hides a failure from HDF5, by keeping its further writes in memory, and raises it afterwards."""

    def __init__(self, path: Path, mode: str) -> None:
        super().__init__(path, mode)
        self._failure: OSError | None = None
        self._kept: list[tuple[int, bytes]] = []

    def run(self, action: Callable[[], ResultT]) -> ResultT:
        """All of HDF5's work on the file goes through here, in a thread where Ctrl-C cannot fail a write."""
        with ThreadPoolExecutor(1) as thread:
            outcome = thread.submit(action)
            outcome.exception()
        if self._failure:
            raise self._failure
        return outcome.result()

    def write(self, data: Any) -> int:
        whole, start = memoryview(data).cast("B"), self.tell()
        rest = whole
        while rest and not self._failure:
            try:
                rest = rest[super().write(rest) :]
            except OSError as error:
                self._failure = error.with_traceback(None)  # its frames point into HDF5's memory
        if self._failure and len(whole) <= LARGEST_KEPT_BYTES:
            self._kept.append((start, bytes(whole)))
        return len(whole)

    def readinto(self, buffer: Any) -> int:
        whole, start = memoryview(buffer).cast("B"), self.tell()
        try:
            count = super().readinto(whole) or 0
        except OSError as error:
            count, self._failure = 0, self._failure or error.with_traceback(None)
        whole[count:] = bytes(len(whole) - count)
        for place, data in self._kept:
            low, high = max(place, start), min(place + len(data), start + len(whole))
            if low < high:
                whole[low - start : high - start] = data[low - place : high - place]
        return len(whole)

    def truncate(self, size: int | None = None) -> int:
        try:
            super().truncate(size)
        except OSError as error:
            self._failure = self._failure or error.with_traceback(None)
        return size or 0
