"""A serial line that is opened again after its cable has been pulled."""

import contextlib
import errno
import select
import socket
import sys
import threading
import time
from collections.abc import Callable
from typing import TypeVar
from urllib.parse import urlsplit

from enose.rig.errors import RigError

READ_TIMEOUT_S = 0.02
WRITE_TIMEOUT_S = 1.0
REPLY_TIMEOUT_S = 0.5
ATTEMPTS = 3
MAX_REPLY_BYTES = 4096
WINDOWS_BUFFER_BYTES = 1 << 20

if sys.platform == "win32":
    LINE_ERRORS: tuple[type[Exception], ...] = (OSError, ValueError)
else:
    import termios

    LINE_ERRORS = (OSError, ValueError, termios.error)

ReplyT = TypeVar("ReplyT")


class NoReply(RigError):
    """The device is silent, which may pass."""


class LinkDown(NoReply):
    """The port is not there, or has gone."""


class Port:
    """Bytes in and out. A failure closes the line and raises `LinkDown`; `open` may then be tried again."""

    def __init__(self, name: str | None, baud: int) -> None:
        self._name, self._baud = str(name), baud
        self._line: _SerialLine | _SocketLine | None = None
        self.lock = threading.RLock()
        """Held for one request and its reply."""

    @property
    def is_open(self) -> bool:
        return self._line is not None

    def open(self) -> None:
        if self._line is not None:
            return
        try:
            if self._name.startswith("socket://"):
                self._line = _SocketLine(self._name)
            else:
                self._line = _SerialLine(self._name, self._baud)
        except LINE_ERRORS as error:
            raise LinkDown(f"cannot open the port ({_why_not_opened(error)})") from error

    def read(self, timeout_s: float = READ_TIMEOUT_S) -> bytes:
        """All that has arrived. Waits for the first byte, unless `timeout_s` is zero."""
        return self._use(lambda line: line.read(timeout_s))

    def write(self, data: bytes) -> None:
        self._use(lambda line: line.write(data))

    def ask(self, request: bytes, find_reply: Callable[[bytes], ReplyT | None]) -> ReplyT:
        """Send `request` until `find_reply` finds an answer in what comes back. It must be safe to repeat."""
        failure = NoReply()
        for _ in range(ATTEMPTS):
            try:
                return self._ask_once(request, find_reply)
            except NoReply as error:
                failure = error
        raise failure

    def _ask_once(self, request: bytes, find_reply: Callable[[bytes], ReplyT | None]) -> ReplyT:
        with self.lock:
            self.open()
            self.read(0)  # a late reply to an earlier request
            self.write(request)
            received, deadline = b"", time.monotonic() + REPLY_TIMEOUT_S
            while True:
                overdue = time.monotonic() > deadline
                received = (received + self.read())[-MAX_REPLY_BYTES:]
                if (reply := find_reply(received.removeprefix(request))) is not None:  # some adapters echo
                    return reply
                if overdue:
                    raise NoReply(f"no valid reply, only {received[:40]!r}" if received else "no reply")

    def close(self) -> None:
        line, self._line = self._line, None
        if line is not None:
            with contextlib.suppress(*LINE_ERRORS):
                line.close()

    def _use(self, action: Callable[["_SerialLine | _SocketLine"], ReplyT]) -> ReplyT:
        if (line := self._line) is None:
            raise LinkDown("the port is closed")
        try:
            return action(line)
        except (*LINE_ERRORS, TypeError, AttributeError) as error:  # those two: closed by another thread
            if self._line is line:
                self.close()
            raise LinkDown(f"the port has gone ({error})") from error


def _why_not_opened(error: Exception) -> str:
    """On Windows, pyserial has the cause only in its message."""
    number, text = getattr(error, "errno", None), str(error)
    if number == errno.ENOENT or "FileNotFoundError" in text:
        return "it is not there; see `enose ports`"
    if number in (errno.EBUSY, errno.EAGAIN) or "PermissionError" in text:
        return "another program has it open, such as a serial monitor"
    if number == errno.EACCES:
        return "you may not use it; on Linux, join the group dialout"
    return text


class _SerialLine:
    def __init__(self, name: str, baud: int) -> None:
        import serial

        self._serial = serial.serial_for_url(
            name, baud, timeout=READ_TIMEOUT_S, write_timeout=WRITE_TIMEOUT_S, exclusive=True
        )
        if hasattr(self._serial, "set_buffer_size"):  # Windows keeps 4 KiB, a third of a second's worth
            self._serial.set_buffer_size(WINDOWS_BUFFER_BYTES, MAX_REPLY_BYTES)

    def read(self, timeout_s: float) -> bytes:
        first = self._serial.read(1) if timeout_s else b""
        return bytes(first + self._serial.read(self._serial.in_waiting))

    def write(self, data: bytes) -> None:
        self._serial.write(data)

    def close(self) -> None:
        self._serial.close()


class _SocketLine:
    """pyserial's own socket:// reports at most one byte waiting, which is too slow for a stream."""

    def __init__(self, url: str) -> None:
        self._socket = socket.create_connection(host_and_port(url), WRITE_TIMEOUT_S)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def read(self, timeout_s: float) -> bytes:
        if not select.select([self._socket], [], [], timeout_s)[0]:
            return b""
        if not (data := self._socket.recv(1 << 18)):
            raise ConnectionError("closed by the other end")
        return data

    def write(self, data: bytes) -> None:
        self._socket.sendall(data)

    def close(self) -> None:
        self._socket.close()


def host_and_port(url: str, default_port: int | None = None) -> tuple[str, int]:
    parts = urlsplit(url)
    if not parts.hostname or not (port := parts.port or default_port):
        raise ValueError(f"'{url}' should have the form {parts.scheme or 'tcp'}://host:port")
    return parts.hostname, port
