"""What a run needs on Windows alone. Elsewhere, each of these changes nothing."""

import ctypes
import io
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TextIO

# From wincon.h and winbase.h.
CTRL_CLOSE_EVENT = 2
ES_CONTINUOUS, ES_SYSTEM_REQUIRED = 0x8000_0000, 0x1
PIPE_POLL_S = 0.05

if sys.platform == "win32":
    import msvcrt
    from ctypes.wintypes import BOOL, DWORD, HANDLE

    _kernel32 = ctypes.WinDLL("kernel32")

    class _PolledPipe(io.FileIO):
        def readinto(self, buffer: Any) -> int | None:
            handle, waiting = HANDLE(msvcrt.get_osfhandle(self.fileno())), DWORD()
            while _kernel32.PeekNamedPipe(handle, None, 0, None, ctypes.byref(waiting), None):
                if waiting.value:
                    break
                time.sleep(PIPE_POLL_S)
            return super().readinto(buffer)


@contextmanager
def closing_put_off() -> Iterator[None]:
    """Closing the console sends SIGBREAK, and waits for this block: Windows allows 5 s.

    Left to itself, Windows would end the process before a handler written in Python could run.
    """
    if sys.platform == "win32":
        has_ended = threading.Event()

        def on_event(event: int) -> bool:
            if event < CTRL_CLOSE_EVENT:  # Ctrl-C and Ctrl-Break are signals already
                return False
            signal.raise_signal(signal.SIGBREAK)
            return has_ended.wait()

        handler = ctypes.WINFUNCTYPE(BOOL, DWORD)(on_event)
        _kernel32.SetConsoleCtrlHandler(handler, True)
        try:
            yield
        finally:
            has_ended.set()
            _kernel32.SetConsoleCtrlHandler(handler, False)
    else:
        yield


@contextmanager
def kept_awake() -> Iterator[None]:
    """As it ships, Windows goes to sleep when nobody types, whatever its serial ports are doing."""
    if sys.platform == "win32":
        before = _kernel32.SetThreadExecutionState(DWORD(ES_CONTINUOUS | ES_SYSTEM_REQUIRED))
        try:
            yield
        finally:
            _kernel32.SetThreadExecutionState(DWORD(ES_CONTINUOUS | before))
    else:
        yield


def own_stdin() -> TextIO:
    """For a thread to read. One that is still reading `sys.stdin` at exit aborts Python.

    On Windows, scipy cannot be loaded while a thread waits in a read of that pipe, as under an IDE.
    """
    if sys.platform == "win32" and not sys.stdin.isatty():
        pipe = _PolledPipe(sys.stdin.fileno(), closefd=False)
        return io.TextIOWrapper(io.BufferedReader(pipe), errors="replace")
    return open(sys.stdin.fileno(), errors="replace", closefd=False)
