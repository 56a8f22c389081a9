"""Ctrl-C and SIGTERM stop a run once, and nothing interrupts the way to the safe state."""

import signal
import threading
from contextlib import ExitStack
from types import FrameType, TracebackType
from typing import Self

from enose.rig.windows import closing_put_off

_STOPPING_SIGNALS = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)
]


class Stopped(KeyboardInterrupt):
    """The run was told to stop. The message says by what."""

    def __init__(self, cause: str, signal_number: int = signal.SIGINT) -> None:
        super().__init__(f"Stopped by {cause}.")
        self.exit_code = 128 + signal_number
        self.left_rig_safe = False
        """Not so if the rig had yet to open."""

    @property
    def account(self) -> str:
        return f"{self} The rig is in its safe state." if self.left_rig_safe else str(self)


class StopSignals:
    """The first signal raises `Stopped`, unless it comes after `hold`: then it is raised on leaving."""

    def __init__(self) -> None:
        self._stop: Stopped | None = None
        self._is_holding = False
        self._handlers = ExitStack()

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():  # no other may set handlers
            for number in _STOPPING_SIGNALS:
                if signal.getsignal(number) not in (signal.SIG_IGN, None):  # as under nohup
                    self._handlers.callback(signal.signal, number, signal.signal(number, self._receive))
            self._handlers.enter_context(closing_put_off())
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        self._handlers.close()
        if error is None:
            self.raise_if_received()

    def hold(self) -> None:
        self._is_holding = True

    def raise_if_received(self) -> None:
        """A library may have swallowed the exception, and later signals raise none."""
        if self._stop:
            raise self._stop

    def _receive(self, number: int, frame: FrameType | None) -> None:
        if self._stop is None:
            self._stop = Stopped("Ctrl-C" if number == signal.SIGINT else signal.Signals(number).name, number)
            if not self._is_holding:
                raise self._stop
